"""A prompt and the rounds that followed from it."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Self
from uuid import uuid4

from ..catalogue import Speaker
from .builtin import RUN_PYTHON
from .code import END_FIGURES, code_in
from .errors import KimiError
from .messages import Json, prompt_of, text_of
from .rounds import Call, Round, Source
from .sent import SentRequest
from .settings import Settings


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
