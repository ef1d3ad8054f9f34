"""Checks for lessons 8 to 10: safety, cost, search and streaming."""

import inspect
from copy import deepcopy
from math import isclose
from typing import Any

from openai.types import CompletionUsage

from ..simulator.scripts import script
from ..tools.tool import make_tool
from .basics import complete
from .checking import blame, exercise, expect
from .isolation import trial


@exercise
def checked_call(answer: Any) -> None:
    got = answer("get_weather", '{"city": "Seoul", "day": "today"}')
    expect(
        isinstance(got, dict) and "Seoul" in got.get("place", "") and got.get("day") == "today",
        "A good call should run with all its arguments, and return the tool's result.",
        "合法的调用应该带着全部参数运行，并返回工具的结果。",
    )
    refusals = [
        (
            "erase_disk",
            '{"city": "Seoul"}',
            "a tool that is not in ALLOWED",
            "不在 ALLOWED 里的工具",
        ),
        ("get_weather", '{"city": "Seoul"', "broken JSON", "残缺的 JSON"),
        ("get_weather", '{"city": 7}', "a number as the city", "数字形式的城市"),
        ("get_weather", '{"city": "Seoul", "admin": true}', "an extra argument", "多余的参数"),
    ]
    for name, arguments, english, chinese in refusals:
        with blame(
            Exception,
            f'Given {english}, your code raised. Check first, and return {{"error": …}}.',
            f'遇到{chinese}时，你的代码抛出了异常。请先检查，再返回 {{"error": …}}。',
        ):
            got = answer(name, arguments)
        expect(
            isinstance(got, dict) and "error" in got,
            f'Given {english}, you did not refuse. Return {{"error": …}}.',
            f'遇到{chinese}时，你没有拒绝。请返回 {{"error": …}}。',
        )


@exercise
def redact(answer: Any) -> None:
    original = {"city": "Lima", "password": "p4ss", "API_Key": "k3y", "auth": {"token": "t0k"}}
    given = deepcopy(original)
    got = answer(given)
    expect(isinstance(got, dict), "Return a dict.", "请返回字典。")
    expect(
        given == original,
        "You changed the real arguments, so the tool would get ***. Build a new dict.",
        "你改动了真正的参数，工具会收到 ***。请新建一个字典。",
    )
    expect(got.get("city") == "Lima", "Keep what is not secret.", "不是机密的内容要保留。")
    expect(got.get("password") == "***", 'Replace a secret with "***".', '请把机密换成 "***"。')
    expect(
        got.get("API_Key") == "***",
        "API_Key got through. Look for each word inside the lower-cased name.",
        "API_Key 漏掉了。请把名字转成小写，再看它是否包含那些词。",
    )
    expect(
        got.get("auth") == {"token": "***"},
        "A token in an inner dict got through. Call redact on inner dicts too.",
        "内层字典里的 token 漏掉了。对内层字典也要调用 redact。",
    )


@exercise
def cost(answer: Any) -> None:
    def usage(**more: Any) -> CompletionUsage:
        return CompletionUsage(prompt_tokens=9000, completion_tokens=700, total_tokens=9700, **more)

    got = answer(usage(prompt_tokens_details={"cached_tokens": 8000}))
    expect(isinstance(got, float), "Return the cost in dollars.", "请返回以美元计的费用。")
    expect(got < 1, "Prices are per million tokens.", "价格是按每百万 token 计的。")
    expect(
        not isclose(got, 0.0266),
        "You paid for cached tokens twice: prompt_tokens includes them.",
        "缓存的 token 算了两次：prompt_tokens 已经包含它们。",
    )
    expect(
        isclose(got, 0.0106),
        f"9,000 in (8,000 cached) and 700 out cost $0.0106, not ${got:.4f}.",
        f"输入 9,000（缓存 8,000）、输出 700 应为 $0.0106，而不是 ${got:.4f}。",
    )
    with blame(
        AttributeError,
        "On a cache miss, prompt_tokens_details is None.",
        "缓存未命中时，prompt_tokens_details 是 None。",
    ):
        got = answer(usage())
    expect(
        isclose(got, 0.025),
        "With no cache, all input is full price.",
        "没有缓存时，输入全部按原价计。",
    )


@exercise
def find_tools(answer: Any) -> None:
    catalogue = {
        "bus": "Bus times",
        "tide": "Tide height",
        "ferry": "Ferry times and ticket prices",
        "cinema": "Cinema times",
        "train": "Train times",
    }
    got = answer("tide", catalogue)
    expect(isinstance(got, list), "Return a list of names.", "请返回名字列表。")
    expect(
        got,
        'Ignore case: "tide" should find "Tide height".',
        '请忽略大小写："tide" 应能找到 "Tide height"。',
    )
    expect(got == ["tide"], "Leave out tools that match no word.", "一个词都不匹配的工具不要返回。")
    got = answer("Ferry times", catalogue)
    expect(
        got[:1] == ["ferry"],
        "Put the tool with the most matches first.",
        "匹配最多的工具要排在最前。",
    )
    expect(
        len(got) == 3,
        f"Four tools match a word, and you returned {len(got)}. Return the best three.",
        f"有四个工具匹配，你返回了 {len(got)} 个。请返回最好的三个。",
    )


@exercise
def to_miles(answer: Any) -> None:
    function = make_tool(answer)
    expect(
        function.description,
        "Add a docstring: it becomes the tool's description.",
        "请加上文档字符串：它会成为工具的描述。",
    )
    expect(
        [p.annotation for p in inspect.signature(answer).parameters.values()] == [float],
        "Give it one parameter, km: float. The hint becomes the schema's type.",
        "只要一个参数 km: float。类型注解会成为 schema 里的类型。",
    )
    for km in (42.195, 3.0):
        got = answer(km)
        expect(
            isinstance(got, float) and isclose(got, km / 1.609, rel_tol=0.03),
            f"{km} km is about {km / 1.609:.1f} miles, and you returned {got!r}.",
            f"{km} 公里约为 {km / 1.609:.1f} 英里，你返回的是 {got!r}。",
        )
    expect(
        any(tool.function is answer for tool in trial().kimi.state.tools.values()),
        "The model cannot see it yet. Put @kimi_nb.tool above it.",
        "模型还看不到它。请在函数上方加上 @kimi_nb.tool。",
    )


@exercise
def collect(answer: Any) -> None:
    message = {
        "role": "assistant",
        "reasoning_content": "Clouds are due.",
        "content": "Take it along.",
    }
    script(message)
    stream = complete("Rain?", stream=True, stream_options={"include_usage": True})
    with (
        blame(
            IndexError,
            "The last chunk has no choices. Skip it.",
            "最后一块没有 choices，请跳过它。",
        ),
        blame(
            TypeError,
            'A chunk\'s content can be None. Use `or ""`.',
            '某一块的 content 可能是 None。请用 `or ""`。',
        ),
        blame(
            AttributeError,
            'Not every delta has that field. Use getattr(delta, "reasoning_content", None).',
            '不是每个 delta 都有这个字段。请用 getattr(delta, "reasoning_content", None)。',
        ),
    ):
        got = answer(stream)
    expect(
        isinstance(got, dict) and got.get("role") == "assistant",
        'Return a dict whose role is "assistant".',
        '请返回 role 为 "assistant" 的字典。',
    )
    for field in ("content", "reasoning_content"):
        expect(
            got.get(field) == message[field],
            f"{field} should be all its pieces, joined in order. You have {got.get(field)!r}.",
            f"{field} 应该是所有片段按顺序拼起来的结果。你得到的是 {got.get(field)!r}。",
        )
