"""A turn as plain text: the card's fallback, and the whole view in a terminal."""

from typing import TYPE_CHECKING

from ..core.text import Say, brief, printable
from ..core.turn import Call, Turn, text_of
from ..events import Event, Running, Started, Streaming, Waiting
from . import labels
from .following import FIELDS, Follower

if TYPE_CHECKING:
    from ..service.stream import Draft


def _call_text(call: Call, say: Say) -> str:
    # Nobody should approve arguments that they have seen only the start of.
    detail = brief(call.result, 300) if call.reply else call.arguments
    return f"→ {labels.signature(call)} [{labels.status(call, say)[0]}]\n  {detail}"


def _closing(turn: Turn, say: Say) -> list[str]:
    attached = [f"{say('Attached', '附件')}: {label}" for label in turn.attached]
    footer = " · ".join([*labels.sources(turn, say), labels.footer(turn, say)])
    return [*attached, *turn.notes, f"[{footer}]"]


def card_text(turn: Turn, draft: "Draft | None" = None) -> str:
    say, lines = labels.language(turn), []
    for round in turn.rounds:
        if round.reasoning:
            lines.append(f"{say('Reasoning', '思考过程')}: {brief(round.reasoning, 300)}")
        lines += [text_of(round.message), *(_call_text(call, say) for call in round.calls)]
    if draft:
        lines += map(draft.text, FIELDS)
    return printable("\n".join(filter(None, [*lines, *_closing(turn, say)])))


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

    def _print_new(self, draft: "Draft", ended: bool) -> None:
        if not self._follower or draft is not self._follower.draft:
            self._follower, self._field = Follower(draft), ""
        for field, text in self._follower.take(ended):
            if field != self._field:
                text = "\n\n" * bool(self._field) + "Reasoning: " * (field != "content") + text
            self._field = field
            print(printable(text), end="", flush=True)
        if ended and self._field:
            print()

    def _print_calls(self) -> None:
        for call in self._running:
            assert self.turn
            print(printable(_call_text(call, labels.language(self.turn))))
        self._running = []

    def finish(self) -> None:
        if self.turn and (self.turn.rounds or self._field):
            self._running += [call for call in self.turn.pending if call not in self._running]
            self._print_calls()
            print(printable("\n".join(_closing(self.turn, labels.language(self.turn)))))
