"""Every program that differs from a given one by one small, mechanical change."""

import ast
from copy import deepcopy

_OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.BitAnd: [ast.BitOr, ast.Sub],
    ast.Or: [ast.And],
    ast.GtE: [ast.Gt, ast.LtE, ast.Eq],
    ast.Eq: [ast.NotEq, ast.GtE, ast.LtE],
    ast.In: [ast.NotIn, ast.Eq],
    ast.NotIn: [ast.In],
}
_KINDRED = [
    {"max", "min"},
    {"any", "all"},
    {"loads", "dumps"},
    {"lower", "upper"},
    {"append", "extend"},
    {"content", "reasoning_content", "role"},
    {"prompt_tokens", "completion_tokens", "total_tokens"},
    {"id", "type"},
    {"name", "arguments"},
    {"items", "keys"},
    {"HTTPError", "HTTPStatusError", "RequestError", "TransportError"},
    {"float", "int", "str"},
]


def mutants(source):
    """Their code, by a description of the change: `line: before -> after`."""
    tree = ast.parse(source)
    names = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    names |= {
        n.id
        for n in ast.walk(tree)
        if isinstance(getattr(n, "ctx", 0), ast.Store) and isinstance(n, ast.Name)
    }
    found, seen = {}, {ast.unparse(tree)}
    for node, put in _places(tree):
        if node in tree.body and isinstance(node, ast.Assign):
            continue  # Without it there is no answer to check.
        for changed in _changes(node, sorted(names)):
            put(changed)
            code = ast.unparse(tree)
            put(node)
            if code not in seen:
                seen.add(code)
                label = _label(node, changed)
                while label in found:
                    label += " again"
                found[label] = code
    return found


def _label(node, changed):
    before, after = (" ".join(ast.unparse(each).split()) for each in (node, changed))
    if after == f"'x{before[1:]}":
        after = "x before it"
    return f"{node.lineno}: {before} -> {after}"


def _places(tree):
    """Each statement and expression, with a function that puts another in its place."""
    for parent in list(ast.walk(tree)):
        for field, value in ast.iter_fields(parent):
            if isinstance(value, ast.stmt | ast.expr):
                yield value, lambda new, at=(parent, field): setattr(*at, new)
            for index, item in enumerate(value if isinstance(value, list) else []):
                if isinstance(item, ast.stmt | ast.expr):
                    yield item, lambda new, items=value, at=index: items.__setitem__(at, new)


def _with(node, **fields):
    changed = deepcopy(node)
    vars(changed).update(fields)
    return changed


def _without_each(node, *fields):
    for index in range(len(getattr(node, fields[0]))):
        parts = {field: getattr(node, field) for field in fields}
        yield _with(node, **{key: old[:index] + old[index + 1 :] for key, old in parts.items()})


def _kindred(word):
    return sorted(other for group in _KINDRED if word in group for other in group - {word})


def _first_only(node):
    return ast.parse(f"list({ast.unparse(node)})[:1]", mode="eval").body


def _changes(node, names):
    if isinstance(node, ast.stmt) and not isinstance(node, ast.FunctionDef):
        yield ast.Pass()
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from map(ast.Constant, (value + 1, value - 1, value * 2))
        case ast.Constant(value=str(value)):
            yield from map(ast.Constant, ("", f"x{value}"))
        case ast.Constant(value=None):
            yield ast.Constant("x")
        case ast.Name(id=name, ctx=ast.Load()):
            others = names if name in names else _kindred(name)
            yield from (ast.Name(other) for other in others)
        case ast.Attribute():
            yield from (_with(node, attr=other) for other in _kindred(node.attr))
        case ast.BinOp():
            yield from (_with(node, op=other()) for other in _OPERATORS[type(node.op)])
            yield from (node.left, node.right, _with(node, left=node.right, right=node.left))
        case ast.BoolOp():
            yield from (_with(node, op=other()) for other in _OPERATORS[type(node.op)])
            yield from node.values
        case ast.Compare(ops=[operator], comparators=[right]):
            yield from (_with(node, ops=[other()]) for other in _OPERATORS[type(operator)])
            yield _with(node, left=right, comparators=[node.left])
        case ast.If() | ast.IfExp():
            tests = [ast.Constant(True), ast.Constant(False), ast.UnaryOp(ast.Not(), node.test)]
            yield from (_with(node, test=test) for test in tests)
        case ast.AugAssign():
            yield ast.Assign([node.target], node.value, lineno=node.lineno)
        case ast.Return(value=value):
            yield ast.Expr(value)
        case ast.For():
            yield _with(node, iter=_first_only(node.iter))
            yield _with(node, body=[*node.body, ast.Break()])
        case (
            ast.ListComp(generators=[loop])
            | ast.DictComp(generators=[loop])
            | ast.GeneratorExp(generators=[loop])
        ):
            yield _with(node, generators=[_with(loop, iter=_first_only(loop.iter))])
            yield _with(node, generators=[_with(loop, ifs=[])])
        case ast.Call():
            yield from node.args
            yield from (keyword.value for keyword in node.keywords if not keyword.arg)
            if isinstance(node.func, ast.Attribute):
                yield node.func.value
            yield from _without_each(node, "args")
            yield from _without_each(node, "keywords")
        case ast.Subscript(ctx=ast.Load()):
            yield node.value
        case ast.Dict():
            yield from _without_each(node, "keys", "values")
        case ast.List():
            yield from _without_each(node, "elts")
        case ast.JoinedStr():
            yield from _without_each(node, "values")
        case ast.FunctionDef():
            yield from _without_each(node, "decorator_list")
