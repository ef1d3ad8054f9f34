"""Checks for lessons 1 to 3: asking, the list of messages, and describing a tool."""

import json
from math import isclose
from typing import Any

from openai.types.chat import ChatCompletion, ChatCompletionMessage

from ..api.conversation import Conversation
from ..api.default import client
from ..core.messages import Json
from ..core.settings import Settings
from ..simulator.scripts import Scripted, call, script
from ..tools.tool import make_tool
from ..weather import get_weather
from .checking import blame, exercise, expect, inspect_history
from .isolation import trial

MODEL = str(Settings.model.default_value)


def complete(prompt: str, **options: Any) -> Any:
    messages: Any = [{"role": "user", "content": prompt}]
    return client().chat.completions.create(model=MODEL, messages=messages, **options)


def sdk_message(reply: Scripted) -> ChatCompletionMessage:
    script(reply)
    response: ChatCompletion = complete("Go on.")
    return response.choices[0].message


def plain(messages: list[Any]) -> list[Json]:
    return [m.to_dict() if hasattr(m, "to_dict") else m for m in messages]


@exercise
def question_about(answer: Any) -> None:
    for city in ("Chengdu", "哈尔滨"):
        prompt = answer(city)
        expect(
            isinstance(prompt, str),
            "Return the question, as a string.",
            "请用 return 返回问题字符串。",
        )
        expect(
            city in prompt,
            f"For {city}, your question does not name it. Use an f-string with {{city}}.",
            f"传入 {city} 时，问题里没有这个城市。请用带 {{city}} 的 f-string。",
        )
        conversation = Conversation(tools=[])
        conversation.tools["get_weather"] = make_tool(get_weather, confirm=False)
        calls = [json.loads(made.arguments) for made in conversation.ask(prompt).calls]
        expect(
            calls,
            "The model saw no reason to call the tool. Ask about weather, rain or an umbrella.",
            "模型觉得没必要调用工具。请问天气、下雨或者带伞。",
        )
        expect(
            calls[0].get("day") == "today",
            "The model looked up tomorrow. Say that you mean today.",
            "模型查的是明天。请说明你问的是今天。",
        )


@exercise
def needs_umbrella(answer: Any) -> None:
    cities = ("Wuhan", "Cairo", "Tianjin", "Berlin", "Nanjing")
    got = [answer(city) for city in cities]
    expect(all(isinstance(g, bool) for g in got), "Return True or False.", "请返回 True 或 False。")
    expect(
        len(set(got)) > 1,
        "Every city gets the same answer. Pass city to get_weather, and compare with 50.",
        "每个城市的答案都一样。请把 city 传给 get_weather，再和 50 比较。",
    )
    chances = {
        day: [get_weather(city, day)["rain_chance_percent"] for city in cities]
        for day in ("today", "tomorrow")
    }
    expect(
        got != [chance >= 50 for chance in chances["today"]],
        "That is today's forecast. Use tomorrow's.",
        "这是今天的预报。请用明天的。",
    )
    for city, chance, said in zip(cities, chances["tomorrow"], got, strict=True):
        expect(
            said == (chance >= 50),
            f"{city} has a {chance}% chance, and you said {said}. The line is at 50.",
            f"{city} 的降雨概率是 {chance}%，你的答案却是 {said}。分界线是 50。",
        )


@exercise
def chat(answer: Any) -> None:
    messages: list[Any] = []
    sent = trial().sent
    script("Noted.", "It was 7319.")
    answer(messages, "Remember 7319.")
    expect(sent, "No request was made.", "还没有发出请求。")
    expect(
        messages,
        "The caller's list is unchanged. Use messages.append, not a new list.",
        "传入的列表没有变化。请用 messages.append，不要新建列表。",
    )
    roles = [message.get("role") for message in plain(messages) if isinstance(message, dict)]
    expect(
        roles == ["user", "assistant"],
        f"The list should gain a user and an assistant message. It has {roles}.",
        f"列表里应该多出 user 和 assistant 两条消息，现在是 {roles}。",
    )
    inspect_history(plain(messages))
    said = answer(messages, "What was the number?")
    expect(
        [m["content"] for m in sent[-1]["messages"]]
        == ["Remember 7319.", "Noted.", "What was the number?"],
        "The model must be sent the whole list, ending with the new text.",
        "要把整个列表发给模型，最后一条是新的 text。",
    )
    expect(said == "It was 7319.", "Return the reply's content.", "请返回回复的 content。")


