"""Writing over one of our own files without destroying what exists nowhere else."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from pydantic_core import to_json

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json, prompt_of
from ..core.text import digest
from . import files
from .keys import redact


@dataclass
class Contents:
    """What a file holds, as digests."""

    texts: set[str] = field(default_factory=set)
    questions: list[list[str]] = field(default_factory=list)  # Each by its prompt and its cell.
    is_edited: bool = False  # It may hold anything.

    def add_system(self, text: str) -> None:
        if text:
            self.texts.add(digest(text))

    def add_turn(self, opening: list[Json], said: list[Json], origin: str) -> None:
        self.texts.update(digest(to_json(message).decode()) for message in [*opening, *said])
        prompt = prompt_of(opening[-1]) if opening else ""
        self.questions.append([digest(name) for name in (prompt, origin) if name])

    def is_within(self, other: "Contents") -> bool:
        return not self.is_edited and self.texts <= other.texts

    def is_earlier_run_of(self, other: "Contents") -> bool:
        """Whether each of its questions was asked again."""
        asked = {name for names in other.questions for name in names}
        return not self.is_edited and all(asked.intersection(names) for names in self.questions)


Reader = Callable[[bytes], Contents | None]  # None for a file that is not ours.


def write_keeping(path: Path, text: str, read: Reader, kind: str) -> Path | None:
    """Returns where the old file was kept, if the new one lacks any of it."""
    data = redact(text).encode()
    with files.explained(path):
        target, kept = path.resolve(), None
        old = target.read_bytes() if target.exists() else b""
        permissions = target.stat().st_mode & 0o777 if target.exists() else 0o666
        if target.exists() and not (permissions & 0o200 and os.access(target, os.W_OK)):
            raise KimiError(tr("{path} is read-only. Choose another name.", path=path))
        if old and old != data:
            before = read(old)
            if before is None:
                raise KimiError(
                    tr(
                        "{path} exists and is not {kind}. Choose another name.",
                        path=path,
                        kind=kind,
                    )
                )
            if not before.is_within(read(data) or Contents()):
                kept = _place_for(before, path, read)
                files.write_atomically(kept, old, permissions)
        files.write_atomically(target, data, permissions)
    return kept


def _place_for(contents: Contents, path: Path, read: Reader) -> Path:
    """An earlier run of the same questions gives way, so that Run All piles up no copies."""
    places = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
    return next(place for place in places if _is_free_for(contents, place, read))


def _is_free_for(contents: Contents, place: Path, read: Reader) -> bool:
    if not os.path.lexists(place):
        return True
    is_plain = place.is_file() and not place.is_symlink() and place.stat().st_mode & 0o200
    there = read(place.read_bytes()) if is_plain else None
    return there is not None and there.is_earlier_run_of(contents)
