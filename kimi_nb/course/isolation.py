"""Keeping a check to itself: its own offline Kimi, in its thread and those that it starts."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import Context, ContextVar, copy_context
from dataclasses import dataclass, field
from functools import partial
from threading import Lock, Thread
from typing import Any, TextIO
from unittest.mock import patch

from ..api.default import default
from ..api.kimi import Kimi
from ..api.state import default_here
from ..core.messages import Json
from .mistakes import Mistake
from .watching import Watcher

MAX_PRINTED = 1000


@dataclass
class Trial:
    """One run of one check."""

    name: str  # What the student calls the answer.
    watcher: Watcher
    kimi: Kimi = field(default_factory=Kimi)
    # The rest is about the latest call of the answer.
    call: str = ""
    sent: list[Json] = field(default_factory=list)
    faults: list[Mistake] = field(default_factory=list)  # A bare `except` may have hidden these.
    printed: str = ""

    def begin(self, call: str) -> None:
        self.call, self.printed = call, ""
        self.sent.clear()
        self.watcher.runs.clear()

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For the check's own use of the student's code, which the verdict must not show."""
        before = self.printed, list(self.watcher.runs)
        try:
            yield
        finally:
            self.printed, self.watcher.runs[:] = before

    def note_printed(self, text: str) -> None:
        whole = self.printed + text
        self.printed = whole if len(whole) <= MAX_PRINTED else "…" + whole[-MAX_PRINTED:]


_trial: ContextVar[Trial | None] = ContextVar("trial", default=None)


def trial() -> Trial:
    running = _trial.get()
    assert running, "Only a check has a trial."
    return running


@contextmanager
def isolated(new: Trial, language: str) -> Iterator[None]:
    """Offline, instant and quiet, with the notebook's tools but not its mode or settings."""
    new.kimi.settings.language = language
    new.kimi.offline()
    new.kimi.state.tools.update(default.state.tools)
    token = _trial.set(new)
    try:
        with _hooks.installed(), default_here(new.kimi.state):
            yield
    finally:
        _trial.reset(token)


def _watched(work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with trial().watcher.watching():
        return work(*args, **kwargs)


class _Hooks:
    """In place while any check runs. They change nothing for code outside a check.

    A new thread gets no context from Python, so a student's pool would escape to the real Kimi.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._users = 0
        self._undo = ExitStack()

    @contextmanager
    def installed(self) -> Iterator[None]:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._install()
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()

    def _install(self) -> None:
        start, submit = Thread.start, ThreadPoolExecutor.submit

        def start_in_trial(thread: Thread) -> None:
            if _trial.get():
                vars(thread)["run"] = partial(copy_context().run, _watched, thread.run)
            start(thread)

        def submit_in_trial(
            pool: ThreadPoolExecutor, work: Callable[..., Any], /, *args: Any, **kwargs: Any
        ) -> Future[Any]:
            if not _trial.get():
                return submit(pool, work, *args, **kwargs)
            # The work gets the trial. A new worker does not, as it may outlive the check.
            in_trial = partial(copy_context().run, _watched, work, *args, **kwargs)
            return Context().run(submit, pool, in_trial)

        self._undo.enter_context(patch.object(Thread, "start", start_in_trial))
        self._undo.enter_context(patch.object(ThreadPoolExecutor, "submit", submit_in_trial))
        self._undo.enter_context(patch.object(sys, "stdout", _KeptInTrials(sys.stdout)))


class _KeptInTrials:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if running := _trial.get():
            running.note_printed(text)
            return len(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


_hooks = _Hooks()
