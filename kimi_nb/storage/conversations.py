"""Saved conversations: our versioned file, or a plain `messages` list."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json

from ..core import pairing
from ..core.errors import KimiError
from ..core.messages import Json, text_of
from ..core.settings import Settings
from ..core.turn import Round, Turn
from ..core.validation import problems
from ..system import files
from ..system.secrets import admit
from .record import StoredTurn, T, revived, stored

FORMAT = "kimi-nb-conversation"
VERSION = 1
LIMIT_MB = 1000


@dataclass
class Saved(Generic[T]):
    system: str
    cache_key: str
    turns: list[T]


class _File(BaseModel, defer_build=True):
    system: str
    cache_key: str
    turns: list[StoredTurn]


class _Part(BaseModel, defer_build=True):
    type: str
    text: str = ""


class _Function(BaseModel, defer_build=True):
    name: str
    arguments: str | None = None


class _Called(BaseModel, defer_build=True):
    id: str
    function: _Function


class _Declared(BaseModel, defer_build=True):
    function: _Function


class _Message(BaseModel, defer_build=True):
    """Only checks the shape: what is kept is the file's own dict."""

    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Part] | None = None
    tool_calls: list[_Called] | None = None
    tool_call_id: str | None = None
    tools: list[_Declared] | None = None


@cache
def _message_list() -> TypeAdapter[list[_Message]]:
    return TypeAdapter(list[_Message])


def save(saved: Saved[T], path: files.StrPath) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "system": saved.system,
        "cache_key": saved.cache_key,
        "turns": [stored(turn) for turn in saved.turns],
    }
    text = to_json(document, indent=1, inf_nan_mode="null").decode()
    files.write_own(files.locate(path), text + "\n", _is_ours, "a conversation that we can read")


def _is_ours(head: bytes) -> bool:
    return (
        b"".join(head.split())
        .lstrip(b"\xef\xbb\xbf")
        .startswith(f'{{"format":"{FORMAT}","version":{VERSION},'.encode())
    )


def load(path: files.StrPath, kind: type[T], settings: Settings) -> Saved[T]:
    """The turns are made as `kind`, and follow `settings`."""
    located = files.locate(path)
    try:
        document = json.loads(files.read_bytes(located, LIMIT_MB))
        if isinstance(document, dict) and "format" not in document:
            document = document.get("messages")
        read = _from_messages if isinstance(document, list) else _from_file
        return read(document, kind, settings)
    except ValidationError as error:
        cause = f"it is damaged ({problems(error)})"
    except UnicodeError:
        cause = "it is not UTF-8 text; save it as UTF-8"
    except (json.JSONDecodeError, RecursionError) as error:
        cause = f"it is not valid JSON ({error})"
    except ValueError as error:
        cause = str(error)
    raise KimiError(f"Cannot load {located}: {cause}. The conversation is unchanged.")


def _from_file(document: Any, kind: type[T], settings: Settings) -> Saved[T]:
    if not isinstance(document, dict) or document["format"] != FORMAT:
        raise ValueError("it is neither a saved conversation nor a list of messages")
    if document.get("version") != VERSION:
        raise ValueError(f"it has format version {document.get('version')}; upgrade kimi-nb")
    file = _File.model_validate(document)
    turns = [revived(record, kind, settings) for record in file.turns]
    for turn in turns:
        _check_messages([*turn.opening, *(m for round in turn.rounds for m in round.messages())])
        if not _is_sound(turn):
            raise ValueError(f"it is damaged (the parts of turn {turn.number} do not match)")
    return Saved(file.system, file.cache_key, turns)


def _is_sound(turn: Turn) -> bool:
    parts = turn.opening[-1].get("content") if turn.opening else None
    if turn.attached and not (isinstance(parts, list) and len(parts) > len(turn.attached)):
        return False
    if any(message["role"] in ("assistant", "tool") for message in turn.opening):
        return False
    rounds_match = all(_matches(round, round is turn.rounds[-1]) for round in turn.rounds)
    return rounds_match and bool(turn.opening or turn.rounds)


def _matches(round: Round, is_last: bool) -> bool:
    """Whether the stored calls are the message's own, each holding its own result."""
    asked = [(c.id, c.name, c.arguments) for c in Round.of(round.message, admit).calls]
    if asked != [(c.id, c.name, c.arguments) for c in round.calls]:
        return False
    return round.message["role"] == "assistant" and all(
        call.reply.get("tool_call_id") == call.id
        if call.reply
        else is_last and call.status == "pending"
        for call in round.calls
    )


def _check_messages(messages: list[Json]) -> None:
    _message_list().validate_python(messages)
    for number, message in enumerate(messages, 1):
        filled = text_of(message).strip() or message.get("tool_calls") or message.get("tools")
        if not filled and message["role"] != "tool":
            raise ValueError(f"message {number} ({message['role']}) is empty; remove it")


def _check_pairing(messages: list[Json]) -> None:
    match pairing.first_fault(messages):
        case pairing.Orphan(index):
            raise ValueError(f"message {index + 1} answers no call; check its tool_call_id")
        case pairing.Unanswered(index, ids) if index < len(messages):  # The last may still wait.
            raise ValueError(f"call {ids[0]} has no result; add its tool message")


def _from_messages(messages: list[Json], kind: type[T], settings: Settings) -> Saved[T]:
    _check_messages(messages)
    _check_pairing(messages)
    saved: Saved[T] = Saved("", "", [])
    for index, message in enumerate(messages):
        turn = saved.turns[-1] if saved.turns else None
        calls = turn.rounds[-1].calls if turn and turn.rounds else []
        if message["role"] == "tool":
            call = next(c for c in calls if c.id == message["tool_call_id"] and not c.reply)
            call.reply, call.status = message, "done"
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
