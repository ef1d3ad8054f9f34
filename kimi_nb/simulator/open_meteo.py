"""A stand-in for Open-Meteo, with made-up, fixed weather in the service's own shape."""

import csv
from collections import defaultdict
from functools import cache
from importlib.resources import files
from math import dist

import httpx2

from ..core.messages import Json
from ..core.text import bare_name

LABEL = "Made-up sample data, not a real forecast"
DAILY = (
    "weather_code",
    "temperature_2m_max",
    "temperature_2m_min",
    "precipitation_probability_max",
)
DATES = ("2026-06-01", "2026-06-02")
_NEAR_DEGREES = 0.5

Place = dict[str, str]  # A row of cities.csv. `today` and `tomorrow` hold the DAILY values.


@cache
def _places() -> list[Place]:
    """As on the real service, two villages called 北京 come before the capital."""
    text = files("kimi_nb.simulator").joinpath("cities.csv").read_text("utf-8")
    return list(csv.DictReader(text.splitlines()))


@cache
def cities() -> list[Place]:
    """The largest first, so that the first of a name is the one most likely meant."""
    counted = (place for place in _places() if place["population"])
    return sorted(counted, key=lambda city: -int(city["population"]))


@cache
def _by_name(suffix: str) -> dict[str, list[Place]]:
    """English names are found in either language, and Chinese ones only in Chinese."""
    named = defaultdict(list)
    for place in _places():
        if place["population"]:
            named[bare_name(place["name"])].append(place)
        if suffix:
            named[place["name_zh"]].append(place)
    return dict(named)


@cache
def _by_point() -> dict[tuple[float, float], Place]:
    return {(float(place["latitude"]), float(place["longitude"])): place for place in _places()}


def respond(request: httpx2.Request) -> httpx2.Response:
    answer = {"/v1/search": _search, "/v1/forecast": _forecast}.get(request.url.path)
    try:
        if answer is None:
            raise ValueError("The sample data has only /v1/search and /v1/forecast.")
        return httpx2.Response(200, json={**answer(request.url.params), "sample": LABEL})
    except ValueError as error:
        return httpx2.Response(400, json={"error": True, "reason": str(error)})


def _required(params: httpx2.QueryParams, name: str) -> str:
    if name not in params:
        raise ValueError(f"The parameter '{name}' is required.")
    return params[name]


def _search(params: httpx2.QueryParams) -> Json:
    name = bare_name(_required(params, "name"))
    suffix = "_zh" if params.get("language") == "zh" else ""
    results = []
    for place in _by_name(suffix).get(name, []):
        found: Json = {key: place[key + suffix] for key in ("name", "admin1", "country")}
        found |= {key: float(place[key]) for key in ("latitude", "longitude")}
        found |= {key: place[key] for key in ("country_code", "timezone")}
        found["population"] = int(place["population"] or 0)
        results.append({key: value for key, value in found.items() if value})
    return {"results": results[: int(params.get("count", 10))]} if results else {}


def _forecast(params: httpx2.QueryParams) -> Json:
    point = [float(_required(params, name)) for name in ("latitude", "longitude")]
    nearest = min(_by_point(), key=lambda other: dist(point, other))
    if dist(point, nearest) > _NEAR_DEGREES:
        raise ValueError("The sample data has no city near this latitude and longitude.")
    place = _by_point()[nearest]
    wanted = ",".join(params.get_list("daily")).split(",")
    if not set(wanted) <= set(DAILY):
        raise ValueError(f"In the sample data, 'daily' takes only {', '.join(DAILY)}.")
    count = int(params.get("forecast_days", len(DATES)))
    days = [place[day].split() for day in ("today", "tomorrow")][:count]
    zone = params.get("timezone", "GMT")
    return {
        "latitude": float(place["latitude"]),
        "longitude": float(place["longitude"]),
        "timezone": place["timezone"] if zone == "auto" else zone,
        "daily": {"time": DATES[:count]}
        | {name: [int(day[DAILY.index(name)]) for day in days] for name in wanted},
    }
