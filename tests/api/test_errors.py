import ast
import asyncio
import pickle
import socket
from pathlib import Path

import pytest
from pydantic import BaseModel
from support.service import CUT, KEY, OPENING, Reply, calls, event, refuses, says

import kimi_nb
from kimi_nb import KimiError

IN_STREAM = event({"error": {"type": "exceeded_current_quota_error", "message": "No"}})
FAILURES = [
    ("ApiKeyError", 401, refuses(401, "invalid_authentication_error", f"Bad {KEY}")),
    ("RateLimitError", 429, refuses(429, "rate_limit_reached_error", "max RPM: 3")),
    ("RateLimitError", 429, refuses(429, "rate_limit_reached_error", "TPD rate limit")),
    ("RateLimitError", 429, refuses(429, "", "Slow down")),
    ("BalanceError", 429, refuses(429, "exceeded_current_quota_error", "insufficient balance")),
    ("BalanceError", 200, Reply([OPENING, IN_STREAM])),
    ("ContextError", 400, refuses(400, "invalid_request_error", "exceeded model token limit")),
    ("RefusalError", 400, refuses(400, "content_filter", "considered high risk")),
    ("RefusalError", 404, refuses(404, "resource_not_found_error", "Not found the model x")),
    ("RefusalError", None, says("Well", finish="content_filter")),
    ("StreamError", None, Reply([OPENING, CUT])),
    ("ServiceError", 503, refuses(503, "server_error", "Oops")),
    ("ReplyError", None, says("", finish="length")),
]


def copied(error):
    return pickle.loads(pickle.dumps(error))


@pytest.mark.parametrize(("kind", "status", "reply"), FAILURES, ids=[f[0] for f in FAILURES])
@pytest.mark.parametrize("ask", [kimi_nb.ask, lambda text: asyncio.run(kimi_nb.ask_async(text))])
@pytest.mark.parametrize("after_a_tool", [False, True])
def test_each_failure_has_its_type_and_pickles(service, kind, status, reply, ask, after_a_tool):
    kimi_nb.settings.max_wait = 0
    if after_a_tool:
        service.will(calls(("f", "")))
    service.will(reply, reply, reply)
    with pytest.raises(KimiError) as caught:
        ask("Go")
    error = copied(caught.value)
    assert type(error) is getattr(kimi_nb, kind) and getattr(error, "status", None) == status
    assert str(error) == str(caught.value) and "%" not in str(error)
    assert ("conversation.resume()" in error.advice) == after_a_tool
    assert error.turn.requests == [request.json for request in service.requests]
    assert KEY.encode() not in pickle.dumps(error)


def test_a_limit_says_how_long_to_wait(service):
    kimi_nb.settings.max_wait = 1
    service.will(refuses(429, "engine_overloaded_error", "Busy", **{"Retry-After": "7"}))
    with pytest.raises(kimi_nb.RateLimitError) as caught:
        kimi_nb.ask("Go")
    assert (caught.value.retry_after, caught.value.kind) == (7, "engine_overloaded_error")


def test_no_connection_has_its_type_and_sent_nothing():
    with socket.socket() as reserved, pytest.raises(kimi_nb.NetworkError) as caught:
        reserved.bind(("127.0.0.1", 0))
        kimi_nb.settings.base_url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        asyncio.run(kimi_nb.ask_async("Hi"))
    assert caught.value.turn.requests == []


def test_a_pause_pickles_with_its_turn(service):
    class Local(BaseModel):
        n: int

    kimi_nb.tool(lambda to: 1, name="pay", confirm=True)
    service.will(calls(("pay", {"to": "Ann"})))
    with pytest.raises(kimi_nb.Paused) as caught:
        kimi_nb.ask("Go", schema=Local)
    turn = copied(caught.value).turn
    assert isinstance(turn, kimi_nb.Turn) and turn.pending[0].arguments == '{"to": "Ann"}'
    assert "conversation.resume()" in turn._repr_html_() and "%kimi" not in turn._repr_html_()


def test_no_text_outside_the_notebook_layer_names_a_magic():
    package = Path(kimi_nb.__file__).parent
    for file in set(package.rglob("*.py")) - set(package.glob("notebook/*.py")):
        nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                for name in ("%kimi", "%config", "%pwd", "KimiMagics"):
                    assert name not in str(node.value), f"{file.name}:{node.lineno}"


def test_an_invalid_answer_can_be_read_from_its_error(service):
    class Row(BaseModel):
        n: int

    with pytest.raises(kimi_nb.ReplyError) as caught:
        kimi_nb.Conversation().ask("Go", schema=Row)
    assert copied(caught.value).turn.answer == "Answer 1."


def test_an_async_watcher_is_refused(service):
    async def watch(event): ...

    for watcher in (watch, None):
        with pytest.raises(KimiError, match="plain function"):
            kimi_nb.ask("Go", on_event=watcher)
    assert not service.requests
