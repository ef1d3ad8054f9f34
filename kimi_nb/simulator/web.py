"""Search and fetch, offline: samples that say what they are, and Moonshot's refusals."""

import re
from contextlib import suppress
from datetime import date
from urllib.parse import SplitResult, unquote, urlsplit

from ..catalogue import Speaker
from ..core.messages import Json
from ..core.text import CHINESE, brief, digest, language_of
from ..service.web_api import SEARCH, WebEndpoint, object_in
from .protocol import Refused
from .shapes import shape_fault

_SITE = "example.org"
_DATES = (date(2026, 3, 1), date(2026, 2, 1), date(2026, 1, 1))  # One sample for each.
_BODY = {
    "text_query?": str,
    "limit?": int,
    "timeout_seconds?": int,
    "sites?": [str],
    "time_window?": {"start?": str, "end?": str},
}


def respond(endpoint: WebEndpoint, content: bytes) -> Json:
    body = object_in(content)
    is_object = body or b"".join(content.split()) == b"{}"
    if not is_object or shape_fault(body, _BODY if endpoint is SEARCH else {"url?": str}):
        raise _invalid("invalid request body")
    return _search(body) if endpoint is SEARCH else _fetch(body.get("url") or "")


def _search(body: Json) -> Json:
    _check_search(body)
    start, end = _window(body.get("time_window") or {})
    is_on_site = _SITE in (body.get("sites") or [_SITE])
    days = [day for day in _DATES if start <= day <= end and is_on_site]
    results = [_result(body["text_query"], day) for day in days]
    return {"search_results": results[: body.get("limit")]}


def _result(query: str, day: date) -> Json:
    say, number = language_of(query), _DATES.index(day) + 1
    chunk = say("With an API key, passages of a real page would stand here.")
    return {
        "authority": "",
        "date": day.isoformat(),
        "icon": "",
        "mime": "text/html",
        "site_name": say("The simulator's samples"),
        "snippet": _label(say),
        "title": say("Sample result {number} for “{query}”", number=number, query=brief(query)),
        "url": f"{_address(query, say)}-{number}",
        "chunks": [{"text": chunk, "score": 1 / number}],
    }


def _fetch(url: str) -> Json:
    parts = _checked_address(url)
    is_chinese = parts.path.startswith("/zh/") or CHINESE.search(unquote(url))
    say = Speaker("zh" if is_chinese else "en")
    title = say("Sample page")
    stands_in = say(
        "Nothing was fetched. With an API key, the text of `{url}` would stand here.",
        url=brief(url.replace("`", "%60"), 200),
    )
    return {
        # Made-up text must never be cited under a real site's address.
        "url": url if parts.hostname == _SITE else _address(url, say),
        "title": title,
        "markdown": f"# {title}\n\n{_label(say)}\n\n{stands_in}",
    }


def _label(say: Speaker) -> str:
    return say("This is a made-up sample from the simulator. It is not from the web.")


def _address(subject: str, say: Speaker) -> str:
    return f"https://{_SITE}/{say.language}/sample-{digest(subject)[:6]}"


def _check_search(body: Json) -> None:
    sites = body.get("sites") or []
    if not (body.get("text_query") or "").strip():
        raise _invalid("text_query is required")
    if body.get("timeout_seconds") not in (None, *range(1, 61)):
        raise _invalid("timeout_seconds must be less than or equal to 60")
    if body.get("limit") not in (None, *range(1, 21)):
        raise _invalid("limit must be between 1 and 20")
    if len(sites) > 5:
        raise _invalid("sites must contain at most 5 entries")
    if not all(re.fullmatch(r"[^\s()]+", site) for site in sites):
        raise _invalid("site must not contain whitespace or parentheses")


def _window(window: Json) -> tuple[date, date]:
    start, end = _first_day(window, "start") or date.min, _first_day(window, "end") or date.max
    if start > end:
        raise _invalid("time_window.start must not be after time_window.end")
    return start, end


def _first_day(window: Json, name: str) -> date | None:
    if not (text := window.get(name)):
        return None
    if re.fullmatch(r"[0-9]{4}(-[0-9]{2}){0,2}", text):
        with suppress(ValueError):
            return date.fromisoformat(f"{text}-01-01"[:10])
    raise _invalid(f"time_window.{name} is invalid, expect YYYY / YYYY-MM / YYYY-MM-DD")


def _checked_address(url: str) -> SplitResult:
    if not url.lower().startswith(("http:", "https:")):
        raise _invalid_url("only http and https are supported")
    with suppress(ValueError):
        if (parts := urlsplit(url)).hostname:
            return parts
    raise _invalid_url("missing host")


def _invalid(message: str) -> Refused:
    return Refused(message, kind="invalid_request")


def _invalid_url(cause: str) -> Refused:
    return Refused(f"The provided URL is invalid: {cause}", kind="invalid_url")
