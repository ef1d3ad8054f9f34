"""Giving a prompt's numbers to a tool's parameters, where each has only one place to go."""

import re
from decimal import Decimal

from ..reading.prompts import Prompt
from ..reading.words import Word, at
from .abilities import Ability, Parameter
from .plans import Unclear

TEMPERATURES = ("celsius", "fahrenheit")
_AFTER_A_BARE_NUMBER = (
    "是 的 呢 吧 等于 有 为 是不是 合 折合 到 吗 啊 呀 怎么样 相当于 对应 算 分别 各 "
    "这两个 这三个 这几个"
)
_AND_THE_SPEAKER = (
    r"(?i)\b(?:me|myself|i) (?:and|plus)\b|\b(?:and|plus) (?:me|myself)\b"
    r"|with \w+ friends|我[和跟与]|[和跟加]上?我"
)
_COUNTS = ("n", "count", "num", "number", "times", "quantity", "qty")


def numbers_for(
    prompt: Prompt, ability: Ability, known: set[str], takes_bare: bool
) -> dict[str, list[Word]]:
    """By parameter. `known` are those that a follow-up need not give again."""
    parameters = ability.taking("number", "numbers")
    given: dict[str, list[Word]] = {}
    for words in (prompt.asked, prompt.told):
        open_ = [parameter for parameter in parameters if parameter.name not in given]
        left = []
        for number in (word for word in words if word.has("number")):
            fitting = [each for each in open_ if _is_marked_for(prompt, number, each, ability)]
            if len(fitting) > 1:
                fitting = _labelled(prompt, number, fitting) or fitting
            if len(fitting) == 1:
                given.setdefault(fitting[0].name, []).append(number)
            elif fitting or (takes_bare and _is_bare(prompt, number, ability)):
                left.append(number)
        marked = given.get(open_[0].name, []) if len(open_) == 1 else []
        together = sorted([*marked, *left], key=lambda word: word.start)
        if marked and _is_a_list(prompt, together):
            given[open_[0].name] = together
        open_ = [parameter for parameter in open_ if parameter.name not in given]
        is_story = words is not prompt.asked and any(map(prompt.told.__contains__, left))
        if len(open_) == 1 and prompt.has(f"in.{open_[0].unit}"):
            continue  # A bare number yields to one in the right unit, wherever that stands.
        placed = len(left) + sum(map(len, given.values()))
        if is_story and placed < len(prompt.having("number")):
            continue  # Any of the story's numbers might be the one that is meant.
        given |= _by_elimination(prompt, ability, left, open_, known, is_story)
    return given


def _is_marked_for(prompt: Prompt, number: Word, parameter: Parameter, ability: Ability) -> bool:
    unit = number.sense("in")
    if unit == "people" and re.search(_AND_THE_SPEAKER, prompt.text):
        return False
    if _is_half_an_hour(number, parameter):
        return True
    if parameter.unit and unit:
        return unit == parameter.unit or (unit == "degree" and parameter.unit in TEMPERATURES)
    if unit == "percent":
        return parameter.has("thing.tip", "thing.discount", "thing.exchange")
    if unit and f"unit.{unit}" not in ability.keys:
        return False
    if parameter.name in ("count", "quantity") and _counts(
        ability, parameter, prompt.beside(number, 1)
    ):
        return not unit
    labels = [prompt.beside(number, -1), prompt.beside(number, 1)]
    if labels[0].reads("between among"):
        return parameter.unit == "people"
    if labels[0].has("glue") or labels[0].text in ":：":
        labels[0] = prompt.beside(number, -2)
    is_between = prompt.beside(number, 2).has("number")  # Then the word is the next one's label.
    own = parameter.keys - (ability.title[0].keys if len(ability.title) > 1 else frozenset())
    return any((label.keys | {f"#{label.text}"}) & own for label in labels[: 2 - is_between])


def _labelled(prompt: Prompt, number: Word, parameters: list[Parameter]) -> list[Parameter]:
    """The label leads in 长6米宽4米, and follows in "6 m long and 4 m wide"."""
    before, after = prompt.beside(number, -1), prompt.beside(number, 1)
    label = before if before.is_chinese or before.reads("length width") else after
    return [each for each in parameters if label.keys & at(each.words, 0).keys]


def _is_half_an_hour(number: Word, parameter: Parameter) -> bool:
    return (
        parameter.unit == "minutes" and number.has("in.hours") and number.number == Decimal("0.5")
    )


