"""Every key that this process has used, and the two doors at which they are removed.

The list is the process's, so that one Kimi's key cannot leave through another.
"""

import os
import re

from ..core.text import CUT_MARK, KEY_REMOVED, without_controls

_MIN_SECRET_LENGTH = 8  # A placeholder such as "x" would match ordinary text.
_PLACEHOLDERS = ("anything", "lm-studio", "not-needed", "placeholder", "sk-no-key-required")
_MIN_CUT_LENGTH = 6
_IDS = re.compile(r"\b(?:org|ak|proj|sk)-[\w-]{6,}")

_keys: set[str] = set()


def admit(text: str) -> str:
    """The door into a conversation: no key, and valid UTF-8 (file names may not be)."""
    return redact(text).encode(errors="replace").decode()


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
    present = [key for key in tuple(_keys) if key[:_MIN_CUT_LENGTH] in text]
    for key in sorted(present, key=len, reverse=True):
        text = text.replace(key, KEY_REMOVED)
    for key in present:
        starts = (re.escape(key[:length]) for length in range(_MIN_CUT_LENGTH, len(key)))
        text = re.sub(f"(?:{'|'.join(starts)})(?={CUT_MARK})", KEY_REMOVED, text)
    return text


def unfinished_key(text: str) -> int:
    """How many characters at the end of `text` are the start of a key."""
    starts = (key[:length] for key in tuple(_keys) for length in range(1, len(key)))
    return max((len(start) for start in starts if text.endswith(start)), default=0)


def redact_ids(text: str) -> str:
    """Also remove the account and key ids that the service puts in its errors."""
    return _IDS.sub("[id removed]", redact(text))
