"""An interrupt at every line that a turn runs on the asking thread."""

import asyncio
import sys
from itertools import count

import pytest
from support.service import assert_valid

import kimi_nb
from kimi_nb.simulator import call

WATCHED = ("conversation.py", "drivers.py", "engine.py", "history.py", "running.py")


def interrupted_at(moment, action):
    """The interrupt, kept as IPython keeps it, or None if `action` ended first."""
    lines = count()

    def trace(frame, event, _):
        file = frame.f_code.co_filename
        if "kimi_nb" not in file or not file.endswith(WATCHED):
            return None
        if event == "line" and next(lines) == moment:
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        action()
    except KeyboardInterrupt as interrupt:
        return interrupt
    finally:
        sys.settrace(None)
    return None


def after_one_turn(kimi):
    ran = []
    kimi.offline()
    kimi.tool(lambda n: ran.append(n), name="act")
    kimi.script("First.", [call("act", n=1), call("act", n=2)], "Done.")
    kimi.ask("One")
    return kimi.current(), ran


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize(
    "action",
    [
        lambda chat: chat.ask("Two"),
        lambda chat: asyncio.run(chat.ask_async("Two")),
        lambda chat: (chat.ask("Two", step=True), chat.deny("No."), chat.reset(), chat.undo()),
    ],
    ids=["ask", "ask_async", "deny, reset and undo"],
)
def test_the_conversation_can_always_go_on(action):
    for moment in count():
        kimi = kimi_nb.Kimi()
        chat, ran = after_one_turn(kimi)
        interrupt = interrupted_at(moment, lambda chat=chat: action(chat))
        kimi.script("Done.", "Fine.")
        while not chat.turns:
            chat.undo()
        if "resume()" in str(interrupt) or not chat.turns[-1].finished:
            assert chat.resume().finished
        [request] = chat.ask("Three").requests
        assert_valid(request)
        assert chat.turns[0].prompt == "One" and len(ran) == len(set(ran))
        if interrupt is None:
            break
    assert moment > 100
