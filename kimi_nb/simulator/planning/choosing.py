"""Which tools a prompt calls for."""

from ..reading.prompts import Prompt
from ..reading.words import Word
from .abilities import Ability
from .plans import Unclear

_WEAK_ACTIONS = ("action.send",)  # A recipient says as much.


def keys_of(word: Word) -> frozenset[str]:
    return word.keys | word.tags | {f"#{word.text}"}


def is_weather_word(word: Word) -> bool:
    return word.has("weather") and not word.has("spot")


def asks_for_forecast(prompt: Prompt, word: Word) -> bool:
    """Unlike the word in "The forecast says 30 °C"."""
    clause = prompt.clause_of(word)
    is_of_sky = word.has("weather.general", "weather.rain", "weather.sky") and not word.has("glue")
    return is_of_sky and clause.asks and not clause.has("number")


def _asks_weather_by_implication(prompt: Prompt, abilities: list[Ability]) -> bool:
    """A place with a day, or with a temperature, and nothing else that it could be about."""
    rivals = [each for each in abilities if each.taking("place") and each.taking("day")]
    is_alone = bool(weather_tools(abilities)) and all(each.is_weather for each in rivals)
    dated = [clause for clause in prompt.clauses if clause.has("day")]
    has_more = prompt.has("in.degree", "in.celsius") or any(
        clause.asks or not prompt.asked or all(w.has("glue", "day", "break") for w in clause.words)
        for clause in dated
    )
    return is_alone and prompt.has("spot") and has_more


def called_for(prompt: Prompt, abilities: list[Ability], may_follow: bool) -> list[Ability]:
    """By the words of the question, or if those call for nothing, by those of the story too."""
    said = frozenset().union(*map(keys_of, prompt.words))
    near = [each for each in abilities if said & each.keys or each.taking("recipient")]
    # In "Will Rome pass 30 °C?" and "Sorry, 78 kg", a measure asks for no conversion.
    is_threshold = prompt.has("spot") and bool(weather_tools(abilities))
    is_correction = may_follow and prompt.has("corrects")
    must_name_unit = (is_threshold or is_correction) and not prompt.has("thing.convert")
    wanted = [each for each in near if prompt.has(f"unit.{each.target}")]
    is_spelt_out = any(prompt.has(f"in.{each.source}") for each in wanted)
    for words in (prompt.asked, prompt.words):
        others = _others(prompt, words, [each for each in near if not each.is_weather])
        if must_name_unit:
            others = [each for each in others if not each.target or each in wanted]
        left = [word for word in words if not _is_cue_of_any(word, others)]
        if (is_spelt_out or any(each.target for each in others)) and (
            prompt.has("number") or not prompt.has("spot", "day")
        ):
            # Beside a number of its own, "temperature" asks for no forecast.
            has_place = any(word.has("spot") for word in words)
            left = [word for word in left if has_place or asks_for_forecast(prompt, word)]
        if may_follow and not prompt.has("spot"):  # "No, below zero."
            left = [word for word in left if not word.has("refers.sign")]
        if others:  # "Wear a mask" is not about clothes, nor a barbecue's bill about the sky.
            left = [w for w in left if not w.has("glue", "story") and weather_tools(abilities)]
        if any(map(is_weather_word, left)):
            converters = [
                each for each in wanted if each.source == "celsius" and each not in others
            ]
            others = [_weather_tool(prompt, abilities), *others, *converters[:1]]
        if others:
            return _with_converters(prompt, others, near)
    if not may_follow and _asks_weather_by_implication(prompt, abilities):
        return [_weather_tool(prompt, abilities)]
    timetables = [each for each in abilities if each.taking("weekday")]
    is_implied = len(timetables) == 1 and prompt.has("weekday") and not prompt.has("spot")
    return timetables if is_implied and not may_follow else []


