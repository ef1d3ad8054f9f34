"""Passing a response on unchanged, and keeping its reply once that has arrived whole."""

from collections.abc import AsyncIterator, Callable, Iterator

import httpx2
from pydantic import BaseModel

from ..core.draft import Draft
from ..core.errors import KimiError
from ..core.messages import Json
from .stream import read_reply
from .wire import VIA


class Reply(BaseModel, defer_build=True):
    message: Json
    finish_reason: str
    usage: Json | None


Keep = Callable[[bytes], bool]  # Given what has arrived. It says whether that was whole.


def tapped(response: httpx2.Response, keep: Keep) -> httpx2.Response:
    headers = {k: v for k, v in response.headers.items() if not k.startswith("content-")}
    headers["content-type"] = response.headers.get("content-type", "")
    body = _Tap(response, keep)
    return httpx2.Response(
        response.status_code, headers=headers, stream=body, extensions=response.extensions
    )


class _Tap(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, keep: Keep) -> None:
        self._response, self._keep = response, keep
        self._received = bytearray()
        self._kept = False

    def __iter__(self) -> Iterator[bytes]:
        for piece in self._response.iter_bytes():
            yield self._noted(piece)
        self._keep_if_whole()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for piece in self._response.aiter_bytes():
            yield self._noted(piece)
        self._keep_if_whole()

    def close(self) -> None:
        self._keep_if_whole()  # The connection may have been cut after the message's end.
        self._response.close()

    async def aclose(self) -> None:
        self._keep_if_whole()
        await self._response.aclose()

    def _noted(self, piece: bytes) -> bytes:
        self._received += piece
        # The SDK stops reading at [DONE], so the reply must be kept before that passes.
        if b"[DONE]" in self._received[-len(piece) - 5 :]:
            self._keep_if_whole()
        return piece

    def _keep_if_whole(self) -> None:
        self._kept = self._kept or self._keep(bytes(self._received))


def tapped_chat(response: httpx2.Response, keep: Callable[[Reply], None]) -> httpx2.Response:
    def keep_if_whole(received: bytes) -> bool:
        if reply := _whole_reply(response, received):
            keep(reply)
        return reply is not None

    return tapped(response, keep_if_whole) if response.is_success else response


def _whole_reply(response: httpx2.Response, received: bytes) -> Reply | None:
    headers = {name: response.headers.get(name, "") for name in ("content-type", VIA)}
    request, draft = httpx2.Request("POST", ""), Draft()
    copy = httpx2.Response(200, headers=headers, content=received, request=request)
    try:
        read_reply(copy, draft)
        message = draft.message()
    except KimiError:
        return None
    return Reply(message=message, finish_reason=str(draft.finish_reason), usage=draft.raw_usage)
