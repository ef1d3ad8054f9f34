"""Where and when a prompt asks about."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise, product

from ..reading.clauses import Prompt
from ..reading.words import Word, tagged
from .abilities import Ability, words_of_option
from .plans import Subject, Unclear

_TIMES = ("day", "weekday", "time.other", "date")
NO_DAY: list[Word | None] = [None]
_TODAY = Word("today", 0, 0, tagged("day.today"))
_TOMORROW = Word("tomorrow", 0, 0, tagged("day.tomorrow"))


@dataclass(frozen=True)
class Occasion:
    place: str
    day: Word | None
    is_new: bool  # If not, the conversation has been here before.


def named_places(prompt: Prompt) -> list[Word]:
    """Those of the question, or else those of the story."""
    if _is_of_each(prompt):
        return [word for word in prompt.words if word.has("spot")]
    if asked := [word for word in prompt.asked if word.has("spot")]:
        _refuse_afterthoughts(prompt, asked[-1], "spot")
        return _without_origins(prompt, asked)
    told = _without_origins(prompt, [word for word in prompt.told if word.has("spot")])
    if homes := [word for word in prompt.asked if word.has("refers.home")]:
        return [word for word in told if any(h.text in _clause_text(prompt, word) for h in homes)]
    if len(_groups(prompt, told)) > 1 and not prompt.has(
        "refers.each", "refers.choice", "compares"
    ):
        if len(present := [w for w in told if prompt.clause_of(w).has("day.now")]) == 1:
            return present
        goals = [word for word in told if prompt.beside(word, -1).has("leads.to")]
        if len(goals) != 1 or not prompt.has("refers.there"):
            raise Unclear("several", *told)
        return goals
    if told and _leads_somewhere_unknown(prompt):
        raise Unclear("words", *_leads_somewhere_unknown(prompt))
    return told


def _is_of_each(prompt: Prompt) -> bool:
    """ "The weather for each" takes in the story's places and days too."""
    is_open = any(c.asks and c.has("refers.each") and not c.has("spot") for c in prompt.clauses)
    return is_open and any(word.has("spot") for word in prompt.told)


def _refuse_afterthoughts(prompt: Prompt, last: Word, kind: str) -> None:
    """In "Sydney, hmm, it's Melbourne", the story may correct the question."""
    for word in prompt.told:
        is_story = prompt.beside(word, -1).has("leads.from", "leads.in") or word.value == last.value
        if word.has(kind) and word.start > last.start and not is_story:
            raise Unclear("several", last, word)


def _clause_text(prompt: Prompt, word: Word) -> str:
    return " ".join(each.text for each in prompt.clause_of(word).words)


def _without_origins(prompt: Prompt, places: list[Word]) -> list[Word]:
    if len(places) == 1 and not prompt.has("leads.to", "refers.home"):
        return places
    if prompt.has("refers.each", "refers.choice", "compares.two"):
        return places
    return [
        place
        for place in places
        if not prompt.beside(place, -1).has("leads.from") and prompt.beside(place, 1).text != "人"
    ]


def _leads_somewhere_unknown(prompt: Prompt) -> list[Word]:
    """In 我在北京，明天去某地, Chinese gives no sign of whether the last word is a place."""
    if any(word.has("spot") and prompt.beside(word, -1).has("leads.to") for word in prompt.told):
        return []
    return [
        word
        for word in prompt.told
        if word.is_chinese and not word.tags and prompt.beside(word, -1).has("leads.to")
    ]


def _groups(prompt: Prompt, words: list[Word]) -> set[int]:
    return {prompt.clauses.index(prompt.clause_of(word)) for word in words}


def named_days(prompt: Prompt) -> list[Word]:
    words = prompt.words if _is_of_each(prompt) else prompt.asked
    asked = [word for word in words if _is_time(word) and not _only_opens(prompt, word)]
    if any(not word.has("day.now") for word in asked):
        # "Is it raining tomorrow?" and "Now tomorrow" name one day.
        weak = [word for word in asked if word.has("day.now", "weather")]
        is_paired = prompt.has("compares.two", "refers.each")
        return [word for word in asked if word not in weak or is_paired] or asked
    told = [word for word in prompt.told if _is_time(word) and not word.has("day.now")]
    return asked or _of_story(prompt, told)


def _of_story(prompt: Prompt, told: list[Word]) -> list[Word]:
    """Yesterday's soaking is no reason to doubt which day tomorrow is."""
    ahead = [word for word in told if word.has("day.today", "day.tomorrow", "day.both")]
    past = [word for word in told if word.has("day.yesterday")]
    return [word for word in told if word not in past] if ahead else told


def _only_opens(prompt: Prompt, word: Word) -> bool:
    """As in "OK, now Paris"."""
    before, after = prompt.beside(word, -1), prompt.beside(word, 1)
    is_first = before.has("break", "talk", "glue.link")
    return word.text.lower() == "now" and is_first and not after.has("break")


def _is_time(word: Word) -> bool:
    return word.has(*_TIMES, "in.days", "in.years") and not word.has("spot")


