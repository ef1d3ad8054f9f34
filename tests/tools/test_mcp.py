import asyncio
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support.kernel import wait_until
from support.service import calls

import kimi_nb
from kimi_nb import KimiError, Paused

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


def test_http_tools_can_be_searched(service):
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
