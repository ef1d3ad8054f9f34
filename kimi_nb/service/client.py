"""The requests that kimi_nb makes for itself.

Raw bytes go in and raw events come out: the SDK's typed layers cost more than all the rest.
"""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any

import httpx2
import openai
from pydantic_core import to_json

from ..core.draft import Draft
from ..core.errors import ContextError
from ..core.messages import Json
from . import failures, sdk
from .route import Route
from .stream import StreamReader
from .transport import KimiTransport
from .wire import REPLAYED, SIMULATED

_CONNECT_SECONDS = 10
_REQUEST_LIMIT_MB = 100
_UNBOUND = "http://kimi-nb.invalid/v1"  # The transport puts the endpoint in its place.


def get_json(route: Route, path: str) -> Any:
    client = sdk.blocking(KimiTransport(lambda: route, _UNBOUND), _UNBOUND)
    with _failures_explained(route):
        response = client.get(path, cast_to=httpx2.Response, options={"timeout": 15})
    if "json" not in response.headers.get("content-type", ""):
        raise failures.not_the_api(response)
    return response.json()


def download(route: Route, body: Json, draft: Draft, shown: bool) -> Generator[None, None, None]:
    """Stream the reply into `draft`, a piece at each step. Closing this hangs up."""
    client = sdk.blocking(KimiTransport(lambda: route, _UNBOUND, shown), _UNBOUND)
    with _failures_explained(route), closing(_post(client, route, body)) as response:
        reader = _reader(response, draft)
        for piece in response.stream:  # One layer fewer than iter_raw, for each of many chunks.
            reader.feed(piece)
            yield
        reader.end()


async def download_async(route: Route, body: Json, draft: Draft, shown: bool) -> None:
    """Stream the reply into `draft`. Cancelling this hangs up."""
    client = sdk.awaitable(KimiTransport(lambda: route, _UNBOUND, shown), _UNBOUND)
    with _failures_explained(route):
        response = await _post(client, route, body)
        try:
            reader = _reader(response, draft)
            async for piece in response.aiter_raw():
                reader.feed(piece)
            reader.end()
        finally:
            await response.aclose()


def _post(client: openai.OpenAI | openai.AsyncOpenAI, route: Route, body: Json) -> Any:
    content = to_json(body)
    if len(content) > _REQUEST_LIMIT_MB * 1_000_000:
        raise ContextError(f"The request is past Kimi's {_REQUEST_LIMIT_MB} MB.", failures.TOO_LONG)
    timeout = httpx2.Timeout(route.settings.stall_timeout, connect=_CONNECT_SECONDS)
    return client.post(
        "/chat/completions",
        content=content,
        cast_to=httpx2.Response,
        stream=True,
        options={"timeout": timeout},
    )


def _reader(response: httpx2.Response, draft: Draft) -> StreamReader:
    draft.simulated = SIMULATED in response.headers
    draft.replayed = REPLAYED in response.headers
    if "text/event-stream" not in response.headers.get("content-type", ""):
        raise failures.not_the_api(response)
    return StreamReader(draft)


@contextmanager
def _failures_explained(route: Route) -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise failures.from_response(error.response, route.endpoint) from None
    except (openai.APIConnectionError, httpx2.RequestError) as error:
        cause = error if isinstance(error, httpx2.RequestError) else error.__cause__ or error
        raise failures.from_connection(cause, route.endpoint) from None
