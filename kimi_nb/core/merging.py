"""Joining the deltas of a stream into one message, whichever way a host divides it."""

import json
from typing import Any

from .messages import Json, text_of
from .text import is_object, rejoined

# Labels come whole, and some servers repeat them in every chunk.
_LABELS = frozenset({"role", "id", "type", "format"})
# These come in pieces from some servers, and are repeated by others.
_GROWING = frozenset({"name", "signature"})


class _Fragments(list[str]):
    """A string that is still arriving. Joining once, at the end, keeps assembly linear."""


class _Calls:
    def __init__(self) -> None:
        self.items: list[Json] = []
        self._latest: dict[object, Json] = {}  # By index. None stands for the last of all.
        self._by_id: dict[tuple[object, str], Json] = {}

    def add(self, fragment: Json) -> None:
        index, id = fragment.pop("index", None), fragment.get("id") or ""
        function = fragment.get("function") or {}
        if not isinstance(function.get("arguments"), str | None):
            function["arguments"] = json.dumps(function["arguments"], ensure_ascii=False)
        call = self._by_id.get((index, id)) or self._latest.get(index)
        if call is None or _is_another_call(call, id, function):
            self.items.append(call := {})
        merge(call, fragment)
        self._latest[index] = self._latest[None] = call
        if id:
            self._by_id[index, id] = call


def _is_another_call(call: Json, id: str, function: Json) -> bool:
    """Some servers give every call index 0. Others give every fragment a new id."""
    if not id or call.get("id") in (None, "", id):
        return False
    arguments = joined((call.get("function") or {}).get("arguments")) or ""
    return bool(function.get("name")) or is_object(arguments)


class _Details:
    """`reasoning_details`. Blocks of different types can share an index."""

    def __init__(self) -> None:
        self.items: list[Json] = []
        self._latest: dict[object, Json] = {}

    def add(self, fragment: Json) -> None:
        block = self._latest.get(fragment.get("index"))
        if block is None or _is_another_block(block, fragment):
            self.items.append(block := {})
        merge(block, fragment)
        self._latest[fragment.get("index")] = block


def _is_another_block(block: Json, fragment: Json) -> bool:
    for label in ("type", "id"):
        if block.get(label) and fragment.get(label) not in (None, "", block[label]):
            return True
    is_sealed = block.get("signature") and fragment.get("text")
    return bool(is_sealed or (block.get("data") and fragment.get("data")))


_LISTS: dict[str, type[_Calls | _Details]] = {"tool_calls": _Calls, "reasoning_details": _Details}


def merge(into: Json, delta: Json) -> None:
    """Raises TypeError or AttributeError if `delta` does not fit what came before."""
    for key, value in delta.items():
        held = into.get(key)
        if type(held) is _Fragments and type(value) is str:
            held.append(value)
        elif value is None:
            into.setdefault(key)
        elif key in _LABELS:
            into[key] = held or value
        elif key in _GROWING:
            into[key] = value if value.startswith(held or "") else held + value
        elif key in _LISTS:
            held = into[key] = held or _LISTS[key]()
            for fragment in value:
                held.add(fragment)
        elif type(value) is dict:
            into[key] = held or {}
            merge(into[key], value)
        elif type(value) is list and type(held) is list:
            held += value
        elif not joined(held):
            into[key] = _Fragments([value]) if type(value) is str else value
        elif type(value) in (int, float, bool):
            into[key] = value
        elif value:
            raise TypeError(f"{key} changed its type")


def joined(value: Any) -> Any:
    if isinstance(value, _Fragments):
        return rejoined("".join(value))
    if isinstance(value, _Calls | _Details):
        return [joined(item) for item in value.items]
    if isinstance(value, dict):
        return {key: joined(item) for key, item in value.items()}
    return value


def continued(start: Json, rest: Json, model: str) -> Json:
    """The one message that a cut answer and its continuation make."""
    prefix, more = text_of(start), text_of(rest)
    if "kimi" not in model.lower():  # llama.cpp gives the prefix again.
        more = more.removeprefix(prefix)
    message = start | {"content": prefix + more}
    for key, value in rest.items():
        if not message.get(key):
            message[key] = value
        elif key.startswith("reasoning") and value and value != message[key]:
            message[key] = message[key] + value
    return message
