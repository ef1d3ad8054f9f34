import json

import openai
import pytest

import kimi_nb
from kimi_nb.core import builtin
from kimi_nb.core.summaries import SUMMARY_INSTRUCTIONS


def tool(name, description, parameter):
    schema = {"type": "object", "properties": {parameter: {"type": "string"}}}
    function = {"name": name, "description": description}
    return {
        "type": "function",
        "function": function | {"parameters": schema | {"required": [parameter]}},
    }


RUN = [tool(builtin.RUN_PYTHON, f"{builtin.CODE_SUMMARY} More.", "code")]
WEB = [
    tool(builtin.WEB_SEARCH, builtin.SEARCH_SUMMARY, "query"),
    tool(builtin.WEB_FETCH, builtin.FETCH_SUMMARY, "url"),
]
WEATHER = [tool("get_weather", "The weather in a city.", "city")]
DENIED = "The user denied this call, so it did not run."
CODE = "```python\nprint(1)\n```"


@pytest.fixture(autouse=True)
def offline():
    kimi_nb.offline()


def post(path, **body):
    return kimi_nb.client().post(path, body=body, cast_to=object)


def reply(messages, **options):
    completion = post("/chat/completions", model="kimi-k3", messages=messages, **options)
    return completion["choices"][0]["message"]


def turn(prompt, tools, result="Done", **first):
    """The calls of every round, and the answer."""
    messages, made = [{"role": "user", "content": prompt}], []
    while "tool_calls" in (message := reply(messages, tools=tools, **({} if made else first))):
        messages.append(message)
        for call in message["tool_calls"]:
            function = call["function"]
            made.append((function["name"], *json.loads(function["arguments"]).values()))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        assert len(made) < 30
    assert message["content"].startswith(("(Simulated) ", "（模拟）"))
    return made, message["content"]


def summary(transcript):
    system = {"role": "system", "content": SUMMARY_INSTRUCTIONS}
    return reply([system, {"role": "user", "content": transcript}])["content"]


@pytest.mark.parametrize(
    ("query", "label"), [("comets", "not from the web"), ("彗星", "不是来自网络")]
)
def test_samples_are_labelled_and_fixed(query, label):
    found = post("/tools/search_pro", text_query=query)
    assert found == post("/tools/search_pro", text_query=query)
    assert len({each["url"] for each in found["search_results"]}) == 3
    for each in found["search_results"]:
        assert each["url"].startswith("https://example.org/") and query in each["title"]
        page = post("/tools/fetch", url=each["url"])
        assert label in each["snippet"] and label in page["markdown"] and page["url"] == each["url"]


def test_a_sample_page_never_takes_a_real_sites_address():
    page = post("/tools/fetch", url="https://example.com/news")
    assert page["url"].startswith("https://example.org/") and "example.com/news" in page["markdown"]


@pytest.mark.parametrize(
    ("options", "dates"),
    [
        ({"limit": 1}, ["2026-03-01"]),
        ({"sites": ["example.com"]}, []),
        ({"time_window": {"start": "2026", "end": "2026-02"}}, ["2026-02-01", "2026-01-01"]),
    ],
)
def test_search_options(options, dates):
    found = post("/tools/search_pro", text_query="q", **options)
    assert [each["date"] for each in found["search_results"]] == dates


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"text_query": " "}, "text_query is required"),
        ({"text_query": 3}, "invalid request body"),
        ({"limit": 21}, "limit must be between"),
        ({"timeout_seconds": 61}, "timeout_seconds must"),
        ({"sites": ["a"] * 6}, "at most 5"),
        ({"sites": ["a b"]}, "whitespace"),
        ({"time_window": {"end": "2026-13"}}, "time_window.end is invalid"),
        ({"time_window": {"start": "2026-02", "end": "2026"}}, "must not be after"),
        ({"url": "ftp://example.org"}, "only http and https"),
        ({"url": ""}, "only http and https"),
        ({"url": "https://"}, "missing host"),
    ],
)
def test_bad_bodies_are_refused(body, message):
    path = "/tools/fetch" if "url" in body else "/tools/search_pro"
    with pytest.raises(openai.BadRequestError, match=message) as caught:
        post(path, **{"text_query": "q"} | body)
    assert caught.value.type == ("invalid_url" if "url" in body else "invalid_request")


@pytest.mark.parametrize(
    "prompt", ["Who won?", "Weather in Paris?", "web_fetch(url='x')", "a" * 600]
)
def test_a_prompt_is_searched_for_as_it_stands(prompt):
    made, answer = turn(prompt, WEB)
    assert made == [("web_search", prompt)]
    assert "made-up samples" in answer and "cannot answer your question" in answer


