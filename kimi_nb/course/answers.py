"""What can be read off an answer. It words a failure, and never decides whether one passes."""

import ast
import inspect
from collections.abc import Iterator
from functools import partial
from textwrap import dedent
from typing import Any

_SCAFFOLDING = (
    *(ast.Expr, ast.Assign, ast.Return),
    *(ast.Constant, ast.Name, ast.Dict, ast.List, ast.expr_context),
)


def namespace_of(answer: Any) -> dict[str, Any]:
    """The variables of the notebook that the answer was written in."""
    answer = inspect.unwrap(answer)
    if isinstance(answer, partial):
        return namespace_of(answer.func)
    if callable(answer) and not inspect.isroutine(answer):
        answer = type(answer).__call__
    return getattr(answer, "__globals__", {})


def holds_blank(value: object, depth: int = 8) -> bool:
    """Whether a starter's `...` is in this value."""
    if isinstance(value, dict):
        value = list(value.values())
    if depth and isinstance(value, list | tuple):
        return any(holds_blank(item, depth - 1) for item in value)
    return value is ...


def is_starter(answer: object) -> bool:
    """Whether it has a `...`, and round it only what a starter sets up and hands back."""
    function = _definition(answer)
    if function is None:
        return holds_blank(answer)
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    assigned = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return (
        _has_blank(function)
        and all(isinstance(node, _SCAFFOLDING) for node in nodes)
        and all(
            _has_blank(value) or (isinstance(value, ast.Name) and value.id in assigned)
            for value in _returned(function)
        )
    )


def has_no_return(answer: object) -> bool:
    function = _definition(answer)
    return function is not None and not any(_returned(function))


def _definition(answer: Any) -> ast.FunctionDef | None:
    try:
        first = ast.parse(dedent(inspect.getsource(answer))).body[0]
    except (OSError, TypeError, SyntaxError, IndexError):
        return None
    return first if isinstance(first, ast.FunctionDef) else None


def _has_blank(tree: ast.AST) -> bool:
    return any(isinstance(node, ast.Constant) and node.value is ... for node in ast.walk(tree))


def _returned(tree: ast.AST) -> Iterator[ast.expr]:
    """The values of its own return statements, without those of inner functions."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Return) and node.value:
            yield node.value
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _returned(node)
