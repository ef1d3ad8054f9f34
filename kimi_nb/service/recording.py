"""Completed exchanges in an append-only file, one JSON object a line.

A request is a chain: its settings, then each message. A link's id hashes the link and all
before it, and a line holds only the links that are new, so the file grows linearly.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from hashlib import blake2b
from itertools import takewhile
from threading import Lock
from typing import Any, Literal

import httpx2
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from ..core.errors import KimiError
from ..core.text import brief
from ..core.turn import Json, text_of
from ..system import files
from ..system.secrets import redact
from .failures import VIA
from .stream import Draft
from .transport import REPLAYED, SIMULATED
from .wire import completion_response

FORMAT = "kimi-nb-recording"
VERSION = 1
LIMIT_MB = 1000
_INCIDENTAL = ("messages", "stream", "stream_options", "prompt_cache_key")

Send = Callable[[httpx2.Request], httpx2.Response]
Chain = list[tuple[str, Any]]  # Each link's id and value.


class _Reply(BaseModel):
    message: Json
    finish_reason: str
    usage: Json | None


class _Weather(BaseModel):
    status: Literal[200, 400]
    body: Json


class _Entry(BaseModel):
    """`request` is a weather URL, or the id of a chain's last link."""

    request: str
    settings: str = ""
    simulated: bool
    links: list[tuple[str, str, Json]] = []  # Id, the id before it, value.
    reply: _Reply | _Weather


class Recording:
    def __init__(self, path: files.StrPath, read_only: bool) -> None:
        located = files.locate(path)
        self.name, self.read_only = str(located), read_only
        self._path = located.absolute()  # The user may %cd.
        self._replies: dict[tuple[str, str, bool], Json] = {}
        self._links: dict[str, Json] = {}
        self._after: dict[str, list[str]] = {}
        self._lock = Lock()
        if not read_only and not (located.exists() and located.stat().st_size):
            header = json.dumps({"format": FORMAT, "version": VERSION})
            files.write_own(located, header + "\n", lambda _: False, "a recording")
        data = files.read_bytes(located, LIMIT_MB)
        self._encoding = json.detect_encoding(data)
        header_line, *lines = re.split("[\r\n]+", data.decode(self._encoding, "replace").lstrip())
        self._check_header(header_line)
        for line in lines:
            with suppress(ValidationError):  # A line torn by a kill costs only itself.
                self._index(_Entry.model_validate_json(line))

    @property
    def exchanges(self) -> int:
        return len(self._replies)

    def _check_header(self, line: str) -> None:
        header = None
        with suppress(ValueError):
            header = json.loads(line)
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise KimiError(f"{self.name} is not a file from %kimi record. Name another file.")
        if header.get("version") != VERSION:
            raise KimiError(f"{self.name} is from a newer kimi-nb. Upgrade to use it.")

    def _index(self, entry: _Entry) -> None:
        for link, before, value in entry.links:
            self._links[link] = value
            self._after.setdefault(before, []).append(link)
        key = (entry.request, entry.settings, entry.simulated)
        self._replies.setdefault(key, entry.reply.model_dump())

    def _store(self, entry: _Entry) -> None:
        with (
            self._lock,
            files.explained(self._path),
            self._path.open("a", encoding=self._encoding) as file,
        ):
            # The leading newline ends any torn line.
            file.write(f"\n{redact(entry.model_dump_json())}")
            self._index(entry)

    def _find(self, request: str, settings: str, simulated: bool) -> tuple[Json, bool] | None:
        """While recording, a simulated reply must not stand in for a real one."""
        for source in (False, True) if self.read_only else (simulated,):
            if reply := self._replies.get((request, settings, source)):
                return reply, source
        return None

    def weather(self, request: httpx2.Request, send: Send, simulated: bool) -> httpx2.Response:
        url = str(request.url)
        if found := self._find(url, "", simulated):
            return httpx2.Response(found[0]["status"], json=found[0]["body"])
        if self.read_only:
            raise KimiError(f"{self.name} has no reply for {url}. Ask for a recorded place.")
        response = send(request)
        response.read()
        with suppress(ValueError):  # An outage is not worth keeping.
            reply = _Weather.model_validate(
                {"status": response.status_code, "body": response.json()}
            )
            self._store(_Entry(request=url, simulated=simulated, reply=reply))
        return response

    def chat(self, request: httpx2.Request, send: Send, simulated: bool) -> httpx2.Response:
        if not request.url.path.endswith("/chat/completions"):
            if self.read_only:
                raise KimiError("A recording holds only chat replies. %kimi live asks the service.")
            return send(request)
        body = from_json(request.content)
        options = {name: value for name, value in body.items() if name not in _INCIDENTAL}
        settings, messages = _chain("settings", [options]), _chain("", body["messages"])
        last = messages[-1][0] if messages else ""
        if found := self._find(last, settings[0][0], simulated):
            return _replayed(body, *found)
        if self.read_only:
            raise KimiError(
                f"{self.name} has no reply for this request: {self._difference(options, messages)}."
                " Ask what was recorded, or use %kimi live or %kimi offline."
            )

        def keep(reply: _Reply) -> None:
            links = self._new_links("settings", settings) + self._new_links("", messages)
            self._store(
                _Entry(
                    request=last,
                    settings=settings[0][0],
                    simulated=simulated,
                    links=links,
                    reply=reply,
                )
            )

        response = send(request)
        return (
            _tapped(response, bool(body.get("stream")), keep) if response.is_success else response
        )

    def _new_links(self, root: str, chain: Chain) -> list[tuple[str, str, Json]]:
        befores = [root, *(link for link, _ in chain)]
        return [
            (link, befores[i], v) for i, (link, v) in enumerate(chain) if link not in self._links
        ]

    def _difference(self, options: Json, messages: Chain) -> str:
        before = ""
        for number, (link, message) in enumerate(messages, 1):
            if link not in self._links:
                recorded = [self._links[other] for other in self._after.get(before, [])]
                return f"message {number} ({message.get('role')}) {_contrast(message, recorded)}"
            before = link
        for request, settings, _ in self._replies:
            if request == before:
                recorded_options = self._links.get(settings, {})
                names = sorted(options.keys() | recorded_options.keys())
                changed = [n for n in names if options.get(n) != recorded_options.get(n)]
                return "; ".join(
                    f"{n} {_contrast(options.get(n), [recorded_options.get(n)])}" for n in changed
                )
        return "it stops earlier than the recorded ones"


