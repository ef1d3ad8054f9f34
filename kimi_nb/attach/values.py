"""Describing Python values. The libraries they come from are never imported here."""

import csv
import inspect
import io
import reprlib
import sys
from contextlib import suppress
from typing import Any

from ..core.text import shorten
from ..system.secrets import redact
from .parts import EXCERPT_LIMIT, Attachment

SAMPLE_ROWS = 20
MAX_COLUMNS = 100
MAX_CELL_CHARS = 200
MAX_PIXELS_A_SIDE = 2048


def _is(value: object, module: str, *names: str) -> bool:
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for name in names)


def is_frame(value: object) -> bool:
    return any(_is(value, library, "DataFrame", "Series") for library in ("pandas", "polars"))


def var(name: str, value: Any) -> Attachment:
    """A string as it is; a frame or array as a summary; a figure as an image; else a repr."""
    label = f"variable {name}"
    if isinstance(value, str):
        return Attachment.text(label, value)
    if is_frame(value):
        return Attachment.text(label, describe_frame(value, SAMPLE_ROWS))
    if _is(value, "numpy", "ndarray"):
        return Attachment.excerpt(label, describe_array(value))
    if _is(value, "matplotlib.artist", "Artist") and value.figure:
        picture = io.BytesIO()
        figure = value.get_figure(root=True)
        dpi = min(100, MAX_PIXELS_A_SIDE / max(figure.get_size_inches()))
        figure.savefig(picture, format="png", dpi=dpi, bbox_inches="tight")
        return Attachment.image(label, picture.getvalue())
    if _is(value, "PIL.Image", "Image"):
        picture, image = io.BytesIO(), value.convert("RGBA")
        image.thumbnail((MAX_PIXELS_A_SIDE, MAX_PIXELS_A_SIDE))
        image.save(picture, format="png", compress_level=3)
        scaled = f" (scaled down to {image.width}×{image.height})" * (image.size != value.size)
        return Attachment.image(label + scaled, picture.getvalue())
    if inspect.isroutine(value) or inspect.isclass(value):
        with suppress(OSError, TypeError):  # Built-ins have no source.
            return Attachment.text(label, inspect.getsource(value).rstrip())
    return Attachment.excerpt(label, _bounded_repr(value))


def describe_frame(frame: Any, rows: int) -> str:
    """Shape, types and rows as CSV. Only the rows shown are read, so size costs nothing."""
    library = "pandas" if _is(frame, "pandas", "DataFrame", "Series") else "polars"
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
            cells = record[: MAX_COLUMNS + indexed]
            writer.writerow(shorten(str(cell), MAX_CELL_CHARS) for cell in cells)
    return "\n".join([*lines, table.getvalue().rstrip("\n")])


def describe_array(array: Any) -> str:
    limit = 200
    shortened = "Shortened: ... stands for the values left out.\n" * (array.size > limit)
    sample = sys.modules["numpy"].array2string(array, threshold=limit, separator=", ")
    return f"numpy array: shape {array.shape}, type {array.dtype}\n{shortened}{sample}"


class _Repr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxset = self.maxfrozenset = self.maxdeque = 50
        self.maxdict = self.maxarray = 50
        self.maxlevel, self.maxlong = 4, 1000
        self._budget = EXCERPT_LIMIT // 10
        self.fillvalue = "[shortened]"

    def repr1(self, value: Any, level: int) -> str:
        self._budget -= 1  # Wide and deep at once would otherwise mean millions of items.
        return super().repr1(value, level if self._budget > 0 else 0)

    # reprlib cuts text in the middle, which could leave half a key.
    def repr_str(self, value: str, level: int) -> str:
        return repr(shorten(value, 1000))

    def repr_instance(self, value: Any, level: int) -> str:
        try:
            return shorten(repr(value), EXCERPT_LIMIT // 2)
        except Exception as error:
            return f"<its repr raised {type(error).__name__}>"


def _bounded_repr(value: Any) -> str:
    size = f" of {len(value):,} items" if isinstance(value, list | tuple | dict | set) else ""
    return f"{type(value).__name__}{size}: {redact(_Repr().repr(value))}"
