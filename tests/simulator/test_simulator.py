import openai
import pytest
from pydantic import create_model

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


def test_only_a_message_that_had_reasoning_must_bring_it_back():
    example = {"role": "assistant", "content": "An example."}
    assert create(messages=[USER, example, USER]).choices[0].finish_reason == "stop"
    own = example | {"content": create().choices[0].message.content}
    with pytest.raises(openai.BadRequestError, match="reasoning_content is missing"):
        create(messages=[USER, own, USER])


def test_a_card_says_that_placeholders_answer_nothing():
    schema = create_model("Day", wet=(bool, ...))
    turn = kimi_nb.ask("Hello", schema=schema)
    assert "values are placeholders: the" in turn._repr_html_() and "only the form" in repr(turn)
    script('{"wet": true}')
    assert "placeholders" not in repr(kimi_nb.ask("Hello", schema=schema))
