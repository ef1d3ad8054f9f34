"""Checks for lesson 2."""

from copy import deepcopy
from typing import Any

from openai.types.chat import ChatCompletion

from ...catalogue import tr
from ...core.messages import Json
from ...simulator.scripts import script
from ..checking import exercise
from ..history import inspect_history
from ..isolation import trial
from ..judging import attempt, differs, judge, near, plain
from ..mistakes import expect
from ..replies import MODEL, reply
from ..transcripts import expect_messages, expect_requests, request_number


@exercise
def chat(answer: Any) -> None:
    turns = [
        ("Remember 7319.", "Noted."),
        ("那个数是多少？", "是 7319。"),
        ("Remember 7319.", "OK."),
    ]
    _expect_chat(answer, [], turns)
    _expect_chat(answer, [{"role": "system", "content": "Be brief."}], [("Rain?", "Perhaps.")])


def _expect_chat(answer: Any, wanted: list[Json], turns: list[tuple[str, str]]) -> None:
    messages = deepcopy(wanted)
    for text, content in turns:
        script(reply(content), "A second reply.")
        before = plain(messages)
        said = attempt(answer, messages, text)
        expect_requests(1)
        wanted.append({"role": "user", "content": text})
        expect_messages(trial().sent[0]["messages"], wanted, request_number(1))
        wanted.append(reply(content))
        expect(
            plain(messages) != before,
            tr("The caller's list is unchanged. Append to messages itself."),
        )
        inspect_history(plain(messages))
        expect_messages(plain(messages), wanted, tr("the list afterwards"))
        expect(said == content, differs(content, said))


@exercise
def reasoning_share(answer: Any) -> None:
    def thought(response: Any) -> Any:
        return response.usage.completion_tokens_details.reasoning_tokens

    def share(response: Any) -> Any:
        return thought(response) / response.usage.completion_tokens

    counts = [(20, 80, 60), (700, 30, 10), (9, 1000, 47), (15, 12, 0), (40, 64, 64)]
    slips = {
        tr("total_tokens counts the prompt too. Divide by completion_tokens."): lambda r: (
            thought(r) / r.usage.total_tokens
        ),
        tr("completion_tokens already includes the reasoning."): lambda r: (
            thought(r) / (thought(r) + r.usage.completion_tokens)
        ),
        tr("That is a percentage. Give a fraction, from 0 to 1."): lambda r: 100 * share(r),
        tr("That is the share of the answer, not of the reasoning."): lambda r: 1 - share(r),
    }
    cases = [(_response(*each),) for each in counts]
    judge(answer, cases, share, slips, near(absolute=0.005))  # It may be rounded to two places.


def _response(prompt: int, completion: int, reasoning: int) -> ChatCompletion:
    usage = {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }
    choice = {"index": 0, "finish_reason": "stop", "message": reply("Perhaps.")}
    head = {"id": "check", "object": "chat.completion", "created": 0, "model": MODEL}
    return ChatCompletion.model_validate(head | {"choices": [choice], "usage": usage})
