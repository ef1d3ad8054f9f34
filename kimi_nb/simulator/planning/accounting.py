"""Whether the chosen tools and their arguments account for every word that could matter."""

from ..reading.clauses import DETAILS, Prompt
from ..reading.words import Word
from .abilities import Ability
from .choosing import is_weather_word, weather_tools

_HARMLESS = ("glue", "break", "talk", "corrects", "refers", "leads", "opens", "compares")
_IN_A_FOLLOW_UP = (
    *("glue.follow", "glue.link", "break", "talk", "corrects", "refers", "leads", "compares"),
    *("opens", "negates", "time.part"),
)
_REQUESTS = ("帮我", "帮忙", "请", "给我", "麻烦", "想", "要")
_MOST_PASSED_OVER = 4  # English words; a Chinese one is about two characters.
# What follows these could be what is asked for, what is to be done, or a place or a time.
_BEFORE_WHAT_MATTERS = (
    *("what", "what's", "whats", "which", "how", "how much", "how many", "any", "you", "please"),
    *(
        "the",
        "in",
        "on",
        "by",
        "at",
        "near",
        "next",
        "last",
        "this",
        "until",
        "of",
        "i",
        "we",
        "it",
    ),
    *(
        "帮我",
        "帮忙",
        "请",
        "把",
        "想",
        "要",
        "能",
        "可以",
        "给我",
        "有没有",
        "什么",
        "多少",
        "几",
        "会",
        "不",
    ),
)


def unaccounted(
    prompt: Prompt, chosen: list[Ability], used: set[Word], is_follow_up: bool
) -> list[Word]:
    """The words of the question that neither a tool nor an argument explains."""
    left = []
    for clause in prompt.clauses:
        has_cue = any(word.keys & each.keys for word in clause.words for each in chosen)
        has_cue = has_cue or any(word in used and not word.has("day") for word in clause.words)
        has_cue = has_cue or any(map(is_weather_word, clause.words))
        for word in clause.words:
            if word in used:
                continue
            if clause.asks:
                is_fine = _is_explained(prompt, word, chosen, has_cue, is_follow_up)
            else:
                is_fine = not _matters_in_a_story(prompt, word, chosen, used)
            if not is_fine:
                left.append(word)
    return left


def _matters_in_a_story(prompt: Prompt, word: Word, chosen: list[Ability], used: set[Word]) -> bool:
    if word.has("number"):  # The other end of a range, as in 24-27 °C.
        sides = (prompt.beside(word, step) for step in (-2, -1, 1, 2))
        is_beside = any(side in used and side.has("number") for side in sides)
        return is_beside and not word.has("in") and word.text != "半"
    if word.has("blocks.refusal"):
        return True
    if word.has("blocks.number"):
        return any(ability.target for ability in chosen)
    return word.has("unit.fahrenheit") and all(ability.is_weather for ability in chosen)


def _is_explained(
    prompt: Prompt, word: Word, chosen: list[Ability], has_cue: bool, is_follow_up: bool
) -> bool:
    if word.has("blocks.refusal"):
        return False
    if word.has("negates.plain", "opens.condition") and not word.has("glue.follow"):
        # A lookup answers either way. Anything else might be the opposite of what was meant.
        is_question = prompt.beside(word, 1).has("break") or word.text in ("没", "不")
        return is_question or all(each.taking("place", "places", "latitude") for each in chosen)
    if any(_explains(prompt, ability, word) for ability in chosen):
        return True
    if word.text.lower() in ("was", "were") and prompt.has("number") and not prompt.has("spot"):
        return True
    if word.has("time.past") and weather_tools(chosen):
        return prompt.has("refers.recall") and not prompt.has("spot", "day")
    if is_follow_up:
        return word.has(*_IN_A_FOLLOW_UP, "day.now") and not _asks_where(prompt, word)
    is_converting = any(each.target for each in chosen) and not weather_tools(chosen)
    if word.has("blocks.number") and is_converting:
        return False
    if word.has(*DETAILS, "blocks.question") and not word.has("day.now"):
        return False
    return word.has(*_HARMLESS, "day.now") or (has_cue and word.has("story", "negates"))


def _asks_where(prompt: Prompt, word: Word) -> bool:
    """ "Where is Paris?" compares nothing."""
    return word.has("refers.choice") and not prompt.has("compares", "refers.each", "glue.link")


