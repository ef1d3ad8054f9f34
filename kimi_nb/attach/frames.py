"""A pandas or polars frame as text: all its rows or its ends, and a profile of each column."""

import sys
from collections import Counter
from collections.abc import Callable
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from numbers import Real
from random import Random
from typing import Any
from uuid import UUID

from ..core.libraries import is_from
from ..core.secret_cells import named_secrets
from ..core.tables import (
    MAX_COLUMNS,
    column_titles,
    describe_frame,
    index_names,
    index_width,
    label_count,
    records,
    whole_frame,
)
from ..core.text import plural
from .parts import EXCERPT_LIMIT
from .profiles import FEW, Profile, profile_lines

SAMPLE_ROWS = 20
_ALWAYS_COUNTED = 20_000  # Past this, counting mostly distinct values is slow and tells little.
_SAMPLE = 10_000
_SEARCHED = 20_000  # Cells, for secrets that their rows name.
_TYPES = 5  # Described in a column of mixed objects.
_COUNTED = (str, bytes, bool, complex, Enum, UUID)
_ORDERED = (Real, Decimal, date, time, timedelta)

_Counts = tuple[list[tuple[Any, int]], int]  # The commonest values, and how many are distinct.


def frame_text(frame: Any) -> str:
    rows = whole_frame(frame, EXCERPT_LIMIT) or describe_frame(frame, SAMPLE_ROWS)
    table = frame.to_frame() if len(frame.shape) == 1 else frame
    titles = column_titles(table, table.shape[1])
    if is_from(table, "pandas", "DataFrame"):
        index = _index_lines(table.index)
        profiles = [_of_pandas(t, table.iloc[:, n]) for n, t in enumerate(titles[:MAX_COLUMNS])]
    else:
        index, profiles = [], [_of_polars(table[title]) for title in titles[:MAX_COLUMNS]]
    for n in _with_named_secrets(table):
        profiles[n].is_withheld = True
    columns = profile_lines(profiles, len(table), titles[MAX_COLUMNS:])
    return "\n".join([rows, "", *columns, *index])


def wrapped_frame(value: Any) -> tuple[str, Any] | None:
    """What a styler or a groupby is, and its frame."""
    if is_from(value, "pandas.io.formats.style", "Styler"):
        return "pandas Styler. Its data, without the styles, formats and hiding:", value.data
    if is_from(value, "pandas.core.groupby", "GroupBy"):
        keys, count, frame = value._grouper.names, value.ngroups, value.obj
    elif is_from(value, "polars.dataframe.group_by", "GroupBy"):
        groups, frame = value.agg(), value.df
        keys, count = groups.columns, len(groups)
    else:
        return None
    by = ", ".join("an unnamed key" if key is None else str(key) for key in keys)
    return f"{type(value).__name__} by {by}, with {plural(count, 'group')}. Its data:", frame


def _with_named_secrets(table: Any) -> set[int]:
    """The columns with a secret that its row names, as in a transposed frame."""
    levels, labels = index_width(table), label_count(table)
    step = len(table) * min(table.shape[1], MAX_COLUMNS) // _SEARCHED + 1
    pieces = [
        (table.iloc if levels else table)[::step],
        table.head(SAMPLE_ROWS),
        table.tail(SAMPLE_ROWS),
    ]
    rows = (row for piece in pieces for row in records(piece, MAX_COLUMNS))
    return {n - levels for row in rows for n in named_secrets(row, labels)}


def _index_lines(index: Any) -> list[str]:
    facts = [type(index).__name__ + (f" of {index.dtype}" if index.nlevels == 1 else "")]
    if frequency := getattr(index, "freqstr", None):
        facts.append(f"frequency {frequency}")
    try:
        facts.append("unique" if index.is_unique else "not unique")
        if index.is_monotonic_increasing:
            facts.append("sorted")
        else:
            facts.append("sorted descending" if index.is_monotonic_decreasing else "not sorted")
    except (TypeError, NotImplementedError):
        facts.append("with labels that cannot be compared")
    series = sys.modules["pandas"].Series
    levels = (
        _of_pandas(name, series(index.get_level_values(n)))
        for n, name in enumerate(index_names(index))
    )
    return [f"Index: {', '.join(facts)}", *map(str, levels)]


def _of_pandas(title: object, column: Any) -> Profile:
    if is_from(column.dtype, "pandas", "SparseDtype"):
        column = column.sparse.to_dense()
    present = column.array[~column.isna().to_numpy()]
    profile, dtype = Profile(title, len(column) - len(present)), column.dtype
    if not len(present):
        return profile
    if dtype.kind in "iuf":
        _add_numbers(profile, present.to_numpy(getattr(dtype, "numpy_dtype", dtype)))
    elif dtype.kind in "mM" or is_from(dtype, "pandas", "PeriodDtype"):
        ends = sys.modules["pandas"].Series(present).agg(["min", "max"])
        profile.add(profile.between(*ends))
    elif dtype.kind in "bU" or is_from(dtype, "pandas", "CategoricalDtype", "StringDtype"):
        profile.add(_commonest(profile, present, present.take, _pandas_counts))
    else:
        _add_objects(profile, sys.modules["numpy"].asarray(present.astype(object)).tolist())
    return profile


