"""Work off the main thread, which stays free to paint and to take an interrupt."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextvars import copy_context
from functools import cache
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")
TICK_SECONDS = 0.05


def in_thread(work: Callable[[], T]) -> Future[T]:
    """A daemon thread, so that abandoned work never holds up the kernel's exit."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    # The context tells ipykernel which cell the thread's output belongs to.
    Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, daemon=True).start()
    return loop


def in_event_loop(work: Coroutine[Any, Any, T]) -> Future[T]:
    """One lasting loop, so that an async tool's connections survive between calls."""
    return asyncio.run_coroutine_threadsafe(work, _event_loop())


def outcome(future: Future[T], tick: Callable[[], None] = lambda: None) -> T:
    """Wait in short slices: Windows cannot interrupt one long wait."""
    while not wait([future], TICK_SECONDS).done:
        tick()
    return future.result()
