"""Picking tools from the schemas offered, and filling in their arguments."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from ..core.messages import Json
from ..tools import search
from .questions import BY_NAME, WEATHER, Question

# Enough for a Chinese question to find a tool that is described in English.
_GLOSSARY = {
    "空气": "air quality",
    "华氏": "fahrenheit",
    "摄氏": "celsius",
    "换算|转换|换成": "convert",
    "发送|发给|发个|发条|发一|通知": "send",
    "消息|短信": "message",
    "邮件": "email",
    "删除|删掉": "delete",
    "文件": "file",
    "几点|时间": "time",
    "加上?": "add",
    "乘以?": "multiply",
    "计算": "calculate",
    "提醒": "remind reminder",
    "人口": "population",
    "日出": "sunrise",
    "汇率": "exchange rate",
    r"\bplus\b|\d\s*\+\s*\d": "add calculate",
    r"\btimes\b|\d\s*[*×]\s*\d": "multiply calculate",
}
_UNSPECIFIC = frozenset(
    search.keywords("today tomorrow city need will 今天 明天 城市 一个 怎么 什么")
)
_CITY = re.compile(r"city|cities|location|place|town|where|城市|地点", re.IGNORECASE)
_DAY_WORDS = {"today": ("today", "今天"), "tomorrow": ("tomorrow", "明天")}
NUMBER = re.compile(r"(?<![\d.])-?\d+(?:\.\d+)?")
_QUOTED = re.compile(r'["“「]([^"”」]+)["”」]')
_RECIPIENT = re.compile(
    r"([\w.+-]+@[a-z\d.-]+[a-z])|\b(?i:to|tell|send|text|message|email) ([A-Z]\w+)"
    r"|给([\u4e00-\u9fff]{2})"
)


class Unfillable(Exception):
    """The question gives no value for this required parameter."""


def search_query(question: Question) -> str:
    extra = [words for term, words in _GLOSSARY.items() if re.search(term, question.topic)]
    weather = ["weather 天气"] if question.about_weather else []
    return " ".join([question.topic, *extra, *weather])


def is_weather_tool(function: Json) -> bool:
    return _weather_score(function) > 0


def _weather_score(function: Json) -> int:
    name = " ".join(re.findall("[A-Z]?[a-z]+", function["name"]))
    mentions = len(WEATHER.findall(function.get("description") or ""))
    named = bool(re.search("weather|forecast|tianqi", name, re.IGNORECASE))
    if not (named or _takes_place(function)):
        return 0
    return 100 * named + 10 * bool(WEATHER.search(name)) + mentions


def _takes_place(function: Json) -> bool:
    properties = function["parameters"].get("properties", {})
    texts = [f"{name} {schema.get('description', '')}" for name, schema in properties.items()]
    first_is_text = [schema.get("type") for schema in properties.values()][:1] == ["string"]
    return first_is_text or any(_CITY.search(text) or text.startswith("lat") for text in texts)


def wanted(question: Question, functions: list[Json]) -> list[Json]:
    """The tools that the question calls for, in the order to use them."""
    functions = [function for function in functions if function["name"] != search.NAME]
    asked = set(search.keywords(search_query(question))) - _UNSPECIFIC
    asked -= set(search.keywords(" ".join([*question.cities, "weather 天气"])))
    weather = max(functions, key=_weather_score, default=None)
    if not (weather and question.about_weather and is_weather_tool(weather)):
        weather = None
    if weather:
        asked -= search.weighted_keywords(weather).keys()
    others = [(f, search.weighted_keywords(f)) for f in functions if not is_weather_tool(f)]
    chosen = []
    while others:
        function, weights = max(others, key=lambda o: sum(o[1].get(word, 0) for word in asked))
        strong = [weights[word] for word in asked if weights.get(word, 0) > 1]
        if sum(strong) < 3:  # A word of its name, or two of its description.
            break
        chosen.append(function)
        asked -= weights.keys()
    if weather and (question.names_city or not chosen):
        chosen.insert(0, weather)
    return chosen


def arguments_for(function: Json, question: Question, known: str, forced: bool) -> list[Json]:
    """One set for each call. `known` is what earlier tools found, for a tool that builds on it."""
    parameters, required = _parameters(function), function["parameters"].get("required", [])
    calls: list[Json] = []
    for city, day in product(question.cities or [""], question.days or [""]):
        spoken = NUMBER.findall(question.text) or re.findall(r"(-?[\d.]+) °C", known)
        numbers, quotes = iter(spoken), iter(_QUOTED.findall(question.text))
        arguments: Json = {}
        for name, schema in parameters.items():
            needed = name in required
            value = _from_place_or_day(name, schema, question, city, day, needed)
            if value is None:
                value = _from_words(name, schema, question, numbers, quotes, known, needed)
            if value is None and needed:
                if not forced:
                    raise Unfillable(name)
                value = _placeholder(name, schema)
            if value is not None:
                arguments[name] = value
        if arguments not in calls:
            calls.append(arguments)
    return calls


def _parameters(function: Json) -> dict[str, Json]:
    """Each with a description, and with only the first branch of a union."""
    parameters = {
        name: {"description": schema.get("description", "")} | schema.get("anyOf", [schema])[0]
        for name, schema in function["parameters"].get("properties", {}).items()
    }
    texts = [s for s in parameters.values() if _kind(s) == "string" and "enum" not in s]
    placed = any(_is_place(name, s) or name.startswith("lat") for name, s in parameters.items())
    if texts and not placed and is_weather_tool(function):
        texts[0]["description"] = "city"  # Whatever it is called, it can only be the place.
    return parameters


def _kind(schema: Json) -> Any:
    kind = schema.get("type", "string")
    return kind[0] if isinstance(kind, list) else kind


def _is_place(name: str, schema: Json) -> bool:
    described = re.match(r"(?i)(?:an? |the |name of (?:a|the) )?city|城市", schema["description"])
    return bool(_CITY.search(name) or described) and _kind(schema) in ("string", "array")


def _from_place_or_day(
    name: str, schema: Json, question: Question, city: str, day: str, required: bool
) -> Any:
    if _is_place(name, schema) and city:
        return question.cities if _kind(schema) == "array" else city
    if re.fullmatch("lat(itude)?|lon(gitude)?|lng", name) and city.casefold() in BY_NAME:
        return float(BY_NAME[city.casefold()]["latitude" if name[1] == "a" else "longitude"])
    if re.search("day(?!s$)|date|when|日期|明天", f"{name} {schema.get('enum', '')}".strip()) and (
        day or required
    ):
        words = _DAY_WORDS[day or "tomorrow"]
        if _kind(schema) == "integer":
            return int(words[0] == "tomorrow")
        if "format" not in f"{schema}":
            return next((word for word in words if word in schema.get("enum", words)), None)
    return None


def _from_words(
    name: str,
    schema: Json,
    question: Question,
    numbers: Iterator[str],
    quotes: Iterator[str],
    known: str,
    required: bool,
) -> Any:
    text, kind = question.text, _kind(schema)
    if options := schema.get("enum"):
        words = search_query(question).lower()
        mentioned = [
            o
            for o in options
            if re.search(rf"(?<![a-z]){re.escape(str(o).lower())}(?![a-z])", words)
        ]
        return mentioned[-1] if mentioned else options[0] if required else None
    if not required or _is_place(name, schema) or re.match("lat|lon|lng", name):
        return None
    if kind in ("number", "integer"):
        number = next(numbers, None)
        return number and (float(number) if "." in number else int(number))
    if kind != "string":
        return False if kind == "boolean" else None
    if re.search("date", name):
        return next(iter(re.findall(r"\d{4}-\d\d-\d\d", text)), None)
    if re.search("^to$|recipient|address|contact|person|email", name):
        return next(("".join(groups) for groups in _RECIPIENT.findall(text)), None)
    if re.search("path|file", name) and (path := re.search(r"[\w/.-]+\.\w+", text, re.ASCII)):
        return path[0]
    if re.search("expr", name) and (sum_ := re.search(r"[\d(][\d\s.+*/()-]+[\d)]", text)):
        return sum_[0]
    free_text = re.search("text|message|body|content|query|question|subject|note", name)
    return next(quotes, None) or ((known or text) if free_text else None)


def _placeholder(name: str, schema: Json) -> Any:
    """With tool_choice "required" a model must call something, so it makes values up."""
    made_up: Json = {
        "string": "Beijing" if _is_place(name, schema) else "?",
        "array": [],
        "object": {},
    }
    return made_up.get(_kind(schema), 0)
