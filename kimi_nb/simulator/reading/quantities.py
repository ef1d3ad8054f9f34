"""Joining each number with its sign and its unit."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from .words import Word, at, joined, tagged

_SIGNS = "- − – － minus negative 零下 负 负的"
_BELOW_ZERO = "below_zero below"
_LEADING_UNITS = ("$", "£", "€", "¥", "￥", "摄氏", "华氏")
_RANGES = ("-", "–", "~", "～", "to", "到", "至")
_ORDINALS = ("st", "nd", "rd", "th")
_FLOORS = "first second third fourth fifth sixth seventh eighth ninth tenth"


def with_quantities(text: str, words: Sequence[Word]) -> list[Word]:
    """A number's unit becomes a tag of the number, so a unit that is left stands alone."""
    result: list[Word] = []
    index = 0
    while index < len(words):
        word = words[index]
        if word.reads("a one") and at(words, index + 1).has("unit"):
            word = replace(word, number=Decimal(1))
        if word.reads(_FLOORS) and at(words, index + 1).has("unit.floor"):
            word = replace(word, number=Decimal(_FLOORS.split().index(word.text.lower()) + 1))
        is_pronoun = word.reads("one 一") and not _counts(words, index)
        if is_pronoun:
            word = replace(word, tags=tagged("glue.follow"), number=None)
        if word.number is None:
            result.append(word)
            index += 1
        else:
            index = _add_quantity(text, words, index, word.number, result)
    return _with_shared_units(result)


def _counts(words: Sequence[Word], index: int) -> bool:
    """Unlike the "one" of "a quick one"."""
    return any(at(words, index + step).has("unit", "operator", "number") for step in (-1, 1))


def _add_quantity(
    text: str, words: Sequence[Word], index: int, number: Decimal, result: list[Word]
) -> int:
    """Gives the index of the next word."""
    first, unit = words[index], ""
    if at(words, index + 1).text in ("-", *_ORDINALS) and at(words, index + 2).has("unit"):
        index += 1
    if at(words, index + 1).reads("k") and at(words, index + 2).has("unit"):  # 5k km
        index, number = index + 1, number * 1000
    if at(words, index + 1).has("unit"):
        index += 1
        unit = words[index].sense("unit")
        tail = at(words, index + 1)
        # 三十九度二 is 39.2 degrees.
        has_tail = words[index].text in ("度", "米", "块") or tail.text == "半"
        if has_tail and tail.number and tail.start == words[index].end:
            index += 1
            digits = "5" if tail.text == "半" else str(tail.number)
            while words[index].is_chinese and _is_next_digit(words[index], at(words, index + 1)):
                index += 1  # 一米六五
                digits += str(words[index].number)
            number += Decimal(f"0.{digits}") if digits.isdigit() else 0
    negative = at(words, index + 1).reads(_BELOW_ZERO)
    index += negative
    if unit in ("", "degree") and at(words, index + 1).has("unit.celsius", "unit.fahrenheit"):
        index += 1
        unit = words[index].sense("unit")
    if result and _is_sign(result, first):
        first, negative = result.pop(), True
    if result and result[-1].text in _LEADING_UNITS and unit in ("", "degree"):
        first = result.pop()
        unit = first.sense("unit")
    elif result and result[-1].text.lower() == "d" and result[-1].end == first.start:
        first, unit = result.pop(), "sides"
    elif result and result[-1].text == "百分之":
        first, unit = result.pop(), "percent"
    quantity = joined(text, first, words[index], "number", *([f"in.{unit}"] if unit else []))
    result.append(replace(quantity, number=-number if negative else number))
    return index + 1


def _is_next_digit(word: Word, after: Word) -> bool:
    return after.number is not None and after.start == word.end and len(after.text) == 1


def _is_sign(before: list[Word], number: Word) -> bool:
    """Not in 5-3, 5 minus 3 or "this - 3 km"."""
    sign = before[-1]
    if not sign.reads(_SIGNS):
        return False
    follows_number = at(before, len(before) - 2).number is not None
    is_apart = not sign.text.isalpha() and sign.end < number.start
    return sign.is_chinese or not (follows_number or is_apart)


def _with_shared_units(words: list[Word]) -> list[Word]:
    """In "0, 37 and 100 °C" all three are in °C."""
    for index in reversed(range(len(words))):
        word, after = words[index], index + 1
        while at(words, after).has("glue.link") or at(words, after).text in (",", "，", *_RANGES):
            after += 1
        unit = at(words, after).sense("in")
        is_shared = unit not in ("", "people", "percent")  # Not in "864, 9 people".
        is_shared = is_shared and not at(words, index - 1).reads("am i'm im age aged 我")
        if word.number is not None and not word.has("in") and after > index + 1 and is_shared:
            words[index] = replace(word, tags=word.tags | tagged(f"in.{unit}"))
            if words[index + 1].text in _RANGES:  # Its two ends are a list.
                words[index + 1] = replace(
                    words[index + 1], tags=tagged("glue.link"), keys=frozenset()
                )
    return words
