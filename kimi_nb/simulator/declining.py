"""Saying which part of a prompt was not followed, and offering one that would be."""

from contextlib import suppress

from ..catalogue import Speaker
from ..core.messages import Json
from ..core.text import CHINESE
from .inventing import invented_arguments
from .planning.abilities import ability_of
from .planning.plans import Unclear, quoted
from .planning.understanding import understand
from .reading.lexicon import entries

_TRIED_TOOLS = 5


def declined(unclear: Unclear, text: str, functions: list[Json], say: Speaker) -> str:
    sentences = [
        _cause(unclear, text, say),
        say("Try: {question}", question=_offer(unclear, functions, say)),
    ]
    if unclear.reason == "words":
        sentences.append(
            say(
                "I am a rule-based simulator, not Kimi. For other questions, run "
                "`kimi_nb.login()`, or set `MOONSHOT_API_KEY` and run `kimi_nb.live()`."
            )
        )
    return "\n\n".join(sentences)


def _cause(unclear: Unclear, text: str, say: Speaker) -> str:
    part, tool = quoted(unclear.parts, text), unclear.tool
    match unclear.reason:
        case "missing":
            return say(
                "I could not follow what to give `{tool}` as {part}. "
                "Name it, in quotes if need be.",
                tool=tool,
                part=part,
            )
        case "several":
            return say("I could not follow which is meant where: {part}.", part=part)
        case "number":
            return say("I could not follow {part} as one number. Write it as in 1200.5.", part=part)
        case "story":
            return say("I could not follow whether you are asking about {part}.", part=part)
        case "region":
            return say("I could not follow which city of {part} you mean.", part=part)
        case "day":
            return say(
                "I could not follow {part} as a day that `{tool}` offers.", part=part, tool=tool
            )
        case "direction":
            source, target = (_unit(str(unit), say) for unit in unclear.parts)
            return say(
                "I could not follow that with `{tool}`: "
                "it converts only from {source} to {target}.",
                tool=tool,
                source=source,
                target=target,
            )
    return say("I could not follow {part}, so I will not guess.", part=part)


def _unit(unit: str, say: Speaker) -> str:
    if say.language != "zh":
        return unit
    chinese = [
        word for word, tags in entries().items() if f"unit.{unit}" in tags and CHINESE.match(word)
    ]
    return max(chinese, key=lambda word: word[-1] == "度", default=unit)


def _offer(unclear: Unclear, functions: list[Json], say: Speaker) -> str:
    """Tried first, so that it is sure to be answered."""
    abilities = [ability_of(function) for function in functions]
    by_fit = sorted(abilities, key=lambda each: (each.name != unclear.tool, not each.is_weather))
    for ability in by_fit[:_TRIED_TOOLS]:
        for question in _questions(functions[abilities.index(ability)], say):
            with suppress(Unclear):
                if understand([question], abilities):
                    return f"`{question}`" if ability.name in question else f"“{question}”"
    return f"“{say('Hello! My name is Lin.')}”"


def _questions(function: Json, say: Speaker) -> list[str]:
    ability, questions = ability_of(function), []
    if ability.is_weather:
        questions.append(say("Do I need an umbrella in Beijing tomorrow?"))
        questions.append(say("What is the weather in Beijing today?"))
    if ability.target:
        source, target = _unit(ability.source, say), _unit(ability.target, say)
        questions.append(say("Convert 10 {source} to {target}.", source=source, target=target))
    if ability.taking("recipient"):
        questions.append(say("Send a message to Lin: see you at noon"))
    arguments = [f"{name}={value!r}" for name, value in invented_arguments(function).items()]
    return [*questions, f"{ability.name}({', '.join(arguments)})"]
