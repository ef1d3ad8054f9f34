"""Pages, from a reply of search or fetch in which any field may be missing or odd."""

import math
from dataclasses import dataclass

from ..core.addresses import web_host
from ..core.messages import Json
from ..core.text import brief, shorten

_MAX_RESULTS = 20
_BEST_CHUNKS = 3
_RESULT_CHARS = 4000  # So that one long result does not crowd out the rest.
_TITLE_CHARS = 300


@dataclass(frozen=True)
class Page:
    """What is missing is ""."""

    url: str
    title: str
    date: str
    text: str  # A result's snippet and best chunks, or a fetched page's Markdown.


def results_in(reply: Json) -> list[Page]:
    by_url: dict[str, Json] = {}
    for result in _objects(reply, "search_results"):
        if _is_web_address(url := _text(result, "url")):
            by_url.setdefault(url, result)
    results = list(by_url.items())[:_MAX_RESULTS]
    return [_page(url, result, _excerpts(result)) for url, result in results]


def page_in(reply: Json, asked: str) -> Page:
    url = _text(reply, "url")
    return _page(url if _is_web_address(url) else asked, reply, _text(reply, "markdown"))


def _page(url: str, fields: Json, text: str) -> Page:
    title, date = brief(_text(fields, "title"), _TITLE_CHARS), brief(_text(fields, "date"))
    return Page(url, title, date, text)


def _excerpts(result: Json) -> str:
    snippet = _text(result, "snippet")
    chunks = sorted(_objects(result, "chunks"), key=_score, reverse=True)
    kept = [snippet] if snippet else []
    for text in (_text(chunk, "text") for chunk in chunks):
        if len(kept) - (snippet in kept) == _BEST_CHUNKS:
            break
        if _gist(text) and not any(_gist(text) in _gist(other) for other in kept):
            kept = [*(other for other in kept if _gist(other) not in _gist(text)), text]
    return shorten("\n\n".join(kept), _RESULT_CHARS)


def _gist(text: str) -> str:
    """A snippet is often a piece of a chunk, with other spacing and dots where it was cut."""
    return " ".join(text.split()).strip(".… ")


def _score(chunk: Json) -> float:
    score = chunk.get("score")
    return score if isinstance(score, int | float) and abs(score) < math.inf else -math.inf


def _objects(holder: Json, name: str) -> list[Json]:
    items = holder.get(name)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _text(holder: Json, name: str) -> str:
    value = holder.get(name)
    return value.strip() if isinstance(value, str) else ""


def _is_web_address(url: str) -> bool:
    return bool(web_host(url)) and url.isprintable()
