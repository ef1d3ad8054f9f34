"""What a page is made of, and so whether its text alone can stand for it."""

from collections.abc import Iterator
from ctypes import c_float, c_int, c_uint, create_string_buffer
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from .annotations import has_marks
from .text import unreadable_share

_STAMP_CHARACTERS = 100  # With fewer, the text on a scan is a stamp or a page number.
_GARBLED_SHARE = 0.3  # Of its characters, those that cannot be read.
_LACKING_SHARE = 0.02
_COVERING_SHARE = 0.5  # Of the page's area.
_FIGURE_SHARE = 0.015  # A logo is smaller.
_SHADING_SHARE = 0.6  # Of the page's width. So wide a box lies behind text, or frames it.
_FIGURE_MARKS = 30  # A scatter plot, or text drawn as outlines, has little area.
_RULE_POINTS = 3  # Anything thinner is an underline, or a line of a table.
_PALE = 200  # Of 255, in each of red, green and blue.


class Kind(IntEnum):
    """In order of the need for an image."""

    SCAN = auto()
    GARBLED = auto()
    OCR = auto()
    COVERED = auto()
    FIGURE = auto()
    MARKED = auto()
    SHADED = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Survey:
    kind: Kind
    characters: int
    pixels: int  # Of its largest picture.
    marks: frozenset[object] = frozenset()  # Equal for two pages with the same small marks.


def survey(page: pdfium.PdfPage) -> Survey:
    text = page.get_textpage()
    characters, unreadable = text.count_chars(), unreadable_share(text)
    page_area = page.get_width() * page.get_height()
    pictured = drawn = 0.0
    marks = shades = rules = pixels = shown = hidden = 0
    small = []
    for item, kind, matrix in _objects(page):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            if raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
                hidden += 1
            else:
                shown += 1
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            width, height = _size(item, matrix)
            pictured += width * height / page_area
            across, down = pdfium.PdfObject(item, page=page).get_px_size()
            pixels = max(pixels, across * down)
            small.append((item, matrix))
        elif marks < _FIGURE_MARKS and not _is_pale_box(item, 255):  # As put behind a page.
            width, height = _size(item, matrix)
            if min(width, height) > _RULE_POINTS or max(width, height) <= _RULE_POINTS * 2:
                is_shading = width > page.get_width() * _SHADING_SHARE and _is_box(item)
                drawn += 0 if is_shading else width * height / page_area
                marks += min(width, height) > 1  # Smaller ones are the corners of a table.
                if is_shading or _is_pale_box(item, _PALE):
                    shades += min(width, height) > _RULE_POINTS
                elif min(width, height) > 2:  # TeX draws an underscore as a thinner one.
                    small.append((item, matrix))
            else:
                rules += 1

    is_covered = pictured >= _COVERING_SHARE
    lacks_signs = unreadable >= _LACKING_SHARE or has_marks(page)
    if unreadable >= _GARBLED_SHARE:
        return Survey(Kind.GARBLED, 0, pixels)
    if pictured and hidden > shown:
        kind = Kind.OCR
    elif is_covered:
        kind = Kind.SCAN if characters < _STAMP_CHARACTERS else Kind.COVERED
    elif not characters and (pictured or marks or rules or shown):
        kind = Kind.SCAN
    elif pictured + drawn >= _FIGURE_SHARE or marks >= _FIGURE_MARKS or lacks_signs:
        kind = Kind.FIGURE
    elif small:
        return Survey(Kind.MARKED, characters, pixels, frozenset(_look(*each) for each in small))
    else:
        kind = Kind.SHADED if shades else Kind.TEXT
    return Survey(kind, characters, pixels)


def _objects(page: pdfium.PdfPage) -> Iterator[tuple[Any, int, pdfium.PdfMatrix]]:
    """Each with the matrix of the forms around it, which `page.get_objects` does not apply."""
    handle, count = page.raw, raw.FPDFPage_CountObjects(page)
    groups = [([raw.FPDFPage_GetObject(handle, n) for n in range(count)], pdfium.PdfMatrix())]
    while groups:
        items, matrix = groups.pop()
        for item in items:
            kind = raw.FPDFPageObj_GetType(item)
            if kind == raw.FPDF_PAGEOBJ_FORM:
                count = raw.FPDFFormObj_CountObjects(item)
                inner = [raw.FPDFFormObj_GetObject(item, n) for n in range(count)]
                own = pdfium.PdfObject(item, page=page).get_matrix()
                groups.append((inner, own.multiply(matrix)))
            else:
                yield item, kind, matrix


def _bounds(item: Any, matrix: pdfium.PdfMatrix) -> list[float]:
    edges = [c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(item, *edges)
    return list(matrix.on_rect(*(edge.value for edge in edges)))


def _size(item: Any, matrix: pdfium.PdfMatrix) -> tuple[float, float]:
    left, bottom, right, top = _bounds(item, matrix)
    return right - left, top - bottom


def _look(item: Any, matrix: pdfium.PdfMatrix) -> object:
    """Enough to tell a logo that comes again from another snip or tick in the same place."""
    data = create_string_buffer(raw.FPDFImageObj_GetImageDataRaw(item, None, 0))
    raw.FPDFImageObj_GetImageDataRaw(item, data, len(data))
    shape = raw.FPDFPath_CountSegments(item), *map(round, _bounds(item, matrix))
    return hash(data.raw), shape, _paint(item)


def _is_box(item: Any) -> bool:
    return raw.FPDFPath_CountSegments(item) in (4, 5)


def _is_pale_box(item: Any, least: int) -> bool:
    """Whether it is a box with no outline, and at least so light."""
    fill, stroke = _paint(item)
    return not stroke and _is_box(item) and min(fill, default=0) >= least


def _paint(item: Any) -> tuple[tuple[int, ...], ...]:
    """The colours of its inside and its outline. One that is not drawn is empty."""
    modes, parts = (c_int(), c_int()), [c_uint() for _ in range(4)]
    raw.FPDFPath_GetDrawMode(item, *modes)
    getters = raw.FPDFPageObj_GetFillColor, raw.FPDFPageObj_GetStrokeColor
    return tuple(
        tuple(part.value for part in parts[:3]) if mode.value and getter(item, *parts) else ()
        for mode, getter in zip(modes, getters, strict=True)
    )
