"""Event loops for callers that have none, and waiting on one."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cache
from threading import Event, RLock, Thread, current_thread
from typing import TypeVar

from .threads import TICK_SECONDS

T = TypeVar("T")
_BLOCKED_SECONDS = 0.5


class LoopThread:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._answered = Event()
        self._answered.set()
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop):
            self.loop.run_forever()

    def stop(self) -> None:
        self.loop.call_soon_threadsafe(self.loop.stop)

    def is_free(self) -> bool:
        """False while a task blocks it, which may be the task that is asking."""
        if not self._thread.is_alive():  # As in a forked child.
            return False
        if current_thread() is self._thread or not self._answered.is_set():
            return False
        answered = Event()
        self.loop.call_soon_threadsafe(answered.set)
        self._answered = answered
        return answered.wait(_BLOCKED_SECONDS)


_lasting: list[LoopThread] = []
_choosing = RLock()


def free_loop() -> asyncio.AbstractEventLoop:
    """The same loop unless it is blocked, so that an async tool's connections outlive a call."""
    with _choosing:
        free = next((thread for thread in _lasting if thread.is_free()), None)
        if free is None:
            _lasting.append(free := LoopThread())
        return free.loop


@cache
def _threadless_loop() -> asyncio.AbstractEventLoop:
    return asyncio.new_event_loop()


def await_here(work: Awaitable[T]) -> T:
    """For where there are no threads."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        if asyncio.iscoroutine(work):
            work.close()
        raise RuntimeError("With no threads, an async tool inside an event loop needs ask_async.")
    task = asyncio.ensure_future(work, loop=_threadless_loop())
    try:
        return _threadless_loop().run_until_complete(task)
    finally:
        task.cancel()


async def until_done(future: asyncio.Future[None], tick: Callable[[], None] = lambda: None) -> None:
    """Wait in short slices: ipykernel sees its stop button only when the loop wakes."""
    while not future.done():
        await asyncio.wait([future], timeout=TICK_SECONDS)
        if not future.done():
            tick()
