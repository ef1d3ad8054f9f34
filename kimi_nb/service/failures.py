"""What went wrong with a request, what the user can do, and whether to try again."""

import re
import time
from dataclasses import dataclass, replace
from email.utils import mktime_tz, parsedate_tz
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
from ..system.keys import redact_ids
from .endpoint import REGIONS, Endpoint
from .proxies import proxy_for
from .wire import REQUEST_ID, VIA


@dataclass(frozen=True)
class _Verdict:
    error: type[ServiceError]
    advice: str
    retry: Retry = "never"
    while_waiting: str = ""


TOO_LONG = "Attach less, or use conversation.undo() or conversation.reset()."
_CHECK_PROXY = "Check that proxy and its password, or add this host to NO_PROXY."
_NO_MONEY = _Verdict(BalanceError, "Top up the account, or use offline().")
_TOO_LONG = _Verdict(ContextError, f"The conversation is too long. {TOO_LONG}")
_BAD_HISTORY = _Verdict(
    RefusalError,
    "Take back the last change with conversation.undo(), or start again with conversation.reset().",
)
_BAD_TOOL = _Verdict(RefusalError, "Mend that tool, or remove it with remove_tool(name).")
_LIMITED = _Verdict(RateLimitError, "Try again later, or raise settings.max_wait.", "patiently")
_CAP_COUNTS = "Each request counts its whole max_completion_tokens (131,072 unless you set it)"
_TOKENS_A_MINUTE = _Verdict(
    RateLimitError,
    f"{_CAP_COUNTS} against that limit. Lower settings.max_completion_tokens, say to 32768.",
    "patiently",
    f"The limit on tokens a minute is reached. {_CAP_COUNTS}, so a lower one allows more.",
)
_NAME_REFUSED = re.compile(
    r"(?i)(?=.*\bmessages?\b)(?=.*\bname\b)"
    r".*(?:not (?:supported|permitted|allowed)|unsupported|unknown|unexpected|unrecognized)"
)
# The first phrase found in the error's type or message decides.
_BY_PHRASE = {
    "TPD": _Verdict(
        RateLimitError, "The daily limit is used up. It resets tomorrow; a top-up raises it."
    ),
    "exceeded_current_quota": _NO_MONEY,
    "insufficient balance": _NO_MONEY,
    "insufficient_quota": _NO_MONEY,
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
    "TPM": _TOKENS_A_MINUTE,
    "tokens per min": _TOKENS_A_MINUTE,
    "rate_limit": _LIMITED,
}


def from_response(response: httpx2.Response, endpoint: Endpoint) -> ServiceError:
    """For an HTTP error whose body has been read."""
    status = response.status_code
    try:
        kind, said = _error_parts(from_json(response.content))
    except ValueError:
        page = "a page that is not from the API"
        kind, said = "", page + (_through(endpoint) or ", perhaps a proxy's")
    verdict = _by_phrase(kind, said) or _by_status(status, endpoint)
    wait = _seconds_asked(response.headers)
    if wait and verdict.retry == "soon":
        verdict = replace(verdict, advice=f"Try again in {wait:,.0f} s.", retry="patiently")
    if per_minute := re.search(r"RPM: ?([1-9]\d*)", said):  # Its "1 seconds" is too short.
        wait = max(wait, 60 / int(per_minute[1]))
    error = verdict.error(
        f"{response.headers[VIA]} answered {status}: {said.rstrip('.')}.",
        verdict.advice,
        status=status,
        kind=kind,
        retry=verdict.retry,
        retry_after=wait,
        while_waiting=verdict.while_waiting,
    )
    error.add_request_id(response.headers.get(REQUEST_ID, ""))
    return error


def _seconds_asked(headers: httpx2.Headers) -> float:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    until, now = (parsedate_tz(headers.get(name, "")) for name in ("retry-after", "date"))
    # By the server's clock, since ours may be wrong.
    return max(0, mktime_tz(until) - (mktime_tz(now) if now else time.time())) if until else 0


def from_chunk(chunk: Any) -> ServiceError:
    kind, said = _error_parts(chunk)
    verdict = _by_phrase(kind, said) or _Verdict(StreamError, "Try again in a moment.", "soon")
    return verdict.error(
        f"The reply broke off with an error: {said.rstrip('.')}.",
        verdict.advice,
        status=200,
        kind=kind,
        retry=verdict.retry,
        while_waiting=verdict.while_waiting,
    )


def from_connection(error: BaseException, endpoint: Endpoint) -> ServiceError:
    through = _through(endpoint)
    if isinstance(error, httpx2.ReadTimeout):
        return StreamError(
            f"{endpoint.shown}{through} sent no text for {endpoint.settings.stall_timeout:g} s.",
            "Try again, or raise settings.stall_timeout.",
            retry="soon",
        )
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        advice = _CHECK_PROXY if through else "Check the network and base_url, or use offline()."
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            advice = "If your network has a certificate of its own, name it in SSL_CERT_FILE."
        return NetworkError(
            f"Cannot reach {endpoint.shown}{through} ({brief(redact_ids(str(error)))}).",
            advice,
            retry="soon",
        )
    return broken_stream(f"The connection to {endpoint.shown}{through} was cut.")


def _through(endpoint: Endpoint) -> str:
    proxy = proxy_for(httpx2.URL(endpoint.url))
    return f" through {proxy}" if proxy else ""


def not_the_api(response: httpx2.Response) -> ServiceError:
    return ServiceError(
        f"{response.headers[VIA]} answered with something that is not the API, "
        "perhaps a proxy's page.",
        "Check base_url (it usually ends in /v1), or sign in to your network.",
        status=response.status_code,
    )


def _error_parts(body: Any) -> tuple[str, str]:
    error = body.get("error") or body if isinstance(body, dict) else body
    if not isinstance(error, dict):
        error = {"message": error}
    kind, said = (
        redact_ids(str(part)) for part in (error.get("type", ""), error.get("message", error))
    )
    return brief(kind), brief(said, 300)


def _by_phrase(kind: str, said: str) -> _Verdict | None:
    if _NAME_REFUSED.match(said):
        return _Verdict(RefusalError, "Set settings.name_results = False for this host.")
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
    if status == 407:
        return _Verdict(
            NetworkError, f"It went{_through(endpoint) or ' through a proxy'}. {_CHECK_PROXY}"
        )
    if status == 402:
        return _NO_MONEY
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
