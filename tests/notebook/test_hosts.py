"""What depends on the versions of IPython, ipykernel and ipywidgets. CI runs it on three sets."""

import json
from pathlib import Path

import IPython
import pytest
from support.kernel import Kernel
from support.service import OPENING, Reply, Service, calls, chunk, ending, says

ECHO = "kimi_nb.tool(lambda text: text, name='echo');"
GUARDED = "@kimi_nb.tool(confirm=True)\ndef pay(to: str): print('paying', to); return 'paid'"


def attached(service):
    return [part["text"] for part in service.last.messages[-1]["content"][:-1]]


def test_a_tool_turn_streams_and_can_be_stepped_through(kernel, service):
    kernel.ok(ECHO)
    slow = Reply([OPENING, chunk(content="Early"), 0.5, chunk(content=" late"), ending()])
    service.will(calls(("echo", {"text": "雨"})), slow)
    ran = kernel.ok("%%kimi\n>>> Go?")
    assert "Early</p>" in str(ran.of_type("comm_msg")) and "Early late" in ran.html
    assert (service.prompts(), service.results()) == ([">>> Go?"], ["雨"])
    stepper = kernel.ok("%kimi steps")
    assert "1 / 8" in str(stepper.of_type("comm_msg"))
    assert "2 / 8" in str(kernel.click(stepper, "Next").of_type("comm_msg"))


def test_a_pause_goes_on_by_button_or_by_command(kernel, service):
    kernel.ok(GUARDED)
    service.will(calls(("pay", {"to": "Ann"})), calls(("pay", {"to": "Bob"})), says("Done."))
    paused = kernel.run("%%kimi\nPay")
    assert paused.error == "Paused for your approval of pay: %kimi continue or %kimi deny."
    assert "%kimi step runs one round" in paused.html
    clicked = kernel.press(paused, "resume")
    assert "paying Ann" in clicked.text and "Bob" in clicked.updated
    kernel.draw(clicked)
    ran = kernel.ok("%kimi continue")
    assert "paying Bob" in ran.text and "Done." in ran.html


def test_error_and_cells_attach_what_happened(kernel, service):
    kernel.run("def split(n):\n    return 1 / n\nsplit(0)")
    kernel.ok("print('printed'); display('displayed'); 6 * 7")
    kernel.run("%kimi nonsense")
    kernel.ok("'other'")
    ran = kernel.ok("%%kimi --error --cells 2\nWhy?")
    error, cells = attached(service)
    assert "ZeroDivisionError" in error and "split(0)" in error and "\x1b" not in error
    assert "line 2" in error and "return 1 / n" in error.split("# Output:")[1]
    assert "In[" not in error + cells and "ipykernel_" not in error
    shown = "'displayed'\n" if IPython.version_info < (9,) else ""  # ipykernel 7 keeps no displays.
    assert f"printed\n{shown}42" in cells and "'other'" in cells and "split" not in cells
    assert "Attached: last 2 cells" in ran.html


def test_long_output_is_cut_and_says_how_long_it_was(kernel, service):
    kernel.ok("for _ in range(1000): print('x' * 99, end='y')")
    kernel.ok("%%kimi --cells 1\nWhat?")
    [cells] = attached(service)
    assert "of 100,000 characters" in cells and len(cells) < 21_000


@pytest.mark.parametrize(("code", "name"), [("{}['gone']", "KeyError"), ("1 +", "SyntaxError")])
@pytest.mark.parametrize(
    "asking",
    [
        ["%load_ext kimi_nb", "%%kimi --error\nWhy?"],
        ["from kimi_nb import ask, attach\nask('Why?', attach=[attach.error()]);"],
    ],
    ids=["magic", "python"],
)
def test_an_error_from_before_loading_is_found(service, code, name, asking):
    with Kernel() as kernel:
        kernel.run(code)
        for cell in ["'since'", *asking]:
            kernel.ok(cell)
    [error] = attached(service)
    assert name in error and f"# --- cell\n{code}" in error


@pytest.mark.parametrize(
    "metadata",
    [lambda id: {"cellId": id}, lambda id: {"colab": {"cell_id": id}}],
    ids=["lab", "colab"],
)
def test_a_rerun_is_known_by_its_cell_id(kernel, service, metadata):
    for prompt, cell in ("aa", "bb", "cc", "Bb", "dd"):
        kernel.ok(f"%%kimi\n{prompt}", metadata(cell))
    assert service.prompts() == list("aBcd") and len(service.requests[-2].messages) == 3


