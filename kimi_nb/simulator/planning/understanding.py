"""Understanding a prompt wholly, in the light of those before it, or not at all."""

import ast
import json
import re
from contextlib import suppress

from ..reading.clauses import DETAILS
from ..reading.prompts import Prompt, parse
from ..reading.words import Word
from . import choosing, payloads
from .abilities import Ability
from .accounting import asks_for_a_room, rival_measures, unaccounted, wrong_direction
from .days import is_near, named_days
from .doubts import doubts
from .filling import Filler
from .passing import can_pass_over
from .places import is_of_my_hometown, named_places
from .plans import Call, Plan, Subject, Unclear, quoted

MAX_CALLS = 20
_REMEMBERED_PROMPTS = 12


def understand(prompts: list[str], abilities: list[Ability]) -> Plan | None:
    """None for a prompt that asks nothing of a tool. Raises `Unclear`."""
    *earlier, last = prompts[-_REMEMBERED_PROMPTS:]
    subject = Subject()
    for text in earlier:
        before, subject = subject, Subject(home=subject.home, hometown=subject.hometown)
        with suppress(Unclear):
            _plan(text, abilities, before, subject)
    return _plan(last, abilities, subject, Subject())


def _plan(text: str, abilities: list[Ability], before: Subject, after: Subject) -> Plan | None:
    """Leaves in `after` what the next prompt may lean on."""
    if call := _written_call(text, abilities):
        return Plan([call])
    prompt = parse(text, payloads.fixed_words(text, abilities))
    if is_small_talk(prompt):
        vars(after).update(vars(before))
        return None
    _note_places(prompt, before, after)
    if not prompt.asked and all(word.has("in") for word in prompt.having("number")):
        after.measures = prompt.having("in")
    called_for = choosing.called_for(prompt, abilities, may_follow=bool(before.tools))
    chosen = called_for or _followed_up(prompt, abilities, before)
    if not chosen:
        if direction := wrong_direction(prompt, abilities):
            raise direction
        return None
    chosen = _with_forecast(prompt, chosen, abilities, before)
    if not prompt.asked:
        _take_statement_as_request(prompt, chosen, is_follow_up=not called_for)
    after.aspects = _aspects(prompt) or before.aspects
    if prompt.has("compares") and after.aspects <= {"warm", "cold"}:
        is_of_night = any(re.search("(?i)night|nite|[晚夜]", word.text) for word in prompt.asked)
        # "Is Oslo colder than that?" goes on with the same end of the range.
        after.aspects |= {"low"} if is_of_night else before.aspects & {"low", "high"}
    after.tools = [ability.name for ability in chosen]
    filler = Filler(
        prompt,
        before,
        after,
        is_follow_up=not called_for,
        has_forecast=any(ability.is_weather for ability in chosen),
        takes_bare_numbers=sum(bool(a.taking("number", "numbers")) for a in chosen) == 1,
    )
    calls, passed_over = _certain_calls(filler, chosen, abilities)
    weather = choosing.weather_tools(chosen)
    return Plan(
        calls,
        frozenset(after.aspects),
        compares=prompt.has("compares", "refers.choice"),
        passed_over=quoted(passed_over, text),
        unread=quoted(_skimmed(prompt), text),
        asks_room=any(asks_for_a_room(chosen[0], word) for word in prompt.asked),
        rivals=rival_measures(prompt, chosen[0]),
        hour=quoted([word for word in prompt.asked if word.has("time.clock")], text),
        asks_hours=any(_is_part_of_day(word) for word in prompt.asked),
        is_day_unsure=bool(after.days) and any(not (a.days or a.taking("day")) for a in weather),
    )


def _certain_calls(
    filler: Filler, chosen: list[Ability], abilities: list[Ability]
) -> tuple[list[Call], list[Word]]:
    """With the words passed over. Of several troubles, it raises the one that explains most."""
    prompt, after = filler.prompt, filler.after
    calls, trouble = [], None
    for ability in chosen:
        try:
            calls += filler.calls(ability)
        except Unclear as unclear:
            trouble = trouble or unclear
    if prompt.has("unsure") and any(ability.taking("number") for ability in chosen):
        raise Unclear("number", *prompt.having("unsure"))
    if trouble and trouble.reason not in ("missing", "words"):
        after.is_waiting = trouble.reason in ("day", "region")
        raise trouble
    left = unaccounted(prompt, chosen, filler.used, filler.is_follow_up)
    if trouble:  # The filler may have stopped short of a day that it would have taken.
        left = [word for word in left if not is_near(word)]
    must_follow = trouble or filler.is_follow_up or not can_pass_over(prompt, chosen, left)
    if unsure := doubts(prompt, chosen, filler.used, calls):
        left, must_follow = sorted({*left, *unsure}, key=lambda word: word.start), True
    if left and must_follow:
        after.tools = []
        raise wrong_direction(prompt, abilities) or Unclear("words", *left, tool=chosen[0].name)
    if trouble:
        after.is_waiting = trouble.reason == "missing"
        raise wrong_direction(prompt, abilities) or trouble
    if len(calls) > MAX_CALLS:
        raise Unclear("words", *prompt.having(*DETAILS))
    return calls, left


