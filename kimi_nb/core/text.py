"""Small helpers for text that came from a user, a model or a tool."""

import json
import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from hashlib import sha256
from typing import Any

from ..catalogue import Speaker, tr

KEY_REMOVED = "[API key removed]"
SECRET_REMOVED = "[secret removed]"
CUT_MARK = r"…|(?:\n|\\n)\[Shortened"  # What `brief` and `shorten` leave, in a repr too.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_CODE_BLOCK = re.compile(r"(?s)```.*?(?:```|\Z)")
CHINESE = re.compile("[\u4e00-\u9fff]")


def without_controls(text: str) -> str:
    """Without what could drive a terminal or reorder a line."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def lost_a_secret(text: str) -> bool:
    return SECRET_REMOVED in text or KEY_REMOVED in text


def rejoined(text: str) -> str:
    """With surrogate pairs that JSON chunks had split made whole."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def brief(text: str, limit: int = 80) -> str:
    """One short line."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def shorten(text: str, limit: int, length: int = 0) -> str:
    """`length` is that of the whole, if `text` is only its start."""
    length = length or len(text)
    if length <= limit:
        return text
    return f"{text[:limit]}\n[Shortened: the first {limit:,} of {length:,} characters.]"


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that `text` cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def as_object(text: str) -> dict[str, Any]:
    """The JSON object in `text`, or an empty one if it holds anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def is_object(text: str) -> bool:
    return bool(as_object(text)) or "".join(text.split()) == "{}"


def digest(text: str) -> str:
    """Enough to tell whether two texts are the same."""
    return sha256(text.encode(errors="replace")).hexdigest()[:16]


def bare_name(name: str) -> str:
    """Xi'an, Xī’ān and xian are one name."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", name))).casefold()


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sentences(*parts: str) -> str:
    """Those that are not empty, with a space between, which Chinese punctuation does not take."""
    text = ""
    for part in filter(None, parts):
        text += part if not text or text.endswith(tuple("。：！？）")) else f" {part}"
    return text


def width_of(text: str) -> int:
    """In columns, of which a Chinese character takes two."""
    return sum(1 + (unicodedata.east_asian_width(each) in ("W", "F")) for each in text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def suggestion(word: str, known: Iterable[str]) -> str:
    """To follow a sentence."""
    close = get_close_matches(word, list(known), n=1)
    return tr(" Did you mean {name}?", name=close[0]) if close else ""


def language_of(text: str) -> Speaker:
    sample = _CODE_BLOCK.sub("", text[:500])
    is_chinese = len(CHINESE.findall(sample)) > len(re.findall("[A-Za-z]+", sample))
    return Speaker("zh" if is_chinese else "en")
