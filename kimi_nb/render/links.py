"""Bare URLs, and references to them. A definition stays on the card, as the line that it is."""

import re
from collections.abc import Iterable

from markdown_it.rules_inline import StateInline

_LETTER = r"A-Za-z0-9\u00c0-\u052f"
_HAN = r"[^\W\x00-\u052f]"  # Or another script. Its own range is slow to compile.
_URL = re.compile(
    rf"""(?:https?://|(?<![A-Za-z0-9.@/])www\.) [A-Za-z0-9]
    (?: (?<=/wiki/|/item/) (?:[\w·]|\(\w+\))++  # Chinese text ends a URL, except as an entry,
      | (?<=[=\#]) {_HAN}++                     # a value,
      | (?<=/) {_HAN}[\w-]*+ (?=/|\.[a-z])      # or the name of a folder or file.
      | [{_LETTER}._~:/?\#@!$&+=%'-]
      | [,;] (?!https?://)
      | \( [{_LETTER}._,%+'-]*+ \)
      | \[ [a-z]*+ \] (?==)
    )*+""",
    re.VERBOSE,
)
_PUNCTUATION = ".,:;!?'_~"
_LABEL = r"\[([^\[\]\n]{1,200})\]"
_DEFINITION = re.compile(rf"^ *{_LABEL}[:：]\s*<?((?:https?://|mailto:)[^\s<>]+)", re.MULTILINE)
_REFERENCE = re.compile(rf"{_LABEL}(?:{_LABEL}|\[\])?")
_SPARE_CHARS = 20_000


class Sources:
    """The URLs that an answer defines. Each use repeats one, so the uses have an allowance."""

    def __init__(self, paragraphs: Iterable[str], size: int) -> None:
        self._allowance = _SPARE_CHARS + 2 * size
        self._urls: dict[str, str] = {}
        for paragraph in paragraphs:
            if "[" in paragraph:
                for label, rest in _DEFINITION.findall(paragraph):
                    self._urls.setdefault(label.casefold(), _url_at(rest, 0, len(rest)) or rest)

    def __contains__(self, label: str) -> bool:
        return label.casefold() in self._urls

    def take(self, label: str) -> str:
        """Empty if there is no such URL, or it is past the allowance."""
        url = self._urls.get(label.casefold(), "")
        if len(url) > self._allowance:
            return ""
        self._allowance -= len(url)
        return url


def _url_at(text: str, start: int, end: int) -> str:
    match = _URL.match(text, start, end)
    return match[0].rstrip(_PUNCTUATION) if match else ""


def _open_link(state: StateInline, url: str) -> None:
    state.push("link_open", "a", 1).attrs = {"href": state.md.normalizeLink(url)}


def bare_url(state: StateInline, silent: bool) -> bool:
    url = "" if silent or state.linkLevel else _url_at(state.src, state.pos, state.posMax)
    if url:
        _open_link(state, url if url.startswith("http") else f"https://{url}")
        state.pending = url
        state.push("link_close", "a", -1)
        state.pos += len(url)
    return bool(url)


def reference(state: StateInline, silent: bool) -> bool:
    """`[words][1]` links its words. `[1]` keeps its brackets, and `[1][2]` is two citations."""
    match = _REFERENCE.match(state.src, state.pos, state.posMax)
    if silent or state.linkLevel or not match or _DEFINITION.match(state.src, state.pos):
        return False
    sources, (words, label) = state.env["sources"], match.groups()
    is_citation = not label or words.isdigit() or (words in sources and words != label)
    url = sources.take(words if is_citation else label)
    if not url:
        return False
    limit = state.posMax
    _open_link(state, url)
    state.pos, state.posMax = match.span(1)
    state.linkLevel += 1
    state.pending = "[" if is_citation else ""
    state.md.inline.tokenize(state)
    state.pending = "]" if is_citation else ""
    state.linkLevel -= 1
    state.push("link_close", "a", -1)
    state.pos, state.posMax = match.end(1) + 1 if is_citation and label else match.end(), limit
    return True
