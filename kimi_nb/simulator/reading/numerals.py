"""Numbers as people write them: 1,000, twenty-one, 一千二, 3.5万."""

import re
from collections.abc import Iterator
from decimal import Decimal

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH = {word: value for value, word in enumerate(f"{_SMALL} {_TEENS}".split())}
_ENGLISH |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}
_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}

_DIGIT = "|".join(_SMALL.split()[:10])
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{_DIGIT}))?|{'|'.join(_ENGLISH)})\b"
_BELOW_1000 = rf"(?:(?:(?:a|{_BELOW_100}) hundred\b(?: (?:and )?{_BELOW_100})?)|{_BELOW_100})"
_IN_WORDS = (
    rf"(?:(?:a|{_BELOW_1000}) (?:thousand|million)\b(?: (?:and )?{_BELOW_1000})?|{_BELOW_1000})"
    rf"(?: point(?: (?:{_DIGIT})\b)+| and a half)?"
)
_IN_FIGURES = r"([1-9]\d{0,2}(?:,\d{3})+(?!\d)|[1-9]\d*|0(?!\d)|(?=\.\d))(\.\d+)?"
_SCALE = r"(?: ?(thousand|million|billion|[百千万亿]))?"
_IN_CHINESE = "([零〇一二两三四五六七八九十百千万亿]+)(?:点([零一二三四五六七八九]+))?"
_CHINESE_GROUP = "(?:[一二两三四五六七八九]?[千百十]零?)*[一二两三四五六七八九]?"


def numbers_at(text: str, start: int) -> Iterator[tuple[int, Decimal]]:
    """Each number that could start here, with its end: 五千米 may be 五 千米 or 五千 米."""
    rest = text[start : start + 80]
    if found := re.match(r"(\d|[一两三四五六七八九])个半", rest):
        yield start + found.end(), Decimal(f"{_DIGITS.get(found[1], found[1])}.5")
    elif found := re.match(_IN_FIGURES + _SCALE, rest):
        value = Decimal(found[1].replace(",", "") + (found[2] or ""))
        yield start + len(found[1] + (found[2] or "")), value
        if found[3]:
            yield start + found.end(), value * _SCALES[found[3]]
    elif found := re.match(r"half(?: an?\b|(?=-hour))|半", rest):
        yield start + found.end(), Decimal("0.5")
    elif found := re.match(_IN_CHINESE, rest):
        for end in range(1, found.end() + 1):
            # 两万五千米 is 25,000 metres, though 两万五 is a number too.
            splits_thousands = rest[end:].startswith("千米") and re.search("万.$", rest[:end])
            if not splits_thousands and (number := _chinese(rest[:end])) is not None:
                yield start + end, number
    elif rest[0].isalpha() and rest[0].isascii() and (found := re.match(_IN_WORDS, rest)):
        yield start + found.end(), _english(found[0])


def _english(text: str) -> Decimal:
    whole, _, decimals = text.removesuffix(" and a half").partition(" point ")
    total = group = 0
    for word in re.findall(r"\w+", whole):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = (group or 1) * _SCALES[word], 0
        else:
            group += _ENGLISH.get(word, 0)
    fraction = "5" if text.endswith("half") else "".join(str(_ENGLISH[d]) for d in decimals.split())
    return Decimal(f"{total + group}.{fraction}")


def _chinese(text: str) -> Decimal | None:
    whole, point, decimals = text.partition("点")
    number = _chinese_whole(whole)
    if number is None or (point and not decimals):
        return None
    return Decimal(f"{number}.{''.join(str(_DIGITS[digit]) for digit in decimals)}")


def _chinese_whole(text: str) -> int | None:
    if text in _DIGITS:
        return _DIGITS[text]
    for mark in "亿万":
        many, found, rest = text.partition(mark)
        if found:
            high, low = _chinese_whole(many), _chinese_whole(rest.lstrip("零") or "零")
            if high is None or low is None:
                return None
            return high * _SCALES[mark] + low * (_SCALES[mark] // 10 if rest in _DIGITS else 1)
    if not re.fullmatch(_CHINESE_GROUP, text) or text[:1] in "百千":
        return None
    total, last = 0, 10_000
    for digit, mark in re.findall("([^千百十零]?)([千百十])", text):
        scale = _SCALES.get(mark, 10)
        if scale >= last:
            return None
        total, last = total + _DIGITS.get(digit, 1) * scale, scale
    # A last digit is of the next place down, as in 一百二, unless 零 stands before it.
    return total + _DIGITS.get(text[-1], 0) * (1 if text[-2:-1] == "零" else last // 10)
