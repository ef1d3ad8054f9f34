"""Turns as the plain text that a summary is written from, and the summary as a message."""

from collections.abc import Iterator, Sequence

from .messages import Json, text_of
from .turn import Turn

KEPT_TURNS = 2
_LABEL = "[A summary of the earlier conversation, written by the assistant. It is no request.]\n\n"
_PIECE_CHARS = 800_000  # In Chinese, about half of Kimi's context.
_SMALLEST_PIECE = 1000


def summary_message(summary: str) -> Json:
    return {"role": "user", "content": _LABEL + summary}


def summary_in(prompt: str) -> str:
    return prompt.removeprefix(_LABEL)


class Transcript:
    """Each request holds the summary so far and the next piece, so no length is too long."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self.summary = ""
        self._text = "".join(_entry(*said) for turn in turns for said in _said_in(turn))
        self._done = self._asked = 0
        self._size = _PIECE_CHARS

    def next_prompt(self) -> str | None:
        if self._done == len(self._text):
            return None
        end = min(self._done + self._size, len(self._text))
        self._asked = self._text.rfind("\n", self._done + (end - self._done) // 2, end) + 1 or end
        return _entry("Earlier summary", self.summary) + self._text[self._done : self._asked]

    def summarised(self, summary: str) -> None:
        self.summary, self._done = summary, self._asked

    def halve(self) -> bool:
        """The last piece was too long for this model. False if a shorter one is of no use."""
        self._size = (self._asked - self._done) // 2
        return self._size >= _SMALLEST_PIECE


def _said_in(turn: Turn) -> Iterator[tuple[str, str]]:
    if turn.summarises:
        yield "Earlier summary", summary_in(turn.prompt)
        return
    for message in turn.opening[:-1]:
        yield "Attached", text_of(message)
    for _, parts in turn.labelled:
        yield "Attached", text_of({"content": parts})
    yield "User", turn.prompt
    for round in turn.rounds:
        yield "Assistant", text_of(round.message)
        for call in round.calls:
            yield "Call", f"{call.name} {call.arguments}"  # Its result tells of any edit.
            yield "Result", call.result


def _entry(speaker: str, text: str) -> str:
    """Indented, so that no line of it passes for another speaker's."""
    return f"{speaker}: " + "\n  ".join(text.splitlines()) + "\n" if text.strip() else ""