def test_in_a_cell_with_an_id_a_pause_fails_with_no_red_line(kernel, service):
    kernel.ok(
        GUARDED + "\nget_ipython().set_custom_exc((KeyError,), lambda *_, **__: print('Mine'))"
    )
    service.will(calls(("pay", {"to": "Ann"})))
    paused = kernel.run("%%kimi\nPay", "a")
    assert paused.reply["status"] == "error" and not paused.of_type("error")
    assert "Mine" in kernel.run("{}[1]").text and kernel.run("1 / 0").of_type("error")


def test_awaiting_at_the_top_level_runs_tools_on_the_kernels_loop(kernel, service):
    kernel.ok(
        "import asyncio\n@kimi_nb.tool\nasync def here(): return id(asyncio.get_running_loop())"
    )
    service.will(calls(("here", "")))
    ran = kernel.ok("await kimi_nb.ask_async('Go')\nid(asyncio.get_running_loop())")
    assert service.results() == [ran.text]


def test_a_proxy_that_is_set_after_loading_is_used(kernel, service):
    with Service() as proxy:
        kernel.ok(
            f"%env NO_PROXY=\n%env no_proxy=\n%env http_proxy={proxy.url.removesuffix('/v1')}"
        )
        kernel.ok("%%kimi\nHi")
        assert proxy.last.path == f"{service.url}/chat/completions" and not service.requests


def test_completion_and_help(kernel, tmp_path):
    (tmp_path / "sales.csv").touch()
    kernel.ok(GUARDED + "\nframe = 1")
    cases = {
        "%kimi re": ["reset", "record", "replay"],
        "%%kimi --ef": ["--effort"],
        "%%kimi --step --tool-c": ["--tool-choice"],
        "%%kimi --effort ": ["low", "high", "max"],
        "%%kimi --tool-choice p": ["pay"],
        "%%kimi --var fr": ["frame"],
        "%%kimi --file sa": ["sales.csv"],
        "%kimi history --": ["--json"],
        "%kimi tools --remove p": ["pay"],
    }
    for code, expected in cases.items():
        reply = kernel.complete(code)
        completed = [code[: reply["cursor_start"]] + match for match in reply["matches"]]
        offered = {line.split()[-1] for line in completed}
        if IPython.version_info < (8,):  # It mixes in Python's own names.
            offered &= set(expected)
        assert offered == set(expected), code
    assert "--tool-choice" in kernel.ok("%%kimi?").reply["payload"][0]["data"]["text/plain"]


def test_records_come_from_the_page_and_a_silent_page_stops_the_question(kernel, service):
    book = json.loads((Path(__file__).parents[1] / "data" / "cards-v1.ipynb").read_bytes())
    mark = book["cells"][1]["outputs"][0]["metadata"]["kimi_nb"]

    def on_page(clock):
        cells = [["a", mark["key"]], ["b"]]
        empty = {"widgets": [], "seen": [], "missed": [], "serial": 1, "may_wait": False}
        outline = {"protocol": 3, "path": "a.ipynb", "clock": clock, "cells": cells, **empty}
        return {"cellId": "b", "kimi_nb_page": outline}

    patience = "import kimi_nb.notebook.link as link; link.PATIENCE_SECONDS = {}"
    kernel.ok(patience.format(0.05))
    for asks in (1, 0):  # A cell that was queued with the first does not wait again.
        ran = kernel.run("%%kimi\nNext", on_page(0))
        assert "did not hand over" in ran.error
        assert str(ran.of_type("update_display_data")).count("'records'") == asks
    kernel.ok(patience.format(30))
    request = kernel.start("%%kimi\nNext", on_page(2**60))
    order = {}
    while "token" not in order:
        content = kernel.client.get_iopub_msg(timeout=30)["content"]
        order = content.get("metadata", {}).get("kimi_nb", {}).get("order", {})
    answer = json.dumps({mark["key"]: {"record": mark["record"]}})
    for piece in ("stale", f"{order['token']}+{answer[:9]}", f"{order['token']}.{answer[9:]}"):
        kernel.client.input(piece)
    kernel.finish(request)
    assert service.prompts() == ["Before the reset", "Next"] and len(service.requests) == 1
