import shutil
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import pytest
from pydantic import BaseModel, Field
from support.service import CUT, KEY, OPENING, Reply, calls, plain, refuses, says

import kimi_nb
from kimi_nb import Conversation, KimiError, weather

DATA = Path(__file__).parents[1] / "data"
HELLO = {"model": "kimi-k3", "messages": [{"role": "user", "content": "Hello"}]}


def converse(*prompts, **options):
    conversation = Conversation()
    for prompt in prompts:
        conversation.ask(prompt, **options)
    return conversation


def test_a_second_run_costs_nothing_and_a_replay_needs_no_key(service, monkeypatch):
    kimi_nb.tool(lambda: 1, name="f")
    service.will(calls(("f", "{ }")))
    kimi_nb.record("tape")
    first = converse("One", "Two")
    kimi_nb.record("tape")
    second = converse("One", "Two")
    monkeypatch.delenv("MOONSHOT_API_KEY")
    kimi_nb.replay("tape")
    third = converse("One", "Two")
    assert len(service.requests) == 3
    assert str(first.messages) == str(second.messages) == str(third.messages)
    assert "$" in repr(first.turns[0]) and "replayed" not in repr(first.turns[0])
    assert "$" not in repr(third.turns[0]) and "replayed" in third.turns[0]._repr_html_()


def test_a_miss_says_what_differed(service):
    kimi_nb.record("tape")
    converse("Rain in Beijing?")
    kimi_nb.replay("tape")
    with pytest.raises(
        KimiError, match=r"message 1 \(user\) is “Rain in Wuhan\?”, but “Rain in Beijing"
    ):
        converse("Rain in Wuhan?")
    with pytest.raises(KimiError, match='reasoning_effort is “"low"”, but “null”'):
        converse("Rain in Beijing?", effort="low")
    with pytest.raises(KimiError, match="recording ends before it"):
        converse("Rain in Beijing?", "More")
    assert len(service.requests) == 1


@pytest.mark.parametrize("streamed", [False, True])
def test_a_students_client_and_the_weather_travel_too(service, monkeypatch, streamed):
    monkeypatch.setattr(weather, "SEARCH_URL", service.url)
    message = {"role": "assistant", "content": "Hi."}
    whole = plain({"choices": [{"message": message, "finish_reason": "stop"}]})
    service.will(says("Hi.") if streamed else whole, plain({}))
    kimi_nb.record("tape")
    list(kimi_nb.client().chat.completions.create(**HELLO, stream=streamed))
    recorded = weather.get_weather("Oslo")
    kimi_nb.replay("tape")
    reply = kimi_nb.client().chat.completions.create(**HELLO)
    assert (reply.choices[0].message.content, reply.system_fingerprint) == ("Hi.", "replayed")
    assert weather.get_weather("Oslo") == recorded and len(service.requests) == 2
    with pytest.raises(KimiError, match="no reply for"):
        weather.get_weather("Lima")


def test_failures_and_secrets_are_not_recorded(service):
    limited = refuses(429, "rate_limit_reached_error", "org-5e1f0c2a")
    service.will(limited, Reply([OPENING, CUT]), says("Whole."))
    kimi_nb.record("tape")
    converse(f"My key is {KEY}")
    text = Path("tape").read_text()
    assert text.count('"reply"') == 1 and KEY not in text and "5e1f0c2a" not in text


def test_simulated_replies_never_stand_in_for_real_ones(service):
    kimi_nb.offline()
    kimi_nb.record("tape")
    converse("Hello")
    kimi_nb.replay("tape")
    assert "simulated · replayed" in repr(converse("Hello").turns[0])
    kimi_nb.live()
    kimi_nb.record("tape")
    assert converse("Hello").turns[0].answer == "Answer 1."


def test_a_recording_grows_linearly(service):
    sizes = []
    for count in (10, 40):
        kimi_nb.record(f"tape{count}")
        converse(*["x" * 500] * count)
        sizes.append(Path(f"tape{count}").stat().st_size)
    assert sizes[1] < 4.2 * sizes[0]


def test_a_kill_in_mid_write_costs_one_exchange(service):
    kimi_nb.record("tape")
    converse("一", "二")
    Path("tape").write_bytes(Path("tape").read_bytes()[:-200])
    kimi_nb.record("tape")
    mended = converse("一", "二")
    kimi_nb.replay("tape")
    assert converse("一", "二").messages == mended.messages and len(service.requests) == 3


@pytest.mark.parametrize("start", [kimi_nb.record, kimi_nb.replay])
@pytest.mark.parametrize(
    ("text", "cause"),
    [("a,b", "not a recording"), ('{"format": "kimi-nb-recording", "version": 2}', "newer")],
)
def test_other_files_are_left_alone(start, text, cause):
    Path("tape").write_text(text)
    with pytest.raises(KimiError, match=cause):
        start("tape")
    assert Path("tape").read_text() == text


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_format_version_1_still_replays_however_it_was_saved(encoding, newline):
    Path("tape").write_text(
        (DATA / "recording-v1.jsonl").read_text("utf-8"), encoding, newline=newline
    )
    kimi_nb.replay("tape")
    assert converse("我叫小林", "我叫什么？").turns[1].answer == "（模拟）你叫小林。"
    assert weather.get_weather("Beijing")["rain_chance_percent"] == 80


