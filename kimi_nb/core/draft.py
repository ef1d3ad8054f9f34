"""A reply while it arrives, and whether it is fit to be kept."""

from typing import Any

from ..catalogue import tr
from .errors import RefusalError, ReplyError, StreamError, broken_stream
from .merging import joined, merge
from .messages import Json, reasoning_of, text_of
from .text import brief, rejoined
from .turn import Usage

_WHOLE = ("stop", "tool_calls", "tool_call", "function_call", "tool_use", "eos", "end_turn")
_CUT = ("length", "max_tokens", "model_length")
_FAILED = ("error", "abort", "insufficient_system_resource")


class Draft:
    """A reply as far as it has arrived."""

    def __init__(self) -> None:
        self._fields: Json = {}
        self._content: list[str] = []
        self._reasoning: list[str] = []
        self.progress = 0  # Counts the deltas that held something.
        self.finish_reason: str | None = None
        self.raw_usage: Json | None = None
        self.request_id = ""
        self.simulated = self.replayed = False

    def take(self, chunk: Json) -> None:
        for choice in chunk.get("choices") or ():
            if delta := choice.get("delta"):
                self.add(delta)
            if choice.get("finish_reason"):
                self.finish_reason = choice["finish_reason"]
                self.progress += 1
                self.raw_usage = choice.get("usage") or self.raw_usage
        if usage := chunk.get("usage"):
            self.raw_usage = usage

    def take_whole(self, completion: Json) -> None:
        """A reply that was not streamed."""
        choice = completion["choices"][0]
        self.add(as_delta(choice["message"]))
        self.finish_reason = choice.get("finish_reason") or "stop"
        self.raw_usage = completion.get("usage") or choice.get("usage")

    def add(self, delta: Json) -> None:
        merge(self._fields, delta)
        if content := delta.get("content"):
            self._content.append(content if type(content) is str else text_of(delta))
        if thought := (len(delta) > 1 or not content) and reasoning_of(delta):
            self._reasoning.append(thought)
        if content or thought or delta.get("tool_calls") or delta.get("reasoning_details"):
            self.progress += 1

    def fragments(self, field: str) -> list[str]:
        """The pieces of `content` or `reasoning_content` so far. The list only grows."""
        return {"content": self._content, "reasoning_content": self._reasoning}.get(field, [])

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

    @property
    def is_cut(self) -> bool:
        return str(self.finish_reason).lower() in _CUT

    def assembled(self) -> Json:
        message: Json = joined(self._fields)
        return message if message.get("role") else {**message, "role": "assistant"}

    def message(self) -> Json:
        """The message, or an error if it is not fit to be stored."""
        if self.finish_reason is None:
            raise broken_stream(tr("The reply ended before it was complete."))
        if str(self.finish_reason).lower() in _FAILED:
            problem = tr("The service broke the reply off ({reason}).", reason=self.finish_reason)
            raise StreamError(problem, tr("Try again in a moment."), retry="soon")
        message = self.assembled()
        calls, has_text = message.get("tool_calls") or [], bool(text_of(message).strip())
        if self.is_cut and (calls or not has_text):
            raise ReplyError(
                tr("The reply ran out of tokens in a tool call, so none ran. It was not kept.")
                if calls
                else tr("The reply ran out of tokens while it was thinking. It was not kept."),
                tr('Raise settings.max_completion_tokens, or use effort="low".'),
            )
        if not self.is_cut and str(self.finish_reason).lower() not in _WHOLE:
            reason = brief(str(self.finish_reason))
            raise RefusalError(
                tr("The service cut the reply short ({reason}).", reason=reason),
                tr("Reword it and try again."),
                kind=reason,
            )
        if not all(map(_is_named, calls)):
            raise _slip(tr("The model wrote a tool call with no name, so nothing was kept."))
        if not (calls or has_text):
            if refusal := message.get("refusal"):
                raise RefusalError(
                    tr("The model refused: “{refusal}”", refusal=brief(str(refusal), 300)),
                    tr("Reword it."),
                )
            raise _slip(tr("The model's reply was empty, so nothing was kept."))
        for index, call in enumerate(calls):
            if not (call.get("id") and isinstance(call["id"], str)):  # A result needs one.
                call["id"] = f"{call['function']['name']}_{index}"
        return message


def as_delta(message: Json) -> Json:
    """A whole message as the one delta of a stream."""
    if not message.get("tool_calls"):
        return message
    calls = [{**call, "index": index} for index, call in enumerate(message["tool_calls"])]
    return {**message, "tool_calls": calls}


def _slip(problem: str) -> ReplyError:
    error = ReplyError(problem, tr("Ask again, in other words."))
    error.retry = "soon"
    return error


def _is_named(call: Any) -> bool:
    match call:
        case {"function": {"name": str(name)}}:
            return bool(name.strip())
    return False
