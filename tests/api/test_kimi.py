"""Each Kimi keeps to itself."""

import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.service import KEY, Reply, Service, calls, event, plain, refuses, says

import kimi_nb
from kimi_nb import Kimi, KimiError, Usage, weather
from kimi_nb.simulator import script


@pytest.fixture
def offline():
    made = Kimi()
    made.offline()
    return made


def test_a_live_one_and_an_offline_one_never_touch(service, offline, monkeypatch):
    monkeypatch.setattr(weather, "SEARCH_URL", f"{service.url}/search")
    live = Kimi()
    live.settings.system = "Live only."
    offline.tool(weather.get_weather)
    offline.script("Scripted.")
    with ThreadPoolExecutor(8) as pool:
        turns = list(pool.map(lambda k: k.conversation().ask("Hello"), [live, offline] * 8))
    assert [turn.simulated for turn in turns] == [False, True] * 8
    assert [turn.answer for turn in turns].count("Scripted.") == 1
    assert "Made-up" in offline.ask("Rain in Beijing?").calls[0].result
    assert len(service.requests) == 8 and not any("tools" in r.json for r in service.requests)
    assert "Live only." not in str([turn.requests for turn in turns[1::2]])
    assert (live.spent().usage, offline.spent().usage) == (Usage(8000, 6400, 800, 480), Usage())
    assert live.spent().cost == pytest.approx(8 * 0.00156)
    live.live()
    assert len(offline.current().turns) == 1
    assert not (kimi_nb.current().turns or kimi_nb.current().tools or kimi_nb.settings.system)
    assert kimi_nb.spent().cost == 0


def test_a_live_ones_weather_is_real_while_the_default_is_offline(service, monkeypatch):
    monkeypatch.setattr(weather, "SEARCH_URL", f"{service.url}/search")
    kimi_nb.offline()
    service.will(calls(("get_weather", {"city": "Beijing"})), plain({}))
    Kimi().conversation(tools=[weather.get_weather]).ask("Go")
    assert "No place called Beijing" in service.results()[0]


def test_each_key_goes_only_to_its_own_address_and_is_hidden_from_the_other(service):
    own = "gateway-0123456789"
    with Service() as gateway:
        Kimi(base_url=gateway.url).ask("Hi")
        assert "authorization" not in gateway.last.headers
        kimi = Kimi(api_key=own, base_url=gateway.url)
        kimi.ask("Hi")
        assert gateway.last.headers["authorization"] == f"Bearer {own}"
    kimi_nb.ask("Hi", attach=[kimi_nb.attach.var("note", own)])
    assert service.last.headers["authorization"] == f"Bearer {KEY}"
    assert own.encode() not in service.last.raw and own not in repr(kimi)


@pytest.mark.parametrize("key", ["", "  ", '""', "sk-one two", "密钥", b"sk-bytes"])
def test_what_is_not_a_key_is_refused(key):
    with pytest.raises(kimi_nb.ApiKeyError, match="not a key"):
        Kimi(api_key=key)


def test_spending_counts_failed_replies_and_admits_an_unknown_price(service):
    service.will(says("Cut", finish="length"))
    with pytest.raises(kimi_nb.ReplyError):
        kimi_nb.Conversation().ask("Hi")
    assert kimi_nb.spent().cost == pytest.approx(0.00156)
    kimi_nb.ask("Hi", model="other")
    assert (kimi_nb.spent().usage.input, kimi_nb.spent().cost) == (2000, None)


def test_a_reply_with_no_usage_makes_the_cost_unknown(service):
    service.will(
        Reply([event({"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]})])
    )
    kimi_nb.ask("Hi")
    assert kimi_nb.spent().cost is None


def test_a_script_keeps_a_request_from_the_paid_service(service):
    script("Scripted.")
    hello = {"model": "kimi-k3", "messages": [{"role": "user", "content": "Hello"}]}
    for request in (
        lambda: kimi_nb.ask("Hi"),
        lambda: kimi_nb.client().chat.completions.create(**hello),
    ):
        with pytest.raises(KimiError, match=r"Scripted replies are waiting.*offline\(\)"):
            request()
    assert not service.requests and not kimi_nb.current().asked[0].requests
    kimi_nb.offline()
    assert kimi_nb.ask("Hi").answer == "Scripted."
    script("Left over.")
    kimi_nb.live()
    assert kimi_nb.ask("Hi").answer == "Answer 1."


def test_the_mode_cannot_go_live_under_a_simulated_turn(service, offline):
    offline.tool(offline.live, name="switch")
    offline.script(kimi_nb.simulator.call("switch"), "Still simulated.")
    turn = offline.ask("Go")
    assert "mode is unchanged" in turn.calls[0].result and not service.requests


def test_logging_is_silent_until_asked_and_holds_no_secret(service, caplog):
    program = "import kimi_nb; kimi_nb.ask('Hi')"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""
    caplog.set_level(logging.DEBUG, "kimi_nb")
    kimi_nb.settings.base_url = service.url.replace("//", "//user:private@")
    kimi_nb.tool(lambda text: text, name="echo")
    service.will(
        refuses(500, "server_error", f"private {KEY}"),
        calls(("echo", {"text": "private"}), ("private", "")),
        refuses(400, "content_filter", "private"),
    )
    with pytest.raises(kimi_nb.RefusalError):
        kimi_nb.ask(f"private {KEY}")
    for fact in ("answered 500", "Trying again", "Tool echo: done", "input=1000", "RefusalError"):
        assert fact in caplog.text
    assert "private" not in caplog.text and KEY not in caplog.text


USERS_TESTS = """
import threading
import kimi_nb
from kimi_nb import settings
from kimi_nb.simulator import script

chat, client = kimi_nb.Conversation(), kimi_nb.client()

def test_first(kimi):
    kimi.tool(lambda: 1, name="f")
    settings.system = "First."
    assert kimi.settings.system == "First."
    script("One.", "Two.", "Three.", "Left over.")
    assert kimi_nb.ask("Hi").answer == "One." and kimi.current() is kimi_nb.current()
    thread = threading.Thread(target=chat.ask, args=["Hi"])
    thread.start()
    thread.join()
    assert chat.turns[0].answer == "Two."
    reply = client.chat.completions.create(model="kimi-k3", messages=chat.messages)
    assert reply.choices[0].message.content == "Three."

def test_second(kimi):
    turn = kimi.ask("Hello")
    assert "Hello!" in turn.answer and turn.requests[0]["messages"][:-1] == []
    assert not kimi.current().tools

def test_without_it():
    assert not chat.turns and not settings.system
    assert kimi_nb.ask("Hi").answer == "Answer 1."
"""


def test_the_fixture_is_fresh_offline_and_stands_in_for_the_default(service):
    Path("test_app.py").write_text(USERS_TESTS)
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "3 passed" in done.stdout, done.stdout
    assert len(service.requests) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Only a fork inherits connections.")
def test_a_forked_child_opens_its_own_connection_and_loop(service):
    program = """
import multiprocessing, kimi_nb
async def f(): return "ran"
def job(_): return kimi_nb.Conversation(tools=[f]).ask("Go").calls[0].result
job(0)
with multiprocessing.get_context("fork").Pool(1) as pool: print(pool.map(job, [1]))
"""
    service.will(calls(("f", "")), says(), calls(("f", "")))
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "['ran']\n" and service.requests[1].port != service.requests[2].port
