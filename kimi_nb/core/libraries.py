"""Telling the values of libraries that are never imported here."""

import sys
from typing import Any


def is_from(value: object, module: str, *names: str) -> bool:
    """Whether `value` is of one of these classes of `module`."""
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for name in names)


def is_frame(value: object) -> bool:
    return any(is_from(value, library, "DataFrame", "Series") for library in ("pandas", "polars"))


def is_column(value: Any) -> bool:
    """An array, a series or an index."""
    is_flat = hasattr(type(value), "dtype") and len(getattr(value, "shape", ())) == 1
    return is_flat or is_from(value, "numpy", "ndarray")
