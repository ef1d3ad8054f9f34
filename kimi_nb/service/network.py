"""The process's open connections. They carry no key, mode or setting of any Kimi.

They follow no redirect.
"""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import httpx2

from ..catalogue import tr
from ..core.errors import NetworkError
from .proxies import Proxy, proxy_for

_LIMITS = httpx2.Limits(keepalive_expiry=120)
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


@dataclass(frozen=True)
class _Setup:
    """What a client is made from. A change of these needs a new client."""

    proxy: Proxy | None
    certificates: tuple[str | None, ...]
    process: int  # Children on their parent's connection would read each other's replies.

    @classmethod
    def for_url(cls, url: httpx2.URL) -> "_Setup":
        return cls(proxy_for(url), tuple(map(os.environ.get, _CERTIFICATE_VARIABLES)), os.getpid())

    def options(self) -> dict[str, Any]:
        return {
            "verify": _certificates(self.certificates),
            "proxy": self.proxy and self.proxy.usable(),
            "limits": _LIMITS,
            "trust_env": False,  # It would fail on a variable that this address does not use.
        }


@lru_cache(1)
def _certificates(variables: tuple[str | None, ...]) -> ssl.SSLContext:
    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise NetworkError(
            tr("Cannot read the certificates in SSL_CERT_FILE."),
            tr("Name a PEM file there, or unset it."),
        ) from None


@lru_cache(4)
def _client(setup: _Setup) -> httpx2.Client:
    return httpx2.Client(**setup.options())


def client_for(url: httpx2.URL) -> httpx2.Client:
    return _client(_Setup.for_url(url))


def new_async_client(url: str) -> httpx2.AsyncClient:
    """For a caller that closes it, and has its own limit on how long a reply may take."""
    timeout = httpx2.Timeout(30, read=None)
    return httpx2.AsyncClient(timeout=timeout, **_Setup.for_url(httpx2.URL(url)).options())


def send(request: httpx2.Request) -> httpx2.Response:
    return client_for(request.url).send(request, stream=True)


async def send_async(request: httpx2.Request) -> httpx2.Response:
    client = await _async_client(_Setup.for_url(request.url))
    return await client.send(request, stream=True)


@dataclass(frozen=True)
class _Place:
    loop: asyncio.AbstractEventLoop
    setup: _Setup


@dataclass(frozen=True)
class _Held:
    client: httpx2.AsyncClient
    closer: AsyncIterator[None]


_async_clients: dict[_Place, _Held] = {}


async def _async_client(setup: _Setup) -> httpx2.AsyncClient:
    """Connections belong to a loop, so each loop has its own."""
    place = _Place(asyncio.get_running_loop(), setup)
    if place not in _async_clients:
        made = httpx2.AsyncClient(**setup.options())
        held = _async_clients[place] = _Held(made, _close_with_the_loop(place))
        await anext(held.closer)
    return _async_clients[place].client


async def _close_with_the_loop(place: _Place) -> AsyncIterator[None]:
    """A loop's only hook for its shutdown is that it closes unfinished generators."""
    try:
        yield
    finally:
        await _async_clients.pop(place).client.aclose()
