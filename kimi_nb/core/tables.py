"""Frames and arrays as text. The libraries that they come from are never imported here."""

import csv
import io
import sys
from typing import Any

from .text import shorten

MAX_COLUMNS = 100
MAX_CELL_CHARS = 200


def is_from(value: object, module: str, *names: str) -> bool:
    """Whether `value` is of one of these classes of `module`."""
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for name in names)


def is_frame(value: object) -> bool:
    return any(is_from(value, library, "DataFrame", "Series") for library in ("pandas", "polars"))


def describe_frame(frame: Any, rows: int) -> str:
    """Shape, types and rows as CSV. Only the rows shown are read, so size costs nothing."""
    library = "pandas" if is_from(frame, "pandas", "DataFrame", "Series") else "polars"
    kind = type(frame).__name__
    if len(frame.shape) == 1:
        frame = frame.to_frame()
    height, width = frame.shape
    names, types = list(frame.columns)[:MAX_COLUMNS], list(frame.dtypes)[:MAX_COLUMNS]
    lines = [
        f"{library} {kind}: {height:,} rows × {width:,} columns",
        "Types: " + ", ".join(f"{name}: {dtype}" for name, dtype in zip(names, types, strict=True)),
    ]
    if width > MAX_COLUMNS:
        lines.append(f"Shortened to the first {MAX_COLUMNS} columns.")
    pieces = [frame]
    if height > rows:
        lines.append(f"Shortened to the first and last {rows // 2} rows.")
        pieces = [frame.head(rows // 2), frame.tail(rows // 2)]
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    indexed = library == "pandas"
    writer.writerow([frame.index.name or "index", *names] if indexed else names)
    for piece in pieces:
        records = piece.iloc[:, :MAX_COLUMNS].itertuples() if indexed else piece.iter_rows()
        for record in records:
            cells = record if indexed else record[:MAX_COLUMNS]
            writer.writerow(shorten(str(cell), MAX_CELL_CHARS) for cell in cells)
    return "\n".join([*lines, table.getvalue().rstrip("\n")])


def describe_array(array: Any) -> str:
    limit = 200
    shortened = "Shortened: ... stands for the values left out.\n" if array.size > limit else ""
    sample = sys.modules["numpy"].array2string(array, threshold=limit, separator=", ")
    return f"numpy array: shape {array.shape}, type {array.dtype}\n{shortened}{sample}"
