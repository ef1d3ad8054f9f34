"""Moonshot's search and fetch endpoints: which requests are theirs, and what their replies are."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

import httpx2
from pydantic_core import from_json

from ..core.messages import Json
from ..core.text import rejoined
from .wire import seconds_until


@dataclass(frozen=True)
class WebEndpoint:
    path: str
    asks: str  # The field of the request that holds the query or the address.
    gives: str  # The field of the reply that holds what was found,
    kind: type  # and its type.

    def is_reply(self, body: Json) -> bool:
        return self.gives in body and isinstance(body[self.gives], self.kind | None)


SEARCH = WebEndpoint("/tools/search_pro", "text_query", "search_results", list)
FETCH = WebEndpoint("/tools/fetch", "url", "markdown", str)
# The status and type of each refusal that the same request would meet again.
_LASTING = (
    (400, "invalid_request"),
    (400, "invalid_url"),
    (400, "content_filter"),
    (403, "security_risk"),
    (404, "markdown_not_found"),
)


def web_endpoint(request: httpx2.Request) -> WebEndpoint | None:
    found = (each for each in (SEARCH, FETCH) if request.url.path.endswith(each.path))
    return next(found, None) if request.method == "POST" else None


def is_lasting_refusal(status: int, body: Json) -> bool:
    error = body.get("error")
    return isinstance(error, dict) and (status, error.get("type")) in _LASTING


def rate_limit_headers(response: httpx2.Response) -> dict[str, str]:
    """With the reset as a Retry-After, which every client of ours follows."""
    headers = {k: v for k, v in response.headers.items() if k.startswith("x-ratelimit-")}
    reset = headers.get("x-ratelimit-reset", "")
    if response.status_code == 429 and re.fullmatch(r"[0-9]{1,10}(\.[0-9]+)?", reset):
        headers["retry-after"] = f"{seconds_until(float(reset), response.headers):.3f}"
    return headers


def object_in(content: bytes) -> Json:
    """Empty if there is none. Text from the web may have been cut within a character."""
    with suppress(ValueError, RecursionError):
        loose = json.loads(content.decode(errors="replace"))
        value = from_json(rejoined(json.dumps(loose, ensure_ascii=False)))
        if isinstance(value, dict):
            return value
    return {}
