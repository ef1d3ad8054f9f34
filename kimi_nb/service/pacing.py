"""Spreading out requests that are made at once, so that they do not meet the rate limit."""

import time
from collections import defaultdict, deque
from threading import Lock
from weakref import WeakKeyDictionary

from .route import Route

PER_WINDOW = 3  # The lowest tier's searches a second.
WINDOW_SECONDS = 1.1  # A little over, since requests take different times to arrive.

_lock = Lock()
_starts: WeakKeyDictionary[Route, dict[str, deque[float]]] = WeakKeyDictionary()


def take_turn(route: Route, path: str, now: float) -> float:
    """Book the next free start, and give the seconds until then. Each path has its own limit."""
    with _lock:
        starts = _starts.setdefault(route, defaultdict(deque))[path]
        start = max(now, starts.popleft() + WINDOW_SECONDS) if len(starts) >= PER_WINDOW else now
        starts.append(start)
    return start - now


def wait_for_turn(route: Route, path: str) -> None:
    time.sleep(take_turn(route, path, time.monotonic()))
