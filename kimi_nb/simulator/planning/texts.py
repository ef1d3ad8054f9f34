"""The values of a tool's options and texts, from words that can be nothing else."""

import re
from itertools import pairwise

from ..reading.names import title_at
from ..reading.prompts import Prompt
from ..reading.words import Word, at, joined
from .abilities import Ability, Parameter, words_of_name
from .plans import Unclear

Found = list[tuple[object, list[Word]]]  # Each value, with the words that gave it.

_ARTICLES = "a an the my our some 我的"
_BEFORE_AN_OBJECT = "of for in about what_about how_about define does make"
_BOUNDS = "的是算在把给和跟与或那呢吗了有要该我你请查个啊呀吧也再都能用还"
_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"}


def values_for(prompt: Prompt, ability: Ability, parameter: Parameter, used: set[Word]) -> Found:
    for words in (prompt.asked, prompt.told):
        free = [word for word in words if word not in used]
        match parameter.role:
            case "option":
                found = _options(prompt, parameter, free)
            case "measure":
                found = _measures(prompt, ability, parameter, words)
            case "switch":
                found = [
                    (w.has("option.on"), [w]) for w in free if w.has("option.on", "option.off")
                ]
            case "recipient":
                found = _recipients(prompt, free)
            case "expression":
                found = _quotes(free) or _expression(free)
            case "text" | "name":
                found = _quotes(free) or _names(prompt, ability, parameter, free)
            case _:
                found = []
        if found:
            return found
    return []


def _options(prompt: Prompt, parameter: Parameter, words: list[Word]) -> Found:
    found: Found = []
    others = [words_of_name(str(option)) for option in parameter.options]
    for option, own in zip(parameter.options, others, strict=True):
        # What all the options have in common tells none of them apart.
        rivals = frozenset().union(*(w.keys for each in others if each is not own for w in each))
        keys = frozenset().union(*(word.keys for word in own)) - rivals
        exact = [word for word in words if word.text.lower() == str(option).lower()]
        said = exact or [
            word
            for word in words
            if word.keys & keys or f"unit.{word.sense('in')}" in keys
            if _is_on_its_side(prompt, parameter, word)
        ]
        if said and all(_is_on_its_side(prompt, parameter, word) for word in said):
            found.append((option, [word for word in said if not word.has("number")]))
    return found


def _is_on_its_side(prompt: Prompt, parameter: Parameter, word: Word) -> bool:
    """For from_unit and to_unit: a unit on a number, or after "from", is the source."""
    is_source = word.has("in") or prompt.beside(word, -1).has("leads.from")
    if parameter.has("parameter.source"):
        return is_source
    if prompt.beside(word, -1).has("leads.from"):
        return False
    return not is_source or not parameter.has("parameter.target")


def _measures(prompt: Prompt, ability: Ability, parameter: Parameter, words: list[Word]) -> Found:
    table = "language" if "lang" in parameter.name else "unit"
    is_alone = len(ability.taking("measure")) == 1
    if not is_alone and not parameter.has("parameter.source", "parameter.target"):
        return []
    found: Found = []
    for word in words:
        sense = word.sense(table) or (word.sense("in") if table == "unit" else "")
        if sense not in ("", "degree") and _is_on_its_side(prompt, parameter, word):
            found.append((sense, [] if word.has("number") else [word]))
    return found


def _recipients(prompt: Prompt, words: list[Word]) -> Found:
    found: Found = []
    for word in words:
        before, after = prompt.beside(word, -1), prompt.beside(word, 1)
        if before.reads(_ARTICLES) or before.has("story.person"):
            before = prompt.beside(before, -1)
            before = prompt.beside(before, -1) if before.reads(_ARTICLES) else before
        is_led = before.has("action.send", "refers.same") or before.text.lower() == "to"
        is_led = is_led or (bool(found) and (before.has("glue.link") or before.text == ","))
        is_lower_case = not word.tags and not word.is_chinese and after.has("quote", "break")
        is_person = word.has("name", "story.person") or is_lower_case
        if word.has("address") or (is_led and is_person and not after.has("name")):
            found.append((word.value or word.text, [word]))
    return found


def _quotes(words: list[Word]) -> Found:
    return [(word.value, [word]) for word in words if word.has("quote")]


def _expression(words: list[Word]) -> Found:
    numbers = [index for index, word in enumerate(words) if word.has("number")]
    sum_ = words[numbers[0] : numbers[-1] + 1] if len(numbers) > 1 else []
    parts = [_SIGNS.get(w.sense("operator"), "?") if w.number is None else w.number for w in sum_]
    text = " ".join(map(str, parts))
    has_brackets = any(word.text in "()（）" for word in words)
    if has_brackets or not re.fullmatch(r"-?[\d.]+(?: (?:[-+*/]|\*\*) -?[\d.]+)+", text):
        return []
    return [(text, sum_)]


