"""What a conversation is made of: turns, their rounds, and each round's calls."""

import json
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self
from uuid import uuid4

from ..catalogue import Speaker, tr
from .builtin import RUN_PYTHON
from .code import END_FIGURES, code_in
from .errors import KimiError
from .messages import Json, prompt_of, reasoning_of, text_of, text_part
from .repair import meant_arguments, sendable
from .sent import SentRequest
from .settings import Settings
from .text import as_object

Status = Literal[
    "pending", "done", "failed", "invalid", "denied", "typed", "interrupted", "skipped"
]
Action = Literal["run", "answer", "deny"]
Admit = Callable[[str], str]  # The door that text passes on its way into a conversation.

NOT_RUN = "Not run: the user moved on without running this call."


@dataclass(frozen=True)
class Usage:
    """Tokens, and requests to the web."""

    input: int = 0
    cached: int = 0  # Part of `input`.
    output: int = 0
    reasoning: int = 0  # Part of `output`.
    searches: int = 0
    fetches: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in vars(self).items()})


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
            self.edited, self.worked = self.admit(self.edited), self.admit(self.worked)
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


@dataclass(eq=False, repr=False)
class Turn:
    """A prompt and everything that followed from it."""

    opening: list[Json]  # The user's message. An imported list can have more, or none.
    model: str
    settings: Settings
    effort: str | None = None
    tool_choice: str = "auto"
    response_format: Json | None = None
    stepping: bool = False
    offers_code: bool = False
    offers_web: bool = False
    # No file holds these three.
    approves_code: bool = False
    namespace: dict[str, Any] | None = None  # Where code runs. None for the user's own.
    given_addresses: list[str] = field(default_factory=list)  # Texts that hold them.
    outside: bool = False  # It holds, or was sent, text that neither user nor model wrote.
    untrusted: bool = False  # It comes from a notebook that anyone may have written.
    summarises: int = 0  # How many turns its opening stands for. It then has no rounds.
    # A label for each leading content part. It is empty for the further parts of an attachment.
    attached: list[str] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    usages: list[Usage] = field(default_factory=list)  # One for each request.
    billed: Usage = Usage()  # Leaves out what was simulated or replayed.
    simulated: bool = False
    replayed: bool = False
    number: int = 1
    earlier: int = 0  # How many messages came before this turn.
    notes: list[str] = field(default_factory=list)
    schema: Any = None  # The class behind `response_format`. No file holds it.
    sent: list[SentRequest] = field(default_factory=list)
    id: str = field(default_factory=lambda: uuid4().hex)
    copy_of: str = ""  # For one that a compaction kept, the original's id.
    origin: str = ""  # The cell that asked it.
    cache_key: str = ""
    system_digest: str = ""  # Of the system prompt that it was sent with. Empty if unknown.
    replaces: str = ""  # The id of the first turn that it set aside.
    undone: bool = False  # Or replaced: its cards stay, but it is not sent.
    is_replaced: bool = False
    continued: bool = False  # A later cell went on with it, and shows it too.
    loaded_live: bool = False  # The user loaded it while live, so it is sent even if simulated.
    restored: bool = False  # It was read from a notebook, so its waiting calls never run.
    misshown: bool = False  # Its card showed something else, and the user has not been told.

    @property
    def identity(self) -> str:
        """Turns that share it count once."""
        return self.copy_of or self.id

    @property
    def prompt(self) -> str:
        message = self.opening[-1] if self.opening else {}
        return prompt_of(message) if self.attached else text_of(message)

    @property
    def attachments(self) -> list[Json]:
        """Their content parts."""
        return self.opening[-1]["content"][: len(self.attached)] if self.attached else []

    @property
    def labelled(self) -> list[tuple[str, list[Json]]]:
        """Each attachment's label, with its parts."""
        groups: list[tuple[str, list[Json]]] = []
        for label, part in zip(self.attached, self.attachments, strict=True):
            if label or not groups:
                groups.append((label, []))
            groups[-1][1].append(part)
        return groups

    @property
    def calls(self) -> list[Call]:
        return [call for round in self.rounds for call in round.calls]

    @property
    def pending(self) -> list[Call]:
        """The calls that wait to be run."""
        return self.rounds[-1].pending if self.rounds else []

    @property
    def finished(self) -> bool:
        if not self.rounds:
            return bool(self.summarises)
        return not self.rounds[-1].calls and not self.is_cut

    @property
    def is_cut(self) -> bool:
        """Whether its answer ran out of tokens, and waits for the rest."""
        return bool(self.rounds) and self.rounds[-1].cut

    @property
    def stays_offline(self) -> bool:
        return self.simulated and not self.loaded_live

    @property
    def answer(self) -> str:
        if not self.finished:
            say = Speaker(self.settings.language)
            raise KimiError(
                say("This turn has no answer yet."), say("Finish it with conversation.resume().")
            )
        return text_of(self.rounds[-1].message) if self.rounds else ""

    @property
    def sources(self) -> list[Source]:
        """The web pages that it found or read, each once."""
        found: dict[str, Source] = {}
        for call in self.calls:
            for source in call.sources:
                found.setdefault(source.url, source)
        return list(found.values())

    @property
    def working_code(self) -> str:
        """Later code may build on the lines before an error, so those count too."""
        whole = "\n\n".join(call.worked for call in self.calls if call.worked)
        return whole.removesuffix(END_FIGURES)

    def code_in(self, call: Call) -> str | None:
        """None for a call that is not to our `run_python`, or does not fit it."""
        is_ours = self.offers_code and call.name == RUN_PYTHON
        return code_in(call.arguments_to_run) if is_ours else None

    @property
    def reasoning(self) -> str:
        return "\n\n".join(round.reasoning for round in self.rounds if round.reasoning)

    @property
    def usage(self) -> Usage:
        return sum(self.usages, Usage())

    @property
    def requests(self) -> list[Json]:
        """A copy of each body that was sent, retries included. A file does not keep them."""
        return [request.body() for request in self.sent]

    def withhold(self) -> None:
        """Nobody has seen the waiting calls, so going on must first pause for them."""
        if self.pending:
            self.rounds[-1].is_new = True

    def count_beside_last_request(self, usage: Usage, is_billed: bool) -> None:
        self.usages[-1:] = [sum(self.usages[-1:], usage)]
        if is_billed:
            self.billed += usage

    def distrust(self) -> None:
        self.outside = self.untrusted = True

    def share_attachments(self, others: list[Self]) -> None:
        """The same photo, attached at each run, is then held once."""
        held = [part for other in others for part in other.attachments]
        for index, part in enumerate(self.attachments):
            self.opening[-1]["content"][index] = held[held.index(part)] if part in held else part

    def lightened(self) -> Self:
        """A copy without its attachments and requests."""
        opening = [{"role": "user", "content": self.prompt}] if self.attached else self.opening
        return replace(self, opening=opening, attached=[], sent=[])

    def branch(self) -> Self:
        """A copy that can go on by itself."""
        return replace(
            self,
            id=uuid4().hex,
            rounds=deepcopy(self.rounds),
            usages=list(self.usages),
            notes=list(self.notes),
            sent=list(self.sent),
        )
