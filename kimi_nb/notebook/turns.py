"""Running a turn from a cell or a button: show it, then hand over its results."""

import keyword
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from importlib import import_module
from typing import Any
from weakref import WeakKeyDictionary

from .. import attach
from ..api.conversation import current
from ..core.errors import KimiError, Paused
from ..core.text import suggestion
from ..core.turn import Turn
from ..events import Watcher
from ..render.card import card_html
from ..render.plain import TerminalView, card_text
from ..system.secrets import redact
from ..system.threads import in_thread, outcome
from . import output, syntax
from .buttons import Buttons
from .live import LiveView


@dataclass
class _Delivery:
    """What the cell asked to have done with the answer, whenever that comes."""

    variable: str | None = None
    code: bool = False


class TurnRunner:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._deliveries: WeakKeyDictionary[Turn, _Delivery] = WeakKeyDictionary()
        self._buttons = Buttons(shell, partial(self.go_on, by_button=True))

    def ask(self, flags: list[tuple[str, str]], prompt: str, cell: tuple[str, int] | None) -> None:
        given = dict(flags)
        variable = given.get("--out")
        if variable and (not variable.isidentifier() or keyword.iskeyword(variable)):
            raise KimiError(
                f"--out takes a variable name such as answer, not {syntax.shown(variable)}."
            )
        ask = partial(
            current().ask,
            prompt,
            model=given.get("--model"),
            effort=given.get("--effort"),
            tool_choice=given.get("--tool-choice", "auto"),
            step="--step" in given,
            attach=list(filter(None, (self._attachment(*flag) for flag in flags))),
            schema=self._look_up(given["--schema"]) if "--schema" in given else None,
            _cell=cell,
            _append="--append" in given,
        )
        self._drive(lambda view: ask(on_event=view), _Delivery(variable, "--code" in given))

    def go_on(self, command: str, reason: str, by_button: bool = False) -> None:
        conversation = current()
        delivery = self._deliveries.get(conversation.unfinished(), _Delivery())
        actions: dict[str, Callable[[Watcher], Turn]] = {
            "step": conversation.step,
            "continue": conversation.resume,
            "deny": partial(conversation.deny, reason),
        }
        # Only a cell's reply can carry a new cell to the browser.
        self._drive(actions[command], _Delivery(delivery.variable) if by_button else delivery)
        if by_button and delivery.code:
            output.show(
                "A button cannot add a cell. kimi_nb.current().turns[-1].code has the code."
            )

    def offer_pending(self) -> None:
        """After the turns changed: show what `%kimi continue` would now approve."""
        self._buttons.withdraw()
        for turn in current().turns[-1:]:
            if turn.pending:
                self._buttons.offer(turn, output.show(card_text(turn), card_html(turn)))

    def _attachment(self, flag: str, value: str) -> attach.Attachment | None:
        match flag:
            case "--var":
                return attach.var(value, self._look_up(value))
            case "--file":
                return attach.file(value)
            case "--error":
                return attach.error()
            case "--cells":
                return attach.cells(syntax.positive_number(value, flag))
        return None

    def _look_up(self, dotted: str) -> Any:
        name, *attributes = dotted.split(".")
        namespace = self._shell.user_ns
        try:
            return reduce(getattr, attributes, namespace[name])
        except (KeyError, AttributeError):
            hint = suggestion(dotted, namespace) or " Run the cell that defines it first."
            raise KimiError(f"There is no variable {syntax.shown(dotted)}.{hint}") from None

    def _drive(self, action: Callable[[Watcher], Turn], delivery: _Delivery) -> None:
        if "kimi_nb.core.engine" not in sys.modules:
            # Off this thread, an interrupt cannot leave the SDK half imported. It is quicker too.
            outcome(in_thread(partial(import_module, "kimi_nb.core.engine")))
        view = LiveView() if output.in_kernel() else TerminalView()
        try:
            turn = action(view)
        finally:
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
            raise Paused(f"Paused: {delivery.variable} is set when the turn finishes.", turn)

    def _deliver(self, turn: Turn, delivery: _Delivery) -> None:
        if delivery.variable:
            self._shell.user_ns[delivery.variable] = turn.value if turn.schema else turn.answer
        if delivery.code and turn.code:
            self._shell.set_next_input(redact(turn.code))
        elif delivery.code:
            output.show("The answer has no code block, so no cell was added.")
