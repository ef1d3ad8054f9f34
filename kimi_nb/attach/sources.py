"""The source of a function or a class, also of a class that a notebook's cell defined."""

import ast
import inspect
import linecache
from collections.abc import Iterator
from contextlib import suppress
from textwrap import dedent
from typing import Any


def source(value: Any) -> str | None:
    with suppress(OSError, TypeError):  # Built-ins have none, and a cell's class names no file.
        return inspect.getsource(value).rstrip()
    if not inspect.isclass(value) or value.__module__ != "__main__":
        return None
    found = set(_definitions(value))
    return found.pop() if len(found) == 1 else None


def _definitions(cls: type) -> Iterator[str]:
    """Those that could have made `cls`, in every cell that has run. IPython keeps them all."""
    members = [
        getattr(each, "fget", getattr(each, "__func__", each)) for each in vars(cls).values()
    ]
    methods = [inspect.unwrap(each) for each in members if inspect.isfunction(each)]
    codes = [each.__code__ for each in methods if inspect.isfunction(each)]
    of_ipython_7 = getattr(linecache, "_ipython_cache", {})
    cells = {
        file: entry[2]
        for file, entry in list(linecache.cache.items())
        if len(entry) == 4 and (entry[1] is None or file in of_ipython_7)  # A file has a time.
    }
    # A method knows its cell and line. One that a decorator wrote is from no cell.
    places = [
        (code.co_filename, code.co_firstlineno)
        for code in codes
        if code.co_filename in cells and code.co_qualname == f"{cls.__qualname__}.{code.co_name}"
    ]
    for file, lines in cells.items():
        for node in _classes(lines, cls.__name__):
            start = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            end = node.end_lineno or start
            if (
                all(where == file and start <= line <= end for where, line in places)
                if places
                else _has_only_fields(node, cls)
            ):
                yield dedent("".join(lines[start - 1 : end])).rstrip()


def _classes(lines: list[str], name: str) -> list[ast.ClassDef]:
    if name in (text := "".join(lines)):
        with suppress(SyntaxError, ValueError):
            nodes = ast.walk(ast.parse(text))
            return [node for node in nodes if isinstance(node, ast.ClassDef) and node.name == name]
    return []


def _has_only_fields(node: ast.ClassDef, cls: type) -> bool:
    """Whether it has the fields of `cls`, and no method."""
    fields = [ast.unparse(each.target) for each in node.body if isinstance(each, ast.AnnAssign)]
    has_methods = any(
        isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef) for each in node.body
    )
    with suppress(NameError):  # From Python 3.14, annotations are evaluated here.
        return not has_methods and fields == list(inspect.get_annotations(cls))
    return False
