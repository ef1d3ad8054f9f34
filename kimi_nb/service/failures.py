"""What went wrong with a request, what the user can do, and whether to try again."""

import re
from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic_core import from_json

from ..core.errors import (
    ApiKeyError,
    BalanceError,
    ContextError,
    NetworkError,
    RateLimitError,
    RefusalError,
    Retry,
    ServiceError,
    StreamError,
    broken_stream,
)
from ..core.text import brief
from ..system.secrets import redact_ids
from .endpoint import REGIONS, Endpoint
from .wire import VIA


@dataclass(frozen=True)
class _Verdict:
    error: type[ServiceError]
    advice: str
    retry: Retry = "never"


TOO_LONG = "Attach less, or use conversation.undo() or conversation.reset()."
_NO_MONEY = _Verdict(BalanceError, "Top up the account, or use offline().")
_TOO_LONG = _Verdict(ContextError, f"The conversation is too long. {TOO_LONG}")
_BAD_HISTORY = _Verdict(
    RefusalError,
    "Take back the last change with conversation.undo(), or start again with conversation.reset().",
)
_BAD_TOOL = _Verdict(RefusalError, "Mend that tool, or remove it with remove_tool(name).")
_LIMITED = _Verdict(RateLimitError, "Try again later, or raise settings.max_wait.", "patiently")
# The first phrase found in the error's type or message decides.
_BY_PHRASE = {
    "TPD": _Verdict(
        RateLimitError, "The daily limit is used up. It resets tomorrow; a top-up raises it."
    ),
    "exceeded_current_quota": _NO_MONEY,
    "insufficient balance": _NO_MONEY,
    "token limit": _TOO_LONG,
    "token length": _TOO_LONG,
    "context size": _TOO_LONG,
    "content_filter": _Verdict(
        RefusalError, "Reword the prompt, or take back the turn behind it: conversation.undo()."
    ),
    "tool_call_id": _BAD_HISTORY,
    "must not be empty": _BAD_HISTORY,
    "reasoning_content is missing": _BAD_HISTORY,
    "tool_choice": _Verdict(RefusalError, "Leave out tool_choice for this model."),
    "function name": _BAD_TOOL,
    "is duplicated": _BAD_TOOL,
    "json schema": _BAD_TOOL,
    "Not found the model": _Verdict(
        RefusalError, "Check the model id; K3.1 Pro unlocks after a $1 top-up."
    ),
    "IP is not allowed": _Verdict(
        RefusalError, "Allow this address in Moonshot's console, or change network."
    ),
    "engine_overloaded": _Verdict(RateLimitError, "Try again later.", "patiently"),
    "rate_limit": _LIMITED,
}


def from_response(response: httpx2.Response, endpoint: Endpoint) -> ServiceError:
    """For an HTTP error whose body has been read."""
    status = response.status_code
    try:
        kind, said = _error_parts(from_json(response.content))
    except ValueError:
        kind, said = "", "a page that is not from the API, perhaps a proxy's"
    verdict = _by_phrase(kind, said) or _by_status(status, endpoint)
    asked = response.headers.get("retry-after", "")
    wait = float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else 0
    if per_minute := re.search(r"RPM: ?([1-9]\d*)", said):  # Its "1 seconds" is too short.
        wait = max(wait, 60 / int(per_minute[1]))
    return verdict.error(
        f"{response.headers[VIA]} answered {status}: {said.rstrip('.')}.",
        verdict.advice,
        status=status,
        kind=kind,
        retry=verdict.retry,
        retry_after=wait,
    )


def from_chunk(chunk: Any) -> ServiceError:
    kind, said = _error_parts(chunk)
    verdict = _by_phrase(kind, said) or _Verdict(StreamError, "Try again in a moment.", "soon")
    return verdict.error(
        f"The reply broke off with an error: {said.rstrip('.')}.",
        verdict.advice,
        status=200,
        kind=kind,
        retry=verdict.retry,
    )


def from_connection(error: BaseException, endpoint: Endpoint) -> ServiceError:
    if isinstance(error, httpx2.ReadTimeout):
        return StreamError(
            f"{endpoint.shown} sent nothing for {endpoint.settings.stall_timeout:g} s.",
            "Try again, or raise settings.stall_timeout.",
            retry="soon",
        )
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return NetworkError(
            f"Cannot reach {endpoint.shown} ({brief(redact_ids(str(error)))}).",
            "Check the network and base_url, or use offline().",
            retry="soon",
        )
    return broken_stream(f"The connection to {endpoint.shown} was cut.")


def not_the_api(response: httpx2.Response) -> ServiceError:
    return ServiceError(
        f"{response.headers[VIA]} answered with something that is not the API, "
        "perhaps a proxy's page.",
        "Check base_url (it usually ends in /v1), or sign in to your network.",
        status=response.status_code,
    )


def _error_parts(body: Any) -> tuple[str, str]:
    error = body.get("error", body) if isinstance(body, dict) else body
    if not isinstance(error, dict):
        error = {"message": error}
    kind, said = (
        redact_ids(str(part)) for part in (error.get("type", ""), error.get("message", error))
    )
    return brief(kind), brief(said, 300)


def _by_phrase(kind: str, said: str) -> _Verdict | None:
    return next((v for phrase, v in _BY_PHRASE.items() if phrase in f"{kind} {said}"), None)


def _by_status(status: int, endpoint: Endpoint) -> _Verdict:
    if status == 401 and not endpoint.takes_key(endpoint.url):
        return _Verdict(
            ApiKeyError, "No key was sent: to send yours there, name it in MOONSHOT_BASE_URL."
        )
    if status == 401:
        return _Verdict(
            ApiKeyError,
            "Check the key. It works only in the region that issued it: set MOONSHOT_BASE_URL "
            f"to {' or '.join(REGIONS)}.",
        )
    if status == 429:
        return _LIMITED
    if status == 400:
        return _Verdict(
            RefusalError,
            "Change what it names, or take back the last turn with conversation.undo().",
        )
    if status >= 500 or status == 408:
        return _Verdict(ServiceError, "Try again in a moment.", "soon")
    error = RefusalError if status >= 400 else ServiceError
    return _Verdict(error, "Check base_url and your proxy; check() tests the set-up.")
