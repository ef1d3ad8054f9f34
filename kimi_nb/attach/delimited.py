"""A CSV or TSV file that is too long to send whole."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.text import plural
from ..system import files
from ..system.collector import collector_paused
from .decoding import decode
from .grids import sampled_grid
from .parts import Attachment, uncoloured
from .rows import Row

LIMIT_MB = 100
# In order of preference, since commas stand within the fields of the others far more often.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas"}
_ONE_COLUMN = "\x1f"
_START, _ROWS = 1_000_000, 2000  # The characters and rows that the separator is told from.
_LONG_CELL = 10  # Lines.
_COMMA_NUMBERS = re.compile(r"[\d ]*+[^\d,\s][^,\n]*+\n(?:-?\d+(?:,\d+)?\r?\n){100}")


@collector_paused()  # Rows make no cycles.
def long_table(label: str, path: Path) -> Attachment:
    decoded = decode(files.read_bytes(path, LIMIT_MB), path)
    with _fields_of_any_length():
        text = _described(uncoloured(decoded.text), path)
    return Attachment.text(label, text).noting(decoded.note, tr("profiled and sampled"))


@contextmanager
def _fields_of_any_length() -> Iterator[None]:
    before = csv.field_size_limit(LIMIT_MB * 1_000_000)  # The user's own code shares this.
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _described(text: str, path: Path) -> str:
    if not re.search(r'[^\s,;|"]', text):
        return "Every row is blank."
    separator, words = _separator(text[:_START])
    quotings: dict[str, dict[str, Any]] = {"": {}}
    if '\\"' in text:
        quotings[" A backslash escapes a quote."] = {"escapechar": "\\"}
    if separator in ("\t", _ONE_COLUMN):
        unpaired = " Its quotes do not pair up, so they were read as plain characters."
        quotings[unpaired] = {"quoting": csv.QUOTE_NONE}
    data, broken = text.encode(), []
    for how, options in quotings.items():
        strays: list[range] = []
        try:
            grid = sampled_grid(_rows(data, separator, options, strays), is_of_sheet=False)
        except csv.Error as error:
            broken.append(error.args[0])
        else:
            how += " Rows are numbered from 1, blank ones included."
            return f"{words}{how}{_about_strays(strays)}\n{grid}"
    raise KimiError(
        tr(
            "{path} has a quote that is not closed, or not doubled, in the row that starts at "
            "line {line:,}. Mend that row.",
            path=path,
            line=max(broken),
        )
    )


def _about_strays(strays: list[range]) -> str:
    if not strays:
        return ""
    longest, lost = max(strays, key=len), sum(map(len, strays)) - len(strays)
    others = f", as for {plural(len(strays) - 1, 'other run')} of lines" * (len(strays) > 1)
    return (
        f"\nLines {longest[0]} to {longest[-1]} of the file look like rows, but quotes join them "
        f"into one{others}. If those quotes are stray, the figures lack {plural(lost, 'row')}."
    )


def _rows(
    data: bytes, separator: str, options: dict[str, Any], strays: list[range]
) -> Iterator[Row]:
    """Adds to `strays` the lines of each row that may be several."""
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")  # StringIO is 4 times as large.
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True, **options)
    line = width = 0
    try:
        for number, cells in enumerate(reader, 1):
            before, line = line, reader.line_num
            if line - before > 1 and _are_rows(separator.join(cells), separator, width):
                strays.append(range(before + 1, line + 1))
                if line - before > _LONG_CELL:  # It holds other columns, perhaps of secrets.
                    cells = [c.split(separator)[0] + "…" if "\n" in c else c for c in cells]
            if any(cells):
                width = len(cells)
                yield number, cells
    except csv.Error:
        raise csv.Error(line + 1) from None


def _are_rows(text: str, separator: str, width: int) -> bool:
    """Whether nearly all its lines have `width` fields, and too many for that to be chance."""
    widths = [line.count(separator) + 1 for line in text.splitlines()]
    is_telling = len(widths) > _LONG_CELL or len(widths) * (width - 1) > 2
    return is_telling and widths.count(width) >= 0.9 * len(widths)


def _separator(start: str) -> tuple[str, str]:
    """csv.Sniffer is misled by titles and by decimal commas, and does not say when in doubt."""
    if _COMMA_NUMBERS.match(start):
        return _ONE_COLUMN, "Read as one column with decimal commas, since its header has no comma."
    scores = {separator: _evenness(start, separator) for separator in _SEPARATORS}
    best, second, *_ = sorted(scores, key=scores.__getitem__, reverse=True)
    if scores[best] <= 1:
        return _ONE_COLUMN, "Read as one column: no comma, semicolon, tab or bar divides it evenly."
    is_close = scores[second] == scores[best]
    doubt = f", though {_SEPARATORS[second]} would fit as well" if is_close else ""
    return best, f"Read as separated by {_SEPARATORS[best]}{doubt}."


def _evenness(start: str, separator: str) -> float:
    """The share of rows that it divides, plus the share that it divides alike."""
    reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
    widths = Counter(map(len, islice(filter(None, reader), _ROWS)))
    rows = widths.total() or 1
    del widths[1]
    return (widths.total() + max(widths.values(), default=0)) / rows
