"""Searching the web and fetching a page, through Moonshot. Both block, in any thread."""

import time
from contextlib import closing
from dataclasses import dataclass

import httpx2
from pydantic_core import to_json

from ..catalogue import tr
from ..core.errors import KimiError, RefusalError, ServiceError
from ..core.messages import Json
from ..core.retries import Retries
from ..core.text import rejoined
from . import pacing, sdk, web_failures
from .client import UNBOUND, failures_explained, timeout_of
from .pages import Page, page_in, results_in
from .route import Route
from .transport import KimiTransport
from .waiting import countdown
from .web_api import FETCH, SEARCH, WebEndpoint, object_in
from .wire import REPLAYED, SIMULATED

__all__ = ["Page", "Pages", "fetch", "search"]

REPLY_LIMIT_MB = 10


@dataclass(frozen=True)
class Pages:
    pages: list[Page]
    simulated: bool
    replayed: bool


def search(route: Route, query: str) -> Pages:
    """No match gives no pages. A failure is a ServiceError."""
    reply, headers = _ask(route, SEARCH, query)
    return Pages(results_in(reply), SIMULATED in headers, REPLAYED in headers)


def fetch(route: Route, url: str) -> Pages:
    """Gives one page, which has text. A failure is a ServiceError."""
    reply, headers = _ask(route, FETCH, url)
    page = page_in(reply, url)
    if not page.text:
        raise RefusalError(tr("The page has no text."), tr(web_failures.NO_TEXT), status=200)
    return Pages([page], SIMULATED in headers, REPLAYED in headers)


class _PacedTransport(KimiTransport):
    def send(self, request: httpx2.Request) -> httpx2.Response:
        pacing.wait_for_turn(self._route(), request.url.path)
        return super().send(request)


def _ask(route: Route, endpoint: WebEndpoint, subject: str) -> tuple[Json, httpx2.Headers]:
    response = _response(route, endpoint.path, to_json({endpoint.asks: rejoined(subject)}))
    # It has succeeded, and is billed. So whatever goes wrong from here on, it is not sent again.
    with closing(response), failures_explained(route):
        reply = object_in(_body(response, route.settings.stall_timeout))
    if not endpoint.is_reply(reply):
        raise web_failures.not_the_api(response)
    return reply, response.headers


def _response(route: Route, path: str, content: bytes) -> httpx2.Response:
    client = sdk.blocking(_PacedTransport(lambda: route, UNBOUND), UNBOUND)
    retries = Retries(route.settings.max_wait)
    while True:
        try:
            with failures_explained(route, web_failures.from_response):
                return client.post(
                    path,
                    content=content,
                    cast_to=httpx2.Response,
                    stream=True,
                    options={"timeout": timeout_of(route)},
                )
        except ServiceError as failure:
            if (wait := retries.wait_after(failure)) is None:
                raise
        except KimiError as error:  # Such as a base_url that is no address.
            raise ServiceError(error.problem, error.advice) from None
        for seconds in countdown(wait, lambda _: None):
            time.sleep(seconds)


def _body(response: httpx2.Response, seconds: float) -> bytes:
    body, deadline = bytearray(), time.monotonic() + seconds
    for piece in response.iter_bytes():
        body += piece
        if len(body) > REPLY_LIMIT_MB * 1_000_000:
            raise ServiceError(
                tr("The reply is past {limit} MB, so it was not read.", limit=REPLY_LIMIT_MB),
                tr("Change the query or the address."),
                status=response.status_code,
            )
        if time.monotonic() > deadline:  # A trickle never meets the time-out of one read.
            raise ServiceError(
                tr("The reply was not whole after {seconds:g} s.", seconds=seconds),
                tr("Try again, or raise settings.stall_timeout."),
                status=response.status_code,
            )
    return bytes(body)
