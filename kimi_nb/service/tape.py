"""Completed exchanges in an append-only file, one JSON object a line.

A line holds only those links of its request that are new, so the file grows linearly.
"""

import json
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from ..system import files
from ..system.keys import redact
from .chains import Link, chain, essence
from .tap import Reply

FORMAT = "kimi-nb-recording"
VERSION = 1
LIMIT_MB = 1000
_UNDECODED = re.compile("[\udc80-\udcff]")
_HEADER = json.dumps({"format": FORMAT, "version": VERSION}) + "\n"


class _Key(NamedTuple):
    request: str
    settings: str
    simulated: bool


@dataclass(frozen=True)
class Found:
    reply: Json
    simulated: bool


class Plain(BaseModel, defer_build=True):
    status: Literal[200, 400, 403, 404]
    body: Json


class Entry(BaseModel, defer_build=True):
    """`request` is a weather URL, a web request's path and body, or the id of a chain's end."""

    request: str
    settings: str = ""
    simulated: bool
    links: list[tuple[str, str, Json]] = []  # Id, the id before it, value.
    reply: Reply | Plain


class Tape:
    def __init__(self, path: files.StrPath, read_only: bool) -> None:
        located = files.locate(path)
        self.name, self.read_only = str(located), read_only
        self._path = located.absolute()  # The user may %cd.
        self._lock = RLock()
        self._unwritten: list[Entry] = []
        self._stamp: object = None  # Of the file, as it was last read or written.
        self._forget()
        if not read_only and self._stamp_now() is None:
            with files.explained(located):
                located.write_text(_HEADER)
        self._read(located)

    def _forget(self) -> None:
        self._encoding, self.damaged = "utf-8", 0
        self.replies: dict[_Key, Json] = {}
        self.links: dict[str, Json] = {}
        self.after: dict[str, list[str]] = {}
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
                self._index(Entry.model_validate_json(line))
            except ValidationError:  # A line torn by a kill costs only itself.
                self.damaged += 1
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

    def _index(self, entry: Entry) -> None:
        for id, before, value in entry.links:
            link = Link(id, self._renamed.get(before, before), essence(value))
            if link.before != before or link.value is not value:
                [link] = chain(link.before, [link.value])
                self._renamed[id] = link.id
            self.links[link.id] = link.value
            self.after.setdefault(link.before, []).append(link.id)
        self._index_reply(entry)

    def _index_reply(self, entry: Entry) -> None:
        """Of two for one request, the later was asked because the earlier would not do."""
        request = self._renamed.get(entry.request, entry.request)
        self.replies[_Key(request, entry.settings, entry.simulated)] = entry.reply.model_dump()

    def store(self, entry: Entry) -> None:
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

    def _append(self, whole: Entry) -> None:
        new = [link for link in whole.links if link[0] not in self.links]
        entry = whole.model_copy(update={"links": new})
        with files.explained(self._path), self._path.open("a", encoding=self._encoding) as file:
            # The leading newline ends any torn line.
            file.write(f"{'' if self._stamp else _HEADER}\n{redact(entry.model_dump_json())}")
        self._stamp = self._stamp_now()
        self._index(entry)

    def find(self, request: str, settings: str, simulated: bool) -> Found | None:
        """While recording, a simulated reply must not stand in for a real one."""
        with self._lock:
            self._follow_file()
            for source in (False, True) if self.read_only else (simulated,):
                if reply := self.replies.get(_Key(request, settings, source)):
                    return Found(reply, source)
        return None
