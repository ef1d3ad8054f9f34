"""Checks for lesson 1."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import httpx2

from ...catalogue import tr
from ...core.text import as_object, bare_name
from ...tools.tool import make_tool
from ...weather import SEARCH_URL, get_weather, http
from ..checking import exercise
from ..isolation import trial
from ..judging import Slips, attempt, judge
from ..mistakes import Undecided, expect
from ..replies import complete
from ..showing import show

_RAIN = "precipitation_probability_max"


def _declined(reply: Any) -> bool:
    """Whether the simulator did not understand, which says nothing of the question's worth."""
    return any(words in (reply.content or "") for words in ("could not follow", "没能理解"))


@exercise
def question_about(answer: Any) -> None:
    tools = [make_tool(get_weather).declaration]
    for names in (("Chengdu", "成都"), ("哈尔滨", "Harbin"), ("New York", "纽约")):
        question = attempt(answer, names[0])
        call, got = trial().call, show(question)
        expect(
            isinstance(question, str),
            tr("{call} should give a question, as a string, but gave {got}.", call=call, got=got),
        )
        expect(
            "{city}" not in question,
            tr("{got} still holds the braces. Put an f before the opening quote.", got=got),
        )
        expect(
            _mentions(question, names),
            tr("{call} gave {got}, which does not name that city.", call=call, got=got),
        )
        _expect_todays_lookup(got, complete(question, tools=tools).choices[0].message, names)


def _mentions(text: str, names: tuple[str, ...]) -> bool:
    return any(bare_name(name) in bare_name(text) for name in names)


def _expect_todays_lookup(question: str, reply: Any, names: tuple[str, ...]) -> None:
    if _declined(reply):
        raise Undecided(
            tr(
                "Your question may be fine, but the simulator cannot judge it. "
                "Try other words. Asked {question}, it said: {reply}",
                question=question,
                reply=reply.content,
            )
        )
    expect(
        reply.tool_calls,
        tr(
            "Asked {question}, the model looked nothing up. It said: {reply}",
            question=question,
            reply=reply.content,
        ),
    )
    lookups = [as_object(call.function.arguments) for call in reply.tool_calls]
    cities = [str(lookup.get("city")) for lookup in lookups]
    expect(
        all(_mentions(get_weather(city).get("place", ""), names) for city in cities),
        tr(
            "Asked {question}, the model looked up {cities}. It should look up {city} alone.",
            question=question,
            cities=show(cities),
            city=names[0],
        ),
    )
    days = sorted({lookup.get("day", "tomorrow") for lookup in lookups})
    expect(
        days == ["today"],
        tr(
            "Asked {question}, the model looked up {days}. It should look up today alone.",
            question=question,
            days=show(days),
        ),
    )


@exercise
def needs_umbrella(answer: Any) -> None:
    def judge_for(cities: list[str], slips: Slips) -> None:
        cases = [(city,) for city in cities]
        judge(answer, cases, lambda city: _chance(city) >= 50, slips, _identical, _about_rain)

    slips: Slips = {
        tr("That is today's forecast. Use tomorrow's."): lambda city: _chance(city, "today") >= 50,
        tr("That is the chance itself. Compare it with 50."): _chance,
        tr("True and False are the wrong way round."): lambda city: _chance(city) < 50,
        tr("Every city that was tried gets {value}.", value=True): lambda city: True,
        tr("Every city that was tried gets {value}.", value=False): lambda city: False,
    }
    # The sample data comes first, as a student can look those figures up.
    judge_for(["Wuhan", "Cairo", "Tianjin", "Berlin", "南京", "Paris", "广州"], slips)
    edges = {"Wuhan": 49, "Cairo": 50, "Berlin": 51, "Tianjin": 0, "Paris": 100}
    with _tomorrows_rain(edges):
        judge_for(list(edges), {tr("Exactly 50% counts too."): lambda city: _chance(city) > 50})


def _chance(city: str, *day: str) -> Any:
    weather = trial().watcher.namespace.get("get_weather", get_weather)(city, *day)
    if not isinstance(weather, dict) or "rain_chance_percent" not in weather:
        raise Undecided(
            tr("This get_weather gives no rain_chance_percent. Import the lesson's again.")
        )
    return weather["rain_chance_percent"]


def _identical(got: object, wanted: object) -> bool:
    """1 is not True."""
    return type(got) is type(wanted) and got == wanted


def _about_rain(city: str) -> str:
    return tr(
        "In this check, tomorrow's chance of rain in {city} is {chance}%.",
        city=city,
        chance=_chance(city),
    )


@contextmanager
def _tomorrows_rain(chances: dict[str, int]) -> Iterator[None]:
    simulator = trial().kimi.state.simulator
    sample = simulator.weather
    by_latitude = {
        place["latitude"]: chance
        for city, chance in chances.items()
        for place in http.get(SEARCH_URL, params={"name": city}).json()["results"]
    }

    def changed(request: httpx2.Request) -> httpx2.Response:
        response = sample(request)
        body = response.json()
        days = body.get("daily", {}).get(_RAIN, [])
        if len(days) > 1:
            days[1] = by_latitude.get(body["latitude"], days[1])
        return httpx2.Response(response.status_code, json=body)

    with patch.object(simulator, "weather", changed):
        yield
