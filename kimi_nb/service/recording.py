"""Completed exchanges in an append-only file, one JSON object a line.

A line holds only those links of its request that are new, so the file grows linearly.
"""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Literal, NamedTuple

import httpx2
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from ..catalogue import tr
from ..core.draft import as_delta
from ..core.errors import KimiError
from ..core.messages import Json, text_of
from ..system import files
from ..system.keys import redact
from .chains import Link, chain, contrast, essence
from .tap import Reply, tapped
from .wire import REPLAYED, SIMULATED, VIA, completion_response, is_chat

FORMAT = "kimi-nb-recording"
VERSION = 1
LIMIT_MB = 1000
_UNDECODED = re.compile("[\udc80-\udcff]")
_HEADER = json.dumps({"format": FORMAT, "version": VERSION}) + "\n"
_INCIDENTAL = ("messages", "stream", "stream_options", "prompt_cache_key")

Send = Callable[[httpx2.Request], httpx2.Response]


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
    """`fits` says whether an answer is valid for a `response_format`."""

    def __init__(
        self, path: files.StrPath, read_only: bool, fits: Callable[[str, Json], bool]
    ) -> None:
        located = files.locate(path)
        self.name, self.read_only, self._fits = str(located), read_only, fits
        self._path = located.absolute()  # The user may %cd.
        self._lock = RLock()
        self._unwritten: list[_Entry] = []
        self._formats: dict[str, Json | None] = {}  # The rest of a cut answer is asked without.
        self._stamp: object = None  # Of the file, as it was last read or written.
        self._forget()
        if not read_only and self._stamp_now() is None:
            with files.explained(located):
                located.write_text(_HEADER)
        self._read(located)

    @property
    def exchanges(self) -> int:
        return len(self._replies)

    def _forget(self) -> None:
        self._encoding, self._damaged = "utf-8", 0
        self._replies: dict[_Key, Json] = {}
        self._links: dict[str, Json] = {}
        self._after: dict[str, list[str]] = {}
        self._renamed: dict[str, str] = {}  # Ids in the file that hash more than the essence.

    def _stamp_now(self) -> object:
        """None if there is no file, or it is empty."""
        try:
            found = self._path.stat()
        except OSError:
            return None
        return (found.st_ino, found.st_size, found.st_mtime_ns) if found.st_size else None

    def _read(self, path: Path) -> None:
        stamp, data = self._stamp_now(), files.read_bytes(path, LIMIT_MB)
        encoding = json.detect_encoding(data)
        text = data.decode(encoding, "surrogateescape" if "8" in encoding else "replace")
        header_line, *lines = re.split("[\r\n]+", text.lstrip())
        self._check_header(header_line)
        if any(line.endswith("}") and _UNDECODED.search(line) for line in lines):
            raise KimiError(
                tr("{name} is not UTF-8 text.", name=self.name), tr("Save it as UTF-8.")
            )
        self._forget()
        self._stamp, self._encoding = stamp, encoding
        for line in filter(str.strip, lines):
            try:
                self._index(_Entry.model_validate_json(line))
            except ValidationError:  # A line torn by a kill costs only itself.
                self._damaged += 1
        for entry in self._unwritten:
            self._index_reply(entry)

    def _follow_file(self) -> None:
        """The user may have deleted or replaced it, or another kernel added to it."""
        with self._lock:
            stamp = self._stamp_now()
            if stamp is None and self._stamp is not None and not self.read_only:
                self._stamp, self._unwritten = None, []
                self._forget()
            elif stamp != self._stamp:
                self._read(self._path)

    def _check_header(self, line: str) -> None:
        header = None
        with suppress(ValueError):
            header = json.loads(line)
        is_ours = isinstance(header, dict) and header.get("format") == FORMAT
        if not (header and is_ours and isinstance(header.get("version"), int)):
            raise KimiError(
                tr("{name} is not a recording.", name=self.name), tr("Name another file.")
            )
        if header.get("version") != VERSION:
            raise KimiError(
                tr("{name} is from a newer kimi-nb. Upgrade to use it.", name=self.name)
            )

    def _index(self, entry: _Entry) -> None:
        for id, before, value in entry.links:
            link = Link(id, self._renamed.get(before, before), essence(value))
            if link.before != before or link.value is not value:
                [link] = chain(link.before, [link.value])
                self._renamed[id] = link.id
            self._links[link.id] = link.value
            self._after.setdefault(link.before, []).append(link.id)
        self._index_reply(entry)

    def _index_reply(self, entry: _Entry) -> None:
        """Of two for one request, the later was asked because the earlier would not do."""
        request = self._renamed.get(entry.request, entry.request)
        self._replies[_Key(request, entry.settings, entry.simulated)] = entry.reply.model_dump()

    def _store(self, entry: _Entry) -> None:
        """The reply is paid for, so a failure here must not cost it."""
        with self._lock:
            try:
                try:
                    self._follow_file()
                finally:
                    self._unwritten.append(entry)
                    self._index_reply(entry)
                while self._unwritten:
                    self._append(self._unwritten[0])
                    del self._unwritten[0]
            except KimiError as error:
                print(
                    tr(
                        "Not recorded: {problem} The reply is kept, and will be written with the "
                        "next one.",
                        problem=error.problem,
                    ),
                    file=sys.stderr,
                )

    def _append(self, whole: _Entry) -> None:
        new = [link for link in whole.links if link[0] not in self._links]
        entry = whole.model_copy(update={"links": new})
        with files.explained(self._path), self._path.open("a", encoding=self._encoding) as file:
            # The leading newline ends any torn line.
            file.write(f"{'' if self._stamp else _HEADER}\n{redact(entry.model_dump_json())}")
        self._stamp = self._stamp_now()
        self._index(entry)

    def _find(self, request: str, settings: str, simulated: bool) -> _Found | None:
        """While recording, a simulated reply must not stand in for a real one."""
        with self._lock:
            self._follow_file()
            for source in (False, True) if self.read_only else (simulated,):
                if reply := self._replies.get(_Key(request, settings, source)):
                    return _Found(reply, source)
        return None

    def weather(self, request: httpx2.Request, send: Send, simulated: bool) -> httpx2.Response:
        url = str(request.url)
        if found := self._find(url, "", simulated):
            return httpx2.Response(found.reply["status"], json=found.reply["body"])
        if self.read_only:
            raise KimiError(
                tr(
                    "{name} has no reply for {url}. Ask for a recorded place.",
                    name=self.name,
                    url=url,
                )
            )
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
                raise KimiError(
                    tr("A recording holds only chat replies."), tr("live() asks the service.")
                )
            return Slot()
        body = from_json(request.content)
        options = {name: value for name, value in body.items() if name not in _INCIDENTAL}
        [settings] = chain("settings", [options])
        messages = chain("", list(map(essence, body["messages"])))
        last = messages[-1].id if messages else ""
        self._formats[last] = body.get("response_format")
        found = self._find(last, settings.id, simulated)
        if found and (self.read_only or self._will_do(found.reply, messages)):
            return Slot(replayed=_replayed(body, found))
        if self.read_only:
            difference = self._difference(options, messages)
            if self._damaged:
                difference = tr(
                    "{difference}. It has {count:,} damaged line{count:s}",
                    difference=difference,
                    count=self._damaged,
                )
            raise KimiError(
                tr(
                    "{name} has no reply for this request: {difference}.",
                    name=self.name,
                    difference=difference,
                ),
                tr("Ask what was recorded, or use live() or offline()."),
            )

        def keep(reply: Reply) -> None:
            links = [(link.id, link.before, link.value) for link in [settings, *messages]]
            self._store(
                _Entry(
                    request=last,
                    settings=settings.id,
                    simulated=simulated,
                    links=links,
                    reply=reply,
                )
            )

        return Slot(recording=partial(tapped, keep=keep))

    def _will_do(self, reply: Json, messages: list[Link]) -> bool:
        """An answer that missed its schema is asked for again, not replayed for ever."""
        message, last = reply["message"], messages[-1]
        prefix = text_of(last.value) if last.value.get("partial") else ""
        wanted = self._formats.get(last.before if prefix else last.id)
        is_answer = not message.get("tool_calls") and reply["finish_reason"] != "length"
        if not (is_answer and wanted and wanted.get("type") != "text"):
            return True
        return self._fits(prefix + text_of(message), wanted)

    def _difference(self, options: Json, messages: list[Link]) -> str:
        for number, link in enumerate(messages, 1):
            if link.id not in self._links:
                recorded = [self._links[other] for other in self._after.get(link.before, [])]
                role = link.value.get("role")
                subject = tr("message {number} ({role})", number=number, role=role)
                return contrast(subject, link.value, recorded)
        for key in self._replies:
            if messages and key.request == messages[-1].id:
                recorded_options = self._links.get(key.settings, {})
                names = sorted(options.keys() | recorded_options.keys())
                changed = [n for n in names if options.get(n) != recorded_options.get(n)]
                return "; ".join(
                    contrast(n, options.get(n), [recorded_options.get(n)]) for n in changed
                )
        return tr("it stops earlier than the recorded ones")


def _replayed(request: Json, found: _Found) -> httpx2.Response:
    delta = as_delta(found.reply["message"])
    fingerprint = "replayed-simulator" if found.simulated else "replayed"
    response = completion_response(request, found.reply, [delta], fingerprint)
    response.headers.update({VIA: "The recording", REPLAYED: "1"})
    if found.simulated:
        response.headers[SIMULATED] = "1"
    return response
