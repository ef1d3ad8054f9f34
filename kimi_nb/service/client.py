"""The requests that kimi_nb makes for itself.

Raw bytes go in and raw events come out: the SDK's typed layers cost more than all the rest.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import openai
from pydantic_core import to_json

from ..catalogue import tr
from ..core.draft import Draft
from ..core.errors import ContextError, ServiceError
from ..core.messages import Json
from ..system.loops import until_done
from . import failures, sdk
from .arrival import Pulse, arriving, arriving_async
from .endpoint import Endpoint
from .route import Route
from .stream import read_reply, read_reply_async
from .transport import KimiTransport
from .wire import REPLAYED, REQUEST_ID, SIMULATED

_CONNECT_SECONDS = 10
_REQUEST_LIMIT_MB = 100
UNBOUND = "http://kimi-nb.invalid/v1"  # The transport puts the endpoint in its place.


def get_json(route: Route, path: str) -> Any:
    client = sdk.blocking(KimiTransport(lambda: route, UNBOUND), UNBOUND)
    with failures_explained(route):
        response = client.get(path, cast_to=httpx2.Response, options={"timeout": 15})
    if "json" not in response.headers.get("content-type", ""):
        raise failures.not_the_api(response)
    return response.json()


def download(route: Route, body: Json, draft: Draft, shown: bool, tick: Callable[[], None]) -> None:
    """Stream the reply into `draft`, and call `tick` as it comes."""
    client = sdk.blocking(KimiTransport(lambda: route, UNBOUND, shown), UNBOUND)
    pulse = Pulse(draft, route.settings.stall_timeout, tick)
    with (
        failures_explained(route),
        arriving(lambda: _post(client, route, body), pulse) as response,
    ):
        pulse.start()
        _note_source(response, draft)
        read_reply(response, draft)


async def download_async(
    route: Route, body: Json, draft: Draft, shown: bool, tick: Callable[[], None]
) -> None:
    """As `download`. Cancelling this hangs up."""
    client = sdk.awaitable(KimiTransport(lambda: route, UNBOUND, shown), UNBOUND)
    pulse = Pulse(draft, route.settings.stall_timeout, tick)

    async def read() -> None:
        async with arriving_async(await _post(client, route, body)) as response:
            pulse.start()
            _note_source(response, draft)
            await read_reply_async(response, draft)

    reading = asyncio.create_task(read())
    with failures_explained(route):
        try:
            await until_done(reading, tick=pulse)
        finally:
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)  # So that it has hung up.
        reading.result()


def _post(client: openai.OpenAI | openai.AsyncOpenAI, route: Route, body: Json) -> Any:
    content = to_json(body)
    if len(content) > _REQUEST_LIMIT_MB * 1_000_000:
        raise ContextError(
            tr("The request is past Kimi's {limit} MB.", limit=_REQUEST_LIMIT_MB),
            tr(
                "Use conversation.compact(), or attach less. "
                "Failing that, use conversation.undo() or conversation.reset()."
            ),
        )
    return client.post(
        "/chat/completions",
        content=content,
        cast_to=httpx2.Response,
        stream=True,
        options={"timeout": timeout_of(route)},
    )


def timeout_of(route: Route) -> httpx2.Timeout:
    return httpx2.Timeout(route.settings.stall_timeout, connect=_CONNECT_SECONDS)


def _note_source(response: httpx2.Response, draft: Draft) -> None:
    draft.simulated = SIMULATED in response.headers
    draft.replayed = REPLAYED in response.headers
    draft.request_id = response.headers.get(REQUEST_ID, "")


@contextmanager
def failures_explained(
    route: Route,
    from_response: Callable[[httpx2.Response, Endpoint], ServiceError] = failures.from_response,
) -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise from_response(error.response, route.endpoint) from None
    except (openai.APIConnectionError, httpx2.RequestError) as error:
        cause = error if isinstance(error, httpx2.RequestError) else error.__cause__ or error
        raise failures.from_connection(cause, route.endpoint) from None
