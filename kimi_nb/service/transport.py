"""The one seam under the SDK: each request goes to the network, the simulator or a recording."""

from functools import cache

import httpx2

from ..system.secrets import redact_ids
from . import endpoint
from .failures import VIA
from .route import mode

SIMULATED = "x-kimi-nb-simulated"
REPLAYED = "x-kimi-nb-replayed"


@cache
def network() -> httpx2.Client:
    """A client, not a bare transport, so that proxy variables apply. It follows no redirect."""
    return httpx2.Client(limits=httpx2.Limits(keepalive_expiry=120))


class KimiTransport(httpx2.BaseTransport):
    def __init__(self, built_for: str) -> None:
        self._built_for = f"{httpx2.URL(built_for)}/"

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url = str(request.url)
        if url.startswith(self._built_for):  # The endpoint may have changed since.
            url = f"{endpoint.base_url()}/{url.removeprefix(self._built_for)}"
        # Fresh headers: the SDK's own can be set by OPENAI_* variables.
        kind = request.headers.get("content-type", "")
        headers = {
            "Host": httpx2.URL(url).netloc.decode(),
            "Content-Type": kind if kind.startswith("multipart/") else "application/json",
            "Accept-Encoding": "identity",  # Compression would hold chunks back.
            "User-Agent": "kimi-nb",
        }
        request = httpx2.Request(
            request.method,
            url,
            headers=headers,
            content=request.read() or None,
            extensions=request.extensions,
        )
        if mode.recording:
            return mode.recording.chat(request, _send, mode.offline)
        return _send(request)


def _send(request: httpx2.Request) -> httpx2.Response:
    if mode.offline:
        from ..simulator.server import respond

        response = respond(request)
        response.headers.update({VIA: "The simulator", SIMULATED: "1"})
        return response
    url = str(request.url)
    request.headers.update(endpoint.authorization(url))
    response = network().send(request, stream=True)
    if not response.is_success:  # Error bodies hold account ids, and SDK errors print them.
        response.read()
        kept = {k: v for k, v in response.headers.items() if k in ("content-type", "retry-after")}
        response = httpx2.Response(
            response.status_code, headers=kept, content=redact_ids(response.text).encode()
        )
    response.headers[VIA] = request.url.netloc.decode()
    return response
