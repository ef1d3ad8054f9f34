import copy

import httpx2
import pytest

from kimi_nb.service.route import Route
from kimi_nb.simulator.server import Simulator

USER = {"role": "user", "content": "Will it rain in Oslo tomorrow?"}
PLACE = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOL = {"type": "function", "function": {"name": "weather", "parameters": PLACE}}
CALL = {"id": "a", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
ASKS = {"role": "assistant", "content": "", "reasoning_content": "", "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "Dry"}


def post(**body):
    request = httpx2.Request("POST", "http://simulator/v1/chat/completions", **body)
    return Simulator(Route()).chat(request, shown=False)


def send(**fields):
    return post(json={"model": "kimi-k3", "messages": [USER]} | fields)


def tool_with(**function):
    return TOOL | {"function": TOOL["function"] | function}


def format_with(**fields):
    return {"type": "json_schema", "json_schema": {"name": "place", "schema": PLACE} | fields}


def showing(url):
    return {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"tools": [TOOL["function"]]}, "tools[0].type is missing"),
        ({"tools": [TOOL | {"type": "tool"}]}, "tools[0].type must be one of: function"),
        ({"tools": TOOL}, "tools has the wrong type: it must be an array"),
        ({"tools": [tool_with(parameters=None)]}, "function.parameters is missing"),
        ({"tools": [tool_with(parameters=PLACE["properties"])]}, 'type must be "object"'),
        ({"messages": [USER | {"tools": [TOOL]}]}, "only a system message can"),
        ({"messages": [{"role": "system", "content": "Be brief.", "tools": [TOOL]}]}, "both"),
        ({"messages": [USER | {"content": [{"type": "text"}]}]}, "text is missing"),
        ({"messages": [showing("https://example.com/map.png")]}, "data URL"),
        ({"messages": [showing("data:image/svg+xml;base64,AAAA")]}, "no SVG"),
        ({"response_format": {"type": "json"}}, "must be one of: json_object"),
        ({"response_format": {"type": "json_schema"}}, "json_schema is missing"),
        ({"response_format": format_with(name=None)}, "json_schema.name is missing"),
        ({"response_format": format_with(strict=1)}, "it must be a boolean"),
        ({"tool_choice": "weather"}, "must be one of: auto, none, required"),
        ({"max_tokens": -1}, "must not be negative"),
        ({"temperature": 0.6}, "only 1 is allowed"),
        ({"temperature": 1, "thinking": {"type": "disabled"}}, "only 0.6 is allowed"),
    ],
)
def test_a_refusal_names_its_cause(fields, words):
    response = send(**fields)
    assert response.status_code == 400 and words in response.json()["error"]["message"]


def test_a_schema_is_checked_wherever_it_stands():
    for schema, status in [(PLACE, 200), (PLACE | {"required": ["town"]}, 400)]:
        tools = [tool_with(parameters=schema)]
        responses = [
            send(tools=tools),
            send(messages=[USER, {"role": "system", "tools": tools}]),
            send(response_format=format_with(schema=schema)),
        ]
        assert [response.status_code for response in responses] == [status] * 3
    assert all("moonshot flavored" in each.text and "'town'" in each.text for each in responses)


def test_the_effort_in_thinking_overrides_the_other():
    def reasoning(**fields):
        return send(tools=[TOOL], **fields).json()["choices"][0]["message"]["reasoning_content"]

    both = reasoning(reasoning_effort="max", thinking={"effort": "low"})
    assert both == reasoning(reasoning_effort="low") != reasoning(reasoning_effort="max")


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"null", b"\xff", b"[" * 5000, b'{"n": NaN}'])
def test_a_body_that_is_no_object_is_refused(body):
    assert post(content=body).status_code == 400


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_no_wrong_value_anywhere_raises():
    request = copy.deepcopy(
        {
            "model": "kimi-k3",
            "messages": [showing("data:image/png;base64,AAAA"), USER, ASKS, RESULT],
            "tools": [TOOL],
            "tool_choice": "required",
            "response_format": format_with(),
            "thinking": {"effort": "low"},
            "max_tokens": 500,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
    )
    assert post(json=request).status_code == 200
    statuses = set()
    for holder, key in list(places(request)):
        right = holder[key]
        for holder[key] in (None, True, -1, 0.5, "", "x", [], [None], [[]], {}, {"x": {}}):
            response = post(json=request)
            assert response.read()
            statuses.add(response.status_code)
        holder[key] = right
    assert statuses == {200, 400, 404}
