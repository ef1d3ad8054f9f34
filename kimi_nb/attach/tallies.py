"""What a column of cells holds, counted a batch at a time so that memory stays bounded."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse, islice
from typing import Any, cast

from ..core.text import plural
from .notations import NOTATIONS, Notation, may_hold_any
from .profiles import FEW, Profile
from .rows import Cell, shown

MOST_DISTINCT = 50_000

_Ends = list[tuple[Any, Cell]]  # The lowest and the highest, each after its key.


def _widened(ends: _Ends, keys: Sequence[Any], cells: Sequence[Cell]) -> _Ends:
    low, high = ((key, cells[keys.index(key)]) for key in (min(keys), max(keys)))
    if not ends:
        return [low, high]
    return [low if low[0] < ends[0][0] else ends[0], high if high[0] > ends[1][0] else ends[1]]


class _Range:
    """Of the texts in one notation, under each reading that fits them all."""

    def __init__(self, notation: Notation, example: str) -> None:
        self.notation, self.example, self.count = notation, example, 0
        self.ends: dict[str, _Ends] = {name: [] for name in notation.readings}
        self.is_ambiguous = False

    def add(self, texts: list[str], count: int) -> None:
        self.count += count
        readings: list[Sequence[Any]] = []
        are_whole = len(self.ends) > 1 and "".join(texts).isdigit()  # So all readings agree.
        for name, ends in list(self.ends.items()):
            try:
                read = self.notation.readings[name]
                readings.append(readings[0] if readings and are_whole else read(texts))
                self.ends[name] = _widened(ends, readings[-1], texts)
            except (ValueError, TypeError, ArithmeticError):  # TypeError: some have a time zone.
                del self.ends[name]
        self.is_ambiguous |= len(readings) > 1 and readings[0] != readings[1]

    def words(self, profile: Profile) -> str:
        spans = {name: profile.between(low[1], high[1]) for name, (low, high) in self.ends.items()}
        if not spans:
            why = "are written in mixed ways, are impossible or lack the century"
            return f"{profile.examples([self.example])}, range unknown since some {why}"
        if len(spans) > 1 and self.is_ambiguous:
            either = ", or ".join(f"{span} {name}" for name, span in spans.items())
            return f"that can be read in two ways, and the file does not say which: {either}"
        name, span = next(iter(spans.items()))
        is_usual = len(spans) > 1 or len(self.notation.readings) == 1 or name.endswith("point")
        return span if is_usual else f"{span} {name}"

    def signs(self) -> str:
        """(1) may be a footnote instead, and 5- an open range."""
        is_odd = any(re.search(r"\)|-\D*$", shown(low[1])) for low, _ in self.ends.values())
        return "(taking brackets or a final minus for a negative)" * is_odd


class Tally:
    def __init__(self) -> None:
        self._filled = self._texts = 0
        self._stored: dict[str, tuple[int, _Ends]] = {}  # A sheet's own numbers, dates and times.
        self._ranges: dict[int, _Range] = {}
        self._words: Counter[str] = Counter()  # Left as it is once it is past `MOST_DISTINCT`.
        self._few: Counter[Cell] = Counter()  # And this, past `FEW`.

    def add(self, cells: Sequence[Cell]) -> None:
        try:
            counts = Counter(map(str.strip, cast(Sequence[str], cells)))
        except TypeError:
            self._add_stored([cell for cell in cells if not isinstance(cell, str)])
            counts = Counter(cell.strip() for cell in cells if isinstance(cell, str))
        del counts[""]
        left, rest = counts.total(), list(counts)
        self._filled += left
        if len(self._few) <= FEW:
            self._few.update(counts)
        for n, notation in enumerate(NOTATIONS):
            if not rest:
                return
            if notation.are_all(rest):
                found, rest = rest, []
            elif n == 0 and not may_hold_any(rest):
                break
            elif found := list(filter(notation.pattern.fullmatch, rest)):
                rest = list(filterfalse(set(found).__contains__, rest))
            else:
                continue
            count = left - sum(map(counts.__getitem__, rest))
            self._ranges.setdefault(n, _Range(notation, found[0])).add(found, count)
            left -= count
        self._texts += left
        if len(self._words) <= MOST_DISTINCT:
            self._words.update({text: counts[text] for text in rest})

    def _add_stored(self, cells: list[Any]) -> None:
        self._filled += len(cells)
        if len(self._few) <= FEW:
            self._few.update(cells)
        for kind in dict.fromkeys(cell[1].kind for cell in cells):
            same = [cell for cell in cells if cell[1].kind == kind]
            count, ends = self._stored.get(kind, (0, []))
            self._stored[kind] = count + len(same), _widened(ends, [c[0] for c in same], same)

    def profile(self, title: str, label: str, rows: int, is_of_sheet: bool) -> Profile:
        profile = Profile(title, rows - self._filled, label)
        for kind, (count, (low, high)) in self._stored.items():
            profile.add(plural(count, kind), profile.between(shown(low[1]), shown(high[1])))
        for each in self._ranges.values():
            noun = plural(each.count, each.notation.noun)
            profile.add(noun, "stored as text" * is_of_sheet, each.words(profile), each.signs())
        if len(self._words) > MOST_DISTINCT:
            examples = profile.examples(list(islice(self._words, FEW)))
            profile.add(
                plural(self._texts, "text"), f"(over {MOST_DISTINCT:,} distinct, {examples})"
            )
        elif self._words:
            commonest = profile.commonest(self._words.most_common(FEW), len(self._words))
            profile.add(plural(self._texts, "text"), f"({commonest})")
        elif 0 < len(self._few) <= FEW:
            top = [(shown(cell), count) for cell, count in self._few.most_common()]
            profile.add(profile.commonest(top, len(top)))
        return profile
