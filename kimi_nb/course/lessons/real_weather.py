"""Checks for lesson 6."""

from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import httpx2

from ...catalogue import tr
from ...core.messages import Json
from ...core.text import sentences
from ...weather import FORECAST_URL
from ..checking import exercise
from ..isolation import trial
from ..judging import OneOf, attempt, differs, expect_error, has_fields, judge
from ..mistakes import Mistake, expect
from ..results import LessonTool

Service = Callable[[httpx2.Request], httpx2.Response]


@exercise
def best_place(answer: Any) -> None:
    def size(place: Json) -> int:
        return int(place.get("population", 0))

    def extreme(places: list[Json], pick: Callable[..., int] = max) -> OneOf:
        return OneOf(p for p in places if size(p) == pick(map(size, places))) or OneOf([None])

    town, city = {"name": "Yew", "population": 900}, {"name": "Oak", "population": 70_000}
    port, twin = {"name": "Ash", "population": 8_000}, {"name": "Elm", "population": 70_000}
    hut, village = {"name": "Fir", "population": 1}, {"name": "Box"}
    lists = [
        [town, city, port],
        [city, town],
        [town, hut, port],
        [village, town],
        [port, village],
        [village, hut],
        [],
        [town],
        [town, city, twin],
        [village, {"name": "Ivy"}],
    ]
    slips = {
        tr('Some places have no key "population". Use get, with a default.'): lambda places: [
            place["population"] for place in places
        ],
        tr("max raises on an empty list, unless it is given a default."): lambda p: max(
            p, key=size
        ),
        tr("That is the least populous place."): lambda places: extreme(places, min),
        tr("None is only for an empty list. A place with no population is still a place."): (
            lambda places: extreme([place for place in places if size(place)])
        ),
    }
    judge(answer, [(places,) for places in lists], extreme, slips)
    names = getattr(getattr(answer, "__code__", None), "co_names", ())
    expect("sorted" not in names, tr("The results are right. Now do it without sorting."))


@exercise
def safe_weather(answer: Any) -> None:
    tool = LessonTool(trial().watcher.namespace.get("get_weather"))
    simulator = trial().kimi.state.simulator
    for city in ("Kunming", "上海", "Qwertyville"):
        got = attempt(answer, city)
        if not any(has_fields(got, result) for result in tool.results({"city": city})):
            fact = differs(tool.run({"city": city}), got)
            raise Mistake(
                sentences(tr("While the service works, get_weather's result is wanted."), fact)
            )
    # Each has its own city, as an answer may remember the forecasts that it has had.
    cities = ["Wuhan", "Paris", "Cairo", "Berlin", "Sydney", "London"]
    for city, (situation, service) in zip(cities, _outages(simulator.weather).items(), strict=True):
        with patch.object(simulator, "weather", service):
            _expect_outage_reported(answer, tool, city, situation)


def _expect_outage_reported(answer: Any, tool: LessonTool, city: str, situation: str) -> None:
    try:
        got = attempt(answer, city)
    except httpx2.HTTPError as error:
        fact = tr(
            "{call} should have caught {kind}, which is an httpx2.HTTPError, but let it out.",
            call=trial().call,
            kind=type(error).__name__,
        )
        raise Mistake(sentences(situation, fact)) from error
    try:
        tool.run({"city": city})
    except httpx2.HTTPError:
        expect_error(got, situation)
    # Otherwise the student's own get_weather copes with this outage, and there is nothing to catch.


def _outages(working: Service) -> dict[str, Service]:
    def answering(status: int) -> Service:
        return lambda request: httpx2.Response(status, json={"error": True, "reason": "Not now"})

    def raising(kind: type[httpx2.HTTPError]) -> Service:
        def fail(request: httpx2.Request) -> httpx2.Response:
            raise kind("No reply")

        return fail

    def no_forecast(request: httpx2.Request) -> httpx2.Response:
        return (answering(500) if str(request.url).startswith(FORECAST_URL) else working)(request)

    return {
        tr("In this check, the service answered {status}.", status=503): answering(503),
        tr("In this check, the service answered {status}.", status=429): answering(429),
        tr("In this check, the service could not be reached."): raising(httpx2.ConnectError),
        tr("In this check, the service timed out."): raising(httpx2.ReadTimeout),
        tr("In this check, the service's reply was garbled."): raising(httpx2.DecodingError),
        tr("In this check, the search worked and the forecast failed."): no_forecast,
    }
