"""The ways in which a conversation's cells change, and taking those changes back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic
from uuid import uuid4

from ..catalogue import tr
from .cells import Cell, Divider, Gap, T, View, homes, turns_of, view_of
from .errors import KimiError
from .lock import TurnLock
from .rounds import Call
from .sent import RequestLog

UNDO_CHARS = 2_000_000  # Of replaced attachments, beyond those of the latest re-run that had any.


@dataclass(eq=False)
class Run(Generic[T]):
    """One run of one cell."""

    cell: Cell[T]
    replaces: bool = False  # What the cell holds is an earlier run's, and goes at the first change.
    asked: bool = False  # If so, the earlier run stays unless a reply comes.


@dataclass(frozen=True)
class _TakenOver(Generic[T]):
    """Loaded turns that their cell has asked anew."""

    divider: Divider[T]
    turns: list[T]
    loaded: list[T]  # All that the divider held.


@dataclass(frozen=True)
class _Change(Generic[T]):
    cell: Cell[T]
    replaced: list[T | Divider[T] | Gap]
    added: T | Divider[T] | None
    skipped: list[Call]
    taken_over: _TakenOver[T] | None
    retired: list[T]

    @property
    def label(self) -> str:
        added, is_rerun = self.added, bool(self.replaced or self.taken_over)
        if added is None:
            return tr("the re-run")
        if isinstance(added, Divider):
            what = tr("the load") if added.file else tr("the reset")
            if added.compaction:
                what = tr("the compaction")
        else:
            what = tr("turn {number}", number=added.number)
            is_rerun |= bool(added.replaces)
        label = tr("the re-run of {what}", what=what) if is_rerun else what
        if self.taken_over:
            return tr("{change}, so the loaded one counts again", change=label)
        return label


class History(Generic[T]):
    """Outside a notebook it has one cell, which every turn is added to."""

    def __init__(self, is_live: Callable[[], bool]) -> None:
        self.cells: list[Cell[T]] = [Cell()]
        self.run = Run(self.cells[0])
        self.log = RequestLog()
        self.lock = TurnLock()
        self.is_live = is_live
        self.before_reading: Callable[[], None] = lambda: None  # May bring the cells up to date.
        # Told of what an undo has put back into a cell.
        self.on_return: Callable[[Cell[T], list[T | Divider[T] | Gap]], None] = lambda *_: None
        # Each is told of what no undo can bring back any more.
        self.on_release: list[Callable[[set[T | Divider[T]]], None]] = []
        self.first_cache_key = uuid4().hex
        self._changes: list[_Change[T]] = []
        self._has_released = False

    def view(self) -> View[T]:
        """What the running cell is sent. Made-up weather never reaches the real model."""
        view = self.whole_view()
        if self.is_live():
            view.turns = [turn for turn in view.turns if not turn.stays_offline]
        return view

    def whole_view(self) -> View[T]:
        self.before_reading()
        cells, run = self.cells, self.run
        if run.cell not in cells:
            return view_of(cells, len(cells))
        above = cells.index(run.cell)
        return view_of(cells, above) if run.replaces else view_of(cells, above + 1, is_inside=True)

    def cells_below(self) -> list[Cell[T]]:
        self.before_reading()
        cells, here = self.cells, self.run.cell
        return cells[cells.index(here) + 1 :] if here in cells else []

    def compacted(self) -> set[T]:
        """The turns that stand between a compaction and the divider before it."""
        found: set[T] = set()
        since: list[T] = []
        for entry in (each for cell in self.cells for each in cell.entries if not each.undone):
            if isinstance(entry, Divider):
                found.update(since if entry.compaction else [])
                since = list(entry.turns)
            elif not isinstance(entry, Gap):
                since.append(entry)
        return found

    def cache_key(self, earlier: list[T]) -> str:
        """Taken from the turns, so that it outlasts a restart."""
        on_page = (turn for cell in self.cells for turn in cell.turns)
        turn = earlier[-1] if earlier else next(on_page, None)
        return (turn and turn.cache_key) or self.first_cache_key

    def adopt(self, turn: T, run: Run[T], skipped: list[Call]) -> None:
        """Put a new turn into its cell. After an interrupt, this can safely be done again."""
        self._change(turn, run, skipped, self._taken_over(run))

    def divide(self, divider: Divider[T]) -> None:
        asked_again = homes(divider.turns, self.cells_below())
        divider.leave_out([t for cell, turns in asked_again.items() if cell.turns for t in turns])
        self._change(divider, self.run, [])

    def repeat(self, turn: T) -> None:
        """The running cell shows a turn that stands above it too."""
        run = self.run
        if run.replaces:
            run.cell.entries, run.replaces = [], False
        if turn not in run.cell.entries:
            run.cell.entries.append(turn)
            turn.continued = True

    def drop_earlier_run(self) -> None:
        """The running cell has ended with no turn of its own."""
        self._change(None, self.run, [])

    def undo(self) -> str:
        self.before_reading()
        if self._has_released and not self._changes:
            raise KimiError(
                tr("There is no more to undo: earlier runs were dropped to free memory.")
            )
        if not self._changes:
            raise KimiError(tr("There is nothing to undo."))
        change, self.run.asked = self._changes[-1], True
        if change.added:
            change.added.undone = True
        held = change.cell.entries
        held[:0] = [entry for entry in change.replaced if entry not in held]
        for turn in change.retired:
            turn.undone = turn.is_replaced = False
        for call in change.skipped:
            call.status, call.reply = "pending", None
        if taken := change.taken_over:
            taken.divider.left_out -= len(taken.loaded) - len(taken.divider.turns)
            taken.divider.turns = taken.loaded
        self._changes.pop()  # Last, so that an interrupt cannot lose the replaced turns.
        if change.replaced:
            self.on_return(change.cell, change.replaced)
        return change.label

    def forget(self, is_meant: Callable[[T], bool]) -> None:
        meant = {turn for cell in self.cells for turn in cell.turns if is_meant(turn)}
        for cell in self.cells:
            cell.entries = [entry for entry in cell.entries if entry not in meant]
        self._changes = [change for change in self._changes if change.added not in meant]

    def _continued_from(self, cell: Cell[T]) -> list[T]:
        """Turns that began here. The cell that went on with one must not keep it alive."""
        continued = [turn for turn in cell.turns if turn.continued]
        above = self.cells[: self.cells.index(cell)] if continued and cell in self.cells else []
        return [turn for turn in continued if not any(turn in each.entries for each in above)]

    def _taken_over(self, run: Run[T]) -> _TakenOver[T] | None:
        if not run.replaces or run.cell not in self.cells:
            return None
        divider = view_of(self.cells, self.cells.index(run.cell)).divider
        turns = divider and homes(divider.turns, [run.cell]).get(run.cell)
        return _TakenOver(divider, turns, divider.turns) if divider and turns else None

    def _change(
        self,
        added: T | Divider[T] | None,
        run: Run[T],
        skipped: list[Call],
        taken_over: _TakenOver[T] | None = None,
    ) -> None:
        cell = run.cell
        if not (added and self._changes and self._changes[-1].added is added):
            replaced = cell.entries if run.replaces else []
            retired = self._continued_from(cell) if run.replaces else []
            change = _Change(cell, replaced, added, skipped, taken_over, retired)
            self._changes.append(change)
        for turn in self._changes[-1].retired:
            turn.undone = turn.is_replaced = True
        if taken_over:
            taken_over.divider.leave_out(taken_over.turns)
        if run.replaces:
            cell.entries, run.replaces = [], False
        if added and added not in cell.entries[-1:]:
            cell.entries.append(added)
        if _attachment_sizes(self._changes[-1].replaced):
            self._release_old_runs()

    def _release_old_runs(self) -> None:
        present = [entry for cell in self.cells for entry in cell.entries]
        seen, held = _attachment_sizes(present), 0
        for index in reversed(range(len(self._changes))):
            sizes = _attachment_sizes(self._changes[index].replaced)
            more = sum(size for part, size in sizes.items() if part not in seen)
            if held and more and held + more > UNDO_CHARS:
                dropped, self._changes = self._changes[: index + 1], self._changes[index + 1 :]
                gone = {e for change in dropped for e in change.replaced if not isinstance(e, Gap)}
                self._has_released = True
                for listener in self.on_release:
                    listener({entry for entry in gone if entry not in present})
                return
            seen, held = seen | sizes, held + more


def _attachment_sizes(entries: list[T | Divider[T] | Gap]) -> dict[int, int]:
    """By the id of each part, since turns can share one."""
    sizes = {}
    for entry in entries:
        turns = [] if isinstance(entry, Gap) else turns_of(entry)
        for part in (part for turn in turns for part in turn.attachments):
            image = part.get("image_url")
            sizes[id(part)] = len(image["url"] if isinstance(image, dict) else part.get("text", ""))
    return sizes
