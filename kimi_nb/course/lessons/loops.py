"""Checks for lessons 4 and 5."""

from collections import Counter
from typing import Any

from ...catalogue import tr
from ...core.messages import Json
from ...core.text import sentences
from ...simulator.scripts import script
from ..checking import MAX_REQUESTS, exercise
from ..isolation import trial
from ..judging import OneOf, attempt, differs, judge, plain, same_items
from ..mistakes import expect
from ..replies import as_sdk, reply
from ..results import LessonTool
from ..showing import show
from ..transcripts import expect_messages, expect_requests, request_number

_TRIP = [["Guangzhou", "北京", "Shanghai"], ["Beijing"]]  # The cities of each round of calls.


@exercise
def result_for(answer: Any) -> None:
    tool = LessonTool()
    for call in tool.calls("Guangzhou", "北京", "Beijing", "New York"):
        asking = reply("", call)
        result = attempt(answer, as_sdk(asking).tool_calls[0])
        tool.expect_results(asking, [plain(result)])


@exercise
def run_limited(answer: Any) -> None:
    tool = LessonTool()
    _expect_loop(answer, tool, "Plan my trip.", _TRIP, 5)
    _expect_loop(answer, tool, "Hello!", [], 1)
    for limit in (3, 2, 1, 0):
        _expect_loop(answer, tool, "Where is it dry?", [["Lhasa"], ["Paris"]], limit)
    _expect_loop(answer, tool, "Plan my trip.", _TRIP, 3)
    _expect_loop(answer, tool, "Keep looking.", [["Cairo"]] * 6, 7)


@exercise
def mend_the_loop(answer: Any) -> None:
    tool = LessonTool()
    _expect_loop(answer, tool, "Plan my trip.", _TRIP)
    _expect_loop(answer, tool, "Hello!", [])
    _expect_loop(answer, tool, "Where is it dry?", [["Lhasa"], ["Paris", "Lhasa"], ["Cairo"]])


def _expect_loop(
    answer: Any, tool: LessonTool, question: str, rounds: list[list[str]], *limit: int
) -> None:
    # Text may come beside calls, so it is no sign that the model has finished.
    replies = [
        reply("One more look." if number else "", *tool.calls(*cities, first=number * 3))
        for number, cities in enumerate(rounds)
    ]
    replies.append(reply(f"Pack for {len(rounds) + 2} days."))
    script(*replies, *["I have answered already."] * MAX_REQUESTS)
    said = attempt(answer, question, *limit)
    needed = replies[: min(limit, default=None)]
    history: list[Json] = [{"role": "user", "content": question}]
    for number, (request, asking) in enumerate(zip(trial().sent, needed, strict=False), 1):
        expect_messages(request["messages"], history, request_number(number))
        if number not in limit:  # The last chance may be kept for an answer.
            _expect_tool_offered(request, tool.name, number)
        _expect_results(tool, request["messages"])
        history += [asking, *({"role": "tool"} for _ in asking.get("tool_calls", []))]
    wanted = replies[-1]["content"] if needed == replies else None
    plot = tr("In this check, the model answers in reply {number}.", number=len(replies))
    expect_requests(len(needed), plot)
    expect(said == wanted, sentences(plot, differs(wanted, said)))


def _expect_tool_offered(request: Json, name: str, number: int) -> None:
    names = [tool["function"]["name"] for tool in request.get("tools") or []]
    expect(
        name in names,
        tr(
            "Request {number} does not offer {tool}. Send tools with every request.",
            number=number,
            tool=name,
        ),
    )
    choice = request.get("tool_choice") or "auto"
    expect(
        choice == "auto",
        tr(
            "With tool_choice={choice}, the model is not free either to call or to answer.",
            choice=show(choice),
        ),
    )


def _expect_results(tool: LessonTool, messages: list[Json]) -> None:
    for index, message in enumerate(messages):
        if calls := message.get("tool_calls"):
            tool.expect_results(message, messages[index + 1 : index + 1 + len(calls)])


@exercise
def unanswered(answer: Any) -> None:
    def asks(*ids: str) -> Json:
        function = {"name": "get_weather", "arguments": "{}"}
        calls = [{"id": each, "type": "function", "function": function} for each in ids]
        return {"role": "assistant", "content": "", "tool_calls": calls}

    def gives(each: str) -> Json:
        return {"role": "tool", "tool_call_id": each, "content": "{}"}

    user, done = {"role": "user", "content": "Rain?"}, {"role": "assistant", "content": "No."}
    histories = [
        [user, asks("k7", "m2", "z9"), gives("m2")],
        [user, asks("a"), gives("a"), done],
        [],
        [user, asks("a", "b"), gives("b"), gives("a")],
        [user, asks("b4"), user, asks("c5"), gives("c5"), done],
        [user, asks("a"), gives("a"), asks("a")],
        [user, asks("a"), gives("a"), asks("a"), gives("a")],
        [user, asks("a"), user, asks("a"), gives("a")],
        [user, asks("a1", "a10"), gives("a10"), asks("a1")],
    ]
    slips = {
        tr('Not every message has the key "tool_calls". Use get.'): lambda messages: [
            message["tool_calls"] for message in messages
        ],
        tr("An id can come again in a later round, and one result answers only one call."): (
            lambda messages: _either([i for i in _asked(messages) if i not in _given(messages)])
        ),
    }
    judge(answer, [(history,) for history in histories], _waiting, slips, same_items)


def _asked(messages: list[Json]) -> list[str]:
    return [call["id"] for message in messages for call in message.get("tool_calls", [])]


def _given(messages: list[Json]) -> list[str]:
    return [message["tool_call_id"] for message in messages if message["role"] == "tool"]


def _waiting(messages: list[Json]) -> OneOf:
    return _either(list((Counter(_asked(messages)) - Counter(_given(messages))).elements()))


def _either(ids: list[str]) -> OneOf:
    """An id that waits twice may be listed once."""
    return OneOf([ids, list(dict.fromkeys(ids))])
