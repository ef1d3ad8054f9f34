import asyncio
import os
import socket
import socketserver
import threading
from contextlib import suppress

import httpx2
import pytest
from support.service import Reply, Service

import kimi_nb
from kimi_nb.service.proxies import proxy_for


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def relay(source, target):
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)


@pytest.fixture
def socks(service):
    """A SOCKS5 proxy that leads only to the test's own service."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(99)
            self.request.sendall(b"\5\0")
            server.ports.append(int.from_bytes(self.request.recv(99)[-2:]))
            self.request.sendall(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(service.server_address) as onward:
                threading.Thread(target=relay, args=(onward, self.request), daemon=True).start()
                relay(self.request, onward)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.ports = True, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_works(service, socks, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{socks.server_address[1]}/")
    assert kimi_nb.ask("Hi").finished and asyncio.run(kimi_nb.ask_async("Hi")).finished
    assert socks.ports == [service.server_port] * 2


@pytest.mark.parametrize(
    "address",
    [
        "socks4://127.0.0.1:{}",
        "http://127.0.0.1:port",
        "http://",
        "socks5://me:hunter2@127.0.0.1:{}",
        "127.0.0.1:{}",
        "http://127.0.0.1:99999",
    ],
)
@pytest.mark.parametrize("variable", ["ALL_PROXY", "http_proxy"])
def test_a_bad_proxy_is_named_and_harms_no_exempt_host(service, monkeypatch, variable, address):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv(variable, address.format(reserved.getsockname()[1]))
        with pytest.raises(kimi_nb.NetworkError, match=f"the proxy in {variable}") as caught:
            kimi_nb.ask("Hi")
        assert "hunter2" not in str(caught.value) and not service.requests
        assert variable in str(kimi_nb.check())
        monkeypatch.setenv("NO_PROXY", "localhost, 127.0.0.1")
        assert kimi_nb.ask("Hi").finished


@pytest.mark.parametrize("status", [407, 502])
def test_a_proxys_own_page_names_the_variable(service, monkeypatch, status):
    with Service() as proxy:
        proxy.will(*[Reply([b"<html>"], status, {})] * 3)
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        with pytest.raises(kimi_nb.ServiceError, match="HTTP_PROXY"):
            kimi_nb.ask("Hi")


def test_a_proxy_that_does_not_speak_socks_is_named(service, monkeypatch):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(99)
            self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{server.server_address[1]}")
        with pytest.raises(kimi_nb.NetworkError, match="the proxy in all_proxy"):
            kimi_nb.ask("Hi")
        server.shutdown()


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_exempt"),
    [
        *(
            (entry, "https://api.kimi.example", True)
            for entry in (
                "*",
                "a,*",
                "kimi.example",
                ".kimi.example",
                "*.kimi.example",
                "a; API.kimi.example:443",
                "https://api.kimi.example/",
            )
        ),
        *(
            (entry, "https://api.kimi.example", False)
            for entry in ("", ",", "imi.example", "api.kimi.example:80", "10.0.0.0/8")
        ),
        ("::1", "http://[::1]:8080", True),
        ("[::1]", "http://[::1]:8080", True),
    ],
)
def test_no_proxy(monkeypatch, no_proxy, url, is_exempt):
    monkeypatch.setenv("ALL_PROXY", "socks5://proxy.example:1")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (proxy_for(httpx2.URL(url)) is None) == is_exempt


def test_a_missing_certificate_file_is_named(service, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "gone.pem")
    with pytest.raises(kimi_nb.NetworkError, match="SSL_CERT_FILE"):
        kimi_nb.ask("Hi")
