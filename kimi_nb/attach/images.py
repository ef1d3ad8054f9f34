"""Images as attachments: upright, in 8 bits, and without hidden metadata."""

import inspect
import io
import logging
import re
import struct
import warnings
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import isfinite
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.libraries import is_from
from ..core.text import shorten
from ..system import files
from .parts import IMAGE_LIMIT_MB, Attachment

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS_A_SIDE = 2048
MAX_MEGAPIXELS = 80  # Of a file. A small one can unpack to gigabytes.

_KINDS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
_DAMAGE = (OSError, ValueError, IndexError, SyntaxError, struct.error, RecursionError)
_ORIENTATION_TAG = 0x0112
_TURNS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}
# What Pillow reports of a file that says nothing of its maker. matplotlib signs as Software.
_HARMLESS = re.compile(
    "jfif.*|adobe.*|progressi.*|icc_profile|dpi|aspect|gamma|chromaticity|srgb|interlace|Software"
    "|transparency|background|version|extension|loop|duration|timestamp|bbox|disposal|blend"
    "|default_image|APP0|APP2|APP14"
)
_LAST_BYTES = {"png": b"IEND\xaeB`\x82", "jpeg": b"\xff\xd9", "gif": b";", "webp": b""}
_USUAL_WHITES = (1, 255, 65535)
_SIGNATURES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff")
_NO_GLYPH = re.compile(r"Glyph (\d+) .*missing from|not have a glyph for .*\[U\+(\w+)]")
_GLYPHS_NAMED = 5
_ONE_AT_A_TIME = RLock()  # Warnings are caught for the whole process.


def from_value(label: str, value: Any) -> Attachment | None:
    """None unless `value` is a picture. One that is damaged or too large is refused."""
    if is_from(value, "PIL.Image", "Image"):
        return _from_pillow(label, value)
    if isinstance(value, bytes | bytearray) and value.startswith(_SIGNATURES):
        return from_bytes(label, bytes(value), label)
    if hasattr(type(value), "_repr_png_"):  # To call it might fetch a URL or run a program.
        data = inspect.getattr_static(value, "data", None)
        if isinstance(data, bytes) and data.startswith(tuple(_KINDS)):
            return from_bytes(label, data, label)
    if is_from(value, "seaborn.objects", "Plot"):
        return _from_figure(label, value)
    figures = list(dict.fromkeys(figures_in(value)))
    if len(figures) > 1:
        each = [_from_figure(f"figure {n} of {label}", one) for n, one in enumerate(figures, 1)]
        joined = Attachment.joined(label, each)
        return joined.noting(f"{len(figures)} figures", joined.caveat)
    return _from_figure(label, figures[0]) if figures else None


def figures_in(value: Any, depth: int = 3) -> list[Any]:
    """The figure of each artist in `value`, or none if it holds anything else."""
    is_grid = is_from(value, "seaborn.axisgrid", "Grid", "JointGrid")
    if is_grid or is_from(value, "matplotlib.artist", "Artist"):
        figure = value.figure
        while figure and figure.figure is not figure:  # A subfigure cannot be saved alone.
            figure = figure.figure
        return [figure] if figure else []
    if is_from(value, "matplotlib.container", "Container"):  # Bars or stems. It may hold None.
        items = value.get_children()
    elif is_from(value, "matplotlib.container", "PieContainer"):
        items = value.wedges
    elif is_from(value, "numpy", "ndarray") and value.dtype == object:
        items = value.flat
    elif is_from(value, "pandas", "Series") and value.dtype == object:  # From groupby's plot.
        items = value
    elif _is_histogram(value):
        items = value[-1:]
    elif isinstance(value, list | tuple | dict):  # subplot_mosaic gives a dict.
        items = value.values() if isinstance(value, dict) else value
    else:
        return []
    figures: list[Any] = []
    for item in items:
        if figures and isinstance(item, list) and not item:  # Such as a box plot's means.
            continue
        if not (found := depth and figures_in(item, depth - 1)):
            return []
        figures += found
    return figures


