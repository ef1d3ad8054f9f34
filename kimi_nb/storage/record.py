"""A turn as files and cards store it. Changing these fields needs a new version of both."""

from dataclasses import dataclass, field, fields
from typing import Any
from uuid import uuid4

from ..core.cells import T
from ..core.messages import Json
from ..core.rounds import Call, Choice, Round, Source, Status
from ..core.settings import Settings
from ..core.turn import Turn, Usage
from ..system.secrets import admit
from .soundness import check_turn


@dataclass
class StoredCall:
    id: str
    name: str
    arguments: str
    status: Status = "pending"
    reply: Json | None = None
    edited: str | None = None
    traceback: str = ""
    cut: bool = False
    found: list[str] = field(default_factory=list)
    token: str = field(default_factory=lambda: uuid4().hex)
    choice: Choice | None = None
    sources: list[Source] = field(default_factory=list)
    worked: str = ""


@dataclass
class StoredRound:
    message: Json
    calls: list[StoredCall]
    reason: str = ""
    cut: bool = False


@dataclass(kw_only=True)
class StoredTurn:
    opening: list[Json]
    model: str
    effort: str | None = None
    tool_choice: str = "auto"
    response_format: Json | None = None
    stepping: bool = False
    attached: list[str] = field(default_factory=list)
    rounds: list[StoredRound]
    usages: list[Usage] = field(default_factory=list)
    billed: Usage = field(default_factory=Usage)
    simulated: bool = False
    replayed: bool = False
    number: int = 1
    earlier: int = 0
    notes: list[str] = field(default_factory=list)
    origin: str = ""
    system_digest: str = ""
    restored: bool = False
    offers_code: bool = False
    offers_web: bool = False
    outside: bool | None = None  # None in the versions that did not record it.
    untrusted: bool = False
    summarises: int = 0


def stored(turn: Turn) -> StoredTurn:
    rounds = [
        StoredRound(
            r.message, [StoredCall(**_values(StoredCall, c)) for c in r.calls], r.reason, r.cut
        )
        for r in turn.rounds
    ]
    values: dict[str, Any] = _values(StoredTurn, turn) | {"rounds": rounds}
    return StoredTurn(**values)


def revived(record: StoredTurn, kind: type[T], settings: Settings) -> T:
    """Raises ValueError if the record is not that of a turn that could be sent."""
    rounds = [
        Round(
            r.message, [Call(**vars(call), admit=admit) for call in r.calls], r.cut, reason=r.reason
        )
        for r in record.rounds
    ]
    values: dict[str, Any] = vars(record) | {"rounds": rounds}
    turn = kind(**values, settings=settings)
    if record.outside is None:  # Any of its tools may have been an MCP server's.
        turn.outside = bool(turn.calls)
    check_turn(turn)
    return turn


def _values(record: type, live: object) -> dict[str, Any]:
    return {each.name: getattr(live, each.name) for each in fields(record)}
