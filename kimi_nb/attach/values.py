"""Describing Python values. The libraries they come from are never imported here."""

import inspect
from typing import Any

from ..core.arrays import describe_array
from ..core.libraries import is_column, is_frame, is_from
from ..core.secret_cells import hides
from ..core.secret_names import holds_only_secrets, is_secret
from ..core.text import SECRET_REMOVED
from . import images
from .frames import frame_text, wrapped_frame
from .parts import EXCERPT_LIMIT, Attachment, uncoloured
from .reprs import bounded_repr
from .sources import source


def var(name: str, value: Any) -> Attachment:
    """A string as it is; a figure as an image; anything else whole if it fits, or shortened."""
    label = f"variable {name}"
    if isinstance(value, str):
        is_hidden = is_secret(name, value, is_setting=False)
        return Attachment.text(label, SECRET_REMOVED if is_hidden else value)
    if is_column(value) and not is_frame(value) and holds_only_secrets(name) and hides(name, value):
        return Attachment.text(label, SECRET_REMOVED)
    if picture := images.from_value(label, value):
        return picture
    if wrapped := wrapped_frame(value):
        return Attachment.text(label, f"{wrapped[0]}\n{frame_text(wrapped[1])}")
    if is_frame(value):
        return Attachment.text(label, frame_text(value))
    if is_from(value, "numpy", "ndarray"):
        return Attachment.excerpt(label, describe_array(value, EXCERPT_LIMIT))
    if (inspect.isroutine(value) or inspect.isclass(value)) and (code := source(value)):
        return Attachment.text(label, code)
    size = f" of {len(value):,} items" if isinstance(value, list | tuple | dict | set) else ""
    return Attachment.text(
        label, f"{type(value).__name__}{size}: {uncoloured(bounded_repr(value, name))}"
    )
