"""Sparing the garbage collector work that finds nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For code that makes many objects and no cycles, which would set off full collections."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def count_all_as_old() -> None:
    """After a large import. The next two collections would each go through all that it made."""
    gc.freeze()
    gc.unfreeze()
