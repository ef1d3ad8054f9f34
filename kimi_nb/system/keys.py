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
    """Libraries shorten text with three dots, and some keep its end."""
    ends = {secret: (secret[:_MIN_CUT_LENGTH], secret[-_MIN_CUT_LENGTH:]) for secret in secrets}
    present = [secret for secret, (start, end) in ends.items() if start in text or end in text]
    if not present:
        return text
    for secret in sorted(present, key=len, reverse=True):
        text = text.replace(secret, mark)
    pieces = re.split(rf"({CUT_MARK}|\.\.\.)", text)
    backwards = [secret[::-1] for secret in present]
    for cut in range(1, len(pieces), 2):
        if (length := _unfinished(present, pieces[cut - 1])) >= _MIN_CUT_LENGTH:
            pieces[cut - 1] = pieces[cut - 1][:-length] + mark
        if (length := _unfinished(backwards, pieces[cut + 1][::-1])) >= _MIN_CUT_LENGTH:
            pieces[cut + 1] = mark + pieces[cut + 1][length:]
    return "".join(pieces)


def _unfinished(secrets: Collection[str], text: str) -> int:
    starts = (secret[:length] for secret in secrets for length in range(1, len(secret)))
    return max((len(start) for start in starts if text.endswith(start)), default=0)


def unfinished_key(text: str) -> int:
    """How many characters at the end of `text` are the start of a key."""
    return _unfinished(tuple(_keys), text)


def redact_ids(text: str) -> str:
    """Also remove the account and key ids that the service puts in its errors."""
    return _IDS.sub("[id removed]", redact(text))
