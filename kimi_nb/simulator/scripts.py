"""Replies that a teacher or a test hands to the simulator."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from ..service.route import Route, default_route


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str


Scripted = str | ToolCall | list[ToolCall] | Json


def call(name: str, text: str | None = None, /, **arguments: object) -> ToolCall:
    """A tool call for `script`. Give keyword arguments, or the raw text of `arguments`."""
    return ToolCall(name, json.dumps(arguments, ensure_ascii=False) if text is None else text)


def script(*replies: Scripted) -> None:
    """Set the simulator's next replies, in place of any left over. Then its rules take over.

    A reply is an answer, a `call(…)`, a list of calls, or a whole assistant message.
    """
    set_script(default_route.get(), replies)


def set_script(route: Route, replies: Sequence[Scripted]) -> None:
    for reply in replies:
        calls = isinstance(reply, list) and all(isinstance(item, ToolCall) for item in reply)
        if not calls and not isinstance(reply, str | ToolCall | dict):
            raise KimiError(tr("A scripted reply is text, call(…), a list of calls, or a message."))
    route.script.clear()
    route.script.extend(replies)
