"""A conversation as a page of cells, and what stands above each of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar
from uuid import uuid4

from ..catalogue import tr
from .errors import KimiError
from .text import brief, digest
from .turn import Turn

T = TypeVar("T", bound=Turn)
Fault = Literal["missing", "damaged", "newer", "unread", "too large"]
Aside = Literal["", "undone", "replaced", "simulated"]  # Why a card on the page is not sent.


@dataclass(frozen=True)
class LoadedSystem:
    """A loaded file's system prompt. It holds until the user changes theirs."""

    text: str
    replaced: str  # The digest of the user's own.
    outside: bool = False  # As for a turn.

    def holds(self, chosen: str) -> bool:
        return digest(chosen) == self.replaced


@dataclass(frozen=True)
class Compaction:
    """What `compact` did. The counts are estimates."""

    summary: str
    tokens_before: int
    tokens_after: int

    @property
    def tokens_saved(self) -> int:
        return self.tokens_before - self.tokens_after


@dataclass(eq=False)
class Divider(Generic[T]):
    """A reset, a load or a compaction. Cells below it build on its turns, and on none above it."""

    turns: list[T] = field(default_factory=list)
    system: LoadedSystem | None = None
    file: str = ""  # Only a load has one.
    compaction: Compaction | None = None
    left_out: int = 0  # Turns of the file whose cells stand below, with turns of their own.
    id: str = field(default_factory=lambda: uuid4().hex)
    undone: bool = False
    misshown: bool = False  # As for a turn.
    order: list[str] = field(default_factory=list)  # The file's cells, those left out included.

    def __post_init__(self) -> None:
        self.order = self.order or list(dict.fromkeys(map(home_name, self.turns)))

    def leave_out(self, turns: list[T]) -> None:
        gone = set(turns)
        kept = [turn for turn in self.turns if turn not in gone]
        self.turns, self.left_out = kept, self.left_out + len(self.turns) - len(kept)


@dataclass(frozen=True)
class Gap:
    """A card whose record is of no use."""

    fault: Fault
    cell_number: int
    id: str = ""
    undone: bool = False


@dataclass(eq=False)
class Cell(Generic[T]):
    id: str | None = None  # None where the front end gives none, and in a script.
    origin: str = ""  # How a file names this cell.
    former_origins: set[str] = field(default_factory=set)
    entries: list[T | Divider[T] | Gap] = field(default_factory=list)

    def rename(self, origin: str) -> None:
        if self.origin not in ("", origin):
            self.former_origins.add(self.origin)
        self.origin = origin

    @property
    def turns(self) -> list[T]:
        return [e for e in self.entries if not isinstance(e, Divider | Gap) and not e.undone]


@dataclass
class View(Generic[T]):
    """What stands above one place."""

    turns: list[T] = field(default_factory=list)
    system: LoadedSystem | None = None
    gaps: list[Gap] = field(default_factory=list)
    divider: Divider[T] | None = None  # The nearest.

    def refuse_unseen(self) -> None:
        """Raises if a request from here would not be what the user sees above it."""
        if any(gap.fault == "unread" for gap in self.gaps):
            raise KimiError(
                tr("Nothing was sent: the page did not hand over the turns above."),
                tr("Keep it open, and run this cell again."),
            )
        entries: list[T | Divider[T] | None] = [self.divider, *self.turns]
        misshown = [entry for entry in entries if entry and entry.misshown]
        for entry in misshown:
            entry.misshown = False
        if misshown:
            names = [
                tr("turn {number}", number=e.number)
                if isinstance(e, Turn)
                else tr("a reset, load or compaction")
                for e in misshown
            ]
            raise KimiError(
                tr(
                    "Nothing was sent: this notebook is not trusted, and the card of {names} did "
                    "not show what it holds. It does now.",
                    names=brief(", ".join(names)),
                ),
                tr("Read it, and run this cell again."),
            )


def turns_of(entry: T | Divider[T]) -> list[T]:
    return entry.turns if isinstance(entry, Divider) else [entry]


def view_of(cells: Sequence[Cell[T]], count: int, is_inside: bool = False) -> View[T]:
    """From below the first `count` cells or, if `is_inside`, from the end of the last of them."""
    view: View[T] = View()
    turns: dict[str, T] = {}  # One that is shown twice keeps its first place.
    lent: dict[Cell[T], list[T]] = {}
    strays: dict[Cell[T], list[T]] = {}
    for index, cell in enumerate(cells[:count]):
        is_left = not (is_inside and index == count - 1)
        if cell in lent and not cell.turns:
            turns |= {turn.identity: turn for turn in lent[cell]}
        for entry in cell.entries:
            if entry.undone:
                continue
            if isinstance(entry, Divider):
                view, lent, strays = View(system=entry.system, divider=entry), {}, {}
                if entry.turns and entry is cell.entries[-1] and is_left:
                    named = _by_name(cells[index + 1 :])
                    lent, strays = _grouped(entry.turns, named), _strays(entry, named)
                away = {turn for own in (*lent.values(), *strays.values()) for turn in own}
                turns = {t.identity: t for t in entry.turns if t not in away}
            elif isinstance(entry, Gap):
                view.gaps.append(entry)
            else:
                while entry.replaces in turns:
                    turns.popitem()
                if not entry.copy_of and turns.get(entry.id, entry).copy_of:
                    del turns[entry.id]  # Its compaction was moved above it.
                turns[entry.identity] = entry
        if cell in strays and is_left:
            turns |= {turn.identity: turn for turn in strays[cell]}
    view.turns = list(turns.values())
    return view


def homes(loaded: Sequence[T], below: Sequence[Cell[T]]) -> dict[Cell[T], list[T]]:
    """The loaded turns that these cells once asked.

    Each stands at its cell until that asks again. Otherwise a notebook that loads at the top
    and saves at the bottom would double its turns at each run.
    """
    return _grouped(loaded, _by_name(below)) if loaded else {}


def _strays(divider: Divider[T], named: dict[str, Cell[T]]) -> dict[Cell[T], list[T]]:
    """Loaded turns whose own cell is gone. Each stays behind the cell that it followed."""
    leaders: dict[str, Cell[T]] = {}
    leader = None
    for name in divider.order:
        if name in named:
            leader = named[name]
        elif leader:
            leaders[name] = leader
    return _grouped(divider.turns, leaders)


def _by_name(cells: Sequence[Cell[T]]) -> dict[str, Cell[T]]:
    by_turns = {turn.origin: cell for cell in reversed(cells) for turn in cell.turns}
    return by_turns | {name: cell for cell in cells for name in (*cell.former_origins, cell.origin)}


def _grouped(turns: Sequence[T], named: dict[str, Cell[T]]) -> dict[Cell[T], list[T]]:
    found = defaultdict(list)
    for turn in turns:
        if cell := named.get(home_name(turn)):
            found[cell].append(turn)
    return found


def home_name(turn: Turn) -> str:
    return turn.origin or turn.id
