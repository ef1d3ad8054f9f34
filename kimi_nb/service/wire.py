"""Writing replies in the service's format, for the simulator and for recordings."""

from collections.abc import Iterable, Iterator

import httpx2
from pydantic_core import to_json

from ..core.turn import Json


def completion_response(
    request: Json, reply: Json, deltas: Iterable[Json], fingerprint: str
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

    def chunks() -> Iterator[Json]:
        for delta in deltas:
            yield {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield {
            "choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason, "usage": usage}]
        }
        if (request.get("stream_options") or {}).get("include_usage"):
            yield {"choices": [], "usage": usage}

    def events() -> Iterator[bytes]:
        for chunk in chunks():
            yield b"data: " + to_json(head | chunk) + b"\n\n"
        yield b"data: [DONE]\n\n"

    return httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=events())
