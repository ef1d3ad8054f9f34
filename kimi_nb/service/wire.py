"""Writing replies in the service's format, for the simulator and for recordings."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from email.utils import mktime_tz, parsedate_tz

import httpx2
from pydantic_core import to_json

from ..core.messages import Json

# The transport's notes on a response.
VIA = "x-kimi-nb-via"  # Who really answered.
SIMULATED = "x-kimi-nb-simulated"
REPLAYED = "x-kimi-nb-replayed"
REQUEST_ID = "x-request-id"  # Whatever the host called it. The SDK reads this name too.


def is_chat(request: httpx2.Request) -> bool:
    return request.url.path.endswith("/chat/completions")


def seconds_until(moment: float, headers: httpx2.Headers) -> float:
    """By the server's clock, since ours may be wrong."""
    now = parsedate_tz(headers.get("date", ""))
    return max(0, moment - (mktime_tz(now) if now else time.time()))


class _Events(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __init__(self, paced: Iterable[bytes], ending: bytes, delay: float) -> None:
        self._paced, self._ending, self._delay = paced, ending, delay

    def __iter__(self) -> Iterator[bytes]:
        for event in self._paced:
            yield event
            if self._delay:
                time.sleep(self._delay)
        yield self._ending

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for event in self._paced:
            yield event
            await asyncio.sleep(self._delay)
        yield self._ending


def completion_response(
    request: Json, reply: Json, deltas: Iterable[Json], fingerprint: str, delay: float = 0
) -> httpx2.Response:
    """`reply` holds message, finish_reason and usage; `deltas` is its message in pieces."""
    head = {
        "id": f"chatcmpl-{fingerprint}",
        "object": "chat.completion.chunk" if request.get("stream") else "chat.completion",
        "created": 0,
        "model": request["model"],
        "system_fingerprint": fingerprint,
    }
    finish_reason, usage = reply["finish_reason"], reply["usage"]
    if not request.get("stream"):
        choice = {"index": 0, "message": reply["message"], "finish_reason": finish_reason}
        return httpx2.Response(200, json={**head, "choices": [choice], "usage": usage})

    def event(chunk: Json) -> bytes:
        return b"data: " + to_json(head | chunk) + b"\n\n"

    paced = (event({"choices": [{"index": 0, "delta": d, "finish_reason": None}]}) for d in deltas)
    last = {"index": 0, "delta": {}, "finish_reason": finish_reason, "usage": usage}
    ending = event({"choices": [last]})
    if (request.get("stream_options") or {}).get("include_usage"):
        ending += event({"choices": [], "usage": usage})
    body = _Events(paced, ending + b"data: [DONE]\n\n", delay)
    return httpx2.Response(200, headers={"content-type": "text/event-stream"}, stream=body)
