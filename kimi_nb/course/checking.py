"""Running a student's answer against the simulator, and saying what is wrong with it."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import openai

from ..core import pairing
from ..core.errors import KimiError
from ..core.messages import Json, text_of
from ..core.text import brief, suggestion
from ..render import html
from ..system.secrets import printable
from .isolation import Trial, isolated

MAX_REQUESTS = 30
_BLANK = re.compile(r"(?m)^[^#\n]*\.\.\.[\s,)}\]]*(#.*)?$|Ellipsis")
Exercise = Callable[[Any], None]

exercises: dict[str, Exercise] = {}


class Mistake(BaseException):
    """A hint. Not an Exception, so that a student's own `except` cannot swallow it."""

    def __init__(self, english: str, chinese: str = "") -> None:
        super().__init__(english)
        self.hints = {"en": english, "zh": chinese or english}


def expect(condition: object, english: str, chinese: str = "") -> None:
    if not condition:
        raise Mistake(english, chinese)


def exercise(function: Exercise) -> Exercise:
    """Register a check under its function's name."""
    exercises[function.__name__] = function
    return function


@contextmanager
def blame(kind: type[Exception], english: str, chinese: str) -> Iterator[None]:
    """Give this hint if the student's code raises `kind`."""
    try:
        yield
    except kind:
        raise Mistake(english, chinese) from None


@dataclass(frozen=True)
class Verdict:
    passed: bool
    text: str
    colour: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return printable(self.text)

    def _repr_html_(self) -> str:
        return html.notice(self.text, self.colour)


def check(name: str, answer: object, language: str = "en") -> Verdict:
    """Try `answer` on inputs that the lesson does not show. The default Kimi is offline for it."""
    if name not in exercises:
        raise KimiError(f"There is no exercise {name}.{suggestion(name, exercises)}")
    chinese = language == "zh"
    try:
        with isolated() as trial:
            trial.kimi.state.simulator.listeners.append(partial(_inspect_request, trial))
            exercises[name](answer)
    except Mistake as mistake:
        hint = mistake.hints[language]
    except openai.APIStatusError as error:
        said = error.body.get("message") if isinstance(error.body, dict) else error.message
        hint = f"{'请求被拒绝：' if chinese else 'The request was refused: '}{said}"
    except (Exception, SystemExit) as error:
        lead = "检查你的答案时出现了 " if chinese else "Trying your answer raised "
        hint = f"{lead}{type(error).__name__}: {brief(str(error), 200)}"
    else:
        return Verdict(True, "✓ 正确！" if chinese else "✓ Correct!", html.GREEN)
    source = _source(answer)
    if _BLANK.search(source):
        todo = (
            "把 ... 换成你的代码，再运行这个单元格。"
            if chinese
            else "Replace each ... and run this cell."
        )
        return Verdict(False, f"○ {todo}", html.GREY)
    if "def " in source and "return" not in source:
        hint = (
            "你的函数没有 return，所以得到的是 None。"
            if chinese
            else "Your function has no return, so it gives None."
        )
    return Verdict(False, f"✗ {hint}", html.AMBER)


def _source(answer: Any) -> str:
    with suppress(OSError, TypeError):
        return inspect.getsource(answer)
    return repr(answer)


def _inspect_request(trial: Trial, request: Json) -> None:
    trial.sent.append(request)
    expect(
        len(trial.sent) <= MAX_REQUESTS,
        "Your loop never ends. Append each reply and its results, and stop when no calls come.",
        "循环停不下来。请追加每条回复和它的结果，没有调用时就结束。",
    )
    inspect_history(request["messages"])


def inspect_history(messages: list[Json]) -> None:
    """Name the mistake behind a list that the service would refuse."""
    expect(
        all(isinstance(message, dict) and "role" in message for message in messages),
        "Each item of messages must be one message, a dict with a role.",
        "messages 的每一项都必须是一条消息，即带有 role 的字典。",
    )
    match pairing.first_fault(messages):
        case pairing.Orphan(index):
            raise _orphan_mistake(messages[:index])
        case pairing.Unanswered(ids=ids):
            raise Mistake(
                f"No result for {', '.join(ids)}. Answer every call, not only the first.",
                f"调用 {'、'.join(ids)} 没有结果。每个调用都要回答，不能只回答第一个。",
            )
    for message in messages:
        expect(
            message["role"] != "tool"
            or (isinstance(message.get("content"), str) and text_of(message)),
            "A result's content must be a string. Use json.dumps.",
            "结果的 content 必须是字符串。请用 json.dumps。",
        )
    for message in messages:
        expect(
            message["role"] != "assistant" or message.get("reasoning_content") is not None,
            "You rebuilt the assistant message, so reasoning_content was lost. Append it whole.",
            "你重新拼了 assistant 消息，reasoning_content 丢了。请把整条消息追加进去。",
        )


def _orphan_mistake(earlier: list[Json]) -> Mistake:
    before = next((message for message in reversed(earlier) if message["role"] != "tool"), {})
    if before.get("role") != "assistant":
        return Mistake(
            "The assistant message must be appended before its results.",
            "要先追加 assistant 消息，再追加它的结果。",
        )
    if not before.get("tool_calls"):
        return Mistake(
            "You appended only content, so tool_calls was lost. Append the whole message.",
            "你只追加了 content，tool_calls 丢了。请把整条消息追加进去。",
        )
    return Mistake(
        "tool_call_id must be the id of the call being answered: call.id.",
        "tool_call_id 必须是所回答的那个调用的 id，即 call.id。",
    )
