import json
from typing import Literal

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kimi_nb
from kimi_nb.service import wire
from kimi_nb.simulator import call, script
from kimi_nb.weather import get_weather

USER = {"role": "user", "content": "Will it rain in Beijing?"}
CALL = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
ASKS = {"role": "assistant", "content": "", "reasoning_content": "", "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "1"}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    kimi_nb.offline()
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("It used the network."))


def tool(name="f", **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def create(**request):
    request = {"model": "kimi-k3.1-pro", "messages": [USER]} | request
    return kimi_nb.client().chat.completions.create(**request)


def arguments(turn):
    return [json.loads(made.arguments) for made in turn.calls]


@pytest.mark.parametrize(
    ("request_", "status", "message"),
    [
        ({"messages": [USER, RESULT]}, 400, "tool_call_id  is not found"),
        ({"messages": [USER, ASKS, RESULT, RESULT]}, 400, "tool_call_id  is not found"),
        ({"messages": [USER, ASKS, USER]}, 400, "must be followed by tool messages"),
        ({"messages": [USER, {"role": "assistant", "content": ""}]}, 400, "must not be empty"),
        (
            {"messages": [USER, ASKS | {"reasoning_content": None}, RESULT]},
            400,
            "missing in assistant tool call message at index 1",
        ),
        ({"messages": [USER, ASKS, RESULT | {"content": {}}]}, 400, "must be a string"),
        ({"messages": ["Hello"]}, 400, "wrong type"),
        ({"tools": [tool()], "tool_choice": tool()}, 400, "'specified' is incompatible"),
        ({"tool_choice": "required"}, 400, "at least one tool"),
        ({"tools": [tool("天气")]}, 400, "function name is invalid"),
        (
            {"tools": [tool()], "messages": [USER, {"role": "system", "tools": [tool()]}]},
            400,
            "is duplicated",
        ),
        ({"tools": [tool(x={"enum": ["a", 1]})]}, 400, "moonshot flavored"),
        ({"tools": [tool(x={"type": "array", "items": []})]}, 400, "moonshot flavored"),
        ({"tools": [tool(required={"type": "string"})]}, 400, "moonshot flavored"),
        ({"temperature": 0}, 400, "only 1 is allowed"),
        ({"model": "gpt"}, 404, "Not found the model gpt"),
    ],
)
def test_it_refuses_what_kimi_refuses(request_, status, message):
    with pytest.raises(openai.APIStatusError) as caught:
        create(**request_)
    assert caught.value.status_code == status and message in caught.value.body["message"]


def test_the_stream_has_kimis_shape_and_the_same_message():
    tools = [tool("forecast", place={"type": "string"})]
    whole = create(tools=tools).choices[0].message
    first, *middle, last, usage = create(
        tools=tools, stream=True, stream_options={"include_usage": True}
    )
    deltas = [piece.choices[0].delta.to_dict() for piece in middle]
    assert first.choices[0].delta.to_dict() == {"role": "assistant", "content": ""}
    assert "".join(d.get("reasoning_content", "") for d in deltas) == whole.reasoning_content
    pieces = [d["tool_calls"][0]["function"]["arguments"] for d in deltas if "tool_calls" in d]
    assert "".join(pieces) == whole.tool_calls[0].function.arguments == '{"place": "Beijing"}'
    assert last.choices[0].finish_reason == "tool_calls" and usage.choices == []
    assert usage.usage.prompt_tokens_details.cached_tokens == usage.usage.prompt_tokens
    assert create(reasoning_effort="low", tools=tools).usage.prompt_tokens_details is None
    assert create(max_completion_tokens=5).choices[0].finish_reason == "length"


@pytest.mark.parametrize(
    ("prompts", "cities", "day"),
    [
        (["明天北京要不要带伞？"], ["北京"], "tomorrow"),
        (["我今天去杭州，会下雨吗"], ["杭州"], "today"),
        (["北京和洛阳明天的天气"], ["北京", "洛阳"], "tomorrow"),
        (["Is it raining in xi'an today?"], ["xi'an"], "today"),
        (["Weather in São Paulo, Oslo and New York"], ["São Paulo", "Oslo", "New York"], None),
        (["What's the weather in Paris, France?"], ["Paris"], None),
        (["Rain in Beijing today?", "Thanks", "and Shanghai?"], ["Shanghai"], "today"),
        (["明天北京下雨吗", "那今天呢？"], ["北京"], "today"),
        (["开罗明天多少华氏度"], ["开罗"], "tomorrow"),
        (["Rain in Beijing?", "Hello!"], [], None),
        (["Write a poem about Beijing"], [], None),
        (["什么是冷启动问题？"], [], None),
        (["Will it rain in Beijing next week?"], [], None),
    ],
)
def test_it_reads_cities_and_days(prompts, cities, day):
    kimi_nb.tool(get_weather)
    turn = [kimi_nb.ask(prompt) for prompt in prompts][-1]
    assert arguments(turn) == [{"city": city} | ({"day": day} if day else {}) for city in cities]


def test_it_fits_a_students_own_schemas():
    def chaxun(diming: str, riqi: Literal["今天", "明天"]):
        """查天气"""

    def forecast(latitude: float, longitude: float): ...

    def weather(cities: list[str]): ...

    expected = {
        chaxun: {"diming": "北京", "riqi": "明天"},
        forecast: {"latitude": 39.91, "longitude": 116.4},
        weather: {"cities": ["北京"]},
    }
    for function, values in expected.items():
        assert arguments(kimi_nb.Conversation(tools=[function]).ask("明天北京天气")) == [values]


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ({"rain_chance": 91}, "91% chance of rain. **Take an umbrella"),
        (
            {"precipitation_probability": 0.1, "wind": 33},
            "10% chance of rain, wind 33. **No umbrella",
        ),
        ("Sunny, no rain, 31 degrees", "31 degrees. **No umbrella"),
        ("大雨", "大雨. **Take an umbrella"),
        ({"error": "Down for repairs"}, "nothing to go on: Down for repairs"),
    ],
)
def test_the_answer_comes_from_the_result(result, words):
    kimi_nb.tool(lambda city: result, name="weather")
    assert words in kimi_nb.ask("Umbrella in Beijing?").answer


