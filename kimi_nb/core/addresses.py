"""Whether a web address was given, and not made up: one that is made up can carry data out."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote, urlsplit

from .builtin import WEB_SEARCH
from .turn import Turn

_ADDRESS = re.compile(r"(?i:https?://)(\S+?)/?")
_BEFORE = r"(?<![\w.@/:%~=&?#+-])(?i:https?://)?|(?i:https?://)"
_AFTER = r"/?(?![.,;:!?')]*[\w/%~=&#@+$-])"  # Punctuation may end the sentence.


def web_host(url: str) -> str:
    """Empty unless it is an http or https address."""
    try:
        host = urlsplit(url).hostname
    except ValueError:
        return ""
    return host if host and url.lower().startswith(("http://", "https://")) else ""


def texts_with_addresses(turns: Iterable[Turn]) -> list[str]:
    """What the user typed, and the address of each search result."""
    texts = []
    for turn in turns:
        if not (turn.untrusted or turn.summarises):
            found = (call for call in turn.calls if call.name == WEB_SEARCH)
            texts += [turn.prompt, *(source.url for call in found for source in call.sources)]
    return texts


def is_given(url: str, texts: Sequence[str]) -> bool:
    """Whole and unchanged, but for its scheme, a last slash, and the usual escapes of Chinese."""
    address = _ADDRESS.fullmatch(url)
    if not address or "." not in address[1]:
        return False
    forms = [address[1]]
    if quote(readable := unquote(address[1]), safe="/:?=&#@+,;()!'~") == address[1]:
        forms.append(readable)
    either = "|".join(map(re.escape, forms))
    whole = re.compile(f"(?:{_BEFORE})(?:{either}){_AFTER}", re.ASCII)
    return any(whole.search(text) for text in texts)
