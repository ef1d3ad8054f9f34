"""Telling the caller about a wait before a retry."""

import logging
import sys
import time
from collections.abc import Iterator

from ..core.events import Event, Waiting, Watcher
from ..core.retries import Wait
from ..system.threads import TICK_SECONDS

_log = logging.getLogger(__name__)


def countdown(wait: Wait, emit: Watcher) -> Iterator[float]:
    """The slices to sleep, with an event before each."""
    _log.info("%s Trying again in %.1f s", wait.reason, wait.seconds)
    end = time.monotonic() + wait.seconds
    emit(Waiting(wait.reason, wait.seconds, first=True))
    while (left := end - time.monotonic()) > 0:
        emit(Waiting(wait.reason, left))
        yield min(left, TICK_SECONDS)


def announce_waits(event: Event) -> None:
    """The watcher when there is no view: silent, unless the caller is kept waiting."""
    if isinstance(event, Waiting) and event.first:
        print(event, file=sys.stderr)
