"""Rules 1 to 6, from the requests that a loopback server gets from a real kernel."""

import pytest
from support.service import KEY, OPENING, Reply, calls, chunk, ending, says

TOOL = "@kimi_nb.tool\ndef add(a: int, b: int) -> int:\n    'Add.'\n    return a + b"


def test_an_assistant_message_goes_back_as_it_came(kernel, service):
    arguments = '{ "b" : 2.0,\n "a":1 }'
    call = {"id": "x", "type": "function", "function": {"name": "add", "arguments": ""}, "sig": "s"}
    body = [
        OPENING,
        chunk(novel={"depth": 1}, reasoning_content=""),
        chunk(content=" \u2028<b>\r\n"),
        chunk(tool_calls=[{"index": 0, **call}]),
        chunk(tool_calls=[{"index": 0, "function": {"arguments": arguments}}]),
        ending("tool_calls"),
    ]
    service.will(Reply(body))
    kernel.ok(TOOL)
    kernel.ok("%%kimi\nAdd.")
    assert list(service.last.messages[1].items()) == [
        ("role", "assistant"),
        ("content", " \u2028<b>\r\n"),
        ("novel", {"depth": 1}),
        ("reasoning_content", ""),
        ("tool_calls", [call | {"function": {"name": "add", "arguments": arguments}}]),
    ]
    assert service.last.messages[2] == {
        "role": "tool",
        "tool_call_id": "x",
        "name": "add",
        "content": "3",
    }


def test_each_request_extends_the_last_byte_for_byte_on_one_connection(kernel, service):
    service.will(says("你好"), calls(("add", {"a": 1, "b": 2}), ("add", {"a": 3, "b": 4})))
    kernel.ok(TOOL)
    for code in ["%%kimi\nOne", "kimi_nb.ask('Two')", "%kimi history", TOOL, "%%kimi\nThree"]:
        kernel.ok(code)
    assert len(service.requests) == 4
    for before, after in zip(service.requests, service.requests[1:], strict=False):
        assert after.raw.startswith(before.raw.removesuffix(b"]}") + b",")
    assert len({request.port for request in service.requests}) == 1
    assert service.last.headers["authorization"] == f"Bearer {KEY}"
    assert set(service.last.json) == {
        *("model", "stream", "stream_options", "prompt_cache_key", "tools", "messages")
    }


def test_the_cell_body_is_literal(kernel, service):
    prompts = [
        r'Explain {"a": {1: 2}} and \frac{a}{b}',
        ">>> 1 + 1\n2\n>>> for x in y:\n...     pass",
        "In [1]: x\nWhat is $x, or {x}?",
        "    indented\n    twice",
        "why?",
        "%%time\n!ls\n\nform\x0cfeed\u2028明天？",
    ]
    kernel.ok("x = 'secret'")
    for prompt in prompts:
        kernel.ok(f"%%kimi\n{prompt}")
    kernel.ok("# A comment\n\n%%kimi --effort low  # another\nlast")
    assert service.prompts() == [*prompts, "last"]
    assert b"secret" not in service.last.raw


def test_a_loop_keeps_its_turns_and_rewinds_once(kernel, service):
    loop = "for p in '{}': get_ipython().run_cell_magic('kimi', '', p)"
    kernel.ok("%%kimi\n0", "first")
    kernel.ok(loop.format("abc"), "loop")
    assert service.prompts() == list("0abc")
    kernel.ok(loop.format("xy"), "loop")
    assert service.prompts() == list("0xy")
    kernel.ok("%%capture\n" + loop.format("pq"), "loop")
    assert service.prompts() == list("0pq")


def test_turns_append_on_request_and_with_no_cell_id(kernel, service):
    kernel.ok("%%kimi\na", "a")
    assert kernel.ok("%%kimi --append\nb", "a").html.count('"kimi-card"') == 2
    for code, cell in [("kimi_nb.ask('c')", "py"), ("%%kimi\nd", None)] * 2:
        kernel.ok(code, cell)
    assert service.prompts() == list("abcdd")


def test_undo_takes_back_a_turn_a_reset_and_a_load(kernel, service):
    for code in ["%%kimi\na", "%kimi save a.json", "%%kimi\nb", "%kimi load a.json", "%kimi reset"]:
        kernel.ok(code)
    counts = []
    for _ in range(4):
        kernel.ok("%kimi undo")
        counts.append(kernel.ok("len(kimi_nb.current().turns)").text)
    assert counts == ["1", "2", "1", "0"]
    assert kernel.run("%kimi undo").error == "There is nothing to undo."


@pytest.mark.parametrize("reload", ["%reload_ext kimi_nb", "%load_ext kimi_nb"])
def test_flags_last_one_turn_and_settings_outlast_a_reload(kernel, service, reload):
    kernel.ok("%config KimiMagics.system = 'Be brief.'\n%config KimiMagics.effort = 'high'")
    kernel.ok("kimi_nb.settings.max_completion_tokens = 999")
    kernel.ok("%%kimi --model kimi-k3 --effort=low\na")
    kernel.ok(reload)
    kernel.ok("%%kimi\nb")
    sent = [(r.json["model"], r.json["reasoning_effort"]) for r in service.requests]
    assert sent == [("kimi-k3", "low"), ("kimi-k3.1-pro", "high")]
    assert service.last.messages[0] == {"role": "system", "content": "Be brief."}
    assert (service.prompts(), service.last.json["max_completion_tokens"]) == (["a", "b"], 999)
    assert kernel.ok("%config KimiMagics.max_completion_tokens").text == "999"
