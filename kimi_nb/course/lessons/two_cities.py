"""Checks for lesson 7."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from ...catalogue import tr
from ...core.messages import Json
from ..checking import exercise
from ..isolation import trial
from ..judging import Slips, attempt, has_fields, judge, plain
from ..mistakes import expect
from ..replies import as_sdk, reply
from ..results import LessonTool
from ..showing import show

_MAX_RESULTS = 100  # A generator may never end.


@exercise
def answer_all(answer: Any) -> None:
    tool = LessonTool()
    for cities in (
        ["Xiamen", "拉萨", "Sydney"],
        ["Paris"],
        ["Cairo", "Qwertyville", "武汉", "Cairo"],
    ):
        asking = reply("", *tool.calls(*cities))
        results = attempt(answer, as_sdk(asking))
        expect(
            isinstance(results, Iterable) and not isinstance(results, str | Mapping),
            tr(
                "{call} should give a list of tool messages, but gave {got}.",
                call=trial().call,
                got=show(results),
            ),
        )
        tool.expect_results(asking, plain(list(islice(results, _MAX_RESULTS))))


@exercise
def force(answer: Any) -> None:
    def only(name: str, tools: list[Json]) -> list[Json]:
        return [tool for tool in tools if tool["function"]["name"] == name]

    def options(tools: object, choice: object = "required") -> Json:
        return {"tools": tools, "tool_choice": choice}

    def declared(*names: str) -> list[Json]:
        empty = {"type": "object", "properties": {}}
        return [{"type": "function", "function": {"name": n, "parameters": empty}} for n in names]

    tools = declared("get_time", "get_tide", "get_time_zone")
    cases = [(tool["function"]["name"], tools) for tool in tools] + [("ping", declared("ping"))]
    named = tr("Kimi refuses a named function while it thinks. Use another tool_choice.")
    slips: Slips = {
        tr('tool_choice takes no name, only "auto", "none" or "required".'): lambda name, tools: {
            "tool_choice": name
        },
        named: lambda name, tools: {
            "tool_choice": {"type": "function", "function": {"name": name}}
        },
        tr('With "auto", the model may call nothing.'): lambda name, tools: {"tool_choice": "auto"},
        tr("With every tool on offer, the model may pick another."): lambda name, tools: options(
            tools
        ),
        tr("tools must be a list, even of one tool."): lambda name, tools: options(
            only(name, tools)[0]
        ),
    }
    judge(answer, cases, lambda name, tools: options(only(name, tools)), slips, has_fields)
