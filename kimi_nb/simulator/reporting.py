"""Turning the results that were really given into an answer that says no more than they do."""

import json
import re
from collections import Counter
from decimal import Decimal

from ..catalogue import Speaker, later, tr
from ..core.text import brief
from .outcomes import Outcome
from .planning.plans import Plan
from .reading.words import Word

_LABELS = re.compile(r"(?i)place|city|location|name|country|day|date|source|sample|城市|地点|日期")
_STOCK_FAILURES = (
    later("The user denied this call, so it did not run."),
    later("Error: the tool raised"),
)
_TEMPERATURES = {"temperature", "warm", "cold", "high", "low"}
_ROOM = "(?i)room|location|place|教室|房间|地点"
_RAIN = {"rain", "drying"}


def report(outcomes: list[Outcome], weather_tools: set[str], plan: Plan, say: Speaker) -> str:
    calls = Counter(outcome.name for outcome in outcomes)
    forecasts = [each for each in outcomes if each.name in weather_tools and not each.failure]
    lines = []
    for outcome in outcomes:
        name = _signature(outcome) if calls[outcome.name] > 1 else outcome.name
        if failure := brief(_in_own_words(outcome.failure), 300):
            lines.append(say("`{name}` gave me nothing to go on: {why}", name=name, why=failure))
        elif outcome in forecasts:
            lines.append(weather_line(outcome, "rain" in plan.aspects, say))
        else:
            lines.append(
                say("`{name}` returned: {text}", name=name, text=brief(outcome.result, 400))
            )
    listed = "\n- ".join([say("Here is what I found:") + "\n", *lines])
    is_whole = len(forecasts) == sum(calls[name] for name in weather_tools)
    paragraphs = [
        lines[0] if len(lines) == 1 else listed,
        *(_comparisons(forecasts, plan, say) if plan.compares and is_whole else []),
        *(_limits(forecasts, plan, say) if forecasts else []),
    ]
    if plan.rivals and outcomes and not outcomes[0].failure:
        paragraphs.append(_against(outcomes[0].result, plan.rivals, say))
    if plan.asks_room and not any(re.search(_ROOM, outcome.result) for outcome in outcomes):
        paragraphs.append(say("The result does not say which room."))
    if plan.unread:
        paragraphs.append(
            say("I read {words} only for names, days and numbers.", words=plan.unread)
        )
    if plan.passed_over:
        paragraphs.append(say("I passed over these words: {words}.", words=plan.passed_over))
    return "\n\n".join(paragraphs)


def _in_own_words(failure: str) -> str:
    """A result is English, for the model. Quoted to the user, it follows their language."""
    for english in _STOCK_FAILURES:
        failure = failure.replace(english, tr(english))
    return failure


def _signature(outcome: Outcome) -> str:
    given = [f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in outcome.arguments.items()]
    return f"{outcome.name}({brief(', '.join(given), 80)})".replace("`", "'")


def _day(outcome: Outcome) -> str:
    return str(outcome.facts.get("day") or outcome.arguments.get("day") or "")


def _occasion(outcome: Outcome, say: Speaker) -> str:
    if _day(outcome) in ("today", "今天"):
        return say("{place} today", place=outcome.where)
    if _day(outcome) in ("tomorrow", "明天"):
        return say("{place} tomorrow", place=outcome.where)
    return f"{outcome.where} {_day(outcome)}".strip()


def weather_line(outcome: Outcome, umbrella: bool, say: Speaker) -> str:
    occasion, details = _occasion(outcome, say), _details(outcome, say)
    if not umbrella or outcome.rainy is None:
        return say("{place}: {details}.", place=occasion, details=details)
    if outcome.rainy:
        return say("{place}: {details}. **Take an umbrella.**", place=occasion, details=details)
    return say("{place}: {details}. **No umbrella needed.**", place=occasion, details=details)


