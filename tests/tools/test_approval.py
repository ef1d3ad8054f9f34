"""The need for approval belongs to the function."""

import functools
import os
from pathlib import Path

import pytest
from support.service import calls

import kimi_nb
from kimi_nb import Conversation, Kimi, Paused


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    def pay(to: str = "Bob"):
        paid.append(to)

    return pay


def wrapped(function):
    return functools.wraps(function)(lambda *args, **named: function(*args, **named))


def pauses(service, conversation, arguments=""):
    service.will(calls((next(iter(conversation.tools)), arguments)))
    try:
        conversation.ask("Go")
    except Paused:
        return True
    return False


FORMS = {
    "itself": lambda f: f,
    "partial": lambda f: functools.partial(f, to="Ann"),
    "partial of a partial": lambda f: functools.partial(functools.partial(f), "Ann"),
    "wraps": wrapped,
    "wraps in a partial": lambda f: functools.partial(wrapped(f), to="Ann"),
    "cache": functools.cache,
    "staticmethod": staticmethod,
    "bound": lambda f: f.__get__("Ann"),
}


@pytest.mark.parametrize("used", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("marked", ["itself", "partial", "wraps"])
def test_in_any_form_by_any_way_in(service, pay, paid, marked, used):
    earlier = Conversation(tools=[used(pay)])
    kimi_nb.tool(FORMS[marked](pay), confirm=True)
    while_registered = Conversation(tools=[used(pay)])
    kimi_nb.remove_tool("pay")
    other = Kimi()
    other.tool(used(pay), name="renamed")
    for chat in (earlier, while_registered, Conversation(tools=[used(pay)]), other.current()):
        assert pauses(service, chat) and pauses(service, chat.fork())
    assert not paid
    earlier.resume()
    assert len(paid) == 1


def test_methods_callable_objects_and_built_ins(service):
    class Bank:
        def pay(self): ...
        def balance(self): ...
        def __call__(self): ...

    bank = Bank()
    for function in (bank.pay, bank, os.rmdir):
        kimi_nb.tool(function, name="f", confirm=True)
    kimi_nb.remove_tool("f")
    Path("kept").mkdir()
    for function in (
        Bank().pay,
        bank,
        bank.__call__,
        bank.pay.__call__,
        functools.partial(os.rmdir, "kept"),
    ):
        assert pauses(service, Conversation(tools=[function]))
    assert Path("kept").exists() and not pauses(service, Conversation(tools=[bank.balance]))


def test_only_saying_so_waives_it_and_only_there(service, pay):
    kimi_nb.tool(pay, confirm=True)
    kimi_nb.tool(pay)
    assert pauses(service, kimi_nb.current())
    kimi_nb.tool(pay, confirm=False)
    assert not pauses(service, kimi_nb.current())
    assert pauses(service, Kimi().conversation(tools=[pay]))


def test_a_denial_that_is_refused_changes_no_call(service):
    @kimi_nb.tool
    def meddle():
        kimi_nb.current().deny("From inside.")

    kimi_nb.tool(lambda: "ran", name="later")
    service.will(calls(("meddle", ""), ("later", "")))
    kimi_nb.ask("Go")
    assert "middle of a turn" in service.results()[0] and service.results()[1] == "ran"


def test_a_call_that_is_denied_before_it_starts_does_not_run(service, pay, paid):
    kimi_nb.tool(pay)
    kimi_nb.tool(lambda: kimi_nb.current().turns[-1].pending[0].deny(), name="veto")
    service.will(calls(("veto", ""), ("pay", "")))
    assert kimi_nb.ask("Go").calls[1].status == "denied" and not paid


@pytest.mark.parametrize("stop", [KeyboardInterrupt, OSError])
def test_going_on_does_not_approve_a_round_that_never_paused(service, pay, paid, stop):
    def watch(event):
        if isinstance(event, kimi_nb.events.Replied):
            raise stop

    kimi_nb.tool(pay, confirm=True)
    service.will(calls(("pay", "")))
    with pytest.raises(stop):
        kimi_nb.ask("Go", on_event=watch)
    with pytest.raises(Paused):
        kimi_nb.current().resume()
    assert not paid and kimi_nb.current().resume().finished and paid
