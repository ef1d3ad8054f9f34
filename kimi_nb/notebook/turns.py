"""Running a turn from a cell or a button: show it, then hand over its results."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from ..api.conversation import Conversation
from ..api.turn import Turn
from ..attach.above import notebook_cells
from ..attach.parts import Attachment
from ..catalogue import tr
from ..core import turn as core
from ..core.cells import Divider
from ..core.draft import Draft
from ..core.errors import Interrupted, KimiError, Paused
from ..core.events import Event, Running, Started, Watcher
from ..core.notes import gap_notes
from ..core.text import language_of, sentences
from ..render.card import card_html
from ..render.plain import card_text
from ..service.waiting import announce_waits
from . import output
from .buttons import Buttons
from .cards import Moment
from .code_cells import CodeCells
from .flags import Order
from .live import LiveView
from .page import Page
from .quiet import fail_quietly
from .syntax import ONLY_OURS
from .terminal import TerminalView
from .wording import reword

Action = Callable[[Watcher], Turn]


@dataclass(frozen=True)
class _Delivery:
    """What the cell asked to have done with the answer, whenever that comes."""

    variable: str | None = None
    code: bool = False


class TurnRunner:
    def __init__(self, shell: Any, conversation: Conversation, page: Page) -> None:
        self._shell, self.conversation, self.page = shell, conversation, page
        self._deliveries: WeakKeyDictionary[core.Turn, _Delivery] = WeakKeyDictionary()
        self._buttons = Buttons(shell, page, conversation, self._go_on_by_button)
        self._code_cells = CodeCells(shell, page)

    def ask(self, prompt: str, order: Order) -> None:
        above = self._above() if order.above else []
        options = {**order.options, "attach": [*above, *order.attachments]}
        if order.dry_run:
            request = self.conversation.dry_run(prompt, **options)
            output.show(repr(request), request._repr_html_())
            for note in gap_notes(self.conversation.history.view().gaps, language_of(prompt)):
                output.show(note)
            return
        ask = partial(self.conversation.ask, prompt, **options)
        self._drive(lambda watch: ask(on_event=watch), _Delivery(order.variable, order.code))

    def go_on(self, action: Action) -> None:
        self.conversation.waiting_turn().continued = True
        self._drive(action, self._waiting_delivery())

    def approve(self, action: Action) -> None:
        turn = self.conversation.waiting_turn()
        if turn.is_cut and not turn.sent:
            output.show(
                tr("A restart or a load forgets --out and --code, so going on sets neither.")
            )
        if not turn.sent and not self.page.cards.has(turn):  # Python loaded it.
            turn.withhold()
        self.go_on(action)

    def compact(self, keep: int) -> None:
        view, last = LiveView(), self.conversation.turns[-1:]
        try:
            self.conversation.compact(keep, view if output.in_kernel() else announce_waits)
        finally:
            view.finish()
        if keep and (delivery := self._deliveries.get(last[0])):
            self._deliveries[self.conversation.turns[-1]] = delivery
        self.show_divider()

    def show_divider(self) -> None:
        """The running cell has just divided the page. Calls that wait in a file fail the cell."""
        divider = self.page.here.entries[-1]
        assert isinstance(divider, Divider)
        self.page.show(divider)
        for turn in self.conversation.turns[-1:]:
            if turn.pending and not turn.restored:
                output.show(tr("A file holds no --out or --code, so going on sets neither."))
                self.page.show(turn)
                paused = Paused(
                    tr("The loaded turn waits for your word:"),
                    tr("conversation.resume() or conversation.deny()."),
                )
                paused.turn = turn
                raise paused

    def show_waiting(self) -> None:
        """After an undo, show what `%kimi continue` would now approve. A page shows it in place."""
        with suppress(KimiError):
            turn = self.conversation.waiting_turn()
            if turn.pending and not (self.page.link.outline and self.page.cards.has(turn)):
                self.page.show(turn)

    def show_pause_once(self, paused: KimiError) -> None:
        """Where a person sees the card and the panel, a red line would only repeat them."""
        place = self.page.here
        if place.id and paused.turn and paused.turn.id in place.drawn:
            fail_quietly(self._shell, paused)

    def _above(self) -> list[Attachment]:
        if not self.page.link.outline:
            raise KimiError(
                tr("--above needs the kimi-nb extension of JupyterLab or Notebook 7."),
                tr("Use --cells N, or --file with the saved notebook."),
            )
        cells = self.page.link.ask("above", cell=self.page.here.id)
        cells = [c for c in cells if c["type"] != "code" or not ONLY_OURS.match(c["source"])]
        attachments = notebook_cells(cells, self.conversation.turns)
        if not attachments:
            output.show(tr("--above found nothing new to attach."))
        return attachments

    def _waiting_delivery(self) -> _Delivery:
        return self._deliveries.get(self.conversation.waiting_turn(), _Delivery())

    def _go_on_by_button(self, action: Callable[..., Turn]) -> None:
        """A click has no cell to fail."""
        turn = self.conversation.waiting_turn()
        try:
            self._drive(lambda watch: action(on_event=watch), self._waiting_delivery(), True)
        except Paused:
            pass  # The new panel says so.
        except (KimiError, Interrupted) as error:
            problem = sentences(error.problem, reword(error.advice))
            self.page.cards.follow(turn, Moment(problem=problem))
        turn.withhold()  # From a command that was queued meanwhile. The panel lifts it.

    def _drive(self, action: Action, delivery: _Delivery, by_button: bool = False) -> None:
        view = LiveView() if output.in_kernel() else TerminalView()
        started: list[Turn] = []

        def watch(event: Event) -> None:
            if isinstance(event, Started):
                assert isinstance(event.turn, Turn)
                started.append(event.turn)
                self._buttons.withdraw(event.turn)
            self.page.cards.follow(started[0], Moment(running=isinstance(event, Running)))
            if isinstance(event, Running):
                sys.stdout.flush()  # That sends the card too, before a tool can kill the kernel.
            if not (by_button and isinstance(event, Running)):  # Its card, just above, shows that.
                view(event)

        try:
            turn = action(watch)
        finally:
            draft = view.finish()
            for each in started:
                self._show(each, draft, by_button)
                if each.rounds and not each.finished:
                    self._deliveries.setdefault(each, delivery)
        if turn.finished:
            self._deliver(turn, delivery, by_button)
        elif delivery.variable:
            paused = Paused(
                tr("Paused: {variable} is set when the turn finishes.", variable=delivery.variable)
            )
            paused.turn = turn
            raise paused

    def _show(self, turn: Turn, draft: Draft | None, has_card_here: bool) -> None:
        self.page.cards.follow(turn, Moment())
        if not output.in_kernel():
            return
        if turn.rounds and not has_card_here:
            self.page.show(turn, draft)
        elif draft and not turn.rounds:
            output.show(card_text(turn, draft, reword), card_html(turn, draft, reword))

    def _deliver(self, turn: Turn, delivery: _Delivery, by_button: bool) -> None:
        if delivery.variable:
            self._shell.user_ns[delivery.variable] = turn.value if turn.schema else turn.answer
        if delivery.code:
            self._code_cells.add(turn.code, by_button)
