"""The names, types and shapes of variables. No value is read."""

from collections.abc import Mapping
from itertools import islice
from types import ModuleType
from typing import Any

from ..core.libraries import is_frame, is_from
from ..core.text import brief, plural
from .parts import Attachment

MAX_NAMES = 300


def names(variables: Mapping[str, Any]) -> Attachment:
    """Past the limit, the newest."""
    skipped = max(0, len(variables) - MAX_NAMES)
    lines = [
        brief(f"{name}: {_kind(value)}{_shape(value)}", 200)
        for name, value in islice(variables.items(), skipped, None)
    ]
    if skipped:
        lines.insert(0, f"[Shortened: {plural(skipped, 'older variable')} left out.]")
    return Attachment.text("names of the variables", "\n".join(lines) or "(none)")


def _kind(value: Any) -> str:
    kind = type(value)
    if kind is ModuleType:
        return f"module {vars(value).get('__name__')}"
    if issubclass(kind, type):
        return "class"
    library = str(kind.__module__).partition(".")[0]
    return kind.__name__ if library in ("builtins", "__main__") else f"{library}.{kind.__name__}"


def _shape(value: Any) -> str:
    if type(value) in (list, tuple, dict, set, frozenset):
        return f" of {plural(len(value), 'item')}"
    is_array = is_from(value, "numpy", "ndarray") or is_from(value, "torch", "Tensor")
    return f", shape {tuple(value.shape)}" if is_array or is_frame(value) else ""
