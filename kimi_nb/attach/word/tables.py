"""A table as Markdown, or as HTML if it has merged or nested cells, which Markdown cannot show."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...core.secret_cells import is_hidden
from ...core.secret_names import kind_of
from ...core.text import SECRET_REMOVED
from ..headers import LOOKED_AT, header_place
from ..office import secret_places
from .package import Element, W, child, value

_WRAPPERS = (W + "sdt", W + "sdtContent", W + "customXml")
# Our own marks, and the spaces that stretch a title such as 密　码.
_NOT_WORDS = re.compile(r"</?(?:s|su[bp])>|\[\^[^]]*]|(?<=[一-鿿])[ \u3000]+(?=[一-鿿])")


@dataclass
class _Cell:
    text: str
    columns: int = 1
    rows: int = 1
    start: int = 0  # Its first column.


def table_text(table: Element, text_of: Callable[[Element], str]) -> str:
    rows = list(_rows(table, text_of))
    _hide_secrets(rows)
    is_nested = next(table.iterdescendants(W + "tbl"), None) is not None
    is_nested |= next(table.iterancestors(W + "tbl"), None) is not None
    if is_nested or any(cell.columns * cell.rows > 1 for row in rows for cell in row):
        lines = ["<tr>" + "".join(map(_html, row)) + "</tr>" for row in rows]
        return "\n".join(["<table>", *lines, "</table>"])
    width = max(map(len, rows), default=0)
    texts = [[cell.text.replace("|", r"\|").replace("\n", "<br>") for cell in row] for row in rows]
    texts[1:1] = [["---"] * width] if rows else []
    return "\n".join("| " + " | ".join(row + [""] * (width - len(row))) + " |" for row in texts)


def _hide_secrets(rows: list[list[_Cell]]) -> None:
    """As in a sheet: those under a telling title, and those beside a telling name."""
    words = [[_NOT_WORDS.sub("", cell.text).strip() for cell in row] for row in rows]
    header = header_place(list(enumerate(words[:LOOKED_AT]))) or 0
    if rows and any(cell.columns > 1 for cell in rows[header]):
        header += 1  # The titles of its parts follow.
    titles: list[tuple[str, range]] = []
    for number, (row, texts) in enumerate(zip(rows, words, strict=True)):
        beside = set(secret_places(texts))
        for place, (cell, text) in enumerate(zip(row, texts, strict=True)):
            above = (title for title, columns in titles if cell.start in columns)
            if place in beside or any(
                is_hidden(title, line.strip()) for title in above for line in text.split("\n")
            ):
                cell.text = SECRET_REMOVED
        is_caption = len(row) == 1 and row[0].columns > 1
        if number <= header and not is_caption:
            titles += [
                (text, range(cell.start, cell.start + cell.columns))
                for place, (cell, text) in enumerate(zip(row, texts, strict=True))
                if place + 1 not in beside and kind_of(text, False) != "plain"
            ]


def _rows(table: Element, text_of: Callable[[Element], str]) -> Iterator[list[_Cell]]:
    above: dict[int, _Cell] = {}
    for row in _within(table, "tr"):
        if child(row, "trPr", "del") is not None:
            continue
        column = int(value(row, "trPr", "gridBefore") or 0)
        cells = [_Cell("", column)] if column else []
        placed = {}
        for element in _within(row, "tc"):
            options = child(element, "tcPr")
            if child(options, "cellDel") is not None:
                continue
            cell = _Cell(text_of(element), int(value(options, "gridSpan") or 1), start=column)
            owner = cell
            if _continues(options, "vMerge") and column in above:
                owner = above[column]
                owner.rows += 1
            elif _continues(options, "hMerge") and cells:
                owner = cells[-1]
                owner.columns += cell.columns
            else:
                cells.append(cell)
            if owner is not cell and cell.text:
                owner.text += f"\n{cell.text}"
            placed[column] = owner
            column += cell.columns
        above = placed
        yield cells


def _continues(options: Element, merge: str) -> bool:
    return child(options, merge) is not None and value(options, merge) != "restart"


def _within(parent: Element, tag: str) -> Iterator[Element]:
    """A content control can hold whole rows or cells."""
    for each in parent:
        if each.tag == W + tag:
            yield each
        elif each.tag in _WRAPPERS:
            yield from _within(each, tag)


def _html(cell: _Cell) -> str:
    spans = {"colspan": cell.columns, "rowspan": cell.rows}
    attributes = "".join(f' {key}="{span}"' for key, span in spans.items() if span > 1)
    return f"<td{attributes}>{cell.text}</td>"