def _details(outcome: Outcome, say: Speaker) -> str:
    facts = {k: v for k, v in outcome.facts.items() if not _LABELS.fullmatch(k) and v is not None}
    parts = [str(facts.pop(key)) for key in ("conditions", "condition", "weather") if key in facts]
    low, high = outcome.low, outcome.high
    if low and high and low != high and outcome.is_celsius(low) and outcome.is_celsius(high):
        parts.append(say("{low} to {high} °C", low=facts.pop(low), high=facts.pop(high)))
    if outcome.chance in facts and outcome.percent is not None:
        del facts[outcome.chance]
        parts.append(say("{percent:g}% chance of rain", percent=outcome.percent))
    note = [str(facts.pop("note"))] if "note" in facts else []
    parts += [f"{key.replace('_', ' ')} {value}" for key, value in facts.items()]
    comma = "，" if say.language == "zh" else ", "
    return brief(comma.join(parts + note) or outcome.result, 400).rstrip(".。")


def _comparisons(forecasts: list[Outcome], plan: Plan, say: Speaker) -> list[str]:
    """Each names both ends, and so answers whichever way round the question was put."""
    if len(forecasts) < 2:
        return []
    names = [_occasion(forecast, say) for forecast in forecasts]

    def ends(values: list[float]) -> dict[str, str]:
        pairs = list(zip(names, values, strict=True))
        return {
            end: ", ".join(name for name, value in pairs if value == pick(values))
            for end, pick in (("most", max), ("least", min))
        }

    found = []
    by_low = "low" in plan.aspects and "high" not in plan.aspects
    [key, *others] = {each.low if by_low else each.high or each.temperature for each in forecasts}
    if plan.aspects & _TEMPERATURES and key and not others:
        values = [each.facts[key] for each in forecasts]
        if len(set(values)) == 1:
            found.append(say("By `{key}`, it is a tie.", key=key))
        else:
            order = ends(values)
            found.append(
                say("By `{key}`, warmest: **{most}**. Coolest: **{least}**.", key=key, **order)
            )
    chances = [each.percent for each in forecasts if each.percent is not None]
    if plan.aspects & _RAIN and len(chances) == len(forecasts):
        if len(set(chances)) == 1:
            found.append(say("The chance of rain is the same."))
        else:
            found.append(
                say("Most likely to rain: **{most}**. Least: **{least}**.", **ends(chances))
            )
    return found


def _against(result: str, rivals: tuple[Word, ...], say: Speaker) -> str:
    if not re.fullmatch(r"-?\d+(?:\.\d+)?", result):
        return say("The result does not say one plain number, so I cannot compare them.")
    converted, other = rivals
    if Decimal(result) == other.number:
        return say("So {one} equals {other}.", one=converted.text, other=other.text)
    more, less = rivals if Decimal(result) > (other.number or 0) else rivals[::-1]
    return say("So {one} is more than {other}.", one=more.text, other=less.text)


def _limits(forecasts: list[Outcome], plan: Plan, say: Speaker) -> list[str]:
    def lacks(aspect: str) -> bool:
        return not all(forecast.tells(aspect) for forecast in forecasts)

    limits = []
    if plan.aspects & _TEMPERATURES and lacks("temperature"):
        limits.append(say("The result does not say how warm it is, so I cannot tell you."))
    if plan.aspects & _RAIN and lacks("rain"):
        limits.append(
            say("The result does not say plainly whether it rains, so I cannot tell you.")
        )
    if "sky" in plan.aspects and lacks("sky"):
        limits.append(say("The result does not say what the sky is like, so I cannot tell you."))
    if plan.hour:
        limits.append(
            say(
                "The result does not say how it is at {hour}: I asked about the whole day.",
                hour=plan.hour,
            )
        )
    elif plan.asks_hours:
        limits.append(say("I asked the tool about the whole day, not about a part of it."))
    if plan.is_day_unsure and not all(map(_day, forecasts)):
        limits.append(say("Neither the tool's description nor its result says which day this is."))
    return limits
