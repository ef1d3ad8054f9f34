"""Tables. The stock rule splits code and math at a bar, drops extra cells and pads short rows."""

import re

from markdown_it.rules_block import StateBlock

from .formulas import CODE_SPAN, formula_at
from .lines import line_at

_MAX_COLUMNS = 64  # A browser lays out every column of every row, however short the row is.
_MAX_ROW_CHARS = 8000  # Past this, a row is not searched for code and math.
_RULER = re.compile(r"(?!- )\|?(?:[ \t]*+:?-++:?[ \t]*+(?:\||$))++")
_ALIGNMENTS = {":-": "left", "--": "left", "::": "center", "-:": "right"}
_OUTER_BARS = re.compile(r"^\||(?<!\\)\|$")
_BAR = re.compile(r"(?<!\\)\|")
_SPAN_START = re.compile(rf"{CODE_SPAN}|\$|\\.")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)


def table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    header = line_at(state, start)
    if "|" not in header or state.is_code_block(start) or not _is_row(state, start + 1, end):
        return False
    ruler = line_at(state, start + 1)
    if "|" not in ruler or not _RULER.fullmatch(ruler):
        return False
    marks = [mark.strip() for mark in ruler.strip("|").split("|")]
    titles = _cells(header, len(marks))
    marks += ["-"] * (len(titles) - len(marks))
    if len(marks) > _MAX_COLUMNS:
        return False
    if silent:
        return True

    alignments = [_ALIGNMENTS[mark[0] + mark[-1]] for mark in marks]
    state.line = _end_of_rows(state, start + 2, end)
    state.push("table_open", "table", 1).map = [start, state.line]
    state.push("thead_open", "thead", 1)
    _push_row(state, "th", titles, alignments)
    state.push("thead_close", "thead", -1)
    state.push("tbody_open", "tbody", 1)
    for number in range(start + 2, state.line):
        cells, last = _cells(line_at(state, number), len(marks)), len(marks) - 1
        if len(cells) > len(marks):
            cells[last:] = ["|".join(cells[last:])]
        _push_row(state, "td", cells, alignments)
    state.push("tbody_close", "tbody", -1)
    state.push("table_close", "table", -1)
    return True


def _is_row(state: StateBlock, number: int, end: int) -> bool:
    if number >= end or state.isEmpty(number):
        return False
    return state.sCount[number] >= state.blkIndent and not state.is_code_block(number)


def _end_of_rows(state: StateBlock, number: int, end: int) -> int:
    others = state.md.block.ruler.getRules("reference")  # The blocks that may interrupt.
    while _is_row(state, number, end):
        line = line_at(state, number)
        is_barred = line.startswith("|")
        if not is_barred and (
            "|" not in line or any(begins(state, number, end, True) for begins in others)
        ):
            break
        number += 1
    return number


def _push_row(state: StateBlock, tag: str, cells: list[str], alignments: list[str]) -> None:
    state.push("tr_open", "tr", 1)
    for cell, alignment in zip(cells, alignments, strict=False):
        token = state.push("cell", tag, 0)
        token.content, token.info = _content(cell.strip()), alignment
    if len(cells) < len(alignments):
        state.push("cell", tag, 0).attrs = {"colspan": len(alignments) - len(cells)}
    state.push("tr_close", "tr", -1)


def _cells(line: str, columns: int) -> list[str]:
    """Models seldom escape a bar, so the reading that fits the columns is taken."""
    row = _OUTER_BARS.sub("", line)
    every = [bar.start() for bar in _BAR.finditer(row)]
    inside = {place for span in _spans(row) for place in range(*span.span())}
    outside = [bar for bar in every if bar not in inside]
    spaced = [bar for bar in outside if row[bar - 1 : bar + 2] == " | "]  # Not P(A|B).
    bars = next((bars for bars in (outside, spaced, every) if len(bars) == columns - 1), outside)
    return [row[a + 1 : b] for a, b in zip([-1, *bars], [*bars, len(row)], strict=True)]


def _spans(text: str) -> list[re.Match[str]]:
    """Those of code and of math."""
    spans, position = [], 0
    while start := _SPAN_START.search(text, position, _MAX_ROW_CHARS):
        span = start if start["ticks"] else formula_at(text, start.start(), _MAX_ROW_CHARS)
        if span:
            spans.append(span)
        position = (span or start).end()
    return spans


def _content(cell: str) -> str:
    """With `<br>` as a line break, and the bars that were escaped for the table's sake bare."""
    if ("<" not in cell and "\\|" not in cell) or _BREAK.fullmatch(cell):
        return cell
    parts, position = [], 0
    for span in _spans(cell):
        is_norm = not span[0].startswith("`") and span[0].count("\\|") % 2 == 0  # $\|x\|$
        parts.append(_between_spans(cell[position : span.start()]))
        parts.append(span[0] if is_norm else span[0].replace("\\|", "|"))
        position = span.end()
    return "".join(parts) + _between_spans(cell[position:])


def _between_spans(text: str) -> str:
    return _BREAK.sub("\n", text).replace("\\|", "|")
