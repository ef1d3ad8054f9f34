"""A page's text in the order it was written, with the cells of a table kept in their columns."""

import re
from collections.abc import Callable, Iterator
from ctypes import byref
from dataclasses import dataclass, field
from itertools import chain, pairwise
from math import pi
from statistics import median, mode
from sys import maxunicode

import pypdfium2 as pdfium
from pypdfium2 import raw

from ...core.text import SECRET_REMOVED, rejoined, width_of
from ..office import secret_places
from .scripts import script, written

UNKNOWN = "\ufffd"
_NO_CHARACTER = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff]")
_BULLET = re.compile("[\uf0b7\uf0a7]")  # Word's, in its symbol fonts.
_HYPHEN = "\x02"  # PDFium's mark at a line's end. Only a reader can tell "re-form" from "reform".
_PIECE = re.compile(r"(\s*)([-−0-9\x02]|[^-−0-9\x02\s]+)")  # Any digit may be raised.
_SAMPLE = 100
_MAX_COLUMNS = 250
# As shares of the text's height.
_WORD_GAP, _CELL_GAP, _TABLE_GAP = 0.15, 0.7, 1.5
_SHIFT = 0.18  # Boxes that differ by less are of one size and level.

_Box = tuple[float, float, float, float]  # Start, end, foot and head, as the text runs.


@dataclass
class _Cell:
    text: str
    start: float
    height: float
    gap: float = 0  # Before it.
    tag: str = ""  # Of `run`, the raised or lowered text that is yet to join `text`.
    run: str = ""
    words: list[tuple[float, int]] = field(default_factory=list)  # Later ones: start, and index.

    def add(self, piece: str, tag: str = "") -> None:
        if tag != self.tag:
            self.text += written(self.tag, self.run)
            self.tag, self.run = tag, ""
        if tag:
            self.run += piece
        else:
            self.text += piece


