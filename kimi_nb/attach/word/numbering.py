"""The numbers of lists and headings. The file holds only the rules, and Word counts as it draws."""

import re
from collections import defaultdict
from collections.abc import Callable

from .package import Element, Part, W, child, is_on, value
from .styles import Styles

_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"}
_ROMAN |= {10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}
_DIGITS = "〇一二三四五六七八九"
_CIRCLED = "".join(map(chr, range(ord("①"), ord("⑳") + 1)))


def _roman(number: int) -> str:
    text = ""
    for worth, letters in _ROMAN.items():
        times, number = divmod(number, worth)
        text += letters * times
    return text


def _letter(number: int) -> str:
    """After z, Word goes on with aa and bb."""
    times, place = divmod(number - 1, 26)
    return chr(ord("a") + place) * (times + 1)


def _chinese(number: int) -> str:
    places = zip(f"{number:04}", ["千", "百", "十", ""], strict=True)
    text = "".join(_DIGITS[int(digit)] + unit if digit != "0" else "零" for digit, unit in places)
    return re.sub("^一十", "十", re.sub("零+", "零", text).strip("零"))


def _one_of(signs: str) -> Callable[[int], str]:
    return lambda number: signs[number - 1] if number <= len(signs) else str(number)


_FORMATS: dict[str, Callable[[int], str]] = {
    "decimal": str,
    "decimalZero": "{:02}".format,
    "lowerLetter": _letter,
    "upperLetter": lambda number: _letter(number).upper(),
    "lowerRoman": _roman,
    "upperRoman": lambda number: _roman(number).upper(),
    "chineseCounting": _chinese,
    "chineseCountingThousand": _chinese,
    "japaneseCounting": _chinese,
    "taiwaneseCounting": _chinese,
    "taiwaneseCountingThousand": _chinese,
    "ideographTraditional": _one_of("甲乙丙丁戊己庚辛壬癸"),
    "decimalEnclosedCircle": _one_of(_CIRCLED),
    "decimalEnclosedCircleChinese": _one_of(_CIRCLED),
    "none": lambda _: "",
    "bullet": lambda _: "",
}


class Numbering:
    def __init__(self, main: Part, styles: Styles) -> None:
        rules = [rule for part in main.related("numbering") for rule in part.root]
        self._styles = styles
        self._lists = {each.get(W + "numId"): each for each in rules if each.tag == W + "num"}
        self._schemes = {
            each.get(W + "abstractNumId"): each for each in rules if each.tag == W + "abstractNum"
        }
        self._counts: dict[Element, dict[int, int]] = defaultdict(dict)  # Lists share a scheme's.
        self._begun: set[tuple[str, int]] = set()
        self.unknown_formats: set[str] = set()

    def next(self, paragraph: Element) -> tuple[int, str]:
        """The paragraph's depth and marker. It counts, so ask once for each, in order."""
        list_id = self._styles.of_paragraph(paragraph, "numPr", "numId")
        if (scheme := self._scheme(list_id)) is None:
            return 0, ""
        changes = _by_depth(self._lists[list_id], "lvlOverride")
        levels = _by_depth(scheme, "lvl")
        for depth, change in changes.items():
            if (level := child(change, "lvl")) is not None:
                levels[depth] = level
        depth = self._depth(paragraph, levels)
        if depth not in levels:
            return 0, ""

        def start(at: int) -> int:
            return int(
                value(changes.get(at), "startOverride") or value(levels.get(at), "start") or 0
            )

        counts = self._counts[scheme]
        if value(changes.get(depth), "startOverride") and (list_id, depth) not in self._begun:
            counts.pop(depth, None)
        self._begun.add((list_id, depth))
        counts[depth] = counts[depth] + 1 if depth in counts else start(depth)
        for other in levels:
            if other < depth:
                counts.setdefault(other, start(other))
            elif other > depth and depth < int(value(levels[other], "lvlRestart") or other):
                counts.pop(other, None)
        return depth, self._marker(levels, depth, counts)

    def _scheme(self, list_id: str) -> Element:
        scheme = self._schemes.get(value(self._lists.get(list_id), "abstractNumId"))
        if link := value(scheme, "numStyleLink"):
            linked = (each for each in self._schemes.values() if value(each, "styleLink") == link)
            return next(linked, scheme)
        return scheme

    def _depth(self, paragraph: Element, levels: dict[int, Element]) -> int:
        if depth := self._styles.of_paragraph(paragraph, "numPr", "ilvl"):
            return int(depth)
        style = value(paragraph, "pPr", "pStyle")
        return next((at for at in levels if style and value(levels[at], "pStyle") == style), 0)

    def _marker(self, levels: dict[int, Element], depth: int, counts: dict[int, int]) -> str:
        if value(levels[depth], "numFmt") == "bullet":
            return "-"

        def number(match: re.Match[str]) -> str:
            at = int(match[1]) - 1
            form = value(levels.get(at), "numFmt")
            if not form or is_on(levels[depth], "isLgl"):
                form = "decimal"
            if form not in _FORMATS:
                self.unknown_formats.add(form)
            count = counts.get(at, 0)
            is_spelt = 0 < count < 10_000 or form == "none"
            return _FORMATS.get(form, str)(count) if is_spelt else str(count)

        return re.sub(r"%(\d)", number, value(levels[depth], "lvlText"))


def _by_depth(parent: Element, tag: str) -> dict[int, Element]:
    return {int(each.get(W + "ilvl", 0)): each for each in parent.iterchildren(W + tag)}
