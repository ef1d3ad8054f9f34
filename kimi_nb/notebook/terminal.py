"""A running turn in a terminal."""

from ..core.draft import Draft
from ..core.events import Event, Running, Started, Streaming, Waiting
from ..core.rounds import Call
from ..core.turn import Turn
from ..render import labels
from ..render.following import Follower
from ..render.plain import call_text, closing_lines
from ..system.secrets import printable
from .output import show
from .wording import reword


class TerminalView:
    """Prints a turn as it happens."""

    def __init__(self) -> None:
        self.turn: Turn | None = None
        self._follower: Follower | None = None
        self._field = ""  # The one being printed.
        self._running: list[Call] = []

    def __call__(self, event: Event) -> None:
        match event:
            case Started(turn):
                self.turn = turn
            case Streaming(draft, ended):
                self._print_calls()
                self._print_new(draft, ended)
            case Running(calls):
                self._running = calls
            case Waiting(first=True):
                print(event)

    def _print_new(self, draft: Draft, ended: bool) -> None:
        if not self._follower or draft is not self._follower.draft:
            self._follower, self._field = Follower(draft), ""
        for field, text in self._follower.take(ended):
            if field != self._field:
                gap = "\n\n" if self._field else ""
                assert self.turn
                say = labels.language(self.turn)
                title = "" if field == "content" else f"{say('Reasoning')}: "
                text = gap + title + text
            self._field = field
            print(printable(text), end="", flush=True)
        if ended and self._field:
            print()

    def _print_calls(self) -> None:
        for call in self._running:
            assert self.turn
            show(call_text(call, self.turn))
        self._running = []

    def finish(self) -> None:
        if self.turn and (self.turn.rounds or self._field):
            self._running += [call for call in self.turn.pending if call not in self._running]
            self._print_calls()
            show("\n".join(closing_lines(self.turn, reword)))
