"""Running a turn from a cell or a button: show it, then hand over its results."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from ..api.default import current
from ..api.turn import Turn
from ..core import turn as core
from ..core.errors import Interrupted, KimiError, Paused
from ..core.events import Watcher
from ..render.card import card_html
from ..render.labels import Reword
from ..render.plain import card_text
from ..system.secrets import redact
from . import output
from .buttons import Buttons
from .executions import Execution
from .flags import Order
from .live import LiveView
from .terminal import TerminalView

Action = Callable[[Watcher], Turn]


@dataclass(frozen=True)
class _Delivery:
    """What the cell asked to have done with the answer, whenever that comes."""

    variable: str | None = None
    code: bool = False


class TurnRunner:
    def __init__(self, shell: Any, reword: Reword) -> None:
        self._shell, self._reword = shell, reword
        self._deliveries: WeakKeyDictionary[core.Turn, _Delivery] = WeakKeyDictionary()
        self._asked_in: WeakKeyDictionary[core.Turn, Execution] = WeakKeyDictionary()
        self._buttons = Buttons(shell, self._go_on_by_button)

    def ask(self, prompt: str, order: Order, execution: Execution | None) -> None:
        replace = self._turn_of_last_run(execution) if execution and not order.append else None
        options = {**order.options, "attach": order.attachments, "replace": replace}
        if order.dry_run:
            request = current().dry_run(prompt, **options)
            output.show(repr(request), request._repr_html_())
            return
        ask = partial(current().ask, prompt, **options)
        delivery = _Delivery(order.variable, order.code)
        self._drive(lambda view: ask(on_event=view), delivery, execution)

    def approve(self, action: Action) -> None:
        self._buttons.apply_decisions()
        self.go_on(action)

    def go_on(self, action: Action) -> None:
        self._drive(action, self._waiting_delivery())

    def offer_pending(self) -> None:
        """After the turns changed: show what `%kimi continue` would now approve."""
        self._buttons.withdraw()
        for turn in current().turns[-1:]:
            if turn.pending:
                text = card_text(turn, reword=self._reword)
                html = card_html(turn, reword=self._reword)
                self._buttons.offer(turn, output.show(text, html))

    def _turn_of_last_run(self, execution: Execution) -> Turn | None:
        """The first turn of this cell's previous run, unless this run has taken one already."""
        first = last_run = None
        for turn in current().turns:
            run = self._asked_in.get(turn)
            if run and run.cell_id == execution.cell_id and run != last_run:
                first, last_run = turn, run
        return None if last_run == execution else first

    def _waiting_delivery(self) -> _Delivery:
        turns = current().turns
        return self._deliveries.get(turns[-1], _Delivery()) if turns else _Delivery()

    def _go_on_by_button(self, action: Action) -> None:
        """A click has no cell to fail, and only a cell's reply can carry a new cell."""
        delivery = self._waiting_delivery()
        try:
            self._drive(action, _Delivery(delivery.variable))
        except Paused:
            return  # The new buttons say so.
        except (KimiError, Interrupted) as error:
            output.show(f"{error.problem} {self._reword(error.advice)}")
            return
        if delivery.code:
            output.show(
                "A button cannot add a cell. kimi_nb.current().turns[-1].code has the code."
            )

    def _drive(
        self, action: Action, delivery: _Delivery, execution: Execution | None = None
    ) -> None:
        view = LiveView(self._reword) if output.in_kernel() else TerminalView(self._reword)
        try:
            turn = action(view)
        finally:
            if view.turn and execution:
                self._asked_in[view.turn] = execution
            card = view.finish()
            if view.turn and view.turn.rounds:
                self._buttons.withdraw()
                if not view.turn.finished:
                    self._deliveries.setdefault(view.turn, delivery)
                if view.turn.pending:
                    self._buttons.offer(view.turn, card)
        if turn.finished:
            self._deliver(turn, delivery)
        elif delivery.variable:
            paused = Paused(f"Paused: {delivery.variable} is set when the turn finishes.")
            paused.turn = turn
            raise paused

    def _deliver(self, turn: Turn, delivery: _Delivery) -> None:
        if delivery.variable:
            self._shell.user_ns[delivery.variable] = turn.value if turn.schema else turn.answer
        if delivery.code and turn.code:
            self._shell.set_next_input(redact(turn.code))
        elif delivery.code:
            output.show("The answer has no code block, so no cell was added.")
