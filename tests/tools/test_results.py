import asyncio
import dataclasses
import itertools
import json
import tracemalloc
from collections import OrderedDict, deque
from collections.abc import Iterable
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pydantic
import pytest
from pydantic import BaseModel, Field, SecretStr, computed_field, field_serializer
from support.service import calls

import kimi_nb
from kimi_nb.tools.results import result_of


@dataclasses.dataclass(frozen=True)
class Box:
    item: object
    pin: str = dataclasses.field(default="hidden", repr=False)


@pydantic.dataclasses.dataclass
class Checked:
    item: int = 1
    pin: str = Field("hidden", repr=False)


class Person(BaseModel):
    name: str = Field("Lin", serialization_alias="姓名")


class Member(Person):
    private: str = "hidden"


class Account(BaseModel):
    owner: Person = Member()
    card: str = "1234 hidden"
    pin: str = Field("hidden", repr=False)
    word: SecretStr = SecretStr("hidden")
    rows: Iterable[int] | None = None
    boxes: list[Box] = []

    @field_serializer("card", when_used="json")
    def masked(self, card):
        return card[:4]

    @computed_field(repr=False)
    @property
    def derived(self) -> str:
        return self.pin


def cycle():
    rows = [1]
    rows.append(rows)
    return rows


ACCOUNT = {"owner": {"姓名": "Lin"}, "card": "1234", "word": "*" * 10, "rows": None, "boxes": []}


@pytest.mark.parametrize(
    ("value", "read"),
    [
        (Box(1), {"item": 1}),
        (Checked(), {"item": 1}),
        (
            {"a": [(Box(Box(2)),)], 3: {Box(3)}},
            {"a": [[{"item": {"item": 2}}]], "3": [{"item": 3}]},
        ),
        (map(Box, [1]), [{"item": 1}]),
        (Account(), ACCOUNT),
        (Account(rows=iter([1]), boxes=[Box(1)]), ACCOUNT | {"rows": [1], "boxes": [{"item": 1}]}),
        (np.array([Box(1)]), [{"item": 1}]),
        (np.datetime64("2026-01-02T03:04:05", "ns"), "2026-01-02T03:04:05.000000000"),
        (np.array([["2026-01-02", "NaT"]], "datetime64[D]"), [["2026-01-02", "NaT"]]),
        ({np.datetime64("2026-01-02"): np.int64(1)}, {"2026-01-02": 1}),
        (np.timedelta64(90, "m"), "90 minutes"),
        (np.array([(1, "2026")], "i4,datetime64[Y]"), [[1, "2026"]]),
        (pd.to_datetime(["2026-01-02"]), ["2026-01-02T00:00:00"]),
        ([pd.NaT, pd.NA, pd.Timestamp("2026-01-02")], ["NaT", "<NA>", "2026-01-02T00:00:00"]),
        ([date(2026, 1, 2), Decimal("1.10"), float("nan")], ["2026-01-02", "1.10", "NaN"]),
        (OrderedDict(b=deque([1]), a={"x": 2}.values()), {"b": [1], "a": [2]}),
        (cycle(), [1, "[It holds itself, or is nested too deeply.]"]),
        (object(), "<a object, which has no text or JSON form>"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_the_model_reads(value, read):
    result = result_of(value, 32_000)
    assert json.loads(result.text) == read and not result.is_cut


def endless_depth():
    yield endless_depth()


HUGE = {
    "nested iterator": lambda: {"rows": itertools.count()},
    "empty strings": lambda: itertools.repeat(""),
    "long strings": lambda: ("x" * 30_000 + str(n) for n in itertools.count()),
    "iterators of iterators": lambda: (itertools.count() for _ in itertools.count()),
    "in a dataclass": lambda: Box(itertools.count()),
    "in a model": lambda: Account(rows=itertools.count()),
    "shared references": lambda: [[[[0] * 1000] * 1000] * 1000] * 1000,
    "a long list": lambda: [1] * 5_000_000,
    "a long string": lambda: {"text": "x" * 50_000_000},
    "bytes": lambda: b"\xff" * 50_000_000,
    "many arrays": lambda: [np.zeros(1000)] * 100_000,
}


@pytest.mark.parametrize("make", HUGE.values(), ids=HUGE)
def test_a_result_is_read_only_up_to_the_limit(make):
    value = make()
    tracemalloc.start()
    result = result_of(value, 32_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.is_cut and "[Shortened: the first 32,000 characters. There" in result.text
    assert peak < 10_000_000 and "hidden" not in result.text


def test_endless_depth_ends():
    assert "nested too deeply" in result_of(endless_depth(), 32_000).text


@pytest.mark.parametrize("ask", [kimi_nb.ask, lambda text: asyncio.run(kimi_nb.ask_async(text))])
def test_an_async_generator_is_collected_and_closed(service, ask):
    closed = []

    async def rows(count: int):
        try:
            for n in itertools.count() if count < 0 else range(count):
                yield Box(n)
        finally:
            closed.append(count)

    async def awaited():
        return rows(1)

    for name, function in {"rows": rows, "awaited": awaited, "plain": lambda: rows(1)}.items():
        kimi_nb.tool(function, name=name)
    kimi_nb.tool(lambda: {"rows": rows(1)}, name="nested")
    pairs = [("rows", {"count": 2}), ("rows", {"count": -1})]
    service.will(calls(*pairs, ("awaited", ""), ("plain", ""), ("nested", "")))
    two, endless, first, second, nested = ask("Go").calls
    assert two.result == '[{"item":0},{"item":1}]' and endless.cut and -1 in closed
    assert first.result == second.result == '[{"item":0}]' and "not awaited" in nested.result
