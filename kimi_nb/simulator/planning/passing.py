"""Which unknown words may be passed over. The answer then lists them."""

from ..reading.clauses import DETAILS
from ..reading.prompts import Prompt
from ..reading.words import Word
from .abilities import Ability
from .choosing import is_weather_word, weather_tools

_REQUESTS = ("帮我", "帮忙", "请", "给我", "麻烦", "想", "要")
_OWNERS = (*DETAILS, "quote", "name", "code", "option")
_MOST_PASSED_OVER = 4  # English words; a Chinese one is about two characters.
# What follows these could be what is asked for, what is to be done, or a place or a time.
_BEFORE_WHAT_MATTERS = (
    "what what's whats which how how_much how_many any you please the in on by at near next "
    "last this until of i we it 帮我 帮忙 请 把 想 要 能 可以 给我 有没有 什么 多少 几 会 不"
)


def can_pass_over(prompt: Prompt, chosen: list[Ability], words: list[Word]) -> bool:
    """Only ordinary words, in a question that names all it needs, and off to one side of it."""
    texts = [each for ability in chosen for each in ability.taking("recipient", "text")]
    if any(each.is_required for each in texts) or any(ability.target for ability in chosen):
        return False
    if prompt.has("refers.choice") and not weather_tools(chosen):  # "Who wrote it?"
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
    if before.text.lower() == "the" and prompt.beside(before, -1).reads("for to at"):
        return False
    is_first = prompt.clause_of(word).words[0] is word
    is_joined = before.has("glue.link", "compares") or (
        word.is_chinese and before.has("spot", "day")
    )
    is_owned = before.text == "的" and prompt.beside(before, -1).has(*_OWNERS)
    return is_first or is_joined or is_owned or before.reads(_BEFORE_WHAT_MATTERS)
