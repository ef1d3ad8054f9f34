"""Checks for lesson 8."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from ...catalogue import tr
from ...core.messages import Json
from ...core.text import sentences
from ...weather import get_weather
from ..checking import exercise
from ..isolation import trial
from ..judging import attempt, differs, expect_error, has_fields, judge
from ..mistakes import Mistake, expect
from ..results import LessonTool

_SEOUL = '{"city": "Seoul"}'
_ARGUMENTS = [
    '{"city": "Seoul", "day": "today"}',
    '{"city": "武汉"}',
    '{"day": "tomorrow", "city": "Paris"}',
    '{"city": "Qwertyville"}',
    '{"city": "Seoul"',
    '{"city": 7}',
    '{"city": "Seoul", "admin": true}',
    '{"city": "Seoul", "day": "Friday"}',
    "{}",
    '["Seoul"]',
    "null",
    "",
]


class _WeatherArguments(BaseModel, extra="forbid"):
    city: str
    day: Literal["today", "tomorrow"] = "tomorrow"


@exercise
def checked_call(answer: Any) -> None:
    allowed = trial().watcher.namespace.get("ALLOWED", {"get_weather": None})
    function, model = _weather_entry(allowed)
    tool = LessonTool(function)
    for arguments in _ARGUMENTS if "get_weather" in allowed else []:
        try:
            checked = model.model_validate_json(arguments).model_dump()
        except ValidationError:
            _expect_refusal(answer, "get_weather", arguments, tr("These arguments are not valid."))
            continue
        got = attempt(answer, "get_weather", arguments)
        if not any(has_fields(got, result) for result in tool.results(checked)):
            raise Mistake(differs(tool.run(checked), got))
    for name in ("erase_disk", "get_weather", "get_weather_2", "weather", "dict", ""):
        if name not in allowed:
            _expect_refusal(answer, name, _SEOUL, tr("This name is not in ALLOWED."))


def _weather_entry(allowed: Any) -> tuple[Callable[..., Any], type[BaseModel]]:
    """The student's own function and rules, which they may have changed."""
    match allowed:
        case {"get_weather": [function, model]}:
            return function, model
    namespace = trial().watcher.namespace
    return namespace.get("get_weather", get_weather), namespace.get(
        "WeatherArguments", _WeatherArguments
    )


def _expect_refusal(answer: Any, name: str, arguments: str, situation: str) -> None:
    expect_error(attempt(answer, name, arguments), situation)
    ran = tr("{call} ran the tool all the same. Check first.", call=trial().call)
    expect(not trial().watcher.runs, sentences(situation, ran))


@exercise
def redact(answer: Any) -> None:
    words = sorted(trial().watcher.namespace.get("SECRET_WORDS", ("key", "token", "password")))

    def is_secret(name: str) -> bool:
        return any(word.lower() in name.lower() for word in words)

    def hidden(given: Json, test: Callable[[str], bool] = is_secret, depth: int = 99) -> Json:
        def shown(value: Any) -> Any:
            return hidden(value, test, depth - 1) if depth and isinstance(value, dict) else value

        return {name: "***" if test(name) else shown(value) for name, value in given.items()}

    cases: list[Json] = [{"city": "Lima", "seats": 2}, {}]
    for word in words:
        cases += [
            {"city": "Lima", word: "s3cret"},
            {word.upper(): "s3cret", "note": f"my {word}", word[:-1]: "kept"},
            {f"old_{word}": 1234, f"{word}2": None, f"my{word.title()}Here": ""},
            {"to": {word: "s3cret", "stops": ["a", "b"], "paid": False}, "tip": None},
            {"a": {"b": {"c": {"d": {f"X-{word.title()}": "s3cret", "e": {}}}}}},
            {word: {"id": 7}, f"{word}s": ["s3cret"]},
        ]
    slips = {
        tr("A name may be in any case."): partial(
            hidden, test=lambda name: any(word in name for word in words)
        ),
        tr("A name need only contain the word, not equal it."): partial(
            hidden, test=lambda name: name.lower() in words
        ),
        tr("Secrets in inner dicts got through."): partial(hidden, depth=0),
        tr("Secrets below the second level got through."): partial(hidden, depth=1),
    }
    judge(answer, [(case,) for case in cases], hidden, slips)
