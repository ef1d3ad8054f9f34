"""Slow imports, done while the user types, and never beside the user's own code."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from threading import Event, Thread
from typing import TYPE_CHECKING

from ..system.collector import collector_paused, count_all_as_old
from ..system.threads import has_threads

if TYPE_CHECKING:
    from .front import Front

_GRACE_SECONDS = 0.05  # Under Run All the next cell comes at once, and should not wait for us.


@collector_paused()
def import_front() -> "type[Front]":
    import openai  # noqa: F401 - Python runs it quicker from a shallow stack

    from .front import Front

    count_all_as_old()
    return Front


def _prime_clients() -> None:
    from ..service import network, sdk
    from ..service.route import Route

    network.client_for(sdk.for_users(Route).base_url)


def _prime_markdown() -> None:
    from ..render import markdown

    markdown.render("```python\npass\n```")


# These may change nothing but time. Whatever one reads now, a later cell can still change.
STEPS: list[Callable[[], object]] = [
    import_front,
    partial(import_module, "ipywidgets"),
    _prime_clients,
    _prime_markdown,
]


class Warmup:
    def __init__(self) -> None:
        self._steps = deque(STEPS)
        self._paused = Event()
        self._thread: Thread | None = None

    def resume(self, _: object) -> None:
        if self._steps and not self._thread and has_threads():
            self._paused.clear()
            self._thread = Thread(target=self._work, daemon=True)
            self._thread.start()

    def pause(self, _: object) -> None:
        if self._thread:
            self._paused.set()
            self._thread.join()
            self._thread = None

    def _work(self) -> None:
        self._paused.wait(_GRACE_SECONDS)
        while self._steps and not self._paused.is_set():
            with suppress(Exception):  # It will fail again in a cell, where the user can see it.
                self._steps.popleft()()
