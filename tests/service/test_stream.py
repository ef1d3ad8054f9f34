import asyncio
import gzip
import json
import threading
from itertools import pairwise
from pathlib import Path

import httpx2
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.service import CUT, OPENING, USAGE, Reply, chunk, ending, event, plain, says

import kimi_nb
from kimi_nb.core.draft import Draft
from kimi_nb.core.turn import Usage
from kimi_nb.service.stream import read_reply
from kimi_nb.system.threads import in_thread

pieces = st.lists(
    st.text(st.characters(codec="utf-8") | st.sampled_from("\u2028\r\n雨🌧")), max_size=4
)


def assemble(*network_pieces):
    headers = {"content-type": "text/event-stream"}
    request = httpx2.Request("POST", "")
    response = httpx2.Response(200, headers=headers, content=iter(network_pieces), request=request)
    read_reply(response, draft := Draft())
    return draft


@given(pieces, pieces, st.lists(pieces, min_size=1, max_size=3), st.data())
def test_any_split_and_interleaving_gives_the_same_message(reasoning, content, arguments, data):
    heads = [
        {"id": f"c{i}", "function": {"name": "f", "arguments": ""}} for i in range(len(arguments))
    ]
    lanes = [
        [{"reasoning_content": piece} for piece in reasoning],
        [{"content": p} for p in content],
    ]
    lanes += [
        [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in texts]
        for index, texts in enumerate(arguments)
    ]
    order = data.draw(st.permutations([number for number, lane in enumerate(lanes) for _ in lane]))
    wire = OPENING + chunk(reasoning_content="")
    wire += chunk(tool_calls=[{"index": index, **head} for index, head in enumerate(heads)])
    wire += b"".join(chunk(**lanes[number].pop(0)) for number in order) + ending("tool_calls")
    cuts = [0, *sorted(data.draw(st.lists(st.integers(0, len(wire)), max_size=20))), len(wire)]
    draft = assemble(*(wire[start:end] for start, end in pairwise(cuts)))
    for head, texts in zip(heads, arguments, strict=True):
        head["function"]["arguments"] = "".join(texts)
    expected = {"role": "assistant", "content": "".join(content)}
    expected |= {"reasoning_content": "".join(reasoning), "tool_calls": heads}
    assert json.dumps(draft.message()) == json.dumps(expected)
    assert draft.usage == Usage(input=1000, cached=800, output=100, reasoning=60)


def test_a_character_may_be_split_across_packets_or_across_chunks(service):
    wire = chunk(content="雨")
    halves = [
        b'data: {"choices": [{"delta": {"content": "%s"}}]}\n\n' % h
        for h in (rb"\ud83c", rb"\udf27")
    ]
    cut = wire.index("雨".encode()) + 1
    service.will(Reply([OPENING, wire[:cut], 0.02, wire[cut:], *halves, ending()]))
    assert kimi_nb.ask("Hi").answer == "雨🌧"


def test_other_servers_habits():
    def call(**fields):
        return chunk(role="assistant", content=None, tool_calls=[fields])

    message = assemble(
        b": keep-alive\n\nevent: message\r\nid: 1\r\ndata:{}\r\n\r\n",
        call(id="a", function={"name": "f", "arguments": "{"}),
        call(function={"name": "f", "arguments": "}"}),
        call(id="b", function={"name": "g", "arguments": ""}),
        ending("tool_calls"),
    ).message()
    assert (message["role"], message["content"]) == ("assistant", None)
    assert message["tool_calls"] == [
        {"id": "a", "function": {"name": "f", "arguments": "{}"}},
        {"id": "b", "function": {"name": "g", "arguments": ""}},
    ]


@pytest.fixture(params=["blocking", "async", "recording"])
def ask(request):
    if request.param == "recording":
        kimi_nb.record("tape")
    if request.param == "async":
        return lambda prompt: asyncio.run(kimi_nb.ask_async(prompt))
    return kimi_nb.ask


