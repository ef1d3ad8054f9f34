"""What went wrong with a request, as an error."""

import re
from collections.abc import Callable
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx2
from pydantic_core import from_json

from ..catalogue import chosen_speaker, tr
from ..core.errors import (
    NetworkError,
    ServiceError,
    StreamError,
    broken_stream,
)
from ..core.text import brief
from ..system.keys import redact_ids
from .endpoint import Endpoint
from .proxies import proxy_for
from .verdicts import CHECK_PROXY, Verdict, by_phrase, by_status
from .wire import REQUEST_ID, SIMULATED, VIA, seconds_until

Judge = Callable[[httpx2.Response, str, str, Endpoint], Verdict]  # With the error's type and text.


def _of_chat(response: httpx2.Response, kind: str, said: str, endpoint: Endpoint) -> Verdict:
    return by_phrase(kind, said) or by_status(response.status_code, endpoint, proxy_of(endpoint))


def from_response(
    response: httpx2.Response, endpoint: Endpoint, judge: Judge = _of_chat
) -> ServiceError:
    """For an HTTP error whose body has been read."""
    status = response.status_code
    try:
        kind, said = error_parts(from_json(response.content))
    except ValueError:
        kind = ""
        said = _foreign_page(endpoint) if response.content.strip() else tr("no reason was given")
    verdict = judge(response, kind, said, endpoint)
    wait = _seconds_asked(response.headers)
    if wait and verdict.retry == "soon":
        advice = tr("Try again in {seconds:,.0f} s.", seconds=wait)
        verdict = replace(verdict, advice=advice, retry="patiently")
    if per_minute := re.search(r"RPM: ?([1-9]\d*)", said):  # Its "1 seconds" is too short.
        wait = max(wait, 60 / int(per_minute[1]))
    error = verdict.error(
        answered(_who(response), status, said),
        verdict.advice,
        status=status,
        kind=kind,
        retry=verdict.retry,
        retry_after=wait,
        while_waiting=verdict.while_waiting,
    )
    error.add_request_id(response.headers.get(REQUEST_ID, ""))
    return error


def answered(who: str, status: int, said: str) -> str:
    return tr("{who} answered {status}: {said}.", who=who, status=status, said=said.rstrip("."))


def _who(response: httpx2.Response) -> str:
    return tr("The simulator") if SIMULATED in response.headers else response.headers[VIA]


def _foreign_page(endpoint: Endpoint) -> str:
    if proxy := proxy_of(endpoint):
        return tr("a page that is not from the API through {proxy}", proxy=proxy)
    return tr("a page that is not from the API, perhaps a proxy's")


def _seconds_asked(headers: httpx2.Headers) -> float:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    until = parsedate_tz(headers.get("retry-after", ""))
    return seconds_until(mktime_tz(until), headers) if until else 0


def from_chunk(chunk: Any) -> ServiceError:
    kind, said = error_parts(chunk)
    verdict = by_phrase(kind, said) or Verdict(StreamError, tr("Try again in a moment."), "soon")
    return verdict.error(
        tr("The reply broke off with an error: {said}.", said=said.rstrip(".")),
        verdict.advice,
        status=200,
        kind=kind,
        retry=verdict.retry,
        while_waiting=verdict.while_waiting,
    )


def from_connection(error: BaseException, endpoint: Endpoint) -> ServiceError:
    proxy, where = proxy_of(endpoint), endpoint.shown
    if proxy:
        where = tr("{address} through {proxy}", address=where, proxy=proxy)
    if isinstance(error, httpx2.ReadTimeout):
        return StreamError(
            tr(
                "{where} sent no text for {seconds:g} s.",
                where=where,
                seconds=endpoint.settings.stall_timeout,
            ),
            tr("Try again, or raise settings.stall_timeout."),
            retry="soon",
        )
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        advice = (
            tr(CHECK_PROXY) if proxy else tr("Check the network and base_url, or use offline().")
        )
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            advice = tr("If your network has a certificate of its own, name it in SSL_CERT_FILE.")
        return NetworkError(
            tr("Cannot reach {where} ({cause}).", where=where, cause=brief(redact_ids(str(error)))),
            advice,
            retry="soon",
        )
    return broken_stream(tr("The connection to {where} was cut.", where=where))


def not_the_api(response: httpx2.Response) -> ServiceError:
    return ServiceError(
        tr(
            "{who} answered with something that is not the API, perhaps a proxy's page.",
            who=_who(response),
        ),
        tr("Check base_url (it usually ends in /v1), or sign in to your network."),
        status=response.status_code,
    )


def error_parts(body: Any) -> tuple[str, str]:
    error = body.get("error") or body if isinstance(body, dict) else body
    if not isinstance(error, dict):
        error = {"message": error}
    kind, said = (
        redact_ids(str(part)) for part in (error.get("type", ""), error.get("message", error))
    )
    return brief(kind), brief(said, 300)


def proxy_of(endpoint: Endpoint) -> str:
    proxy = proxy_for(httpx2.URL(endpoint.url))
    return proxy.named(chosen_speaker()) if proxy else ""
