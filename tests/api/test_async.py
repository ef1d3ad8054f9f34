import asyncio
import threading
import time

import pytest
from support.service import CUT, OPENING, Reply, assert_valid, calls, chunk, ending, refuses, says

import kimi_nb
from kimi_nb import Conversation, KimiError, Paused, events


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


async def cancelled_when(work, condition):
    task = asyncio.ensure_future(work)
    await until(condition)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


def test_asks_overlap_and_each_keeps_its_own_reply(service):
    everyone = threading.Barrier(40, timeout=20)

    def echo(request):
        everyone.wait()
        return says(request.messages[0]["content"])

    async def main():
        return await asyncio.gather(*(Conversation().ask_async(f"{n}") for n in range(40)))

    service.will(*[echo] * 40)
    assert [turn.answer for turn in asyncio.run(main())] == [f"{n}" for n in range(40)]
    assert kimi_nb.spent().usage.input == 40_000


def test_both_drivers_send_the_same_bytes_and_tell_the_same_events(service):
    kimi_nb.tool(lambda n: n + 1, name="f")
    root, seen = Conversation(), {"ask": [], "ask_async": []}
    for name, told in seen.items():
        slow = Reply([OPENING, chunk(content="a"), 0.2, ending()])
        service.will(Reply([OPENING, CUT]), calls(("f", {"n": 1})), slow)
        turn = getattr(root.fork(), name)("Go", on_event=told.append)
        if name == "ask_async":
            asyncio.run(turn)
        assert any(isinstance(e, events.Streaming) and not e.ended for e in told)
    sent = [(request.raw, request.headers) for request in service.requests]
    assert sent[:3] == sent[3:]
    blocking, awaited = (
        [type(e) for e in told if getattr(e, "ended", getattr(e, "first", True))]
        for told in seen.values()
    )
    assert blocking == awaited and events.Waiting in awaited


def test_connections_are_reused_in_a_loop_and_closed_with_it(service, recwarn):
    async def twice():
        for prompt in "ab":
            await kimi_nb.ask_async(prompt)

    for _ in range(2):
        asyncio.run(twice())
    assert [len({r.port for r in part}) for part in (service.requests[:2], service.requests)] == [
        1,
        2,
    ]
    assert not recwarn.list


def test_async_tools_run_on_the_callers_loop_and_plain_ones_on_its_thread(service):
    async def main():
        queue, loop = asyncio.Queue(), asyncio.get_running_loop()

        async def take():
            return await queue.get(), asyncio.get_running_loop() is loop

        def put():
            queue.put_nowait(threading.current_thread().name)

        def wrapped():
            return asyncio.sleep(0, "awaited")

        service.will(calls(("take", ""), ("put", ""), ("wrapped", "")))
        await Conversation(tools=[take, put, wrapped]).ask_async("Go")

    asyncio.run(main())
    assert service.results() == ['["MainThread",true]', "null", "awaited"]


def test_going_on_has_its_async_forms(service):
    paid = []
    kimi_nb.tool(lambda n: paid.append(n), name="pay", confirm=True)
    service.will(*[calls(("pay", {"n": n})) for n in (1, 2, 3)], says("Done."))

    async def main():
        chat = kimi_nb.current()
        for going in (kimi_nb.ask_async("Go"), chat.step_async(), chat.deny_async("No.")):
            with pytest.raises(Paused):
                await going
        return await chat.resume_async()

    assert (asyncio.run(main()).answer, paid) == ("Done.", [1, 3])


@pytest.mark.parametrize("stage", ["headers", "stream", "wait"])
def test_cancelling_a_request_changes_nothing_and_leaves_no_task(service, stage):
    never, told = threading.Event(), []
    service.will(
        {
            "headers": lambda _: never.wait(20),
            "stream": Reply([OPENING, chunk(content="Half"), never]),
            "wait": refuses(429, "engine_overloaded_error", "Busy", **{"Retry-After": "60"}),
        }[stage]
    )

    async def main():
        asking = kimi_nb.ask_async("Doomed", on_event=told.append)
        await cancelled_when(asking, lambda: service.requests and len(told) > 3)
        assert len(asyncio.all_tasks()) == 1
        await kimi_nb.ask_async("Next")

    asyncio.run(main())
    never.set()
    assert service.last.messages == [{"role": "user", "content": "Next"}]


def test_cancelling_hangs_up(service):
    written = []

    def endless():
        try:
            while True:
                written.append(1)
                yield from (chunk(content="x"), 0.01)
        finally:
            written.append("hung up")

    async def main():
        await cancelled_when(kimi_nb.ask_async("Go"), lambda: len(written) > 5)
        await until(lambda: "hung up" in written)

    service.will(Reply(endless()))
    asyncio.run(main())


def test_cancelling_a_tool_lets_it_clean_up_and_never_runs_it_again(service):
    steps = []

    @kimi_nb.tool
    async def slow():
        steps.append("began")
        try:
            await asyncio.sleep(60)
        finally:
            await asyncio.sleep(0.01)
            steps.append("cleaned up")

    async def main():
        await cancelled_when(kimi_nb.ask_async("Go"), lambda: steps)
        assert steps == ["began", "cleaned up"]
        await kimi_nb.current().resume_async()

    service.will(calls(("slow", "")))
    asyncio.run(main())
    assert len(steps) == 2 and "may have taken effect" in service.results()[0]
    assert_valid(service.last.json)


def test_one_conversation_takes_one_turn_at_a_time(service):
    async def main():
        return await asyncio.gather(*map(kimi_nb.ask_async, "ab"), return_exceptions=True)

    first, second = asyncio.run(main())
    assert first.finished and isinstance(second, KimiError) and ".fork()" in str(second)


def test_the_simulator_is_paced_without_blocking_the_loop(monkeypatch):
    kimi_nb.offline()
    kimi_nb.settings.simulator_delay = 0.001
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("It blocked the loop."))
    assert asyncio.run(kimi_nb.ask_async("Hello")).simulated


def test_what_one_driver_records_the_other_replays(service):
    kimi_nb.record("tape")
    asyncio.run(Conversation().ask_async("One"))
    Conversation().ask("Two")
    kimi_nb.replay("tape")
    assert Conversation().ask("One").answer == "Answer 1."
    turn = asyncio.run(Conversation().ask_async("Two"))
    assert turn.replayed and len(service.requests) == 2