WIRE = chunk(content="雨 is") + chunk(content=" rain") + ending()
SSE = {"Content-Type": "text/event-stream"}
WHOLE = {
    "choices": [{"message": {"content": "雨 is rain"}, "finish_reason": "stop"}],
    "usage": USAGE,
}
NEVER = threading.Event()
LEGAL = {
    "byte-order mark": Reply([b"\xef", b"\xbb\xbf" + WIRE]),
    "several data lines": Reply([WIRE.replace(b'"choices": ', b'"choices":\ndata: ')]),
    "CR": Reply([WIRE.replace(b"\n", b"\r")]),
    "CRLF, a byte at a time": Reply([bytes([byte]) for byte in WIRE.replace(b"\n", b"\r\n")]),
    "no space": Reply([WIRE.replace(b"data: ", b"data:")]),
    "gzip": Reply([gzip.compress(WIRE)], headers=SSE | {"Content-Encoding": "gzip"}),
    "pings": Reply(
        [
            b"event: ping\ndata: %s\n\n" % data
            for data in (b"", b"alive", b"17", b'{"type": "ping"}')
        ]
        + [b"retry: 10\n\ndata:\n\n", WIRE]
    ),
    "named events": Reply([WIRE.replace(b"data: ", b"event: chunk\ndata: ")]),
    "a wrong charset": Reply(
        [WIRE], headers={"Content-Type": "Text/Event-Stream; charset=latin-1"}
    ),
    "an event of 2 MB": Reply([event({"padding": "x" * 2_000_000}), WIRE]),
    "open after the end": Reply([WIRE, NEVER]),
    "noise after the end": Reply([WIRE + b"data: {bye\n\n"]),
    "no [DONE]": Reply([WIRE.removesuffix(b"data: [DONE]\n\n")]),
    "cut after the end": Reply([WIRE.removesuffix(b"data: [DONE]\n\n"), CUT]),
    "another word for stop": Reply([WIRE.replace(b'"stop"', b'"END_TURN"')]),
    "plain JSON": plain(WHOLE),
    "plain JSON after blank lines": Reply(
        [b"\n", b"\n", json.dumps(WHOLE).encode()], headers={"Content-Type": "application/json"}
    ),
}


@pytest.mark.parametrize("reply", LEGAL.values(), ids=LEGAL)
def test_every_legal_form_gives_the_same_reply(service, ask, reply):
    kimi_nb.settings.stall_timeout = 3600  # A wait for the end would outlast the server's minute.
    service.will(reply)
    turn = in_thread(lambda: ask("Hi")).result(20)
    assert (turn.answer, turn.usage.output, len(service.requests)) == ("雨 is rain", 100, 1)
    if Path("tape").exists():
        kimi_nb.replay("tape")
        assert kimi_nb.Conversation().ask("Hi").answer == "雨 is rain"


def test_a_server_that_stays_open_is_hung_up_on_and_any_other_is_used_again(service):
    service.will(says(), says(), Reply([WIRE, NEVER]))
    for _ in range(3):
        kimi_nb.ask("Hi")
    assert len({request.port for request in service.requests}) == 1
    server_side = [
        c for c in psutil.Process().net_connections() if c.raddr[1:] == (service.last.port,)
    ]
    assert [connection.status for connection in server_side] == ["CLOSE_WAIT"]


@pytest.mark.parametrize(
    "beat", [b": keep-alive\n\n", b"event: ping\ndata: {}\n\n", chunk(content=""), b"\n"]
)
def test_keep_alives_are_not_progress(service, ask, beat):
    kimi_nb.settings.stall_timeout = 0.3
    service.will(Reply([chunk(content="Half"), *[beat, 0.02] * 500, ending()]), says("Whole."))
    assert ask("Hi").answer == "Whole."


def test_slow_text_and_slow_arguments_are_progress(service, ask):
    kimi_nb.settings.stall_timeout = 0.6
    head = {"index": 0, "id": "a", "function": {"name": "f", "arguments": "{"}}
    more = chunk(tool_calls=[{"index": 0, "function": {"arguments": " "}}])
    slow = [*[chunk(reasoning="x"), 0.1] * 8, chunk(tool_calls=[head]), *[more, 0.1] * 8]
    service.will(Reply([*slow, ending()]))
    assert len(ask("Hi").calls) == 1 and len(service.requests) == 2


def part(name=None, arguments=None, **fields):
    return {**fields, "function": {"name": name, "arguments": arguments}}


