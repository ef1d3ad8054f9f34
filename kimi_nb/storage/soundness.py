"""Whether what was read can be shown and sent. Each check raises ValueError with the cause."""

from functools import cache
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from ..catalogue import tr
from ..core import pairing
from ..core.messages import Json, text_of
from ..core.rounds import Round
from ..core.turn import Turn
from ..system.secrets import admit


class _Image(BaseModel, defer_build=True):
    url: str


class _Part(BaseModel, defer_build=True):
    type: str
    text: str = ""
    image_url: _Image | str = ""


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
    reasoning_content: str | list[_Part] | None = None
    tool_calls: list[_Called] | None = None
    tool_call_id: str | None = None
    tools: list[_Declared] | None = None


@cache
def _message_list() -> TypeAdapter[list[_Message]]:
    return TypeAdapter(list[_Message])


def check_turn(turn: Turn) -> None:
    check_messages([*turn.opening, *(m for round in turn.rounds for m in round.messages())])
    if not _is_sound(turn):
        raise ValueError(
            tr("it is damaged (the parts of turn {number} do not match)", number=turn.number)
        )


def _is_sound(turn: Turn) -> bool:
    parts = turn.opening[-1].get("content") if turn.opening else None
    if turn.attached and not (isinstance(parts, list) and len(parts) > len(turn.attached)):
        return False
    if any(message["role"] in ("assistant", "tool") for message in turn.opening):
        return False
    if turn.summarises and (turn.rounds or turn.summarises < 0):
        return False
    rounds_match = all(_matches(round, round is turn.rounds[-1]) for round in turn.rounds)
    return rounds_match and bool(turn.opening or turn.rounds)


def _matches(round: Round, is_last: bool) -> bool:
    """Whether the stored calls are the message's own, each holding its own result."""
    asked = [(c.id, c.name, c.arguments) for c in Round.of(round.message, admit).calls]
    if asked != [(c.id, c.name, c.arguments) for c in round.calls]:
        return False
    if round.cut and (round.calls or not is_last):
        return False
    return round.message["role"] == "assistant" and all(
        call.reply.get("tool_call_id") == call.id
        and call.reply["role"] == "tool"
        and call.status != "pending"
        if call.reply
        else is_last and call.status == "pending"
        for call in round.calls
    )


def check_messages(messages: list[Json]) -> None:
    _message_list().validate_python(messages)
    for number, message in enumerate(messages, 1):
        filled = text_of(message).strip() or message.get("tool_calls") or message.get("tools")
        if not filled and message["role"] != "tool":
            raise ValueError(
                tr(
                    "message {number} ({role}) is empty; remove it",
                    number=number,
                    role=message["role"],
                )
            )


def check_pairing(messages: list[Json]) -> None:
    match pairing.first_fault(messages):
        case pairing.Orphan(index):
            raise ValueError(
                tr("message {number} answers no call; check its tool_call_id", number=index + 1)
            )
        case pairing.Unanswered(index, ids) if index < len(messages):  # The last may still wait.
            raise ValueError(tr("call {id} has no result; add its tool message", id=ids[0]))
