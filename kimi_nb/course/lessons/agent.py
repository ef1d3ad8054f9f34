"""Checks for lesson 10."""

import inspect
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from openai.types.chat import ChatCompletionChunk

from ...catalogue import tr
from ...core.messages import Json
from ...simulator.planning.abilities import target_unit
from ...simulator.reading.words import read
from ...tools.tool import Tool
from ..checking import exercise
from ..isolation import trial
from ..judging import has_fields, judge, near
from ..mistakes import Mistake, expect
from ..replies import MODEL
from .describing import expect_own_description

_KM_PER_MILE = 1.609


@exercise
def to_miles(answer: Any) -> None:
    close = near(relative=0.001, absolute=0.05)  # For 1.609344, or rounding to one place.

    def same(got: object, wanted: float) -> bool:
        if isinstance(got, str | dict):  # A model reads "6.2 miles" as well as 6.2.
            return any(close(float(n), wanted) for n in re.findall(r"-?\d+(?:\.\d+)?", str(got)))
        return close(got, wanted)

    slips = {
        tr("That turns miles into kilometres. Divide instead."): lambda km: km * _KM_PER_MILE,
        tr("// drops the fraction. Divide with /."): lambda km: km // _KM_PER_MILE,
    }
    cases = [(10,), (42.195,), (0.5,), (600.0,), (0,)]
    judge(answer, cases, lambda km: km / _KM_PER_MILE, slips, same)
    tool = _registered(answer)
    expect(tool.description, tr("Add a docstring: it becomes the tool's description."))
    for other in trial().kimi.state.tools.values():
        if other.name == "to_fahrenheit":
            expect_own_description(tool.description, other.name, other.description)
    expect(
        not _says_miles_to_km(tool.description),
        tr("The docstring tells the model that this turns miles into kilometres."),
    )
    expect(
        _takes(tool, 42.195) and not _takes(tool, "far"),
        tr(
            "The model should be told that km is any number, as by km: float. It is told {schema}.",
            schema=json.dumps(tool.parameters, ensure_ascii=False),
        ),
    )


def _says_miles_to_km(description: str) -> bool:
    words = read(description)
    units = [word.sense("unit") for word in words if word.has("unit")]
    converts = any(word.has("thing.convert") for word in words)
    return converts and units == ["miles", "km"] and target_unit(words) == "km"


def _registered(answer: Any) -> Tool:
    for tool in trial().kimi.state.tools.values():
        if inspect.unwrap(tool.function) == inspect.unwrap(answer):
            return tool
    raise Mistake(tr("The model cannot see this function yet. Put @kimi_nb.tool above it."))


def _takes(tool: Tool, value: object) -> bool:
    name = next(iter(tool.parameters.get("properties", {})), "km")
    try:
        tool.bind(json.dumps({name: value}))
    except ValueError:
        return False
    return True


@dataclass(repr=False)
class _Stream:
    """Like the SDK's, it can be read once. None stands for a chunk with no choices."""

    deltas: list[Json | None]
    _read: int = field(default=0, compare=False)

    def __repr__(self) -> str:
        parts = ("choices=[]" if each is None else f"delta={each}" for each in self.deltas)
        return f"Stream({', '.join(parts)})"

    def __iter__(self) -> Self:
        if self._read == len(self.deltas):
            raise Mistake(tr("A stream can be read only once. Join both fields in one loop."))
        return self

    def __next__(self) -> ChatCompletionChunk:
        if self._read == len(self.deltas):
            raise StopIteration
        delta = self.deltas[self._read]
        self._read += 1
        choice = {"index": 0, "delta": delta, "finish_reason": None if delta else "stop"}
        usage = {"prompt_tokens": 8, "completion_tokens": 9, "total_tokens": 17}
        head = {"id": "check", "object": "chat.completion.chunk", "created": 0, "model": MODEL}
        body = {"choices": [], "usage": usage} if delta is None else {"choices": [choice]}
        return ChatCompletionChunk.model_validate(head | body)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._read = len(self.deltas)


@exercise
def collect(answer: Any) -> None:
    def stream(thoughts: list[str], words: list[str], *ending: None) -> tuple[_Stream]:
        deltas: list[Json | None] = [{"role": "assistant", "content": ""}]
        deltas += [{"reasoning_content": piece} for piece in thoughts]
        deltas += [{"content": piece} for piece in words]
        return (_Stream([*deltas, {}, *ending]),)

    def message(given: _Stream, join: Callable[[list[str]], str] = "".join) -> Json:
        return {"role": "assistant"} | {
            key: join([delta[key] for delta in given.deltas if delta and delta.get(key)])
            for key in ("reasoning_content", "content")
        }

    def deltas(given: _Stream) -> list[Any]:
        return [chunk.choices[0].delta for chunk in _Stream(given.deltas) if chunk.choices]

    cases = [
        stream(["Clouds", " are", " due.", ""], ["Take", " it", " along."]),
        stream(["想", "想"], ["谢", "谢", "！"], None),
        stream([], ["One.", "\n", "\n", "Two. "], None),
        stream(["Cut", " short"], []),
    ]
    slips = {
        tr("The last chunk has no choices. Skip it."): lambda given: [
            chunk.choices[0] for chunk in _Stream(given.deltas)
        ],
        tr('A piece of text can be None. Use `or ""`.'): lambda given: [
            "" + delta.content for delta in deltas(given)
        ],
        tr("Not every delta has reasoning_content. Use getattr, with a default."): lambda given: [
            delta.reasoning_content for delta in deltas(given)
        ],
        tr("Only the last piece was kept. Add each piece to those before it."): lambda given: (
            message(given, lambda pieces: "".join(pieces[-1:]))
        ),
    }
    judge(answer, cases, message, slips, has_fields)
