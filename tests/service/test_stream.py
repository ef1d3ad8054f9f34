import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from support.service import OPENING, Reply, chunk, ending

import kimi_nb
from kimi_nb.core.draft import Draft
from kimi_nb.core.turn import Usage
from kimi_nb.service.stream import StreamReader

pieces = st.lists(
    st.text(st.characters(codec="utf-8") | st.sampled_from("\u2028\r\n雨🌧")), max_size=4
)


def assemble(*network_pieces):
    reader = StreamReader(draft := Draft())
    for piece in network_pieces:
        reader.feed(piece)
    reader.end()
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
