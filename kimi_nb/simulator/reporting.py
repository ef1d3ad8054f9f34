"""Turning the tool results that were really given into an answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..core.text import Say, as_object, brief
from .choosing import NUMBER

_PREFACE = re.compile(
    r"The (?:user changed the arguments to (.*)\. With those|tool did not run.*):\n"
)
_FAILURE = re.compile(r"(?i)\W*(?:error|not run|interrupted|the user denied|denied|错误|出错)")
_RAIN = re.compile(r"(?i)rain|precip|shower|drizzle|storm|雨|降水")
_DRY = re.compile(
    r"(?i)no rain|not rain|sunny|clear|cloudy|overcast|\bdry|[无没]有?雨|不下雨|晴|多云|阴"
)
_LABELS = re.compile(r"(?i)place|city|location|name|country|day|date|source|sample|城市|地点|日期")


@dataclass
class Outcome:
    """One call and its result."""

    name: str
    arguments: dict[str, Any]
    result: str
    facts: dict[str, Any]

    @classmethod
    def of(cls, name: str, arguments: dict[str, Any], result: str) -> "Outcome":
        if preface := _PREFACE.match(result):
            result = result[preface.end() :]
            arguments = as_object(preface[1]) if preface[1] else arguments
        return cls(name, arguments, result, dict(_leaves(as_object(result))))

    @property
    def failure(self) -> str:
        if error := self.facts.get("error"):
            return str(self.facts.get("reason", error))
        return self.result if _FAILURE.match(self.result) else ""

    def _fact(self, pattern: str) -> str | None:
        numeric = (key for key, value in self.facts.items() if isinstance(value, int | float))
        return next((key for key in numeric if re.search(pattern, key, re.IGNORECASE)), None)

    @property
    def where(self) -> str:
        named = [self.facts.get("place"), self.facts.get("city"), *self.arguments.values()]
        place = next((name for name in named if isinstance(name, str)), None)
        return place.split(",")[0] if place else ", ".join(map(str, self.arguments.values()))

    @property
    def warmth(self) -> float | None:
        key = self._fact("high|max.*temp|temp.*max|^max|最高") or self._fact("temp|气温|温度")
        return self.facts[key] if key else None

    @property
    def rainy(self) -> bool | None:
        if key := self._fact(_RAIN.pattern):
            value = self.facts[key]
            if isinstance(value, bool) or re.search("mm|sum", key):
                return bool(value)
            return bool((value * 100 if 0 < value < 1 else value) >= 50)
        text = " ".join(map(str, self.facts.values())) or self.result
        if (percent := re.search(rf"({NUMBER.pattern})\s*%", text)) and _RAIN.search(self.result):
            return float(percent[1]) >= 50
        if re.search(r"(?i)no rain|not rain|[无没]有?雨|不下雨", text):
            return False
        return True if _RAIN.search(text) else False if _DRY.search(text) else None

    def details(self, say: Say) -> str:
        facts = {k: v for k, v in self.facts.items() if not _LABELS.fullmatch(k) and v is not None}
        low, high = self._fact("^low|^min|_min|最低"), self._fact("^high|^max|temp.*max|最高")
        chance = self._fact("(?:rain|precip).*(?:chance|prob)|chance.*rain|概率")
        parts = [
            str(facts.pop(key)) for key in ("conditions", "condition", "weather") if key in facts
        ]
        if low and high and low != high and not low.endswith("_f"):
            parts.append(f"{facts.pop(low)}{say(' to ', '～')}{facts.pop(high)} °C")
        if chance in facts:
            value = facts.pop(chance)
            percent = f"{value * 100 if 0 < value < 1 else value:g}%"
            parts.append(say(f"{percent} chance of rain", f"降雨概率 {percent}"))
        parts += [f"{key.replace('_', ' ')} {value}" for key, value in facts.items()]
        return brief(say(", ", "，").join(parts) or self.result, 400).rstrip(".。")


def _leaves(value: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, item in value.items():
        yield from _leaves(item) if isinstance(item, dict) else [(key, item)]


def weather_line(outcome: Outcome, umbrella: bool, say: Say) -> str:
    day = outcome.facts.get("day") or outcome.arguments.get("day")
    when = {"today": say(" today", "今天"), "tomorrow": say(" tomorrow", "明天")}.get(str(day), "")
    line = f"{outcome.where}{when}{say(': ', '：')}{outcome.details(say)}{say('.', '。')}"
    if not umbrella or outcome.rainy is None:
        return line
    if outcome.rainy:
        return line + say(" **Take an umbrella.**", "**要带伞。**")
    return line + say(" **No umbrella needed.**", "**不用带伞。**")


def report(outcomes: list[Outcome], weather_tools: set[str], topic: str, say: Say) -> str:
    umbrella = bool(re.search("(?i)umbrella|rain|伞|雨", topic))
    lines = []
    for outcome in outcomes:
        name = f"`{outcome.name}`"
        if failure := brief(outcome.failure, 300):
            lines.append(
                say(f"{name} gave me nothing to go on: ", f"{name} 没有给出结果：") + failure
            )
        elif outcome.name in weather_tools:
            lines.append(weather_line(outcome, umbrella, say))
        else:
            lines.append(say(f"{name} returned: ", f"{name} 返回：") + brief(outcome.result, 400))
    listed = "\n- ".join([say("Here is what I found:\n", "结果如下：\n"), *lines])
    answer = lines[0] if len(lines) == 1 else listed
    return "\n\n".join(filter(None, [answer, comparison(outcomes, topic, say)]))


def comparison(outcomes: list[Outcome], topic: str, say: Say) -> str:
    warmths = {o.where: o.warmth for o in outcomes if o.warmth is not None}
    asked = re.search(
        "(?i)(warm|hott)e[rs]|(cold|cool)e[rs]|(?:哪|更).*?(?:([热暖])|[冷凉])", topic
    )
    if len(warmths) < 2 or not asked:
        return ""
    warm = asked[1] or asked[3]
    place = (max if warm else min)(warmths, key=warmths.__getitem__)
    if list(warmths.values()).count(warmths[place]) > 1:
        return say("It is a tie.", "不相上下。")
    if warm:
        return say(f"**{place}** is warmer.", f"**{place}**更暖和。")
    return say(f"**{place}** is cooler.", f"**{place}**更凉快。")
