"""Raised and lowered text, without which 10³ would be 103."""

from ctypes import c_double
from math import hypot

import pypdfium2 as pdfium
from pypdfium2 import raw

_PLAIN = "0123456789+-−"
_SIGNS = {"sup": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", "sub": "₀₁₂₃₄₅₆₇₈₉₊₋₋"}
_RAISED, _LOWERED = 0.15, -0.05  # As shares of the base's size.
_SMALLEST, _LARGEST = 0.45, 0.92  # Likewise. Text beside a drop capital is smaller yet.


def script(text: pdfium.PdfTextPage, index: int, base: int) -> str:
    """How one character stands to another: "sup", "sub" or "". Their boxes vary with the ink."""
    (x, y, size, _), (base_x, base_y, base_size, way) = _setting(text, index), _setting(text, base)
    rise = (y - base_y) * way[0] - (x - base_x) * way[1]
    is_small = _SMALLEST * base_size < size < _LARGEST * base_size
    if rise > _RAISED * base_size:
        is_digit = chr(raw.FPDFText_GetUnicode(text, index) & 0xFFFF) in _PLAIN
        return "sup" if is_small or (is_digit and rise < size == base_size) else ""
    return "sub" if is_small and rise < _LOWERED * base_size else ""


def _setting(
    text: pdfium.PdfTextPage, index: int
) -> tuple[float, float, float, tuple[float, float]]:
    """Where a character's baseline starts, its size on the page, and which way it runs."""
    x, y, m = c_double(), c_double(), raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(text, index, x, y)
    raw.FPDFText_GetMatrix(text, index, m)
    stretch = hypot(m.a, m.b) or 1
    size = raw.FPDFText_GetFontSize(text, index) * (m.a * m.d - m.b * m.c) / stretch
    return x.value, y.value, abs(size), (m.a / stretch, m.b / stretch)


def written(tag: str, run: str) -> str:
    """In Unicode's own signs if it has them all, or else as for a Word file."""
    if not tag:
        return run
    words = run.lstrip()
    space = run.removesuffix(words)
    if set(words) <= set(_PLAIN):
        return space + words.translate(str.maketrans(_PLAIN, _SIGNS[tag]))
    return f"{space}<{tag}>{words}</{tag}>"
