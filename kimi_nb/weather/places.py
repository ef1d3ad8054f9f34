"""From what someone calls a place to one of the geocoder's results."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from ..core.messages import Json
from ..core.text import CHINESE, bare_name
from .regions import lies_in, state_codes

Search = Callable[[str], list[Json]]

PAGE = 20  # Results of one search.
# An exact name beats a longer one unless that place is far bigger: Bath is not Bathinda.
_EXACT_NAME_WEIGHT = 20
# Richmond, CA is in California, but London, CA is far more likely the one in Canada.
_STATE_WEIGHT = 10
_CITY_POPULATION = 100_000
_MAX_READINGS = 8  # Each costs a request or two.
_COMMA = re.compile("[,，]")
_SEPARATORS = re.compile(r"[\s,，、·/()（）]+")
_UNIT_ENDINGS = ("省", "市", "区", "县", "州", "国")


@dataclass(frozen=True)
class Found:
    place: Json
    note: str = ""  # Says so if this may not be the place that was meant.


@dataclass(frozen=True)
class _Reading:
    name: str
    regions: tuple[str, ...]


def is_chinese(text: str) -> bool:
    return bool(CHINESE.search(text))


def full_name(place: Json) -> str:
    names = (place.get(key) for key in ("name", "admin1", "country"))
    return ", ".join(dict.fromkeys(filter(None, names)))


def find(city: str, search: Search) -> Found | None:
    """Every word must be accounted for, so a region that does not fit is never just dropped."""
    search = cache(search)
    return _find(city, search) or _city_of_district(city, search)


def _find(city: str, search: Search) -> Found | None:
    name, *regions = [part.strip() for part in _COMMA.split(city)]
    written = _Reading(name, tuple(filter(None, regions)))
    chinese = is_chinese(city)
    if places := _matches(written, search, chinese):
        return _choose(places, written)
    for reading in islice(_other_readings(written, chinese), _MAX_READINGS):
        # The geocoder matches the start of a name, but West Virginia is not West Point, Virginia.
        places = [
            place
            for place in _matches(reading, search, chinese)
            if _is_called(place, reading.name) or place.get("population", 0) >= _CITY_POPULATION
        ]
        if places:
            return _choose(places, reading)
    return None


def _other_readings(written: _Reading, chinese: bool) -> Iterator[_Reading]:
    """Other ways to part the place's own name from its regions, the likeliest first."""
    every_word = _words(" ".join([written.name, *written.regions]))
    if chinese:
        yield from _chinese_readings("".join(every_word))
    words = _words(written.name)
    for cut in range(len(words) - 1, 0, -1):
        rest = words[cut + 1 :] if words[cut].lower() == "city" else words[cut:]
        regions = (" ".join(rest), *written.regions) if rest else written.regions
        yield _Reading(" ".join(words[:cut]), regions)
    for cut in range(1, len(every_word)):  # The largest unit first, as in Zhejiang Hangzhou.
        yield _Reading(" ".join(every_word[cut:]), (" ".join(every_word[:cut]),))


def _words(text: str) -> list[str]:
    return _SEPARATORS.sub(" ", text).split()


def _chinese_readings(text: str) -> Iterator[_Reading]:
    for cut in _cuts(text):
        name, regions = text[cut:], (text[:cut],)
        yield _Reading(name, regions)
        if len(name) > 2 and name.endswith(("区", "县", "都")):
            yield _Reading(name[:-1], regions)


def _cuts(text: str) -> list[int]:
    """Where the last name of 浙江省杭州市 or 广东深圳 may start, the likeliest first."""
    cuts = range(2, len(text) - 1)  # A name has two characters or more.
    marked = [cut for cut in reversed(cuts) if text[:cut].endswith(_UNIT_ENDINGS)]
    return marked + [cut for cut in reversed(cuts) if cut not in marked]


def _city_of_district(city: str, search: Search) -> Found | None:
    """The geocoder lacks many districts, and the weather of their city is near enough."""
    text = "".join(_words(city))
    if not text.endswith("区"):
        return None
    for cut in _cuts(text)[:3]:
        found = None if text[:cut].endswith(("省", "国")) else _find(text[:cut], search)
        if found and found.place.get("population", 0) >= _CITY_POPULATION:
            return Found(found.place, f"未找到{text[cut:]}，这是{found.place['name']}的天气。")
    return None


def _matches(reading: _Reading, search: Search, chinese: bool) -> list[Json]:
    def inside(places: list[Json]) -> list[Json]:
        return [each for each in places if all(lies_in(each, part) for part in reading.regions)]

    # Searching for 北京 alone can give only villages; the capital is listed as 北京市.
    stem = reading.name.removesuffix("市")
    names = [stem, f"{stem}市"] if chinese else [reading.name]
    places = inside([place for name in names for place in search(name)])
    if not places and reading.regions and len(search(names[0])) == PAGE:
        # Larger namesakes filled the page. After a comma, the geocoder takes one region.
        return inside(search(f"{names[0]}, {reading.regions[0]}"))
    return places


def _is_called(place: Json, name: str) -> bool:
    return _bare(place["name"]) == _bare(name)


def _bare(name: str) -> str:
    return bare_name(name).removesuffix("市").removesuffix("省")


def _choose(places: list[Json], reading: _Reading) -> Found:
    def weight(place: Json) -> float:
        weight = float(place.get("population", 1))
        if _is_called(place, reading.name):
            weight *= _EXACT_NAME_WEIGHT
            if state_codes(place) & set(map(bare_name, reading.regions)):
                weight *= _STATE_WEIGHT
        return weight

    best = max(places, key=weight)
    abroad = [
        place
        for place in places
        if _is_called(place, reading.name) and place.get("country_code") != best.get("country_code")
    ]
    if reading.regions and abroad:  # CA, WA and Georgia each name two regions.
        other = full_name(max(abroad, key=weight))
        return Found(best, f"The name also fits {other}. If that was meant, ask for it in full.")
    return Found(best)