def _written_call(text: str, abilities: list[Ability]) -> Call | None:
    """`to_miles(km=10)` reaches any tool, whatever its words."""
    found = re.fullmatch(r"(?is)\W*(?:call|run|调用)?\W*([a-z_][\w-]*)(\(.*\))\W*", text, re.ASCII)
    ability = next((each for each in abilities if found and each.name == found[1]), None)
    if not (found and ability):
        return None
    try:
        node = ast.parse(f"f{found[2]}", mode="eval").body
        if not isinstance(node, ast.Call):
            return None
        names = [parameter.name for parameter in ability.parameters][: len(node.args)]
        given = [*zip(names, node.args, strict=True), *((k.arg, k.value) for k in node.keywords)]
        arguments = {str(name): ast.literal_eval(value) for name, value in given}
        return Call(ability.name, json.loads(json.dumps(arguments)))  # A set, say, is no JSON.
    except (SyntaxError, ValueError, TypeError):
        raise Unclear("words", found[2]) from None


def is_small_talk(prompt: Prompt) -> bool:
    is_plain = all(word.has("talk", "glue", "break", "corrects") for word in prompt.words)
    wants_more = prompt.has("refers.again", *DETAILS) or any(
        word.has("weather", "thing", "unit") and not word.has("talk", "glue")
        for word in prompt.words
    )
    return prompt.has("talk") and is_plain and not wants_more


def _note_places(prompt: Prompt, before: Subject, after: Subject) -> None:
    """Even of a prompt that proves unclear, so that "there" never means an older place."""
    after.days = named_days(prompt)
    if all(word.tags for word in prompt.words) and not prompt.has(
        "spot", "name", "place", "refers"
    ):
        after.places, after.earlier_places = before.places, before.earlier_places
        after.days = after.days or before.days
        return
    with suppress(Unclear):
        places = [place for place in named_places(prompt) if not place.has("unlisted")]
        after.places = after.earlier_places = [place.value for place in places]
        for place in places:
            is_told = place in prompt.told and prompt.beside(place, -1).has(
                "leads.in", "leads.lives"
            )
            clause = prompt.clause_of(place)
            if place in prompt.told and is_of_my_hometown(clause.words):
                after.hometown = place.value if len(places) == 1 else ""
                continue
            is_role = re.search(r"(?i)\bi(?:'m| am) an? |我是", prompt.text)  # "I'm a student"
            is_mine = sum(word.has("story.person") for word in clause.words) <= bool(is_role)
            is_mine = is_mine and not clause.has("leads.from")
            if is_told and is_mine and re.search(r"(?i)\b(?:i|im|we)\b|我", prompt.text):
                after.home = place.value


def _followed_up(prompt: Prompt, abilities: list[Ability], before: Subject) -> list[Ability]:
    details = (
        *DETAILS,
        "refers.sign",
        "time.part",
        "time.other",
        "name",
        "quote",
        "code",
        "address",
        "option",
        "subject",
    )
    is_marked = prompt.has("refers.same", "refers.again", "refers.choice", "compares")
    if not (before.is_waiting or is_marked or prompt.has(*details)):
        return []
    return [ability for name in before.tools for ability in abilities if ability.name == name]


def _with_forecast(
    prompt: Prompt, chosen: list[Ability], abilities: list[Ability], before: Subject
) -> list[Ability]:
    """Both "Cairo, in Fahrenheit" and "Send that to Lin" build on a forecast."""
    weather = choosing.weather_tools(abilities)
    if choosing.weather_tools(chosen) and prompt.has("refers.same"):  # "And the low?"
        was_chained = any(each.name in before.tools for each in weather)
        kept = [
            each for each in abilities if each.source == "celsius" and each.name in before.tools
        ]
        return list(dict.fromkeys([*chosen, *(kept if was_chained else [])]))
    if not weather or choosing.weather_tools(chosen):
        return chosen
    earlier = [ability for ability in weather if ability.name in before.tools]
    converts = any(each.source == "celsius" for each in chosen) and not prompt.has("number")
    forwards = any(each.taking("recipient") for each in chosen) and not prompt.has("quote")
    if earlier and (converts or (forwards and prompt.has("refers.that"))):
        return [earlier[0], *chosen]
    return [weather[0], *chosen] if converts and prompt.has("spot") else chosen


def _take_statement_as_request(prompt: Prompt, chosen: list[Ability], is_follow_up: bool) -> None:
    for clause in prompt.clauses:
        clause.asks = _is_the_point(clause.words, chosen, is_follow_up)
    if not prompt.asked and not any(prompt.has(f"unit.{each.target}") for each in chosen):
        for clause in prompt.clauses:
            clause.asks = True


def _is_the_point(words: list[Word], chosen: list[Ability], is_follow_up: bool) -> bool:
    if is_follow_up:
        takes_names = any(each.taking("name", "text", "recipient", "place") for each in chosen)
        tags = (*DETAILS, "time", "quote", "code", "option", "subject", "refers.again")
        return any(word.has(*tags) or (takes_names and word.has("name")) for word in words)
    keys = frozenset().union(*(ability.cues for ability in chosen))
    return any(choosing.keys_of(word) & keys or word.has("weather") for word in words)


def _aspects(prompt: Prompt) -> set[str]:
    for words in (prompt.asked, prompt.told):
        tags = {tag for word in words if choosing.is_weather_word(word) for tag in word.tags}
        if aspects := {tag.partition(".")[2] for tag in tags if tag.startswith("weather.")}:
            return aspects
    return set()


def _skimmed(prompt: Prompt) -> list[str]:
    """The statements that were not wholly understood."""
    statements = [
        c.words for c in prompt.clauses if not c.asks and not all(w.tags for w in c.words)
    ]
    return [prompt.text[words[0].start : words[-1].end].rstrip(",.，。") for words in statements]


def _is_part_of_day(word: Word) -> bool:
    return word.has("time.part") or bool(
        word.has("day") and re.search("(?i)night|nite|morning|noon|evening|[早晚夜晨]", word.text)
    )
