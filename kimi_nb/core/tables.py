"""Frames and arrays as text. The libraries that they come from are never imported here."""

import csv
import io
import sys
from collections.abc import Iterator
from math import prod
from numbers import Integral
from typing import Any

from .secret_names import is_secret
from .text import SECRET_REMOVED, shorten

MAX_COLUMNS = 100
MAX_CELL_CHARS = 200
_SAMPLE_VALUES = 200
_EDGE_VALUES = 3  # Shown at each end of each axis of a shortened array.


def is_from(value: object, module: str, *names: str) -> bool:
    """Whether `value` is of one of these classes of `module`."""
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for name in names)


def is_frame(value: object) -> bool:
    return any(is_from(value, library, "DataFrame", "Series") for library in ("pandas", "polars"))


def whole_frame(frame: Any, limit: int) -> str | None:
    """As `describe_frame`, with nothing left out, or None if that is past `limit` characters."""
    if prod(max(side, 1) for side in frame.shape) > limit:
        return None
    text = ""
    for line in _frame_lines(frame, rows=limit, columns=limit, cell_chars=limit):
        text += line
        if len(text) > limit + 1:
            return None
    return text.rstrip("\n")


def describe_frame(frame: Any, rows: int) -> str:
    """Shape, types and rows as CSV. Only the rows shown are read, so size costs nothing."""
    return "".join(_frame_lines(frame, rows, MAX_COLUMNS, MAX_CELL_CHARS)).rstrip("\n")


def _frame_lines(frame: Any, rows: int, columns: int, cell_chars: int) -> Iterator[str]:
    library = "pandas" if is_from(frame, "pandas", "DataFrame", "Series") else "polars"
    kind = type(frame).__name__
    if len(frame.shape) == 1:
        frame = frame.to_frame()
    height, width = frame.shape
    names, types = list(frame.columns[:columns]), list(frame.dtypes)[:columns]
    yield f"{library} {kind}: {height:,} rows × {width:,} columns\n"
    typed = (f"{name}: {dtype}" for name, dtype in zip(names, types, strict=True))
    yield f"Types: {', '.join(typed)}\n"
    if library == "pandas" and frame.columns.nlevels > 1 and any(frame.columns.names):
        yield f"Column levels: {', '.join(map(str, frame.columns.names))}\n"
    if width > columns:
        yield f"Shortened to the first {columns} columns.\n"
    pieces = [frame]
    if height > rows:
        yield f"Shortened to the first and last {rows // 2} rows.\n"
        pieces = [frame.head(rows // 2), frame.tail(rows // 2)]
    titles = [*index_names(frame.index), *names] if library == "pandas" else names
    yield csv_line(titles)
    records = _pandas_records if library == "pandas" else polars_records
    for piece in pieces:
        for record in records(piece, columns):
            yield csv_line(
                [cell_text(*pair, cell_chars) for pair in zip(titles, record, strict=True)]
            )


def cell_text(title: object, cell: object, limit: int) -> str:
    text = array_repr(cell, limit) if is_from(cell, "numpy", "ndarray") else str(cell)
    is_whole = isinstance(cell, float) and cell.is_integer()  # One gap turns ints into floats.
    could_be_typed = is_whole or isinstance(cell, str | bytes | Integral)
    return SECRET_REMOVED if could_be_typed and is_hidden(title, text) else shorten(text, limit)


def is_hidden(title: object, text: str) -> bool:
    """Whether this is a secret, in a column of that title."""
    if len(text) < 4 or not text.isascii():
        return False
    return any(is_secret(name, text, is_setting=False) for name in title_names(title))


def title_names(title: object) -> list[str]:
    """Any level of a title may say that the column holds secrets."""
    return [str(title), *map(str, title)] if isinstance(title, tuple) else [str(title)]


def csv_line(cells: list[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue()


def index_names(index: Any) -> list[Any]:
    if index.nlevels == 1:
        return [index.name or "index"]
    return [f"level_{n}" if name is None else name for n, name in enumerate(index.names)]


def _pandas_records(frame: Any, columns: int) -> Iterator[list[Any]]:
    levels = is_from(frame.index, "pandas", "MultiIndex")
    for label, *cells in frame.iloc[:, :columns].itertuples(name=None):
        yield [*label, *cells] if levels else [label, *cells]


def polars_records(frame: Any, columns: int) -> Iterator[Any]:
    polars = sys.modules["polars"]
    frame = frame[:, :columns]
    for column in frame.get_columns():  # Python's own times stop at microseconds.
        is_time = column.dtype in (polars.Datetime, polars.Time)
        if is_time and (column.dt.nanosecond() % 1000 != 0).any():
            frame = frame.with_columns(column.dt.to_string(_nanosecond_format(column.dtype)))
        elif column.dtype == polars.Duration("ns") and (column.to_physical() % 1000 != 0).any():
            frame = frame.with_columns(column.to_physical().cast(polars.String) + " ns")
    yield from frame.iter_rows()


def _nanosecond_format(dtype: Any) -> str:
    if dtype == sys.modules["polars"].Time:
        return "%T%.9f"
    return "%F %T%.9f%:z" if dtype.time_zone else "%F %T%.9f"


def describe_array(array: Any, limit: int = 0) -> str:
    """Shape, type and values: all of them if that takes at most `limit` characters."""
    title = f"numpy array: shape {array.shape}, type {array.dtype}\n"
    if array.size <= _SAMPLE_VALUES or _may_fit(array, limit):
        whole = title + _array_text(array, array.size)
        if array.size <= _SAMPLE_VALUES or len(whole) <= limit:
            return whole
    if _has_no_sample(array):
        first = _array_text(array.flat[:_SAMPLE_VALUES], _SAMPLE_VALUES)
        return f"{title}Shortened to the first {_SAMPLE_VALUES} values.\n{first}"
    sample = _array_text(array, _SAMPLE_VALUES)
    return f"{title}Shortened: ... stands for the values left out.\n{sample}"


def array_repr(array: Any, limit: int) -> str:
    """For an array within another value: its repr with every digit, if that fits."""
    if _may_fit(array, limit):
        with _exact_printing(array.size):
            whole = repr(array)
        if len(whole) <= limit:
            return whole
    return describe_array(array)


def _may_fit(array: Any, limit: int) -> bool:
    """Printing is slow. Floats are padded to one width, so a few of them tell the least length."""
    width = len("0, ")
    if array.dtype.kind == "f" and _SAMPLE_VALUES < array.size <= limit:
        width = len(_array_text(array.flat[:10], 10)) // 10 - 1
    return bool(array.size * width <= limit)


def _has_no_sample(array: Any) -> bool:
    """numpy shortens only long axes, so with many short ones it would print millions of values."""
    return prod(min(side, 2 * _EDGE_VALUES) for side in array.shape) > (2 * _EDGE_VALUES) ** 4


def _exact_printing(threshold: int) -> Any:
    """Whatever print options the user has set."""
    return sys.modules["numpy"].printoptions(
        threshold=threshold, edgeitems=_EDGE_VALUES, floatmode="unique", formatter=None
    )


def _array_text(array: Any, threshold: int) -> str:
    with _exact_printing(threshold):
        if is_from(array, "numpy.ma", "MaskedArray") and sys.modules["numpy.ma"].is_masked(array):
            return str(array)  # array2string would show what lies under the mask.
        return str(sys.modules["numpy"].array2string(array, separator=", "))
