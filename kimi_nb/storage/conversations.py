"""Saved conversations: our versioned file, or a plain `messages` list."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from ..core.errors import KimiError
from ..core.settings import settings
from ..core.turn import Json, Round, Turn, text_of
from ..system import files
from ..tools.signature import problems

FORMAT = "kimi-nb-conversation"
VERSION = 1
LIMIT_MB = 1000


@dataclass
class Saved:
    system: str
    cache_key: str
    turns: list[Turn]


class _Part(BaseModel):
    type: str
    text: str = ""


class _Function(BaseModel):
    name: str
    arguments: str | None = None


class _Called(BaseModel):
    id: str
    function: _Function


class _Declared(BaseModel):
    function: _Function


class _Message(BaseModel):
    """Only checks the shape: what is kept is the file's own dict."""

    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Part] | None = None
    tool_calls: list[_Called] | None = None
    tool_call_id: str | None = None
    tools: list[_Declared] | None = None


_SAVED = TypeAdapter(Saved)
_MESSAGES = TypeAdapter(list[_Message])


def save(saved: Saved, path: files.StrPath) -> None:
    document = {"format": FORMAT, "version": VERSION, **_SAVED.dump_python(saved)}
    text = TypeAdapter(Json).dump_json(document, indent=1).decode()
    files.write_own(files.locate(path), text + "\n", _is_ours, "a conversation that we can read")


def _is_ours(head: bytes) -> bool:
    return (
        b"".join(head.split())
        .lstrip(b"\xef\xbb\xbf")
        .startswith(f'{{"format":"{FORMAT}","version":{VERSION},'.encode())
    )


def load(path: files.StrPath) -> Saved:
    located = files.locate(path)
    try:
        document = json.loads(files.read_bytes(located, LIMIT_MB))
        if isinstance(document, dict) and "format" not in document:
            document = document.get("messages")
        return _from_messages(document) if isinstance(document, list) else _from_file(document)
    except ValidationError as error:
        cause = f"it is damaged ({problems(error)})"
    except UnicodeError:
        cause = "it is not UTF-8 text; save it as UTF-8"
    except (json.JSONDecodeError, RecursionError) as error:
        cause = f"it is not valid JSON ({error})"
    except ValueError as error:
        cause = str(error)
    raise KimiError(f"Cannot load {located}: {cause}. The conversation is unchanged.")


def _from_file(document: Any) -> Saved:
    if not isinstance(document, dict) or document["format"] != FORMAT:
        raise ValueError("it is neither a file from %kimi save nor a list of messages")
    if document.get("version") != VERSION:
        raise ValueError(f"it has format version {document.get('version')}; upgrade kimi-nb")
    saved = _SAVED.validate_python(document)
    for turn, written in zip(saved.turns, document["turns"], strict=True):
        if "rounds" not in written:
            raise ValueError(f"it is damaged (turn {turn.number} has lost its replies)")
        _check_turn(turn)
    return saved


def _check_turn(turn: Turn) -> None:
    _check_messages([*turn.opening, *(m for round in turn.rounds for m in round.messages())])
    parts = turn.opening[-1].get("content") if turn.opening else None
    sound = all(message["role"] not in ("assistant", "tool") for message in turn.opening)
    sound &= not turn.attached or (isinstance(parts, list) and len(parts) > len(turn.attached))
    sound &= bool(turn.opening or turn.rounds)
    for round in turn.rounds:
        asked = [(c.id, c.name, c.arguments) for c in Round.of(round.message).calls]
        sound &= asked == [(c.id, c.name, c.arguments) for c in round.calls]
        sound &= round.message["role"] == "assistant"
        for call in round.calls:
            waiting = call.status == "pending" and round is turn.rounds[-1]
            sound &= call.reply.get("tool_call_id") == call.id if call.reply else waiting
    if not sound:
        raise ValueError(f"it is damaged (the parts of turn {turn.number} do not match)")


def _check_messages(messages: list[Json]) -> None:
    _MESSAGES.validate_python(messages)
    for number, message in enumerate(messages, 1):
        filled = text_of(message).strip() or message.get("tool_calls") or message.get("tools")
        if not filled and message["role"] != "tool":
            raise ValueError(f"message {number} ({message['role']}) is empty; remove it")


def _from_messages(messages: list[Json]) -> Saved:
    _check_messages(messages)
    saved = Saved("", "", [])
    for index, message in enumerate(messages):
        turn = saved.turns[-1] if saved.turns else None
        calls = turn.rounds[-1].calls if turn and turn.rounds else []
        waiting = turn.pending if turn else []
        if message["role"] == "tool":
            call = next((c for c in waiting if c.id == message.get("tool_call_id")), None)
            if call is None:
                raise ValueError(f"message {index + 1} answers no call; check its tool_call_id")
            call.reply, call.status = message, "done"
        elif waiting:
            raise ValueError(f"call {waiting[0].id} has no result; add its tool message")
        elif message.get("tools") and calls:
            calls[-1].found += [tool["function"]["name"] for tool in message["tools"]]
        elif index == 0 and message["role"] == "system" and set(message) == {"role", "content"}:
            saved.system = text_of(message)
        else:
            if turn is None or (turn.rounds and message["role"] != "assistant"):
                turn = Turn([], settings.model, number=len(saved.turns) + 1, earlier=index)
                saved.turns.append(turn)
            if message["role"] == "assistant":
                turn.rounds.append(Round.of(message))
            else:
                turn.opening.append(message)
    return saved
