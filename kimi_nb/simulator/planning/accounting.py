"""Whether the chosen tools and their arguments account for every word that could matter."""

from ..reading.clauses import DETAILS
from ..reading.prompts import Prompt
from ..reading.words import Word
from .abilities import Ability
from .amounts import TEMPERATURES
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
            if clause.asks:
                is_fine = _is_explained(prompt, word, chosen, has_cue, is_follow_up)
            elif is_follow_up and word.has("refers.first", "refers.other"):
                is_fine = any(each.taking("place") for each in chosen)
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
    if word.has("blocks.refusal") or word.reads("label labelled 备注 标签"):
        return True
    if word.text in [option for each in chosen for p in each.parameters for option in p.options]:
        return not word.has("day")
    units = [
        f"unit.{unit}" for each in chosen if each.target for unit in (each.source, each.target)
    ]
    if units and word.has("unit") and not word.has("glue", "unit.degree", "unit.people", *units):
        return all(value.start < word.start for value in used) and not word.has("unit.days")
    if word.has("thing.wind", "thing.humidity", "thing.uv") and weather_tools(chosen):
        return prompt.has("negates") or not any(map(is_weather_word, prompt.asked))
    if word.has("blocks.number") or (
        word.reads("比 than") and prompt.clause_of(word).has("in.celsius", "in.degree")
    ):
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
    if is_follow_up and word.has("story.activity") and prompt.has("corrects"):
        return not word.has("thing")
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
            return prompt.beside(word, -1).reads("above below over under hit drop_below drop_to")
        is_scale = word.has("unit.degree", "unit.celsius", "unit.percent")
        if word.has("blocks.question"):
            return False
        if is_weather_word(word) or is_threshold or is_scale or word.has("time.part"):
            return True
        return not word.has("number", "spot") and bool(word.keys & ability.cues)
    if word.has("number", "spot"):
        return f"#{word.text}" in ability.cues
    if _is_given_as_result(prompt, ability, word):
        return False
    if word.has("thing.convert") and ability.taking("number"):
        return True
    own = word.keys | {f"#{word.text}", f"in.{word.sense('unit')}"}
    return bool(own & ability.keys) or asks_for_a_room(ability, word)


def asks_for_a_room(ability: Ability, word: Word) -> bool:
    """A timetable may well name the room, though its description does not say so."""
    return word.has("thing.room") and bool(ability.taking("weekday"))


def _is_given_as_result(prompt: Prompt, ability: Ability, word: Word) -> bool:
    """In "What is binary 101?", `to_binary` would run backwards."""
    if not (ability.title and word.keys & ability.title[-1].keys and "to_" in ability.name):
        return False
    before, after = prompt.beside(word, -1), prompt.beside(word, 1)
    after = prompt.beside(after, 1) if after.reads("的 number 数") else after
    return before.has("leads.from", "number") or after.has("number")


def _is_about_converting(prompt: Prompt, ability: Ability, word: Word) -> bool:
    if asks_for_forecast(prompt, word):
        return False
    if rivals := rival_measures(prompt, ability):
        return word in rivals or word.has(
            "compares", "weather", "story.activity", "thing.convert", f"unit.{ability.source}"
        )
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
        "language",
    ):
        return True
    if word.has("blocks.number", "blocks.question"):
        return False
    is_temperature = ability.source in TEMPERATURES
    kind = ("weather", "unit.degree") if is_temperature else ("thing.distance",)
    return is_aside or is_own or word.has("thing.convert", *kind)


def rival_measures(prompt: Prompt, ability: Ability) -> tuple[Word, ...]:
    """Those of "Which is hotter, 35 °C or 90 °F?", with the one to convert first."""
    measures = (*prompt.having(f"in.{ability.source}"), *prompt.having(f"in.{ability.target}"))
    is_a_pair = len({word.sense("in") for word in measures}) == len(prompt.having("number")) == 2
    wants_amount = any(w.reads("how_much how_many difference 多少 差多少 几") for w in prompt.words)
    compares = prompt.has("compares", "refers.choice")
    return measures if is_a_pair and compares and not wants_amount else ()


def wrong_direction(prompt: Prompt, abilities: list[Ability]) -> Unclear | None:
    wanted = [ability for ability in abilities if prompt.has(f"unit.{ability.target}")]
    for ability in wanted or abilities:
        units = (f"unit.{ability.source}", f"unit.{ability.target}", f"in.{ability.source}")
        known = (*units, "in.degree", *(f"in.{each.source}" for each in abilities))
        other = [word for word in prompt.words if word.has("in", "unit") and not word.has(*known)]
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
