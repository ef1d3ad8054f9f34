"""Checks for lessons 4 to 7: results, the loop, real weather and tool choice."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any
from unittest.mock import patch

import httpx2

from ..core.messages import Json
from ..core.text import as_object
from ..simulator.scripts import call, script
from .basics import sdk_message
from .checking import blame, exercise, expect, inspect_history
from .isolation import trial


def _expect_results(message: Any, results: list[Any], cities: list[str]) -> None:
    for result in results:
        expect(
            isinstance(result, dict) and result.get("role") == "tool",
            'A result is a dict whose role is "tool".',
            '结果是一个字典，role 为 "tool"。',
        )
    inspect_history([message.to_dict(), *results])
    by_id = {result["tool_call_id"]: result["content"] for result in results}
    for made, city in zip(message.tool_calls, cities, strict=True):
        expect(
            as_object(by_id[made.id]),
            "content should be JSON. Use json.dumps, not str.",
            "content 应该是 JSON。请用 json.dumps，不要用 str。",
        )
        expect(
            city in by_id[made.id],
            f"The call for {city} got another city's result. Use each call's own arguments.",
            f"查 {city} 的调用拿到了别的城市的结果。请使用每个调用自己的参数。",
        )


def _weather_calls(cities: list[str]) -> Any:
    message: Any = sdk_message([call("get_weather", city=city) for city in cities])
    for made, city in zip(message.tool_calls, cities, strict=True):
        made.id += f"_{city[::-1].lower()}"  # So that an id copied from the lesson fails.
    return message


@exercise
def result_for(answer: Any) -> None:
    for city in ("Guangzhou", "Shanghai"):
        message = _weather_calls([city])
        _expect_results(message, [answer(message.tool_calls[0])], [city])


def _expect_working_loop(ask: Callable[[str], Any]) -> None:
    sent = trial().sent
    first = [call("get_weather", city="Guangzhou"), call("get_weather", city="Shanghai")]
    script(first, call("get_weather", city="Beijing"), "Pack for rain.")
    said = ask("Plan my trip.")
    expect(sent, "No request was made.", "还没有发出请求。")
    expect(
        all(request.get("tools") for request in sent),
        "Send tools with every request: the model remembers nothing.",
        "每次请求都要带上 tools：模型没有记忆。",
    )
    expect(
        len(sent) == 3,
        "The model wanted two rounds of calls. Keep going until a reply has no tool_calls.",
        "模型需要两轮调用。请一直循环，直到回复里没有 tool_calls。",
    )
    expect(
        sum(message["role"] == "tool" for message in sent[-1]["messages"]) == 3,
        "The last request lacks earlier results. Keep one list, and append to it.",
        "最后一次请求缺少之前的结果。请始终使用同一个列表，往里追加。",
    )
    expect(
        said == "Pack for rain.",
        "Return the last reply's content.",
        "请返回最后一条回复的 content。",
    )


@exercise
def run_limited(answer: Any) -> None:
    _expect_working_loop(lambda question: answer(question, 5))
    sent = trial().sent
    sent.clear()
    script(*[call("get_weather", city="Beijing")] * 9)
    said = answer("Keep looking.", 4)
    expect(
        len(sent) == 4,
        f"With max_requests=4 you made {len(sent)} requests. Use `for _ in range(max_requests)`.",
        f"max_requests=4 时你发了 {len(sent)} 次请求。请用 `for _ in range(max_requests)`。",
    )
    expect(
        said is None,
        "At the limit there is no answer: return None.",
        "达到上限时没有答案，请返回 None。",
    )


@exercise
def unanswered(answer: Any) -> None:
    def asks(*ids: str) -> Json:
        function = {"name": "get_weather", "arguments": "{}"}
        calls = [{"id": each, "type": "function", "function": function} for each in ids]
        return {"role": "assistant", "content": "", "reasoning_content": "…", "tool_calls": calls}

    def gives(each: str) -> Json:
        return {"role": "tool", "tool_call_id": each, "content": "{}"}

    user = {"role": "user", "content": "Rain?"}
    with blame(
        KeyError,
        'Not every message has that key. Use message.get("tool_calls") or [].',
        '不是每条消息都有这个键。请用 message.get("tool_calls") or []。',
    ):
        got = answer([user, asks("k7", "m2", "z9"), gives("m2")])
    expect(
        got == ["k7", "z9"],
        f"Of the calls k7, m2 and z9, only m2 has a result. You returned {got!r}.",
        f"调用 k7、m2、z9 里只有 m2 有结果。你返回的是 {got!r}。",
    )
    expect(
        answer([user, asks("a"), gives("a")]) == [],
        "If all is well, return [].",
        "都有结果时请返回 []。",
    )
    expect(
        answer([user, asks("a"), gives("a"), asks("a")]) == ["a"],
        "An id can come again in a later round. Go through the list in order.",
        "同一个 id 可能在后面的轮次再次出现。请按顺序遍历列表。",
    )


@exercise
def mend_the_loop(answer: Any) -> None:
    _expect_working_loop(answer)


@exercise
def best_place(answer: Any) -> None:
    town, city = {"name": "A", "population": 900}, {"name": "B", "population": 70_000}
    expect(
        answer([town, city]) == answer([city, town]) == city,
        "Return the place with the largest population, wherever it is in the list.",
        "请返回人口最多的那个地点，不论它排在第几。",
    )
    with blame(
        Exception,
        'Villages have no "population" key. Use place.get("population", 0).',
        '村庄没有 "population" 这个键。请用 place.get("population", 0)。',
    ):
        got = answer([{"name": "C"}, town])
    expect(got == town, "A place with no population counts as 0.", "没有人口数据的地点按 0 计。")
    with blame(
        Exception,
        "An empty list should give None, not an error.",
        "空列表应返回 None，而不是报错。",
    ):
        got = answer([])
    expect(got is None, "An empty list should give None.", "空列表应返回 None。")


@exercise
def safe_weather(answer: Any) -> None:
    got = answer("Kunming")
    expect(
        isinstance(got, dict) and got.get("rain_chance") == 55,
        "When the service works, return what get_weather(city) returns.",
        "服务正常时，请直接返回 get_weather(city) 的结果。",
    )
    outages: dict[tuple[str, str], Json] = {
        ("answered 503", "返回 503"): {"return_value": httpx2.Response(503, text="Down")},
        ("could not be reached", "无法连接"): {"side_effect": httpx2.ConnectError("No route")},
    }
    for (english, chinese), outage in outages.items():
        with (
            patch.object(trial().kimi.state.simulator, "weather", **outage),
            blame(
                httpx2.HTTPError,
                f"The service {english}, and the exception got out. Catch httpx2.HTTPError.",
                f"服务{chinese}时，异常没有被捕获。请捕获 httpx2.HTTPError。",
            ),
        ):
            got = answer("Kunming")
        expect(
            isinstance(got, dict) and isinstance(got.get("error"), str) and got["error"],
            'In an outage, return {"error": "…"} with text that the model can pass on.',
            '服务故障时请返回 {"error": "…"}，写上模型可以转告用户的文字。',
        )


@exercise
def answer_all(answer: Any) -> None:
    cities = ["Xiamen", "Lhasa", "Sydney"]
    message = _weather_calls(cities)
    results = answer(message)
    expect(
        isinstance(results, list),
        "Return a list of tool messages.",
        "请返回由 tool 消息组成的列表。",
    )
    _expect_results(message, results, cities)


@exercise
def force(answer: Any) -> None:
    parameters = {"type": "object", "properties": {}}
    tools = [{"type": "function", "function": {"name": n, "parameters": parameters}} for n in "abc"]
    given = deepcopy(tools)
    options = answer("b", given)
    expect(
        isinstance(options, dict),
        "Return a dict of keyword arguments.",
        "请返回由关键字参数组成的字典。",
    )
    expect(
        not isinstance(options.get("tool_choice"), dict),
        "Naming a function is a 400 while Kimi thinks. Use another tool_choice.",
        "Kimi 思考时指定函数会得到 400。请换一种 tool_choice。",
    )
    expect(
        options.get("tool_choice") == "required",
        'Only "required" makes the model call something.',
        '只有 "required" 能让模型一定调用工具。',
    )
    expect(
        options.get("tools") == [tools[1]],
        "tools must be a list that holds the named tool alone, or the model may pick another.",
        "tools 必须是只含指定工具的列表，否则模型可能选别的。",
    )
    expect(given == tools, "Leave the caller's list as it is.", "请不要改动传入的列表。")
