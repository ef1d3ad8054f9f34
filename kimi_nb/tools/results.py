"""A tool's return value as the text that the model reads."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from ..core.tables import describe_array, describe_frame, is_frame
from .search import Found

_MAX_ROWS = 200
_MAX_CELLS = 2000


def result_text(value: Any, limit: int) -> str:
    if isinstance(value, str | Found):
        return str(value)
    if isinstance(value, Iterator):  # It may be endless, and no more than this can be sent.
        value = list(islice(value, limit))
    if is_frame(value):
        return describe_frame(value, _MAX_ROWS)
    try:
        return to_json(value, fallback=_plain, inf_nan_mode="strings").decode()
    except PydanticSerializationError:  # A cycle, or bytes that are not text.
        return repr(value)


def _plain(value: Any) -> Any:
    if is_frame(value):
        return describe_frame(value, _MAX_ROWS)
    if hasattr(value, "tolist") and hasattr(value, "dtype"):
        return value.tolist() if value.size <= _MAX_CELLS else describe_array(value)
    return str(value)