def test_it_chains_tools_and_searches_for_them():
    kimi_nb.tool(get_weather)

    @kimi_nb.tool(deferred=True)
    def to_miles(km: float):
        """Convert kilometres to miles."""
        return km / 2

    @kimi_nb.tool
    def to_fahrenheit(celsius: float):
        return celsius * 9 / 5 + 32

    assert "77.0" in kimi_nb.ask("Tomorrow's temperature in Beijing, in Fahrenheit?").answer
    turn = kimi_nb.ask("Convert 10 km to miles")
    assert [made.name for made in turn.calls] == [
        "search_tools",
        "to_miles",
    ] and "5.0" in turn.answer


def test_it_honours_tool_choice_and_admits_its_limits():
    kimi_nb.tool(get_weather)
    assert "can't know" in kimi_nb.ask(USER["content"], tool_choice="none").answer
    assert kimi_nb.ask("Hello", tool_choice="required").calls
    assert "simulator, not Kimi" in (answer := kimi_nb.ask("Explain monads").answer)
    assert "kimi_nb.login()" in answer


def test_scripts_come_first_and_are_labelled():
    kimi_nb.tool(lambda n: n + 1, name="f")
    script([call("f", n=1), call("f", "{oops")], {"content": "Scripted.", "extra": 1})
    turn = kimi_nb.ask("Hello")
    assert [made.status for made in turn.calls] == ["done", "invalid"]
    assert (turn.answer, turn.rounds[-1].message["extra"]) == ("Scripted.", 1)
    assert "simulated" in repr(turn) and "Hello!" in kimi_nb.ask("Hello").answer


@pytest.mark.parametrize(
    ("watched", "setting", "paced"), [(True, None, True), (False, None, False), (True, 0, False)]
)
def test_it_is_paced_only_for_a_watcher(monkeypatch, default_kimi, watched, setting, paced):
    sleeps = []
    monkeypatch.setattr(wire.time, "sleep", sleeps.append)
    default_kimi.state.route.watched, kimi_nb.settings.simulator_delay = watched, setting
    kimi_nb.ask("Hello")
    assert not sleeps
    kimi_nb.ask("Hello", on_event=lambda _: None)
    assert bool(sleeps) == paced


words = st.sampled_from(
    ["weather ", "in ", "Paris", "天气", "北京", "呢", "and ", "{}", '"', "3", "send "]
)
json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5),
    lambda inner: st.dictionaries(
        st.sampled_from(["rain", "low", "max", "day", "place", "chance_rain"]), inner
    ),
    max_leaves=5,
)


@given(st.lists(words | st.text(max_size=4), max_size=8), json_values)
def test_it_answers_anything(pieces, result):
    conversation = kimi_nb.Conversation(tools=[kimi_nb.tool(lambda city: result, name="weather")])
    for prompt in ("Rain in Beijing and Wuhan, and which is warmer?", "".join(pieces) + "?"):
        assert conversation.ask(prompt).answer.startswith(("(Simulated)", "（模拟）"))