@pytest.mark.parametrize("remove", [Path.unlink, lambda path: path.write_text("")])
def test_deleting_the_file_gives_fresh_answers_and_a_file_that_opens(service, remove):
    kimi_nb.record("tape")
    converse("One", "Two")
    remove(Path("tape"))
    fresh = converse("One", "Two")
    assert fresh.turns[0].answer == "Answer 3."
    kimi_nb.replay("tape")
    assert converse("One", "Two").messages == fresh.messages
    with pytest.raises(KimiError, match="but “Two” was recorded"):
        converse("One", "Three")
    remove(Path("tape"))
    with pytest.raises(KimiError, match=r"does not exist|not a recording"):
        converse("One")


def test_a_file_that_goes_while_a_reply_is_on_its_way_starts_again(service):
    kimi_nb.record("tape")
    service.will(says("First."), lambda _: Path("tape").unlink() or says("Second."))
    converse("One", "Two")
    kimi_nb.replay("tape")
    chat = Conversation()
    with pytest.raises(KimiError, match="stops earlier"):
        chat.ask("One")


def test_two_kimis_share_a_file_and_another_file_in_its_place_is_left_alone(service):
    other = kimi_nb.Kimi()
    for each in (kimi_nb, other):
        each.record("tape")
    assert converse("One").turns[0].answer == other.ask("One").answer
    Path("tape").write_text("My notes")
    with pytest.raises(KimiError, match="not a recording"):
        converse("Two")
    assert (Path("tape").read_text(), len(service.requests)) == ("My notes", 1)


def test_a_failed_write_loses_nothing(service, capsys):
    Path("class").mkdir()
    kimi_nb.record("class/tape")
    shutil.rmtree("class")
    assert [converse("One").turns[0].answer for _ in range(2)] == ["Answer 1."] * 2
    assert "Not recorded" in capsys.readouterr().err
    Path("class").mkdir()
    whole = converse("One", "Two")
    kimi_nb.replay("class/tape")
    assert converse("One", "Two").messages == whole.messages and len(service.requests) == 2


class Even(BaseModel):
    n: Annotated[int, Field(multiple_of=2)]  # Kimi's subset cannot say this.


@pytest.mark.parametrize("wrong", ["No.", '{"n": "many"}', '{"n": 1}'])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_reply_that_missed_its_schema_is_asked_for_again(service, wrong, restarts):
    service.will(says(wrong), says('{"n": 2}'))
    kimi_nb.record("tape")
    with pytest.raises(kimi_nb.ReplyError):
        converse("Count", schema=Even)
    for start in (kimi_nb.record, kimi_nb.record, kimi_nb.replay):
        if restarts:
            start("tape")
        assert converse("Count", schema=Even).turns[0].value.n == 2
    assert len(service.requests) == 2


def test_a_cut_answer_and_its_rest_are_replayed(service):
    service.will(says("One, ", finish="length"), says("two."))
    for start in (kimi_nb.record, kimi_nb.replay):
        start("tape")
        chat = Conversation()
        with pytest.raises(kimi_nb.ReplyError):
            chat.ask("Count")
        assert chat.resume().answer == "One, two."
    assert len(service.requests) == 2


def test_version_1_replays_calls_whose_messages_now_go_back_in_another_form():
    """It has empty and broken arguments, and results with and without a name."""
    kimi_nb.tool(lambda: "noon", name="clock")
    kimi_nb.replay(DATA / "recording-v1-calls.jsonl")
    chat = converse("Time?", "Thanks")
    assert [turn.answer for turn in chat.turns] == ["Noon.", "Welcome."]
    own = [*chat.messages[:3], chat.messages[3] | {"content": "Mine."}]
    reply = kimi_nb.client().chat.completions.create(model="kimi-k3", messages=own)
    assert reply.choices[0].message.content == "Yours."


def test_a_file_that_an_editor_spoiled_is_not_replayed_wrongly():
    text = (DATA / "recording-v1.jsonl").read_text("utf-8")
    Path("tape").write_text(text, "gbk")
    with pytest.raises(KimiError, match="Save it as UTF-8"):
        kimi_nb.replay("tape")
    Path("tape").write_bytes(text.encode()[: text.encode().index("叫".encode()) + 1])
    kimi_nb.replay("tape")
    with pytest.raises(KimiError, match="has 1 damaged line"):
        converse("我叫小林")


def test_the_rest_of_a_cut_answer_is_asked_for_again_if_it_missed_the_schema(service):
    service.will(says('{"n"', finish="length"), says(": 1}"), says(": 2}"))
    for _ in range(3):
        kimi_nb.record("tape")
        chat = Conversation()
        for go in (lambda chat: chat.ask("Count", schema=Even), Conversation.resume):
            with suppress(kimi_nb.ReplyError):
                go(chat)
    assert chat.turns[0].value.n == 2 and len(service.requests) == 3
