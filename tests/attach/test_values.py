import tracemalloc
from array import array
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from datetime import date
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from pydantic import BaseModel, Field, SecretStr
from support.service import KEY

import kimi_nb
from kimi_nb import attach

Point = namedtuple("Point", "x y")


@dataclass
class Login:
    data: object
    password: str = field(default="hunter2", repr=False)


@dataclass(repr=False)
class Admin(Login):
    pin: str = "hunter2"


@dataclass
class Masked:
    password: str = "hunter2"

    def __repr__(self):
        return "Masked()"


class Account(BaseModel):
    data: object
    token: SecretStr = SecretStr("hunter2")
    pin: str = Field("hunter2", repr=False)


class Vault(dict):
    def __repr__(self):
        return "Vault()"


def body(value):
    return attach.var("x", value).parts[-1]["text"].split("\n", 2)[2].rsplit("\n", 1)[0]


def cycle():
    items = [1]
    items.append({"again": items})
    return items


HOLDERS = [
    lambda data: [data],
    lambda data: (data,),
    lambda data: {"z": data, "a": 1},
    lambda data: deque([data]),
    lambda data: OrderedDict(z=data, a=1),
    lambda data: defaultdict(list, z=data),
    lambda data: {1: data}.values(),
    lambda data: Point(data, 2),
    lambda data: SimpleNamespace(z=data, a=1),
    Login,
    Admin,
    lambda data: Account(data=data),
]


