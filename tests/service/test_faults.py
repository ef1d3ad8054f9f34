import email.utils
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler

import pytest
from support.kernel import wait_until
from support.service import (
    CUT,
    OPENING,
    Reply,
    assert_valid,
    calls,
    chunk,
    ending,
    event,
    refuses,
    says,
)

import kimi_nb
from kimi_nb import KimiError
from kimi_nb.notebook.commands import reword

IDS = "Your account org-5e1f0c2a<ak-77aa88bb> "
INVALID = "invalid_request_error"
HTML = {"Content-Type": "text/html"}
HALF = [OPENING, chunk(reasoning_content="Half a thought"), chunk(content="Half an answer")]


def fails(service, *replies):
    """The error in a magic's words, having checked that nothing was kept and asking works."""
    service.will(*replies)
    with pytest.raises(KimiError) as caught:
        kimi_nb.ask("Doomed")
    assert len(service.requests) == len(replies)
    kimi_nb.ask("Next")
    assert service.last.messages == [{"role": "user", "content": "Next"}]
    assert "%" not in str(caught.value) and "--" not in str(caught.value)
    return f"{caught.value.problem} {reword(caught.value.advice)}"


@pytest.mark.parametrize(
    ("status", "kind", "message", "fix"),
    [
        (400, INVALID, "Invalid request: tool_call_id  is not found", "%kimi undo"),
        (
            400,
            INVALID,
            "must be followed by tool messages responding to each 'tool_call_id'",
            "undo",
        ),
        (400, INVALID, "the message with role 'assistant' must not be empty", "%kimi undo"),
        (
            400,
            INVALID,
            "tool_choice 'specified' is incompatible with thinking enabled",
            "--tool-choice",
        ),
        (400, INVALID, "function name is invalid", "--remove"),
        (400, INVALID, "function name f is duplicated", "--remove"),
        (400, INVALID, "is not a valid moonshot flavored json schema", "--remove"),
        (400, INVALID, "Your request exceeded model token limit", "%kimi reset"),
        (400, INVALID, "Input token length too long", "%kimi reset"),
        (400, "content_filter", "The request was considered high risk", "Reword"),
        (
            401,
            "invalid_authentication_error",
            "Invalid Authentication",
            "ai/v1 or https://api.moonshot.cn",
        ),
        (401, "incorrect_api_key_error", "Incorrect API key provided", "region"),
        (403, "permission_denied_error", "Your IP is not allowed", "console"),
        (
            404,
            "resource_not_found_error",
            "Not found the model x or Permission denied",
            "$1 top-up",
        ),
        (429, "rate_limit_reached_error", IDS + "reached TPD rate limit", "resets tomorrow"),
        (429, "exceeded_current_quota_error", IDS + "has insufficient balance", "Top up"),
        (429, "insufficient_quota", "You exceeded your quota", "Top up"),
        (402, "", "Insufficient credits", "Top up"),
    ],
)
def test_a_refusal_names_the_host_and_the_fix_and_is_not_retried(
    service, status, kind, message, fix
):
    error = fails(service, refuses(status, kind, message))
    assert fix in error and f"127.0.0.1:{service.server_port}" in error
    assert "5e1f0c2a" not in error and "77aa88bb" not in error


FAULTS = {
    "cut": (Reply([*HALF, CUT]), "was cut"),
    "stalled": (Reply([*HALF, 5.0]), "stall_timeout"),
    "no finish_reason": (Reply([*HALF, b"data: [DONE]\n\n"]), "before it was complete"),
    "broken JSON": (Reply([*HALF, b'data: {"choi\n\n', ending()]), "broken JSON"),
    "wrong shape": (Reply([*HALF, event({"choices": [7]}), ending()]), "broken JSON"),
    "error": (Reply([*HALF, event({"error": {"message": "Oops"}})]), "Oops"),
    "empty": (says(" "), "empty"),
    "abort": (says(finish="abort"), "broke the reply off"),
    "500": (refuses(500, "server_error", "Oops"), "500"),
    "503": (refuses(503, "server_error", "Oops"), "503"),
    "504 page": (Reply([b"<html><h1>Gateway</h1></html>"], 504, HTML), "proxy"),
}


