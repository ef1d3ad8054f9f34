"""Which days a prompt asks about, and how a tool takes one."""

from ..reading.prompts import Prompt
from ..reading.words import Word, tagged, without_possessive
from .abilities import Ability, day_of, words_of_name
from .places import is_of_each
from .plans import Unclear

_TIMES = ("day", "weekday", "time.other", "date")
TODAY = Word("today", 0, 0, tagged("day.today"))
TOMORROW = Word("tomorrow", 0, 0, tagged("day.tomorrow"))


def named_days(prompt: Prompt) -> list[Word]:
    words = prompt.words if is_of_each(prompt) else prompt.asked
    if prompt.has("day"):  # Then 那天 is that day.
        words = [word for word in words if not word.has("refers.day")]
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
    is_an_age = word.text.endswith(("岁", "old"))
    return word.has(*_TIMES, "in.days", "in.years") and not word.has("spot") and not is_an_age


def is_near(day: Word) -> bool:
    return day.has("day.today", "day.tomorrow", "day.both", "day.now")


def each_day(days: list[Word]) -> list[Word]:
    spread = [
        each for day in days for each in ([TODAY, TOMORROW] if day.has("day.both") else [day])
    ]
    return list({day_of(day) or day.text: day for day in spread}.values())


def day_argument(ability: Ability, day: Word | None, several: bool) -> dict[str, object]:
    """Empty if the tool's own day will do."""
    parameters = ability.taking("day", "weekday", "date")
    if day is None:
        return {}
    for parameter in parameters:
        for option in parameter.options:
            if _meaning(day) and _meaning(day) in map(_meaning, words_of_name(str(option))):
                return {parameter.name: option}
        if parameter.options:
            continue
        if parameter.role == "day" and day.has("day") and not day.has("day.both"):
            return {parameter.name: day_of(day)}
        if day.has(parameter.role) or (parameter.role == "day" and day.has("weekday")):
            return {parameter.name: without_possessive(day.text)}
    unstated = {"today", "tomorrow"} if ability.is_weather else {"today"}
    if parameters or several or day_of(day) not in (ability.days or unstated):
        raise Unclear("day", day, tool=ability.name)
    return {}


def _meaning(day: Word) -> str:
    return day_of(day) or day.sense("weekday")