def _with_converters(prompt: Prompt, chosen: list[Ability], near: list[Ability]) -> list[Ability]:
    """Of several measures, those whose new unit is named are meant, or all for "both"."""
    measured = [each for each in near if each.target and prompt.has(f"in.{each.source}")]
    named = [each for each in measured if prompt.has(f"unit.{each.target}")]
    if prompt.has("refers.each") and all(each.target for each in chosen):
        sources = [each.source for each in chosen]
        return chosen + [each for each in measured if each.source not in sources]
    if named:
        kept = [each for each in chosen if each in named or each not in measured]
        return list(dict.fromkeys([*kept, *named]))
    converts = any(each.target for each in chosen)
    if converts and len(measured) > 1 and any(word.has("in") for word in prompt.told):
        raise Unclear("several", *(each.name for each in measured))
    return chosen


def _is_cue_of_any(word: Word, abilities: list[Ability]) -> bool:
    return any(keys_of(word) & ability.cues for ability in abilities if not ability.target)


def weather_tools(abilities: list[Ability]) -> list[Ability]:
    return [ability for ability in abilities if ability.is_weather]


def _weather_tool(prompt: Prompt, abilities: list[Ability]) -> Ability:
    def fit(ability: Ability) -> tuple[bool, int]:
        days = {word.sense("day") for word in prompt.asked if word.has("day")}
        offers_day = bool(ability.taking("day")) or days <= ability.days
        return offers_day, sum(bool(w.keys & t.keys) for w in prompt.asked for t in ability.title)

    if not weather_tools(abilities):
        raise Unclear("no weather tool")
    return max(weather_tools(abilities), key=fit)


def _others(prompt: Prompt, words: list[Word], abilities: list[Ability]) -> list[Ability]:
    chosen: list[Ability] = []
    left = [word for word in words if not word.has("glue", "break")]
    candidates = [ability for ability in abilities if _is_called_for(prompt, ability)]
    while candidates:
        scores = [_score(prompt, left, ability) for ability in candidates]
        best = [
            each for each, score in zip(candidates, scores, strict=True) if score == max(scores)
        ]
        if not max(scores)[0]:
            break
        rivals = [each for each in best if _matches(left, each) == _matches(left, best[0])]
        if len(rivals) > 1:
            raise Unclear("several", *(each.name for each in rivals[:3]))
        chosen.append(best[0])
        candidates.remove(best[0])
        left = [word for word in left if word not in _matches(left, best[0])]
        if best[0].taking("number") and not best[0].target:  # Its numbers call for no converter.
            left = [word for word in left if not word.has("number")]
    return sorted(chosen, key=lambda ability: _matches(words, ability)[0].start)


def _matches(words: list[Word], ability: Ability) -> list[Word]:
    cues = ability.cues
    if ability.target:
        cues = frozenset({f"unit.{ability.target}", f"in.{ability.source}"})
    addressed = ("address", "message") if ability.taking("recipient") else ()
    return [word for word in words if keys_of(word) & cues or word.has(*addressed)]


def _score(prompt: Prompt, words: list[Word], ability: Ability) -> tuple[int, int, bool]:
    overall = len(_matches(prompt.words, ability))
    return len(_matches(words, ability)), overall, _is_named(prompt, ability)


def _is_named(prompt: Prompt, ability: Ability) -> bool:
    said = frozenset().union(*(word.keys for word in prompt.words))
    return bool(ability.title) and all(word.keys & said for word in ability.title)


def _is_called_for(prompt: Prompt, ability: Ability) -> bool:
    matches = _matches(prompt.words, ability)
    if ability.target:
        return bool(matches)
    verb = ability.title[0] if len(ability.title) > 1 else None
    if verb and verb.has("action") and not verb.has(*_WEAK_ACTIONS):
        actions = {tag for tag in verb.tags if tag.startswith("action.")}
        if not prompt.has(*actions):
            return False
    topics = [
        word for word in matches if word.has("thing", "option", "operator", "address", "message")
    ]
    own = frozenset().union(*(word.keys for word in ability.title))
    # "When is Diwali?" is not for every tool whose description says "when".
    telling = [word for word in topics if word.keys & own or not word.has("asks")]
    is_told = any(not word.has("glue", "story", "number") for word in telling)
    options = {str(option).lower() for each in ability.parameters for option in each.options}
    has_option = any(word.text.lower() in options for word in matches)
    return _is_named(prompt, ability) or len(matches) > 1 or is_told or has_option
