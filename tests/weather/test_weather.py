import socket
from urllib.parse import parse_qs, urlsplit

import pytest
from support.service import Reply, plain

import kimi_nb
from kimi_nb import weather
from kimi_nb.simulator import open_meteo as sample
from kimi_nb.tools.tool import make_tool
from kimi_nb.weather import get_weather

DAILY = {
    "time": ["2027-01-01", "2027-01-02"],
    "weather_code": [0, 73],
    "temperature_2m_max": [3.5, -1.0],
    "temperature_2m_min": [-4, -7.5],
    "precipitation_probability_max": [0, None],
}


@pytest.fixture
def open_meteo(service, monkeypatch):
    monkeypatch.setattr(weather, "SEARCH_URL", f"{service.url}/search")
    monkeypatch.setattr(weather, "FORECAST_URL", f"{service.url}/forecast")
    return service


def place(name, latitude, **more):
    return {"name": name, "latitude": latitude, "longitude": 1, **more}


def query(request):
    return {name: value for name, [value] in parse_qs(urlsplit(request.path).query).items()}


def test_the_right_beijing_in_its_own_time_zone_with_credit(open_meteo):
    open_meteo.will(
        plain({"results": [place("北京", 30, admin1="重庆市")]}),
        plain(
            {"results": [place("北京市", 39.9, admin1="北京市", country="中国", population=10**7)]}
        ),
        plain({"daily": DAILY}),
    )
    result = get_weather("北京")
    first, second, forecast = map(query, open_meteo.requests)
    assert (first["name"], second["name"], first["language"]) == ("北京", "北京市", "zh")
    assert (forecast["latitude"], forecast["timezone"]) == ("39.9", "auto")
    assert result == {
        "place": "北京市, 中国",
        "day": "tomorrow",
        "date": "2027-01-02",
        "conditions": "雪",
        "low_c": -7.5,
        "high_c": -1.0,
        "rain_chance_percent": None,
        "source": "Weather data by Open-Meteo.com (https://open-meteo.com/), CC BY 4.0",
    }
    assert all("authorization" not in request.headers for request in open_meteo.requests)


@pytest.mark.parametrize(
    ("city", "found"),
    [("Bath", "Bath, England"), ("Bath, Maine", "Bath, Maine"), ("bath, UK", "Bath, England")],
)
def test_choosing_among_places(open_meteo, city, found):
    results = [
        place("Bathinda", 1, population=280_000),
        place("Bath", 2, admin1="Maine", population=8000),
        place("Bath", 3, admin1="England", country_code="GB", population=100_000),
    ]
    open_meteo.will(plain({"results": results}), plain({"daily": DAILY}))
    result = get_weather(city, "today")
    assert (result["place"], result["date"]) == (found, "2027-01-01")


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (plain({}), "No place called Nowhere"),
        (plain({"error": True, "reason": "Too many"}, 429), "answered 429"),
        (Reply([b"<html>"], 200, {}), "could not be read"),
    ],
)
def test_problems_are_results(open_meteo, reply, error):
    open_meteo.will(reply)
    assert error in get_weather("Nowhere")["error"]


def test_an_outage_is_a_result(monkeypatch):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setattr(weather, "SEARCH_URL", f"http://127.0.0.1:{reserved.getsockname()[1]}")
        assert "cannot be reached" in get_weather("Oslo")["error"]


def test_sample_data_is_labelled_and_agrees_in_both_languages(open_meteo):
    kimi_nb.offline()
    assert len(sample.cities()) >= 800 and make_tool(get_weather).parallel
    for city in sample.cities()[::10]:
        english, chinese = (
            get_weather(f"{city['name']}, {city['admin1']}"),
            get_weather(f"{city['name_zh'].removesuffix('市')}, {city['admin1_zh']}"),
        )
        assert english["high_c"] == chinese["high_c"] == int(city["tomorrow"].split()[1])
        assert "Made-up" in english["source"]
    assert "sample data" in get_weather("Atlantis")["error"] and not open_meteo.requests
    kimi_nb.settings.real_weather = True
    get_weather("Oslo")
    assert open_meteo.requests
