"""Every API key that this process has used, so that one Kimi's cannot leave through another."""

import os
import re
from collections.abc import Collection

from ..core.text import CUT_MARK, KEY_REMOVED

_MIN_SECRET_LENGTH = 8  # A placeholder such as "x" would match ordinary text.
_PLACEHOLDERS = ("anything", "lm-studio", "not-needed", "placeholder", "sk-no-key-required")
_MIN_CUT_LENGTH = 6
_IDS = re.compile(r"\b(?:org|ak|proj|sk)-[\w-]{6,}")


_keys: set[str] = set()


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
    return without(tuple(_keys), text, KEY_REMOVED)


def without(secrets: Collection[str], text: str, mark: str) -> str:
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
