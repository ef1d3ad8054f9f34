"""The weather tool as the student's notebook has it, and whether a result came from it."""

import ast
import inspect
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..catalogue import tr
from ..core.messages import Json, text_of
from ..core.text import sentences
from ..weather import get_weather
from .history import inspect_history
from .isolation import trial
from .judging import has_fields
from .mistakes import Mistake, expect
from .replies import tool_call
from .showing import show

_EXAMPLES = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


class LessonTool:
    """The lessons invite changes to `get_weather` and `weather_tool`, so both are read afresh."""

    def __init__(self, function: Any = None) -> None:
        self._watcher = trial().watcher
        namespace = self._watcher.namespace
        self.name, self._place, self._others = _declared(namespace.get("weather_tool"))
        self.function = function or namespace.get(
            self.name, namespace.get("get_weather", get_weather)
        )
        self._watcher.tool = getattr(self.function, "__code__", None)
        self._has_run = False

    def calls(self, *cities: str, first: int = 0) -> list[Json]:
        return [
            tool_call(self.name, {self._place: city} | self._others, number)
            for number, city in enumerate(cities, first)
        ]

    def results(self, arguments: Json) -> Iterator[Any]:
        """What the tool gave the answer, as it may differ from run to run; then a fresh result."""
        self._has_run |= bool(self._watcher.runs)
        values = list(self._bind(arguments).arguments.values())
        yield from [run.result for run in self._watcher.runs if run.arguments == values]
        yield self.run(arguments)

    def run(self, arguments: Json) -> Any:
        bound = self._bind(arguments)
        with trial().aside():
            return self.function(*bound.args, **bound.kwargs)

    def _bind(self, arguments: Json) -> inspect.BoundArguments:
        signature = inspect.signature(self.function)
        try:
            bound = signature.bind(**arguments)
        except TypeError:  # The student renamed a parameter, and passes it by position.
            bound = signature.bind(*arguments.values())
        bound.apply_defaults()
        return bound

    @property
    def _never_ran(self) -> bool:
        """Known only of a plain function in the notebook. A cache or a process hides a run."""
        return (
            not self._has_run
            and self._watcher.is_on
            and inspect.isfunction(self.function)
            and self.function.__globals__ is self._watcher.namespace
        )

    def expect_results(self, asking: Json, results: list[Any]) -> None:
        """`results` must answer the calls of `asking`, in any order."""
        for result in results:
            if not isinstance(result, dict) or result.get("role") != "tool":
                raise Mistake(
                    tr(
                        'A result is a dict whose role is "tool". {call} gave {got}.',
                        call=trial().call,
                        got=show(result),
                    )
                )
        inspect_history([asking, *results])
        contents = {result["tool_call_id"]: text_of(result) for result in results}
        for call in asking["tool_calls"]:
            self._expect_content(call["function"]["arguments"], contents[call["id"]])

    def _expect_content(self, text: str, content: str) -> None:
        arguments = json.loads(text)
        if any(_conveys(content, result) for result in self.results(arguments)):
            expect(not self._never_ran, self._never_ran_hint())
            return
        wanted = json.dumps(self.run(arguments), ensure_ascii=False, default=str)
        fact = tr(
            "For the arguments {arguments}, content should be the tool's result, {wanted}. "
            "It is {got}.",
            arguments=text,
            wanted=show(wanted),
            got=show(content),
        )
        raise Mistake(sentences(self._cause(text, content), fact))

    def _cause(self, text: str, content: str) -> str:
        given = [value for run in self._watcher.runs for value in run.arguments]
        if text in given:
            return tr("The tool was given the JSON text itself. Read it with json.loads first.")
        if json.loads(text) in given:
            return tr("The tool was given the whole dict as one argument. Unpack it with **.")
        if _read(content) == json.loads(text):
            return tr("You sent the call's arguments back, in place of the tool's result.")
        return self._never_ran_hint() if self._never_ran else ""

    def _never_ran_hint(self) -> str:
        return tr("Your code never ran {tool}.", tool=self.name)


def _declared(tool: Any) -> tuple[str, str, Json]:
    """The tool's name, its parameter for the city, and a value for each other required one."""
    try:
        function = tool["function"]
        properties = function["parameters"]["properties"]
        place = "city" if "city" in properties else next(iter(properties))
        required = [name for name in function["parameters"].get("required", []) if name != place]
        return function["name"], place, {name: _example(properties[name]) for name in required}
    except (LookupError, TypeError, AttributeError, StopIteration):
        return "get_weather", "city", {}


def _example(schema: Json) -> Any:
    return schema["enum"][0] if "enum" in schema else _EXAMPLES.get(schema["type"], "tomorrow")


def _conveys(content: str, result: Any) -> bool:
    """Whether the model could read the whole result in this text."""
    escaped, readable = (json.dumps(result, ensure_ascii=e, default=str) for e in (True, False))
    if any(text and text in content for text in (escaped, readable, str(result))):
        return True
    return _holds(_read(content), json.loads(escaped))


def _read(content: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError):
            return parse(content)
    return content


def _holds(value: Any, result: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else ()
    return has_fields(value, result) or any(_holds(each, result) for each in inner)
