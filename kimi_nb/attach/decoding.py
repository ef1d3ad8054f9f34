"""A file's bytes as text, with a word on how they were read."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import KimiError

_NAMES = {
    **dict.fromkeys(["ascii", "utf-8", "utf-8-sig"], "UTF-8"),
    **{f"utf-{bits}{order}": f"UTF-{bits}" for bits in (16, 32) for order in ("", "-le", "-be")},
    "gb18030": "GBK",
    "big5hkscs": "Big5",
    "cp932": "Shift-JIS",
    "euc_jis_2004": "EUC-JP",
    "cp949": "EUC-KR",
    "koi8-r": "KOI8-R",
    "cp866": "DOS-866",
    **{f"cp{page}": f"Windows-{page}" for page in (874, *range(1250, 1258))},
}
# A few words fit many encodings, and chardet does not know which of them our users save in.
_ODDS = {"gb18030": 2, "big5hkscs": 2.5, "cp1252": 1.8}
_ODDS_FOR_A_WORD = {"gb18030": 6, "big5hkscs": 4, "cp1252": 3, "cp1257": 0.4}
_WORD_BYTES = 8
_CLOSE = 0.75  # Another reading with this share of the best one's score casts doubt on it.
_POOR = 0.02  # Below this score, the text is like no language that chardet knows.
# Long ASCII runs say nothing of the encoding, and would drown out one Chinese comment.
_ASCII_RUN = re.compile(rb"([\t-~]{8})(?:[\t-~]{2})++")
# chardet takes a log for binary if it has many bells, backspaces or colour codes.
_WITHOUT_TERMINAL_CONTROLS = bytes.maketrans(b"\a\b\x1a\x1b", b"    ")


@dataclass(frozen=True)
class Decoded:
    text: str
    note: str  # Empty for UTF-8.


def decode(data: bytes, path: Path) -> Decoded:
    import chardet

    evidence = _ASCII_RUN.sub(rb"\1", data.translate(_WITHOUT_TERMINAL_CONTROLS))
    ranking = chardet.detect_all(
        evidence, ignore_threshold=True, include_encodings=_NAMES, compat_names=False
    )
    scores = {each["encoding"]: each["confidence"] for each in ranking if each["encoding"]}
    if not scores:
        raise KimiError(
            f"{path} is not text, or an image in PNG, JPEG, GIF or WebP. "
            "Save it as one of those, or load it in Python and attach the variable."
        )
    is_a_word = len(evidence.translate(None, bytes(range(128)))) < _WORD_BYTES
    odds = _ODDS_FOR_A_WORD if is_a_word else _ODDS
    encoding = max(scores, key=lambda each: scores[each] * odds.get(each, 1))
    name = _NAMES[encoding]
    if encoding not in _ODDS and scores[encoding] < _POOR:
        raise KimiError(
            f"The encoding of {path} cannot be told: it is damaged, mixed or a rare one. "
            "Save the file as UTF-8."
        )
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise KimiError(
            f"{path} looks like {name}, but line {line:,} is cut short or in another encoding. "
            "Mend that line, and save the file as UTF-8."
        ) from None
    rivals = [each for each in scores if scores[each] >= scores[encoding] * _CLOSE]
    is_in_doubt = is_a_word or len({evidence.decode(each, "replace") for each in rivals}) > 1
    if is_in_doubt and not name.startswith("UTF"):
        return Decoded(text, f"guessed as {name}; save it as UTF-8 to be sure")
    return Decoded(text, "" if name == "UTF-8" else f"read as {name}")
