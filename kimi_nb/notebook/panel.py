"""The controls under a paused turn. They show the calls' own state, and change it."""

import json
import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from traitlets import Dict

from ..api.turn import Turn
from ..core.code import code_in
from ..core.messages import Json
from ..core.repair import meant_arguments
from ..core.repeats import stuck_on
from ..core.rounds import Call, Choice
from ..core.text import is_object, rejoined, sentences
from ..render import html, labels
from ..render.calls import coloured
from ..system.secrets import printable
from ..tools.registry import Registry
from . import output
from .wording import reword

Button = Literal["step", "resume", "deny"]  # The method of the conversation that it calls.
_ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-fA-F]{4})+")


@cache
def _widget_class() -> Any:
    import anywidget

    class Controls(anywidget.AnyWidget):
        _esm = (files(__package__) / "panel.js").read_text("utf-8")
        _css = (files(__package__) / "panel.css").read_text("utf-8")
        content = Dict().tag(sync=True)

    return Controls


class Panel:
    """Each message from the browser holds all that is on screen, and so does each click."""

    def __init__(
        self, turn: Turn, tools: Registry, go_on: Callable[["Panel", Button], None], focus: bool
    ) -> None:
        self.turn, self._round, self._calls = turn, turn.rounds[-1], turn.pending
        self._tools, self._go_on, self._focus = tools, go_on, focus
        self._with_code = [call for call in self._calls if turn.code_in(call) is not None]
        self._faults: dict[Call, str] = {}
        self._refusal = ""
        self._last_heard: Json = {}  # Which view spoke last, and its count of messages.
        self._widget = _widget_class()(content=self._content())
        self._is_drawn = self._was_pressed = False
        self._widget.on_msg(self._hear)
        self.id: str = self._widget.model_id
        self.is_open = True

    def output(self) -> Json:
        say = labels.language(self.turn)
        instead = say("If the kernel has stopped since, this pause is over: run the cell again.")
        return output.widget_output(self._widget, html.notice(instead, html.GREY), self.turn.id)

    def refresh(self) -> bool:
        turn = self.turn
        waits = turn.rounds[-1] is self._round and bool(turn.pending) and not turn.undone
        if self.is_open and waits:
            self._widget.content = self._content()
        return self.is_open and waits

    def has_yet_to_hear(self, last_sent: Json | None) -> bool:
        """What a view sends while the kernel is busy waits behind the cells that are queued."""
        return bool(last_sent) and last_sent != self._last_heard

    def hold(self, is_held: bool) -> None:
        self._round.is_changing = is_held

    def refuse(self, reason: str) -> None:
        self._refusal, self._was_pressed = reason, False
        self.refresh()

    def close(self) -> None:
        """A click may still be on its way, so the widget lasts until a view says that none is."""
        if not self.is_open:
            return
        self.is_open = self._round.is_changing = False
        if self._is_drawn:
            self._widget.send({"isOver": True})
        else:
            self.discard()
        output.blank(self.id)

    def discard(self) -> None:
        self._widget.layout.close()
        self._widget.close()

    def _hear(self, _: object, message: Json, __: object) -> None:
        if message.get("isOver"):
            self.discard()
        elif self.refresh():
            self._is_drawn, self._round.is_new = True, False
            if "rows" in message:
                self._follow(message)
        elif message.get("button") and not self._was_pressed:
            self._go_on(self, message["button"])

    def _follow(self, screen: Json) -> None:
        self._last_heard, self._faults, self._refusal = screen["from"], {}, ""
        self._round.reason = screen["reason"]
        for call, row in zip(self._calls, screen["rows"], strict=True):
            if call.status == "pending":
                self._choose(call, Choice(row["action"], row["text"]))
        button = screen.get("button")
        if button in ("step", "resume"):
            self._faults = {c: f for c in self._round.pending if (f := self._tools.edit_fault(c))}
        if button in ("step", "resume", "deny") and not self._faults:
            self._was_pressed = True
            self._go_on(self, button)
        else:
            self.refresh()

    def _content(self) -> Json:
        turn, say = self.turn, labels.language(self.turn)
        buttons = [["resume", say("Run")]]
        if turn.stepping:
            buttons = [["step", say("Run")], ["resume", say("Run to the end")]]
        return {
            "title": printable(self._title()),
            "why": reword(sentences(*map(say, self._tools.objections(turn.pending)))),
            "rows": list(map(self._row, self._calls)),
            "reason": printable(self._round.reason),
            "refusal": self._refusal,
            "from": self._last_heard,
            "focus": self._focus,
            "buttons": [*buttons, ["deny", say("Deny")]],
            "reasonHint": say("Reason for denying (optional)"),
            "sent": say("Waiting for the kernel. If it has stopped, run the cell again."),
        }

    def _title(self) -> str:
        turn, say = self.turn, labels.language(self.turn)
        if names := ", ".join(self._tools.guarded(turn.pending)):
            return say("Paused for your approval of {names}", names=names)
        if not turn.stepping and (names := ", ".join(stuck_on(turn))):
            return say(
                "Paused: the model repeats a call to {names} that keeps failing", names=names
            )
        if not turn.stepping and len(turn.rounds) > turn.settings.max_rounds:
            limit = turn.settings.max_rounds
            return say("Paused at max_rounds ({limit})", limit=limit)
        return say("Paused before these calls")

    def _row(self, call: Call) -> Json:
        say, is_code = labels.language(self.turn), call in self._with_code
        shown = self._shown(call, call.arguments_to_run)
        choice = call.choice or Choice("run", shown)
        run = [say("Run this code"), ""] if is_code else [say("Run with these arguments"), "{}"]
        return {
            "name": printable(call.name),
            "waits": call.status == "pending",
            "arguments": shown,
            "colours": coloured(shown) if is_code else None,
            "actions": [
                ["run", *run],
                ["answer", say("Type the result myself"), say("The result")],
                ["deny", say("Deny this call"), say("Why")],
            ],
            "action": choice.action,
            "text": printable(choice.text),
            "fault": printable(self._faults.get(call, "")),
        }

    def _shown(self, call: Call, arguments: str) -> str:
        code = code_in(arguments) if call in self._with_code else None
        return _readable(arguments) if code is None else printable(code)

    def _choose(self, call: Call, choice: Choice) -> None:
        call.choice = None
        if choice.action != "run":
            call.choice = choice
        elif choice.text == self._shown(call, call.arguments):
            call.edited = None
        elif choice.text == self._shown(call, call.arguments_to_run):
            return
        elif call in self._with_code:
            call.edited = json.dumps({"code": rejoined(choice.text)}, ensure_ascii=False)
        elif is_object(choice.text):
            call.edited = rejoined(choice.text)
        else:
            call.choice, call.edited = choice, None


def _readable(arguments: str) -> str:
    """The JSON that would run, with Chinese as itself. An escape for something unseen stays."""

    def unescaped(found: re.Match[str]) -> str:
        text: str = json.loads(f'"{found[0]}"')
        return text if text.isprintable() and min(text) > "\x7f" else found[0]

    return printable(_ESCAPES.sub(unescaped, meant_arguments(arguments)))
