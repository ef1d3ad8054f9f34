"""The record that a card carries in its output's metadata.

It is one JSON string, because JavaScript would reorder an object's keys and round its numbers.
"""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Generic

from pydantic import BaseModel, Field
from pydantic_core import to_json

from ..catalogue import tr
from ..core.cells import (
    Aside,
    Cell,
    Compaction,
    Divider,
    Fault,
    Gap,
    LoadedSystem,
    T,
    View,
    view_of,
)
from ..core.messages import Json
from ..core.settings import Settings
from ..core.turn import Turn
from ..system.keys import redact
from .record import StoredTurn, revived, stored

FORMAT = "kimi-nb-card"
VERSION = 3
LOADED_LIMIT = 2_000_000  # Characters of loaded turns that a load's card carries.
_CARD_START = '<div class="kimi-card"'

_Word = Annotated[str, Field(max_length=200)]


class _Placed(BaseModel, defer_build=True):
    id: Annotated[str, Field(pattern=r"^\w{1,64}$")]
    cache_key: _Word
    replaces: _Word
    loaded_live: bool
    continued: bool
    copy_of: _Word = ""
    turn: StoredTurn


class _Divider(BaseModel, defer_build=True):
    id: Annotated[str, Field(pattern=r"^\w{1,64}$")]
    file: str
    left_out: int
    system: LoadedSystem | None
    turns: list[_Placed] | None  # None if they are past the limit.
    order: list[str] = []
    compaction: Compaction | None = None


class _Record(BaseModel, defer_build=True):
    revision: int
    aside: Aside
    passing: bool
    entry: _Placed | _Divider


@dataclass(frozen=True)
class Record(Generic[T]):
    entry: T | Divider[T]
    revision: int  # Of two cards for one turn, the higher is the later state.
    aside: Aside
    passing: bool  # The card also shows something of the moment, such as calls at work.

    @property
    def key(self) -> str:
        return key_of(self.entry, self.revision)


def key_of(entry: T | Divider[T], revision: int) -> str:
    return f"{entry.id}.{revision}"


def id_of(key: str) -> str:
    return key.partition(".")[0]


def is_carried(divider: Divider[T]) -> bool:
    """A file can be loaded again. What a compaction kept exists nowhere else."""
    if divider.compaction:
        return True
    size = 0
    for turn in divider.turns:
        size += len(to_json(stored(turn)))
        if size > LOADED_LIMIT:
            return False
    return True


def written(record: Record[T]) -> Json:
    """The value of `kimi_nb` in the output's metadata."""
    entry = record.entry
    if isinstance(entry, Divider):
        turns = list(map(_placed, entry.turns)) if is_carried(entry) else None
        held = {name: getattr(entry, name) for name in _Divider.model_fields} | {"turns": turns}
        if not (turns and entry.left_out):
            del held["order"]  # It follows from the turns.
    else:
        held = _placed(entry)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "revision": record.revision,
        "aside": record.aside,
        "passing": record.passing,
        "entry": held,
    }
    return {"key": record.key, "record": redact(to_json(document, inf_nan_mode="null").decode())}


def _placed(turn: Turn) -> Json:
    return {
        "id": turn.id,
        "cache_key": turn.cache_key,
        "replaces": turn.replaces,
        "loaded_live": turn.loaded_live,
        "continued": turn.continued,
        "copy_of": turn.copy_of,
        "turn": stored(turn),
    }


def read(text: object, kind: type[T], settings: Settings) -> Record[T] | Fault:
    if text is None:
        return "missing"
    try:
        document = json.loads(str(text))
        if document["format"] != FORMAT or document["version"] < 1:
            return "damaged"
        if document["version"] > VERSION:
            return "newer"
        record = _Record.model_validate(document)
        held = record.entry
        entry: T | Divider[T]
        if isinstance(held, _Placed):
            entry = _turn(held, kind, settings)
            entry.is_replaced = record.aside == "replaced"
        elif held.turns is None:
            return "too large"
        else:
            turns = [_turn(each, kind, settings) for each in held.turns]
            if held.compaction and not (turns and turns[0].summarises):
                return "damaged"
            entry = Divider(**{**dict(held), "turns": turns})
        entry.undone = record.aside in ("undone", "replaced")
        result = Record(entry, record.revision, record.aside, record.passing)
        to_json(document)  # Half a surrogate pair could be neither sent nor saved.
    except (ValueError, LookupError, TypeError, RecursionError):
        return "damaged"
    return result


def _turn(placed: _Placed, kind: type[T], settings: Settings) -> T:
    turn = revived(placed.turn, kind, settings)
    turn.id, turn.cache_key, turn.replaces = placed.id, placed.cache_key, placed.replaces
    turn.loaded_live, turn.continued = placed.loaded_live, placed.continued
    turn.copy_of = placed.copy_of
    for round in turn.rounds:  # No card shows what was typed into a panel.
        round.reason = ""
        for call in round.calls:
            call.choice = None
    return turn


def notebook_view(document: Json, kind: type[T], settings: Settings) -> View[T]:
    """What a new cell at the end of this notebook would be sent."""
    try:
        records = [
            [read(_record_text(o), kind, settings) for o in cell.get("outputs", []) if _is_card(o)]
            for cell in document["cells"]
        ]
    except (LookupError, TypeError, AttributeError):
        raise ValueError(tr("it is not a whole notebook; save it again from Jupyter")) from None
    sound = [record for own in records for record in own if isinstance(record, Record)]
    latest = {r.entry.id: r.entry for r in sorted(sound, key=lambda record: record.revision)}
    cells: list[Cell[T]] = [
        Cell(entries=[latest[r.entry.id] if isinstance(r, Record) else Gap(r, n) for r in own])
        for n, own in enumerate(records, 1)
    ]
    view = view_of(cells, len(cells))
    for turn in view.turns:
        turn.restored = True
        turn.distrust()  # Only Jupyter knows whether a file is trusted.
    return view


def _record_text(output: Json) -> Any:
    return output.get("metadata", {}).get("kimi_nb", {}).get("record")


def _is_card(output: Json) -> bool:
    html = "".join(output.get("data", {}).get("text/html", ""))
    return _record_text(output) is not None or html.startswith(_CARD_START)