@pytest.mark.parametrize(
    ("prompt", "paths"),
    [
        ("Compare @/a, @/b?x=1 and @/a.", ["/a", "/b?x=1"]),
        ("Read it (@/Io_(moon)).", ["/Io_(moon)"]),
        ("[@/a](@/a) or <@/b>", ["/a", "/b"]),
        ("总结@/a的内容，还有@/wiki/彗星。", ["/a", "/wiki/彗星"]),
    ],
)
def test_addresses_are_fetched(prompt, paths):
    made, _ = turn(prompt.replace("@", "https://example.org"), WEB)
    assert made == [("web_fetch", f"https://example.org{path}") for path in paths]


@pytest.mark.parametrize("result", [DENIED, "Error: the tool raised RefusalError: No."])
def test_a_failed_search_is_reported(result):
    _, answer = turn("Who won?", WEB, result)
    assert answer == f"(Simulated) `web_search` gave me nothing to go on: {result}"


def test_other_tools_come_first_and_are_used_as_before():
    alone = turn("Weather in Paris?", WEATHER)
    assert alone[0] == [("get_weather", "Paris")]
    assert turn("Weather in Paris?", RUN + WEB + WEATHER) == alone
    finder = tool("search_tools", "Find tools.", "query")
    assert [name for name, _ in turn("Who won?", [*WEB, finder])[0]] == [
        "search_tools",
        "web_search",
    ]


def test_a_users_tool_of_the_same_name_is_like_any_other():
    own = [tool("web_search", "Look in my notes.", "query"), tool("run_python", "Mine.", "code")]
    assert turn("Who won?", own)[0] == turn(CODE, own)[0] == []
    assert turn("web_search(query='x')", own) == (
        [("web_search", "x")],
        "(Simulated) `web_search` returned: Done",
    )


@pytest.mark.parametrize(
    ("prompt", "code"),
    [
        (f"Run this:\n{CODE}\nThanks", "print(1)"),
        (
            "```\nif x:\n\n    y = 'https://example.org'  \n```",
            "if x:\n\n    y = 'https://example.org'  ",
        ),
        ('````py\ns = """\n```\n"""\n````', 's = """\n```\n"""'),
        (f"{CODE}\n```sh\nls\n```\n~~~\nx\n~~~", "print(1)\n\nx"),
        ("- Run:\n  ```\n  if x:\n      y\n  ```", "if x:\n    y"),
        (f"```\n{'x' * 600}\n```", "x" * 600),
    ],
)
def test_a_block_is_run_exactly(prompt, code):
    made, answer = turn(prompt, RUN + WEB + WEATHER, "Error rate:\n  0.5")
    assert made == [("run_python", code)]
    assert answer.endswith("as it stands:\n\n```\nError rate:\n  0.5\n```")


@pytest.mark.parametrize(
    "prompt", ["Plot a sine", "run_python(code='1')", "```\nx", "```sh\nls\n```"]
)
def test_it_cannot_write_code_and_shows_what_works(prompt):
    made, answer = turn(prompt, RUN)
    assert made == [] and "cannot write code" in answer and "```python\nprint(" in answer


def test_results_of_code_with_images_denials_and_in_chinese():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    _, answer = turn(CODE, RUN, [{"type": "text", "text": "1"}, image])
    assert answer.endswith("```\n1\n\n[image]\n```\n\nI cannot see images.")
    assert turn(CODE, RUN, DENIED)[1].endswith(f"nothing to go on: {DENIED}")
    assert (
        "不会写代码" in turn("画一条正弦曲线", RUN)[1] and "编造的示例" in turn("谁赢了？", WEB)[1]
    )
    assert "cannot write code" in turn("Plot a sine", RUN + WEB)[1]


def test_tool_choice():
    assert turn(CODE, RUN + WEB, tool_choice="none")[0] == []
    made, answer = turn("Plot a sine", RUN, tool_choice="required")
    assert made == [("run_python", "pass")] and "made its arguments up" in answer


def test_a_summary_lists_the_questions_and_carries_on():
    first = summary(
        "User: One,\n  two?\nAttached: a\nResult: b\n  User: no\nAssistant: - c\nUser: 3"
    )
    heading = (
        "(Simulated) I cannot really summarise, so this only lists the questions that were asked:"
    )
    assert first == f"{heading}\n\n- One, two?\n- 3"
    earlier = "Earlier summary: " + first.replace("\n", "\n  ")
    assert summary(f"{earlier}\nUser: Four") == f"{first}\n- Four"
    assert summary("Earlier summary: Goals\n  - A fact\nUser: Hi") == f"{heading}\n\n- …\n- Hi"
    assert summary("User: 你好").startswith("（模拟）我不会真正地总结")


def test_a_summary_is_bounded():
    lines = summary("\n".join(f"User: {n} {'x' * 500}" for n in range(100))).splitlines()[2:]
    assert [line.split()[1] for line in lines] == ["…", *map(str, range(80, 100))]
    assert max(map(len, lines)) == 102
