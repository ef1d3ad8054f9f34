"""The engine, driven by hand: no server, thread or clock."""

import pytest

from kimi_nb.core.draft import Draft
from kimi_nb.core.engine import Engine, Run, Send
from kimi_nb.core.errors import Paused, RateLimitError, broken_stream
from kimi_nb.core.pairing import Orphan, Unanswered, first_fault
from kimi_nb.core.request import Context
from kimi_nb.core.retries import Wait
from kimi_nb.core.sent import RequestLog
from kimi_nb.core.settings import Settings
from kimi_nb.core.turn import Turn

USER = {"role": "user", "content": "Go"}


class Tools:
    def offered(self):
        return []

    def declare(self, found, declared):
        return []

    def guarded(self, calls):
        return [call.name for call in calls if call.name == "pay"]

    def objections(self, calls):
        return []


def engine_for(turn, kept=None):
    context = Context("", [], Tools(), "key")
    return Engine(turn, context, RequestLog(), str, lambda: kept is None or kept.append(turn))


def asks(*names):
    calls = [{"id": name, "function": {"name": name, "arguments": "{}"}} for name in names]
    return {"role": "assistant", "tool_calls": calls}


def gives(name):
    return {"role": "tool", "tool_call_id": name, "name": name, "content": "1"}


def reply(delta):
    draft = Draft()
    draft.take({"choices": [{"delta": delta, "finish_reason": "stop"}]})
    return draft


def test_it_sends_waits_runs_and_sends_again():
    turn, kept = Turn([USER], "m", Settings()), []
    engine = engine_for(turn, kept)
    first = engine.next()
    assert not engine.received(Draft(), broken_stream("Cut.")) and not kept
    assert isinstance(engine.next(), Wait) and engine.next() == first
    assert engine.received(reply(asks("look"))) and kept
    assert engine.next() == Run(turn.calls)
    turn.calls[0].settle("done", "1")
    assert engine.next().body["messages"] == [USER, asks("look"), gives("look")]
    engine.received(reply({"content": "Done."}))
    assert engine.next() is None and len(turn.requests) == 3


def test_going_on_approves_one_round():
    turn = Turn([USER], "m", Settings())
    for _ in range(2):
        engine = engine_for(turn)
        if turn.pending:
            engine.next().calls[0].settle("done", "1")
        assert isinstance(engine.next(), Send)
        engine.received(reply(asks("pay")))
        with pytest.raises(Paused):
            engine.next()


def test_waiting_ends_at_max_wait():
    engine, waited = engine_for(Turn([USER], "m", Settings(max_wait=25))), []
    limit = RateLimitError("Busy.", status=429, retry="patiently", retry_after=10)
    with pytest.raises(RateLimitError):
        while engine.next():
            engine.received(Draft(), limit)
            waited.append(engine.next().seconds)
    assert list(map(int, waited)) == [10, 10]


@pytest.mark.parametrize(
    ("messages", "fault"),
    [
        ([USER, asks("a", "b"), gives("b"), gives("a"), asks("a"), gives("a")], None),
        ([USER, gives("a")], Orphan(1)),
        ([asks("a"), gives("a"), gives("a")], Orphan(2)),
        ([asks("a"), gives("a"), USER, gives("a")], Orphan(3)),
        ([asks("a", "a"), gives("a")], Unanswered(2, ["a"])),
        ([asks("a", "b"), gives("a"), USER, gives("b")], Unanswered(2, ["b"])),
    ],
)
def test_pairing(messages, fault):
    assert first_fault(messages) == fault