def _is_bare(prompt: Prompt, number: Word, ability: Ability) -> bool:
    """Nothing says that it counts something else, as in "roll 2 dice"."""
    unit, after = number.sense("in"), prompt.beside(number, 1)
    parameters = ability.taking("number", "numbers")
    if unit:
        takes_unit = any(not parameter.unit for parameter in parameters)
        is_own = f"unit.{unit}" in ability.keys or ability.taking("measure") or unit.isupper()
        return takes_unit and bool(is_own)
    before = prompt.beside(number, -1)
    if before.reads("am i'm im 我"):  # An age, perhaps.
        return False
    if number in prompt.told and not before.tags and not before.is_chinese:  # "table 4"
        return False
    if _names_another_value(prompt, parameters):
        return False
    if after.text == "个":
        after = prompt.beside(after, 1)
    if after.reads("numbers things values results answers"):
        return False
    # In Chinese, a small word after a number may be its unit or its count, as 里 and 次 are.
    is_neutral = after.reads(_AFTER_A_BARE_NUMBER) if after.is_chinese else after.has("glue")
    if is_neutral or after.has("break", "glue.link", "operator", "talk", "unit", "thing.convert"):
        return True
    return any(_counts(ability, each, after) for each in parameters)


def stands_alone(prompt: Prompt, number: Word) -> bool:
    """A number with no unit and no English noun, and not one inside a Chinese word."""
    after = prompt.beside(number, 1)
    is_counting = not (after.is_chinese or after.has("break", "glue"))
    is_syllable = number.is_chinese and len(number.text) == 1 and not after.has("break")
    return not (number.has("in") or is_counting or is_syllable)


def _names_another_value(prompt: Prompt, parameters: list[Parameter]) -> bool:
    """In "What is the radius, if the area is 12?", the 12 is not the radius."""
    named = frozenset().union(*(word.keys for each in parameters for word in each.words))
    labels = [word for word in prompt.asked if word.keys & named and not word.has("unit", "glue")]
    return len(parameters) == 1 and bool(labels)


def _counts(ability: Ability, parameter: Parameter, noun: Word) -> bool:
    """As in "roll 2 dice" and "add 6 bananas", for a parameter that is a count."""
    is_count = len(parameter.name) == 1 or parameter.name.split("_")[0] in _COUNTS
    is_object = not noun.tags and bool(ability.taking("text", "name"))
    return is_count and (is_object or bool(noun.keys & ability.keys))


def _by_elimination(
    prompt: Prompt,
    ability: Ability,
    numbers: list[Word],
    parameters: list[Parameter],
    known: set[str],
    is_story: bool,
) -> dict[str, list[Word]]:
    if len(ability.taking("number", "numbers")) > 1:
        # A bare number does not say which of several values it replaces.
        unknown = [each for each in parameters if each.name not in known]
        parameters = parameters if len(numbers) > 1 else unknown
    if len(parameters) > 1:
        needed = [each for each in parameters if each.is_required and each.name not in known]
        parameters = needed if len(needed) == len(numbers) else parameters
    if not numbers or not parameters:
        return {}
    if len(parameters) == 1:
        is_of_each = any(
            word.reads("each both 各 各是 分别 都") for word in prompt.asked or prompt.told
        )
        is_sure = len(numbers) == 1 or _is_a_list(prompt, numbers) or is_of_each
        is_guess = is_story and not (parameters[0].is_required and is_sure)
        return {} if is_guess or not is_sure else {parameters[0].name: numbers}
    if len(numbers) != len(parameters):
        return {}
    ordered = _in_order(prompt, ability, numbers, parameters)
    return {each.name: [number] for each, number in zip(parameters, ordered, strict=True)}


def _is_a_list(prompt: Prompt, numbers: list[Word]) -> bool:
    between = prompt.between(numbers[0], numbers[-1])
    links = [word for word in between if word not in numbers]
    are_links = all(word.has("glue.link", "break") for word in links)
    return are_links and len(links) >= len(numbers) - 1


def _in_order(
    prompt: Prompt, ability: Ability, numbers: list[Word], parameters: list[Parameter]
) -> list[Word]:
    first, last = parameters[0], parameters[-1]
    between = prompt.between(numbers[0], numbers[-1])
    is_symmetric = any(word.has("operator.add", "operator.multiply") for word in ability.title)
    if is_symmetric or (first.has("thing.length", "thing.width") and last.has("thing.width")):
        return numbers
    if first.has("parameter.least") and last.has("parameter.most"):
        return sorted(numbers, key=lambda word: word.number or 0)
    if len(numbers) == 2 and any(word.has("operator") for word in prompt.words):
        if any(word.has("operator") or word.text == "by" for word in between):
            return numbers
        if prompt.has("operator.subtract") and [word.text for word in between] == ["from"]:
            return numbers[::-1]
    is_shared = [word.text for word in between[-1:]] in (["between"], ["among"], ["by"])
    if len(numbers) == 2 and last.unit == "people" and is_shared:
        return numbers
    raise Unclear("several", *numbers)


def value_of(number: Word, parameter: Parameter) -> int | float:
    value = Decimal(30) if _is_half_an_hour(number, parameter) else number.number or Decimal()
    is_whole = value == value.to_integral_value()
    # A height of 1.75 is not in centimetres, whatever the tool takes.
    could_be_metres = parameter.unit == "cm" and not number.has("in") and 0 < value < 3
    if could_be_metres or (parameter.type == "integer" and not is_whole):
        raise Unclear("words", number)
    return int(value) if is_whole else float(value)