@pytest.mark.parametrize(("reply", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_retried_twice_and_leaves_no_half_message(service, reply, cause):
    kimi_nb.settings.stall_timeout = 0.3 if cause == "stall_timeout" else 60
    assert cause in fails(service, reply, reply, reply)
    service.will(reply, says("Whole.", "All of it."))
    kimi_nb.ask("Again")
    assert kimi_nb.current().messages[-1] == {
        "role": "assistant",
        "content": "Whole.",
        "reasoning_content": "All of it.",
    }


def test_a_message_that_is_whole_survives_a_late_cut(service):
    service.will(Reply([*HALF, event({"choices": [{"delta": {}, "finish_reason": "stop"}]}), CUT]))
    assert kimi_nb.ask("Hi").answer == "Half an answer"


@pytest.mark.parametrize(
    "reply",
    [
        says("", finish="length"),
        calls(("act", "{}"), finish="length"),
    ],
)
def test_a_reply_that_ran_out_of_tokens_runs_nothing_but_is_counted(service, reply):
    ran = []
    kimi_nb.tool(lambda: ran.append(1), name="act")
    assert "max_completion_tokens" in fails(service, reply)
    assert not ran and kimi_nb.current().asked[0].usage.output == 100


def test_a_sign_in_page_is_named(service):
    assert "proxy's page" in fails(service, Reply([b"<html>Sign in</html>"], 200, HTML))


def test_a_refused_connection_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        kimi_nb.settings.base_url = f"http://user:hunter2@127.0.0.1:{reserved.getsockname()[1]}/v1"
        with pytest.raises(KimiError, match=r"Cannot reach http://127.*offline\(\)"):
            kimi_nb.ask("Hi")


def test_rate_limits_are_waited_out_with_jitter_up_to_a_set_time(service, monkeypatch):
    waits = []
    monkeypatch.setattr(
        "kimi_nb.api.drivers.countdown", lambda wait, _: waits.append(wait.seconds) or ()
    )
    per_minute = refuses(
        429, "rate_limit_reached_error", "max RPM: 3, please try again after 1 seconds"
    )
    service.will(
        per_minute,
        refuses(429, "engine_overloaded_error", "Overloaded", **{"Retry-After": "7"}),
        *[refuses(429, "rate_limit_reached_error", "TPM")] * 6,
    )
    kimi_nb.ask("Hi")
    assert [int(wait) for wait in waits[:2]] == [20, 7] and len(set(waits)) == 8
    waits.clear()
    kimi_nb.settings.max_wait = 50
    service.will(*[per_minute] * 9)
    with pytest.raises(KimiError, match="max_wait"):
        kimi_nb.ask("Hi")
    assert 40 < sum(waits) <= 50


def test_ids_may_repeat_across_rounds_and_calls_may_come_with_stop(service):
    kimi_nb.tool(lambda n: n * 2, name="double")
    service.will(calls(("double", {"n": 1})), calls(("double", {"n": 5}), finish="stop"))
    assert kimi_nb.ask("Go").finished and service.results() == ["2", "10"]


def test_an_error_after_tools_ran_leaves_the_turn_resumable(service):
    ran = []
    kimi_nb.tool(lambda: ran.append(1), name="act")
    service.will(calls(("act", "")), refuses(403, "permission_denied_error", "No"), says("Done."))
    with pytest.raises(KimiError, match=r"conversation.resume\(\)"):
        kimi_nb.ask("Go")
    assert (kimi_nb.current().resume().answer, ran) == ("Done.", [1])


def test_what_had_streamed_stays_on_screen(kernel, service):
    kernel.ok("from kimi_nb.core import retries; retries.RETRY_SECONDS = 0.001")
    service.will(Reply([*HALF, CUT]), *[refuses(500, "server_error", "Oops")] * 2)
    ran = kernel.run("%%kimi\nHi")
    assert "500" in ran.error and "Half an answer" in ran.html and "not kept" in ran.html


def interrupt(kernel, when, code="%%kimi\nGo"):
    request = kernel.start(code)
    wait_until(when)
    time.sleep(0.4)
    kernel.manager.interrupt_kernel()
    return kernel.finish(request, timeout=20)  # Uninterrupted, each case would take a minute.


def test_an_interrupt_at_any_point_of_a_request_changes_nothing(kernel, service):
    never = threading.Event()
    cases = [
        (lambda _: never.wait(60), ""),
        (Reply([*HALF[:2], never]), "Half a thought"),
        (Reply([*HALF, never]), "Half an answer"),
        (
            refuses(429, "engine_overloaded_error", "Busy", **{"Retry-After": "60"}),
            "Trying again in",
        ),
    ]
    for reply, seen in cases:
        service.will(reply)
        ran = interrupt(kernel, lambda: not service.replies)
        assert ran.error == "Interrupted. The conversation is unchanged."
        assert seen in ran.html + str(ran.of_type("comm_msg"))
    kernel.ok("%%kimi\nNext")
    never.set()
    assert service.last.messages == [{"role": "user", "content": "Next"}]


@pytest.mark.parametrize(
    "definition",
    [
        "@kimi_nb.tool\ndef slow(): begin(); time.sleep(60)",
        "@kimi_nb.tool(parallel=True)\ndef slow(): begin(); time.sleep(60)",
        "@kimi_nb.tool\nasync def slow(): begin(); await asyncio.sleep(60)",
    ],
)
def test_an_interrupted_tool_is_never_run_again(kernel, service, tmp_path, definition):
    kernel.ok(
        "import asyncio, time\ndef begin(): print('x', end='', file=open('began', 'a'), flush=True)"
    )
    kernel.ok(f"{definition}\nkimi_nb.tool(lambda: 'quick', name='quick')")
    service.will(calls(("quick", ""), ("slow", ""), ("quick", "")))
    assert "%kimi continue" in interrupt(kernel, (tmp_path / "began").exists).error
    kernel.ok("%kimi continue")
    first, slow, last = service.results()
    assert first == last == "quick" and "may have taken effect" in slow
    assert (tmp_path / "began").read_text() == "x"
    assert_valid(service.last.json)


def test_an_interrupted_async_tool_that_blocks_holds_up_no_other(kernel, service, tmp_path):
    kernel.ok(
        "import time\n@kimi_nb.tool\nasync def stuck(): open('began', 'w'); time.sleep(600)\n"
        "@kimi_nb.tool\nasync def quick(): return 'quick'"
    )
    service.will(calls(("stuck", ""), ("quick", "")), calls(("quick", "")))
    interrupt(kernel, (tmp_path / "began").exists)
    kernel.ok("%kimi continue", timeout=20)
    assert service.results()[1:] == ["quick", "quick"]


def test_the_stop_button_cancels_an_awaited_tool(kernel, service, tmp_path):
    kernel.ok(
        "import asyncio\n@kimi_nb.tool\n"
        "async def slow(): open('began', 'w'); await asyncio.sleep(60)"
    )
    service.will(calls(("slow", "")))
    ran = interrupt(kernel, (tmp_path / "began").exists, "await kimi_nb.ask_async('Go')")
    assert ran.reply["ename"] == "CancelledError"
    kernel.ok("%kimi continue")
    assert "may have taken effect" in service.results()[0]


@pytest.mark.parametrize(
    "headers",
    [
        {"Retry-After": "7"},
        {"retry-after-ms": "7200"},
        {"Retry-After": email.utils.formatdate(2**31, usegmt=True)},
    ],
)
def test_retry_after_is_honoured_on_a_503(service, monkeypatch, headers):
    waits = []
    monkeypatch.setattr("kimi_nb.api.drivers.countdown", lambda w, _: waits.append(w.seconds) or ())
    clock = email.utils.formatdate(2**31 - 7, usegmt=True)
    monkeypatch.setattr(BaseHTTPRequestHandler, "date_time_string", lambda _: clock)
    service.will(refuses(503, "server_error", "Later", **headers))
    assert kimi_nb.ask("Hi").finished and [int(wait) for wait in waits] == [7]


def test_a_wait_past_max_wait_is_named_at_once(service):
    assert "in 3,600 s" in fails(service, refuses(503, "", "Down", **{"Retry-After": "3600"}))


@pytest.mark.parametrize("header", ["msh-request-id", "X-Request-Id"])
@pytest.mark.parametrize(
    "reply", [refuses(400, INVALID, "No"), Reply([*HALF, CUT]), says(finish="content_filter")]
)
def test_an_error_gives_the_request_id(service, header, reply):
    service.will(*[Reply(reply.body, reply.status, reply.headers | {header: "req-42"})] * 3)
    with pytest.raises(KimiError, match=r"Request id: req-42") as caught:
        kimi_nb.ask("Hi")
    assert caught.value.request_id == "req-42" and str(caught.value).count("req-42") == 1


def test_a_limit_on_tokens_names_the_cap_while_waiting_and_at_the_end(service, capsys):
    limited = refuses(
        429, "rate_limit_reached_error", "request reached organization TPM rate limit"
    )
    service.will(limited)
    kimi_nb.Conversation().ask("Hi")
    assert "max_completion_tokens" in capsys.readouterr().err
    kimi_nb.settings.max_wait = 0
    service.requests.clear()
    assert "Lower KimiMagics.max_completion_tokens" in fails(service, limited)
