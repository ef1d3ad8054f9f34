"""The SDK clients: the one that users get, and the streaming request that the loop makes."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from itertools import takewhile
from threading import Event
from typing import Any

import httpx2
import openai
from pydantic_core import to_json

from ..core.errors import KimiError
from ..core.settings import settings
from ..core.turn import Json
from ..events import Streaming, Waiting, Watcher, announce_waits
from ..system.threads import TICK_SECONDS, in_thread, outcome
from . import endpoint
from .failures import VIA, Failure, Refusal, persist, unreachable
from .route import unseen
from .stream import Draft
from .transport import REPLAYED, SIMULATED, KimiTransport

_CONNECT_SECONDS = 10
_REQUEST_LIMIT_MB = 100


def _sdk(transport: Callable[[str], KimiTransport], base_url: str) -> openai.OpenAI:
    return openai.OpenAI(
        api_key="added-by-kimi-nb",  # The transport adds the real one where it may go.
        base_url=base_url,
        max_retries=0,
        http_client=httpx2.Client(transport=transport(base_url)),
    )


class _PatientTransport(KimiTransport):
    """Waits out rate limits as `%%kimi` does, and leaves the last error to the SDK."""

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        def attempt() -> httpx2.Response:
            response = KimiTransport.handle_request(self, request)
            if response.is_error:
                raise Refusal(response)
            return response

        try:
            return persist(attempt, partial(_count_down, announce_waits))
        except Refusal as refusal:
            return refusal.response


def client() -> openai.OpenAI:
    """A real OpenAI client that follows the mode: live, offline, record or replay."""
    return _sdk(_PatientTransport, endpoint.base_url())


@cache
def _own_client() -> openai.OpenAI:
    return _sdk(KimiTransport, endpoint.REGIONS[0])


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise Refusal(error.response) from None
    except (openai.APIConnectionError, httpx2.RequestError) as error:
        cause = error if isinstance(error, httpx2.RequestError) else error.__cause__ or error
        raise unreachable(cause) from None


def _not_the_api(response: httpx2.Response) -> KimiError:
    return KimiError(
        f"{response.headers[VIA]} answered with something that is not the API, perhaps a proxy's "
        "page. Check base_url (it usually ends in /v1), or sign in to your network."
    )


def get_json(path: str) -> Any:
    with _failures_explained():
        response = _own_client().get(path, cast_to=httpx2.Response, options={"timeout": 15})
    if "json" not in response.headers.get("content-type", ""):
        raise _not_the_api(response)
    return response.json()


def stream_reply(request: Json, emit: Watcher, account: Callable[[Draft], None]) -> Json:
    """One whole assistant message, after any retries. `account` sees every attempt."""
    body = to_json(request)
    if len(body) > _REQUEST_LIMIT_MB * 1_000_000:
        raise KimiError(
            f"The request is past Kimi's {_REQUEST_LIMIT_MB} MB. Attach less, or use %kimi reset."
        )

    def attempt() -> Json:
        draft, abandoned = Draft(), Event()
        try:
            download = in_thread(lambda: _download(body, draft, abandoned, emit))
            outcome(download, tick=lambda: emit(Streaming(draft)))
        except Failure:
            if draft.finish_reason is None:  # Past that point the message is whole.
                raise
        finally:
            abandoned.set()
            account(draft)
            emit(Streaming(draft, ended=True))
        return draft.message()

    return persist(attempt, partial(_count_down, emit))


def _download(body: bytes, draft: Draft, abandoned: Event, emit: Watcher) -> None:
    unseen.set(emit is announce_waits)
    # Raw bytes in and raw events out: the SDK's typed layers cost more than all the rest.
    with _failures_explained():
        response = _own_client().post(
            "/chat/completions",
            content=body,
            cast_to=httpx2.Response,
            stream=True,
            options={"timeout": httpx2.Timeout(settings.stall_timeout, connect=_CONNECT_SECONDS)},
        )
        with closing(response):
            draft.simulated = SIMULATED in response.headers
            draft.replayed = REPLAYED in response.headers
            if "text/event-stream" not in response.headers.get("content-type", ""):
                raise _not_the_api(response)
            draft.read(takewhile(lambda _: not abandoned.is_set(), response.iter_raw()))


def _count_down(emit: Watcher, reason: str, seconds: float) -> None:
    end = time.monotonic() + seconds
    emit(Waiting(reason, seconds, first=True))
    while (left := end - time.monotonic()) > 0:
        emit(Waiting(reason, left))
        time.sleep(min(left, TICK_SECONDS))