def _chain(root: str, values: list[Any]) -> Chain:
    chain = []
    for value in values:
        canonical = redact(json.dumps(value, sort_keys=True))
        root = blake2b(f"{root}{canonical}".encode(), digest_size=12).hexdigest()
        chain.append((root, value))
    return chain


def _contrast(value: Any, recorded: list[Any]) -> str:
    """Both sides, from just before the place where they part."""
    both = [value, *recorded]
    texts = [text_of(v) if isinstance(v, dict) else "" for v in both]
    if not all(texts) or texts[0] in texts[1:]:
        texts = [to_json(v).decode() for v in both]
    ours, *others = map(redact, texts)
    if not others:
        return f"is “{brief(ours)}”, and the recording ends before it"

    def agreement(other: str) -> int:
        return sum(1 for _ in takewhile(bool, map(str.__eq__, ours, other)))

    theirs = max(others, key=agreement)
    start = max(0, agreement(theirs) - 30)
    lead = "…" if start else ""
    return f"is “{lead}{brief(ours[start:])}”, but “{lead}{brief(theirs[start:])}” was recorded"


def _replayed(request: Json, reply: Json, simulated: bool) -> httpx2.Response:
    delta = dict(reply["message"])
    if delta.get("tool_calls"):
        delta["tool_calls"] = [{"index": i, **call} for i, call in enumerate(delta["tool_calls"])]
    response = completion_response(request, reply, [delta], "replayed" + "-simulator" * simulated)
    response.headers.update({VIA: "The recording", REPLAYED: "1"})
    if simulated:
        response.headers[SIMULATED] = "1"
    return response


def _tapped(
    response: httpx2.Response, streamed: bool, keep: Callable[[_Reply], None]
) -> httpx2.Response:
    """The same response, which hands its reply to `keep` once it has arrived whole."""

    def body() -> Iterator[bytes]:
        received, reply, tail = bytearray(), None, b""
        with closing(response):
            for piece in response.iter_bytes():
                received += piece
                tail = tail[-8:] + piece
                # The SDK stops reading at [DONE], so the reply must be kept before that passes.
                if streamed and not reply and tail.rstrip().endswith(b"[DONE]"):
                    reply = _whole_reply(bytes(received), streamed)
                    if reply:
                        keep(reply)
                yield piece
        if not reply and (reply := _whole_reply(bytes(received), streamed)):
            keep(reply)

    headers = {k: v for k, v in response.headers.items() if not k.startswith("content-")}
    headers["content-type"] = response.headers.get("content-type", "")
    return httpx2.Response(response.status_code, headers=headers, content=body())


def _whole_reply(received: bytes, streamed: bool) -> _Reply | None:
    try:
        if not streamed:
            completion = from_json(received)
            return _Reply(**completion["choices"][0] | {"usage": completion.get("usage")})
        draft = Draft()
        draft.read([received])
        message = draft.message()
    except (KimiError, ValueError, LookupError, TypeError):
        return None
    return _Reply(message=message, finish_reason=str(draft.finish_reason), usage=draft.raw_usage)
