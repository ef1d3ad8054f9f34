"""The requests that were sent. Each repeats the one before, so they share what they can."""

from copy import deepcopy
from dataclasses import dataclass

from .messages import Json

_ROOT = -1


@dataclass(frozen=True, slots=True)
class _Node:
    parent: int
    message: Json


@dataclass(frozen=True, slots=True)
class SentRequest:
    options: Json
    nodes: list[_Node]  # The whole tree, shared with every other request.
    last: int

    def messages(self) -> list[Json]:
        messages, place = [], self.last
        while place != _ROOT:
            messages.append(self.nodes[place].message)
            place = self.nodes[place].parent
        return messages[::-1]

    def body(self) -> Json:
        return deepcopy({**self.options, "messages": self.messages()})


class RequestLog:
    """A tree of messages, in which a request is the path to its last one."""

    def __init__(self) -> None:
        self._nodes: list[_Node] = []
        self._options: Json = {}  # These three describe the latest request.
        self._messages: list[Json] = []
        self._path = [_ROOT]

    def add(self, body: Json) -> SentRequest:
        options = dict(body)
        messages = options.pop("messages")
        if options == self._options:
            options = self._options
        shared = _shared_start(self._messages, messages)
        path = self._path[: shared + 1]
        for message in messages[shared:]:
            self._nodes.append(_Node(path[-1], message))
            path.append(len(self._nodes) - 1)
        self._options, self._messages, self._path = options, messages, path
        return SentRequest(options, self._nodes, path[-1])


def _shared_start(before: list[Json], after: list[Json]) -> int:
    if after[: len(before)] == before:
        return len(before)
    differences = (i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b)
    return next(differences, len(after))
