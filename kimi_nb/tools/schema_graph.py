"""The parts of a schema and the references between them, as Moonshot's validator follows them."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from typing import Any

from ..core.messages import Json

Path = tuple[str, ...]
_BESIDE = ("anyOf", "additionalProperties")  # What these hold is no level deeper.
_MAX_FOLLOWED = 5000  # Ways through definitions that name each other are too many to try.


def target_of(reference: Any, root: Json) -> Json | None:
    if reference == "#":
        return root
    if not isinstance(reference, str) or not reference.startswith("#/$defs/"):
        return None
    node: Any = root
    for step in reference.split("/")[1:]:
        node = node.get(step) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else None


def _children(node: Json, *keywords: str) -> Iterator[tuple[Path, Json]]:
    for keyword in keywords:
        match node.get(keyword):
            case dict(named) if keyword in ("properties", "$defs"):
                yield from (((keyword, k), v) for k, v in named.items() if isinstance(v, dict))
            case list(branches) if keyword == "anyOf":
                yield from (((keyword,), v) for v in branches if isinstance(v, dict))
            case dict(child) if keyword != "anyOf":
                yield (keyword,), child


def subschemas(node: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    yield path, node
    for steps, child in _children(
        node, "$defs", "properties", "items", "additionalProperties", "anyOf"
    ):
        yield from subschemas(child, path + steps)


def keys_within(node: Json) -> Iterator[str]:
    for key, value in node.items():
        yield key
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from keys_within(item)


def referrers(node: Json, path: Path = (), free: bool = False) -> Iterator[tuple[Path, Json, bool]]:
    """Each object with a $ref outside $defs, schema or not, and whether it may recurse for ever."""
    if "$ref" in node:
        yield path, node, free
    for key, value in node.items():
        frees = key == "additionalProperties" or (
            key == "properties" and node.get("required") == []
        )
        for child in value if key == "anyOf" and isinstance(value, list) else [value]:
            if isinstance(child, dict) and key != "$defs":
                yield from referrers(child, (*path, key), free or frees)


def depth_of(root: Json) -> int:
    """Levels of properties. A recursion counts twice round, and behind a reference no list does."""
    followed = count()

    def depth(node: Json, keywords: Path, behind: Callable[[str], int]) -> int:
        depths = [depth(child, keywords, behind) for _, child in _children(node, *keywords)]
        depths += [1 + depth(child, keywords, behind) for _, child in _children(node, "properties")]
        if isinstance(reference := node.get("$ref"), str):
            depths.append(behind(reference))
        return max(depths, default=0)

    @cache
    def of_target(reference: str, seen: frozenset[str] = frozenset()) -> int:
        def onward(further: str) -> int:
            is_new = further not in seen and next(followed) < _MAX_FOLLOWED
            return of_target(further, seen | {further}) if is_new else 0

        return depth(target_of(reference, root) or {}, _BESIDE, onward)

    return depth(root, (*_BESIDE, "items", "$defs"), lambda r: 0 if r == "#" else of_target(r))


def can_end(start: Json, root: Json) -> bool:
    """Whether some way down from `start` reaches a value that needs no further one."""
    waiting, seen = [start], set()
    while waiting:
        node = waiting.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        kind = node.get("type")
        kind = kind[0] if kind in (["array"], ["object"]) else kind
        if kind == "array":
            needed = [child for _, child in _children(node, "items")]
        elif kind == "object" and isinstance(required := node.get("required"), list):
            needed = [child for (_, k), child in _children(node, "properties") if k in required]
        else:
            needed = []
        if not node or (kind and not needed):
            return True
        waiting += needed + [child for _, child in _children(node, "anyOf")]
        if (target := target_of(node.get("$ref"), root)) is not None:
            waiting.append(target)
    return False
