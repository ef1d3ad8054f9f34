"""A page's text in the order it was written, with the cells of a table kept in their columns."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from math import pi
from statistics import median, mode
from unicodedata import east_asian_width

import pypdfium2 as pdfium
from pypdfium2 import raw

UNKNOWN = "\ufffd"
_NO_CHARACTER = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff]")
_BULLET = re.compile("[\uf0b7\uf0a7]")  # Word's, in its symbol fonts.
_HYPHEN = "\x02"  # PDFium's mark at a line's end. Only a reader can tell "re-form" from "reform".
_PIECE = re.compile(r"(\s*)([-−0-9\x02]|[^-−0-9\x02\s]+)")  # Any digit may be raised.
_RAISED = dict(zip("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻", strict=True))
_SAMPLE = 100
_MAX_COLUMNS = 250
# As shares of the text's height.
_WORD_GAP, _CELL_GAP, _TABLE_GAP = 0.15, 0.7, 1.5

_Box = tuple[float, float, float, float]  # Start, end, foot and head, as the text runs.


@dataclass
class _Cell:
    text: str
    start: float
    height: float
    gap: float = 0  # Before it.


def unreadable_share(text: pdfium.PdfTextPage) -> float:
    """Roughly how much of it is in fonts that do not say which characters they draw."""
    count = text.count_chars()
    sample = "".join(_characters(text, range(0, count, count // _SAMPLE + 1)).split())
    return sample.count(UNKNOWN) / len(sample) if sample else 0


def page_text(page: pdfium.PdfPage) -> str:
    text, rotation = page.get_textpage(), page.get_rotation()
    turns = _quarter_turns(text)
    if (upright := -turns % 4 * 90) != rotation:  # PDFium orders a line as the page is shown.
        page.set_rotation(upright)
        text = page.get_textpage()
        page.set_rotation(rotation)
    lines = _lines(_characters(text, range(text.count_chars())), _boxes(text, turns))
    has_wide_gap = any(cell.gap > _TABLE_GAP * cell.height for line in lines for cell in line)
    if has_wide_gap and sum(len(line) > 1 for line in lines) > 1:
        joined = "\n".join(_in_columns(lines))
    else:
        joined = "\n".join("  ".join(cell.text for cell in line) for line in lines)
    # PDFium gives a character past U+FFFF as two halves.
    whole = joined.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return whole.replace(_HYPHEN, "-")


def _characters(text: pdfium.PdfTextPage, indexes: range) -> str:
    """One for each index. For an unknown glyph PDFium gives its code, which can pass for text."""
    handle, code, is_unknown = text.raw, raw.FPDFText_GetUnicode, raw.FPDFText_HasUnicodeMapError
    found = [0 if is_unknown(handle, n) else min(code(handle, n), 0x10FFFF) for n in indexes]
    return _NO_CHARACTER.sub(UNKNOWN, _BULLET.sub("•", "".join(map(chr, found))))


def _quarter_turns(text: pdfium.PdfTextPage) -> int:
    """Clockwise, of most of the text."""
    count = text.count_chars()
    sample = [n for n in range(0, count, count // 20 + 1) if not raw.FPDFText_IsGenerated(text, n)]
    return int(
        mode([round(raw.FPDFText_GetCharAngle(text, n) * 2 / pi) % 4 for n in sample] or [0])
    )


def _boxes(text: pdfium.PdfTextPage, turns: int) -> Callable[[int], _Box]:
    handle, box = text.raw, raw.FS_RECTF()

    def box_of(index: int) -> _Box:
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        start, end, foot, head = box.left, box.right, box.bottom, box.top
        for _ in range(turns):
            start, end, foot, head = -head, -foot, start, end
        return start, end, foot, head

    return box_of


def _lines(characters: str, box_of: Callable[[int], _Box]) -> list[list[_Cell]]:
    """PDFium's own lines break after each exponent and within turned tables, and 10³ is 103."""
    lines: list[list[_Cell]] = []
    before, right, low, high = "", 0.0, 0.0, 0.0
    for match in _PIECE.finditer(characters.rstrip()):
        space, piece = match.groups()
        start, end, foot, head = box_of(match.start(2))
        if len(piece) > 1:
            _, end, foot, head = box_of(match.end() - 1)
        height, gap = high - low, start - right
        is_level = min(head, high) - max(foot, low) > min(height, head - foot) / 3
        is_back = "\n" in space and gap < -height
        if not lines or before == _HYPHEN or is_back or (space and not is_level):
            lines.append([_Cell(piece, start, head - foot)])
        elif space and gap > _CELL_GAP * height:
            lines[-1].append(_Cell(piece, start, head - foot, gap))
        else:
            if "\n" in space:
                space = " " if gap > _WORD_GAP * height else ""
            if piece in _RAISED and foot > low + height / 4 and head - foot < height * 0.9:
                piece, foot, head = _RAISED[piece], low, high  # The next is measured as this was.
            lines[-1][-1].text += space + piece
        before, right, low, high = piece, end, foot, head
    return lines


def _in_columns(lines: list[list[_Cell]]) -> list[str]:
    """Without this, a row with an empty cell would not show which one it is."""
    cells = [cell for line in lines for cell in line]
    margin = min(cell.start for cell in cells)
    step = max(median(cell.height for cell in cells) * 0.35, 1)  # A narrow letter's width.
    laid = []
    for line in lines:
        row = ""
        for cell in line:
            column = min(round((cell.start - margin) / step), _MAX_COLUMNS)
            row += " " * max(column - _width(row), 2 if row else 0) + cell.text
        laid.append(row)
    return laid


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)