def _is_histogram(value: Any) -> bool:
    """Counts, edges and what was drawn of them. A user's own (x, y, figure) is not one."""
    return (
        isinstance(value, tuple)
        and len(value) in (3, 4)
        and all(is_from(item, "numpy", "ndarray") and item.dtype != object for item in value[:-1])
        and not is_from(value[-1], "matplotlib.figure", "Figure")
        and not is_from(value[-1], "matplotlib.axes", "Axes")
    )


def _from_figure(label: str, figure: Any) -> Attachment:
    if is_from(figure, "seaborn.objects", "Plot"):  # It has no figure until it is saved.
        save, dpi = figure.save, 100
    else:
        save, dpi = figure.savefig, min(100, MAX_PIXELS_A_SIDE / max(figure.get_size_inches()))
    picture = io.BytesIO()
    try:
        with _complaints() as complaints:
            save(picture, format="png", dpi=dpi, bbox_inches="tight")
    except Exception as error:  # Any artist's own code may run.
        cause = shorten(f"{type(error).__name__}: {str(error).strip()}", 1000)
        raise KimiError(
            tr("The {label} cannot be drawn. {cause}", label=label, cause=cause)
        ) from error
    caveat = _lacking_glyphs(complaints)
    named = f"{label} ({caveat})" if caveat else label
    return replace(Attachment.image(named, picture.getvalue()), caveat=caveat)


@contextmanager
def _complaints() -> Iterator[list[str]]:
    """What matplotlib would print while it draws: a line for each character, with our path."""
    said: list[str] = []

    def is_news(record: logging.LogRecord) -> bool:
        said.append(message := record.getMessage())
        return said.index(message) == len(said) - 1 and not _NO_GLYPH.search(message)

    loggers = [logging.getLogger(f"matplotlib.{name}") for name in ("mathtext", "font_manager")]
    with _ONE_AT_A_TIME, warnings.catch_warnings(record=True, action="always") as caught:
        for logger in loggers:
            logger.addFilter(is_news)
        try:
            yield said
        finally:
            for logger in loggers:
                logger.removeFilter(is_news)
    said += [str(warning.message) for warning in caught]


def _lacking_glyphs(complaints: list[str]) -> str:
    found = filter(None, map(_NO_GLYPH.search, complaints))
    signs = dict.fromkeys(chr(int(each[1]) if each[1] else int(each[2], 16)) for each in found)
    named = ", ".join(map(repr, list(signs)[:_GLYPHS_NAMED]))
    more = " and others" * (len(signs) > _GLYPHS_NAMED)
    return named and f"characters with no glyph in the font are drawn as boxes: {named}{more}"


def _from_pillow(label: str, original: "Image") -> Attachment:
    if 0 in original.size:
        raise KimiError(
            tr("The {label} is an image with no pixels. Check how it was cropped.", label=label)
        )
    try:
        original.load()
    except (*_DAMAGE, AttributeError, AssertionError):  # The last two come from a closed file.
        raise KimiError(
            tr(
                "The {label} is an image whose file is closed, damaged or cut short. "
                "Open it again, from a whole copy.",
                label=label,
            )
        ) from None
    image, notes = _viewable(original)
    size = image.size
    image = image.convert("RGBA")
    image.thumbnail((MAX_PIXELS_A_SIDE, MAX_PIXELS_A_SIDE))
    if image.size != size:
        notes.append(f"scaled down to {image.width}×{image.height}")
    if original.mode == "CMYK":  # Its profile describes inks.
        image.info.pop("icc_profile", None)
    return Attachment.image(label, _saved(image, "png")).noting(*notes)


def from_file(label: str, path: Path) -> Attachment:
    return from_bytes(label, files.read_bytes(path, IMAGE_LIMIT_MB), str(path))


