"""What went wrong with a search or a fetch. The model reads this as the tool's result."""

import httpx2

from ..catalogue import later, tr
from ..core.errors import RefusalError, ServiceError
from . import failures
from .endpoint import REGIONS, Endpoint
from .verdicts import Verdict, by_phrase, by_status
from .web_api import is_lasting_refusal, object_in
from .wire import REQUEST_ID, SIMULATED

NO_TEXT = later("The page may not exist, or may need a login or a browser. Use another source.")
_ADVICE = {
    "invalid_url": later("Give a whole address that starts with http:// or https://."),
    "security_risk": later("This address is blocked. Use another source."),
    "markdown_not_found": NO_TEXT,
}


def from_response(response: httpx2.Response, endpoint: Endpoint) -> ServiceError:
    if is_lasting_refusal(response.status_code, object_in(response.content)):
        return _lasting(response)
    return failures.from_response(response, endpoint, _verdict)


def _lasting(response: httpx2.Response) -> ServiceError:
    """With no host or request id in its text, which a replay must give again word for word."""
    kind, said = failures.error_parts(object_in(response.content))
    who = tr("The simulator") if SIMULATED in response.headers else tr("The service")
    error = RefusalError(
        failures.answered(who, response.status_code, said),
        tr(_ADVICE[kind]) if kind in _ADVICE else tr("Change the query or the address."),
        status=response.status_code,
        kind=kind,
    )
    error.request_id = response.headers.get(REQUEST_ID, "")
    return error


def _verdict(response: httpx2.Response, kind: str, said: str, endpoint: Endpoint) -> Verdict:
    status = response.status_code
    if status in (403, 429) and (of_the_account := by_phrase(kind, said)):
        return of_the_account
    if status == 403 and not response.content.strip():
        return Verdict(
            RefusalError, tr("The account may be inactive or suspended: see Moonshot's console.")
        )
    if status in (401, 402, 407, 408, 429) or (status >= 500 and status != 501):
        return by_status(status, endpoint, failures.proxy_of(endpoint))
    return Verdict(RefusalError, _needs_moonshot())


def not_the_api(response: httpx2.Response) -> ServiceError:
    error = failures.not_the_api(response)
    error.advice = _needs_moonshot()
    return error


def _needs_moonshot() -> str:
    return tr(
        "Web search and fetch need Moonshot's own API, at {world} or {china}. Check base_url and "
        "your proxy.",
        world=REGIONS[0],
        china=REGIONS[1],
    )
