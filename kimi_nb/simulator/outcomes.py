"""A call with its result, and the facts that the result states for certain."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..core.messages import Json, text_of
from ..core.text import as_object

_PREFACE = re.compile(
    r"The (?:user changed the arguments to (.*)\. With those|tool did not run.*):\n"
)
_FAILURE = re.compile(r"(?i)\W*(?:error|not run|interrupted|the user denied|denied|错误|出错)")
_RAIN = r"(?i)rain|precip|shower|drizzle|thunderstorm|雨|降水"
_NO_RAIN = r"(?i)\b(?:no|not|without) (?:going to )?rain\w*|[无没]有?雨|不会?下雨"
_DRY = r"(?i)sunny|clear|cloudy|overcast|\bdry|晴|多云|阴"
_HEDGED = (
    r"(?i)\b(?:no|not|un\w+|may|might|chance|possibl\w+|low|if|yesterday)\b|n't"
    r"|[不无没未昨]|可能|概率"
)
# A fact of another day, or the opposite of what its other words say.
_QUALIFIED = r"(?i)(?:^|_)(?:no|not|free|dry|last|yesterday|today|tomorrow)(?:_|$)|[不无昨今明]"
_SKY = r"(?i)cond|weather|sky|desc|summary|forecast|status|sun|cloud|snow|天气"
_TEMPERATURE = r"(?i)temp|气温|温度|(?:^|_)(?:high|low|max|min)(?:_[cf]|_?celsius)?$|最[高低]$"
_CELSIUS = r"(?i)_c$|celsius|摄氏|℃|°c"
_LIKELY_PERCENT = 50


@dataclass
class Outcome:
    name: str
    arguments: Json
    result: str
    facts: Json

    @classmethod
    def of(cls, name: str, arguments: Json, result: str) -> "Outcome":
        if preface := _PREFACE.match(result):
            result = result[preface.end() :]
            arguments = as_object(preface[1]) if preface[1] else arguments
        return cls(name, arguments, result, dict(_leaves(as_object(result))))

    @property
    def failure(self) -> str:
        if error := self.facts.get("error"):
            return str(self.facts.get("reason", error))
        return self.result if _FAILURE.match(self.result) else ""

    def _numbers(self, *patterns: str) -> list[str]:
        """The keys that fit every pattern."""
        numeric = [key for key, value in self.facts.items() if type(value) in (int, float)]
        plain = [key for key in numeric if not re.search(_QUALIFIED, key)]
        return [key for key in plain if all(re.search(each, key) for each in patterns)]

    def _only(self, *patterns: str) -> str:
        keys = self._numbers(*patterns)
        keys = keys if len(keys) < 2 else [key for key in keys if re.search(_CELSIUS, key)]
        return keys[0] if len(keys) == 1 else ""

    @property
    def high(self) -> str:
        return self._only(_TEMPERATURE, "(?i)high|max|最高")

    @property
    def low(self) -> str:
        return self._only(_TEMPERATURE, "(?i)low|min|最低")

    @property
    def temperature(self) -> str:
        return self._only(_TEMPERATURE)

    @property
    def chance(self) -> str:
        return self._only(_RAIN, "(?i)chance|prob|percent|pct|概率")

    def is_celsius(self, key: str) -> bool:
        units = " ".join(str(value) for name, value in self.facts.items() if "unit" in name)
        return bool(re.search(_CELSIUS, key) or re.fullmatch("(?i)°?c|celsius|摄氏度?|℃", units))

    @property
    def percent(self) -> float | None:
        """The chance of rain. A bare 1 could be 1% or certainty."""
        if self.chance:
            value = self.facts[self.chance]
            if re.search("percent|pct", self.chance) or value > 1 or value == 0:
                return float(value)
            return float(value * 100) if 0 < value < 1 else None
        facts = [(k, v) for k, v in self.facts.items() if not re.search(_QUALIFIED, k)]
        texts = [f"{key} {value}" for key, value in facts] if self.facts else [self.result]
        stated = (
            rf"(?:{_RAIN[4:]})\D{{0,12}}?([\d.]+) ?%|([\d.]+) ?% (?:chance of )?(?:{_RAIN[4:]})"
        )
        found = [each for text in texts for each in re.findall(stated, text, re.IGNORECASE)]
        is_plain = len(found) == 1 and not re.search(
            f"{_NO_RAIN}|humid|湿度|yesterday|昨", self.result
        )
        return float("".join(found[0]).rstrip(".") or 0) if is_plain else None

    @property
    def where(self) -> str:
        named = [self.facts.get("place"), self.facts.get("city"), *self.arguments.values()]
        place = next((name for name in named if isinstance(name, str)), None)
        return place.split(",")[0] if place else ", ".join(map(str, self.arguments.values()))

    @property
    def rainy(self) -> bool | None:
        """None unless the result leaves no doubt."""
        if self.percent is not None:
            return self.percent >= _LIKELY_PERCENT if self.percent <= 100 else None
        rain = {key: value for key, value in self.facts.items() if re.search(_RAIN, key)}
        if rain:
            [(key, value), *others] = rain.items()
            is_amount = type(value) in (int, float) and re.search("mm|sum", key)
            is_plain = not others and not re.search(_QUALIFIED, key)
            return bool(value) if is_plain and (is_amount or isinstance(value, bool)) else None
        texts = [str(value) for key, value in self.facts.items() if re.search(_SKY, key)]
        text = " ".join(texts) if self.facts else self.result
        if re.search(_HEDGED, re.sub(_NO_RAIN, "", text)):
            return None
        is_wet = bool(re.search(_RAIN, re.sub(_NO_RAIN, "", text)))
        is_dry = bool(re.search(_NO_RAIN, text) or (re.search(_DRY, text) and not is_wet))
        return is_wet if is_wet != is_dry else None

    def tells(self, aspect: str) -> bool:
        """Whether the result speaks of this side of the weather at all."""
        if aspect == "rain":
            return self.rainy is not None
        if aspect == "sky":
            return not self.facts or any(re.search(_SKY, key) for key in self.facts)
        return not self.facts or bool(
            re.search("(?i)temp|high|low|max|min|温|最[高低]|°|℃", self.result)
        )


def _leaves(value: Json, path: str = "") -> Iterator[tuple[str, Any]]:
    """Two parts with the same keys, such as today and tomorrow, keep their own names."""
    parts = [item for item in value.values() if isinstance(item, dict)]
    keys = [*value, *(key for part in parts for key in part)]
    for key, item in value.items():
        if isinstance(item, dict):
            is_shared = any(keys.count(inner) > 1 for inner in item)
            yield from _leaves(item, f"{path}{key}_" if is_shared else path)
        else:
            yield path + key, item


def outcomes_in(messages: list[Json]) -> list[Outcome]:
    outcomes = []
    functions: dict[str | None, Json] = {}
    for message in messages:
        functions |= {c["id"]: c["function"] for c in message.get("tool_calls") or []}
        if function := functions.get(message.get("tool_call_id")):
            arguments = as_object(function.get("arguments") or "")
            outcomes.append(Outcome.of(function["name"], arguments, text_of(message)))
    return outcomes