@exercise
def reasoning_share(answer: Any) -> None:
    for prompt in ("Hello", "Will it rain in Lhasa today?"):
        response = complete(prompt)
        usage, got = response.usage, answer(response)
        thought = usage.completion_tokens_details.reasoning_tokens
        expect(isinstance(got, float), "Return a fraction, such as 0.6.", "请返回小数，例如 0.6。")
        expect(
            not isclose(got, thought / usage.total_tokens),
            "total_tokens counts the prompt too. Divide by completion_tokens.",
            "total_tokens 把输入也算进去了。请除以 completion_tokens。",
        )
        expect(
            isclose(got, thought / usage.completion_tokens, abs_tol=0.006),
            "Divide reasoning_tokens by completion_tokens, which already includes them.",
            "请用 reasoning_tokens 除以 completion_tokens，后者已经包含了前者。",
        )


@exercise
def air_tool(answer: Any) -> None:
    expect(
        isinstance(answer, dict) and answer.get("type") == "function" and "function" in answer,
        'The outside must be {"type": "function", "function": {…}}.',
        '最外层必须是 {"type": "function", "function": {…}}。',
    )
    function = answer["function"]
    expect(
        function.get("name") == "get_air_quality",
        "Name it get_air_quality.",
        "名字应为 get_air_quality。",
    )
    description = function.get("description")
    expect(
        isinstance(description, str) and len(description.encode()) > 14,
        "Describe the tool in a sentence: that is how the model knows when to use it.",
        "请用一句话描述工具：模型靠它判断什么时候该用。",
    )
    parameters = function.get("parameters")
    expect(
        isinstance(parameters, dict) and parameters.get("type") == "object",
        'parameters needs "type": "object", with city under "properties".',
        'parameters 需要 "type": "object"，city 放在 "properties" 里。',
    )
    city = parameters.get("properties", {}).get("city")
    expect(
        isinstance(city, dict) and city.get("type") == "string",
        'Under "properties", give city the type "string". JSON Schema has no "str".',
        '请在 "properties" 里把 city 的类型写成 "string"。JSON Schema 里没有 "str"。',
    )
    expect(
        parameters.get("required") == ["city"],
        'Without "required": ["city"], the model may leave the city out.',
        '不写 "required": ["city"]，模型就可能不填城市。',
    )
    message = complete("How is the air quality in Hefei?", tools=[answer]).choices[0].message
    expect(
        message.tool_calls
        and json.loads(message.tool_calls[0].function.arguments) == {"city": "Hefei"},
        "Asked about the air in Hefei, the model could not make the call. Require only city.",
        "问到合肥的空气时，模型没能正确调用。只需要 city 一个参数。",
    )


@exercise
def requested_cities(answer: Any) -> None:
    for cities in (["Oslo"], ["拉萨", "Lima"]):
        message = sdk_message([call("get_weather", city=city) for city in cities])
        with blame(
            TypeError,
            "arguments is JSON text, not a dict. Read it with json.loads.",
            "arguments 是 JSON 文本，不是字典。请用 json.loads 解析。",
        ):
            got = answer(message)
        expect(
            got == cities,
            f"For calls about {cities} you returned {got!r}. List each call's city.",
            f"调用里的城市是 {cities}，你返回的是 {got!r}。请列出每个调用的 city。",
        )
    with blame(
        TypeError,
        "With no calls, tool_calls is None. Loop over `message.tool_calls or []`.",
        "没有调用时 tool_calls 是 None。请遍历 `message.tool_calls or []`。",
    ):
        got = answer(sdk_message("Hello!"))
    expect(got == [], "With no calls, return an empty list.", "没有调用时，请返回空列表。")
