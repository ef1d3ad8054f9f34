from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from kimi_nb.attach.frames import frame_text

NAN, INF = float("nan"), float("inf")


def many(*values):
    return list(values) * (24_000 // len(values))


def facts(column):
    return frame_text(column).partition(" rows:\n- ")[2].splitlines()[0].partition(": ")[2]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_large_frame_has_its_gaps(library):
    text = frame_text(library.DataFrame({"x": many(2.5, None, -1.0), "s": many("a", "b", "a")}))
    assert "first and last 10 rows" in text
    assert (
        "Columns, over all 24,000 rows:\n- x: 8,000 missing; from -1.0 to 2.5\n- s: 0 missing; "
    ) in text
    assert "2 distinct: 'a' (16,000), 'b' (8,000)" in text


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ((1.5, INF, NAN, 3), None, "6,000 missing; 6,000 infinite; the rest from 1.5 to 3.0"),
        ((2**62 + 1, None, 3), "Int64", "8,000 missing; from 3 to 4611686018427387905"),
        ((0, 1, 1), None, "0 missing; from 0 to 1; 2 distinct: 1 (16,000), 0 (8,000)"),
        ((None,), None, "24,000 missing"),
        ((True, None), "boolean", "12,000 missing; 1 distinct: True (12,000)"),
        (("a", None), pd.CategoricalDtype(["z", "a"]), "12,000 missing; 1 distinct: 'a' (12,000)"),
        ((Decimal("1.10"), Decimal(-2)), None, "0 missing; 24,000 Decimal from -2 to 1.10"),
        ((0.0, 2.0, NAN), "Sparse[float]", "8,000 missing; from 0.0 to 2.0"),
        (([1, 2], []), None, "0 missing; 24,000 list with lengths from 0 to 2"),
        (
            (1, True, "1"),
            None,
            "0 missing; 8,000 int from 1 to 1; 8,000 bool (1 distinct: True (8,000)); "
            "8,000 str (1 distinct: '1' (8,000))",
        ),
        (
            (datetime(2026, 1, 1), datetime(2026, 1, 1, tzinfo=UTC)),
            object,
            "0 missing; 24,000 datetime that cannot be compared",
        ),
        (
            ("2026-01-02", None, "2026-01-01"),
            "datetime64[ns, Asia/Shanghai]",
            "8,000 missing; from 2026-01-01 00:00:00+08:00 to 2026-01-02 00:00:00+08:00",
        ),
        (("x\n" * 50,), "string", "0 missing; 1 distinct: '" + "x\\n" * 40 + "…' (24,000)"),
    ],
)
def test_a_pandas_column(values, dtype, expected):
    assert facts(pd.Series(many(*values), dtype=dtype)) == expected


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        (
            (1.5, NAN, None, INF),
            None,
            "6,000 missing; 6,000 NaN; 6,000 infinite; the rest from 1.5 to 1.5",
        ),
        ((NAN,), None, "0 missing; 24,000 NaN"),
        ((None,), None, "24,000 missing"),
        (("b", "a"), pl.String, "0 missing; 2 distinct: 'a' (12,000), 'b' (12,000)"),
        (("b", None), pl.Categorical, "12,000 missing; 1 distinct: 'b' (12,000)"),
        ((Decimal("1.10"), Decimal("-2.00")), None, "0 missing; from -2.00 to 1.10"),
        ((date(2026, 1, 2), date(2025, 1, 2)), None, "0 missing; from 2025-01-02 to 2026-01-02"),
        ((1, 2999), pl.Duration("ns"), "0 missing; from 1 ns to 2999 ns"),
        (([1], None, []), None, "8,000 missing; lengths from 0 to 1"),
        (({"a": 1},), None, "0 missing"),
        ((1, None), pl.Object, "12,000 missing; 12,000 int from 1 to 1"),
    ],
)
def test_a_polars_column(values, dtype, expected):
    assert facts(pl.Series("count", many(*values), dtype=dtype)) == expected


@pytest.mark.parametrize("library", [pd, pl])
def test_only_mostly_distinct_values_are_sampled_and_that_is_said(library):
    unique = library.Series([None, *map(str, range(120_000))])
    assert facts(unique).startswith("1 missing; ")
    assert "in a sample of 10,000: all distinct, such as '" in facts(unique)
    assert frame_text(unique) == frame_text(unique)
    assert "2 distinct: 'a' (120,000), 'b' (1)" in facts(library.Series(["a"] * 120_000 + ["b"]))


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (None, "RangeIndex of int64, unique, sorted\n- index: 0 missing; from 0 to 23999"),
        (many(50, 7), "Index of int64, not unique, not sorted\n- index: 0 missing; from 7 to 50"),
        (np.arange(24_000)[::-1], "unique, sorted descending\n"),
        (pd.date_range("2000", periods=24_000), "frequency D, unique, sorted\n"),
        (
            pd.MultiIndex.from_product([range(240), range(100)], names=["a", None]),
            "MultiIndex, unique, sorted\n- a: 0 missing; from 0 to 239\n"
            "- level_1: 0 missing; from 0 to 99",
        ),
    ],
)
def test_the_index(index, expected):
    assert expected in frame_text(pd.Series(range(24_000), index=index))


def test_duplicate_and_very_many_columns():
    twins = pd.DataFrame({"a": many(1.0), "b": many(NAN)}).set_axis(["a", "a"], axis=1)
    assert "- a: 0 missing; from 1.0 to 1.0\n- a: 24,000 missing\n" in frame_text(twins)
    assert "Not profiled, 2 more: 100, 101\n" in frame_text(pd.DataFrame(np.ones((300, 102))))
    assert "over all 0 rows" in frame_text(pd.DataFrame(columns=[f"c{n:030}" for n in range(900)]))


@pytest.mark.parametrize(
    ("title", "secret"),
    [
        ("password", "hunter22"),
        ("password", 918273),
        ("password", b"hunter22"),
        (("password", "first"), "hunter22"),
        ("token", "a8f3k2j9d7s6h5g4f3d2"),
    ],
)
def test_no_secret_is_in_the_profile_or_the_rows(title, secret):
    frame = pd.DataFrame({title: many(secret, None)})
    text = frame_text(frame)
    assert str(secret) not in text and "12,000 missing" in text
    if isinstance(title, str):
        assert str(secret) not in frame_text(frame.set_index(title))
        assert str(secret) not in frame_text(pl.DataFrame({title: many(secret, None)}))


@pytest.mark.parametrize("library", [pd, pl])
def test_a_narrow_float_has_no_false_digits(library):
    narrow = "float32" if library is pd else pl.Float32
    text = frame_text(library.Series(values := [19.99, 16777216.0, 3.4028235e38], dtype=narrow))
    assert all(f"{value}\n" in text for value in values) and "from 19.99 to" in text


def test_text_is_told_from_a_missing_value():
    text = frame_text(pd.Series(["nan", NAN, "None", None], dtype=object))
    assert "0,'nan'\n1,nan\n2,'None'\n3,None\nIn single quotes" in text


def test_an_order_and_the_name_of_the_columns_are_kept():
    sizes = pd.Series(pd.Categorical(["low"], ["low", "mid", "high"], ordered=True))
    assert "ordered category (low < mid < high)\n" in frame_text(sizes)
    table = pd.crosstab(pd.Series([1], name="before"), pd.Series([2], name="after"))
    assert "Column axis: after\nbefore,2\n" in frame_text(table)
