"""Talking to the Lab extension. docs/development.md describes the messages."""

import json
import time
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from ..core.text import rejoined

PROTOCOL = 3
PATIENCE_SECONDS = 20


class NoAnswer(KimiError):
    """The page was closed or reloaded while its cell ran."""


@dataclass(frozen=True)
class Outline:
    """What stood on the page when a request left it."""

    page: str  # Each load of each tab is another page.
    path: str
    clock: int  # That of our last message that the page had heard.
    cells: list[list[str]]  # A cell's id, then the keys of its cards.
    widgets: list[str]
    seen: list[list[str]]  # A cell's id and a key, for each card that has arrived lately.
    missed: list[str]  # Cells that lost touch with their run.
    serial: int = field(compare=False)
    may_wait: bool = field(compare=False)  # The kernel was busy, so it can be old when it is read.

    @classmethod
    def of(cls, request: Json) -> "Outline | None":
        sent = request.get("metadata", {}).get("kimi_nb_page", {})
        is_ours = sent.get("protocol") == PROTOCOL
        return cls.read(request["header"]["session"], sent) if is_ours else None

    @classmethod
    def read(cls, page: str, sent: Json) -> "Outline":
        return cls(page, **{name: value for name, value in sent.items() if name != "protocol"})


def replace_output(shell: Any, display_id: str, output: Json) -> None:
    """This goes round `%%capture`, as the output may be another cell's."""
    if kernel := getattr(shell, "kernel", None):
        content = {**output, "transient": {"display_id": display_id}}
        kernel.session.send(kernel.iopub_socket, "update_display_data", content, shell.get_parent())


class Link:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._clock = 0
        self._unanswered_at = 0
        self.outline: Outline | None = None  # None without the extension.

    def update(self, display_id: str, output: Json) -> None:
        replace_output(self._shell, display_id, output)

    def tell(self, action: str = "nothing", **details: Any) -> int:
        """Returns the clock that an outline will have once the page has heard this."""
        # The time, so that no clock from before a restart is ahead of ours.
        self._clock = max(self._clock + 1, time.time_ns() // 1000)
        if self.outline:
            order = {"action": action, "page": self.outline.page, "clock": self._clock, **details}
            self.update("kimi_nb", {"data": {}, "metadata": {"kimi_nb": {"order": order}}})
        return self._clock

    def is_heard_by(self, outline: Outline) -> bool:
        """Whether the page had heard all that we have said."""
        return outline.clock >= self._clock

    def ask(self, question: str, **details: Any) -> Any:
        """The answer comes as input, because a busy kernel reads nothing else."""
        assert self.outline
        kernel, token, pieces = self._shell.kernel, uuid4().hex, []
        if self.outline.clock >= self._unanswered_at:  # Else each queued cell would wait again.
            asked_at = self.tell("answer", question=question, token=token, **details)
            while kernel.stdin_socket.poll(PATIENCE_SECONDS * 1000):
                _, reply = kernel.session.recv(kernel.stdin_socket, 0)
                value = str(reply["content"].get("value"))
                if value.startswith(token):
                    mark, piece = value[len(token)], value[len(token) + 1 :]
                    pieces.append(piece)
                    if mark == ".":
                        return json.loads(rejoined("".join(pieces)))
            self._unanswered_at = asked_at
        raise NoAnswer(tr("The page did not answer."), tr("Keep it open, and run the cell again."))
