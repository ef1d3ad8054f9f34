"""The process's open connections. They carry no key, mode or setting of any Kimi.

These are clients, not bare transports, so that proxy variables apply. They follow no redirect.
"""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.request import getproxies_environment

import httpx2

_LIMITS = httpx2.Limits(keepalive_expiry=120)


def _environment() -> str:
    """What a client reads as it is made. A change of these needs a new client.

    So does a fork: children on their parent's connection would read each other's replies.
    """
    certificates = [os.environ.get(name) for name in ("SSL_CERT_FILE", "SSL_CERT_DIR")]
    return repr([getproxies_environment(), certificates, os.getpid()])


@lru_cache(1)
def _certificates(environment: str) -> ssl.SSLContext:
    return httpx2.create_ssl_context()


@lru_cache(1)
def _client(environment: str) -> httpx2.Client:
    return httpx2.Client(verify=_certificates(environment), limits=_LIMITS)


def client() -> httpx2.Client:
    return _client(_environment())


@dataclass(frozen=True)
class _Place:
    loop: asyncio.AbstractEventLoop
    environment: str


@dataclass(frozen=True)
class _Held:
    client: httpx2.AsyncClient
    closer: AsyncIterator[None]


_async_clients: dict[_Place, _Held] = {}


async def async_client() -> httpx2.AsyncClient:
    """Connections belong to a loop, so each loop has its own."""
    place = _Place(asyncio.get_running_loop(), _environment())
    if place not in _async_clients:
        made = httpx2.AsyncClient(verify=_certificates(place.environment), limits=_LIMITS)
        held = _async_clients[place] = _Held(made, _close_with_the_loop(place))
        await anext(held.closer)
    return _async_clients[place].client


async def _close_with_the_loop(place: _Place) -> AsyncIterator[None]:
    """A loop's only hook for its shutdown is that it closes unfinished generators."""
    try:
        yield
    finally:
        await _async_clients.pop(place).client.aclose()
