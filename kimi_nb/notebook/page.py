"""Keeping a conversation and its notebook in step, from one run of a cell to the next."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

from IPython.core.displaypub import CapturingDisplayPublisher
from IPython.core.getipython import get_ipython

from ..api.conversation import Conversation
from ..api.default import default
from ..api.turn import Turn
from ..catalogue import tr
from ..core.cells import Cell, Gap
from ..core.draft import Draft
from ..core.history import Run
from ..core.messages import Json
from ..core.text import brief
from ..render import html, labels
from . import output
from .cards import Cards, Entry
from .executions import Execution, executions
from .link import Link, Outline
from .panel import Panel
from .places import Place, Places
from .sight import Sight


class Widget(Protocol):
    """A panel or a stepper."""

    @property
    def id(self) -> str: ...
    def refresh(self) -> bool:
        """Show the present state. False if there is no more to show."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class _Open:
    widget: Widget
    place: Place
    since: int


class Page:
    def __init__(self, shell: Any, conversation: Conversation) -> None:
        self._shell, self._conversation, self._history = shell, conversation, conversation.history
        self.link = Link(shell)
        self.cards = Cards(self.link, default.state)
        self.places = Places(self._history, self.link, self.cards)
        self.panels: dict[Turn, Panel] = {}
        self.offer_panels: Callable[[bool], None] = lambda is_idle: None
        self._history.on_return = self._bring_back
        self._history.on_release.append(self.cards.forget)
        self._sight = Sight(self.link, self.places, self.cards, self.panels, self._close_missing)
        self._history.before_reading = self._sight.look_again
        self._open: list[_Open] = []
        self._held_any = False  # Whether the running cell had cards or turns before this run.
        self._last_request: Json = {}
        self._history.cells += map(self.places.named, executions(shell).first_runs)
        if output.in_kernel():
            shell.display_formatter.mimebundle_formatter.for_type(Turn, self._bundle)

    @property
    def here(self) -> Place:
        """The cell that is running, or the last that did."""
        place = self._history.run.cell
        assert isinstance(place, Place)
        return place

    @property
    def way(self) -> str:
        """Which rule is in force."""
        if self.link.outline:
            return tr("Followed: a cell is sent the turns that stand above it.")
        if self.here.id:
            return tr("Not seen: cells stand in the order of their first run.")
        return tr("None: with no cell ids, each turn is added at the end.")

    def before(self, execution: Execution) -> None:
        self._last_request = execution.request
        self._sight.end()  # An interrupt can keep a cell from ending.
        self._hear(Outline.of(execution.request))
        place = self.places.enter(execution)
        self._history.run = Run(place, replaces=place.id is not None)
        self._held_any = bool(place.entries)
        if place.id:
            self._close(lambda each: each.place is place)
        self._sight.begin(place)

    def after(self, execution: Execution) -> None:
        self._sight.end()
        run, place = self._history.run, self.here
        stays = run.replaces and (execution.failed or run.asked)
        if stays:
            self.keep_earlier_run()
        elif run.replaces and place.entries:
            self._history.drop_earlier_run()
        run.replaces = False
        self.places.reserve(place)
        self._refresh(page_will_report=self.link.outline is not None)
        if self.link.outline and (place.entries or self._held_any):
            # Only the page has a card that we could not read.
            self.places.touch(place, "ended", restore=stays and not place.carded)

    def between(self, request: Json) -> None:
        """The page has changed, or has just been loaded."""
        if outline := Outline.of(request):
            self._hear(outline)
            self._refresh(is_idle=True)
            self._shell.set_parent(self._last_request)  # Where a thread's prints still belong.

    def show(self, entry: Entry, draft: Draft | None = None) -> None:
        """Draw a card in the running cell."""
        if isinstance(entry, Turn):
            self._history.repeat(entry)
        drawn = self.cards.output(entry, draft)
        if not isinstance(self._shell.display_pub, CapturingDisplayPublisher):
            self.here.drawn.add(entry.id)
        output.publish(drawn, self.cards.display_id(entry))

    def keep_earlier_run(self) -> None:
        """The turns of the cell's earlier run stay, so it shows them again."""
        run = self._history.run
        if not run.replaces:
            return
        run.replaces = False
        for entry in self.here.carded:
            if isinstance(entry, Turn):
                say = labels.language(entry)
                said = say("Kept from an earlier run: {prompt}", prompt=brief(entry.prompt, 120))
            else:
                said = tr("Kept from an earlier run:")
            output.show(said, html.div(html.quiet(said), name="kimi-earlier"))
            self.show(entry)

    def add(self, widget: Widget, place: Place) -> None:
        """It is refreshed with the cards, and closed once its output has gone."""
        self._open.append(_Open(widget, place, self.link.tell()))

    @contextmanager
    def inside(self, place: Place) -> Iterator[None]:
        """A click goes on as if its cell were still running."""
        run, self._history.run = self._history.run, Run(place)
        try:
            yield
        finally:
            self._refresh()
            self._history.run = run
            self.places.touch(place)

    def _hear(self, outline: Outline | None) -> None:
        self._sight.hear(outline)
        if outline and not self.link.is_heard_by(outline):
            self._withhold_unseen_calls(outline)

    def _close_missing(self, outline: Outline) -> None:
        is_new, live = self.places.is_new(outline), set(outline.widgets)
        self._close(lambda w: is_new or (w.since <= outline.clock and w.widget.id not in live))

    def _withhold_unseen_calls(self, outline: Outline) -> None:
        """A request that left before a pause was drawn cannot approve it, and pauses again.

        A failed cell usually stops the queue, but not one that is tagged raises-exception.
        """
        for place in self.places.in_order:
            for turn in place.turns if place.changed_at > outline.clock else ():
                if turn.id in place.drawn and turn.pending and self._needs_approval(turn):
                    turn.withhold()

    def _needs_approval(self, turn: Turn) -> bool:
        return bool(self._conversation.tools_for(turn).guarded(turn.pending))

    def _bring_back(self, place: Cell[Turn], back: list[Entry | Gap]) -> None:
        """An undo has returned these to their cell, whose re-run had cleared their cards."""
        assert isinstance(place, Place)
        undone = [entry for entry in place.carded if entry.undone]
        carded = [entry for entry in back if not isinstance(entry, Gap) and self.cards.has(entry)]
        place.drawn = {entry.id for entry in [*carded, *undone]}
        place.arrived -= {entry.id for entry in back}
        if place is self.here and self._history.run.replaces:
            return  # It shows them when it ends.
        if self.link.outline:
            self.places.put(place)
            return
        for entry, other in zip(carded, undone, strict=False):
            place.drawn.remove(other.id)
            self.cards.swap(entry, other)

    def _refresh(self, is_idle: bool = False, page_will_report: bool = False) -> None:
        if self.cards.refresh(loads_can_wait=page_will_report):
            self.places.said_all()
        self._close(lambda each: not each.widget.refresh())
        self.offer_panels(is_idle)

    def _close(self, is_done: Callable[[_Open], bool]) -> None:
        for each in list(filter(is_done, self._open)):
            self._open.remove(each)
            each.widget.close()

    def _bundle(self, turn: Turn) -> tuple[Json, Json] | None:
        """A turn as a cell's value. Looking at one that has its card elsewhere adds nothing."""
        is_own = not self._history.run.replaces and turn in self.here.entries
        if not is_own and not self._needs_card(turn):
            return None
        self._history.repeat(turn)
        self.here.drawn.add(turn.id)
        drawn = self.cards.output(turn)
        return drawn["data"], drawn["metadata"]

    def _needs_card(self, turn: Turn) -> bool:
        if turn not in self._history.view().turns:
            return False
        others = [p for p in self.places.in_order if p is not self.here and turn in p.entries]
        return not turn.finished or (bool(others) and all(turn.id not in p.drawn for p in others))


@cache
def _page(shell: Any, conversation: Conversation) -> Page:
    return Page(shell, conversation)


def page_of(shell: Any, conversation: Conversation) -> Page:
    page, running = _page(shell, conversation), executions(shell)
    if running.listener is not page:
        running.listener = page
        if running.current:
            page.before(running.current)
    return page


def follow(conversation: Conversation) -> None:
    if output.in_kernel():
        page_of(get_ipython(), conversation)
