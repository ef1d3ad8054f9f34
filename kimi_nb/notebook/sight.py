"""Which outline of the page counts, and when to ask for a newer one."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from threading import get_ident

from ..api.turn import Turn
from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from .cards import Cards
from .link import Link, NoAnswer, Outline
from .panel import Panel
from .places import Place, Places

_NEVER = float("-inf")
_FRESH_SECONDS = 0.25  # Run All of quick cells should not wait for the page at each.


class Sight:
    def __init__(
        self,
        link: Link,
        places: Places,
        cards: Cards,
        panels: Mapping[Turn, Panel],
        before_taking: Callable[[Outline], None],
    ) -> None:
        self._link, self._places, self._cards, self._panels = link, places, cards, panels
        self._before_taking = before_taking
        self._taken: Outline | None = None
        self._seen_at = _NEVER  # What was taken is no older than this.
        self._running: tuple[Place, int] | None = None  # With its thread, which alone may ask.

    def hear(self, outline: Outline | None) -> None:
        """That of a request, which may have been overtaken while it waited."""
        self._link.outline, taken = outline, self._taken
        if outline is None:
            return
        if taken and taken.page == outline.page and taken.serial > outline.serial:
            self._take(replace(taken, seen=outline.seen, missed=outline.missed))
        else:
            self._take(outline)

    def begin(self, place: Place) -> None:
        outline = self._link.outline
        if outline and place.id:
            self._running = place, get_ident()
            if not outline.may_wait:
                self._seen_at = time.monotonic()
            elif self._panels:
                self._seen_at = _NEVER

    def end(self) -> None:
        self._running = None
        for panel in self._panels.values():
            panel.hold(False)

    def look_again(self) -> None:
        """The user can change the page, or a panel, while a cell waits or runs."""
        if not (self._taken and self._running and self._running[1] == get_ident()):
            return
        here = self._running[0]
        if time.monotonic() - self._seen_at > _FRESH_SECONDS:
            with suppress(NoAnswer):
                answer = self._link.ask("present")
                present = Outline.read(self._taken.page, answer["outline"])
                self._take(present, here)
                self._hold_changed_panels(here, present, answer["edits"])
                self._seen_at = time.monotonic()
        if all(row[0] != here.id for row in self._taken.cells):
            raise KimiError(tr("This cell was deleted, so it has no place in the conversation."))

    def _hold_changed_panels(self, here: Place, present: Outline, edits: Json) -> None:
        """The running cell must not go on with other calls than those it was started for."""
        if not (self._panels and self._link.outline):
            return
        then = self._pauses(here, self._link.outline)
        nearest_then = [turn for turn, is_above in then if is_above][-1:]
        known = {turn for turn, _ in then}
        still = [turn for turn, above in self._pauses(here, present) if above and turn in known]
        for turn, panel in self._panels.items():
            is_other = turn in known and still[-1:] != nearest_then
            panel.hold(is_other or panel.has_yet_to_hear(edits.get(panel.id)))

    def _pauses(self, here: Place, outline: Outline) -> list[tuple[Turn, bool]]:
        """Each waiting turn with a card on that page, and whether it is above `here`."""
        found, is_above = [], True
        for cell_id, *keys in outline.cells:
            is_above = is_above and cell_id != here.id
            found += [(turn, is_above) for key in keys if (turn := self._cards.waiting(key))]
        return found

    def _take(self, outline: Outline, running: Place | None = None) -> None:
        if outline != self._taken or not self._link.is_heard_by(outline):
            is_new = self._places.is_new(outline)
            self._before_taking(outline)
            self._places.take(outline, running)
            if is_new:
                self._places.said_all()
        self._taken = replace(outline, seen=[], missed=[])  # The page says those only once.
