"""Work off the asking thread, which stays free to paint and to take an interrupt."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from threading import Thread
from typing import TypeVar

T = TypeVar("T")
TICK_SECONDS = 0.05


def has_threads() -> bool:
    """Python in a browser has the module, but cannot start one."""
    try:
        Thread(daemon=True).start()
    except RuntimeError:
        return False
    return True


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


def wait_for_result(future: Future[T], tick: Callable[[], None] = lambda: None) -> T:
    """Wait in short slices: Windows cannot interrupt one long wait."""
    while not wait([future], TICK_SECONDS).done:
        tick()
    return future.result()
