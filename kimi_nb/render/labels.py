"""Wording that the HTML and plain-text views share."""

import json
from collections.abc import Callable, Sequence

from ..catalogue import Speaker, later
from ..core.cells import Aside
from ..core.rounds import Call
from ..core.text import as_object, brief, language_of, lost_a_secret
from ..core.turn import Turn, Usage
from ..service import models
from . import html

# Turns advice that names Python into a front end's own words. `str` leaves it as it is.
Reword = Callable[[str], str]

_NEARLY_FULL = 0.75  # A reply may take an eighth of the context.
_STATUSES = {
    "pending": (later("waiting"), html.AMBER),
    "done": (later("done"), html.GREEN),
    "failed": (later("failed"), html.RED),
    "invalid": (later("not valid"), html.RED),
    "denied": (later("denied"), html.RED),
    "typed": (later("typed by you"), html.VIOLET),
    "interrupted": (later("interrupted"), html.AMBER),
    "skipped": (later("not run"), html.GREY),
}
_ASIDES = {
    "undone": later("Undone: not part of the conversation."),
    "replaced": later("Replaced: its first cell was run again."),
    "simulated": later("Simulated: not sent while live."),
}


def language(turn: Turn) -> Speaker:
    return language_of(turn.prompt)


def status(call: Call, say: Speaker) -> tuple[str, str]:
    """The words, and their colour."""
    name, colour = _STATUSES[call.status]
    words = [say(name)]
    if call.edited is not None:
        words.append(say("edited"))
    if call.cut:
        words.append(say("result cut"))
    if lost_a_secret(call.result):
        words.append(secret_removed(say))
    return ", ".join(words), colour


def secret_removed(say: Speaker) -> str:
    return say("secret removed")


def signature(call: Call, turn: Turn) -> str:
    if turn.code_in(call) is not None:  # The code follows, whole.
        return call.name
    named = [
        f"{name}={json.dumps(value, ensure_ascii=False)}"
        for name, value in as_object(call.arguments_to_run).items()
    ]
    return f"{brief(call.name, 130)}({brief(', '.join(named) or call.arguments_to_run, 90)})"


def sources(turn: Turn, say: Speaker) -> list[str]:
    found = []
    if turn.simulated:
        found.append(say("simulated"))
    if turn.replayed:
        found.append(say("replayed"))
    return found


def notes(turn: Turn, say: Speaker) -> list[str]:
    said = list(turn.notes)
    if turn.simulated and turn.rounds and turn.rounds[-1].message.get("placeholders"):
        said.append(say("These values are placeholders: the simulator fills only the form."))
    if (share := context_share(turn)) >= _NEARLY_FULL:
        said.append(
            say(
                "The context is {share} full. conversation.compact() summarises the older turns.",
                share=percent(share),
            )
        )
    return said


def context_share(turn: Turn) -> float:
    """After its last request. 0 if that is unknown, or was no request of the conversation."""
    if turn.summarises or not turn.usages:
        return 0
    return models.context_share(turn.model, turn.usages[-1]) or 0


def web_counts(usage: Usage, say: Speaker) -> list[str]:
    counts = []
    if usage.searches:
        counts.append(say("web searches: {count:,}", count=usage.searches))
    if usage.fetches:
        counts.append(say("pages fetched: {count:,}", count=usage.fetches))
    return counts


def count_of(turns: Sequence[Turn], say: Speaker) -> str:
    simulated = sum(turn.simulated for turn in turns)
    if not simulated:
        return say("{count:,} turn{count:s}", count=len(turns))
    return say(
        "{count:,} turn{count:s}, {simulated:,} simulated", count=len(turns), simulated=simulated
    )


def why_aside(aside: Aside, say: Speaker) -> str:
    return say(_ASIDES[aside]) if aside else ""


def percent(share: float) -> str:
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def dollars(amount: float) -> str:
    return "<$0.0001" if 0 < amount < 0.0001 else f"${amount:,.{4 if amount < 1 else 2}f}"


def hit_rate(usage: Usage) -> str:
    return f"{usage.cached / max(usage.input, 1):.0%}"


def footer(turn: Turn, say: Speaker) -> str:
    earlier = turn.number - 1
    parts = [
        turn.model,
        say("turn {number}", number=turn.number),
        say("{earlier:,} earlier turn{earlier:s} sent", earlier=earlier),
    ]
    if turn.summarises:
        parts[1:] = [say("summary of {count:,} turn{count:s}", count=turn.summarises)]
    elif not turn.rounds:
        parts[1] = say("not kept")
    if turn.is_cut:
        parts[1] += say(", cut short")
    if turn.usages:
        usage = turn.usage
        parts.append(
            say(
                "{input:,} in ({cached:,} cached, {rate})",
                input=usage.input,
                cached=usage.cached,
                rate=hit_rate(usage),
            )
        )
        parts.append(
            say(
                "{output:,} out ({reasoning:,} reasoning)",
                output=usage.output,
                reasoning=usage.reasoning,
            )
        )
        parts += web_counts(usage, say)
        if share := context_share(turn):
            parts.append(say("{share} of context", share=percent(share)))
        if cost := models.cost(turn.model, turn.billed, turn.settings):
            price = f"≈ {dollars(cost)}"
            has_fees = turn.billed.searches or turn.billed.fetches
            parts.append(say("{price} + web fees", price=price) if has_fees else price)
    return " · ".join(parts)
