"""From the body of a response to a draft."""

import json
from typing import Any

import httpx2
from pydantic_core import from_json

from ..catalogue import tr
from ..core.draft import Draft
from ..core.errors import KimiError, broken_stream
from . import failures

_EVENT_LIMIT = 100_000_000  # A server may send a whole reply as one event.
_MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


def is_stream(response: httpx2.Response) -> bool:
    """False for a reply that comes as one JSON object, which some hosts send whatever is asked."""
    kind = response.headers.get("content-type", "").lower()
    if "text/event-stream" not in kind and "json" not in kind:
        raise failures.not_the_api(response)
    return "text/event-stream" in kind


def read_reply(response: httpx2.Response, draft: Draft) -> None:
    if not is_stream(response):
        _take_whole(response, response.read(), draft)
        return
    for event in _events(response):
        if not _take_event(event, draft):
            return


async def read_reply_async(response: httpx2.Response, draft: Draft) -> None:
    if not is_stream(response):
        _take_whole(response, await response.aread(), draft)
        return
    async for event in _events(response):
        if not _take_event(event, draft):
            return


def _events(response: httpx2.Response) -> httpx2.EventSource:
    response.encoding = "utf-8-sig"  # As the standard has it, whatever the header says.
    return httpx2.EventSource(response, _EVENT_LIMIT)


def _take_event(event: httpx2.ServerSentEvent, draft: Draft) -> bool:
    """False at the end."""
    try:
        chunk = from_json(event.data)
    except ValueError:
        data = event.data.strip()
        if data == "[DONE]":
            return False
        if event.event == "error":
            raise failures.from_chunk(data) from None
        if not data or event.event != "message":  # A ping, by any name.
            return True
        chunk = _leniently_parsed(data)
    try:
        if event.event != "message" and not isinstance(chunk, dict):
            return True
        if chunk.get("error") or event.event == "error":
            raise failures.from_chunk(chunk)
        draft.take(chunk)
    except _MISSHAPEN:
        raise _garbled() from None
    return True


def _take_whole(response: httpx2.Response, body: bytes, draft: Draft) -> None:
    completion = _leniently_parsed(body)
    if not isinstance(completion, dict) or not completion.keys() & {"choices", "error"}:
        raise failures.not_the_api(response)
    if completion.get("error"):
        raise failures.from_chunk(completion)
    try:
        draft.take_whole(completion)
    except _MISSHAPEN:
        raise _garbled() from None


def _leniently_parsed(data: str | bytes) -> Any:
    """Only the slower parser accepts text that ends in half a surrogate pair."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise _garbled() from None


def _garbled() -> KimiError:
    return broken_stream(tr("The reply held broken JSON."))
