"""What is wrong with a list of messages that the service would refuse."""

from typing import Any

from ..catalogue import tr
from ..core import pairing
from ..core.messages import Json
from .mistakes import Mistake, expect
from .showing import show


def inspect_history(messages: Any) -> None:
    expect(
        isinstance(messages, list),
        tr("messages must be a list, but it is {got}.", got=show(messages)),
    )
    for message in messages:
        if not isinstance(message, dict) or "role" not in message:
            raise Mistake(
                tr(
                    "Each item of messages must be a dict with a role. One is {got}.",
                    got=show(message),
                )
            )
        for call in message.get("tool_calls") or []:
            if not isinstance(call, dict) or "id" not in call:
                raise Mistake(
                    tr("Each item of tool_calls needs an id. One is {got}.", got=show(call))
                )
    match pairing.first_fault(messages):
        case pairing.Orphan(index):
            raise Mistake(_about_orphan(messages, index))
        case pairing.Unanswered(index, ids):
            raise Mistake(_about_unanswered(messages, index, ids))
    for message in messages:
        if message["role"] == "tool" and not _is_text(message.get("content")):
            got = show(message.get("content"))
            raise Mistake(
                tr("A result's content must be a string, as from json.dumps. It is {got}.", got=got)
            )
        if message["role"] == "assistant" and message.get("reasoning_content") is None:
            raise Mistake(
                tr("An assistant message has lost its reasoning_content. Append the whole message.")
            )


def _is_text(content: object) -> bool:
    if isinstance(content, list):
        return all(isinstance(part, dict) and "type" in part for part in content)
    return isinstance(content, str)


def _last_round(messages: list[Json]) -> tuple[Json, list[str], list[str]]:
    """The last message that is no result, its calls' ids, and those of the results after it."""
    start = max((i for i, m in enumerate(messages) if m["role"] != "tool"), default=-1)
    asking = messages[start] if start >= 0 else {}
    asked = [call["id"] for call in asking.get("tool_calls") or []]
    return asking, asked, [result["tool_call_id"] for result in messages[start + 1 :]]


def _about_orphan(messages: list[Json], index: int) -> str:
    asking, asked, answered = _last_round(messages[:index])
    given = messages[index].get("tool_call_id")
    if asking.keys() == {"role", "content"} and asking["role"] == "assistant":
        return tr("You appended only content, so tool_calls was lost. Append the whole message.")
    if given in answered:
        return tr("Two results have the tool_call_id {id}. Each call takes one.", id=show(given))
    if waiting := [each for each in asked if each not in answered]:
        return tr(
            "A result has the tool_call_id {got}, but the assistant message before it waits for "
            "{waiting}. They should be the same.",
            got=show(given),
            waiting=show(waiting),
        )
    return tr(
        "A result must follow the assistant message whose tool_calls holds its call. "
        "The one for {id} does not. The roles in your list are {roles}.",
        id=show(given),
        roles=_roles(messages),
    )


def _about_unanswered(messages: list[Json], index: int, ids: list[str]) -> str:
    _, asked, answered = _last_round(messages[:index])
    if answered == asked[:1] and index == len(messages):
        return tr("No result for {ids}. Answer every call, not only the first.", ids=show(ids))
    return tr(
        "Each call needs a result straight after its assistant message, and {ids} got none there. "
        "The roles in your list are {roles}.",
        ids=show(ids),
        roles=_roles(messages),
    )


def _roles(messages: list[Json]) -> str:
    return show([message["role"] for message in messages])
