"""The two doors at which secrets are removed, and the secrets other than our own keys."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from ..core.secret_names import is_distinctive, is_secret, kind_of
from ..core.secret_text import without_secrets
from ..core.text import SECRET_REMOVED, without_controls
from .keys import redact, without

_LONGEST_SECRET = 10_000
_ADDRESS_NAME = re.compile("(?i)url|uri|dsn|proxy")
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/:@]*:(?!\d*[/?])(\S+)@")
_SETTINGS_NAME = re.compile("(?i)conf|cfg|setting|secret|cred|env|header|param|配置")
_SETTINGS_SIZE, _SETTINGS_DEPTH = 100, 3

_others: set[str] = set()


def admit(text: str) -> str:
    """The door into a conversation: no secret, and valid UTF-8 (file names may not be)."""
    return _admitted(text, _present_secrets()) if text else text


def admit_json(value: Any) -> Any:
    """`admit` for each string in it."""
    secrets, texts = _present_secrets(), list[str]()
    _with_texts(value, texts.append)
    whole = "\n".join(texts)
    if _admitted(whole, secrets) == whole:  # One look at all of them is far quicker.
        return value
    return _with_texts(value, lambda text: _admitted(text, secrets))


def _with_texts(node: Any, change: Callable[[str], object]) -> Any:
    if isinstance(node, dict):
        return {key: _with_texts(item, change) for key, item in node.items()}
    if isinstance(node, list):
        return [_with_texts(item, change) for item in node]
    return change(node) if isinstance(node, str) else node


def _admitted(text: str, secrets: set[str]) -> str:
    text = redact(text.encode(errors="replace").decode())
    forms = {form for secret in secrets if is_distinctive(secret) for form in _spellings(secret)}
    return without_secrets(without(forms, text, SECRET_REMOVED), secrets)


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
    found = {secret for name, value in settings for secret in _secrets_in(name, value)}
    return found | _others | set(_held_in(getattr(sys.modules.get("__main__"), "__dict__", {})))


def note_attributes(owner: object) -> None:
    """Those of the object that a tool is a method of."""
    _others.update(_held_in(getattr(owner, "__dict__", {})))


def _held_in(variables: Mapping[Any, Any], depth: int = 0) -> Iterator[str]:
    """Among these, and in those of them that are dicts of settings."""
    for name, value in list(variables.items()):
        if type(name) is not str:
            continue
        if type(value) is str and is_secret(name, value, is_setting=False):
            yield from _secrets_in(name, value)
        is_small = type(value) is dict and len(value) <= _SETTINGS_SIZE and depth < _SETTINGS_DEPTH
        if is_small and (depth or _SETTINGS_NAME.search(name)):
            yield from _held_in(value, depth + 1)


def _secrets_in(name: str, value: str) -> Iterator[str]:
    if len(value) > _LONGEST_SECRET:
        return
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
