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
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _innermost(function.func)
    if getattr(function, "__name__", "") == "__call__" and hasattr(function, "__self__"):
        return _innermost(function.__self__)
    return _innermost(function.__func__) if inspect.ismethod(function) else function


def _identity(function: Any) -> Hashable:
    # A built-in method is a new object at each look-up, but an equal one.
    return function if inspect.isbuiltin(function) else id(function)
