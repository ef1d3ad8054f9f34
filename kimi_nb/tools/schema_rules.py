"""Which schemas Moonshot refuses: the rules of its validator, walle, at the strict level.

It ignores keywords that it does not know, and what they hold. Faults are in English, as its are.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from ..core.messages import Json
from ..core.repair import JSON_TYPES
from .schema_graph import Path, can_end, depth_of, keys_within, referrers, subschemas, target_of

RESERVED_PROPERTIES = ("required", "anyOf", "additionalProperties", "$ref", "$defs")
MAX_CHOICES = {"enum": 1000, "anyOf": 500}
_MAX_BYTES = 120_000
_MAX_DEPTH = 30
_MAX_PROPERTIES = 3000
_LABELS = {"description", "title"}
_VALUE_TYPES = {
    "type": ("string", "array"),
    "properties": ("object",),
    "required": ("array",),
    "additionalProperties": ("boolean", "object"),
    "items": ("object",),
    "enum": ("array",),
    "anyOf": ("array",),
    "description": ("string",),
    "pattern": ("string", "null"),
    "$id": ("string", "null"),
    "$ref": ("string",),
    "$defs": ("object",),
}

Faults = Iterator[str]


def schema_fault(root: Json) -> str | None:
    """The first reason to refuse `root`, which holds only what JSON can."""
    try:
        path, fault = next(_faults(root), ((), ""))
    except RecursionError:
        path, fault = (), "it is nested too deeply"
    return f"At path '{'.'.join(path) or 'root'}': {fault}" if fault else None


def _faults(root: Json) -> Iterator[tuple[Path, str]]:
    """Only the first counts: each step trusts what the ones before it checked."""
    if _size(root) > _MAX_BYTES:
        yield (), f"it is longer than {_MAX_BYTES} bytes"
    properties = 0
    for path, node in subschemas(root):
        for fault in _own_faults(node, path, root):
            yield path, fault
        properties += len(node.get("properties", {}))
    if properties > _MAX_PROPERTIES:
        yield (), f"it has more than {_MAX_PROPERTIES} properties in all"
    if depth_of(root) > _MAX_DEPTH:
        yield (), f"objects are nested more than {_MAX_DEPTH} deep"
    root_ends = can_end(root, root)
    for path, node, may_be_absent in referrers(root):
        for fault in _referrer_faults(node, path, root):
            yield path, fault
        if not (root_ends or may_be_absent or can_end({"$ref": node["$ref"]}, root)):
            yield path, "the recursion never ends: leave a field out of required"


def _size(root: Json) -> int:
    text = json.dumps(root, ensure_ascii=False, separators=(",", ":"), default=str)
    escaped = sum(map(text.count, "<>&"))  # Go writes each of these in six bytes.
    return len(text.encode(errors="replace")) + 5 * escaped


def _own_faults(node: Json, path: Path, root: Json) -> Faults:
    for keyword, kinds in _VALUE_TYPES.items():
        if keyword in node and JSON_TYPES[type(node[keyword])] not in kinds:
            yield f"{keyword} must be of type {' or '.join(kinds)}"
    for keyword, most in MAX_CHOICES.items():
        if keyword in node and not 1 <= len(node[keyword]) <= most:
            yield f"{keyword} must have from 1 to {most} items"
    for keyword, rule in _RULES.items():
        if keyword in node:
            yield from rule(node, root)
    if any(map(node.get, ("required", "enum", "anyOf"))) or node.get("$ref", "#") != "#":
        for name in path:  # It finds these keywords by a path in which braces mean an index.
            if "{" in name and "}" in name:
                yield f"the name '{name}' cannot hold braces"


def _kinds(node: Json) -> list[Any]:
    kinds = node.get("type", [])
    return [kinds] if isinstance(kinds, str) else kinds


def _type_faults(node: Json, root: Json) -> Faults:
    kinds = _kinds(node)
    if not kinds:
        yield "type must name at least one type"
    for kind in kinds:
        if kind not in JSON_TYPES.values():
            yield f"{kind!r} is not a type: use one of {', '.join(JSON_TYPES.values())}"
    for keyword in ("anyOf", "$ref"):
        if keyword in node:
            yield f"type cannot stand beside {keyword}: move it inside"
    if len(kinds) > 1 and "enum" not in node:
        allowed = {"type", *_LABELS, *(("$defs", "$id") if node is root else ())}
        for keyword in sorted(node.keys() - allowed):
            yield f"{keyword} cannot stand beside several types: use anyOf"


def _properties_faults(node: Json, root: Json) -> Faults:
    for name, field in node["properties"].items():
        if name in RESERVED_PROPERTIES:
            yield f"a property cannot be named '{name}'"
        if not isinstance(field, dict):
            yield f"the schema of property '{name}' must be an object"


def _required_faults(node: Json, root: Json) -> Faults:
    for name in node["required"]:
        if not isinstance(name, str) or name not in node.get("properties", {}):
            yield f"required names {name!r}, which is not in properties"


def _enum_faults(node: Json, root: Json) -> Faults:
    kinds = _kinds(node)
    if not kinds:
        yield "an enum needs a type"
    others = [kind for kind in kinds if kind != "null"]
    if len(kinds) > 1 and (len(kinds) > 2 or len(others) != 1 or others[0] in ("array", "object")):
        yield "an enum takes one type, or null and one of string, integer, number and boolean"
    if kinds[0] in ("integer", "number"):  # After one of these, it tries no second type.
        kinds = kinds[:1]
    for value in node["enum"]:
        kind = JSON_TYPES[type(value)]
        fits = {kind}
        if kind in ("integer", "number"):
            fits = {"number", "integer"} if value % 1 == 0 else {"number"}
        if fits.isdisjoint(kinds):
            yield f"the enum value {json.dumps(value)} is not of type {' or '.join(kinds)}"


def _any_of_faults(node: Json, root: Json) -> Faults:
    for branch in node["anyOf"]:
        if not isinstance(branch, dict):
            yield "each item of anyOf must be an object"
        for keyword in _shared(node, branch, "anyOf"):
            yield f"{keyword} stands both beside anyOf and inside it"


def _ref_faults(node: Json, root: Json) -> Faults:
    if target_of(node["$ref"], root) is None:
        yield f"the reference {node['$ref']!r} must be # or name a schema under #/$defs/"


def _defs_faults(node: Json, root: Json) -> Faults:
    for name, definition in node["$defs"].items():
        if not name or not isinstance(definition, dict):
            yield "each entry of $defs needs a name, and must be an object"
    for key in keys_within(node["$defs"]):
        if "/" in key:
            yield f"the name '{key}' cannot hold a slash within $defs"


_RULES: dict[str, Callable[[Json, Json], Faults]] = {
    "type": _type_faults,
    "properties": _properties_faults,
    "required": _required_faults,
    "enum": _enum_faults,
    "anyOf": _any_of_faults,
    "$ref": _ref_faults,
    "$defs": _defs_faults,
}


def _referrer_faults(node: Json, path: Path, root: Json) -> Faults:
    """What is wrong once the reference is replaced by its target."""
    target = node
    seen: list[Any] = []
    while "$ref" in target and target["$ref"] not in seen:
        if seen and target.keys() - {"$ref", *_LABELS}:  # Only a bare alias is followed on.
            break
        yield from _ref_faults(target, root)
        seen.append(target["$ref"])
        target = target_of(target["$ref"], root) or {}
    branches = target["anyOf"] if isinstance(target.get("anyOf"), list) else []
    for part in [target, *(branch for branch in branches if isinstance(branch, dict))]:
        for keyword in _shared(node, part, "$ref"):
            yield f"{keyword} stands both beside $ref and in its target"
    if ("type" in node and "anyOf" in target) or ("anyOf" in node and "type" in target):
        yield "type cannot stand beside anyOf, even through a reference"
    is_placed = len(path) < 2 or path[-2] == "properties"
    if not is_placed and path[-1] not in ("items", "additionalProperties", "anyOf"):
        yield f"a reference cannot stand in {path[-1]}"


def _shared(outer: Json, inner: Json, link: str) -> list[str]:
    return sorted((outer.keys() & inner.keys()) - {link, *_LABELS})