def _add_numbers(profile: Profile, numbers: Any) -> None:
    numpy = sys.modules["numpy"]
    if numbers.dtype.kind == "f":
        profile.count(int(numpy.isnan(numbers).sum()), "NaN")  # Nullable types tell it from NA.
        profile.count(int(numpy.isinf(numbers).sum()), "infinite")
        if len(finite := numbers[numpy.isfinite(numbers)]):
            which = "the rest" if len(finite) < len(numbers) else ""
            profile.add(which, profile.between(finite.min(), finite.max()))
        return
    low, high = int(numbers.min()), int(numbers.max())
    profile.add(profile.between(low, high))
    if high - low < FEW:
        profile.add(profile.commonest(*_pandas_counts(numbers)))


def _pandas_counts(values: Any) -> _Counts:
    counts = sys.modules["pandas"].Series(values).value_counts(sort=False)
    counts = counts[counts > 0]  # Without the unused categories.
    return list(counts.sort_values(ascending=False, kind="stable")[:FEW].items()), len(counts)


def _of_polars(column: Any) -> Profile:
    polars, dtype = sys.modules["polars"], column.dtype
    if dtype == polars.Object:
        objects = [value for value in column.to_list() if value is not None]
        profile = Profile(column.name, len(column) - len(objects))
        _add_objects(profile, objects)
        return profile
    profile = Profile(column.name, column.null_count())
    present, which = column.rename("value").drop_nulls(), ""
    if dtype.is_float():
        profile.count(present.is_nan().sum(), "NaN")
        profile.count(present.is_infinite().sum(), "infinite")
        finite = present.filter(present.is_finite())
        present, which = finite, "the rest" if len(finite) < len(present) else ""
    if not len(present):
        return profile
    if dtype.is_numeric() or dtype.is_temporal():
        value = polars.col("value")
        ends = present.to_frame().select(low=value.min(), high=value.max())
        low, high = next(records(ends, 2))
        profile.add(which, profile.between(low, high))
        if dtype.is_integer() and high - low < FEW:
            profile.add(profile.commonest(*_polars_counts(present)))
    elif dtype == polars.List:
        lengths = present.list.len()
        profile.add("lengths", profile.between(lengths.min(), lengths.max()))
    elif not dtype.is_nested():
        profile.add(_commonest(profile, present, present.gather, _polars_counts))
    return profile


def _polars_counts(values: Any) -> _Counts:
    counts = values.value_counts()  # In no fixed order, so ties are broken by value.
    return counts.sort("count", "value", descending=[True, False]).head(FEW).rows(), len(counts)


def _add_objects(profile: Profile, values: list[Any]) -> None:
    """Each type by itself, since 1, 1.0 and True are equal, and 1 and "1" have no order."""
    types = Counter(map(type, values))
    for kind, count in types.most_common(_TYPES):
        same = values if len(types) == 1 else [each for each in values if type(each) is kind]
        profile.add(f"{count:,} {kind.__name__}", _about_objects(profile, kind, same))
    rest = types.most_common()[_TYPES:]
    profile.count(sum(count for _, count in rest), "of other types")


def _about_objects(profile: Profile, kind: type, values: list[Any]) -> str:
    try:
        if issubclass(kind, _COUNTED) or is_from(values[0], "numpy", "bool_"):
            picked = _commonest(profile, values, lambda at: [values[n] for n in at], _plain_counts)
            return f"({picked})"
        if issubclass(kind, _ORDERED) or is_from(values[0], "pandas", "Interval"):
            return profile.between(min(values), max(values))
    except (TypeError, ArithmeticError):  # Such as times with and without a zone.
        return "that cannot be compared"
    if kind in (list, tuple, set, dict):
        lengths = set(map(len, values))
        return f"with lengths {profile.between(min(lengths), max(lengths))}"
    return ""


def _plain_counts(values: list[Any]) -> _Counts:
    counts = Counter(values)
    return counts.most_common(FEW), len(counts)


def _commonest(
    profile: Profile, values: Any, take: Callable[[list[int]], Any], count: Callable[[Any], _Counts]
) -> str:
    if len(values) > _ALWAYS_COUNTED:
        top, distinct = count(take(_sampled_places(len(values))))
        if distinct > _SAMPLE // 4:
            return profile.commonest(top, distinct, _SAMPLE)
    return profile.commonest(*count(values))


@lru_cache(4)
def _sampled_places(count: int) -> list[int]:
    """Random, since even steps can fall in with a pattern. Seeded, so a re-run sends the same."""
    return sorted(Random(0).sample(range(count), _SAMPLE))
