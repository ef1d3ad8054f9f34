"""The requests that were sent. Each repeats the one before, so they share what they can."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from .messages import Json


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class _Node:
    parent: "_Node | None"
    message: Json


@dataclass(frozen=True, slots=True, eq=False)
class SentRequest:
    options: Json
    last: _Node | None

    def messages(self) -> list[Json]:
        messages, node = [], self.last
        while node:
            messages.append(node.message)
            node = node.parent
        return messages[::-1]

    def body(self) -> Json:
        return deepcopy({**self.options, "messages": self.messages()})

    def __reduce__(self) -> tuple[Any, ...]:
        return _alone, ({**self.options, "messages": self.messages()},)  # Pickle would recurse.


def _alone(body: Json) -> SentRequest:
    return RequestLog().add(body)


class RequestLog:
    """Requests form a tree of messages. A branch is freed with the last turn that sent it."""

    def __init__(self) -> None:
        self._options: Json = {}  # These three describe the latest request.
        self._messages: list[Json] = []
        self._path: list[_Node | None] = [None]

    def add(self, body: Json) -> SentRequest:
        options = dict(body)
        messages = options.pop("messages")
        if options == self._options:
            options = self._options
        shared = _shared_start(self._messages, messages)
        path = self._path[: shared + 1]
        for message in messages[shared:]:
            path.append(_Node(path[-1], message))
        self._options, self._messages, self._path = options, messages, path
        return SentRequest(options, path[-1])


def _shared_start(before: list[Json], after: list[Json]) -> int:
    if after[: len(before)] == before:
        return len(before)
    differences = (i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b)
    return next(differences, len(after))
