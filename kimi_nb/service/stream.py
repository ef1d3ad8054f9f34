"""Assembling a streamed reply into the assistant message that was meant."""

import json
from collections.abc import Iterable
from itertools import chain
from typing import Any

from pydantic_core import from_json

from ..core.errors import KimiError
from ..core.text import brief, rejoined
from ..core.turn import Json, Usage, text_of
from .failures import BrokenStream, error_in_stream

# Labels come whole, and some servers repeat them in every chunk.
_LABELS = frozenset({"role", "id", "type", "name"})


class _Fragments(list[str]):
    """A string that is still arriving. Joining once, at the end, keeps assembly linear."""


class _Indexed(dict[Any, Json]):
    """A list whose items arrive in fragments, told apart by `index`."""


class Draft:
    """A reply as far as it has arrived."""

    def __init__(self) -> None:
        self._fields: Json = {}
        self.finish_reason: str | None = None
        self.raw_usage: Json | None = None
        self.simulated = self.replayed = False

    def read(self, pieces: Iterable[bytes]) -> None:
        """Each chunk is one `data:` line. An event parser would cost more than the rest of this."""
        rest = b""
        for piece in chain(pieces, [b"\n"]):
            *lines, rest = (rest + piece).split(b"\n")
            for line in lines:
                if line[:5] == b"data:" and (data := line[5:].strip()) and data != b"[DONE]":
                    try:
                        self._take(_parsed(data))
                    except (ValueError, TypeError, AttributeError):
                        raise BrokenStream("The reply held broken JSON.") from None

    def _take(self, chunk: Json) -> None:
        if chunk.get("error"):
            raise error_in_stream(chunk)
        for choice in chunk.get("choices") or ():
            _merge(self._fields, choice.get("delta") or {})
            if choice.get("finish_reason"):
                self.finish_reason = choice["finish_reason"]
                self.raw_usage = choice.get("usage") or self.raw_usage
        self.raw_usage = chunk.get("usage") or self.raw_usage

    def fragments(self, field: str) -> list[str]:
        """The pieces of `content` or `reasoning_content` so far. The list only grows."""
        value = self._fields.get(field)
        return value if isinstance(value, _Fragments) else []

    def text(self, field: str) -> str:
        return rejoined("".join(self.fragments(field)))

    @property
    def usage(self) -> Usage | None:
        if not (usage := self.raw_usage):
            return None
        cached = (usage.get("prompt_tokens_details") or usage).get("cached_tokens")
        reasoning = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        counts = (usage.get("prompt_tokens"), cached, usage.get("completion_tokens"), reasoning)
        return Usage(*(count or 0 for count in counts))

    def assembled(self) -> Json:
        message: Json = _joined(self._fields)
        return message if message.get("role") else {**message, "role": "assistant"}

    def message(self) -> Json:
        """The whole message, or an error if it is not fit to be stored."""
        if self.finish_reason is None:
            raise BrokenStream("The reply ended before it was complete.")
        if self.finish_reason == "length":
            raise KimiError(
                "The reply ran out of tokens, so it was not kept and no call in it ran. "
                "Raise KimiMagics.max_completion_tokens, or use --effort low."
            )
        if self.finish_reason not in ("stop", "tool_calls", "eos"):
            reason = brief(str(self.finish_reason))
            raise KimiError(f"The service cut the reply short ({reason}). Reword it and try again.")
        message = self.assembled()
        calls = message.get("tool_calls") or []
        if not all(map(_is_whole_call, calls)):
            raise BrokenStream("The reply held a tool call with no id or name.")
        if not calls and not text_of(message).strip():
            raise KimiError("The model's reply was empty, so it was not kept. Ask again.")
        return message


def _parsed(data: bytes) -> Any:
    try:
        return from_json(data)
    except ValueError:  # Only the slower parser accepts text that ends in half a surrogate pair.
        return json.loads(data)


def _is_whole_call(call: Any) -> bool:
    match call:
        case {"id": str(), "function": {"name": str(name)} as function} if name:
            return isinstance(function.get("arguments") or "", str)
    return False


def _merge(into: Json, delta: Json) -> None:
    for key, value in delta.items():
        held = into.get(key)
        if value is None:
            into.setdefault(key)
        elif key in _LABELS:
            into[key] = held or value
        elif type(value) is str:
            if held is None:
                held = into[key] = _Fragments()
            held.append(value)
        elif key == "tool_calls":
            held = into[key] = held or _Indexed()
            for call in value:
                # With no index, an id starts a call, and anything else continues the last.
                index = call.pop("index", call.get("id") or next(reversed(held), 0))
                _merge(held.setdefault(index, {}), call)
        elif type(value) is dict:
            into[key] = held or {}
            _merge(into[key], value)
        elif type(value) is list and held is not None:
            held += value
        else:
            into[key] = value


def _joined(value: Any) -> Any:
    if isinstance(value, _Fragments):
        return rejoined("".join(value))
    if isinstance(value, _Indexed):
        return [_joined(item) for item in value.values()]
    if isinstance(value, dict):
        return {key: _joined(item) for key, item in value.items()}
    return value
