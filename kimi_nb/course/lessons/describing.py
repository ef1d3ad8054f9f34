"""Checks for lesson 3."""

import json
from typing import Any

from ...catalogue import tr
from ...simulator.reading.words import read
from ...simulator.scripts import script
from ..answers import holds_blank
from ..checking import exercise
from ..isolation import trial
from ..judging import blank, judge, plain, same_items
from ..mistakes import Mistake, expect
from ..replies import as_sdk, complete, reply, tool_call
from ..showing import show

_PARAMETERS = ("function", "parameters")


@exercise
def air_tool(answer: Any) -> None:
    if holds_blank(answer):
        raise blank()
    tool = plain(answer)
    _expect_field(tool, ("type",), "function")
    _expect_field(tool, ("function", "name"), "get_air_quality")
    description = _field(tool, ("function", "description"))
    expect(
        isinstance(description, str) and any(map(str.isalpha, description)),
        tr(
            "description should say in words when to use the tool, but is {got}.",
            got=show(description),
        ),
    )
    if isinstance(weather := trial().watcher.namespace.get("weather_tool"), dict):
        copied = weather.get("function", {}).get("description")
        expect_own_description(description, "get_weather", copied)
    words = read(description)
    expect(
        any(word.has("thing.air") for word in words)
        or not any(word.reads("weather 天气") for word in words),
        tr("That description speaks of the weather, and this tool tells the air quality."),
    )
    _expect_field(tool, (*_PARAMETERS, "type"), "object")
    _expect_field(tool, (*_PARAMETERS, "properties", "city", "type"), "string", ["string"])
    _expect_field(tool, (*_PARAMETERS, "required"), ["city"])
    script("Kimi accepts this tool.")
    complete("How is the air?", tools=[tool])


def expect_own_description(description: str, other: str, theirs: object) -> None:
    expect(
        description != theirs,
        tr("That is the description of {other}, so the model cannot tell them apart.", other=other),
    )


def _field(tool: Any, path: tuple[str, ...]) -> Any:
    value = tool
    for depth, key in enumerate(path):
        if not isinstance(value, dict) or key not in value:
            raise Mistake(
                tr(
                    "{place} should be a dict with the key {key}, but is {got}.",
                    place=_place(path[:depth]),
                    key=show(key),
                    got=show(value),
                )
            )
        value = value[key]
    return value


def _expect_field(tool: Any, path: tuple[str, ...], *wanted: object) -> None:
    got = _field(tool, path)
    expect(
        got in wanted,
        tr(
            "{place} should be {wanted}, but is {got}.",
            place=_place(path),
            wanted=show(wanted[0]),
            got=show(got),
        ),
    )


def _place(path: tuple[str, ...]) -> str:
    return "air_tool" + "".join(f"[{key!r}]" for key in path)


@exercise
def requested_cities(answer: Any) -> None:
    def cities(calls: Any) -> list[str]:
        return [json.loads(call.function.arguments)["city"] for call in calls]

    def asking(*names: str) -> Any:
        calls = [tool_call("get_weather", {"city": name}, n) for n, name in enumerate(names)]
        return as_sdk(reply("", *calls))

    messages = [
        asking("Oslo"),
        asking("Lima", "拉萨"),
        as_sdk(reply("Hello!")),
        asking("Xi'an", "São Paulo", "Portland, Maine", "Accra"),
    ]
    slips = {
        tr("arguments is JSON text, not a dict. Read it with json.loads."): lambda message: [
            call.function.arguments["city"] for call in message.tool_calls or []
        ],
        tr("With no calls, tool_calls is None, which a loop cannot go through."): lambda message: (
            cities(message.tool_calls)
        ),
        tr("That is the first call's city alone. Go through every call."): lambda message: cities(
            (message.tool_calls or [])[:1]
        ),
    }
    cases = [(message,) for message in messages]
    judge(answer, cases, lambda message: cities(message.tool_calls or []), slips, same_items)
