import asyncio
import datetime
import itertools
import json
import sqlite3
import threading

import numpy as np
import pandas as pd
import pytest
from support.service import KEY, assert_valid, calls

import kimi_nb
from kimi_nb import KimiError, Paused


@pytest.fixture
def ran():
    done = []

    @kimi_nb.tool
    def act(n: int = 0):
        done.append(n)
        return f"did {n}"

    return done


def offered(request):
    return [tool["function"]["name"] for tool in request.json.get("tools", [])]


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("act", '{"n": 1', "Invalid JSON"),
        ("act", "[1]", "should be an object"),
        ("act", '{"n": "one"}', "n: Input should be a valid integer"),
        ("act", '{"m": 1}', "m: Extra inputs"),
        ("act", '{"field_0": 1}', "field_0: Extra inputs"),
        ("need", "", "n: Field required"),
        ("print", "{}", "no such tool. The tools are: act, need"),
    ],
)
def test_a_bad_call_becomes_a_result_and_runs_nothing(service, ran, name, arguments, cause):
    kimi_nb.tool(lambda n: ran.append(n), name="need")
    service.will(calls((name, arguments), ("act", " ")))
    kimi_nb.ask("Go")
    assert cause in service.results()[0] and ran == [0]


@pytest.mark.parametrize("kind", ["plain", "parallel", "async"])
@pytest.mark.parametrize(
    "error", [ValueError("bad"), SystemExit("bad"), asyncio.CancelledError("bad")]
)
def test_an_exception_becomes_a_result_with_a_traceback_to_unfold(service, kind, error):
    def fail():
        raise error

    async def fail_later():
        fail()

    kimi_nb.tool(fail_later if kind == "async" else fail, name="f", parallel=kind == "parallel")
    service.will(calls(("f", "")))
    turn = kimi_nb.ask("Go")
    assert service.results()[0].endswith(f"{type(error).__name__}: bad")
    assert 'File "test_tool_loop.py"' in turn._repr_html_()


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("as it is\n", "as it is\n"),
        (None, "null"),
        ({"天气": "雨", "on": datetime.date(2027, 1, 2)}, '{"天气":"雨","on":"2027-01-02"}'),
        ({"mean": np.float32(1.5), "all": np.arange(3)}, '{"mean":1.5,"all":[0,1,2]}'),
        (float("nan"), '"NaN"'),
        (b"\xff", "b'\\xff'"),
        ("\udcff.txt", "?.txt"),
        (f"key={KEY}", "key=[API key removed]"),
        (
            pd.DataFrame({"n": [1, 2]}),
            "pandas DataFrame: 2 rows × 1 columns\nTypes: n: int64\nindex,n\n0,1\n1,2",
        ),
    ],
    ids=ascii,
)
def test_results_as_the_model_reads_them(service, value, text):
    kimi_nb.tool(lambda: value, name="f")
    service.will(calls(("f", "")))
    kimi_nb.ask("Go")
    assert service.results() == [text]


@pytest.mark.parametrize(
    "value", ["</details><b>x" * 5000, itertools.count()], ids=["text", "endless"]
)
def test_an_oversized_result_is_cut_and_both_sides_are_told(service, value):
    kimi_nb.tool(lambda: value, name="f")
    service.will(calls(("f", "")))
    turn = kimi_nb.ask("Go")
    [result] = service.results()
    assert len(result) < 32_100 and "[Shortened: the first 32,000 " in result
    assert "result cut" in turn._repr_html_()


def test_plain_tools_run_in_order_on_the_asking_thread(service):
    with sqlite3.connect(":memory:") as database:
        kimi_nb.tool(lambda sql: database.execute(sql).fetchall(), name="query")
        statements = ["create table t(n)", "insert into t values (7)", "select n from t"]
        service.will(calls(*[("query", {"sql": sql}) for sql in statements]))
        kimi_nb.ask("Go")
    database.close()
    assert service.results() == ["[]", "[]", "[[7]]"]


def test_parallel_and_async_calls_overlap_and_are_answered_in_order(service):
    everyone = threading.Barrier(8, timeout=20)

    @kimi_nb.tool(parallel=True)
    def threaded(n: int):
        everyone.wait()
        return n

    @kimi_nb.tool
    async def awaited(n: int):
        await asyncio.to_thread(everyone.wait)
        return n

    service.will(calls(*[("threaded" if n % 2 else "awaited", {"n": n}) for n in range(8)]))
    kimi_nb.ask("Go")
    assert service.results() == list("01234567")


def test_a_paused_call_can_be_edited_answered_or_denied(service, ran):
    service.will(calls(*[("act", {"n": n}) for n in (1, 2, 3, 4)]))
    turn = kimi_nb.ask("Go", step=True)
    before = kimi_nb.current().messages
    with pytest.raises(KimiError, match="no answer yet"):
        _ = turn.answer
    edited, typed, denied, spoiled = turn.pending
    edited.edit(n=10)
    typed.answer("by hand")
    denied.deny("Too much.")
    spoiled.edit(n="x")
    with pytest.raises(KimiError, match="has its result"):
        denied.edit(n=3)
    with pytest.raises(KimiError, match=r"valid integer.*Nothing ran"):
        kimi_nb.current().resume()
    assert turn.pending == [edited, spoiled] and not ran
    spoiled.edit(n=40)
    kimi_nb.current().resume()
    assert ran == [10, 40] and service.last.messages[:2] == before
    assert service.results()[:3] == [
        'The user changed the arguments to {"n": 10}. With those:\ndid 10',
        "The tool did not run. The user typed this result:\nby hand",
        "The user denied this call, so it did not run. Too much.",
    ]
    assert "act(n=10)" in turn._repr_html_() and "act(n=1)" not in turn._repr_html_()