def unreadable_share(text: pdfium.PdfTextPage) -> float:
    """Roughly how much of it is in fonts that do not say which characters they draw."""
    count = text.count_chars()
    sample = "".join(_characters(text, range(0, count, count // _SAMPLE + 1)).split())
    return sample.count(UNKNOWN) / len(sample) if sample else 0


def unknown_signs(page: pdfium.PdfPage) -> frozenset[object]:
    """The code and place of each character that cannot be read, such as a symbol font's tick."""
    text = page.get_textpage()
    found = re.finditer(UNKNOWN, _characters(text, range(text.count_chars())))
    indexes = [match.start() for match in found]
    return frozenset((raw.FPDFText_GetUnicode(text, n), text.get_charbox(n)) for n in indexes)


def page_text(page: pdfium.PdfPage) -> str:
    text, rotation = page.get_textpage(), page.get_rotation()
    turns = _quarter_turns(text)
    if (upright := -turns % 4 * 90) != rotation:  # PDFium orders a line as the page is shown.
        page.set_rotation(upright)
        text = page.get_textpage()
        page.set_rotation(rotation)
    lines = _lines(text, _boxes(text, turns))
    for line in lines:
        for place in secret_places([cell.text for cell in line]):
            line[place].text, line[place].words = SECRET_REMOVED, []
    has_wide_gap = any(cell.gap > _TABLE_GAP * cell.height for line in lines for cell in line)
    if has_wide_gap and sum(len(line) > 1 for line in lines) > 1:
        rows = _in_columns(lines)
    else:
        rows = ["  ".join(cell.text for cell in line) for line in lines]
    joined = "\n".join(_with_tight_rows_aligned(lines, rows))
    # PDFium gives a character past U+FFFF as two halves.
    return rejoined(joined).replace(_HYPHEN, "-")


def _characters(text: pdfium.PdfTextPage, indexes: range) -> str:
    """One for each index. For an unknown glyph PDFium gives its code, which can pass for text."""
    handle, code, is_unknown = text.raw, raw.FPDFText_GetUnicode, raw.FPDFText_HasUnicodeMapError
    found = [0 if is_unknown(handle, n) else code(handle, n) for n in indexes]
    if max(found, default=0) > maxunicode:
        found = [0 if each > maxunicode else each for each in found]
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
    read, address = raw.FPDFText_GetLooseCharBox, byref(box)  # Made once, for speed.

    def box_of(index: int) -> _Box:
        read(handle, index, address)
        start, end, foot, head = box.left, box.right, box.bottom, box.top
        if not turns:
            return start, end, foot, head
        for _ in range(turns):
            start, end, foot, head = -head, -foot, start, end
        return start, end, foot, head

    return box_of


def _pieces(characters: str, box_of: Callable[[int], _Box]) -> Iterator[tuple[str, str, int, _Box]]:
    """Each with the space before it, and its last character's index. Most are whole words."""
    for match in _PIECE.finditer(characters.rstrip()):
        space, piece = match.groups()
        first, after = match.span(2)
        start, end, foot, head = box_of(first)
        if len(piece) > 1:
            _, end, low, high = box_of(after - 1)
            if abs(foot - low) + abs(head - high) > _SHIFT * (high - low):
                for index in range(first, after):
                    yield space * (index == first), characters[index], index, box_of(index)
                continue
            foot, head = low, high
        yield space, piece, after - 1, (start, end, foot, head)


def _lines(text: pdfium.PdfTextPage, box_of: Callable[[int], _Box]) -> list[list[_Cell]]:
    """PDFium's own lines break after each exponent and within turned tables."""
    lines: list[list[_Cell]] = []
    before, base, right, low, high = "", 0, 0.0, 0.0, 0.0
    characters = _characters(text, range(text.count_chars()))
    for space, piece, index, (start, end, foot, head) in _pieces(characters, box_of):
        height, gap, tag = high - low, start - right, ""
        is_shifted = abs(foot - low) + abs(head - high) > _SHIFT * height
        is_level = not is_shifted or min(head, high) - max(foot, low) > min(height, head - foot) / 3
        is_back = "\n" in space and gap < -height
        if not lines or before == _HYPHEN or is_back or (space and not is_level):
            lines.append([_Cell(piece, start, head - foot)])
        elif space and gap > _CELL_GAP * height:
            lines[-1].append(_Cell(piece, start, head - foot, gap))
        else:
            cell = lines[-1][-1]
            if "\n" in space:
                space = " " if gap > _WORD_GAP * height else ""
            if is_shifted:
                tag = script(text, index, base)
                if space and not cell.tag and (tag == "sub" or piece[0].isalpha()):
                    tag = ""  # A word that is set a little off, as OCR sets them.
                is_note = head - foot > height and len(cell.text) <= 3 and cell.text.isdecimal()
                if is_note and script(text, base, index) == "sup":
                    cell.text = written("sup", cell.text)  # It came before its base.
            cell.add(space + piece, tag)
            if space and not tag:
                cell.words.append((start, len(cell.text) - len(piece)))
        before, right = piece, end
        if not tag:
            base, low, high = index, foot, head
    for cell in chain.from_iterable(lines):
        cell.add("")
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
            row += " " * max(column - width_of(row), 2 if row else 0) + cell.text
        laid.append(row)
    return laid


def _with_tight_rows_aligned(lines: list[list[_Cell]], rows: list[str]) -> Iterator[str]:
    """A tight table's full row reads as one cell. A row with a hole goes under its words."""
    full, indent = None, 0
    for line, row in zip(lines, rows, strict=True):
        if len(line) == 1 and line[0].words:
            full, indent = line[0], len(row) - len(row.lstrip())
        elif full and len(line) > 1 and (aligned := _under(full, line)):
            row = " " * indent + aligned
        yield row


def _under(full: _Cell, line: list[_Cell]) -> str:
    """Empty unless each word starts where one of `full` does."""
    above, row = [(full.start, 0), *full.words], ""
    for cell in line:
        words = [(cell.start, 0), *cell.words]
        for (start, first), (_, after) in pairwise([*words, (0.0, len(cell.text))]):
            places = [at for x, at in above if abs(x - start) < _WORD_GAP * cell.height]
            if not places:
                return ""
            column = width_of(full.text[: places[0]])
            row += (
                " " * max(column - width_of(row), 1 if row else 0) + cell.text[first:after].strip()
            )
    return row
