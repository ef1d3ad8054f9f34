"""Slow imports, done while the user types, and never beside the user's own code."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from threading import Event, Thread

_GRACE_SECONDS = 0.05  # Under Run All the next cell comes at once, and should not wait for us.


def _open_clients() -> None:
    from ..service import client, transport

    client._own_client()
    transport.network()


def _prime_markdown() -> None:
    from ..render import markdown

    markdown.render("```python\npass\n```")


_MODULES = (
    "kimi_nb.core.engine",
    "kimi_nb.notebook.turns",
    "kimi_nb.notebook.commands",
    "ipywidgets",
)
STEPS: list[Callable[[], object]] = [
    *(partial(import_module, name) for name in _MODULES),
    _open_clients,
    _prime_markdown,
]


class Warmup:
    def __init__(self) -> None:
        self._steps = deque(STEPS)
        self._paused = Event()
        self._thread: Thread | None = None

    def resume(self, _: object) -> None:
        if self._steps and not self._thread:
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