A, B = ("a", "f", '{"x": 1}'), ("b", "g", '{"y": 2}')
F_START, G_START = part("f", '{"x"', index=0, id="a"), part("g", '{"y"', index=0, id="b")
CALLS = {
    "two ids at index 0": (
        [F_START, part(None, ": 1}", index=0), G_START, part(None, ": 2}", index=0)],
        [A, B],
    ),
    "interleaved by id": (
        [
            F_START,
            G_START,
            part(None, ": 1}", index=0, id="a"),
            part(None, ": 2}", index=0, id="b"),
        ],
        [A, B],
    ),
    "the second name comes late": (
        [part("f", A[2], index=0, id="a"), part(index=0, id="b"), part("g", B[2], index=0)],
        [A, B],
    ),
    "a new id for each fragment": (
        [part("f", '{"x"', index=0, id="a"), part("", ": 1}", index=0, id="z")],
        [A],
    ),
    "an index only at first": ([part("f", '{"x"', index=3, id="a"), part(None, ": 1}")], [A]),
    "the id comes late": (
        [part("f", '{"x"', index=0, id=""), part(None, ": 1}", index=0, id="a")],
        [A],
    ),
    "a split name": (
        [part("get_", index=0, id="a"), part("wea", index=0), part("ther", "{}", index=0)],
        [("a", "get_weather", "{}")],
    ),
    "a repeated name": (
        [part("f", '{"x"', index=0, id="a"), part("f", ": 1}", index=0, id="a")],
        [A],
    ),
    "no ids": (
        [part("f", A[2], index=0), part("f", B[2], index=1)],
        [("f_0", "f", A[2]), ("f_1", "f", B[2])],
    ),
    "arguments as an object": ([part("f", {"x": 1}, index=0, id="a")], [A]),
}


@pytest.mark.parametrize(("fragments", "meant"), CALLS.values(), ids=CALLS)
def test_calls_are_told_apart(fragments, meant):
    draft = assemble(
        *(chunk(tool_calls=[fragment]) for fragment in fragments), ending("tool_calls")
    )
    assert [(c["id"], *c["function"].values()) for c in draft.message()["tool_calls"]] == meant


def test_a_call_with_no_name_is_the_models_slip(service):
    service.will(*[Reply([chunk(tool_calls=[part("", "{}", index=0, id="a")]), ending()])] * 3)
    with pytest.raises(kimi_nb.ReplyError, match="model wrote a tool call with no name"):
        kimi_nb.ask("Hi")
    assert len(service.requests) == 3 and not kimi_nb.current().turns


def detail(kind="text", **fields):
    return {"type": f"reasoning.{kind}", "format": "v1", "index": 0, **fields}


REASONING = {
    "reasoning": ([{"reasoning": "Let "}, {"reasoning": "me"}], {"reasoning": "Let me"}),
    "under two names": (
        [{"reasoning_content": piece, "reasoning": piece} for piece in ("Let ", "me")],
        {"reasoning_content": "Let me", "reasoning": "Let me"},
    ),
    "details, signed at the end": (
        [{"reasoning_details": [detail(**f)]} for f in ({"text": "Let "}, {"text": "me"})]
        + [{"reasoning_details": [detail(signature="s")]}, {"reasoning_details": []}],
        {"reasoning_details": [detail(text="Let me", signature="s")]},
    ),
    "details by index": (
        [
            {"reasoning_details": [detail(text=text, index=index)]}
            for index, text in ((0, "Let"), (0, " "), (1, "m"), (1, "e"))
        ],
        {"reasoning_details": [detail(text="Let "), detail(text="me", index=1)]},
    ),
    "types that share an index": (
        [
            {"reasoning": t, "reasoning_details": [detail("summary", summary=t)]}
            for t in ("Let ", "me")
        ]
        + [{"reasoning_details": [detail("encrypted", data=data)]} for data in "ab"],
        {
            "reasoning": "Let me",
            "reasoning_details": [
                detail("summary", summary="Let me"),
                *(detail("encrypted", data=data) for data in "ab"),
            ],
        },
    ),
}


@pytest.mark.parametrize(("deltas", "whole"), REASONING.values(), ids=REASONING)
def test_reasoning_under_any_name_is_shown_and_goes_back_whole(service, deltas, whole):
    streamed = []
    service.will(Reply([OPENING, *(chunk(**d) for d in deltas), chunk(content="Hi."), ending()]))
    turn = kimi_nb.ask("Hi", on_event=lambda e: streamed.append(getattr(e, "draft", None)))
    kimi_nb.ask("More")
    assert service.last.messages[1] == {"role": "assistant", "content": "Hi.", **whole}
    assert turn.reasoning == streamed[-2].text("reasoning_content") == "Let me"
    assert "Reasoning: Let me" in repr(turn)


@pytest.mark.parametrize(
    "reply",
    [
        Reply([b'event: error\ndata: {"message": "Oops"}\n\n']),
        Reply([b"event: error\ndata: Oops\n\n"]),
        plain({"error": {"message": "Oops"}}),
    ],
)
def test_an_error_with_status_200_is_quoted(service, reply):
    service.will(reply, reply, reply)
    with pytest.raises(kimi_nb.StreamError, match="Oops"):
        kimi_nb.ask("Hi")
