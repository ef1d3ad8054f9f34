"""Offering a panel for each paused turn, and bringing what a click causes back to its cell."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from ..api.conversation import Conversation
from ..api.turn import Turn
from ..core.errors import KimiError
from ..core.messages import Json
from ..render import html, labels
from . import output
from .link import Outline
from .page import Page
from .panel import Button, Panel
from .places import Place

_CLOSING_KEPT = 5


class Buttons:
    def __init__(
        self, shell: Any, page: Page, conversation: Conversation, go_on: Callable[[Any], None]
    ) -> None:
        self._shell, self._page, self._conversation, self._go_on = shell, page, conversation, go_on
        self._closing: deque[Panel] = deque()
        self._is_clicked = False
        page.offer_panels = self._offer

    def withdraw(self, turn: Turn) -> None:
        if panel := self._page.panels.pop(turn, None):
            panel.close()
            self._closing.append(panel)
            if len(self._closing) > _CLOSING_KEPT:  # Its view went without a word.
                self._closing.popleft().discard()

    def _offer(self, is_idle: bool) -> None:
        page, is_live = self._page, self._conversation.history.is_live()
        if not (output.in_kernel() and (page.panels or page.cards.any_waits)):
            return
        for turn in [turn for turn, panel in page.panels.items() if not panel.is_open]:
            self.withdraw(turn)
        places = [page.here]
        if page.link.outline:  # A turn that is shown twice gets its panel here, or else lowest.
            places = sorted(page.places.in_order, key=lambda place: place is page.here)[::-1]
        for place in places:
            for turn in place.turns:
                can_run = not (turn.finished or turn.restored or (turn.stays_offline and is_live))
                if not can_run:
                    self.withdraw(turn)
                elif turn.pending and turn.id in place.drawn and turn not in page.panels:
                    if is_idle:  # A reloaded cell may be untrusted, and then shows no widget.
                        page.places.put(place)
                    self._open(turn, place)

    def _open(self, turn: Turn, place: Place) -> None:
        page = self._page
        clicked = partial(self._clicked, place, self._shell.get_parent(), page.link.outline)
        tools = self._conversation.tools_for(turn)
        panel = page.panels[turn] = Panel(turn, tools, clicked, self._is_clicked)
        if page.link.outline:
            page.link.tell("add", cell=place.id, output=panel.output())
        else:
            output.publish(panel.output(), panel.id)
        page.add(panel, place)

    def _clicked(
        self,
        place: Place,
        cell_request: Json,
        outline: Outline | None,
        panel: Panel,
        button: Button,
    ) -> None:
        page, click = self._page, self._shell.get_parent()
        say = labels.language(panel.turn)
        page.link.outline = page.link.outline or outline  # A console may have run since.
        if not panel.refresh():
            with self._writing_to(place, cell_request):
                late = say(
                    "Your click came too late, and did nothing. The card shows what happened."
                )
                output.show(late, html.notice(late))
            return
        if (
            not page.link.outline
            and click["header"]["session"] != cell_request["header"]["session"]
        ):
            panel.refuse(say("The page was reloaded. Run %kimi continue or %kimi deny in a cell."))
            return
        with self._writing_to(place, cell_request), page.inside(place):
            if not self._would_go_on_with(panel.turn):
                panel.refuse(say("This turn cannot go on from here now."))
                return
            self.withdraw(panel.turn)
            self._go_on(getattr(self._conversation, button))
            self._shell.events.trigger("post_execute")  # Plots are drawn here.
            sys.stdout.flush()

    def _would_go_on_with(self, turn: Turn) -> bool:
        with suppress(KimiError):
            is_free = not self._conversation.history.lock.held
            return is_free and self._conversation.waiting_turn() is turn
        return False

    @contextmanager
    def _writing_to(self, place: Place, cell_request: Json) -> Iterator[None]:
        """Output would otherwise belong to the click, and never reach the cell or its file."""
        link, click = self._page.link, self._shell.get_parent()
        self._is_clicked = True
        try:
            if link.outline:
                link.tell("route", cell=place.id, request=click["header"]["msg_id"])
            else:
                self._shell.set_parent(cell_request)
            yield
        finally:
            self._is_clicked = False
            self._shell.set_parent(click)
