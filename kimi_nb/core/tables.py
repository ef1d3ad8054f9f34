"""Frames and arrays as text. The libraries that they come from are never imported here."""

import csv
import io
import re
import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from math import prod
from numbers import Integral
from typing import Any

from .secret_names import (
    holds_only_secrets,
    is_secret,
    looks_typed,
    may_name_a_secret,
    secret_names,
    unmarked,
)
from .text import SECRET_REMOVED, brief, shorten

MAX_COLUMNS = 100
MAX_CELL_CHARS = 200
_SAMPLE_VALUES = 200
_EDGE_VALUES = 3  # Shown at each end of each axis of a shortened array.
_CATEGORIES = 30
_OF_NAMES = ("variable", "index", "column")  # Where melt, reset_index and transpose put titles.
_LIKE_MISSING = {"nan", "NaN", "None", "<NA>", "NaT"}
_COUNT = re.compile(r"-?\d{1,5}(?:\.\d+)?")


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


def hides(title: object, cell: Any) -> bool:
    """`is_hidden` for a value of any type."""
    if not secret_names(title):
        return False
    if isinstance(cell, list | tuple | set) or is_column(cell):  # Its start tells.
        items = cell.flat if is_from(cell, "numpy", "ndarray") else cell
        return any(hides(title, each) for each in islice(items, _SAMPLE_VALUES))
    if isinstance(cell, Integral) or (isinstance(cell, float) and cell.is_integer()):
        # One gap turns ints into floats. The smallest are flags and counts, as from describe().
        return int(cell) not in range(100) and is_hidden(title, str(cell))
    return isinstance(cell, str | bytes) and is_hidden(title, str(cell))


def is_column(value: Any) -> bool:
    """An array, a series or an index."""
    is_flat = hasattr(type(value), "dtype") and len(getattr(value, "shape", ())) == 1
    return is_flat or is_from(value, "numpy", "ndarray")


def is_hidden(title: object, text: str) -> bool:
    """Whether this is a secret, in a column of that title."""
    text = unmarked(text).strip()
    if holds_only_secrets(title):
        return bool(text)
    could_be = len(text) >= 4 and text.isascii()
    return could_be and any(is_secret(name, text, is_setting=False) for name in secret_names(title))


def hides_beside(name: object, cell: object) -> bool:
    """Whether this is a secret, in a row or under a key of that name, where counts often stand."""
    return hides(name, cell) and not _COUNT.fullmatch(str(cell))


def named_secrets(cells: Sequence[object], labels: int = 0) -> Iterator[int]:
    """The places of the secrets that their own row names. Its first `labels` cells are labels.

    Any other cell may be a value that only reads "password", so what follows must look like one.
    """
    if not may_name_a_secret(" ".join(cell for cell in cells if isinstance(cell, str))):
        return
    label, name = tuple(cells[:labels]), ""
    for n, cell in enumerate(cells[labels:], labels):
        if hides_beside(label, cell) or (hides(name, cell) and looks_typed(str(cell))):
            yield n
        elif text := (cell if isinstance(cell, str) else "-").strip():
            name = text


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
            whole = repr(_without_secret_fields(array))
        if len(whole) <= limit:
            return whole
    return describe_array(array)


def _without_secret_fields(array: Any) -> Any:
    """A record array, as from to_records(), has named columns."""
    names = array.dtype.names or ()
    if not (secret := list(filter(secret_names, names))):
        return array
    array = array.astype([(n, object if n in secret else array.dtype[n]) for n in names])
    for name in secret:
        cells = array[name].flat
        cells[[n for n, cell in enumerate(array[name].flat) if hides(name, cell)]] = SECRET_REMOVED
    return array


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
    array = _without_secret_fields(array)
    with _exact_printing(threshold):
        if is_from(array, "numpy.ma", "MaskedArray") and sys.modules["numpy.ma"].is_masked(array):
            return str(array)  # array2string would show what lies under the mask.
        return str(sys.modules["numpy"].array2string(array, separator=", "))
