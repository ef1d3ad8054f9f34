"""The keys and other secrets that this process knows, and the doors that remove them.

They are the process's, so that one Kimi's key cannot leave through another.
"""

import json
import os
import re
import sys
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from ..core.secret_names import is_distinctive, is_secret, kind_of
from ..core.secret_text import without_secrets
from ..core.text import CUT_MARK, KEY_REMOVED, SECRET_REMOVED, without_controls

_MIN_SECRET_LENGTH = 8  # A placeholder such as "x" would match ordinary text.
_PLACEHOLDERS = ("anything", "lm-studio", "not-needed", "placeholder", "sk-no-key-required")
_MIN_CUT_LENGTH = 6
_IDS = re.compile(r"\b(?:org|ak|proj|sk)-[\w-]{6,}")

_ADDRESS_NAME = re.compile("(?i)url|uri|dsn|proxy")
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/:@]*:([^/]+)@")

_keys: set[str] = set()
_others: set[str] = set()


def admit(text: str) -> str:
    """The door into a conversation: no secret, and valid UTF-8 (file names may not be)."""
    return _admitted(text, _present_secrets()) if text else text


def admit_json(value: Any) -> Any:
    """`admit` for each string in it."""
    secrets = _present_secrets()

    def walk(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: walk(item) for key, item in node.items()}
        if isinstance(node, list):
            return list(map(walk, node))
        is_long = isinstance(node, str) and len(node) > _MIN_CUT_LENGTH
        return _admitted(node, secrets) if is_long else node

    return walk(value)


def _admitted(text: str, secrets: set[str]) -> str:
    text = redact(text.encode(errors="replace").decode())
    forms = {form for secret in secrets if is_distinctive(secret) for form in _spellings(secret)}
    return without_secrets(_without(forms, text, SECRET_REMOVED), secrets)


def note_setting(name: str, value: object) -> bool:
    """If this is a secret, remove it from now on, and say so."""
    reveal = getattr(value, "get_secret_value", None)
    plain = reveal() if reveal else value
    text = plain.decode(errors="replace") if isinstance(plain, bytes) else plain
    if not isinstance(text, str) or not text:
        return False
    _others.update(_secrets_in(name, text))
    if reveal:
        _others.add(text)
    return text.strip() in _others and (bool(reveal) or is_secret(name, text))


def _present_secrets() -> set[str]:
    """Looked up each time, since a cell can set one at any moment."""
    names = [n for n in os.environ if kind_of(n, True) != "plain" or _ADDRESS_NAME.search(n)]
    settings = [(name, os.environ.get(name, "")) for name in names]
    variables = list(getattr(sys.modules.get("__main__"), "__dict__", {}).items())
    settings += [(n, v) for n, v in variables if type(v) is str and kind_of(n, False) != "plain"]
    found = {secret for name, value in settings for secret in _secrets_in(name, value)}
    return (found | _others) - _keys


def _secrets_in(name: str, value: str) -> Iterator[str]:
    value = value.strip()
    if is_secret(name, value):
        yield value
        if re.match("(?i)bearer |basic ", value):
            yield value.split()[-1]
    if (found := _PASSWORD_IN_ADDRESS.search(value)) and is_secret("password", found[1]):
        yield from (found[1], unquote(found[1]))


@lru_cache(256)
def _spellings(secret: str) -> set[str]:
    """As it is, in a URL, in JSON and in a repr."""
    plain = secret.encode(errors="replace").decode()
    in_urls = (quote(plain), quote(plain, safe=""), quote_plus(plain))
    in_json = (json.dumps(plain, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False))
    return {plain, *in_urls, *in_json, repr(plain)[1:-1]}


def printable(text: str) -> str:
    """The door onto the page: no key, and no control that could drive a terminal."""
    return without_controls(redact(text))


def remember(key: str) -> str:
    """The key without the spaces and quotes that pasting adds."""
    key = key.strip().strip("\"'")
    if len(key) >= _MIN_SECRET_LENGTH and key.lower() not in _PLACEHOLDERS:
        _keys.add(key)
    return key


def environment_key() -> str:
    return remember(os.environ.get("MOONSHOT_API_KEY", ""))


def redact(text: str) -> str:
    """Remove every key, and what is left of one where the text was shortened."""
    environment_key()
    return _without(tuple(_keys), text, KEY_REMOVED)


def _without(secrets: Collection[str], text: str, mark: str) -> str:
    present = [secret for secret in secrets if secret[:_MIN_CUT_LENGTH] in text]
    for secret in sorted(present, key=len, reverse=True):
        text = text.replace(secret, mark)
    if not present:
        return text
    pieces = re.split(f"(?={CUT_MARK})", text)
    for index, piece in enumerate(pieces[:-1]):
        if (length := _unfinished(present, piece)) >= _MIN_CUT_LENGTH:
            pieces[index] = piece[:-length] + mark
    return "".join(pieces)


def _unfinished(secrets: Collection[str], text: str) -> int:
    lengths = (
        n for s in secrets for n in range(1, min(len(s), len(text) + 1)) if text.endswith(s[:n])
    )
    return max(lengths, default=0)


def unfinished_key(text: str) -> int:
    """How many characters at the end of `text` are the start of a key."""
    return _unfinished(tuple(_keys), text)


def redact_ids(text: str) -> str:
    """Also remove the account and key ids that the service puts in its errors."""
    return _IDS.sub("[id removed]", redact(text))
