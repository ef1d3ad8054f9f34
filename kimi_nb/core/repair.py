"""JSON as models write it: mended where the meaning is certain, and otherwise left alone."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from .messages import Json

_FENCED = re.compile(r"(?ms)^[ \t]*(`{3,}|~{3,})[\w ]*+\s*+(.*?)\1[ \t\r]*$")
_LITERAL_LIMIT = 100_000  # Python's parser is slow, and takes much memory.
JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}


def is_json(text: str) -> bool:
    try:
        from_json(text, allow_inf_nan=False)
    except (ValueError, TypeError):
        return False
    return True


def mended(text: str) -> str:
    """Valid JSON for a fenced block, raw newlines or Python's spelling. Else `text` itself."""
    if is_json(text):
        return text
    blocks = _FENCED.findall(text) if 0 < text.count("```") + text.count("~~~") < 100 else []
    for candidate in [text, blocks[0][1]] if len(blocks) == 1 else [text]:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            result = json.dumps(_parsed(candidate.strip()), ensure_ascii=False, allow_nan=False)
            return result if is_json(result) else text
    return text


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False, object_pairs_hook=without_conflicts)
    except json.JSONDecodeError:
        # The two languages disagree on what a backslash means.
        if "\\" in text or len(text) > _LITERAL_LIMIT or text[:1] not in ("{", "["):
            raise
    return _literal(ast.parse(text, mode="eval").body)


def _literal(node: ast.expr | None) -> Any:
    """Single quotes, True and None, and a comma before the end."""
    match node:
        case ast.Dict(keys, values):
            pairs = zip(map(_literal, keys), map(_literal, values), strict=True)
            return without_conflicts(list(pairs))
        case ast.List(items):
            return list(map(_literal, items))
        case ast.Name("true" | "false" | "null" as word):
            return json.loads(word)
        case ast.Constant() | ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError("It is not a literal.")


def without_conflicts(pairs: list[tuple[str, Any]]) -> Json:
    fields: Json = {}
    for name, value in pairs:
        if fields.setdefault(name, value) is not value and fields[name] != value:
            raise ValueError(f"{name} is given more than once")
    return fields


def meant_arguments(text: str) -> str:
    """Also for no text at all, and for an object that was encoded twice."""
    text = mended(text)
    if text.strip() in ("", "null"):
        return "{}"
    if text.lstrip().startswith('"') and is_json(text):
        inner = mended(json.loads(text))
        return inner if inner.lstrip().startswith("{") and is_json(inner) else text
    return text


def unquoted(value: Any, schema: Json, definitions: Json) -> Any:
    """`value`, with JSON text parsed wherever `schema` has no use for text."""
    options = [
        definitions.get(option.get("$ref", "").rpartition("/")[2], option)
        for option in schema.get("anyOf", [schema])
    ]
    kinds = {option.get("type"): option for option in options}
    if isinstance(value, str) and not kinds.keys() & {"string", None}:
        text = mended(value)
        parsed = json.loads(text) if is_json(text) else value
        kind = JSON_TYPES[type(parsed)]
        if kind in kinds or (kind == "integer" and "number" in kinds):
            value = parsed
    if len(kinds) < len(options):  # Two shapes of one type: which is meant is not certain.
        return value
    if isinstance(value, list) and (items := kinds.get("array", {}).get("items")):
        return [unquoted(item, items, definitions) for item in value]
    if isinstance(value, dict) and (shape := kinds.get("object")):
        named, others = shape.get("properties", {}), shape.get("additionalProperties") or {}
        return {k: unquoted(v, named.get(k, others), definitions) for k, v in value.items()}
    return value


def sendable(message: Json) -> Json:
    """With arguments that are not JSON made so, or a strict host would refuse it for ever."""
    calls = message.get("tool_calls") or []
    sound = list(map(_sendable_call, calls))
    return message if sound == calls else message | {"tool_calls": sound}


def _sendable_call(call: Json) -> Json:
    function = call.get("function", {})
    arguments = function.get("arguments") or ""
    if not isinstance(arguments, str) or is_json(arguments):
        return call
    meant = meant_arguments(arguments)
    if not is_json(meant):
        meant = json.dumps({"invalid_json": arguments}, ensure_ascii=False)
    return call | {"function": function | {"arguments": meant}}
