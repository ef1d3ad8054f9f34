"""The API key: where it comes from, and keeping it out of everything else."""

import os
import re

_MIN_SECRET_LENGTH = 8  # A placeholder such as "x" would match ordinary text.
_IDS = re.compile(r"\b(?:org|ak|proj|sk)-[\w-]{6,}")

_entered = ""
_seen: set[str] = set()


def enter(key: str) -> None:
    global _entered
    _entered = key


def tidy(key: str) -> str:
    return key.strip().strip("\"'")


def current() -> str:
    keys = (_entered, tidy(os.environ.get("MOONSHOT_API_KEY", "")))
    _seen.update(key for key in keys if len(key) >= _MIN_SECRET_LENGTH)
    return keys[0] or keys[1]


def origin() -> str:
    return "%kimi login" if _entered else "MOONSHOT_API_KEY" if current() else "none"


def redact(text: str) -> str:
    """Remove every key that this process has used."""
    current()
    for key in tuple(_seen):
        text = text.replace(key, "[API key removed]")
    return text


def unfinished_key(text: str) -> int:
    """How many characters at the end of `text` are the start of a key."""
    starts = (key[:length] for key in tuple(_seen) for length in range(1, len(key)))
    return max((len(start) for start in starts if text.endswith(start)), default=0)


def redact_ids(text: str) -> str:
    """Also remove the account and key ids that the service puts in its errors."""
    return _IDS.sub("[id removed]", redact(text))