@pytest.mark.parametrize(
    "value",
    [
        *(hold(list(range(60))) for hold in HOLDERS),
        [0] * 6666,
        {f"k{n}": n for n in range(500, 0, -1)},
        [[[[[[[["deep"]]]]]]]],
        {"text": "雨" * 19_000},
        b"\x00ab" * 3000,
        Counter("abbccc"),
        array("i", range(99)),
        frozenset(range(70)),
        [(), [], {}, set(), deque(), Counter(), OrderedDict(), True, None, date(2026, 1, 2)],
        7**3000,
        cycle(),
        [Masked(), Vault(password="hunter2")],
        {"a": np.arange(3), "b": pd.DataFrame({"n": [1.5, 2.25]})},
        pd.Index(["a", "b"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_that_fits_is_its_whole_repr(value):
    text = body(value)
    assert text.split(": ", 1)[1] == repr(value) and "hunter2" not in text


def test_a_set_is_the_same_in_every_kernel():
    assert body(set("dcba")) == "set of 4 items: {'a', 'b', 'c', 'd'}"


def test_a_long_number_is_whole_or_says_its_size():
    assert body(10**5000) == "int: 1" + "0" * 5000
    assert body(1 << 10**7) == "int: [Shortened: 10,000,001 bits.]"


@pytest.mark.parametrize("hold", HOLDERS)
def test_a_large_value_says_what_is_left_out_and_takes_little_memory(hold):
    value = hold(["x" * 50] * 1_000_000)
    tracemalloc.start()
    text = body(value)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert f"[Shortened: {1_000_000 - text.count('x' * 50):,} more items.]" in text
    assert 10_000 < len(text) < 20_100 and peak < 1_000_000 and "hunter2" not in text


def test_long_parts_give_way_to_short_ones():
    text = body({"log": "x" * 10**7, "raw": b"y" * 10**7, "rows": [0] * 10**6, "status": "done"})
    assert text.count("of 10,000,000 characters") == 2 and text.endswith("'status': 'done'}")


def test_endless_nesting_ends():
    value = []
    for _ in range(50_000):
        value = [Login(value)]
    assert "Shortened" in body(value)


@pytest.mark.parametrize("text", [KEY * 2000, (KEY * 2000).encode()], ids=type)
def test_a_cut_leaves_no_part_of_the_key(service, text):
    kimi_nb.ask("Read", attach=[attach.var("x", [text]), attach.var("y", [text, text])])
    assert b"Shortened" in service.last.raw and KEY[:7].encode() not in service.last.raw


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_that_fits_is_whole(library):
    def rows(frame):
        return body(frame).partition("\n\nColumns, over all")[0]

    assert rows(library.DataFrame({"n": range(900)})).count("\n") == 902
    wide = rows(library.DataFrame({f"c{n}": [n] for n in range(150)}))
    assert wide.endswith(",148,149") and "Shortened" not in wide
    assert rows(library.DataFrame({"essay": ["x" * 5000]})).endswith("x" * 5000)
    assert "first and last 10 rows" in body(library.DataFrame({"n": range(9000)}))


def test_a_small_frame_has_its_rows_gaps_and_index():
    assert body(pd.DataFrame({"n": [1, 2], "x": [0.1 + 0.2, None]})) == (
        "pandas DataFrame: 2 rows × 2 columns\nTypes: n: int64, x: float64\n"
        "index,n,x\n0,1,0.30000000000000004\n1,2,nan\n\nColumns, over all 2 rows:\n"
        "- n: 0 missing; from 1 to 2; 2 distinct: 1 (1), 2 (1)\n"
        "- x: 1 missing; from 0.30000000000000004 to 0.30000000000000004\n"
        "Index: RangeIndex of int64, unique, sorted\n"
        "- index: 0 missing; from 0 to 1; 2 distinct: 0 (1), 1 (1)"
    )


def test_each_level_of_an_index_is_a_named_column():
    frame = pd.DataFrame({"city": ["北京"], "day": pd.to_datetime(["2026-01-02"]), "n": [3]})
    assert "city,day,n\n北京,2026-01-02 00:00:00,3\n" in body(frame.set_index(["city", "day"]))
    assert "Column levels: None, city" in body(frame.pivot(index="day", columns="city"))


@pytest.mark.parametrize(
    ("value", "part"),
    [
        (np.arange(1000), " 500, 501,"),
        (np.array([1700000000.123456, 1.0]), "1.700000000123456e+09"),
        ({"w": np.array([0.123456789012])}, "0.123456789012"),
        ([np.arange(1500)], " 700, "),
        (np.array(["2026-01-02"], "datetime64[D]"), "['2026-01-02']"),
        (np.array([(1, 0.123456789012)], "i4,f8"), "(1, 0.123456789012)"),
        (np.ma.array([1, -999, 3], mask=[0, 1, 0]), "[1 -- 3]"),
        (np.array(2.5), "\n2.5"),
        (np.broadcast_to(0, (5,) * 12), "Shortened to the first 200 values"),
        (pl.Series([123456789]).cast(pl.Datetime("ns")), "1970-01-01 00:00:00.123456789"),
        (pl.Series([123456789]).cast(pl.Time), "00:00:00.123456789"),
        (pd.Series(pd.to_datetime([123456789], utc=True)), "00:00:00.123456789+00:00"),
        (pd.Index([f"c{n}" for n in range(300)]), "'c150', 'c151'"),
        ([pd.DataFrame({"n": range(100)})], "\n50,50\n"),
        ([pd.Series([0.123456789012])], "0.123456789012"),
        (pl.DataFrame(), "0 rows × 0 columns"),
        (pd.DataFrame(), "0 rows × 0 columns"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_arrays_and_frames_lose_no_value_or_digit(value, part):
    with np.printoptions(precision=2, threshold=5, formatter={"float": "{:.1f}".format}):
        assert part in body(value)
        assert str(np.array([0.25])) == "[0.2]"


def test_an_array_in_a_cell_keeps_its_values():
    frame = pd.DataFrame({"e": [np.arange(1500), np.array([123456.789012345, 1e-9])]})
    text = attach.var("df", frame).parts[-1]["text"]
    assert " 750," in text and "23456789012345" in text


def test_a_styler_and_a_groupby_come_with_their_data():
    frame = pd.DataFrame({"city": ["Oslo", "Rome", "Oslo"], "n": [1, 2, 3]})
    assert body(frame.style).endswith(body(frame))
    grouped = "by city, with 2 groups. Its data:\n"
    assert body(frame.groupby("city")) == f"DataFrameGroupBy {grouped}{body(frame)}"
    assert grouped in body([frame.groupby("city").n])
    assert grouped in body(pl.DataFrame(frame.to_dict("list")).group_by("city"))


def test_a_series_of_axes_goes_as_its_figure():
    assert "image_url" in attach.var("plots", pd.Series(Figure((1, 1)).subplots(2))).parts[-1]
