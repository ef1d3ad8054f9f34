"""Calls that overlap, nest and block, with threads and without."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.service import OPENING, Reply, calls, chunk, ending

import kimi_nb
from kimi_nb import Conversation, events
from kimi_nb.simulator import call, script
from kimi_nb.system.threads import in_thread
from kimi_nb.tools.running import MAX_AT_ONCE

drivers = pytest.mark.parametrize(
    "ask",
    [Conversation.ask, lambda chat, text, **more: asyncio.run(chat.ask_async(text, **more))],
    ids=["blocking", "async"],
)


def within_seconds(work):
    """So that a deadlock fails its test, and does not hang the run."""
    return in_thread(work).result(20)


@drivers
@pytest.mark.parametrize("kind", ["thread", "async"])
def test_one_slow_call_holds_back_no_other(service, ask, kind):
    last_ran, running, most = threading.Event(), set(), []

    def enter(n):
        running.add(n)
        most.append(len(running))
        if n == 99:
            last_ran.set()

    def threaded(n: int):
        enter(n)
        freed = last_ran.wait(20 if n == 0 else 0.01)
        running.remove(n)
        return n if n or freed else "held back"

    async def awaited(n: int):
        enter(n)
        freed = await (asyncio.sleep(0.01) if n else asyncio.to_thread(last_ran.wait, 20))
        running.remove(n)
        return n if n or freed else "held back"

    kimi_nb.tool(threaded if kind == "thread" else awaited, name="f", parallel=True)
    service.will(calls(*[("f", {"n": n}) for n in range(100)]))
    ask(kimi_nb.current(), "Go")
    assert service.results() == [str(n) for n in range(100)] and 1 < max(most) <= MAX_AT_ONCE


def test_places_are_refilled_while_a_plain_tool_runs(service):
    last_ran = threading.Event()
    kimi_nb.tool(lambda n: n == 1499 and last_ran.set(), name="quick", parallel=True)
    kimi_nb.tool(lambda: last_ran.wait(20), name="plain")
    service.will(calls(("plain", ""), *[("quick", {"n": n}) for n in range(1500)]))
    assert kimi_nb.ask("Go").calls[0].result == "true"


@drivers
@pytest.mark.parametrize("how", ["directly", "in a pool", "awaited"])
def test_async_tools_can_nest_asks(ask, how):
    async def dig(depth: int):
        if not depth:
            return "bottom"
        script(call("dig", depth=depth - 1), *["Up."] * 3)
        inner = Conversation(tools=[dig])
        if how == "in a pool":
            with ThreadPoolExecutor() as pool:
                turn = pool.submit(inner.ask, "Go").result()
        else:
            turn = await inner.ask_async("Go") if how == "awaited" else inner.ask("Go")
        return turn.calls[0].result

    kimi_nb.offline()
    script(call("dig", depth=2))
    assert within_seconds(lambda: ask(Conversation(tools=[dig]), "Go")).calls[0].result == "bottom"


def test_an_async_tool_keeps_its_loop_between_turns(service):
    loops = set()

    @kimi_nb.tool
    async def where():
        loops.add(asyncio.get_running_loop())

    for _ in range(3):
        service.will(calls(("where", "")))
        kimi_nb.ask("Go")
    assert len(loops) == 1


@pytest.fixture
def no_threads(monkeypatch):
    """For this thread alone, since the loopback server needs its own."""
    start = threading.Thread.start

    def refuse(thread):
        if threading.current_thread() is threading.main_thread():
            raise RuntimeError("can't start new thread")
        start(thread)

    return lambda: monkeypatch.setattr(threading.Thread, "start", refuse)


@drivers
@pytest.mark.parametrize("offline", [False, True])
def test_a_whole_tool_turn_needs_no_thread(service, no_threads, ask, offline):
    async def awaited():
        return await asyncio.sleep(0.001, "a")

    def wrapped():
        return awaited()

    for function in (awaited, wrapped):
        kimi_nb.tool(function)
    kimi_nb.tool(lambda: "t", name="threaded", parallel=True)
    names, shown = ["awaited", "threaded", "wrapped"], []
    if offline:
        kimi_nb.offline()
        kimi_nb.settings.simulator_delay = 0.03
        script([call(name) for name in names], "Early and rather late")
    slow = [OPENING, 0.1, chunk(content="Early"), 0.1, chunk(content=" and rather late"), ending()]
    service.will(calls(*[(name, "") for name in names]), Reply(slow))

    def watch(event):
        if isinstance(event, events.Streaming):
            shown.append(event.draft.text("content"))

    no_threads()
    turn = ask(kimi_nb.current(), "Go", on_event=watch)
    assert [made.result for made in turn.calls] == ["a", "t", "a"]
    assert any(text and text != turn.answer for text in shown)


def test_with_no_threads_a_blocking_ask_inside_a_loop_says_what_to_use(no_threads):
    async def awaited(): ...

    async def main():
        return Conversation(tools=[awaited]).ask("Go")

    kimi_nb.offline()
    script(call("awaited"))
    no_threads()
    assert "needs ask_async" in asyncio.run(main()).calls[0].result
