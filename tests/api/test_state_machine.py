"""Random sequences of everything a user can do, checked against a simple model of the rules."""

import asyncio
import json
import tempfile
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support.service import CUT, OPENING, Reply, Service, assert_valid, calls, chunk, refuses, says

import kimi_nb
from kimi_nb import KimiError
from kimi_nb.events import Streaming

plans = st.lists(
    st.sampled_from(
        ["act", "guarded", "interrupting", "search", "refuse", "cut", "length", "halt"]
    ),
    max_size=3,
)


class Notebook(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.service, self.folder = Service().__enter__(), tempfile.TemporaryDirectory()
        self.service.answer = self.answer
        kimi_nb.settings.base_url = self.service.url
        self.conversation = kimi_nb.Conversation()
        self.numbers, self.runs, self.approved = count(), Counter(), set()
        self.plan, self.requests = [], []
        self.turns, self.undone, self.saved = [], [], None  # A turn is its prompt and its cell.
        self.blocking = True
        self.last = None  # The request that the next must extend.
        kimi_nb.current().tools.clear()
        for name in ("act", "guarded", "interrupting"):
            kimi_nb.tool(self.make_tool(name), name=name, confirm=name == "guarded")
        self.redefine()

    def teardown(self):
        self.service.__exit__()
        self.folder.cleanup()

    def make_tool(self, name):
        def tool(n: int):
            self.runs[name, n] += 1
            if name == "interrupting":
                raise KeyboardInterrupt

        return tool

    def answer(self, request):
        self.requests.append(request)
        kind, n = self.plan.pop(0) if self.plan else "say", next(self.numbers)
        self.halting = kind == "halt"
        if kind == "refuse":
            return refuses(403, "permission_denied_error", "No")
        if kind in ("cut", "halt"):
            return Reply([OPENING, chunk(content="half"), CUT])
        if kind == "length":
            return calls(("act", {"n": -1}), finish="length")
        self.replied = True
        if kind == "say":
            return says(f"Answer {n}", f"Thought {n}")
        first = ("search_tools", {"query": "hidden"}) if kind == "search" else (kind, {"n": n})
        return calls(first, ("act", {"n": next(self.numbers)}))

    def watch(self, event):
        if isinstance(event, Streaming) and event.ended and self.halting:
            raise KeyboardInterrupt

    def drive(self, plan, action):
        self.plan, self.replied, self.requests = list(plan), False, []
        with suppress(KimiError, KeyboardInterrupt):
            action(on_event=self.watch)
        for request in self.requests:
            assert_valid(request.json)
            assert self.last is None or request.raw.startswith(self.last.raw[:-2])
            self.last = request

    def method(self, name):
        if self.blocking:
            return getattr(self.conversation, name)
        twin = getattr(self.conversation, f"{name}_async")
        return lambda *args, **options: asyncio.run(twin(*args, **options))

    @rule()
    def change_driver(self):
        self.blocking = not self.blocking

    def change(self, turns):
        self.undone.append(self.turns)
        self.turns = turns

    @rule(cell=st.sampled_from(["a", "b", None]), plan=plans, step=st.booleans())
    def ask(self, cell, plan, step):
        prompt, cells = f"Prompt {next(self.numbers)}", [c for _, c in self.turns]
        kept = self.turns[: cells.index(cell)] if cell and cell in cells else self.turns
        before, self.last = self.last, self.last if kept == self.turns else None
        old = None if kept == self.turns else self.conversation.turns[len(kept)]
        self.drive(plan, partial(self.method("ask"), prompt, step=step, replace=old))
        assert self.conversation.asked[-1].requests == [r.json for r in self.requests]
        sent = [m["content"] for m in self.requests[0].messages if m["role"] == "user"]
        assert sent == [*(p for p, _ in kept), prompt]
        if self.replied:
            self.change([*kept, (prompt, cell)])
        else:
            self.last = before

    @precondition(lambda self: self.turns and not self.conversation.turns[-1].finished)
    @rule(how=st.sampled_from(["step", "resume", "deny"]), plan=plans)
    def go_on(self, how, plan):
        if how != "deny":
            self.approved |= {
                json.loads(c.arguments).get("n") for c in self.conversation.turns[-1].pending
            }
        self.drive(plan, self.method(how))

    @precondition(lambda self: self.undone)
    @rule()
    def undo(self):
        self.conversation.undo()
        self.turns, self.last = self.undone.pop(), None

    @rule()
    def reset(self):
        self.conversation.reset()
        self.change([])
        self.last = None

    @rule()
    def redefine(self):
        kimi_nb.tool(lambda: 0, name="hidden", description=f"{next(self.numbers)}", deferred=True)
        self.last = None

    @rule()
    def save(self):
        path = Path(self.folder.name, "saved.json")
        self.conversation.save(path)
        self.saved = path, [(prompt, None) for prompt, _ in self.turns]
        elsewhere = kimi_nb.Conversation()
        elsewhere.load(path)
        assert json.dumps(elsewhere.messages) == json.dumps(self.conversation.messages)

    @precondition(lambda self: self.saved)
    @rule()
    def load(self):
        self.conversation.load(self.saved[0])
        self.change(self.saved[1])
        self.last = None

    @invariant()
    def the_turns_are_the_expected_ones(self):
        assert [turn.prompt for turn in self.conversation.turns] == [p for p, _ in self.turns]

    @invariant()
    def only_whole_messages_are_kept(self):
        for message in self.conversation.messages:
            if message["role"] == "assistant" and not message.get("tool_calls"):
                assert message["reasoning_content"] == message["content"].replace(
                    "Answer", "Thought"
                )

    @invariant()
    def no_call_runs_twice_unapproved_or_from_a_cut_reply(self):
        assert set(self.runs.values()) <= {1} and ("act", -1) not in self.runs
        assert all(n in self.approved for name, n in self.runs if name == "guarded")


def test_the_rules_hold_after_every_step():
    run_state_machine_as_test(Notebook, settings=settings(max_examples=40, stateful_step_count=25))
