"""Saved conversations: our versioned file, a notebook, or a plain `messages` list."""

import json
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Generic
from uuid import uuid4

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from ..catalogue import tr
from ..core.cells import Gap, T
from ..core.errors import KimiError
from ..core.messages import Json, text_of
from ..core.rounds import Round
from ..core.settings import Settings
from ..core.text import digest
from ..core.validation import problems
from ..system import files
from ..system.keeping import Contents, write_keeping
from ..system.secrets import admit
from .cards import notebook_view
from .record import StoredTurn, revived, stored
from .soundness import check_messages, check_pairing

FORMAT = "kimi-nb-conversation"
VERSION = 4
LIMIT_MB = 1000
_READABLE = (1, 2, 3, 4)
_HEAD = re.compile(rf'\W*\{{\s*"format":\s*"{FORMAT}",\s*"version":\s*(\d+),'.encode())


@dataclass
class Saved(Generic[T]):
    system: str | None  # None for a notebook, whose cells set it.
    cache_key: str
    turns: list[T]
    gaps: list[Gap] = field(default_factory=list)


class _File(BaseModel, defer_build=True):
    system: str
    cache_key: str
    turns: list[StoredTurn]


def save(saved: Saved[T], path: files.StrPath) -> Path | None:
    """Returns where the file's earlier contents were kept, if they had to be."""
    document = {
        "format": FORMAT,
        "version": VERSION,
        "system": saved.system,
        "cache_key": saved.cache_key,
        "turns": [stored(turn) for turn in saved.turns],
    }
    text = to_json(document, indent=1, inf_nan_mode="null").decode() + "\n"
    return write_keeping(
        files.locate(path), text, _contents, tr("a conversation in a form that save writes")
    )


def _contents(data: bytes) -> Contents | None:
    head = _HEAD.match(data)
    if not head or int(head[1]) not in _READABLE:
        return None
    contents, known = Contents(), {each.name for each in fields(StoredTurn)}
    try:
        document = json.loads(data)
        contents.is_edited = not set(document) <= {"format", "version", *_File.model_fields}
        contents.add_system(document["system"])
        for turn in document["turns"]:
            contents.is_edited |= not set(turn) <= known
            replies = [call["reply"] for round in turn["rounds"] for call in round["calls"]]
            said = [*(round["message"] for round in turn["rounds"]), *filter(None, replies)]
            contents.add_turn(turn["opening"], said, turn.get("origin", ""))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        contents.is_edited = True
    return contents


def load(path: files.StrPath, kind: type[T], settings: Settings) -> Saved[T]:
    """The turns are made as `kind`, and follow `settings`."""
    located = files.locate(path)
    try:
        document = json.loads(files.read_bytes(located, LIMIT_MB))
        if isinstance(document, dict) and "nbformat" in document:
            return _from_notebook(document, kind, settings)
        if isinstance(document, dict) and "format" not in document:
            document = document.get("messages")
        read = _from_messages if isinstance(document, list) else _from_file
        return _completed(read(document, kind, settings))
    except ValidationError as error:
        cause = tr("it is damaged ({problems})", problems=problems(error))
    except UnicodeError:
        cause = tr("it is not UTF-8 text; save it as UTF-8")
    except (json.JSONDecodeError, RecursionError) as error:
        cause = tr("it is not valid JSON ({error})", error=error)
    except ValueError as error:
        cause = str(error)
    raise KimiError(
        tr("Cannot load {path}: {cause}. The conversation is unchanged.", path=located, cause=cause)
    )


def _completed(saved: Saved[T]) -> Saved[T]:
    """With what a message list and version 1 leave unsaid."""
    for turn in saved.turns:
        turn.cache_key = saved.cache_key
        turn.system_digest = turn.system_digest or digest(saved.system or "")
        if turn.pending and turn is not saved.turns[-1]:
            turn.rounds[-1].skip()
    return saved


def _from_notebook(document: Json, kind: type[T], settings: Settings) -> Saved[T]:
    view = notebook_view(document, kind, settings)
    if not view.turns:
        raise ValueError(
            tr("no card in it holds a turn; run its cells, and save it with its outputs")
        )
    for turn in view.turns:
        # The same cards may be on the page.
        turn.id, turn.replaces, turn.copy_of = uuid4().hex, "", ""
    return Saved(view.system.text if view.system else None, "", view.turns, view.gaps)


def _from_file(document: Any, kind: type[T], settings: Settings) -> Saved[T]:
    if not isinstance(document, dict) or document["format"] != FORMAT:
        raise ValueError(
            tr("it is neither a saved conversation, a notebook nor a list of messages")
        )
    if not isinstance(document.get("version"), int):
        raise ValueError(tr("it is damaged (its version is not a number)"))
    if document["version"] not in _READABLE:
        raise ValueError(
            tr(
                "it has format version {version!r}; upgrade kimi-nb",
                version=document.get("version"),
            )
        )
    file = _File.model_validate(document)
    turns = [revived(record, kind, settings) for record in file.turns]
    return Saved(file.system, file.cache_key, turns)


def _from_messages(messages: list[Json], kind: type[T], settings: Settings) -> Saved[T]:
    check_messages(messages)
    check_pairing(messages)
    saved: Saved[T] = Saved("", "", [])
    for index, message in enumerate(messages):
        turn = saved.turns[-1] if saved.turns else None
        calls = turn.rounds[-1].calls if turn and turn.rounds else []
        if message["role"] == "tool":
            call = next(c for c in calls if c.id == message["tool_call_id"] and not c.reply)
            call.reply, call.status = message, "done"
            saved.turns[-1].outside = True  # A list does not say where a result came from.
        elif message.get("tools") and calls:
            calls[-1].found += [tool["function"]["name"] for tool in message["tools"]]
        elif index == 0 and message["role"] == "system" and set(message) == {"role", "content"}:
            saved.system = text_of(message)
        else:
            if turn is None or (turn.rounds and message["role"] != "assistant"):
                turn = kind(
                    [], settings.model, settings, number=len(saved.turns) + 1, earlier=index
                )
                saved.turns.append(turn)
            if message["role"] == "assistant":
                turn.rounds.append(Round.of(message, admit))
            else:
                turn.opening.append(message)
    return saved