def occasions(prompt: Prompt, before: Subject, is_follow_up: bool) -> list[Occasion]:
    places, days = named_places(prompt), named_days(prompt)
    for kind, named in (("spot", places), ("day", days)):
        if not named and (lost := [word for word in prompt.ruled_out if word.has(kind)]):
            raise Unclear("words", *lost)
    _refuse_loose_negation(prompt, places, days)
    _refuse_unlinked(prompt, places)
    if paired := _paired(places, days):
        return paired
    names = [place.value for place in places] or _inherited_places(prompt, before)
    if not days and (is_follow_up or not places or all(map(is_near, before.days))):
        days_meant = before.days
    else:
        days_meant = days
    is_new = bool(places or days or before.is_waiting or prompt.has("refers.again"))
    found = [
        Occasion(name, day, is_new)
        for name, day in product(dict.fromkeys(names or [""]), _each_day(days_meant) or NO_DAY)
    ]
    if len(found) == 1 and prompt.has("compares.two", "refers.each", "refers.choice"):
        return _with_the_other(prompt, found[0], before, bool(places), bool(days))
    return found


def journey(prompt: Prompt) -> tuple[Word, Word]:
    """Where from and where to, for a tool that takes two places."""
    places = [word for word in prompt.words if word.has("spot")]
    if len(places) != 2:
        raise Unclear("words", *(places or prompt.words))
    first, last = (prompt.beside(place, -1) for place in places)
    if last.has("leads.from") and not first.has("leads.from"):
        return places[1], places[0]
    if last.has("leads.to", "glue.link") and not first.has("leads.to"):
        return places[0], places[1]
    raise Unclear("several", *places)


def is_near(day: Word) -> bool:
    return day.has("day.today", "day.tomorrow", "day.both", "day.now")


def _refuse_loose_negation(prompt: Prompt, *kinds: list[Word]) -> None:
    """In "I don't want Paris give me Rome", which of them does the "not" belong to?"""
    for words in kinds:
        for word in words if len(words) > 1 else []:
            clause = prompt.clause_of(word).words
            denials = [w for w in clause if w.has("negates.plain") and w.start < word.start]
            if denials:
                raise Unclear("words", denials[0], word)


def _refuse_unlinked(prompt: Prompt, places: list[Word]) -> None:
    """In "Sofia lands in Helsinki", two names are not a list of places."""
    for one, other in pairwise(places):
        between = [word for word in prompt.words if one.start < word.start < other.start]
        links = ("glue.link", "break", "compares", "leads.to", "day", "refers.each")
        # Truth or Consequences, New Mexico is one town.
        could_be_one = one.has("name") and "," in other.value and len(between) == 1
        if could_be_one or (between and not any(word.has(*links) for word in between)):
            raise Unclear("several", one, other)


def _each_day(days: list[Word]) -> list[Word]:
    spread = [
        each for day in days for each in ([_TODAY, _TOMORROW] if day.has("day.both") else [day])
    ]
    return list({day_of(day) or day.text: day for day in spread}.values())


def day_of(word: Word) -> str:
    return "today" if word.has("day.now") else word.sense("day")


def _meaning(day: Word) -> str:
    return day_of(day) or day.sense("weekday")


def _paired(places: list[Word], days: list[Word]) -> list[Occasion]:
    """Beijing today and Shanghai tomorrow are two occasions, not four."""
    if len({place.value for place in places}) < 2 or len(_each_day(days)) < 2:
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
        found += [Occasion(place.value, day, True) for place in there for day in _each_day(then)]
    return found


def _inherited_places(prompt: Prompt, before: Subject) -> list[str]:
    if regions := [
        word for word in prompt.words if word.has("place.region") and not word.has("spot")
    ]:
        raise Unclear("region", regions[0])
    if prompt.has("refers.first"):
        return before.earlier_places[:1]
    if prompt.has("refers.home", "refers.other") or any(
        word.has("spot", "name") for word in prompt.words
    ):
        return []
    could_be_places = [word for word in prompt.words if word.is_chinese and not word.tags]
    if could_be_places and (_leads_somewhere_unknown(prompt) or not prompt.has("refers.recall")):
        return []
    if any(not word.tags and prompt.beside(word, -1).has("leads") for word in prompt.words):
        return []
    if prompt.has("refers.here"):
        return [before.home] if before.home else []
    return before.places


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
        return [Occasion(only.place, _TODAY, True), only]
    if choices := [word for word in prompt.asked if word.has("refers.choice")]:
        raise Unclear("words", *choices)
    return [only]


def day_argument(ability: Ability, day: Word | None, several: bool) -> dict[str, object]:
    """Empty if the tool's own day will do."""
    parameters = ability.taking("day", "weekday", "date")
    if day is None:
        return {}
    for parameter in parameters:
        for option in parameter.options:
            if _meaning(day) and _meaning(day) in map(_meaning, words_of_option(option)):
                return {parameter.name: option}
        if parameter.options:
            continue
        if parameter.role == "day" and day.has("day") and not day.has("day.both"):
            return {parameter.name: day_of(day)}
        if day.has(parameter.role) or (parameter.role == "day" and day.has("weekday")):
            return {parameter.name: day.text}
    unstated = {"today", "tomorrow"} if ability.is_weather else {"today"}
    if parameters or several or day_of(day) not in (ability.days or unstated):
        raise Unclear("day", day, tool=ability.name)
    return {}
