from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

import kimi_nb
from kimi_nb.simulator.open_meteo import cities
from kimi_nb.simulator.reading.names import with_names
from kimi_nb.simulator.reading.words import read
from kimi_nb.weather import describe_code, get_weather


def test_each_city_has_its_own_point_and_a_time_zone_that_fits():
    assert len({(city["latitude"], city["longitude"]) for city in cities()}) == len(cities())
    for city in cities():
        assert abs(float(city["latitude"])) < 75 and abs(float(city["longitude"])) < 180, city
        offset = datetime(2026, 1, 1, tzinfo=ZoneInfo(city["timezone"])).utcoffset()
        hours_from_the_sun = offset.total_seconds() / 3600 - float(city["longitude"]) / 15
        assert abs((hours_from_the_sun + 12) % 24 - 12) < 3, city


def test_the_weather_is_possible():
    for city in cities():
        for day in ("today", "tomorrow"):
            code, high, low, rain = map(int, city[day].split())
            assert describe_code(code) != "unknown" and -10 < low < high < 48, city
            assert 0 <= rain <= 100 and (rain >= 50) == (code > 50), city


@pytest.mark.parametrize(
    "columns", [("country", "country_zh"), ("country", "country_code"), ("admin1", "admin1_zh")]
)
def test_a_region_has_one_spelling(columns):
    first, second = columns
    pairs = {(city[first], city[second]) for city in cities() if city[first]}
    assert len(pairs) == len({one for one, _ in pairs}) == len({other for _, other in pairs})


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("London", "London, England, United Kingdom"),
        ("London, Ontario", "London, Ontario, Canada"),
        ("Portland", "Portland, Oregon, United States"),
        ("Portland, ME", "Portland, Maine, United States"),
        ("Suzhou", "Suzhou, Jiangsu, China"),
        ("泰州", "泰州, 江苏, 中国"),
        ("奥克兰", "奥克兰, 新西兰"),
    ],
)
def test_a_name_finds_the_largest_unless_a_region_is_given(name, place):
    kimi_nb.offline()
    assert get_weather(name)["place"] == place


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("is it nice for reading in the park in leicester?", ["leicester"]),
        ("Will it rain in Nice?", ["Nice"]),
        ("Weather in Honolulu, Hawaii", ["Honolulu, Hawaii"]),
        ("明天去长治谈合作", ["长治"]),
        ("上海地铁", ["上海"]),
    ],
)
def test_an_everyday_word_is_a_place_only_where_it_stands_as_one(text, places):
    words = with_names(text, read(text))
    assert [word.value for word in words if word.has("spot")] == places
