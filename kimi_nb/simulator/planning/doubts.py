"""Words that may take a request back or narrow it, and that no rule has applied."""

from collections import Counter
from itertools import pairwise, product

from ..reading.clauses import VALUES
from ..reading.prompts import Prompt
from ..reading.words import Word
from .abilities import Ability
from .choosing import is_weather_word, weather_tools
from .plans import Call, Unclear

_FILLERS = ("break", "glue", "corrects", "negates", "talk")
_MILD_CORRECTIONS = "no actually wait sorry typo 等下 抱歉 不好意思"


def doubts(prompt: Prompt, chosen: list[Ability], used: set[Word], calls: list[Call]) -> list[Word]:
    values = [word for word in prompt.words if word in used]
    acts = any(ability.acts for ability in chosen)
    has_several = max(Counter(call.name for call in calls).values(), default=0) > 1
    may_lack_sign = any(each.target for each in chosen) and any((w.number or 0) > 0 for w in values)
    found = [
        word
        for word in prompt.words
        if word not in used
        if _is_a_second_thought(prompt, word, values)
        or _forbids(prompt, word, chosen, values)
        or (has_several and _narrows(prompt, word, values))
        or (prompt.ruled_out and word.has("refers.first"))
        or (may_lack_sign and word.has("refers.sign"))
        or (acts and _holds_back(prompt, word, chosen, values))
    ]
    if len(calls) == 1 and chosen[0].target:
        found += _factors(prompt, used)
    struck = {word.text for word in prompt.ruled_out if word.has("spot", "option")}
    found += [word for word in values if word.text in struck]
    return found + _waived(prompt, chosen) + _between_places(prompt, chosen)


def _factors(prompt: Prompt, used: set[Word]) -> list[Word]:
    """As in "Three coffees at 20 yuan each", and "20% off"."""
    others = [word for word in prompt.having("number") if word not in used]
    is_of_each = any(word.reads("each every per apiece 每 每个 每人 每天") for word in prompt.words)
    return [word for word in others if is_of_each or word.has("in.percent")]


def _between_places(prompt: Prompt, chosen: list[Ability]) -> list[Word]:
    """In "the weather in Rome and the air in Oslo", neither tool is for both places."""
    takers, places = [each for each in chosen if each.taking("place")], prompt.having("spot")
    if len(takers) < 2 or len({place.value for place in places}) < 2:
        return []
    between = prompt.between(places[0], places[-1])
    return [word for word in between if word.has("weather", "thing") and not word.has("glue")]


def _is_a_second_thought(prompt: Prompt, word: Word, values: list[Word]) -> bool:
    """A correction of something said, and no value right after it to take its place."""
    if word.has("blocks.outdated"):  # "It was meant to be today."
        return any(other in values for other in prompt.clause_of(word).words)
    has_begun = any(other.start < word.start for other in (*values, *prompt.ruled_out))
    if not (word.has("corrects") and has_begun) or word.reads("改成"):
        return False
    later = [other for other in prompt.words if other.start > word.start]
    point = next((w for w in later if w in values or not w.has(*_FILLERS)), word)
    if any(other in values for other in prompt.clause_of(point).words if other in later):
        return False
    names_more = any(
        other.has(*VALUES, "unit", "place", "name", "refers.other", "negates") for other in later
    )
    is_flat_no = word.reads("no") and prompt.beside(word, 1).has("break")
    return names_more or is_flat_no or not word.reads(_MILD_CORRECTIONS)


def _forbids(prompt: Prompt, word: Word, chosen: list[Ability], values: list[Word]) -> bool:
    """As in "no need to check dinner", where a value or a tool's own word follows."""
    clause = prompt.clause_of(word)
    later = [other for other in clause.words if other.start > word.start]
    has_only_celsius = all(ability.is_weather for ability in chosen)
    if has_only_celsius and word.has("negates") and any(w.has("unit.celsius") for w in later):
        return True
    is_order = word.reads("别 不要 不用") or (word.reads("don't") and word is clause.words[0])
    cues = frozenset().union(*(each.cues for each in chosen if not each.is_weather))
    is_firm = is_order or (word.has("negates.next") and not word.has("glue"))
    return is_firm and any(other in values or other.keys & cues for other in later)


