"""The words that the simulator knows, each with the tags of its meanings."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from ..open_meteo import cities

Tags = frozenset[str]  # Each meaning as "table.name", and its table as "table".

_FILES = ("grammar.toml", "topics.toml", "places.toml")
# Each ending, with what it replaced or doubled.
_ENDINGS = [
    *((ending, "") for ending in ("s", "es", "ed", "ing", "ting", "ning", "ping")),
    *(("ies", "y"), ("ed", "e"), ("ing", "e")),
]
_INFLECTED = {"weather", "unit", "action", "thing", "operator", "story", "time", "weekday", "glue"}
# No other word is within a slip or two of these.
_OFTEN_MISSPELT = (
    *("tomorrow", "weather", "umbrella", "temperature", "forecast"),
    *("fahrenheit", "celsius", "kilometres", "kilometers", "convert"),
)
_OTHER_WORDS = {"leather", "feather", "heather", "convent", "covert", "concert", "temperate"}
# The sample data has these, but they are also words, people or states. As for an unlisted name,
# the words around one must show that it is a town.
_NOT_SURELY_PLACES = {
    *("nice", "reading", "bath", "split", "male", "hull", "cork", "buffalo", "providence"),
    *("mecca", "bole", "guinea", "victoria", "charlotte", "madison", "alexandria", "hamilton"),
    *("columbus", "jordan", "chad", "ji'an", "lu'an", "anning", "hawaii"),
    *("东方", "安宁", "合作", "山南", "阿里", "同仁", "共和", "桃园", "比萨", "哥伦布"),
    *("海地", "海东", "马里", "多哥", "赫尔", "里尔"),  # Parts of others, as of 上海地铁.
}


def folded(text: str) -> str:
    """São Paulo and sao paulo are one entry."""
    if text.isascii():
        return text.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)).lower()


@cache
def entries() -> dict[str, Tags]:
    tags: defaultdict[str, set[str]] = defaultdict(set)
    sampled = (each for each in _of_sample_data() if each[0] not in _NOT_SURELY_PLACES)
    for entry, table, name in [*_written(), *sampled]:
        tags[entry] |= {table, f"{table}.{name}"}
        if re.search("什么|多少|哪|啥|怎|吗", entry) or (
            table != "talk" and re.match("how |what |is it ", entry)
        ):
            tags[entry] |= {"asks", "asks.any"}
    without_apostrophes = {entry.replace("'", ""): found for entry, found in tags.items()}
    return {entry: frozenset(found) for entry, found in (without_apostrophes | tags).items()}


def _written() -> Iterator[tuple[str, str, str]]:
    for file in _FILES:
        tables = tomllib.loads(Path(__file__).with_name(file).read_text("utf-8"))
        for table, meanings in tables.items():
            for name, words in meanings.items():
                for word in words.split():
                    yield word.replace("_", " "), table, name


def _of_sample_data() -> Iterator[tuple[str, str, str]]:
    for city in cities():
        for name in (city["name"], re.sub("(?<=..)市$", "", city["name_zh"])):
            yield folded(name), "place", "city"
        if city["country_code"] == "CN":
            yield city["name_zh"].removesuffix("市") + "市", "place", "city"
        for column in ("admin1", "admin1_zh", "country", "country_zh"):
            if name := re.sub("(?<=..)[省市州都]$", "", city[column]):
                yield folded(name), "place", "region"


def tags_of_english(word: str) -> Tags:
    """Of one folded word that is no entry itself: a form of one, or a sure misspelling."""
    known = entries()
    if word.endswith("'s"):
        return known.get(word[:-2]) or tags_of_english(word[:-2])
    for ending, restored in _ENDINGS:
        if word.endswith(ending) and len(word) > len(ending) + 2:
            tags = known.get(word.removesuffix(ending) + restored, frozenset())
            if kept := frozenset(tag for tag in tags if tag.partition(".")[0] in _INFLECTED):
                return kept
    for meant in unswapped(word) if len(word) > 3 else []:
        tags = known.get(meant) or known.get(meant.removesuffix("s"), frozenset())
        if tags & {"weather", "unit", "day"} and "glue" not in tags:
            return tags
    if len(word) > 5 and word not in _OTHER_WORDS:
        for meant in get_close_matches(word, _OFTEN_MISSPELT, n=1, cutoff=0.84):
            return known.get(meant) or tags_of_english(meant)
    return frozenset()


def unswapped(word: str) -> list[str]:
    """What it could be, had two letters after its first changed places."""
    return [word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(1, len(word) - 1)]
