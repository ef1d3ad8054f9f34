"""Describing Python values. The libraries they come from are never imported here."""

import inspect
import io
import reprlib
from contextlib import suppress
from typing import Any

from ..core.tables import describe_array, describe_frame, is_frame, is_from
from ..core.text import shorten
from .parts import EXCERPT_LIMIT, Attachment

SAMPLE_ROWS = 20
MAX_PIXELS_A_SIDE = 2048


def var(name: str, value: Any) -> Attachment:
    """A string as it is; a frame or array as a summary; a figure as an image; else a repr."""
    label = f"variable {name}"
    if isinstance(value, str):
        return Attachment.text(label, value)
    if is_frame(value):
        return Attachment.text(label, describe_frame(value, SAMPLE_ROWS))
    if is_from(value, "numpy", "ndarray"):
        return Attachment.excerpt(label, describe_array(value))
    if is_from(value, "matplotlib.artist", "Artist") and value.figure:
        picture = io.BytesIO()
        figure = value.figure
        while figure.figure is not figure:  # A subfigure cannot be saved alone.
            figure = figure.figure
        dpi = min(100, MAX_PIXELS_A_SIDE / max(figure.get_size_inches()))
        figure.savefig(picture, format="png", dpi=dpi, bbox_inches="tight")
        return Attachment.image(label, picture.getvalue())
    if is_from(value, "PIL.Image", "Image"):
        picture, image = io.BytesIO(), value.convert("RGBA")
        image.thumbnail((MAX_PIXELS_A_SIDE, MAX_PIXELS_A_SIDE))
        image.save(picture, format="png", compress_level=3)
        if image.size != value.size:
            label += f" (scaled down to {image.width}×{image.height})"
        return Attachment.image(label, picture.getvalue())
    if inspect.isroutine(value) or inspect.isclass(value):
        with suppress(OSError, TypeError):  # Built-ins have no source.
            return Attachment.text(label, inspect.getsource(value).rstrip())
    return Attachment.excerpt(label, _bounded_repr(value))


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
    return f"{type(value).__name__}{size}: {_Repr().repr(value)}"
