"""What models get wrong: arguments, repeats, cut answers and fenced JSON."""

import json

import pytest
from pydantic import BaseModel
from support.service import OPENING, Reply, assert_valid, calls, chunk, ending, refuses, says

import kimi_nb
from kimi_nb import Conversation, KimiError, Paused, ReplyError
from kimi_nb.simulator import script


class Spot(BaseModel):
    xy: list[int]
    near: "list[Spot]" = []


def note(
    text: str = "",
    tags: list[str] | None = None,
    spot: Spot | None = None,
    either: str | list[str] = "",
    urgent: bool = False,
    days: int | None = 1,
):
    return dict(locals())


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [
        (r'{"tags": "[\"a\", \"b\"]"}', {"tags": ["a", "b"]}),
        ("""{"tags": "['雨', 'b']"}""", {"tags": ["雨", "b"]}),
        ('{"text": "one\ntwo\tthree"}', {"text": "one\ntwo\tthree"}),
        (r'{"spot": "{\"xy\": [1, 2]}"}', {"spot": {"xy": [1, 2], "near": []}}),
        (
            '{"spot": {"xy": "[1]", "near": [{"xy": "[2]"}]}}',
            {"spot": {"xy": [1], "near": [{"xy": [2], "near": []}]}},
        ),
        (
            '{"text": "[1]", "either": "[2]", "tags": "[]"}',
            {"text": "[1]", "either": "[2]", "tags": []},
        ),
        ('{"days": "null"}', {"days": None}),
        (r'"{\"text\": \"a\"}"', {"text": "a"}),
        ('```json\n{"text": "a"}\n```', {"text": "a"}),
        ("{'text': 'a', 'urgent': True, 'days': -1}", {"text": "a", "urgent": True, "days": -1}),
        ('{"text": "a", "urgent": true,}', {"text": "a", "urgent": True}),
        ('{"text": "a", "text": "a"}', {"text": "a"}),
        *((nothing, {}) for nothing in ("", " ", "null")),
    ],
)
def test_a_call_runs_when_its_meaning_is_certain(service, arguments, meant):
    kimi_nb.tool(note)
    service.will(calls(("note", arguments)))
    [call] = kimi_nb.ask("Go").calls
    assert json.loads(call.result) == note() | meant and call.arguments == arguments
    assert_valid(service.last.json)


@pytest.mark.parametrize(
    "arguments",
    [
        '{"tags": "a, b"}',
        '{"tags": "[1, 2"}',
        '{"text": "cut of',
        r'{"text": "C:\new\dir"}',
        r"{'text': 'a\/b'}",
        '{"text": "a"}{"text": "b"}',
        '{"text": "a", "text": "b"}',
        '{"text": "say "hi" now"}',
        '{"text": other}',
        '{"days": 1 + 1}',
        '{"days": NaN}',
        '{"text": "\\ud83c"}',
        "[" * 5000,
        '```\n{"text": "a"}\n```\n```\n{"text": "b"}\n```',
    ],
    ids=lambda text: text[:20],
)
def test_any_other_is_refused_and_poisons_no_later_request(service, arguments):
    kimi_nb.tool(note)
    service.will(calls(("note", arguments)))
    turn = kimi_nb.ask("Go")
    assert turn.calls[0].status == "invalid" and turn.calls[0].arguments == arguments
    first = service.last.raw
    kimi_nb.current().save("a.json")
    kimi_nb.current().load("a.json")
    kimi_nb.ask("Next")
    assert_valid(service.last.json)
    assert service.last.messages[:3] == json.loads(first)["messages"]


def test_a_hand_written_schema_and_an_edit_get_the_same_help(service):
    fields = {"n": {"type": "integer"}, "tags": {"type": "array"}, "text": {"type": "string"}}
    kimi_nb.tool(lambda **given: given, name="f", schema={"type": "object", "properties": fields})
    service.will(calls(("f", '{"n": "5", "tags": "[1]", "text": "a\nb"}')))
    [call] = kimi_nb.ask("Go", step=True).pending
    call.edit(n=6)
    kimi_nb.current().resume()
    assert call.result.endswith('{"n":6,"tags":[1],"text":"a\\nb"}')


def test_results_are_named_unless_the_host_refuses_that(service):
    kimi_nb.tool(note)
    refusal = refuses(400, "invalid_request_error", 'messages[2]: "name" is not supported')
    service.will(calls(("note", "{}")), refusal)
    with pytest.raises(KimiError, match=r"settings\.name_results = False"):
        kimi_nb.ask("Go")
    assert service.last.messages[-1]["name"] == "note"
    kimi_nb.settings.name_results = False
    assert "Also sent" not in kimi_nb.current().resume()._repr_html_()
    assert "name" not in service.last.messages[-1]


def act(how: str = "work", n: int = 0):
    if how == "raise":
        raise OSError("No.")
    return {"error": "No."} if how == "return" else "Fine."


@pytest.mark.parametrize(
    "failing",
    [
        ("act", {"how": "raise"}),
        ("act", {"how": "return"}),
        ("act", {"n": "x"}),
        ("act", "{"),
        ("gone", {}),
    ],
)
@pytest.mark.parametrize("beside", [[], [("act", {})]])
def test_a_call_that_keeps_failing_pauses_at_the_fourth_request(service, failing, beside):
    kimi_nb.tool(act)
    service.will(*[calls(failing, *beside)] * 5)
    with pytest.raises(Paused, match="has failed 3 times"):
        kimi_nb.ask("Go")
    assert len(service.requests) == 4
    with pytest.raises(Paused):
        kimi_nb.current().resume()
    assert len(service.requests) == 5 and kimi_nb.current().deny("Stop.").finished


