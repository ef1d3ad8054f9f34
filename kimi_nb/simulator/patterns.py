"""Text that is likely to match a regular expression. The caller checks that it does."""

import re
import string
from collections.abc import Iterator

WORD = "simulated"
_MAX_LENGTH = 10_000
_CHARACTERS = "x0X" + string.digits + string.ascii_letters + "模拟" + string.punctuation + " \n\t"
_TOKEN = re.compile(
    r"""(?xs) \( (?: \?P?<\w+> | \?<?[=!] | \?[a-z-]*:? )?
    | \[ \^? \]? (?: \\. | [^]\\] )* \]
    | \\[pP]\{\w+\} | \\u[0-9a-fA-F]{4} | \\x[0-9a-fA-F]{2} | \\.
    | (?: [*+?] | \{\d{1,9}(?:,\d{0,9})?\} ) [?+]?
    | ."""
)
_REPEAT = re.compile(r"(?:([*+?])|\{(\d+)(,?)(\d*)\})[?+]?")
_ANCHORS = ("^", "$", r"\A", r"\Z", r"\z", r"\b", r"\B")
_PROPERTIES = {"Han": "模拟", "L": "a-zA-Z", "Ll": "a-z", "Lu": "A-Z", "N": "0-9", "Nd": "0-9"}

# A sequence of pieces. Each is a set of characters or a group, with its fewest and most repeats.
_Pieces = list[tuple["str | _Pieces", int, int]]


def texts_for(pattern: str, min_length: int) -> Iterator[str]:
    """The first ones spell "simulated" where they can."""
    pieces = _parsed(iter(_TOKEN.findall(pattern)))
    for repeats in (len(WORD), min_length, *range(len(WORD), -1, -1), *range(len(WORD), 65)):
        yield _written(pieces, repeats)


def _parsed(tokens: Iterator[str]) -> _Pieces:
    """Up to the end of the group. Of alternatives, it keeps the first."""
    pieces: _Pieces = []
    for token in tokens:
        if token == ")":
            break
        if token == "|":
            _parsed(tokens)
            break
        if token.startswith("("):
            group = _parsed(tokens)
            pieces.append(([] if token[-1] in "=!" else group, 1, 1))
        elif pieces and (repeat := _REPEAT.fullmatch(token)):
            sign, fewest, comma, most = repeat.groups()
            if sign:
                bounds = int(sign == "+"), 1 if sign == "?" else _MAX_LENGTH
            else:
                bounds = int(fewest), int(most or (_MAX_LENGTH if comma else fewest))
            pieces[-1] = (pieces[-1][0], *bounds)
        elif token not in _ANCHORS:
            pieces.append((token, 1, 1))
    return pieces


def _written(pieces: _Pieces, repeats: int) -> str:
    text = ""
    for piece, fewest, most in pieces:
        if isinstance(piece, str):
            unit = _spelling(piece)
            count = min(max(fewest, min(repeats, most)), _MAX_LENGTH)
            text += (unit * count)[:count]
        elif unit := _written(piece, repeats):
            text += unit * min(fewest, _MAX_LENGTH // len(unit))
    return text


def _spelling(allowed: str) -> str:
    """Our word, if `allowed` has its letters, or else one character that it has."""
    if len(allowed) == 1 and allowed != ".":
        return allowed
    ranges = "{}" if allowed.startswith("[") else "[{}]"
    known = re.sub(r"\\p\{(\w+)\}", lambda p: ranges.format(_PROPERTIES.get(p[1], "x")), allowed)
    try:
        words = re.compile(f"(?:{known})+")
    except re.error:
        return ""
    return next(filter(words.fullmatch, [WORD, WORD.upper(), *_CHARACTERS, *allowed]), "")
