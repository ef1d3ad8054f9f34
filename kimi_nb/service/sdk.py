"""The SDK's clients on our transport, with nothing taken from `OPENAI_*` variables."""

import time
from collections.abc import Callable
from typing import Any

import httpx2
import openai

from ..core.retries import Retries
from . import failures
from .language import speaking
from .route import Route
from .transport import PLACEHOLDER_KEY, KimiTransport
from .waiting import announce_waits, countdown


class _OwnHeaders:
    """The SDK mixes headers from the environment with the caller's, in every copy too."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._custom_headers = dict(options.get("default_headers") or {})
        self._platform = "Unknown"  # The async client would start a thread to find it.

    @property
    def default_headers(self) -> dict[str, str]:
        return {
            "Content-Type": "application/json",
            "Accept-Encoding": "identity",  # Compression would hold chunks back.
            "User-Agent": "kimi-nb",
            **self._custom_headers,
        }


class OpenAI(_OwnHeaders, openai.OpenAI):  # type: ignore[misc]
    pass


class AsyncOpenAI(_OwnHeaders, openai.AsyncOpenAI):  # type: ignore[misc]
    pass


def blocking(transport: KimiTransport, url: str) -> openai.OpenAI:
    http = httpx2.Client(transport=transport)
    return OpenAI(api_key=PLACEHOLDER_KEY, base_url=url, max_retries=0, http_client=http)


def awaitable(transport: KimiTransport, url: str) -> openai.AsyncOpenAI:
    http = httpx2.AsyncClient(transport=transport)
    return AsyncOpenAI(api_key=PLACEHOLDER_KEY, base_url=url, max_retries=0, http_client=http)


def for_users(route: Callable[[], Route]) -> openai.OpenAI:
    url = route().endpoint.url
    return blocking(_PatientTransport(route, url), url)


class _PatientTransport(KimiTransport):
    """Waits out rate limits as a conversation does, and leaves the last error to the SDK."""

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        route = self._route()
        retries = Retries(route.settings.max_wait)
        with speaking.replaced_here(route.settings):
            while (response := super().handle_request(request)).is_error:
                wait = retries.wait_after(failures.from_response(response, route.endpoint))
                if wait is None:
                    break
                for seconds in countdown(wait, announce_waits):
                    time.sleep(seconds)
        return response
