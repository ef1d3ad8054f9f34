"""The cells of a notebook, in their order, and which turns each holds."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ..api.turn import Turn
from ..core.cells import Cell, Divider, Gap, home_name, homes
from ..core.history import History
from ..core.text import digest
from ..storage.cards import id_of
from .cards import Cards, Entry
from .executions import Execution
from .link import Link, NoAnswer, Outline


@dataclass(eq=False)
class Place(Cell[Turn]):
    """A cell, with what is known of it on the page."""

    path: str | None = None  # Of its notebook. None until a page has listed it.
    source: str | None = None  # Of its latest run in this kernel.
    changed_at: int = 0  # An outline with an earlier clock says nothing of this cell.
    drawn: set[str] = field(default_factory=set)  # Entries whose cards were sent to it.
    arrived: set[str] = field(default_factory=set)  # Entries whose cards it has ever held.

    @property
    def carded(self) -> list[Entry]:
        return [e for e in self.entries if not isinstance(e, Gap) and e.id in self.drawn]


class Places:
    def __init__(self, history: History[Turn], link: Link, cards: Cards) -> None:
        self._history, self._link, self._cards = history, link, cards
        self._by_id: dict[str, Place] = {}
        self._missed: set[str] = set()
        self._pages: set[str] = set()
        self._last_word = 0
        history.cells = [Place(entries=cell.entries) for cell in history.cells]
        history.run.cell = history.cells[-1]

    @property
    def in_order(self) -> list[Place]:
        return [cell for cell in self._history.cells if isinstance(cell, Place)]

    def named(self, cell_id: str) -> Place:
        if cell_id not in self._by_id:
            self._by_id[cell_id] = Place(cell_id)
        return self._by_id[cell_id]

    def is_new(self, outline: Outline) -> bool:
        return outline.page not in self._pages

    def enter(self, execution: Execution) -> Place:
        """With no page, cells stand in the order of their first run. With no ids, turns append."""
        cells = self._history.cells
        if execution.cell_id is None:
            last = cells[-1] if cells else None
            place = last if isinstance(last, Place) and not last.id and not last.origin else Place()
        else:
            place = self.named(execution.cell_id)
            place.source = execution.source
            if place.path is None:  # An id alone may be another cell's on another day.
                place.rename(f"{place.id}#{digest(execution.source)}")
        if place not in cells:
            reserved = (i for i, c in enumerate(cells) if not c.id and c.origin == place.origin)
            index = next(reserved, len(cells)) if place.origin else len(cells)
            cells[index : index + 1] = [place]
        return place

    def reserve(self, place: Place) -> None:
        """With no page, keep a place for each loaded turn, which its cell takes when it runs."""
        last = place.entries[-1] if place.entries else None
        if place.path is not None or not place.id or not isinstance(last, Divider):
            return
        cells = self._history.cells
        below = cells.index(place) + 1
        housed = {turn for turns in homes(last.turns, cells[below:]).values() for turn in turns}
        if any(turn.origin for turn in last.turns):
            names = dict.fromkeys(home_name(turn) for turn in last.turns if turn not in housed)
            cells[below:below] = [Place(origin=name) for name in names]

    def touch(self, place: Place, action: str = "nothing", **details: object) -> None:
        """The kernel has changed this cell, and the page hears of it now."""
        place.changed_at = self._link.tell(action, cell=place.id, **details)

    def said_all(self) -> None:
        """Call after any word to the page. An outline with this clock has heard it."""
        self._last_word = self._link.tell()

    def put(self, place: Place, **details: object) -> None:
        """Make the cell show its cards."""
        place.arrived |= place.drawn
        self.touch(place, "put", outputs=list(map(self._cards.output, place.carded)), **details)

    def take(self, outline: Outline, running: Place | None) -> None:
        """The page is the conversation, wherever it has heard what the kernel did."""
        is_new, name = self.is_new(outline), PurePosixPath(outline.path).name
        self._pages.add(outline.page)
        if is_new:
            self._cards.forget_faults()
        for cell_id, key in outline.seen:
            self.named(cell_id).arrived.add(id_of(key))
        self._missed.update(outline.missed)
        listed = {self.named(cell_id): keys for cell_id, *keys in outline.cells}
        self._cards.fetch({key for keys in listed.values() for key in keys})
        order, settled = self._catch_up(outline, listed, is_new, running)
        is_fresh = is_new or outline.clock >= self._last_word
        for number, (place, keys) in enumerate(listed.items(), 1):
            if place.path != outline.path:
                place.path = outline.path
                place.rename(f"{name}#{place.id}")
            if place not in settled and (is_new or place.changed_at <= outline.clock):
                _hold(place, [self._cards.entry(key, number, is_fresh) for key in keys])
        # A console's cells are on no page.
        elsewhere = [place for place in self.in_order if place.path is None and place.entries]
        self._history.cells = [*order, *elsewhere]

    def _catch_up(
        self, outline: Outline, listed: dict[Place, list[str]], is_new: bool, running: Place | None
    ) -> tuple[list[Place], set[Place | None]]:
        """Give the page the cards that it lost to a reload, or by moving a running cell."""
        order = list(listed)
        if not (is_new or self._missed):
            return order, {running}
        behind = [
            place
            for place, keys in listed.items()
            if (is_new or place.id in self._missed)
            and place is not running
            and place.path == outline.path
            and place.source is not None
            and place.carded
            and [entry.id for entry in place.carded] != list(map(id_of, keys))
        ]
        self._missed -= {place.id for place in listed if place is not running}
        # A card that the page once had was thrown away with the edit that made it.
        sources = self._sources([place for place in behind if not _has_unseen(place)])
        behind = [p for p in behind if _has_unseen(p) or sources.get(p.id) == p.source]
        for place in behind:
            self.put(place, wipe=True)
        above = None
        for place in self.in_order if is_new else ():
            if place not in listed and place.path == outline.path and _has_unseen(place):
                self.put(place, source=place.source, below=above and above.id)
                order.insert(order.index(above) + 1 if above else 0, place)
            above = place if place in order else above
        return order, {running, *behind}

    def _sources(self, places: list[Place]) -> dict[str | None, str]:
        try:
            found = self._link.ask("cells", ids=[place.id for place in places]) if places else []
        except NoAnswer:
            return {}
        return {cell["id"]: cell["source"] for cell in found}


def _has_unseen(place: Place) -> bool:
    return any(entry.id not in place.arrived for entry in place.carded)


def _hold(place: Place, listed: list[Entry | Gap]) -> None:
    """A turn that never had a card here stays for as long as the cell shows no other run."""
    place.drawn = {entry.id for entry in listed}
    place.arrived |= place.drawn
    if listed == place.entries:
        return
    if set(listed) <= set(place.entries):
        cleared = place.arrived - place.drawn
        place.entries = [e for e in place.entries if e in listed or (e.id and e.id not in cleared)]
    else:
        place.entries = list(dict.fromkeys(listed))
