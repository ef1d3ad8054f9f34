"""Completed exchanges in an append-only file, one JSON object a line.

A request is a chain: its settings, then each message. A link's id hashes the link and all
before it, and a line holds only the links that are new, so the file grows linearly.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from itertools import takewhile
from threading import Lock
from typing import Any, Literal, NamedTuple

import httpx2
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from ..core.errors import KimiError
from ..core.messages import Json, text_of
from ..core.text import brief
from ..system import files
from ..system.secrets import redact
from .tap import Reply, tapped
from .wire import REPLAYED, SIMULATED, VIA, completion_response, is_chat

FORMAT = "kimi-nb-recording"
VERSION = 1
LIMIT_MB = 1000
_INCIDENTAL = ("messages", "stream", "stream_options", "prompt_cache_key")

Send = Callable[[httpx2.Request], httpx2.Response]


@dataclass(frozen=True)
class _Link:
    id: str
    before: str  # The id of the link before it.
    value: Json


class _Key(NamedTuple):
    request: str
    settings: str
    simulated: bool


@dataclass(frozen=True)
class _Found:
    reply: Json
    simulated: bool


@dataclass(frozen=True)
class Slot:
    """A request's place in a recording: the reply that it has, or the way to store one."""

    replayed: httpx2.Response | None = None
    recording: Callable[[httpx2.Response], httpx2.Response] = lambda response: response


class _Weather(BaseModel, defer_build=True):
    status: Literal[200, 400]
    body: Json


class _Entry(BaseModel, defer_build=True):
    """`request` is a weather URL, or the id of a chain's last link."""

    request: str
    settings: str = ""
    simulated: bool
    links: list[tuple[str, str, Json]] = []  # Id, the id before it, value.
    reply: Reply | _Weather


class Recording:
    def __init__(self, path: files.StrPath, read_only: bool) -> None:
        located = files.locate(path)
        self.name, self.read_only = str(located), read_only
        self._path = located.absolute()  # The user may %cd.
        self._replies: dict[_Key, Json] = {}
        self._links: dict[str, Json] = {}
        self._after: dict[str, list[str]] = {}
        self._lock = Lock()
        if not read_only and not (located.exists() and located.stat().st_size):
            header = json.dumps({"format": FORMAT, "version": VERSION})
            with files.explained(located):
                located.write_text(header + "\n")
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
            raise KimiError(f"{self.name} is not a recording.", "Name another file.")
        if header.get("version") != VERSION:
            raise KimiError(f"{self.name} is from a newer kimi-nb. Upgrade to use it.")

    def _index(self, entry: _Entry) -> None:
        for link, before, value in entry.links:
            self._links[link] = value
            self._after.setdefault(before, []).append(link)
        key = _Key(entry.request, entry.settings, entry.simulated)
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

    def _find(self, request: str, settings: str, simulated: bool) -> _Found | None:
        """While recording, a simulated reply must not stand in for a real one."""
        for source in (False, True) if self.read_only else (simulated,):
            if reply := self._replies.get(_Key(request, settings, source)):
                return _Found(reply, source)
        return None

    def weather(self, request: httpx2.Request, send: Send, simulated: bool) -> httpx2.Response:
        url = str(request.url)
        if found := self._find(url, "", simulated):
            return httpx2.Response(found.reply["status"], json=found.reply["body"])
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

    def chat(self, request: httpx2.Request, simulated: bool) -> Slot:
        if not is_chat(request):
            if self.read_only:
                raise KimiError("A recording holds only chat replies.", "live() asks the service.")
            return Slot()
        body = from_json(request.content)
        options = {name: value for name, value in body.items() if name not in _INCIDENTAL}
        [settings], messages = _chain("settings", [options]), _chain("", body["messages"])
        last = messages[-1].id if messages else ""
        if found := self._find(last, settings.id, simulated):
            return Slot(replayed=_replayed(body, found))
        if self.read_only:
            difference = self._difference(options, messages)
            raise KimiError(
                f"{self.name} has no reply for this request: {difference}.",
                "Ask what was recorded, or use live() or offline().",
            )

        def keep(reply: Reply) -> None:
            new = [link for link in [settings, *messages] if link.id not in self._links]
            links = [(link.id, link.before, link.value) for link in new]
            self._store(
                _Entry(
                    request=last,
                    settings=settings.id,
                    simulated=simulated,
                    links=links,
                    reply=reply,
                )
            )

        return Slot(recording=partial(tapped, is_continuation=False, keep=keep))

    def _difference(self, options: Json, messages: list[_Link]) -> str:
        for number, link in enumerate(messages, 1):
            if link.id not in self._links:
                recorded = [self._links[other] for other in self._after.get(link.before, [])]
                contrast = _contrast(link.value, recorded)
                return f"message {number} ({link.value.get('role')}) {contrast}"
        for key in self._replies:
            if messages and key.request == messages[-1].id:
                recorded_options = self._links.get(key.settings, {})
                names = sorted(options.keys() | recorded_options.keys())
                changed = [n for n in names if options.get(n) != recorded_options.get(n)]
                return "; ".join(
                    f"{n} {_contrast(options.get(n), [recorded_options.get(n)])}" for n in changed
                )
        return "it stops earlier than the recorded ones"


def _chain(before: str, values: list[Json]) -> list[_Link]:
    chain = []
    for value in values:
        canonical = redact(json.dumps(value, sort_keys=True))
        digest = blake2b(f"{before}{canonical}".encode(), digest_size=12).hexdigest()
        chain.append(_Link(digest, before, value))
        before = digest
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


def _replayed(request: Json, found: _Found) -> httpx2.Response:
    delta = dict(found.reply["message"])
    if delta.get("tool_calls"):
        delta["tool_calls"] = [{"index": i, **call} for i, call in enumerate(delta["tool_calls"])]
    fingerprint = "replayed-simulator" if found.simulated else "replayed"
    response = completion_response(request, found.reply, [delta], fingerprint)
    response.headers.update({VIA: "The recording", REPLAYED: "1"})
    if found.simulated:
        response.headers[SIMULATED] = "1"
    return response
