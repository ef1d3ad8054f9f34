"""One tool's calls for a prompt: each argument from words that give it for certain."""

import re
from dataclasses import dataclass, field, replace
from itertools import product

from ...core.messages import Json
from ..open_meteo import cities
from ..reading.lexicon import folded
from ..reading.prompts import Prompt
from ..reading.words import Word
from . import amounts, texts
from .abilities import Ability, Parameter
from .days import day_argument, named_days
from .doubts import refuse_unless_all_are_meant
from .occasions import NO_DAY, Occasion, occasions_of
from .places import journey
from .plans import Call, Subject, Unclear

_PLACES = ("place", "places", "latitude", "longitude")
_DAYS = ("day", "weekday", "date")


@dataclass
class Filler:
    prompt: Prompt
    before: Subject
    after: Subject  # Gains what is settled, even if something else then proves unclear.
    is_follow_up: bool
    has_forecast: bool  # There is one for other tools to build on.
    takes_bare_numbers: bool
    used: set[Word] = field(default_factory=set)

    def calls(self, ability: Ability) -> list[Call]:
        earlier = self._earlier(ability)
        given = self._numbers(ability, set(earlier)) | self._texts(ability)
        values = {name: [value] for name, value in earlier.items()} | given
        self.after.values[ability.name] = {n: v[0] for n, v in values.items() if len(v) == 1}
        several = [name for name in values if len(values[name]) > 1]
        if len(several) > 1:
            raise Unclear("several", *several, tool=ability.name)
        waits = self._waits(ability, values)
        calls = []
        for (situation, is_new), chosen in product(
            self._situations(ability), product(*values.values())
        ):
            arguments = situation | dict(zip(values, chosen, strict=True))
            for parameter in ability.parameters:
                if parameter.is_required and parameter.name not in (*arguments, *waits.values()):
                    raise Unclear("missing", parameter.name, tool=ability.name)
            ordered = {p.name: arguments[p.name] for p in ability.parameters if p.name in arguments}
            is_recalled = bool(situation) and not is_new and not given
            calls.append(Call(ability.name, ordered, is_recalled, **waits))
        if earlier and not (given or self.used or self.prompt.has("refers.again")):
            raise Unclear("words", *self.prompt.words)  # "OK" is no reason to send it twice.
        return calls

    def _earlier(self, ability: Ability) -> Json:
        goes_on = (
            self.prompt.has("refers.same", "refers.again", "corrects") or self.prompt.ruled_out
        )
        is_kept = self.is_follow_up or self.before.is_waiting or goes_on
        return self.before.values.get(ability.name, {}) if is_kept else {}

    def _numbers(self, ability: Ability, known: set[str]) -> dict[str, list[object]]:
        # Beside a forecast to convert, a bare number is more likely an age or a time.
        takes_bare = self.takes_bare_numbers and not (self.has_forecast and ability.target)
        numbers = amounts.numbers_for(self.prompt, ability, known, takes_bare)
        if turned := self._with_sign_added(ability):
            return turned
        units = (
            ["in.celsius", "in.degree"] if ability.source == "celsius" else [f"in.{ability.source}"]
        )
        stated = [word for word in self.before.measures if word.has(*units)]
        if len(stated) == 1 and not self.prompt.has("number"):
            [parameter] = ability.taking("number")
            return {parameter.name: [amounts.value_of(stated[0], parameter)]}
        values: dict[str, list[object]] = {}
        for parameter in ability.taking("number", "numbers"):
            if words := numbers.get(parameter.name):
                self.used |= set(words)
                self._refuse_other_numbers(words, numbers)
                if parameter.role == "number":
                    refuse_unless_all_are_meant(self.prompt, words)
                each: list[object] = [amounts.value_of(word, parameter) for word in words]
                values[parameter.name] = [each] if parameter.role == "numbers" else each
        return values

    def _with_sign_added(self, ability: Ability) -> dict[str, list[object]]:
        """For "Sorry, that should have been negative"."""
        signs = self.prompt.having("refers.sign")
        if not (signs and ability.target) or self.prompt.has("number", "negates"):
            return {}
        earlier = self._earlier(ability)
        if not all(value > 0 for value in earlier.values()):
            return {}
        self.used.update(signs)
        return {name: [-value] for name, value in earlier.items()}

    def _refuse_other_numbers(self, words: list[Word], given: dict[str, list[Word]]) -> None:
        """A later number of the story may be a correction, and "each" takes in an earlier one."""
        last, taken = words[-1], [word for each in given.values() for word in each]
        for word in self.prompt.told:
            if not word.has("number") or word in taken:
                continue
            is_alike = word.tags == last.tags or amounts.stands_alone(self.prompt, word)
            if is_alike and (word.start > last.start or self.prompt.has("refers.each")):
                raise Unclear("several", last, word)

    def _texts(self, ability: Ability) -> dict[str, list[object]]:
        values: dict[str, list[object]] = {}
        parameters = ability.taking(
            "option", "measure", "recipient", "expression", "switch", "text", "name"
        )
        for parameter in sorted(parameters, key=_sureness):
            if found := texts.values_for(self.prompt, ability, parameter, self.used):
                self.used.update(word for _, words in found for word in words)
                if parameter.role in ("option", "recipient"):
                    refuse_unless_all_are_meant(self.prompt, [w[0] for _, w in found if w])
                values[parameter.name] = list(dict.fromkeys(value for value, _ in found))
        return values

    def _waits(self, ability: Ability, values: dict[str, list[object]]) -> dict[str, str]:
        if not self.has_forecast:
            return {}
        if ability.source == "celsius" and (name := ability.taking("number")[0].name) not in values:
            return {"temperature_as": name}
        messages = [each.name for each in ability.taking("text") if each.name not in values]
        has_own_words = re.search("(?i)say|说|[:：]", self.prompt.text)
        is_meant = self.prompt.has("refers.that", "weather") and not has_own_words
        if ability.taking("recipient") and messages and is_meant:
            return {"forecast_as": messages[0]}
        return {}

    def _situations(self, ability: Ability) -> list[tuple[Json, bool]]:
        """The arguments for each place and day, and whether it is new to the conversation."""
        if ability.target or ability.taking("recipient"):
            return [({}, True)]
        prompt = self.prompt
        ends: Json = {}
        if len(ability.taking("place")) > 1:
            ends = self._ends(ability)
        if ability.taking(*_PLACES) and not ends:
            occasions = occasions_of(prompt, self.before, self.is_follow_up)
            self.used.update(prompt.having("spot"))
            self._remember(occasions)
            if self.has_forecast and not ability.is_weather and not self._has_own_day(ability):
                occasions = [replace(occasion, day=None) for occasion in occasions]
        else:
            days = named_days(prompt)
            if not ability.taking(*_DAYS):  # Then the story's day is nothing to the tool.
                asked = [day for day in days if day in prompt.asked and day not in self.used]
                days = [day for day in asked if not day.keys & ability.keys]
            elif not days and self.is_follow_up:
                days = self.before.days
            refuse_unless_all_are_meant(prompt, [day for day in days if day in prompt.words])
            self.after.days = days
            occasions = [Occasion("", day, True) for day in days or NO_DAY]
        self.used.update(named_days(prompt))
        several_days = len({occasion.day for occasion in occasions}) > 1
        situations: list[tuple[Json, bool]] = []
        for occasion in occasions:
            arguments = day_argument(ability, occasion.day, several_days) | ends
            for parameter in ability.taking(*_PLACES) if occasion.place else []:
                together = [other.place for other in occasions if other.day == occasion.day]
                arguments[parameter.name] = _place(parameter, occasion.place, together)
            if arguments not in [known for known, _ in situations]:
                situations.append((arguments, occasion.is_new))
        return situations

    def _ends(self, ability: Ability) -> Json:
        first, second, *more = ability.taking("place")
        if more or first.has("parameter.target"):
            raise Unclear("several", first.name, second.name, tool=ability.name)
        start, end = journey(self.prompt)
        self.used |= {start, end}
        return {first.name: start.value, second.name: end.value}

    def _has_own_day(self, ability: Ability) -> bool:
        """Not in "How is the air, and will it rain tomorrow?"."""
        own = [c for c in self.prompt.clauses if any(w.keys & ability.cues for w in c.words)]
        return bool(ability.taking(*_DAYS)) or any(c.has("day", "time", "weekday") for c in own)

    def _remember(self, occasions: list[Occasion]) -> None:
        places = list(dict.fromkeys(occasion.place for occasion in occasions if occasion.place))
        is_replaced = self.prompt.ruled_out or self.prompt.has("corrects")
        earlier = [] if is_replaced or len(places) > 1 else self.before.earlier_places
        self.after.places = places
        self.after.earlier_places = [*(name for name in earlier if name not in places), *places]
        self.after.days = list(dict.fromkeys(each.day for each in occasions if each.day))


def _sureness(parameter: Parameter) -> tuple[bool, bool]:
    """A quotation goes to the text that is needed, before an optional one could take it."""
    return parameter.role in ("text", "name"), not parameter.is_required


def _place(parameter: Parameter, name: str, together: list[str]) -> object:
    if parameter.role == "place":
        return name
    if parameter.role == "places":
        return together
    wanted = folded(name).removesuffix("市")
    for city in cities():
        if wanted in (folded(city["name"]), city["name_zh"].removesuffix("市")):
            return float(city[parameter.role])
    raise Unclear("missing", parameter.name)
