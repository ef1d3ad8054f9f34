"""Waiting for a reply's bytes: telling the caller meanwhile, noticing a stall, and hanging up."""

import asyncio
import math
import socket
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, closing, contextmanager, suppress

import httpx2

from ..core.draft import Draft
from ..system.threads import TICK_SECONDS, has_threads, in_thread, wait_for_result

# For the end of the body to follow [DONE]. Only then can the connection be used again.
_GRACE_SECONDS = 0.1
_USAGE_SECONDS = 3  # For the usage and [DONE] to follow a whole message.


class Pulse:
    """Called whenever bytes arrive, or none have for a while."""

    def __init__(self, draft: Draft, stall_timeout: float, tick: Callable[[], None]) -> None:
        self._draft, self._stall_timeout, self._tick = draft, stall_timeout, tick
        self._progress, self._next_tick = 0, 0.0
        self._progressed_at: float | None = None  # None while the request is on its way.

    def start(self) -> None:
        self._progressed_at = time.monotonic()

    def __call__(self) -> None:
        now, draft = time.monotonic(), self._draft
        patience = min(self._stall_timeout, _USAGE_SECONDS if draft.finish_reason else math.inf)
        if draft.progress != self._progress:
            self._progress, self._progressed_at = draft.progress, now
        elif self._progressed_at and now - self._progressed_at > patience:
            raise httpx2.ReadTimeout("Keep-alives do not count as progress.")
        if now >= self._next_tick:
            self._tick()
            self._next_tick = now + TICK_SECONDS / 2


class _Pulsed(httpx2.SyncByteStream):
    def __init__(self, pieces: Iterable[bytes], pulse: Pulse) -> None:
        self._pieces, self._pulse = pieces, pulse

    def __iter__(self) -> Iterator[bytes]:
        for piece in self._pieces:
            if piece:
                yield piece
            self._pulse()


class _Borrowed(httpx2.AsyncByteStream):
    """A reader that stops early does not close the connection."""

    def __init__(self, pieces: AsyncIterator[bytes]) -> None:
        self._pieces = pieces

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for piece in self._pieces:
            yield piece


class _Background:
    """Reads in a thread, so that the caller can paint and take an interrupt.

    The caller gets all that came since its last look at once, which parses far quicker.
    """

    def __init__(self, send: Callable[[], httpx2.Response]) -> None:
        self.response: Future[httpx2.Response] = Future()
        self._arrived: deque[bytes] = deque()
        self._is_wanted = True
        self.reading = in_thread(lambda: self._read(send))

    def _read(self, send: Callable[[], httpx2.Response]) -> None:
        try:
            self.response.set_result(response := send())
        except BaseException as error:
            self.response.set_exception(error)
            return
        with closing(response):
            assert isinstance(response.stream, httpx2.SyncByteStream)
            for piece in response.stream if self._is_wanted else ():
                self._arrived.append(piece)
                if not self._is_wanted:
                    return

    def __iter__(self) -> Iterator[bytes]:
        is_over = False
        while not is_over:
            is_over = bool(wait([self.reading], TICK_SECONDS).done)
            yield b"".join([self._arrived.popleft() for _ in range(len(self._arrived))])
        self.reading.result()

    def hang_up(self) -> None:
        """Closing a socket would not wake the thread that waits on it."""
        self._is_wanted = False
        if self.reading.done() or not self.response.done() or self.response.exception():
            return
        if connection := self.response.result().extensions.get("network_stream"):
            with suppress(OSError):
                connection.get_extra_info("socket").shutdown(socket.SHUT_RDWR)


@contextmanager
def arriving(send: Callable[[], httpx2.Response], pulse: Pulse) -> Iterator[httpx2.Response]:
    if not has_threads():
        with closing(send()) as response:
            yield _with_body(response, _Pulsed(response.iter_raw(), pulse))
        return
    background = _Background(send)
    try:
        response = wait_for_result(background.response, tick=pulse)
        yield _with_body(response, _Pulsed(background, pulse))
        wait([background.reading], _GRACE_SECONDS)
    finally:
        background.hang_up()


@asynccontextmanager
async def arriving_async(response: httpx2.Response) -> AsyncIterator[httpx2.Response]:
    pieces = response.aiter_raw()
    try:
        yield _with_body(response, _Borrowed(pieces))
        with suppress(TimeoutError, httpx2.RequestError):
            async with asyncio.timeout(_GRACE_SECONDS):
                async for _ in pieces:
                    pass
    finally:
        await response.aclose()


def _with_body(response: httpx2.Response, body: _Pulsed | _Borrowed) -> httpx2.Response:
    return httpx2.Response(200, headers=response.headers, stream=body, request=response.request)