def _names(prompt: Prompt, ability: Ability, parameter: Parameter, words: list[Word]) -> Found:
    """A name, a code, or unknown words in the very spot where the tool's object would stand."""
    if ability.taking("recipient") or not parameter.is_required:
        return []
    found: Found = []
    index = 0
    while index < len(words):
        run = _name_at(prompt, ability, parameter, words, index, is_listed=bool(found))
        if run:
            whole = run[0] if len(run) == 1 else joined(prompt.text, run[0], run[-1])
            found.append((whole.value or whole.text, run))
        index += len(run) or 1
    for (_, one), (_, other) in pairwise(found):
        between = [word for word in words if one[-1].start < word.start < other[0].start]
        if not any(word.has("glue.link", "break") for word in between):
            raise Unclear("several", *one, *other)
    if found and sum(each.is_required for each in ability.taking("text", "name")) > 1:
        raise Unclear("several", *(str(value) for value, _ in found), tool=ability.name)
    return found


def _name_at(
    prompt: Prompt,
    ability: Ability,
    parameter: Parameter,
    words: list[Word],
    index: int,
    is_listed: bool,
) -> list[Word]:
    word = words[index]
    is_country = word.has("place.region") and "countr" in parameter.name
    is_numbered = parameter.name.startswith(("room", "route", "dorm", "number"))
    is_a_number = word.has("number") and word.text.isdigit() and (is_numbered or len(word.text) > 5)
    is_subject = word.has("subject") and parameter.name.startswith(("subject", "course"))
    if word.has("code") or is_country or is_a_number or is_subject:
        return [word]
    is_title = parameter.name == "title" or "thing.book" in ability.cues
    is_capital = word.text[:1].isupper() and word.text != "I" and not word.has("quote")
    starts_title = is_title and is_capital and not prompt.beside(word, -1).has("break")
    if starts_title or (word.has("name") and not word.keys & ability.keys):
        end = title_at(prompt.text, words, index).end if is_title else word.end
        return [each for each in words[index:] if each.end <= end]
    is_titled = at(words, index + 1).text in ("老师", "教授", "经理", "医生", "同学")
    if word.is_chinese and not word.tags and is_titled and at(words, index - 1).tags:  # 陈老师
        return words[index : index + 2]
    if word.is_chinese:
        return _chinese_name_at(prompt, ability, words, index, is_listed)
    last = index
    while _is_unknown(at(words, last), ability) and not words[last].is_chinese:
        last += 1
    run = words[index:last]
    if not run or not prompt.clause_of(word).asks:
        return []
    before, after = prompt.beside(word, -1), prompt.beside(run[-1], 1)
    options = [str(option) for each in ability.parameters for option in each.options]
    while before.reads(_ARTICLES) or before.has("number") or before.text in options:
        before = prompt.beside(before, -1)
    is_link = is_listed and (before.has("glue.link") or before.text == ",")
    is_verb = before.keys & (ability.title[0].keys if len(ability.title) > 1 else parameter.keys)
    is_led = before.reads(_BEFORE_AN_OBJECT) or before.keys & parameter.keys
    is_what = prompt.clause_of(word).words[0].reads("what which where how_much")
    is_what = is_what and (after.has("break") or after.text == "in")
    is_subject = is_what and before.reads("is are")
    is_foreign = before.is_chinese or after.is_chinese
    return run if is_verb or is_led or is_subject or is_link or is_foreign else []


def _chinese_name_at(
    prompt: Prompt, ability: Ability, words: list[Word], index: int, is_listed: bool
) -> list[Word]:
    """It may hold characters that are words too, as 大 is in 大白菜, so both ends must be sure."""

    def is_inside(word: Word) -> bool:
        is_loose = len(word.text) == 1 and word.text not in _BOUNDS
        return word.is_chinese and is_loose and (bool(word.tags) or not word.keys & ability.keys)

    last = index
    while is_inside(at(words, last)):
        last += 1
    run = words[index:last]
    if len(run) < 2 or all(word.tags for word in run) or not prompt.clause_of(run[0]).asks:
        return []
    before, after = prompt.beside(run[0], -1), prompt.beside(run[-1], 1)
    is_cut_off = is_inside(before) or any(_is_loose_end(word) for word in (before, after))
    has_other_words = any(
        w.has("glue", "action", "thing", "unit") for w in run if w.text not in "大小"
    )
    if is_cut_off or has_other_words:
        return []
    later = [word for word in prompt.clause_of(run[0]).words if word.start >= after.start]
    earlier = [word for word in prompt.clause_of(run[0]).words if word.end <= run[0].start]
    is_subject = any(w.keys & ability.keys for w in later) and all(w.has("glue") for w in earlier)
    is_subject = is_subject and before.text not in "的我" and after.text != "了"
    is_object = before.has("action") and bool(before.keys & ability.keys) and after.has("break")
    return run if is_subject or is_object or is_listed or after.text == "呢" else []


def _is_loose_end(word: Word) -> bool:
    """The tool speaks of 奶茶, but in 珍珠奶茶 that is still a part of the name."""
    return word.is_chinese and not word.tags


def _is_unknown(word: Word, ability: Ability) -> bool:
    return not word.tags and not word.keys & ability.keys