def test_a_guarded_tool_never_runs_unapproved(service):
    paid = []
    pay = kimi_nb.tool(lambda: paid.append(1), name="pay", confirm=True)
    for conversation in (kimi_nb.current(), kimi_nb.Conversation(tools=[pay])):
        service.will(calls(("pay", "")))
        with pytest.raises(Paused):
            conversation.ask("Go")
        assert "1 waiting call of turn 1 as not run" in repr(conversation.ask("Never mind"))
        assert_valid(service.last.json)
    assert not paid


def test_a_call_runs_once_across_forks_and_loads(service, ran):
    service.will(calls(("act", {"n": 1})))
    conversation = kimi_nb.current()
    conversation.ask("Go", step=True)
    branch = conversation.fork()
    conversation.save("paused.json")
    conversation.resume()
    conversation.load("paused.json")
    for copy in (branch, conversation):
        copy.resume()
        assert "not repeated" in service.results()[0]
    assert ran == [1]


def test_the_round_limit_pauses(service, ran):
    service.will(*[calls(("act", ""))] * 27)
    with pytest.raises(Paused, match="max_rounds"):
        kimi_nb.ask("Go")
    assert len(ran) == kimi_nb.settings.max_rounds == 25
    assert kimi_nb.current().resume().finished and len(ran) == 27


@pytest.mark.parametrize(
    ("choice", "sent", "first_tools"),
    [
        ("auto", [None, None], ["act", "other"]),
        ("none", ["none", "none"], ["act", "other"]),
        ("required", ["required", None], ["act", "other"]),
        ("act", ["required", None], ["act"]),
    ],
)
def test_tool_choice(service, ran, choice, sent, first_tools):
    kimi_nb.tool(lambda: 1, name="other")
    service.will(calls(("act", "")))
    kimi_nb.ask("Go", tool_choice=choice)
    assert [request.json.get("tool_choice") for request in service.requests] == sent
    assert list(map(offered, service.requests)) == [first_tools, ["act", "other"]]
    assert bool(ran) == (choice != "none")


def test_a_tool_cannot_reenter_its_conversation(service):
    kimi_nb.tool(lambda: kimi_nb.ask("Inner"), name="f")
    service.will(calls(("f", "")))
    kimi_nb.ask("Outer")
    assert "kimi_nb.Conversation()" in service.results()[0]


def register_catalogue(deferred):
    for number in range(198):
        kimi_nb.tool(
            lambda at: 0, name=f"sensor_{number}", description="Read a value.", deferred=deferred
        )
    kimi_nb.tool(
        lambda: 7, name="convertCurrency", description="Exchange rates.", deferred=deferred
    )
    kimi_nb.tool(lambda: 8, name="rain", description="查询明天的降雨概率", deferred=deferred)


def declared(request):
    return [tool["function"] for message in request.messages for tool in message.get("tools", [])]


def test_deferring_200_tools_saves_95_percent(service):
    for deferred in (False, True):
        register_catalogue(deferred)
        kimi_nb.ask("Hi")
    everything, searcher = (len(json.dumps(request.json["tools"])) for request in service.requests)
    assert searcher < 0.05 * everything


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("converting currencies", "convertCurrency"),
        ("明天降雨", "rain"),
        ("雨", "rain"),
        ("sensor 42", "sensor_42"),
    ],
)
def test_search_ranks_by_keywords(service, query, best):
    register_catalogue(True)
    service.will(calls(("search_tools", {"query": query})))
    kimi_nb.ask("Go")
    assert declared(service.last)[0]["name"] == best and len(declared(service.last)) <= 5


def test_found_tools_are_declared_once_and_follow_undo_and_redefinition(service):
    register_catalogue(True)
    search = ("search_tools", {"query": "rain"})
    service.will(calls(search, search), calls(search), calls(("rain", "")))
    kimi_nb.ask("Go")
    roles = [message["role"] for message in service.last.messages]
    assert (
        roles[:5] == ["user", "assistant", "tool", "tool", "system"] and roles.count("system") == 1
    )
    assert (
        service.last.raw.startswith(service.requests[1].raw[:-2]) and service.results()[-1] == "8"
    )
    kimi_nb.tool(lambda: 9, name="rain", description="New.", deferred=True)
    kimi_nb.ask("Redefined")
    assert [function["description"] for function in declared(service.last)] == ["New."]
    kimi_nb.ask("Forced", tool_choice="rain")
    kimi_nb.tool(lambda: 9, name="rain")
    kimi_nb.ask("No longer deferred")
    for request in service.requests:
        assert_valid(request.json)
    assert not declared(service.last)


def test_another_model_gets_found_tools_in_the_tools_list(service):
    kimi_nb.tool(lambda: 8, name="rain", deferred=True)
    service.will(calls(("search_tools", {"query": "rain"})))
    kimi_nb.ask("Go", model="local")
    assert offered(service.last) == ["search_tools", "rain"] and not declared(service.last)


def test_an_edit_keeps_the_other_arguments(service):
    kimi_nb.tool(lambda a, b=0: [a, b], name="f")
    service.will(calls(("f", {"a": 1, "b": 2})))
    kimi_nb.ask("Go", step=True).pending[0].edit(a=5)
    assert kimi_nb.current().resume().calls[0].result.endswith("[5,2]")