def from_bytes(label: str, data: bytes, source: str) -> Attachment:
    """A clean image stays byte for byte, so that a recording replays on any machine."""
    import PIL.Image

    # Downloads are often misnamed.
    kind = next((kind for start, kind in _KINDS.items() if data.startswith(start)), None)
    if kind is None:
        raise KimiError(
            tr("{source} is not a PNG, JPEG, GIF or WebP image. Save it as one.", source=source)
        )
    notes: list[str] = []
    try:
        with warnings.catch_warnings(action="ignore"):  # Of odd metadata, or of many pixels.
            image: Image = PIL.Image.open(io.BytesIO(data), formats=[kind])
            if image.width * image.height > MAX_MEGAPIXELS * 1_000_000:
                raise PIL.Image.DecompressionBombError
            image.load()
            has_metadata = _has_metadata(image) or not data.endswith(_LAST_BYTES[kind])
            if is_changed := _turn(image) or _is_deep(image):
                image, notes = _viewable(image)
            if has_metadata or is_changed:
                data = _saved(image, kind)
    except PIL.Image.DecompressionBombError:
        raise KimiError(
            tr(
                "{source} is past the limit of {limit} megapixels. Scale it down.",
                source=source,
                limit=MAX_MEGAPIXELS,
            )
        ) from None
    except _DAMAGE:
        raise KimiError(
            tr("{source} is damaged or cut short. Copy or save it again.", source=source)
        ) from None
    if has_metadata:
        notes.append("without metadata")
    return Attachment.image(label, data, kind).noting(*notes)


def _has_metadata(image: "Image") -> bool:
    blocks = [*getattr(image, "applist", []), *getattr(image, "private_chunks", [])]
    names = [*image.info, *(block[0] for block in blocks)]
    return not all(_HARMLESS.fullmatch(str(name)) for name in names)


def _saved(image: "Image", kind: str) -> bytes:
    """Pillow writes what it is given here, and of its own accord only a comment."""
    options: dict[str, Any] = {"compress_level": 3} if kind == "png" else {"quality": 90}
    if kind != "jpeg" and getattr(image, "is_animated", False):
        options["save_all"] = True
    picture = io.BytesIO()
    image.save(picture, kind, icc_profile=image.info.get("icc_profile"), comment=b"", **options)
    return picture.getvalue()


def _viewable(image: "Image") -> tuple["Image", list[str]]:
    """The picture as a viewer would show it, and what that took."""
    import PIL.Image

    notes = ["one frame"] if getattr(image, "is_animated", False) and image.format != "MPO" else []
    if turn := _turn(image):
        image = image.transpose(PIL.Image.Transpose[turn])
        notes.append("turned upright")
    if _is_deep(image):
        image = _as_floats(image)
        black, white = _shown_range(image)
        if (black, white) != (0, 255):
            scale = 255 / (white - black)
            image = image.point(lambda value: value * scale + (0.5 - black * scale))
            notes.append(f"black is {black:g}, white {white:g}")
        image = image.convert("L")
    elif image.mode == "La":  # Pillow has no direct way from it to colour.
        image = image.convert("LA")
    return image, notes


def _turn(image: "Image") -> str | None:
    """ImageOps.exif_transpose also writes the EXIF back, and fails on tags that cameras misuse."""
    try:
        return _TURNS.get(image.getexif().get(_ORIENTATION_TAG, 1))
    except _DAMAGE:  # No viewer could read it either.
        return None


def _is_deep(image: "Image") -> bool:
    """Whether it has over 8 bits a pixel of grey, which Pillow's conversions clip at 255."""
    return image.mode.startswith(("I", "F"))


def _as_floats(image: "Image") -> "Image":
    import PIL.Image

    if image.mode == "I;16N":  # Pillow converts it to nothing but clipped grey.
        return PIL.Image.frombytes("F", image.size, image.tobytes(), "raw", "F;16N")
    floats = image.convert("F")
    floats.info.clear()  # A transparent value or a profile would not fit the new range.
    return floats


def _shown_range(image: "Image") -> tuple[float, float]:
    """A usual range if the values make fair use of one, or else their own."""
    extrema: Any = image.getextrema()
    low, high = extrema
    if not isfinite(high - low):
        finite = array("f", filter(isfinite, array("f", image.tobytes())))
        low, high = min(finite, default=0), max(finite, default=0)
    for white in _USUAL_WHITES:
        if low >= 0 and high <= white and (high >= white / 4 or low == high):
            return 0, white
    return (low, high) if low < high else (min(low, 0), max(high, 0))
