"""Pairing the places and the days of a prompt, and of those before it."""

import re
from dataclasses import dataclass
from itertools import groupby, product

from ..reading.prompts import Prompt
from ..reading.words import Word
from .abilities import day_of
from .days import TODAY, TOMORROW, each_day, is_near, named_days
from .doubts import refuse_unless_all_are_meant
from .places import inherited_places, is_by_the_way, named_places, refuse_unlinked
from .plans import Subject, Unclear

NO_DAY: list[Word | None] = [None]


@dataclass(frozen=True)
class Occasion:
    place: str
    day: Word | None
    is_new: bool  # If not, the conversation has been here before.


def occasions_of(prompt: Prompt, before: Subject, is_follow_up: bool) -> list[Occasion]:
    places, days = named_places(prompt), named_days(prompt)
    for kind, named in (("spot", places), ("day", days)):
        if not named and (lost := [word for word in prompt.ruled_out if word.has(kind)]):
            raise Unclear("words", *lost)
    if places and places[0] in prompt.told and is_by_the_way(prompt, places[0]):
        raise Unclear("story", places[0])
    _refuse_loose_negation(prompt, places, days)
    refuse_unlinked(prompt, places)
    if len(each_day(days)) < 2:
        refuse_unless_all_are_meant(prompt, list({each.value: each for each in places}.values()))
    was_today = [day_of(day) for day in before.days] == ["today"]
    if was_today and len(days) == 1 and days[0].has("refers.next"):
        days = [TOMORROW]
    if paired := _paired(places, days):
        return paired
    days = _days_meant(prompt, places, days)
    refuse_unless_all_are_meant(prompt, [day for day in each_day(days) if day in prompt.asked])
    names = [place.value for place in places] or inherited_places(prompt, before)
    if not days and (is_follow_up or not places or all(map(is_near, before.days))):
        days_meant = before.days
    else:
        days_meant = days
    is_new = bool(places or days or before.is_waiting or prompt.has("refers.again"))
    found = [
        Occasion(name, day, is_new)
        for name, day in product(dict.fromkeys(names or [""]), each_day(days_meant) or NO_DAY)
    ]
    if len(found) == 1 and prompt.asks_with("compares.two", "refers.each", "refers.choice"):
        return _with_the_other(prompt, found[0], before, bool(places), bool(days))
    return found


def _refuse_loose_negation(prompt: Prompt, *kinds: list[Word]) -> None:
    """In "I don't want Paris give me Rome", which of them does the "not" belong to?"""
    for words in kinds:
        for word in words if len(words) > 1 else []:
            clause = prompt.clause_of(word).words
            denials = [w for w in clause if w.has("negates.plain") and w.start < word.start]
            if denials:
                raise Unclear("words", denials[0], word)


def _days_meant(prompt: Prompt, places: list[Word], days: list[Word]) -> list[Word]:
    """A story may have a day for each of its places, and an afterthought may change the day."""
    for clause in prompt.clauses:
        is_terse = not clause.asks and all(
            w.has("glue", "break", "spot", "day") for w in clause.words
        )
        later = [w for w in clause.words if w.has("day") and days and w.start > days[-1].start]
        if is_terse and later and day_of(later[0]) not in map(day_of, days):
            raise Unclear("several", days[-1], later[0])
    told = [day for day in days if day in prompt.told]
    has_other_places = len(prompt.having("spot")) > len(places)
    is_apart = len({id(prompt.clause_of(day)) for day in told}) > 1
    is_spread = len(each_day(told)) > 1 and (is_apart or has_other_places)
    if not is_spread or prompt.has("refers.each", "refers.choice", "compares"):
        return days
    beside = [day for day in told if any(each in prompt.clause_of(day).words for each in places)]
    if len(beside) != 1 or not has_other_places:
        raise Unclear("several", *told)
    return beside


def _paired(places: list[Word], days: list[Word]) -> list[Occasion]:
    """Beijing today and Shanghai tomorrow are two occasions, not four."""
    if len({place.value for place in places}) < 2 or len(each_day(days)) < 2:
        return []
    in_order = sorted([*places, *days], key=lambda word: word.start)
    runs = [list(run) for _, run in groupby(in_order, key=lambda word: word in places)]
    if len(runs) == 2:
        return []
    if len(runs) % 2:
        raise Unclear("several", *in_order)
    found = []
    for one, other in zip(runs[::2], runs[1::2], strict=True):
        there, then = (one, other) if one[0] in places else (other, one)
        found += [Occasion(place.value, day, True) for place in there for day in each_day(then)]
    return found


def _with_the_other(
    prompt: Prompt, only: Occasion, before: Subject, names_place: bool, names_day: bool
) -> list[Occasion]:
    """A comparison needs a second side."""
    told = [word.value for word in prompt.told if word.has("spot") and word.value != only.place]
    known = [name for name in before.places if name != only.place]
    earlier_days = [day for day in before.days if only.day and day_of(day) != day_of(only.day)]
    if names_place and (told or known):
        return [*(Occasion(name, only.day, bool(told)) for name in told or known), only]
    is_of_places = not names_day or prompt.has("refers.each")
    if not names_place and is_of_places and len(before.earlier_places) > 1:
        says_two = any(re.search("(?i)two|both|两|俩", word.text) for word in prompt.words)
        names = before.earlier_places[-2:] if says_two else before.earlier_places
        return [Occasion(name, only.day, only.is_new) for name in names]
    if names_day and earlier_days:
        return [Occasion(only.place, earlier_days[0], False), only]
    is_tomorrow = only.day and day_of(only.day) == "tomorrow" and not prompt.has("day.yesterday")
    if prompt.has("compares.two") and names_day and is_tomorrow:
        return [Occasion(only.place, TODAY, True), only]
    if choices := [word for word in prompt.asked if word.has("refers.choice")]:
        raise Unclear("words", *choices)
    return [only]
