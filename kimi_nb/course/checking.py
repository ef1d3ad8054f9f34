"""Running a student's answer against the simulator, and saying what is wrong with it."""

import inspect
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

import openai

from ..core.errors import KimiError
from ..core.settings import settings
from ..core.text import brief, printable, suggestion
from ..core.turn import Json, text_of
from ..render import html
from ..service.route import mode
from ..simulator import scripts, server

MAX_REQUESTS = 30
_BLANK = re.compile(r"(?m)^[^#\n]*\.\.\.[\s,)}\]]*(#.*)?$|Ellipsis")
Exercise = Callable[[Any], None]

exercises: dict[str, Exercise] = {}
sent: list[Json] = []  # The requests made during the running check.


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
    """Try `answer` on inputs that the lesson does not show. Never raises, and never goes live."""
    if name not in exercises:
        raise KimiError(f"There is no exercise {name}.{suggestion(name, exercises)}")
    chinese = language == "zh"
    try:
        with _sandbox():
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


@contextmanager
def _sandbox() -> Iterator[None]:
    """Offline, instant and quiet, whatever mode the notebook is in."""
    kept = vars(mode).copy(), settings.real_weather, settings.simulator_delay, list(scripts.queue)
    mode.offline, mode.recording = True, None
    settings.real_weather, settings.simulator_delay = False, 0
    scripts.script()
    sent.clear()
    server.listeners.append(_inspect_request)
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        server.listeners.remove(_inspect_request)
        vars(mode).update(kept[0])
        settings.real_weather, settings.simulator_delay = kept[1:3]
        scripts.script(*kept[3])


def _inspect_request(request: Json) -> None:
    sent.append(request)
    expect(
        len(sent) <= MAX_REQUESTS,
        "Your loop never ends. Append each reply and its results, and stop when no calls come.",
        "循环停不下来。请追加每条回复和它的结果，没有调用时就结束。",
    )
    inspect_history(request["messages"])


def inspect_history(messages: list[Json]) -> None:
    """Name the mistake behind a list that the service would refuse."""
    before: Json = {}
    waiting: list[str] = []
    for message in [*messages, {"role": "end"}]:
        expect(
            isinstance(message, dict) and "role" in message,
            "Each item of messages must be one message, a dict with a role.",
            "messages 的每一项都必须是一条消息，即带有 role 的字典。",
        )
        if message["role"] == "tool":
            _inspect_result(message, before, waiting)
            continue
        expect(
            not waiting,
            f"No result for {', '.join(waiting)}. Answer every call, not only the first.",
            f"调用 {'、'.join(waiting)} 没有结果。每个调用都要回答，不能只回答第一个。",
        )
        before, waiting = message, [call["id"] for call in message.get("tool_calls") or []]
    for message in messages:
        expect(
            message["role"] != "assistant" or message.get("reasoning_content") is not None,
            "You rebuilt the assistant message, so reasoning_content was lost. Append it whole.",
            "你重新拼了 assistant 消息，reasoning_content 丢了。请把整条消息追加进去。",
        )


def _inspect_result(message: Json, before: Json, waiting: list[str]) -> None:
    expect(
        before.get("role") == "assistant",
        "The assistant message must be appended before its results.",
        "要先追加 assistant 消息，再追加它的结果。",
    )
    expect(
        before.get("tool_calls"),
        "You appended only content, so tool_calls was lost. Append the whole message.",
        "你只追加了 content，tool_calls 丢了。请把整条消息追加进去。",
    )
    expect(
        message.get("tool_call_id") in waiting,
        "tool_call_id must be the id of the call being answered: call.id.",
        "tool_call_id 必须是所回答的那个调用的 id，即 call.id。",
    )
    expect(
        isinstance(message.get("content"), str) and text_of(message),
        "A result's content must be a string. Use json.dumps.",
        "结果的 content 必须是字符串。请用 json.dumps。",
    )
    waiting.remove(message["tool_call_id"])
