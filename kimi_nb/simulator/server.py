"""The simulator's side of the HTTP exchange: usage, the prefix cache and streaming."""

import re
import time
from collections.abc import Callable, Iterator

import httpx2
from pydantic_core import from_json, to_json

from ..core.settings import settings
from ..core.turn import Json, text_of
from ..service.models import CONTEXT_TOKENS, PRICES, estimate_tokens
from ..service.route import mode, unseen
from ..service.wire import completion_response
from . import protocol
from .replies import reply_to

WATCHABLE_DELAY = 0.03
_MAX_PACED_SECONDS = 10
_IMAGE_TOKENS = 1000
_PIECE = re.compile(r"\s*[!-~]{1,12}|\s*\S{1,2}|\s+")

_cached_prefixes: set[int] = set()
listeners: list[Callable[[Json], None]] = []  # Exercise checks watch what is sent.


def respond(request: httpx2.Request) -> httpx2.Response:
    try:
        if request.url.path.endswith("/models"):
            models = [{"id": name, "object": "model", "owned_by": "simulator"} for name in PRICES]
            return httpx2.Response(200, json={"object": "list", "data": models})
        if not request.url.path.endswith("/chat/completions"):
            raise protocol.Refused("The simulator has only chat completions", 404, "not_found")
        return _complete(from_json(request.content))
    except protocol.Refused as refusal:
        error = {"message": str(refusal), "type": refusal.kind}
        return httpx2.Response(refusal.status, json={"error": error})


def _complete(request: Json) -> httpx2.Response:
    for listener in listeners:
        listener(request)
    protocol.check(request)
    prompt, cached = _prompt_tokens(request)
    if prompt > CONTEXT_TOKENS:
        raise protocol.Refused(f"Your request exceeded model token limit: {CONTEXT_TOKENS}")
    message = reply_to(request)
    finish_reason = "tool_calls" if message.get("tool_calls") else "stop"
    cap = request.get("max_completion_tokens") or request.get("max_tokens")
    if cap and sum(_completion_tokens(message)) > cap:
        message, finish_reason = _cut(message, cap), "length"
    reasoning, rest = _completion_tokens(message)
    usage: Json = {
        "prompt_tokens": prompt,
        "completion_tokens": reasoning + rest,
        "total_tokens": prompt + reasoning + rest,
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }
    if cached:
        usage["prompt_tokens_details"] = {"cached_tokens": cached}
    reply = {"message": message, "finish_reason": finish_reason, "usage": usage}
    return completion_response(request, reply, _paced(message), "simulator")


def _prompt_tokens(request: Json) -> tuple[int, int]:
    """All of them, and how many began an earlier request too."""
    prefix = hash((request["model"], request.get("reasoning_effort") or "max"))
    total = cached = 0
    for part in [{"tools": request.get("tools") or None}, *request["messages"]]:
        text = to_json([text_of(part), text_of(part, "reasoning_content")]).decode()
        for key in ("tools", "tool_calls"):
            text += to_json(part[key], exclude_none=True).decode() if part.get(key) else ""
        content = part.get("content")
        images = sum("image_url" in p for p in content) if isinstance(content, list) else 0
        total += estimate_tokens(text) + images * _IMAGE_TOKENS
        prefix = hash((prefix, text))
        if prefix in _cached_prefixes and part != {"tools": None}:
            cached = total
        _cached_prefixes.add(prefix)
    return total, cached


def _completion_tokens(message: Json) -> tuple[int, int]:
    calls = [to_json(call["function"]).decode() for call in message.get("tool_calls") or []]
    rest = "".join([text_of(message), *calls])
    return estimate_tokens(text_of(message, "reasoning_content")), estimate_tokens(rest)


def _cut(message: Json, cap: int) -> Json:
    reasoning = text_of(message, "reasoning_content").encode()[: cap * 4]
    content = text_of(message).encode()[: cap * 4 - len(reasoning)]
    return {
        "role": "assistant",
        "content": content.decode(errors="ignore"),
        "reasoning_content": reasoning.decode(errors="ignore"),
    }


def _paced(message: Json) -> Iterator[Json]:
    deltas = list(_deltas(message))
    delay: float | None = settings.simulator_delay
    if delay is None:
        watched = mode.watched and not unseen.get()
        delay = min(WATCHABLE_DELAY, _MAX_PACED_SECONDS / len(deltas)) if watched else 0
    for delta in deltas:
        yield delta
        if delay:
            time.sleep(delay)


def _deltas(message: Json) -> Iterator[Json]:
    streamed = ("reasoning_content", "content", "tool_calls")
    yield {"role": "assistant", "content": ""} | {
        key: value for key, value in message.items() if key not in streamed
    }
    for piece in [*_PIECE.findall(text_of(message, "reasoning_content")), ""]:
        yield {"reasoning_content": piece}
    for piece in _PIECE.findall(text_of(message)):
        yield {"content": piece}
    for index, call in enumerate(message.get("tool_calls") or []):
        function = call["function"]
        yield {"tool_calls": [{"index": index, **call, "function": function | {"arguments": ""}}]}
        for piece in _PIECE.findall(function["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
