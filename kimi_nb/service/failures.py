"""What went wrong with a request, what the user can do, and whether to try again."""

import random
import re
from collections.abc import Callable
from typing import Any, Literal, TypeVar

import httpx2
from pydantic_core import from_json

from ..core.errors import KimiError
from ..core.settings import settings
from ..core.text import brief
from ..system.secrets import redact_ids
from . import endpoint

T = TypeVar("T")
Retry = Literal["never", "soon", "patiently"]
VIA = "x-kimi-nb-via"  # The transport's note of who really answered.
MAX_RETRIES = 2
RETRY_SECONDS = 0.5

_RESET = "Take back the last change with %kimi undo, or start again with %kimi reset."
_TOO_LONG = "The conversation is too long: attach less, or use %kimi undo or %kimi reset."
_MEND_TOOL = "Mend that tool, or remove it with %kimi tools --remove NAME."
# The first phrase found in the error's type or message decides.
_ADVICE: list[tuple[str, str, Retry]] = [
    ("TPD", "The daily limit is used up. It resets tomorrow; a top-up raises it.", "never"),
    ("exceeded_current_quota", "Top up the account, or use %kimi offline.", "never"),
    ("insufficient balance", "Top up the account, or use %kimi offline.", "never"),
    ("token limit", _TOO_LONG, "never"),
    ("token length", _TOO_LONG, "never"),
    ("context size", _TOO_LONG, "never"),
    ("content_filter", "Reword the prompt, or take back the turn behind it: %kimi undo.", "never"),
    ("tool_call_id", _RESET, "never"),
    ("must not be empty", _RESET, "never"),
    ("reasoning_content is missing", _RESET, "never"),
    ("tool_choice", "Leave out --tool-choice for this model.", "never"),
    ("function name", _MEND_TOOL, "never"),
    ("is duplicated", _MEND_TOOL, "never"),
    ("json schema", _MEND_TOOL, "never"),
    ("Not found the model", "Check the model id; K3.1 Pro unlocks after a $1 top-up.", "never"),
    ("IP is not allowed", "Allow this address in Moonshot's console, or change network.", "never"),
    ("engine_overloaded", "Try again later.", "patiently"),
    ("rate_limit", "Try again later, or raise KimiMagics.max_wait.", "patiently"),
]


class Failure(KimiError):
    def __init__(self, message: str, retry: Retry, wait: float = 0) -> None:
        super().__init__(redact_ids(message))
        self.retry, self.wait = retry, wait


class BrokenStream(Failure):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Check the connection, and try again.", "soon")


class Refusal(Failure):
    """An HTTP error, whose body has been read."""

    def __init__(self, response: httpx2.Response) -> None:
        self.response = response
        status, where = response.status_code, response.headers[VIA]
        try:
            kind, said = _error_parts(from_json(response.content))
        except ValueError:
            kind, said = "", "a page that is not from the API, perhaps a proxy's"
        advice, retry = _advice(kind, said) or _advice_by_status(status)
        asked = response.headers.get("retry-after", "")
        wait = float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else 0
        if per_minute := re.search(r"RPM: ?([1-9]\d*)", said):  # Its "1 seconds" is too short.
            wait = max(wait, 60 / int(per_minute[1]))
        super().__init__(f"{where} answered {status}: {said.rstrip('.')}. {advice}", retry, wait)


def _error_parts(body: Any) -> tuple[str, str]:
    error = body.get("error", body) if isinstance(body, dict) else body
    if not isinstance(error, dict):
        error = {"message": error}
    return str(error.get("type", "")), brief(redact_ids(str(error.get("message", error))), 300)


def _advice(kind: str, said: str) -> tuple[str, Retry] | None:
    return next(((a, retry) for phrase, a, retry in _ADVICE if phrase in f"{kind} {said}"), None)


def _advice_by_status(status: int) -> tuple[str, Retry]:
    if status == 401 and not endpoint.takes_key(endpoint.base_url()):
        return "No key was sent: to send yours there, name it in MOONSHOT_BASE_URL.", "never"
    if status == 401:
        return (
            "Check the key. It works only in the region that issued it: set MOONSHOT_BASE_URL "
            f"to {' or '.join(endpoint.REGIONS)}.",
            "never",
        )
    if status == 429:
        return "Try again later, or raise KimiMagics.max_wait.", "patiently"
    if status == 400:
        return "Change what it names, or take back the last turn with %kimi undo.", "never"
    if status >= 500 or status == 408:
        return "Try again in a moment.", "soon"
    return "Check base_url and your proxy; %kimi check tests the set-up.", "never"


def error_in_stream(chunk: Any) -> Failure:
    kind, said = _error_parts(chunk)
    advice, retry = _advice(kind, said) or ("Try again in a moment.", "soon")
    return Failure(f"The reply broke off with an error: {said.rstrip('.')}. {advice}", retry)


def unreachable(error: BaseException) -> Failure:
    where = endpoint.shown(endpoint.base_url())
    if isinstance(error, httpx2.ReadTimeout):
        return Failure(
            f"{where} sent nothing for {settings.stall_timeout:g} s. "
            "Try again, or raise KimiMagics.stall_timeout.",
            "soon",
        )
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return Failure(
            f"Cannot reach {where} ({brief(str(error))}). "
            "Check the network and base_url, or use %kimi offline.",
            "soon",
        )
    return BrokenStream(f"The connection to {where} was cut.")


def persist(attempt: Callable[[], T], pause: Callable[[str, float], None]) -> T:
    """Retry faults twice, and wait out rate limits for up to `max_wait`."""
    faults, limits, waited = 0, 0, 0.0
    while True:
        try:
            return attempt()
        except Failure as failure:
            if failure.retry == "soon" and faults < MAX_RETRIES:
                faults += 1
                reason, seconds = "The request failed.", RETRY_SECONDS * faults
            elif failure.retry == "patiently" and waited + failure.wait < settings.max_wait:
                limits += 1
                # Jitter keeps a class on one key from coming back all at once.
                backoff = RETRY_SECONDS * 2 ** min(limits, 5) * random.uniform(0.5, 1.5)
                reason = "The service is busy, or the rate limit is reached."
                seconds = min(failure.wait + backoff, settings.max_wait - waited)
                waited += seconds
            else:
                raise
        pause(reason, seconds)
