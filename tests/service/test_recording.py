from pathlib import Path

import pytest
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
