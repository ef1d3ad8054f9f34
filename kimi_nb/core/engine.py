"""Request, run the tools, request again. Every stop leaves a turn that can go on."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..events import Replied, Running, Started, Watcher
from ..service.client import stream_reply
from ..service.stream import Draft
from ..tools.registry import CHOICES
from ..tools.running import run_calls
from ..tools.structured import parse_answer
from .errors import Interrupted, KimiError, Paused
from .settings import settings
from .turn import Json, Round, Turn

if TYPE_CHECKING:
    from ..api.conversation import Conversation


def advance(
    conversation: "Conversation",
    history: list[Turn],
    turn: Turn,
    emit: Watcher,
    on_first_reply: Callable[[], None] = lambda: None,
) -> None:
    """Take `turn` on until it ends or pauses. Calls that are pending now count as approved."""
    rounds_run = 0
    try:
        emit(Started(turn))
        while not turn.finished:
            if turn.pending:
                emit(Running(turn.pending))
                run_calls(turn.pending, conversation.tools, forbidden=turn.tool_choice == "none")
                rounds_run += 1
            request = _request(conversation, history, turn)
            message = stream_reply(request, emit, lambda draft: _account(turn, draft))
            turn.rounds.append(Round.of(message))
            if len(turn.rounds) == 1:
                on_first_reply()
            emit(Replied())
            if _should_pause(conversation, turn, rounds_run):
                return
    except Paused:
        raise
    except KeyboardInterrupt:
        raise Interrupted(f"Interrupted. {_way_on(turn)}") from None
    except KimiError as error:
        if not turn.rounds:
            raise
        raise KimiError(f"{error} {_way_on(turn)}") from None
    if turn.schema:
        turn.value = parse_answer(turn)


def _request(conversation: "Conversation", history: list[Turn], turn: Turn) -> Json:
    tools, choice = conversation.tools.offered(), turn.tool_choice
    if turn.rounds and choice != "none":
        choice = "auto"
    messages = conversation.compose([*history, turn])
    if choice not in CHOICES:  # Kimi refuses a named function while thinking.
        tools, choice = [conversation.tools[choice].declaration], "required"
        messages = _without_declarations(messages)
    elif not turn.model.startswith("kimi"):  # Other servers refuse tools declared in a message.
        tools += [tool for message in messages for tool in message.get("tools", [])]
        messages = _without_declarations(messages)
    request = {
        "model": turn.model,
        "stream": True,
        "stream_options": {"include_usage": True},
        "prompt_cache_key": conversation.cache_key,
        "reasoning_effort": turn.effort,
        "max_completion_tokens": settings.max_completion_tokens,
        "response_format": turn.response_format,
        "tool_choice": choice if tools and choice != "auto" else None,
        "tools": tools,
        "messages": messages,
    }
    return {name: value for name, value in request.items() if value}


def _without_declarations(messages: list[Json]) -> list[Json]:
    return [message for message in messages if "tools" not in message]


def _account(turn: Turn, draft: Draft) -> None:
    turn.simulated |= draft.simulated
    turn.replayed |= draft.replayed
    if draft.usage:
        turn.usages.append(draft.usage)
        if not (draft.simulated or draft.replayed):
            turn.billed += draft.usage


def _should_pause(conversation: "Conversation", turn: Turn, rounds_run: int) -> bool:
    """True for a plain step. Any other pause raises, so that Run All stops."""
    if not turn.pending:
        return False
    if guarded := conversation.tools.guarded(turn.pending):
        raise Paused(
            f"Paused for your approval of {', '.join(guarded)}: %kimi continue or %kimi deny.", turn
        )
    if rounds_run >= settings.max_rounds:
        raise Paused(f"Paused at max_rounds ({rounds_run}): %kimi continue goes on.", turn)
    return turn.stepping


def _way_on(turn: Turn) -> str:
    if not turn.rounds:
        return "The conversation is unchanged."
    if turn.finished:
        return "The turn had finished."
    return "%kimi continue goes on with this turn, and runs no call twice."
