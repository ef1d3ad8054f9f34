"""Which functions need approval. That belongs to the function, not to a registration or a Kimi."""

import inspect
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

_guarded: dict[Hashable, object] = {}  # Holding the function keeps its id from being reused.


def require(function: Callable[..., Any]) -> None:
    innermost = _innermost(function)
    _guarded[_identity(innermost)] = innermost


def is_required(function: Callable[..., Any]) -> bool:
    return _identity(_innermost(function)) in _guarded


def _innermost(function: Any) -> Any:
    """What is left without partials, bound objects and `functools.wraps` wrappers."""
    if isinstance(function, partial):
        return _innermost(function.func)
    if inspect.ismethod(function):
        is_the_object = function.__name__ == "__call__"
        return _innermost(function.__self__ if is_the_object else function.__func__)
    wrapped = getattr(function, "__dict__", {}).get("__wrapped__")
    return function if wrapped is None else _innermost(wrapped)


def _identity(function: Any) -> Hashable:
    # A built-in method is a new object at each look-up, but an equal one.
    return function if inspect.isbuiltin(function) else id(function)
