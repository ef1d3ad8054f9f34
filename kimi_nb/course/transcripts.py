"""Comparing the messages that an answer kept or sent with those that it should have."""

from typing import Any

from ..catalogue import tr
from ..core.messages import Json, text_of
from ..core.text import sentences
from .isolation import trial
from .mistakes import Mistake, expect
from .showing import show


def expect_messages(got: list[Json], wanted: list[Json], subject: str) -> None:
    """An answer may add a system prompt of its own. Of a result, only the place is judged here."""
    prompts = [text_of(message) for message in wanted if message["role"] == "system"]
    every_role = [message["role"] for message in got]
    got = [m for m in got if m["role"] != "system" or text_of(m) in prompts]
    roles, right_roles = ([message["role"] for message in each] for each in (got, wanted))
    expect(
        roles == right_roles,
        tr(
            "{call}: {subject} should have the roles {wanted}, but has {got}.",
            call=trial().call,
            subject=subject,
            wanted=show(right_roles),
            got=show(every_role),
        ),
    )
    for number, (message, right) in enumerate(zip(got, wanted, strict=True), 1):
        ours, theirs = _essence(right), _essence(message)
        for field in ours if right["role"] != "tool" else ():
            if theirs[field] != ours[field]:
                raise Mistake(
                    tr(
                        "{call}: in {subject}, the {field} of message {number} should be "
                        "{wanted}, but is {got}.",
                        call=trial().call,
                        subject=subject,
                        field=field,
                        number=number,
                        wanted=show(ours[field]),
                        got=show(theirs[field]),
                    )
                )


def expect_requests(count: int, situation: str = "") -> None:
    made = len(trial().sent)
    fact = tr(
        "{call}: the number of requests should be {wanted}, but was {got}.",
        call=trial().call,
        wanted=count,
        got=made,
    )
    expect(made == count, sentences(situation, fact))


def request_number(number: int) -> str:
    return tr("request {number}", number=number)


def _essence(message: Json) -> dict[str, Any]:
    calls = [
        {key: call.get(key) for key in ("id", "type", "function")}
        for call in message.get("tool_calls") or []
    ]
    return {
        "content": text_of(message),
        "reasoning_content": text_of(message, "reasoning_content"),
        "tool_calls": calls,
    }
