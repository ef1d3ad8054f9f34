"""A spreadsheet's count of days, as a date or time format shows it."""

import re
from collections.abc import Callable
from datetime import date, timedelta

Token = tuple[str, str]  # A code in lower case and its text. A literal has no code.

DATE_CODE = re.compile(r"y+|m+|d+|h+|s+|aaaa?|\[(?:h+|m+|s+)\]|am/pm|a/p|上午/下午")
_HALVES = {"am/pm": ("AM", "PM"), "a/p": ("A", "P"), "上午/下午": ("上午", "下午")}
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
# Not from `calendar`, whose names follow the process's locale.
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_NUMERALS = str.maketrans("0123456789", "〇一二三四五六七八九")
_CHINESE, _ENGLISH = 0x04, 0x09  # The low bits of a locale's number.


def date_writer(
    tokens: list[Token], locale: int, in_numerals: bool, from_1904: bool
) -> Callable[[float], str]:
    """Raises ValueError for a format that is not known here, as the writer does for no date."""
    codes = _codes(tokens)
    language = locale & 0x3FF or _ENGLISH
    has_names = any(code.startswith(("mmm", "ddd")) for code in codes)
    is_other_calendar = locale >> 16 not in (0, 1)
    if is_other_calendar or (has_names and language not in (_CHINESE, _ENGLISH)):
        raise ValueError(locale)
    places = codes.count("0")
    has_day = any(code[:1] in ("y", "m", "d", "a") and code not in _HALVES for code in codes)
    hours = 12 if any(code in _HALVES for code in codes) else 24

    def write(days: float) -> str:
        if days < 0 and not from_1904:
            raise ValueError(days)
        seconds, part = divmod(int(abs(days) * 86400 * 10**places + 0.5), 10**places)
        day = _day(seconds // 86400, from_1904) if has_day else (0, 0, 0, 0)
        decimals, pieces = iter(f"{part:0{places}}"), ["-" * (days < 0)]
        for code, (_, text) in zip(codes, tokens, strict=True):
            if code in _HALVES:
                text = _HALVES[code][seconds % 86400 >= 43200]
            elif code == "0":
                text = next(decimals)
            elif code:
                is_of_day = code[0] in "ymda"
                text = _of_day(code, day, language) if is_of_day else _clock(code, seconds, hours)
                if in_numerals and text.isdigit():
                    text = text.translate(_NUMERALS) if code[0] == "y" else _counted(int(text))
            pieces.append(text)
        return "".join(pieces)

    return write


def _codes(tokens: list[Token]) -> list[str]:
    """With n for a minute, which is an m after an hour or before a second."""
    codes = [code if DATE_CODE.fullmatch(code) or code == "0" else "" for code, _ in tokens]
    if unknown := [code for code, _ in tokens if code.isalpha() and code not in codes]:
        raise ValueError(unknown)
    places = [n for n, code in enumerate(codes) if code and code not in _HALVES]
    letters = ["", *(codes[n].strip("[")[0] for n in places), ""]
    for order, n in enumerate(places):
        if codes[n] in ("m", "mm") and (letters[order] == "h" or letters[order + 2] == "s"):
            codes[n] = "n" * len(codes[n])
    return codes


def _day(number: int, from_1904: bool) -> tuple[int, int, int, int]:
    """Year, month, day and weekday. Excel has a 0 January and a 29 February in 1900."""
    day = (date(1904, 1, 1) if from_1904 else date(1899, 12, 30)) + timedelta(number)
    if from_1904 or number > 60:
        return day.year, day.month, day.day, day.weekday()
    return (
        (1900, 1, number, day.weekday()) if number < 32 else (1900, 2, number - 31, day.weekday())
    )


def _of_day(code: str, day: tuple[int, int, int, int], language: int) -> str:
    year, month, of_month, weekday = day
    size = len(code)
    if code[0] == "y":
        return str(year) if size > 2 else f"{year % 100:02}"
    if size <= 2:
        return f"{month if code[0] == 'm' else of_month:0{size}}"
    if code[0] == "a" or language == _CHINESE:
        if code[0] == "m":
            return _counted(month) + "月" * (size != 5)
        return {"aaa": "", "ddd": "周"}.get(code, "星期") + "一二三四五六日"[weekday]
    name = _MONTHS.split()[month - 1] if code[0] == "m" else _DAYS.split()[weekday]
    return name[:3] if size == 3 else name[0] if code == "mmmmm" else name


def _clock(code: str, seconds: int, hours: int) -> str:
    if code[0] == "[":
        return f"{seconds // _SECONDS_IN[code[1]]:0{len(code) - 2}}"
    if code[0] == "h":
        number = seconds // 3600 % hours or hours % 24
    else:
        number = (seconds // 60 if code[0] == "n" else seconds) % 60
    return f"{number:0{min(len(code), 2)}}"


def _counted(number: int) -> str:
    """21 is 二十一."""
    tens, ones = divmod(number, 10)
    text = f"{tens if tens > 1 else ''}十{ones or ''}" if tens else str(ones)
    return text.translate(_NUMERALS)
