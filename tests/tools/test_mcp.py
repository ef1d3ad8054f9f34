import asyncio
import io
import socket
import subprocess
import sys
from base64 import b64encode
from pathlib import Path
from types import SimpleNamespace

import PIL.Image
import psutil
import pytest
from support.kernel import wait_until
from support.service import calls

import kimi_nb
from kimi_nb import KimiError, Paused
from kimi_nb.tools.mcp import _all_tools

COMMAND = [sys.executable, str(Path(__file__).parents[1] / "support" / "mcp_server.py")]


def test_stdio_tools_are_guarded_validated_and_shut_down(service, capsys):
    with kimi_nb.connect_mcp(COMMAND):
        service.will(
            calls(("math_add", {"a": 2}), ("math_add", {"a": "x"}), ("fail", ""), ("process", ""))
        )
        with pytest.raises(Paused):
            kimi_nb.ask("Go")
        turn = asyncio.run(kimi_nb.current().resume_async())
    assert [call.status for call in turn.calls] == ["done", "invalid", "failed", "done"]
    pid, key = service.results()[3].split()
    assert (service.results()[0], key) == ("3", "None")
    assert "Left out the server's tool form" in capsys.readouterr().err
    assert not kimi_nb.current().tools and not psutil.pid_exists(int(pid))


def test_http_tools_can_be_searched(service, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1")  # NO_PROXY exempts the server.
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*COMMAND, str(port)]) as process:
        try:
            wait_until(listening)
            url = f"http://127.0.0.1:{port}/mcp"
            with kimi_nb.connect_mcp(url, prefix="my_", confirm=False, deferred=True):
                service.will(
                    calls(("search_tools", {"query": "add"})),
                    calls(("my_math_add", {"a": 2, "b": 5})),
                )
                kimi_nb.ask("Go")
        finally:
            process.terminate()
    assert "my_math_add" in service.results()[0] and service.results()[1] == "7"


def test_in_a_kernel_reconnecting_replaces_and_exit_ends_the_server(kernel, service):
    pids = []
    for _ in range(2):
        kernel.ok(f"kimi_nb.connect_mcp({COMMAND!r}, confirm=False)")
        service.will(calls(("process", "")))
        kernel.ok("%%kimi\nGo")
        pids.append(int(service.results()[-1].split()[0]))
    assert [psutil.pid_exists(pid) for pid in pids] == [False, True]
    kernel.client.shutdown()
    wait_until(lambda: not psutil.pid_exists(pids[1]))


def test_failures_name_the_fix_and_register_nothing():
    for command in (["no-such-program"], [sys.executable, "-c", "pass"]):
        with pytest.raises(KimiError, match="Check the command"):
            kimi_nb.connect_mcp(command)
    kimi_nb.tool(lambda: 1, name="process")
    with pytest.raises(KimiError, match="prefix="):
        kimi_nb.connect_mcp(COMMAND)
    assert list(kimi_nb.current().tools) == ["process"]


@pytest.fixture
def results(service):
    """Calls in one round, to what the model reads."""

    def run(*pairs):
        service.will(calls(*pairs))
        return [call.result for call in kimi_nb.Conversation().ask("Go").calls]

    with kimi_nb.connect_mcp(COMMAND, confirm=False, timeout=3):
        yield run


def text(said):
    return {"type": "text", "text": said}


def test_names_and_results_arrive_whole(results):
    assert results(("a_b", ""), ("a_b_2", ""), ("search_tools_2", "")) == ["bar", "dot", "theirs"]
    link = {
        "type": "resource_link",
        "uri": "file:///a.csv",
        "name": "Sales",
        "mimeType": "text/csv",
    }
    note = {"type": "resource", "resource": {"uri": "note://1", "text": "雨"}}
    blob = {"type": "resource", "resource": {"uri": "pic://1", "blob": "AA=="}}
    sound = {"type": "audio", "data": "AA==", "mimeType": "audio/wav"}
    cases = {
        "[A link to file:///a.csv: Sales; text/csv]": {"content": [link]},
        "[The text of note://1]\n雨": {"content": [note]},
        "[pic://1 (binary), left out]\n[audio/wav, left out]": {"content": [blob, sound]},
        'Found.\n{"n":1}': {"content": [text("Found.")], "structuredContent": {"n": 1}},
        '{"n": 2}': {"content": [text('{"n": 2}')], "structuredContent": {"n": 2}},
        '{"n":3}': {"content": [], "structuredContent": {"n": 3}},
        'Error: the tool raised RuntimeError: No.\n{"n":4}': {
            "content": [text("No.")],
            "structuredContent": {"n": 4},
            "isError": True,
        },
    }
    assert results(*[("give", {"result": given}) for given in cases.values()]) == list(cases)


def test_an_image_is_seen_and_a_damaged_one_named(results, service):
    PIL.Image.new("RGB", (2, 2)).save(png := io.BytesIO(), "png")
    image = {"type": "image", "data": b64encode(png.getvalue()).decode(), "mimeType": "image/png"}
    content = [text("Map:"), image, image | {"data": "AA=="}]
    [said] = results(("give", {"result": {"content": content}}))
    assert said.startswith("Map:\n[Image 1]\n[An image, left out.")
    assert service.results()[0][1]["image_url"]["url"].endswith(image["data"])
    service.will(calls(("run_python", {"code": "1"})))
    with pytest.raises(Paused, match="does not hold"):  # A description is the server's text too.
        kimi_nb.ask("Go", run={}, yes=True)


def test_calls_keep_their_order_unless_all_only_read_and_a_hung_one_is_cancelled(results):
    slow, quick = ("write", {"text": "a", "seconds": 0.3}), ("write", {"text": "b"})
    assert results(slow, quick, ("read", ""))[2] == "a\nb"
    assert results(*[("read", {"meet": True})] * 2) == ["a\nb"] * 2
    [hung] = results(("write", {"text": "c", "seconds": 600}))
    assert "timeout of 3 s" in hung and "may have taken effect" in hung
    wait_until(lambda: results(("read", "")) == ["a\nb\ncancelled"])


@pytest.mark.parametrize(
    "pages",
    [{None: ("a", ""), "": ("b", None)}, {None: ("a", "2"), "2": ("b", ""), "": ("a", "2")}],
)
def test_every_page_of_tools_is_read_once(pages):
    async def list_tools(cursor):
        name, following = pages.pop(cursor)
        return SimpleNamespace(tools=[SimpleNamespace(name=name)], next_cursor=following)

    listed = asyncio.run(_all_tools(SimpleNamespace(list_tools=list_tools)))
    assert [tool.name for tool in listed] == ["a", "b"]
