"""Seeing and shaping what is sent."""

import gc
import json
import tracemalloc

import pytest
from pydantic import BaseModel
from support.service import KEY, calls, refuses, says

import kimi_nb
from kimi_nb import KimiError, attach


def test_a_turn_has_the_exact_bodies_whatever_changes_later(service):
    chat = kimi_nb.current()
    kimi_nb.tool(lambda: 1, name="f", deferred=True)
    kimi_nb.settings.extra_body = {"options": {"ttl": "1h"}}
    service.will(
        refuses(500, "", "Oops"), calls(("search_tools", {"query": "f"})), calls(("f", ""))
    )
    first = chat.ask("一")
    kimi_nb.settings.system = "New."
    kimi_nb.settings.extra_body["options"]["ttl"] = "5m"
    kimi_nb.tool(lambda: 2, name="f", description="Changed.", deferred=True)
    chat.ask("二", tool_choice="f")
    chat.ask("三", replace=first)
    chat.undo()
    chat.ask("四")
    first.requests[0]["messages"][0]["content"] = "tampered"
    bodies = [body for turn in chat.asked for body in turn.requests]
    assert len(first.requests) == 4
    assert [json.dumps(b, ensure_ascii=False, separators=(",", ":")).encode() for b in bodies] == [
        request.raw for request in service.requests
    ]


@pytest.mark.parametrize("undoing", [False, True])
def test_memory_grows_with_the_turns_not_their_square(undoing):
    def held_after(count):
        kimi = kimi_nb.Kimi()
        kimi.offline()
        gc.collect()  # It empties the free lists, whose reuse goes unseen.
        tracemalloc.start()
        for number in range(count):
            kimi.script("Yes.", "No.")
            kimi.ask(f"{number}")
            if undoing:
                kimi.ask("Wrong")
                kimi.current().undo()
        gc.collect()
        ours = tracemalloc.Filter(True, "*/kimi_nb/core/*")
        snapshot = tracemalloc.take_snapshot().filter_traces([ours])
        tracemalloc.stop()
        return sum(trace.size for trace in snapshot.traces)

    assert held_after(120) < 4.5 * held_after(30)


def test_a_dry_run_is_the_request_and_changes_nothing(service, monkeypatch):
    class Row(BaseModel):
        n: int

    chat = kimi_nb.current()
    kimi_nb.tool(lambda: 1, name="f")
    service.will(calls(("f", "")), says('{"n": 1}'))
    chat.ask("First", step=True)
    options = {"effort": "low", "schema": Row, "attach": [attach.var("v", "雨" * 4000)]}
    with monkeypatch.context() as patched:
        patched.delenv("MOONSHOT_API_KEY")
        request = chat.dry_run(f"Is {KEY} <b>mine</b>?", **options)
    assert (len(service.requests), len(chat.asked), len(chat.turns[0].pending)) == (1, 1, 1)
    assert 3000 < request.tokens < 3200 and request.cost == request.tokens * 2 / 1e6
    for shown in (repr(request), request._repr_html_()):
        assert "nothing was sent" in shown and "Shortened" in shown and KEY not in shown
        assert "hidden here but would be sent" in shown
    assert "<b>" not in request._repr_html_()
    chat.ask(f"Is {KEY} <b>mine</b>?", **options)
    assert request.body == service.last.json
    assert chat.dry_run("Hi", model="other").cost is None


def test_an_image_is_not_counted_or_shown_as_text():
    image = attach.Attachment.image("photo", bytes(3_000_000))
    request = kimi_nb.current().dry_run("Look", attach=[image])
    assert request.tokens < 1100 and len(repr(request)) < 1000


def test_extra_body_adds_replaces_and_removes_fields(service):
    kimi_nb.settings.extra_body = {"temperature": 0, "store": False, "stream_options": None}
    kimi_nb.settings.extra_body["prompt_cache_key"] = "class"
    kimi_nb.ask("One")
    kimi_nb.ask("Two")
    sent = service.last.json
    assert (sent["temperature"], sent["store"], sent["prompt_cache_key"]) == (0, False, "class")
    assert "stream_options" not in sent
    assert service.last.raw.startswith(service.requests[0].raw[:-2])


@pytest.mark.parametrize(
    ("fields", "fix"),
    [
        ({"messages": []}, "from the conversation"),
        ({"stream": False}, "always stream"),
        ({"reasoning_effort": "low"}, "setting effort"),
        ({"n": 2}, "one reply"),
        ({"seed": {1, 2}}, "only what JSON can"),
        ({"top": float("nan")}, "only what JSON can"),
    ],
)
def test_extra_body_refuses_what_would_break_a_turn(fields, fix):
    with pytest.raises(KimiError, match=fix):
        kimi_nb.settings.extra_body = fields
    assert kimi_nb.settings.extra_body == {}
    kimi_nb.settings.extra_body.update(fields)
    with pytest.raises(KimiError, match=fix):
        kimi_nb.current().dry_run("Hi")
