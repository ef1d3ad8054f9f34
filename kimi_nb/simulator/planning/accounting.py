"""Whether the chosen tools and their arguments account for every word that could matter."""

from itertools import product

from ..reading.clauses import DETAILS, Prompt
from ..reading.words import Word
from .abilities import Ability
from .choosing import asks_for_forecast, is_weather_word, weather_tools
from .plans import Unclear

_HARMLESS = ("glue", "break", "talk", "corrects", "refers", "leads", "opens", "compares")
_IN_A_FOLLOW_UP = (
    *("glue.follow", "glue.link", "break", "talk", "corrects", "refers", "leads", "compares"),
    *("opens", "negates", "time.part"),
)


def unaccounted(
    prompt: Prompt, chosen: list[Ability], used: set[Word], is_follow_up: bool
) -> list[Word]:
    """The words of the question that neither a tool nor an argument explains."""
    left = []
    for clause in prompt.clauses:
        has_cue = any(word.keys & each.keys for word in clause.words for each in chosen)
        has_cue = has_cue or any(word in used and not word.has("day") for word in clause.words)
        has_cue = has_cue or any(map(is_weather_word, clause.words)) or clause.has("thing.convert")
        for word in clause.words:
            if word in used:
                continue
            if _casts_doubt(prompt, word, chosen):
                is_fine = False
            elif clause.asks:
                is_fine = _is_explained(prompt, word, chosen, has_cue, is_follow_up)
            else:
                is_fine = not _matters_in_a_story(prompt, word, chosen, used)
            if not is_fine:
                left.append(word)
    return left + _taken_back(prompt, chosen)


def _taken_back(prompt: Prompt, chosen: list[Ability]) -> list[Word]:
    """What is waived after it was asked for, or at all if it is an act."""
    for clause, ability in product(prompt.waived, chosen):
        named = [word for word in prompt.words if word.keys & ability.cues]
        is_later = all(word.start < clause.words[0].start for word in named)
        is_named = any(word.keys & ability.cues for word in clause.words)
        if ability.acts or (is_named and is_later and not ability.is_weather):
            return [word for word in clause.words if not word.has("break")]
    return []


def _casts_doubt(prompt: Prompt, word: Word, chosen: list[Ability]) -> bool:
    """A condition, a second thought or a question about an act is no order to act."""
    if not any(ability.acts for ability in chosen):
        return False
    if is_weather_word(word) and not word.has("glue") and not weather_tools(chosen):
        return True
    is_taken_back = word.has("negates.plain", "negates.clause") or (
        word.has("corrects") and word in prompt.clauses[-1].words and not prompt.ruled_out
    )
    is_condition = word.reads("就 才 when once") and prompt.has("weather")
    return is_taken_back or is_condition or word.has("opens.condition", "blocks.doubt")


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
    if word.reads("no") and prompt.beside(word, 1).has("unit", "thing"):
        return False
    if any(_explains(prompt, ability, word) for ability in chosen):
        return True
    if word.reads("was were") and prompt.has("number") and not prompt.has("spot"):
        return True
    if word.has("time.past") and weather_tools(chosen):
        return prompt.has("refers.recall") and not prompt.has("spot", "day")
    if is_follow_up:
        return word.has(*_IN_A_FOLLOW_UP, "day.now") and not _asks_where(prompt, word)
    is_converting = any(each.target for each in chosen) and not weather_tools(chosen)
    if word.has("blocks.number") and is_converting:
        return False
    if word.has("blocks.question") and prompt.beside(word, 1).has("number"):  # What is a 20% tip?
        return word.reads("what_is_a what's_a what_is_an")
    if word.has("place.region") and prompt.beside(word, 1).has("story.person"):
        return True
    if word.has(*DETAILS, "blocks.question") and not word.has("day.now"):
        return False
    return word.has(*_HARMLESS, "day.now") or (has_cue and word.has("story", "negates"))


def _asks_where(prompt: Prompt, word: Word) -> bool:
    """As in "Where is Paris?", which compares nothing."""
    return word.has("refers.choice") and not prompt.has("compares", "refers.each", "glue.link")


def _explains(prompt: Prompt, ability: Ability, word: Word) -> bool:
    if ability.target:
        return _is_about_converting(prompt, ability, word)
    if ability.is_weather:
        is_threshold = word.has("in.degree", "in.celsius", "in.percent", "in.people")
        if word.has("number") and not word.has("in"):
            return prompt.beside(word, -1).reads("above below over under hit")
        is_scale = word.has("unit.degree", "unit.celsius", "unit.percent")
        if word.has("blocks.question"):
            return False
        if is_weather_word(word) or is_threshold or is_scale or word.has("time.part"):
            return True
        return not word.has("number", "spot") and bool(word.keys & ability.cues)
    if word.has("number", "spot"):
        return f"#{word.text}" in ability.cues
    if word.has("thing.convert") and ability.taking("number"):
        return True
    return bool(word.keys & ability.keys) or f"in.{word.sense('unit')}" in ability.keys


def _is_about_converting(prompt: Prompt, ability: Ability, word: Word) -> bool:
    if asks_for_forecast(prompt, word):
        return False
    if rival := rival_measure(prompt, ability):
        return word is rival or word.has("compares", "weather", "story.activity")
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
    # In "5 km a day. How many miles a week?", the time is a factor.
    if word.has("time.other") and not prompt.clause_of(word).has("number"):
        return False
    is_settled = is_measured and prompt.has(f"unit.{ability.target}")
    if is_settled and not word.has(
        "number",
        "operator",
        "blocks.number",
        "blocks.question",
        "asks.order",
        "action",
        "compares.two",
    ):
        return True
    if word.has("blocks.number", "blocks.question"):
        return False
    return (
        is_aside or is_own or word.has("thing.convert", "thing.distance", "weather", "unit.degree")
    )


def rival_measure(prompt: Prompt, ability: Ability) -> Word | None:
    """The 90 °F of "Which is hotter, 35 °C or 90 °F?"."""
    units = sorted(word.sense("in") for word in prompt.having("number"))
    wants_amount = any(w.reads("how_much how_many difference 多少 差多少 几") for w in prompt.words)
    if units != sorted([ability.source, ability.target]) or wants_amount or not ability.target:
        return None
    return prompt.having(f"in.{ability.target}")[0] if prompt.has("compares") else None


def wrong_direction(prompt: Prompt, abilities: list[Ability]) -> Unclear | None:
    for ability in abilities:
        units = (f"unit.{ability.source}", f"unit.{ability.target}", f"in.{ability.source}")
        other = [w for w in prompt.words if w.has("in", "unit") and not w.has("in.degree", *units)]
        is_backwards = prompt.has(f"in.{ability.target}") or (
            prompt.has(f"unit.{ability.source}") and not prompt.has(*units[1:])
        )
        has_other = (
            prompt.has(*units)
            and not prompt.has(f"unit.{ability.target}")
            and any(not word.has("glue", "unit.degree") for word in other)
        )
        if ability.target and (is_backwards or has_other):
            return Unclear("direction", ability.source, ability.target, tool=ability.name)
    return None
