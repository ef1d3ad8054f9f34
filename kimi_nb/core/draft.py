"""Assembling a streamed reply into the assistant message that was meant."""

from typing import Any

from .errors import RefusalError, ReplyError, broken_stream
from .messages import Json, text_of
from .text import brief, rejoined
from .turn import Usage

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

    def take(self, chunk: Json) -> None:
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

    @property
    def is_free(self) -> bool:
        return self.simulated or self.replayed

    def assembled(self) -> Json:
        message: Json = _joined(self._fields)
        return message if message.get("role") else {**message, "role": "assistant"}

    def message(self) -> Json:
        """The whole message, or an error if it is not fit to be stored."""
        if self.finish_reason is None:
            raise broken_stream("The reply ended before it was complete.")
        if self.finish_reason == "length":
            raise ReplyError(
                "The reply ran out of tokens, so it was not kept and no call in it ran.",
                'Raise settings.max_completion_tokens, or use effort="low".',
            )
        if self.finish_reason not in ("stop", "tool_calls", "eos"):
            reason = brief(str(self.finish_reason))
            raise RefusalError(
                f"The service cut the reply short ({reason}).",
                "Reword it and try again.",
                kind=reason,
            )
        message = self.assembled()
        calls = message.get("tool_calls") or []
        if not all(map(_is_whole_call, calls)):
            raise broken_stream("The reply held a tool call with no id or name.")
        if not calls and not text_of(message).strip():
            raise ReplyError("The model's reply was empty, so it was not kept.", "Ask again.")
        return message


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
