"""The course's finished tool, on Open-Meteo (open-meteo.com; data under CC BY 4.0)."""

from functools import partial
from typing import Any, Literal

import httpx2

from ..catalogue import Speaker
from ..core.messages import Json
from ..service import network
from ..service.proxies import proxy_for
from ..service.route import Route, StandIn, default_route, tool_route
from . import places

__all__ = ["FORECAST_URL", "SEARCH_URL", "describe_code", "get_weather", "http"]

SEARCH_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"
CREDIT = "Weather data by Open-Meteo.com (https://open-meteo.com/), CC BY 4.0"

_DAILY = (
    "weather_code",
    "temperature_2m_max",
    "temperature_2m_min",
    "precipitation_probability_max",
)
_DAYS = ("today", "tomorrow")
_WMO_CODES = {
    (0,): ("clear", "晴"),
    (1,): ("mostly clear", "晴间多云"),
    (2,): ("partly cloudy", "多云"),
    (3,): ("overcast", "阴"),
    (45, 48): ("fog", "雾"),
    (51, 53, 55): ("drizzle", "毛毛雨"),
    (56, 57, 66, 67): ("freezing rain", "冻雨"),
    (61,): ("light rain", "小雨"),
    (63,): ("moderate rain", "中雨"),
    (65,): ("heavy rain", "大雨"),
    (71, 73, 75, 77): ("snow", "雪"),
    (80, 81, 82): ("rain showers", "阵雨"),
    (85, 86): ("snow showers", "阵雪"),
    (95,): ("thunderstorm", "雷雨"),
    (96, 99): ("thunderstorm with hail", "雷雨伴冰雹"),
}


def _route() -> Route:
    return tool_route.get() or default_route.get()


def _stand_in() -> StandIn | None:
    return None if _route().settings.real_weather else _route().simulator


def _ask_open_meteo(request: httpx2.Request) -> httpx2.Response:
    return network.send(request)


class _WeatherTransport(httpx2.BaseTransport):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        stand_in, recording = _stand_in(), _route().recording
        send = stand_in.weather if stand_in else _ask_open_meteo
        return recording.weather(request, send, bool(stand_in)) if recording else send(request)


http = httpx2.Client(transport=_WeatherTransport(), timeout=10)


def describe_code(code: int | None, language: str = "en") -> str:
    """A WMO weather code in words, in "en" or "zh"."""
    known = (words for codes, words in _WMO_CODES.items() if code in codes)
    english, chinese = next(known, ("unknown", "未知"))
    return chinese if language == "zh" else english


def get_weather(city: str, day: Literal["today", "tomorrow"] = "tomorrow") -> Json:
    """Today's or tomorrow's weather in one city. Use it for rain, temperature and umbrellas.

    Args:
        city: A city name, such as Beijing, 上海 or "Portland, Maine".
        day: In the city's own time zone.
    """
    if day not in _DAYS:
        say = Speaker("zh" if places.is_chinese(f"{city}{day}") else "en")
        return {"error": say("day must be 'today' or 'tomorrow'.")}
    language = "zh" if places.is_chinese(city) else "en"
    try:
        found = places.find(city, partial(_search, language=language))
        if not found:
            return _unknown(city, Speaker(language))
        forecast = _forecast(found.place, day, language)
        return forecast | {"note": found.note} if found.note else forecast
    except httpx2.HTTPStatusError as error:
        cause = f"it answered {error.response.status_code}"
    except httpx2.RequestError as error:
        proxy = proxy_for(httpx2.URL(SEARCH_URL))
        through = f" through {proxy}" if proxy else ""
        cause = f"it cannot be reached{through} ({type(error).__name__})"
    except (ValueError, LookupError, TypeError, AttributeError):
        cause = "its reply could not be read"
    return {"error": f"Open-Meteo is not available: {cause}. Try again later."}


vars(get_weather)["kimi_parallel"] = True


def _get(url: str, **params: Any) -> Any:
    return http.get(url, params=params).raise_for_status().json()


def _unknown(city: str, say: Speaker) -> Json:
    if stand_in := _stand_in():
        error = say(
            "{city} is not among the {count} cities of the sample data. "
            "For any city, set `kimi_nb.settings.real_weather = True`.",
            city=city,
            count=stand_in.city_count,
        )
    else:
        error = say(
            "No place called {city} was found. Check the spelling, or try a nearby city.", city=city
        )
    return {"error": error}


def _search(name: str, language: str) -> list[Json]:
    reply = _get(SEARCH_URL, name=name, count=places.PAGE, language=language)
    return list(reply.get("results", []))


def _forecast(place: Json, day: str, language: str) -> Json:
    reply = _get(
        FORECAST_URL,
        latitude=place["latitude"],
        longitude=place["longitude"],
        daily=",".join(_DAILY),
        timezone="auto",
        forecast_days=2,
    )
    code, high, low, rain = (reply["daily"][name][_DAYS.index(day)] for name in _DAILY)
    return {
        "place": places.full_name(place),
        "day": day,
        "date": reply["daily"]["time"][_DAYS.index(day)],
        "conditions": describe_code(code, language),
        "low_c": low,
        "high_c": high,
        "rain_chance_percent": rain,
        "source": reply.get("sample", CREDIT),
    }
