"""The buttons under a paused turn."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from ..core.text import Say
from ..core.turn import Call, Turn
from ..render import html, labels
from ..system.secrets import printable
from . import output

Choice = Literal["step", "resume", "deny"]  # The method of the conversation that a button calls.

_CSS = f"""
.kimi-approval{{{html.CARD};border-color:rgba({html.AMBER},.6)}}
.kimi-approval textarea{{font-family:var(--jp-code-font-family,monospace);border-radius:6px}}
.kimi-approval select{{border-radius:6px}}
"""


class _Decision:
    """What to do with one call, and one box for the text that this needs."""

    def __init__(self, stage: output.Stage, call: Call, say: Say) -> None:
        self.call = call
        self._arguments = printable(call.arguments_to_run)
        self._texts = {"run": self._arguments, "answer": "", "deny": ""}
        self._hints = {"run": "{}", "answer": say("The result", "结果"), "deny": say("Why", "理由")}
        options = {
            say("Run with these arguments", "用这些参数运行"): "run",
            say("Type the result myself", "我来填写结果"): "answer",
            say("Deny this call", "拒绝这次调用"): "deny",
        }
        self._action = stage.make(
            stage.kinds.Dropdown,
            options=options,
            layout=stage.layout(width="auto", margin="2px 8px"),
        )
        self._box = stage.make(
            stage.kinds.Textarea,
            self._arguments,
            rows=min(6, 1 + len(self._arguments) // 80),
            layout=stage.layout(width="auto", margin="2px 0 8px"),
        )
        self._action.observe(self._swap_text, "value")
        self.widgets = [stage.row([stage.html(html.code(call.name)), self._action]), self._box]

    def _swap_text(self, change: Any) -> None:
        self._texts[change.old] = self._box.value
        self._box.value, self._box.placeholder = self._texts[change.new], self._hints[change.new]

    def apply(self) -> None:
        text = self._box.value
        if self.call.status != "pending":
            return
        if self._action.value == "answer":
            self.call.answer(text)
        elif self._action.value == "deny":
            self.call.deny(text)
        elif text != self._arguments:
            self.call.edited = text


class ApprovalPanel:
    """`act` gets the choice and the reason. It is called once at most."""

    def __init__(self, turn: Turn, act: Callable[[Choice, str], None]) -> None:
        say = labels.language(turn)
        self.round = turn.rounds[-1]
        self._act = act
        self._stage = stage = output.Stage()
        self._open = True
        self._decisions = [_Decision(stage, call, say) for call in turn.pending]
        self._reason = stage.make(
            stage.kinds.Text,
            placeholder=say("Reason for denying (optional)", "拒绝的理由（可选）"),
            layout=stage.layout(flex="1 1 12em", width="auto"),
        )
        actions: dict[Choice, str] = {"resume": say("Run", "运行")}
        if turn.stepping:
            actions = {"step": say("Run", "运行"), "resume": say("Run to the end", "运行到底")}
        actions["deny"] = say("Deny", "拒绝")
        buttons = [
            stage.button(label, partial(self._click, action), primary=index == 0)
            for index, (action, label) in enumerate(actions.items())
        ]
        fields = [widget for decision in self._decisions for widget in decision.widgets]
        self._root = stage.show(
            [*fields, stage.row([*buttons, self._reason])], "kimi-approval", _CSS
        )

    def _click(self, action: Choice) -> None:
        if self._open:
            self._open = False
            self._act(action, self._reason.value)

    def apply_decisions(self) -> None:
        for decision in self._decisions:
            decision.apply()

    def become_output(self) -> Any:
        """Replace the controls with an Output widget, and return it."""
        outlet = self._stage.make(self._stage.kinds.Output)
        self._root.children = [self._root.children[0], outlet]
        return outlet

    def close(self) -> None:
        self._open = False
        self._stage.close()
