"""Rewriting JSON Schema into the subset that Moonshot accepts. One bad schema fails every request.

Only what the model reads is loosened: arguments are still checked against the original.
"""

import json
from functools import reduce
from typing import Any

from ..core.errors import KimiError
from ..core.messages import Json

RESERVED_PROPERTIES = ("required", "anyOf", "additionalProperties", "$ref", "$defs")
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
_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}
_ANY = ["string", "number", "boolean", "array", "object", "null"]


def in_kimi_subset(schema: Json, owner: str) -> Json:
    rewriter = _Rewriter(schema, owner)
    result = rewriter.rewrite(schema, ())
    if result.get("type") != "object":
        raise KimiError(f'The schema of {owner} must have "type": "object", with named fields.')
    result.setdefault("properties", {})
    return result | {"$defs": rewriter.recursive} if rewriter.recursive else result


class _Rewriter:
    def __init__(self, root: Json, owner: str) -> None:
        self._root, self._owner = root, owner
        self.recursive: Json = {}

    def rewrite(self, schema: Any, inside: tuple[str, ...]) -> Json:
        """`inside` holds the references being inlined, to tell when one comes round again."""
        node = dict(schema) if isinstance(schema, dict) else {}
        if reference := node.pop("$ref", None):
            if reference in inside:
                return self._refer(reference)
            return self.rewrite(_both(self._resolve(reference), node), (*inside, reference))
        if parts := node.pop("allOf", None):
            resolved = [_both(self._resolve(p["$ref"]), p) if "$ref" in p else p for p in parts]
            references = [p["$ref"] for p in parts if "$ref" in p]
            if again := [r for r in references if r in inside]:
                return self._refer(again[0])
            merged = reduce(_both, [*resolved, node])
            merged.pop("$ref", None)
            return self.rewrite(merged, (*inside, *references))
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

    def _branches(self, node: Json, inside: tuple[str, ...]) -> list[Json]:
        options = node.pop("anyOf", None) or node.pop("oneOf", None)
        if options and "properties" not in node:
            return [self.rewrite(_both(node, option), inside) for option in options]
        if "const" in node or "enum" in node:
            by_type: dict[str, list[Any]] = {}
            for value in [node["const"]] if "const" in node else node["enum"]:
                by_type.setdefault(_TYPES[type(value)], []).append(value)
            return [
                {"type": kind} if kind in ("null", "array", "object") else {"type": kind, "enum": v}
                for kind, v in by_type.items()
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
                raise KimiError(
                    f"Kimi refuses a field called {name!r}, which {self._owner} has. "
                    f"Rename it, or give it Field(alias='is_{name}')."
                )
            if properties:
                result["properties"] = {k: self.rewrite(v, inside) for k, v in properties.items()}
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
        raise KimiError(f"The schema of {self._owner} refers to {reference}. Put it in $defs.")

    def _refer(self, reference: str) -> Json:
        name = reference.rpartition("/")[2].replace("#", "root")
        if name not in self.recursive:
            self.recursive[name] = {}
            self.recursive[name] = self.rewrite(self._resolve(reference), (reference,))
        return {"$ref": f"#/$defs/{name}"}


def _both(first: Json, second: Any) -> Json:
    merged: Json = first | (second if isinstance(second, dict) else {})
    if "properties" in first and "properties" in merged:
        merged["properties"] = first["properties"] | merged["properties"]
        merged["required"] = list(
            dict.fromkeys(first.get("required", []) + merged.get("required", []))
        )
    return merged


def _union(branches: list[Json]) -> Json:
    flat: list[Json] = []
    for branch in branches:
        flat += [option for option in branch.get("anyOf", [branch]) if option not in flat]
    return flat[0] if len(flat) == 1 else {"anyOf": flat}
