"""The one seam under the SDK: each request goes to the network, the simulator or a recording."""

import logging
import re
from collections.abc import Callable

import httpx2

from ..catalogue import tr
from ..core.errors import KimiError
from ..system.keys import redact_ids
from . import network
from .route import Route
from .web_api import rate_limit_headers, web_endpoint
from .wire import REQUEST_ID, SIMULATED, VIA, is_chat

PLACEHOLDER_KEY = "added-by-kimi-nb"  # The real one is added here, where it may go.
_REQUEST_ID_HEADERS = ("msh-request-id", "x-msh-track-id", REQUEST_ID, "request-id")
_ERROR_HEADERS = ("content-type", "date", "retry-after", "retry-after-ms", REQUEST_ID)

_log = logging.getLogger(__name__)


class KimiTransport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """`shown` says whether replies appear as they stream, so that a simulated pace is of use."""

    def __init__(self, route: Callable[[], Route], built_for: str, shown: bool = True) -> None:
        self._route, self._shown = route, shown
        self._built_for = f"{httpx2.URL(built_for)}/"

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        request.read()
        exchange = self._exchange(request)
        if response := exchange.local_response(self._shown):
            return response
        response = self.send(exchange.outgoing())
        if not response.is_success:
            response.read()
        return exchange.incoming(response)

    def send(self, request: httpx2.Request) -> httpx2.Response:
        """Only what neither the simulator nor a recording answered comes here."""
        return network.send(request)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        await request.aread()
        exchange = self._exchange(request)
        if response := exchange.local_response(self._shown):
            return response
        response = await network.send_async(exchange.outgoing())
        if not response.is_success:
            await response.aread()
        return exchange.incoming(response)

    def _exchange(self, request: httpx2.Request) -> "_Exchange":
        route, url = self._route(), str(request.url)
        if url.startswith(self._built_for):  # The endpoint may have changed since.
            url = f"{route.endpoint.url}/{url.removeprefix(self._built_for)}"
        headers = [pair for pair in request.headers.multi_items() if _is_wanted(*pair)]
        addressed = httpx2.Request(
            request.method,
            url,
            headers=headers,
            content=request.content or None,
            extensions=request.extensions,
        )
        return _Exchange(route, addressed)


def _is_wanted(name: str, value: str) -> bool:
    rewritten = name in ("host", "content-length", "transfer-encoding")
    return not (rewritten or name.startswith("x-stainless-") or PLACEHOLDER_KEY in value)


class _Exchange:
    """All of one request but the waiting, which differs between blocking and async callers."""

    def __init__(self, route: Route, request: httpx2.Request) -> None:
        self._route, self._request = route, request
        self._simulator = route.simulator
        self._slot = route.recording and route.recording.slot(request, route.offline)

    def local_response(self, shown: bool) -> httpx2.Response | None:
        if self._slot and self._slot.replayed:
            return self._logged(self._slot.replayed)
        if self._simulator is None:
            return None
        response = self._simulator.chat(self._request, shown)
        response.headers.update({VIA: "The simulator", SIMULATED: "1"})
        return self._recorded(response)

    def outgoing(self) -> httpx2.Request:
        request = self._request
        if self._route.script and is_chat(request):
            raise KimiError(
                tr("Scripted replies are waiting, but the mode is live, so nothing was sent."),
                tr("Run offline() to use them, or live() to drop them."),
            )
        if "authorization" not in request.headers:
            request.headers.update(self._route.endpoint.authorization(str(request.url)))
        return request

    def incoming(self, response: httpx2.Response) -> httpx2.Response:
        ids = filter(None, map(response.headers.get, _REQUEST_ID_HEADERS))
        if request_id := re.sub(r"(?a)[^\w.:-]", "", next(ids, "")):
            response.headers[REQUEST_ID] = request_id[:100]
        if not response.is_success:  # Error bodies hold account ids, and SDK errors print them.
            kept = {k: v for k, v in response.headers.items() if k in _ERROR_HEADERS}
            if web_endpoint(self._request):
                kept = rate_limit_headers(response) | kept
            response = httpx2.Response(
                response.status_code, headers=kept, content=redact_ids(response.text).encode()
            )
        response.headers[VIA] = self._request.url.netloc.decode()
        return self._recorded(response)

    def _recorded(self, response: httpx2.Response) -> httpx2.Response:
        if self._slot:
            response = self._slot.recording(response)
        return self._logged(response)

    def _logged(self, response: httpx2.Response) -> httpx2.Response:
        size = len(self._request.content)
        _log.debug("%s answered %d to %d bytes", response.headers[VIA], response.status_code, size)
        return response
