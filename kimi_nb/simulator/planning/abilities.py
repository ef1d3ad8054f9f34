"""What a tool is for and what it takes, from its name, descriptions and schema alone."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from pydantic_core import from_json, to_json

from ...core.messages import Json
from ..reading.words import Word, at, read

_READ_CHARS = 400
_CURRENCIES = ("CNY", "USD", "EUR", "GBP", "JPY", "HKD", "KRW", "INR")
_MEASURES = ("weather", "unit", "thing", "operator")


@dataclass(frozen=True)
class Parameter:
    name: str
    role: str  # What fills it: see `_role`.
    type: str
    is_required: bool
    options: tuple[Any, ...]
    unit: str
    words: tuple[Word, ...]  # Of its name.
    keys: frozenset[str]  # Of its name and description.

    def has(self, *tags: str) -> bool:
        return any(word.has(*tags) for word in self.words)


@dataclass(frozen=True, eq=False)
class Ability:
    name: str
    parameters: tuple[Parameter, ...]
    title: tuple[Word, ...]  # The telling words of its name.
    cues: frozenset[str]  # The keys of words that call for it.
    keys: frozenset[str]  # The keys of words that it accounts for.
    days: frozenset[str]  # Those that its name or description speaks of.
    is_weather: bool
    target: str  # The unit that it converts its one number to.

    def taking(self, *roles: str) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.role in roles]

    @property
    def acts(self) -> bool:
        """It changes something, and does not only look it up."""
        doing = ("action", "thing.timer", "thing.alarm", "thing.remind", "thing.light")
        verbs = [word for word in self.title if not word.has("operator")]
        return bool(self.taking("recipient")) or any(word.has(*doing) for word in verbs[:1])

    @property
    def source(self) -> str:
        return self.taking("number")[0].unit if self.target else ""


def ability_of(function: Json) -> Ability:
    return _ability(to_json(function))


@lru_cache(maxsize=2048)
def _ability(text: bytes) -> Ability:
    function = from_json(text)
    name, description = words_of_name(function["name"]), _of_text(function.get("description"))
    schema = function.get("parameters") or {}
    properties = {key: _plain(value) for key, value in schema.get("properties", {}).items()}
    is_weather = _is_weather(name, description, properties)
    numbers = [key for key, value in properties.items() if _type(value) in ("number", "integer")]
    units = _units([*name, *description]) if len(numbers) == 1 else []
    target = target_unit(name) or target_unit(description) if units else ""
    others = [unit for unit in units if unit != target]
    implied = others[0] if len(others) == 1 and target else ""
    parameters = [
        _parameter(key, value, key in schema.get("required", []), implied)
        for key, value in properties.items()
    ]
    if is_weather:
        parameters = _with_a_place(parameters)
    source = next((each.unit for each in parameters if each.role == "number"), "")
    converts = any(word.has("thing.convert") for word in (*name, *description))
    if converts and not target and source and len(set(units) - {source}) == 1:
        [target] = set(units) - {source}
    options = [word for each in parameters for o in each.options for word in words_of_name(str(o))]
    cues = _keys([*name, *description, *options]) | {f"in.{p.unit}" for p in parameters if p.unit}
    cues |= {f"#{word.text}" for word in name if word.has("number")}  # As in read_sensor_5.
    if any("currency" in each.name for each in parameters):
        cues |= {f"{table}.{code}" for code in _CURRENCIES for table in ("in", "unit")}
    return Ability(
        function["name"],
        tuple(parameters),
        title=tuple(w for w in name if w.keys and (w.has(*_MEASURES) or not w.has("glue"))),
        cues=cues,
        keys=cues.union(_characters(description), *(parameter.keys for parameter in parameters)),
        days=frozenset(day_of(word) for word in (*name, *description) if word.has("day")),
        is_weather=is_weather,
        target=target if source and source != target else "",
    )


def words_of_name(name: str) -> tuple[Word, ...]:
    return read(re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])|(?<=[a-z])2(?=[a-z])", " ", name).lower())


def _of_text(text: object) -> tuple[Word, ...]:
    return read(str(text or "")[:_READ_CHARS])


def _keys(words: list[Word]) -> frozenset[str]:
    telling = [word for word in words if not word.has("place", "day", "weekday", "thing.convert")]
    plain = [word for word in telling if word.has("glue")]
    keys = frozenset().union(*(word.keys for word in telling if word not in plain))
    keys -= {"weather.general"}  # An air quality forecast is not the weather.
    # "Check" and "each" have meanings of their own only in a question.
    return keys | {key for word in plain for key in word.keys if key.startswith("operator")}


def _characters(words: tuple[Word, ...]) -> set[str]:
    """A lone Chinese character means too little to call for a tool, but may be its own."""
    return {f"#{word.text}" for word in words if word.is_chinese and not word.tags}


def day_of(word: Word) -> str:
    return "today" if word.has("day.now") else word.sense("day")


def _plain(schema: Json) -> Json:
    """An optional value, as its own type."""
    branches = [each for each in schema.get("anyOf", []) if each.get("type") != "null"]
    return schema | branches[0] if branches else schema


def _type(schema: Json) -> str:
    kinds = schema.get("type", "string")
    return kinds if isinstance(kinds, str) else next((k for k in kinds if k != "null"), "null")


def _units(words: list[Word]) -> list[str]:
    units = (word.sense("unit") for word in words if not word.has("unit.degree"))
    return list(dict.fromkeys(filter(None, units)))


def target_unit(words: tuple[Word, ...]) -> str:
    for index, word in enumerate(words):
        if word.reads("to into") or (word.is_chinese and word.text[-1] in "成为转"):
            for later in (at(words, index + 1), at(words, index + 2)):
                if later.has("unit") and not later.has("unit.degree"):
                    return later.sense("unit")
    return ""


def _is_weather(name: tuple[Word, ...], description: tuple[Word, ...], properties: Json) -> bool:
    """It tells the weather of a place. "The air quality forecast" is something else."""
    if any(word.text in ("weather", "tianqi") for word in name):
        return True
    has_place = any(
        key.startswith("lat") or any(word.has("parameter.place") for word in words_of_name(key))
        for key in properties
    )
    is_text = [_type(schema) for schema in properties.values()][:1] == ["string"]
    topics = [w for w in (*name, *description) if w.has("weather", "thing") and not w.has("glue")]
    return (has_place or is_text) and bool(topics) and not topics[0].has("thing")


def _parameter(name: str, schema: Json, is_required: bool, implied_unit: str) -> Parameter:
    words, described = words_of_name(name), _of_text(schema.get("description"))
    options = tuple(option for option in schema.get("enum", []) if option is not None)
    role = _role(name, schema, words, described, options)
    # A lone letter such as m or k is a variable.
    own = _units([*words] if len(name) > 1 or name in "cf" else []) or _units([*described])
    unit = (own[0] if own else implied_unit) if role in ("number", "numbers") else ""
    keys = _keys([*words, *described]).union(_characters(described), *(word.keys for word in words))
    return Parameter(name, role, _type(schema), is_required, options, unit, words, keys)


def _role(
    name: str,
    schema: Json,
    words: tuple[Word, ...],
    described: tuple[Word, ...],
    options: tuple[Any, ...],
) -> str:
    kind = _type(schema)

    def named(*tags: str) -> bool:
        return any(word.has(*tags) for word in words)

    def opens_with(*tags: str) -> bool:
        return any(word.has(*tags) for word in described[:4])

    if options:
        days = [any(word.has("day") for word in words_of_name(str(option))) for option in options]
        is_weekday = any(word.has("weekday") for word in words_of_name(str(options[0])))
        return "day" if any(days) else "weekday" if is_weekday else "option"
    if re.fullmatch("lat(itude)?|lon(gitude)?|lng", name):
        return "latitude" if name[1] == "a" else "longitude"
    if kind in ("number", "integer"):
        return "number"
    if kind == "array":
        numeric = _type(schema.get("items", {})) in ("number", "integer")
        return "numbers" if numeric else "places" if named("parameter.place") else "other"
    if kind != "string":
        return "switch" if kind == "boolean" and name in ("on", "is_on", "state") else "other"
    if named("parameter.place") or opens_with("parameter.place"):
        return "place"
    if named("parameter.weekday") or any(w.has("parameter.weekday", "weekday") for w in described):
        return "weekday"
    if named("thing.date") or schema.get("format") == "date":
        return "date"
    if named("parameter.day"):
        return "day"
    if re.search("currency|unit|lang", name) or opens_with("thing.exchange", "language"):
        return "measure"
    if re.fullmatch("origin|destination|start|end", name):
        return "place"
    if named("parameter.recipient"):
        return "recipient"
    if name.startswith("expr"):
        return "expression"
    return "text" if named("parameter.text") else "name"


def _with_a_place(parameters: list[Parameter]) -> list[Parameter]:
    """Whatever a weather tool calls its only text, that is the place."""
    names = [parameter for parameter in parameters if parameter.role in ("name", "recipient")]
    if len(names) != 1 or any(p.role in ("place", "places", "latitude") for p in parameters):
        return parameters
    place = replace(names[0], role="place")
    return [place if parameter is names[0] else parameter for parameter in parameters]
