"""The ways in which text can be a number, a date or a time, and how such texts are ordered."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from math import isfinite
from typing import Any

Reading = Callable[[list[str]], Sequence[Any]]  # Keys to sort by, or ValueError if one won't fit.

_UNITS = "%$€£¥￥"
_SPACES = " '’\u00a0\u202f"
_PLAIN = r"[+-]?+(?:[0-9]++(?:\.[0-9]*+)?+|\.[0-9]++)(?:[eE][+-]?[0-9]{1,3})?+"
_MINUSES = "−－–"
_NEGATIVE = re.compile(rf"^(?:[({_MINUSES}](.*?)\)?|(.*)-)$", re.MULTILINE)
_BYTE = "(?:25[0-5]|2[0-4][0-9]|1?[0-9]{1,2})"
_IP_ADDRESS = rf"{_BYTE}(?:\.{_BYTE}){{3}}(?![0-9.,])"  # It can look like thousands.
_VERSION = r"(?:[0-9]\.[0-9]+|[0-9]+\.[0-9])\.[0-9]{2}(?![0-9])"  # As 1.2.10, like a date.
_DAY, _MONTH = "(?:0?[1-9]|[12][0-9]|3[01])", "(?:0?[1-9]|1[0-2])"
_CLOCK = r"[0-9]{1,2}:[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?(?: ?[AaPp][Mm])?"
_ZONE = "Z| UTC| ?[+-][0-9]{2}(?::?[0-9]{2})?"
_CLOCK_PARTS = re.compile(r"(\d+):(\d+)(?::([\d.]+))? ?([AaPp])?[Mm]?$")
_DATE_PARTS = re.compile(r"(\d+)\D(\d+)\D(\d+)日?[ T]*(.*)")


def _all_match(pattern: str) -> Callable[[list[str]], bool]:
    """One search through all the texts is several times quicker than one for each."""
    lines = re.compile(f"(?:(?:{pattern})\n)*+")

    def check(texts: list[str]) -> bool:
        joined = "\n".join(texts) + "\n"
        return bool(lines.fullmatch(joined)) and joined.count("\n") == len(texts)

    return check


@dataclass(frozen=True)
class Notation:
    noun: str
    pattern: re.Pattern[str]
    readings: dict[str, Reading]  # By what each assumes.
    are_all: Callable[[list[str]], bool]


def _notation(noun: str, pattern: str, readings: dict[str, Reading]) -> Notation:
    return Notation(noun, re.compile(pattern), readings, _all_match(pattern))


def _number_pattern(point: str, comma: str) -> str:
    groups = f"(?!{_IP_ADDRESS})[1-9][0-9]{{0,2}}(?:[{comma}{_SPACES}][0-9]{{3}})++"
    return _PLAIN.replace(r"\.", f"[{point}]") + f"|[+-]?{groups}(?:[{point}][0-9]+)?"


def _numbers(point: str, comma: str, unit: str) -> Reading:
    fit, are_plain = _all_match(_number_pattern(point, comma)), _all_match(_PLAIN)
    plain = str.maketrans(point, ".", comma + _SPACES)

    def read(texts: list[str]) -> Sequence[Any]:
        if unit:
            texts = [text.replace(unit, "").strip() for text in texts]
        if point != "." or not are_plain(texts):
            lines = "\n".join(texts)
            if not fit(texts):
                lines = _NEGATIVE.sub(lambda found: f"-{(found[1] or found[2]).strip()}", lines)
                if not fit(lines.split("\n")):
                    raise ValueError(point)
            texts = lines.translate(plain).split("\n")
        # Floats are quicker, but would take two long ids for one.
        if max(map(len, texts)) <= 15 and isfinite(sum(keys := list(map(float, texts)))):
            return keys
        return list(map(Decimal, texts))

    return read


def _or_negative(pattern: str) -> str:
    """With the signs of accounts and of print: (5), 5- and −5."""
    unsigned = f"(?![^0-9\n]*[-+({_MINUSES}])(?:{pattern})"
    return rf"{pattern}|\({unsigned}\)|{unsigned}-|[{_MINUSES}]{unsigned}"


def _number_notation(unit: str = "") -> Notation:
    bare = f"{_number_pattern('.', ',')}|{_number_pattern(',', '.')}"
    either = _or_negative(bare)
    if unit:
        before, after = f"[+-][{unit}](?![-+({_MINUSES}])|[{unit}] ?", f"[{_SPACES}]?[{unit}]"
        amount = f"(?:{before})(?:{bare})|(?:{bare}){after}"
        either = f"{_or_negative(amount)}|(?:{before})(?:{either})|(?:{either}){after}"
    readings = {
        "with a decimal point": _numbers(".", ",", unit),
        "with a decimal comma": _numbers(",", ".", unit),
    }
    return _notation(
        "percentage" if unit == "%" else "amount" if unit else "number", either, readings
    )


def _seconds(clock: str) -> float:
    if not clock:
        return 0
    if not (found := _CLOCK_PARTS.match(clock)):
        raise ValueError(clock)
    hour = int(found[1]) % 12 + 12 * (found[4] in "Pp") if found[4] else int(found[1])
    return hour * 3600 + int(found[2]) * 60 + float(found[3] or 0)


def _dates(order: str) -> Reading:
    at_year, at_month, at_day = (order.index(part) + 1 for part in "ymd")

    @lru_cache(4096)  # Days recur from batch to batch.
    def key(text: str) -> datetime:
        found = _DATE_PARTS.match(text)
        if not found or len(found[at_year]) < 4:  # The century is unknown.
            raise ValueError(text)
        day = datetime(int(found[at_year]), int(found[at_month]), int(found[at_day]))
        return day + timedelta(seconds=_seconds(found[4])) if found[4] else day

    def read(texts: list[str]) -> Sequence[Any]:
        if order == "ymd":
            with suppress(ValueError):
                return [datetime.fromisoformat(text.replace(" UTC", "Z")) for text in texts]
        return list(map(key, texts))

    return read


NOTATIONS = [
    _number_notation(),
    _notation(
        "date",
        f"[0-9]{{4}}[-/.年]{_MONTH}[-/.月]{_DAY}日?(?:[ T]+{_CLOCK}(?:{_ZONE})?)?",
        {"with the year first": _dates("ymd")},
    ),
    _notation(
        "date",
        f"(?!{_VERSION}){_DAY}[-/.]{_DAY}[-/.](?:[0-9]{{4}}|[0-9]{{2}})(?: +{_CLOCK})?",
        {"with the day first": _dates("dmy"), "with the month first": _dates("mdy")},
    ),
    _notation("time", _CLOCK, {"by the clock": lambda texts: list(map(_seconds, texts))}),
    *map(_number_notation, _UNITS),
]
# The lookahead turns most words away at their first letter.
_ANY = re.compile(
    f"(?=[-+.,(0-9{_MINUSES}{_UNITS}])(?:{'|'.join(n.pattern.pattern for n in NOTATIONS)})"
)


def noun_of(text: str) -> str:
    if not _ANY.fullmatch(text):
        return "text"
    return next(each.noun for each in NOTATIONS if each.pattern.fullmatch(text))


def may_hold_any(texts: list[str]) -> bool:
    return any(map(_ANY.fullmatch, texts))
