"""numpy arrays as text."""

import sys
from math import prod
from typing import Any

from .libraries import is_from
from .secret_cells import hides
from .secret_names import (
    secret_names,
)
from .text import SECRET_REMOVED

_SAMPLE_VALUES = 200
_EDGE_VALUES = 3  # Shown at each end of each axis of a shortened array.


def describe_array(array: Any, limit: int = 0) -> str:
    """Shape, type and values: all of them if that takes at most `limit` characters."""
    title = f"numpy array: shape {array.shape}, type {array.dtype}\n"
    if array.size <= _SAMPLE_VALUES or _may_fit(array, limit):
        whole = title + _array_text(array, array.size)
        if array.size <= _SAMPLE_VALUES or len(whole) <= limit:
            return whole
    if _has_no_sample(array):
        first = _array_text(array.flat[:_SAMPLE_VALUES], _SAMPLE_VALUES)
        return f"{title}Shortened to the first {_SAMPLE_VALUES} values.\n{first}"
    sample = _array_text(array, _SAMPLE_VALUES)
    return f"{title}Shortened: ... stands for the values left out.\n{sample}"


def array_repr(array: Any, limit: int) -> str:
    """For an array within another value: its repr with every digit, if that fits."""
    if _may_fit(array, limit):
        with _exact_printing(array.size):
            whole = repr(_without_secret_fields(array))
        if len(whole) <= limit:
            return whole
    return describe_array(array)


def _without_secret_fields(array: Any) -> Any:
    """A record array, as from to_records(), has named columns."""
    names = array.dtype.names or ()
    if not (secret := list(filter(secret_names, names))):
        return array
    array = array.astype([(n, object if n in secret else array.dtype[n]) for n in names])
    for name in secret:
        cells = array[name].flat
        cells[[n for n, cell in enumerate(array[name].flat) if hides(name, cell)]] = SECRET_REMOVED
    return array


def _may_fit(array: Any, limit: int) -> bool:
    """Printing is slow. Floats are padded to one width, so a few of them tell the least length."""
    width = len("0, ")
    if array.dtype.kind == "f" and _SAMPLE_VALUES < array.size <= limit:
        width = len(_array_text(array.flat[:10], 10)) // 10 - 1
    return bool(array.size * width <= limit)


def _has_no_sample(array: Any) -> bool:
    """numpy shortens only long axes, so with many short ones it would print millions of values."""
    return prod(min(side, 2 * _EDGE_VALUES) for side in array.shape) > (2 * _EDGE_VALUES) ** 4


def _exact_printing(threshold: int) -> Any:
    """Whatever print options the user has set."""
    return sys.modules["numpy"].printoptions(
        threshold=threshold, edgeitems=_EDGE_VALUES, floatmode="unique", formatter=None
    )


def _array_text(array: Any, threshold: int) -> str:
    array = _without_secret_fields(array)
    with _exact_printing(threshold):
        if is_from(array, "numpy.ma", "MaskedArray") and sys.modules["numpy.ma"].is_masked(array):
            return str(array)  # array2string would show what lies under the mask.
        return str(sys.modules["numpy"].array2string(array, separator=", "))
