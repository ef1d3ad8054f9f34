"""Which places a prompt asks about."""

import re
from itertools import pairwise

from ..reading.prompts import Prompt
from ..reading.words import Word
from .plans import Subject, Unclear


def named_places(prompt: Prompt) -> list[Word]:
    """Those of the question, or else those of the story."""
    places = _mentioned(prompt)
    # As in "Cordoba, the Argentina one".
    asides = [c for c in prompt.clauses if any(word.reads("one 那个") for word in c.words)]
    wider = [
        word
        for clause in asides
        for word in clause.words
        if word.has("place.region", "name", "language") and not word.has("spot")
        if not clause.asks and not clause.has("spot")
    ]
    if len(places) == 1 and not prompt.has("compares"):  # "I forget which state."
        wider += [word for word in prompt.told if word.reads("which which_one 哪个 哪一个")]
    bare = [each for each in places if each.has("place", "name") and each.value == each.text]
    if wider and bare:
        raise Unclear("several", *places, *wider)
    return places


def _mentioned(prompt: Prompt) -> list[Word]:
    if is_of_each(prompt):
        return prompt.having("spot")
    if asked := [word for word in prompt.asked if word.has("spot")]:
        _refuse_afterthoughts(prompt, asked[-1])
        return _without_origins(prompt, asked)
    told = _without_origins(prompt, [word for word in prompt.told if word.has("spot")])
    if homes := [word for word in prompt.asked if word.has("refers.home")]:
        return [word for word in told if any(h.text in _clause_text(prompt, word) for h in homes)]
    is_a_list = all(
        word.has("glue.link", "break", "day", "leads.in", "leads.near")
        and prompt.clause_of(one) is prompt.clause_of(other)
        for one, other in pairwise(told)
        for word in prompt.between(one, other)
    )
    if not is_a_list and not prompt.has("refers.each", "refers.choice", "compares"):
        if len(present := [w for w in told if prompt.clause_of(w).has("day.now")]) == 1:
            return present
        goals = [word for word in told if prompt.beside(word, -1).has("leads.to")]
        if len(goals) != 1 or not prompt.has("refers.there"):
            raise Unclear("several", *told)
        return goals
    if told and _leads_somewhere_unknown(prompt):
        raise Unclear("words", *_leads_somewhere_unknown(prompt))
    return told


def is_by_the_way(prompt: Prompt, place: Word) -> bool:
    """As in "I love Tokyo", "I was born in Tokyo" and "My boss is in Tokyo. Do I need…"."""
    clause = prompt.clause_of(place)
    if prompt.has("refers.there", "refers.each", "refers.choice", "compares") or clause.has("day"):
        return False
    earlier = [word for word in clause.words if word.start < place.start]
    subject = next((word for word in earlier if not word.reads("my our the 我 我的 我们")), place)
    if subject.has("story.person"):
        return any(word.reads("i 我") for word in prompt.asked)
    is_past = clause.has("time.past") or any(word.reads("visited 过") for word in earlier)
    is_led = prompt.beside(place, -1).has("leads.in", "leads.to", "leads.lives")
    is_led = is_led or any(word.reads("asking ask care 问 是") for word in earlier)
    return is_past or (not is_led and any(re.match(r"(?i)i\b|我", w.text) for w in earlier))


def is_of_my_hometown(words: list[Word]) -> bool:
    text = "".join(word.text for word in words)
    return bool(re.search("(?i)myhometown|我的?(?:老家|家乡)", text))


def is_of_each(prompt: Prompt) -> bool:
    """Asking "the weather for each" takes in the story's places and days too."""
    is_open = any(c.asks and c.has("refers.each") and not c.has("spot") for c in prompt.clauses)
    return is_open and any(word.has("spot") for word in prompt.told)


def _refuse_afterthoughts(prompt: Prompt, last: Word) -> None:
    """In "Sydney, hmm, it's Melbourne", the story may correct the question."""
    for word in prompt.told:
        is_story = prompt.beside(word, -1).has("leads.from", "leads.in") or word.value == last.value
        is_story = is_story and not (prompt.has("corrects") and word.value != last.value)
        if word.has("spot") and word.start > last.start and not is_story:
            raise Unclear("several", last, word)


def _clause_text(prompt: Prompt, word: Word) -> str:
    return " ".join(each.text for each in prompt.clause_of(word).words)


def _without_origins(prompt: Prompt, places: list[Word]) -> list[Word]:
    places = [place for place in places if not prompt.beside(place, -1).has("leads.left")]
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


def journey(prompt: Prompt) -> tuple[Word, Word]:
    """Where from and where to, for a tool that takes two places."""
    places = prompt.having("spot")
    if len(places) != 2:
        raise Unclear("words", *(places or prompt.words))
    first, last = (prompt.beside(place, -1) for place in places)
    if last.has("leads.from") and not first.has("leads.from"):
        return places[1], places[0]
    if last.has("leads.to", "glue.link") and not first.has("leads.to"):
        return places[0], places[1]
    raise Unclear("several", *places)


def refuse_unlinked(prompt: Prompt, places: list[Word]) -> None:
    """In "Sofia lands in Helsinki", two names are not a list of places."""
    for one, other in pairwise(places):
        between = prompt.between(one, other)
        links = ("glue.link", "break", "compares", "leads.to", "day", "refers.each")
        # Truth or Consequences, New Mexico is one town.
        could_be_one = one.has("name") and "," in other.value and len(between) == 1
        if could_be_one or (between and not any(word.has(*links) for word in between)):
            raise Unclear("several", one, other)


def inherited_places(prompt: Prompt, before: Subject) -> list[str]:
    if regions := [word for word in prompt.words if _is_a_region(prompt, word)]:
        raise Unclear("region", regions[0])
    is_of_someone = any(word.has("story.person") for word in prompt.asked)
    if is_of_someone and not prompt.has("refers.there", "refers.here"):
        return []  # They may live anywhere.
    if before.hometown and is_of_my_hometown(prompt.asked):
        return [before.hometown]
    if prompt.has("refers.first"):
        return before.earlier_places[:1]
    picks_one = any(word.reads("那个 one") for word in prompt.words)
    if picks_one and len(before.earlier_places) > 1 and not prompt.has("refers.choice", "compares"):
        return []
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


def _is_a_region(prompt: Prompt, word: Word) -> bool:
    is_an_adjective = prompt.beside(word, 1).has("story.person")
    return word.has("place.region") and not word.has("spot") and not is_an_adjective
