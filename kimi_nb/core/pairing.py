"""The rule that every call has one result, straight after the message that made it."""

from collections.abc import Sequence
from dataclasses import dataclass

from .messages import Json


@dataclass(frozen=True)
class Orphan:
    """The tool message at `index` answers no waiting call."""

    index: int


@dataclass(frozen=True)
class Unanswered:
    """These calls still wait at `index`, which may be the end of the list."""

    index: int
    ids: list[str]


def first_fault(messages: Sequence[Json]) -> Orphan | Unanswered | None:
    waiting: list[str] = []
    for index, message in enumerate(messages):
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return Orphan(index)
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return Unanswered(index, waiting)
        else:
            waiting = [call["id"] for call in message.get("tool_calls") or []]
    return Unanswered(len(messages), waiting) if waiting else None