def _explains(prompt: Prompt, ability: Ability, word: Word) -> bool:
    if ability.target:
        return _is_about_converting(prompt, ability, word)
    if ability.is_weather:
        is_threshold = word.has("in.degree", "in.celsius", "in.percent")
        if word.has("number") and not word.has("in"):
            return prompt.beside(word, -1).text.lower() in (
                "above",
                "below",
                "over",
                "under",
                "hit",
            )
        is_scale = word.has("unit.degree", "unit.celsius", "unit.percent")
        if word.has("blocks.question"):
            return False
        if is_weather_word(word) or is_threshold or is_scale or word.has("time.part"):
            return True
        return not word.has("number", "spot") and bool(word.keys & ability.cues)
    if word.has("number", "spot"):
        return False
    if word.has("thing.convert") and ability.taking("number"):
        return True
    return bool(word.keys & ability.keys) or f"in.{word.sense('unit')}" in ability.keys


def _is_about_converting(prompt: Prompt, ability: Ability, word: Word) -> bool:
    is_source_marked = prompt.beside(word, -1).has("leads.from")
    if word.has(f"unit.{ability.target}"):
        return not is_source_marked
    if word.has(f"unit.{ability.source}"):
        later = [other for other in prompt.words if other.start > word.start]
        return is_source_marked or any(other.has(f"unit.{ability.target}") for other in later)
    if word.has("unit") and not word.has("unit.degree"):
        return False
    sides = [prompt.beside(word, step) for step in (-1, 1)]
    if all(side.has("number") for side in sides):
        return word.has("glue.link", "break")
    if word.has(f"in.{ability.target}"):  # "Is 0 °C really 32 °F?"
        is_claim = sum(w.has("number") for w in prompt.words) == 2 and not prompt.has("glue.link")
        return is_claim and prompt.has(f"in.{ability.source}") and not prompt.has("unit")
    # Where and when something was measured changes no number.
    is_measured = prompt.has(f"in.{ability.source}", "in.degree")
    is_aside = is_measured and word.has("spot", "place", "day", "weekday", "time.part", "time.past")
    is_own = bool(word.keys & ability.keys) and not word.has("number")
    # With a measure and the unit that is wanted, what was measured changes nothing either.
    is_settled = is_measured and prompt.has(f"unit.{ability.target}")
    if is_settled and not word.has(
        "number", "operator", "blocks", "asks.order", "action", "compares.two"
    ):
        return True
    if word.has("blocks"):
        return False
    return is_aside or is_own or word.has("thing.convert", "weather", "unit.degree")


def can_pass_over(prompt: Prompt, chosen: list[Ability], words: list[Word]) -> bool:
    """Only ordinary words, in a question that names all it needs, and off to one side of it."""
    if any(ability.taking("recipient", "text") or ability.target for ability in chosen):
        return False
    if weather_tools(chosen) and not (prompt.has("spot") and prompt.has("day")):
        return False
    if not weather_tools(chosen) and any(word.text in _REQUESTS for word in prompt.words):
        return False  # Any unknown character could be the verb.
    size = sum(0.5 if word.is_chinese else 1 for word in words)
    if size > _MOST_PASSED_OVER or any(word.tags and not word.has("story") for word in words):
        return False
    for word in words:
        before, after = prompt.beside(word, -1), prompt.beside(word, 1)
        cues = [other for other in prompt.clause_of(word).words if _is_a_cue(other, chosen)]
        if not cues or word.has(*DETAILS, "thing", "weather", "unit"):
            return False
        if before not in words and _may_lead_to_what_matters(prompt, word, before):
            return False
        if after not in words and (after in cues or after.has(*DETAILS, "glue.link", "compares")):
            return False
        if word.is_chinese and before in cues:
            return False
    return True


def _is_a_cue(word: Word, chosen: list[Ability]) -> bool:
    if weather_tools(chosen) and is_weather_word(word):
        return True
    return not word.has("glue") and any(
        word.keys & each.cues for each in chosen if not each.is_weather
    )


def _may_lead_to_what_matters(prompt: Prompt, word: Word, before: Word) -> bool:
    if before.text.lower() == "the" and prompt.beside(before, -1).text.lower() in (
        "for",
        "to",
        "at",
    ):
        return False
    is_first = prompt.clause_of(word).words[0] is word
    is_joined = before.has("glue.link", "compares") or (
        word.is_chinese and before.has("spot", "day")
    )
    is_owned = before.text == "的" and prompt.beside(before, -1).has("spot", "day")
    return is_first or is_joined or is_owned or before.text.lower() in _BEFORE_WHAT_MATTERS
