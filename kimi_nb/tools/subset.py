"""Rewriting JSON Schema into the subset that Moonshot accepts. One bad schema fails every request.

Only what the model reads is loosened: arguments are still checked against the original.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from typing import Any

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from ..core.repair import JSON_TYPES
from ..core.text import SECRET_REMOVED
from ..system.secrets import note_setting
from .schema_graph import can_end, subschemas
from .schema_rules import MAX_CHOICES, RESERVED_PROPERTIES, schema_fault

_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
    "array": ("minItems", "maxItems"),
}
# Moonshot has no keyword for these, so the model gets them as words.
_AS_WORDS = (
    *("default", "format", "pattern", "examples"),
    *("exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems"),
)
_ANY = ["string", "number", "boolean", "array", "object", "null"]
_MAX_INLINED = 3000  # Models that share models can grow without bound.


def in_kimi_subset(schema: Json, owner: str) -> Json:
    # Moonshot's own client inlines references. They stay only if that passes one of its limits.
    for inlines in (True, False):
        try:
            result = _Rewriter(schema, owner, inlines).whole()
        except (_TooLarge, RecursionError):
            fault: str | None = tr("Its references nest too deeply")
            continue
        if not (fault := schema_fault(result)):
            return result
    raise KimiError(
        tr(
            "The schema of {owner} cannot be put in Kimi's form. {fault}.", owner=owner, fault=fault
        ),
        tr("Change that part of it."),
    )


def keywords_in_words(description: str) -> Json:
    """The keywords that the rewriting moved into `description`."""
    found: Json = {}
    for word in re.finditer(rf"(?:\(|, )({'|'.join(_AS_WORDS)}): ", description):
        with suppress(ValueError, RecursionError):
            found.setdefault(word[1], json.JSONDecoder().raw_decode(description, word.end())[0])
    return found


class _TooLarge(Exception):
    pass


class _Rewriter:
    def __init__(self, root: Json, owner: str, inlines: bool) -> None:
        self._root, self._owner, self._inlines = root, owner, inlines
        self._definitions: Json = {}
        self._inlined = 0

    def whole(self) -> Json:
        top = self._root if self._inlines else self._flattened(self._root, ())
        if top.get("type") == "object":  # The top cannot be a union, so its cases are merged.
            top = {"properties": {}} | top
        result = self.rewrite(top, ())
        if result.get("type") != "object":
            problem = tr(
                'The schema of {owner} must have "type": "object", with named fields.',
                owner=self._owner,
            )
            raise KimiError(problem)
        result.setdefault("properties", {})
        if self._definitions:
            result["$defs"] = self._definitions
            _let_lists_end(result)
        return result

    def rewrite(self, schema: Any, inside: tuple[str, ...], name: str = "") -> Json:
        """`inside` holds the references being inlined, to tell when one comes round again."""
        node = dict(schema) if isinstance(schema, dict) else {}
        if reference := node.pop("$ref", None):
            if reference in inside or not self._inlines:
                return self._refer(reference)
            self._inlined += 1
            if self._inlined > _MAX_INLINED:
                raise _TooLarge
            return self.rewrite(both(self._resolve(reference), node), (*inside, reference), name)
        merged = [part["$ref"] for part in _schemas(node.get("allOf")) if "$ref" in part]
        if again := [reference for reference in merged if reference in inside]:
            return self._refer(again[0])
        inside = (*inside, *merged)
        node = self._flattened(node, ())
        if "default" in node:
            node["default"] = _shown_default(name, node["default"])
        words = [
            f"{k}: {json.dumps(node.pop(k), ensure_ascii=False)}" for k in _AS_WORDS if k in node
        ]
        description = (
            f"{node.pop('description', '')} {'(' + ', '.join(words) + ')' if words else ''}"
        )
        result = _union(self._branches(node, inside))
        if description := description.strip():
            # A description on both a union and its branches can be refused.
            inner = [branch.pop("description", "") for branch in result.get("anyOf", [])]
            result["description"] = " ".join(filter(None, [description, *inner]))
        return result

    def _flattened(self, node: Json, seen: tuple[str, ...]) -> Json:
        """With all that `allOf` adds. Fields that only some cases have become optional ones."""
        node = dict(node)
        reference = node.pop("$ref", None)
        if reference and reference not in seen:
            node = both(self._flattened(self._resolve(reference), (*seen, reference)), node)
        parts = [self._flattened(part, seen) for part in _schemas(node.pop("allOf", None))]
        node = reduce(both, [*parts, node])
        cases = [node.pop(key) for key in ("then", "else") if isinstance(node.get(key), dict)]
        cases += _schemas(node.pop("dependentSchemas", {}).values())
        if "properties" in node:
            cases += _schemas(node.pop("anyOf", None)) + _schemas(node.pop("oneOf", None))
        own, optional = node.get("properties", {}), defaultdict(list)
        for case in cases:
            for name, field in self._flattened(case, seen).get("properties", {}).items():
                optional[name].append(field)
        if extra := {name: {"anyOf": each} for name, each in optional.items() if name not in own}:
            node["properties"] = own | extra
        return node

    def _branches(self, node: Json, inside: tuple[str, ...]) -> list[Json]:
        options = node.pop("anyOf", None) or node.pop("oneOf", None)
        if options:
            return [self.rewrite(both(node, option), inside) for option in options]
        if "const" in node or "enum" in node:
            by_type: dict[str, list[Any]] = {}
            for value in [node["const"]] if "const" in node else node["enum"]:
                by_type.setdefault(JSON_TYPES[type(value)], []).append(value)
            return [
                {"type": kind}
                if kind in ("null", "array", "object") or len(values) > MAX_CHOICES["enum"]
                else {"type": kind, "enum": values}
                for kind, values in by_type.items()
            ]
        kinds = node.get("type") or ("object" if "properties" in node else _ANY)
        return [
            self._typed(k, node, inside) for k in ([kinds] if isinstance(kinds, str) else kinds)
        ]

    def _typed(self, kind: str, node: Json, inside: tuple[str, ...]) -> Json:
        result = {"type": kind} | {k: node[k] for k in _BOUNDS.get(kind, ()) if k in node}
        if kind == "array" and (items := node.get("prefixItems") or node.get("items")):
            listed = items if isinstance(items, list) else [items]
            result["items"] = _union([self.rewrite(item, inside) for item in listed])
        if kind == "object":
            properties = node.get("properties", {})
            for name in properties.keys() & RESERVED_PROPERTIES:
                problem = tr(
                    "Kimi refuses a field called '{name}', which {owner} has. "
                    "Rename it, or give it Field(alias='is_{name}').",
                    name=name,
                    owner=self._owner,
                )
                raise KimiError(problem)
            if properties:
                result["properties"] = {
                    k: self.rewrite(v, inside, k) for k, v in properties.items()
                }
            if required := [name for name in node.get("required", []) if name in properties]:
                result["required"] = required
            others = node.get("additionalProperties", True)
            if others is False or (isinstance(others, dict) and others):
                result["additionalProperties"] = others and self.rewrite(others, inside)
        return result

    def _resolve(self, reference: str) -> Json:
        try:
            steps = [s.replace("~1", "/").replace("~0", "~") for s in reference.split("/")[1:]]
            if reference.startswith("#"):
                return dict(reduce(lambda node, step: node[step], steps, self._root))
        except (LookupError, TypeError):
            pass
        problem = tr(
            "The schema of {owner} refers to {reference}. Put it in $defs.",
            owner=self._owner,
            reference=reference,
        )
        raise KimiError(problem)

    def _refer(self, reference: str) -> Json:
        name = reference.rpartition("/")[2].replace("#", "root")
        if name not in self._definitions:
            self._definitions[name] = {}
            self._definitions[name] = self.rewrite(self._resolve(reference), (reference,))
        return {"$ref": f"#/$defs/{name}"}


def _let_lists_end(root: Json) -> None:
    """Moonshot does not see that an empty list ends a recursion, unless it is a case of its own."""
    if can_end(root, root):
        return
    for _, node in list(subschemas(root)):
        if node.get("type") == "array" and not node.get("minItems") and not can_end(node, root):
            cases = [node.copy(), {"type": "array", "maxItems": 0}]
            node.clear()
            node["anyOf"] = cases


def _schemas(parts: Iterable[Any] | None) -> list[Json]:
    """Without `true` and `false`, which JSON Schema allows in place of a schema."""
    return [part for part in parts or [] if isinstance(part, dict)]


def _shown_default(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shown_default(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_shown_default(name, item) for item in value]
    return SECRET_REMOVED if note_setting(name, value) else value


def both(first: Json, second: Any) -> Json:
    second = second if isinstance(second, dict) else {}
    merged: Json = first | second
    if "properties" in first and "properties" in second:
        ours, theirs = first["properties"], second["properties"]
        shared = {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        merged["properties"] = ours | theirs | shared
    if "items" in first and "items" in second:
        merged["items"] = {"allOf": [first["items"], second["items"]]}
    for keyword in ("required", "allOf", "anyOf", "oneOf"):
        if keyword in first and keyword in second:
            merged[keyword] = first[keyword] + [
                x for x in second[keyword] if x not in first[keyword]
            ]
    return merged


def _union(branches: list[Json]) -> Json:
    flat: list[Json] = []
    for branch in branches:
        flat += [option for option in branch.get("anyOf", [branch]) if option not in flat]
    return flat[0] if len(flat) == 1 else {"anyOf": flat}