@pytest.mark.parametrize(
    "rounds",
    [
        [{}] * 6,
        [{"how": "raise", "n": n} for n in range(6)],
        [each for n in range(5) for each in ({"how": "raise"}, {"n": n})],
    ],
    ids=["polling", "trying other values", "mending in between"],
)
def test_other_repeats_go_on(service, rounds):
    kimi_nb.tool(act)
    service.will(*(calls(("act", arguments)) for arguments in rounds))
    assert len(kimi_nb.ask("Go").calls) == len(rounds)


def cut_turn(service, text, **options):
    service.will(says(text, finish="length"))
    with pytest.raises(ReplyError, match=r"resume\(\) asks for the rest") as caught:
        kimi_nb.ask("Count", **options)
    return caught.value.turn


def test_a_cut_answer_is_kept_and_finished_in_partial_mode(service):
    turn = cut_turn(service, "One,")
    assert not turn.finished and "cut short" in repr(turn)
    service.will(
        says(" two,", "", finish="length"), refuses(400, "", "No"), says(" three.", " Ah.")
    )
    for _ in range(2):
        with pytest.raises(KimiError, match="asks for the rest"):
            kimi_nb.current().resume()
    assert kimi_nb.current().resume() is turn and turn.answer == "One, two, three."
    start = {"role": "assistant", "content": "One, two,", "reasoning_content": "Hmm."}
    assert service.last.messages[1:] == [start | {"partial": True}]
    kimi_nb.ask("Next")
    assert service.last.messages[1] == start | {
        "content": turn.answer,
        "reasoning_content": "Hmm. Ah.",
    }
    assert turn.usage.output == 300 and "cut short" not in repr(turn)


@pytest.mark.parametrize(
    ("model", "rest", "whole"),
    [("kimi-k3", "Ha!", "HaHa!"), ("local.gguf", "Ha!", "Ha!")],
)
def test_the_rest_is_joined_and_a_local_server_repeats_the_start(service, model, rest, whole):
    cut_turn(service, "Ha", model=model)
    service.will(says(rest))
    assert kimi_nb.current().resume().answer == whole


def test_an_empty_rest_does_not_pass_for_the_end(service):
    turn = cut_turn(service, "First, open the")
    service.will(*[says("")] * 3)
    with pytest.raises(ReplyError, match="empty"):
        kimi_nb.current().resume()
    assert turn.is_cut


def test_the_rest_may_call_a_tool(service):
    kimi_nb.tool(act)
    cut_turn(service, "Let me")
    service.will(calls(("act", {})))
    assert kimi_nb.current().resume().calls[0].result == "Fine."
    assert [message["content"] for message in service.last.messages] == ["Count", "Let me", "Fine."]
    assert b"partial" not in service.last.raw


def test_a_cut_answer_survives_a_file_a_fork_and_a_new_prompt(service):
    cut_turn(service, '{"xy": [1', schema=Spot)
    kimi_nb.current().save("a.json")
    loaded = Conversation()
    loaded.load("a.json")
    for n, chat in enumerate([loaded, kimi_nb.current().fork()]):
        service.will(says(f", {n}]}}"))
        assert chat.resume().value.xy == [1, n] and "response_format" not in service.last.json
    assert "sent as it stands" in repr(kimi_nb.ask("Never mind"))
    assert service.last.messages[1]["content"] == '{"xy": [1' and b"partial" not in service.last.raw


@pytest.mark.parametrize("scripted", [[], ["word " * 200]])
def test_the_simulator_finishes_its_own_cut_answers(scripted):
    kimi_nb.offline()
    script(*scripted * 2)
    whole = Conversation().ask("Explain monads", effort="low").answer
    kimi_nb.settings.max_completion_tokens = 30
    with pytest.raises(ReplyError):
        kimi_nb.ask("Explain monads", effort="low")
    kimi_nb.settings.max_completion_tokens = None
    assert kimi_nb.current().resume().answer == whole


def test_in_a_notebook_out_is_set_only_once_the_answer_is_whole(kernel, service):
    service.will(says("One,", finish="length"), says(" two."))
    ran = kernel.run("%%kimi --out text\nCount")
    assert "%kimi continue asks for the rest" in ran.error and "One," in ran.html
    kernel.ok("assert 'text' not in globals()")
    assert "One, two." in kernel.ok("%kimi continue").html
    kernel.ok("assert text == 'One, two.'")


def test_a_models_refusal_is_quoted_and_not_retried(service):
    service.will(Reply([OPENING, chunk(refusal="I will not."), ending()]))
    with pytest.raises(kimi_nb.RefusalError, match="I will not"):
        kimi_nb.ask("Go")


@pytest.mark.parametrize(
    "answer",
    [
        '```json\n{"xy": [1]}\n```',
        '```\r\n{"xy": [1]}\r\n```\r\n',
        '```JSON {"xy": [1]}```',
        '~~~json\n{"xy": [1]}\n~~~',
        '好的：\n\n````json\n{"xy": [1], "note": "```"}\n````\n希望有帮助。',
        '{"xy": [1,]}',
    ],
)
def test_a_schema_reply_may_stand_in_a_fence(service, answer):
    service.will(says(answer))
    assert kimi_nb.ask("Where?", schema=Spot).value == Spot(xy=[1])
    assert kimi_nb.current().messages[-1]["content"] == answer


def test_two_fenced_objects_are_not_guessed_between(service):
    service.will(says('```json\n{"xy": [1]}\n```\nor\n```json\n{"xy": [2]}\n```'))
    with pytest.raises(ReplyError, match="not a valid Spot"):
        kimi_nb.ask("Where?", schema=Spot)
