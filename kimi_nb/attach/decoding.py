"""A file's bytes as text, with a word on how they were read."""

import re
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from ..catalogue import tr
from ..core.errors import KimiError

_UNICODE = {
    "ascii": "UTF-8",
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16",
    "utf-16-be": "UTF-16",
    "utf-32": "UTF-32",
    "utf-32-le": "UTF-32",
    "utf-32-be": "UTF-32",
}
_LEGACY = {
    "gb18030": "GBK",
    "big5hkscs": "Big5",
    "cp932": "Shift-JIS",
    "euc_jis_2004": "EUC-JP",
    "iso2022_jp_2": "ISO-2022-JP",
    "cp949": "EUC-KR",
    "koi8-r": "KOI8-R",
    "cp866": "DOS-866",
    **{f"cp{page}": f"Windows-{page}" for page in (874, *range(1250, 1259))},
}
_NAMES = _UNICODE | _LEGACY
# A few words fit many encodings, and chardet does not know which of them our users save in.
_WEIGHTS = {"gb18030": 2, "big5hkscs": 2, "cp1252": 1.8}
_WEIGHTS_IF_SCANT = {"gb18030": 6, "big5hkscs": 4, "cp1252": 3, "cp1257": 0.4}
_CERTAIN = 0.95  # chardet's confidence in what a file declares.
_CLOSE = 0.75  # An encoding with this share of the chosen one's score casts doubt on it.
_POOR = 0.02  # Below this score, the text is like no language that chardet knows.
_ENOUGH_BYTES = 8  # Of non-ASCII text. With fewer, even a clear winner is often wrong.
_ENOUGH_IF_UNCOMMON = 32  # A few Chinese names can pass for Korean or Japanese.
# chardet takes a log for binary if it has many bells, backspaces or colour codes.
_WITHOUT_TERMINAL_CONTROLS = bytes.maketrans(b"\a\b\x1a\x1b", b"    ")
_ISO_2022_ESCAPE = b"\x1b$B"
# Digits are part of a word only within a four-byte character of GBK.
_WORD = re.compile(rb"(?:(?:[\x81-\xfe][0-9]){2}|[@-~\x80-\xff])++")
_PUNCTUATION = bytes(range(ord("0"))) + b":;<=>?"  # It is in no word.
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_ASCII = bytes(range(128))


@dataclass(frozen=True)
class Decoded:
    text: str
    note: str  # Empty for UTF-8.


def decode(data: bytes, path: Path) -> Decoded:
    import chardet

    found = chardet.detect(
        data if _ISO_2022_ESCAPE in data else data.translate(_WITHOUT_TERMINAL_CONTROLS),
        max_bytes=len(data) + 1,
        include_encodings=_NAMES,
        compat_names=False,
    )
    encoding, sure = found["encoding"], True
    if encoding is None:
        raise KimiError(
            tr(
                "{path} is not text, PDF, xlsx, docx, or an image in PNG, JPEG, GIF or WebP. "
                "Save it as one of those, or load it in Python and attach the variable.",
                path=path,
            )
        )
    if encoding in _LEGACY and found["confidence"] != _CERTAIN:
        encoding, sure = _likeliest(data, path)
    name = _NAMES[encoding]
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise KimiError(
            tr(
                "{path} looks like {encoding}, but line {line:,} is cut short or in another "
                "encoding. Mend that line, and save the file as UTF-8.",
                path=path,
                encoding=name,
                line=line,
            )
        ) from None
    if not sure:
        return Decoded(text, f"guessed as {name}; save it as UTF-8 to be sure")
    return Decoded(text, "" if name == "UTF-8" else f"read as {name}")


def _likeliest(data: bytes, path: Path) -> tuple[str, bool]:
    """The encoding of text that does not declare one, and whether it is beyond doubt."""
    import chardet

    # The search for words is slow, so it is spared what is plain or repeated.
    pieces = dict.fromkeys(filterfalse(bytes.isascii, data.translate(_TO_SPACES).split()))
    # chardet scores only the first 16 kB, where code or numbers would drown out a Chinese comment.
    words = [word for word in dict.fromkeys(_WORD.findall(b" ".join(pieces))) if not word.isascii()]
    evidence = b"\n".join(words) + b"\n"
    if _is_mostly_utf8(evidence):
        return "utf-8", True
    ranking = chardet.detect_all(
        evidence,
        ignore_threshold=True,
        max_bytes=len(evidence),
        include_encodings=_LEGACY,
        compat_names=False,
    )
    scores = {each["encoding"]: each["confidence"] for each in ranking if each["encoding"]}
    amount = len(evidence.translate(None, _ASCII))
    scant = amount < _ENOUGH_BYTES
    weights = _WEIGHTS_IF_SCANT if scant else _WEIGHTS
    best = max(scores, key=lambda each: scores[each] * weights.get(each, 1), default="cp1252")
    poor = scores.get(best, 0) < _POOR
    if poor and best not in _WEIGHTS:
        if scant:  # A pound sign or a dash is in no language.
            return "cp1252", False
        raise KimiError(
            tr(
                "The encoding of {path} cannot be told: it is damaged, mixed or a rare one. "
                "Save the file as UTF-8.",
                path=path,
            )
        )
    rivals = [each for each in scores if scores[each] >= scores[best] * _CLOSE]
    readings = {evidence.decode(each, "replace") for each in rivals}
    enough = _ENOUGH_BYTES if best in _WEIGHTS else _ENOUGH_IF_UNCOMMON
    return best, len(readings) == 1 and amount >= enough and not poor


def _is_mostly_utf8(data: bytes) -> bool:
    """One stray byte rules UTF-8 out for chardet, and any other reading would garble the rest."""
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - broken
    return sound >= 4 * broken