def _narrows(prompt: Prompt, word: Word, values: list[Word]) -> bool:
    """As "skip the middle one" does to a list."""
    clause = prompt.clause_of(word)
    if not values or word.start < values[0].start:
        return False
    if word.has("negates.next", "negates.clause") and not word.has("negates.plain"):
        return True
    if word.has("corrects") and word.start < values[-1].start:
        return True
    is_apart = not any(other in values and not other.has("day") for other in clause.words)
    is_denied = word.has("negates") and not clause.asks and not prompt.has("compares.two")
    return is_denied or (word.has("selects", "refers.first", "refers.other") and is_apart)


def _holds_back(prompt: Prompt, word: Word, chosen: list[Ability], values: list[Word]) -> bool:
    """A condition, a second thought or a question about an act is no order to act."""
    if is_weather_word(word) and not word.has("glue") and not weather_tools(chosen):
        return True
    is_late = word in prompt.clauses[-1].words or any(each.start < word.start for each in values)
    is_taken_back = word.has("negates") or (
        word.has("corrects") and is_late and not prompt.ruled_out
    )
    is_condition = word.reads("就 才 when once") and prompt.has("weather")
    return (
        is_taken_back or is_condition or word.has("opens.condition", "blocks.doubt", "refers.other")
    )


def _waived(prompt: Prompt, chosen: list[Ability]) -> list[Word]:
    """What is waived after it was asked for, or at all if it is an act."""
    for clause, ability in product(prompt.waived, chosen):
        named = [word for word in prompt.words if word.keys & ability.cues]
        title = frozenset().union(*(word.keys for word in ability.title[-1:]))
        # Asking anew for the very thing, later on, overrules the waiver.
        is_overruled = any(w.start > clause.words[0].start and w.keys & title for w in named)
        is_named = any(word.keys & ability.cues for word in clause.words)
        lacks_unit = clause.has("unit.celsius") and all(each.is_weather for each in chosen)
        if ability.acts or lacks_unit or (is_named and not is_overruled and not ability.is_weather):
            return [word for word in clause.words if not word.has("break")]
    return []


def refuse_unless_all_are_meant(prompt: Prompt, values: list[Word]) -> None:
    """Several values for one parameter are a list, unless a later one may replace an earlier."""
    last = max((word.start for word in values), default=0)
    # Before its values, 都 is no "each": 都说北京霾重. Nor is it in 都一点了.
    each = [word for word in prompt.having("refers.each") if word.text != "都" or word.start > last]
    if each or prompt.has("compares"):
        return
    for one, other in pairwise(sorted(values, key=lambda word: word.start)):
        if _is_an_alternative(prompt, one, other) or not _is_added(prompt, one, other):
            raise Unclear("several", one, other)


def _is_an_alternative(prompt: Prompt, one: Word, other: Word) -> bool:
    """A story may offer a choice, or name one value only to set off another."""
    if other not in prompt.told or any(word.reads("those them these") for word in prompt.asked):
        return False
    between = prompt.between(one, other)
    is_set_off = not other.has("spot") and not all(w.has("glue.link", "break") for w in between)
    return is_set_off or any(word.reads("or 或 或者") for word in between)


def _is_added(prompt: Prompt, one: Word, other: Word) -> bool:
    between, clause = prompt.between(one, other), prompt.clause_of(other)
    if any(word.has("glue.link") for word in between):
        return True
    if clause is prompt.clause_of(one):
        is_a_list = all(word.has("break") for word in between)
        return is_a_list or any(word.has("operator", "leads.to") for word in between)
    topic = "weather" if other.has("spot", "day") else "unit"
    asks_again = any(word.has("refers.same", topic) and word.text != "那" for word in clause.words)
    return one in prompt.asked and clause.asks and asks_again
