"""Offering buttons for a paused turn, and bringing what a click causes back to its cell."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from IPython.display import clear_output

from ..api.default import current
from ..core.turn import Turn
from . import output
from .approval import ApprovalPanel, Choice


class Buttons:
    """At most one panel is open: the one for the calls that wait now."""

    def __init__(self, shell: Any, go_on: Callable[[Callable[..., Any]], None]) -> None:
        self._shell, self._go_on = shell, go_on
        self._panel: ApprovalPanel | None = None
        self._outlet: Any = None  # The Output widget being written to, if any.

    def withdraw(self) -> None:
        if self._panel:
            self._panel.close()
        self._panel = None

    def apply_decisions(self) -> None:
        """What the boxes show is what runs, whether a button or a command goes on."""
        if self._panel and _is_waiting(self._panel):
            self._panel.apply_decisions()

    def offer(self, turn: Turn, card: Any) -> None:
        if not output.in_kernel():
            return
        cell_request, outlet = self._shell.get_parent(), self._outlet
        # With no tool run yet, a %%kimi cell holds only the pause, and all of that can go.
        source = self._shell.history_manager.input_hist_raw[-1]
        only_pause = len(turn.rounds) == 1 and source.startswith("%%kimi")

        def clicked(choice: Choice, reason: str) -> None:
            if not _is_waiting(panel):
                panel.close()
                return
            if choice != "deny":
                panel.apply_decisions()
            with self._writing_to(cell_request, outlet, panel):
                if only_pause:
                    clear_output()
                output.blank(card)
                action = getattr(current(), choice)
                self._go_on(partial(action, reason) if choice == "deny" else action)
                self._shell.events.trigger("post_execute")  # Plots are drawn here.
                sys.stdout.flush()

        self._panel = panel = ApprovalPanel(turn, clicked)

    @contextmanager
    def _writing_to(self, cell_request: Any, outlet: Any, panel: ApprovalPanel) -> Iterator[None]:
        """Output would otherwise belong to the click, and never reach the cell or its file."""
        click, self._panel = self._shell.get_parent(), None
        if not outlet and click["header"]["session"] != cell_request["header"]["session"]:
            outlet = panel.become_output()  # A reloaded page no longer listens to the cell.
        else:
            panel.close()
        self._outlet = outlet
        try:
            self._shell.set_parent(click if outlet else cell_request)
            with outlet or nullcontext():
                yield
        finally:
            self._outlet = None
            self._shell.set_parent(click)


def _is_waiting(panel: ApprovalPanel) -> bool:
    """Whether its calls are the ones that going on would run."""
    return any(turn.pending and turn.rounds[-1] is panel.round for turn in current().turns[-1:])
