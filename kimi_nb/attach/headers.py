"""Where a table starts and ends among titles, totals and notes. The text says what was taken."""

import re
from collections import Counter
from collections.abc import Sequence

from ..core.tables import MAX_COLUMNS
from .notations import noun_of
from .rows import Cell, Row, shown

LOOKED_AT = 200  # Rows, of which the header is in the first half.
_DATA_RUN = 5  # So many full rows of values in a run are the table, and no preamble.
_YEAR = re.compile(r"(?:19|20)\d\d")
_TOTAL = re.compile(
    r"(?i)(?:(?:grand )?totals?|sum|summe|gesamt|average|[合总總共] *[计計]|平均值?)[:：]?"
)


def _kinds(cells: Sequence[Cell]) -> dict[int, str]:
    """Of the cells that are not empty, by column."""
    return {n: kind for n, cell in enumerate(cells[:MAX_COLUMNS]) if (kind := _kind(cell))}


def _kind(cell: Cell) -> str:
    text = cell.strip() if isinstance(cell, str) else str(cell[0]).removesuffix(".0")
    kind = (text and noun_of(text)) if isinstance(cell, str) else cell[1].kind
    return "year" if kind == "number" and _YEAR.fullmatch(text) else kind


def header_place(rows: Sequence[Row]) -> int | None:
    """That of the row which is most unlike the numbers and dates below it, if there is one."""
    table = [_kinds(cells) for _, cells in rows[:LOOKED_AT]]
    if not table:
        return None
    if _is_numbering(rows[0][1]):
        return 0
    width = sorted(map(len, table))[len(table) * 3 // 4]
    wide = {
        n: row for n, row in enumerate(table) if len(row) * 2 > width or _lacks_corner(row, width)
    }
    seen = Counter(pair for row in list(wide.values())[1:] for pair in row.items())
    usual = {column: kind for (column, kind), _ in reversed(seen.most_common())}
    typed = {column: kind for column, kind in usual.items() if kind != "text"}
    if not typed:
        return next((n for n, row in wide.items() if len(row) >= width - (0 not in row)), None)
    scores, run, block = dict[int, tuple[int, int, int]](), 0, 0
    for n, row in wide.items():
        if n > LOOKED_AT // 2 + 1:
            break
        # After a summary and a blank row, the table has a header of its own.
        is_new = _follows_gap(rows, n) and all(rows[n][1] != rows[seen][1] for seen in scores)
        unlike = sum(row.get(column, kind) != kind for column, kind in typed.items())
        if run >= _DATA_RUN and not (is_new and unlike == len(typed) and n * 2 < len(table)):
            continue
        block += is_new
        if unlike * 2 > len(typed) or (unlike and not scores and not run):
            scores[n] = unlike, block, list(row.values()).count("text")
        run = run + 1 if len(row) >= width and unlike * 2 <= len(typed) else 0
    return max(scores, key=scores.__getitem__, default=None)


def _follows_gap(rows: Sequence[Row], n: int) -> bool:
    return n > 0 and rows[n][0] > rows[n - 1][0] + 1


def rival_header(rows: Sequence[Row], start: int) -> int | None:
    """The number of a row of texts after the only gap below the header, which may be the header."""
    gaps = [n for n in range(start + 1, len(rows) // 2) if _follows_gap(rows, n)]
    if len(gaps) == 1 and set(_kinds(rows[gaps[0]][1]).values()) == {"text"}:
        return rows[gaps[0]][0]
    return None


def _is_numbering(cells: Sequence[Cell]) -> bool:
    """As pandas heads columns that have no names."""
    texts = [shown(cell) for cell in cells[:MAX_COLUMNS]]
    numbers = texts if texts[0] else texts[1:]
    return len(texts) > 1 and numbers == list(map(str, range(len(numbers))))


def _lacks_corner(row: dict[int, str], width: int) -> bool:
    """As pandas writes the header of a series."""
    return width == 2 and list(row) == [1]


def footer_length(last: Sequence[Row], earlier: Sequence[Row]) -> int:
    """How many rows at the end are totals, or notes: texts in rows far emptier than `earlier`."""
    table = [_kinds(cells) for _, cells in earlier]
    sizes, seen = set(map(len, table)), {pair for row in table for pair in row.items()}
    fields = min((len(cells) for _, cells in earlier), default=0)
    for length, (_, cells) in enumerate(reversed(last)):
        kinds = _kinds(cells)
        values = list(kinds.values())
        is_sparse = len(kinds) < min(sizes, default=0) and len(kinds) * 2 <= max(sizes)
        is_unlike = kinds.items() - seen or (len(cells) < fields and set(values) == {"text"})
        is_note = (values == ["text"] and 1 not in sizes) or (
            values[:1] == ["text"] and is_sparse and is_unlike
        )
        if not is_note and not any(
            _TOTAL.fullmatch(shown(cells[n]).strip()) for n in list(kinds)[:1]
        ):
            return length
    return 0
