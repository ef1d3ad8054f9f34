"""pandas and polars frames as text."""

import csv
import io
import re
import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from math import prod
from typing import Any

from .arrays import array_repr
from .libraries import is_from
from .secret_cells import hides, named_secrets
from .secret_names import (
    secret_names,
)
from .text import SECRET_REMOVED, brief, shorten

MAX_COLUMNS = 100
MAX_CELL_CHARS = 200
_CATEGORIES = 30
_OF_NAMES = ("variable", "index", "column")  # Where melt, reset_index and transpose put titles.
_LIKE_MISSING = {"nan", "NaN", "None", "<NA>", "NaT"}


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
    names = column_titles(frame, columns)
    yield f"{library} {kind}: {height:,} rows × {width:,} columns\n"
    typed = (f"{n}: {_type_text(n, dtype)}" for n, dtype in zip(names, frame.dtypes, strict=False))
    yield f"Types: {', '.join(typed)}\n"
    if library == "pandas" and any(name is not None for name in frame.columns.names):
        axis = "levels" if frame.columns.nlevels > 1 else "axis"
        yield f"Column {axis}: {', '.join(map(str, frame.columns.names))}\n"
    if width > columns:
        yield f"Shortened to the first {columns} columns.\n"
    pieces = [frame]
    if height > rows:
        yield f"Shortened to the first and last {rows // 2} rows.\n"
        pieces = [frame.head(rows // 2), frame.tail(rows // 2)]
    titles = [*index_names(frame.index), *names] if library == "pandas" else names
    yield csv_line(titles)
    quoted, labels = "", label_count(frame)
    for piece in pieces:
        for record in records(piece, columns):
            texts = [cell_text(*pair, cell_chars) for pair in zip(titles, record, strict=True)]
            for n in named_secrets(record, labels):
                texts[n] = SECRET_REMOVED
            for n, cell in enumerate(record):
                if isinstance(cell, str) and texts[n] in _LIKE_MISSING:
                    texts[n] = quoted = f"'{cell}'"
            yield csv_line(texts)
    if quoted:
        yield f"In single quotes, as {quoted}, is text that could be taken for a missing value.\n"


def column_titles(frame: Any, columns: int) -> list[Any]:
    """Those of a pivot table are values, and so may be secrets."""
    axis = tuple(getattr(frame.columns, "names", ()))
    return [SECRET_REMOVED if hides(axis, title) else title for title in frame.columns[:columns]]


def _type_text(title: object, dtype: Any) -> str:
    if secret_names(title) and is_from(dtype, "polars", "Enum"):
        return "Enum"  # Without its values.
    if not getattr(dtype, "ordered", False):
        return str(dtype)
    order = [
        brief(cell_text(title, each, MAX_CELL_CHARS)) for each in dtype.categories[:_CATEGORIES]
    ]
    return f"ordered category ({' < '.join(order)}{' < …' * (len(dtype.categories) > len(order))})"


def cell_text(title: object, cell: object, limit: int) -> str:
    if hides(title, cell):
        return SECRET_REMOVED
    return shorten(
        array_repr(cell, limit) if is_from(cell, "numpy", "ndarray") else str(cell), limit
    )


def label_count(frame: Any) -> int:
    """How many cells at the start of each of its `records` say what the others are."""
    titles = enumerate(frame.columns[:MAX_COLUMNS], 1)
    leading = next((n for n, title in titles if str(title) in _OF_NAMES), 0)
    return index_width(frame) + leading


def index_width(frame: Any) -> int:
    return int(frame.index.nlevels) if is_from(frame, "pandas", "DataFrame") else 0


def csv_line(cells: list[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue()


def index_names(index: Any) -> list[Any]:
    if index.nlevels == 1:
        return ["index" if index.name is None else index.name]
    return [f"level_{n}" if name is None else name for n, name in enumerate(index.names)]


def records(frame: Any, columns: int) -> Iterator[Sequence[Any]]:
    """The rows, with those of pandas after their labels."""
    if not is_from(frame, "pandas", "DataFrame"):
        return _polars_records(frame, columns)
    index, frame = frame.index, frame.iloc[:, :columns]
    levels = is_from(index, "pandas", "MultiIndex")
    rows = (
        [*label, *cells] if levels else [label, *cells]
        for label, *cells in frame.itertuples(name=None)
    )
    return _narrowed(rows, [*(index.dtypes if levels else [index.dtype]), *frame.dtypes])


def _narrowed(rows: Iterable[Sequence[Any]], types: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """Python has only 64-bit floats, in which a float32 19.99 is 19.989999771118164."""
    found = (re.search(r"(?i)(float16|halffloat)|float32|^float\[", str(each)) for each in types)
    codes = {n: "e" if each[1] else "f" for n, each in enumerate(found) if each}
    for row in rows:
        yield [_shortest(cell, codes[n]) if n in codes else cell for n, cell in enumerate(row)]


def _shortest(cell: Any, code: str) -> Any:
    if isinstance(cell, list):
        return [_shortest(each, code) for each in cell]
    if isinstance(cell, float) and not (cell.is_integer() and abs(cell) < 1e16):
        for digits in range(1, 10):
            with suppress(OverflowError):
                if struct.pack(code, short := float(f"{cell:.{digits}g}")) == struct.pack(
                    code, cell
                ):
                    return short
    return cell


def _polars_records(frame: Any, columns: int) -> Iterator[Any]:
    polars = sys.modules["polars"]
    frame = frame[:, :columns]
    for column in frame.get_columns():  # Python's own times stop at microseconds.
        is_time = column.dtype in (polars.Datetime, polars.Time)
        if is_time and (column.dt.nanosecond() % 1000 != 0).any():
            frame = frame.with_columns(column.dt.to_string(_nanosecond_format(column.dtype)))
        elif column.dtype == polars.Duration("ns") and (column.to_physical() % 1000 != 0).any():
            frame = frame.with_columns(column.to_physical().cast(polars.String) + " ns")
    return _narrowed(frame.iter_rows(), frame.dtypes)


def _nanosecond_format(dtype: Any) -> str:
    if dtype == sys.modules["polars"].Time:
        return "%T%.9f"
    return "%F %T%.9f%:z" if dtype.time_zone else "%F %T%.9f"
