"""One assistant message, its calls, and what became of each."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal
from uuid import uuid4

from ..catalogue import tr
from .errors import KimiError
from .messages import Json, reasoning_of, text_of, text_part
from .repair import meant_arguments, sendable
from .text import as_object

Status = Literal[
    "pending", "done", "failed", "invalid", "denied", "typed", "interrupted", "skipped"
]
Action = Literal["run", "answer", "deny"]
Admit = Callable[[str], str]  # The door that text passes on its way into a conversation.

_PUT_BACK = "# A secret was removed from the next lines. Put it back before you run them."
NOT_RUN = "Not run: the user moved on without running this call."


@dataclass(frozen=True)
class Choice:
    """What the user has picked and typed for a waiting call. Going on carries it out."""

    action: Action
    text: str  # The result, the reason, or arguments that are not yet a JSON object.


@dataclass(frozen=True)
class Source:
    """A web page that a call found or read."""

    url: str
    title: str = ""
    date: str = ""


@dataclass(eq=False)
class Call:
    """One tool call, and what became of it."""

    id: str
    name: str
    arguments: str
    admit: Admit = field(repr=False)
    status: Status = "pending"
    reply: Json | None = None  # The tool message.
    edited: str | None = None  # The user's arguments, run in place of the model's.
    traceback: str = ""
    cut: bool = False
    found: list[str] = field(default_factory=list)  # Deferred tools that a search turned up.
    token: str = field(default_factory=lambda: uuid4().hex, repr=False)  # Shared by copies.
    choice: Choice | None = None  # None: run with `arguments_to_run`.
    sources: list[Source] = field(default_factory=list)
    worked: str = ""  # Of its code, the lines that ran to their end.

    @property
    def result(self) -> str:
        """Its text. Any images follow that in `reply`."""
        match self.reply:
            case {"content": [{"text": str(text)}, *_]} if self.images:
                return text
        return text_of(self.reply) if self.reply else ""

    @property
    def images(self) -> list[Json]:
        match self.reply:
            case {"content": [{"text": str()}, *parts]} if all("image_url" in p for p in parts):
                return parts
        return []

    @property
    def arguments_to_run(self) -> str:
        return self.arguments if self.edited is None else self.edited

    def edit(self, /, **changes: object) -> None:
        """Change these arguments before it runs. The model is told in the result."""
        self._require_pending()
        arguments = as_object(meant_arguments(self.arguments_to_run)) | changes
        self.edited = json.dumps(arguments, ensure_ascii=False, default=str)
        if self.choice and self.choice.action == "run":
            self.choice = None

    def answer(self, result: str) -> None:
        """Give a result in the tool's place."""
        self._require_pending()
        self.settle("typed", f"The tool did not run. The user typed this result:\n{result}")

    def deny(self, reason: str = "") -> None:
        """Refuse this call."""
        self._require_pending()
        self.settle("denied", f"The user denied this call, so it did not run. {reason}".strip())

    def settle(self, status: Status, text: str, images: Sequence[Json] = ()) -> None:
        if self.edited is not None:  # It is only shown and saved from now on.
            self.edited, worked = self.admit(self.edited), self.admit(self.worked)
            self.worked = worked if worked == self.worked else f"{_PUT_BACK}\n{worked}"
        text = self.admit(text)
        content = [text_part(text), *images] if images else text
        self.reply, self.status = self._tool_message(content), status

    def _tool_message(self, content: str | list[Json]) -> Json:
        return {"role": "tool", "tool_call_id": self.id, "name": self.name, "content": content}

    def _require_pending(self) -> None:
        if self.status != "pending":
            raise KimiError(
                tr("This call to {name} has its result. Use turn.pending.", name=self.name)
            )


@dataclass(eq=False)
class Round:
    """One assistant message, exactly as it came, and its calls."""

    message: Json
    calls: list[Call]
    cut: bool = False  # An answer that ran out of tokens. Going on asks for the rest.
    is_new: bool = False  # It has had no chance to pause yet, so going on does not approve it.
    reason: str = ""  # What the user has typed as the reason for any denial.
    is_changing: bool = False  # The user has changed its panel or place since asking to go on.

    @classmethod
    def of(cls, message: Json, admit: Admit) -> "Round":
        calls = [
            Call(
                call["id"], call["function"]["name"], call["function"].get("arguments") or "", admit
            )
            for call in message.get("tool_calls") or []
        ]
        return cls(message, calls)

    @property
    def reasoning(self) -> str:
        return reasoning_of(self.message)

    @property
    def pending(self) -> list[Call]:
        return [call for call in self.calls if call.status == "pending"]

    def refuse_if_changing(self) -> None:
        if self.is_changing:
            raise KimiError(
                tr(
                    "The panel or the page was changed after this cell was started, so it did "
                    "nothing."
                ),
                tr("Use the panel, or run this cell again."),
            )

    def follow_choices(self) -> None:
        """Settle the calls that the user chose not to run."""
        for call in self.pending:
            if call.choice and call.choice.action == "answer":
                call.answer(call.choice.text)
            elif call.choice and call.choice.action == "deny":
                self._deny(call, "")

    def deny(self, reason: str) -> None:
        for call in self.pending:
            self._deny(call, reason)

    def skip(self) -> None:
        """A later prompt has told the model that the waiting calls did not run."""
        for call in self.pending:
            call.settle("skipped", NOT_RUN)

    def _deny(self, call: Call, reason: str) -> None:
        own = call.choice.text if call.choice and call.choice.action == "deny" else ""
        reasons = dict.fromkeys(text.strip() for text in (own, self.reason, reason))
        call.deny("\n".join(filter(None, reasons)))

    @cached_property
    def _sendable(self) -> Json:
        return sendable(self.message)

    def messages(self, abandoned: bool = False) -> Iterator[Json]:
        yield self._sendable
        for call in self.calls:
            if call.reply:
                yield call.reply
            elif abandoned:
                yield call._tool_message(NOT_RUN)
