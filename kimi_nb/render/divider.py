"""The card of a reset or a load. It has no prompt to follow, so it is told its language."""

from ..catalogue import Speaker
from ..core.cells import Aside, Divider, T
from ..core.text import brief, digest, sentences
from . import html
from .card import framed
from .labels import Reword, count_of


def divider_text(divider: Divider[T], reword: Reword, say: Speaker) -> str:
    if not divider.file:
        return reword(
            say("Started a new conversation. conversation.undo() brings the old one back.")
        )
    count = count_of(divider.turns, say)
    said = [say("Loaded {file}. The conversation has {turns}.", file=divider.file, turns=count)]
    if any(turn.stays_offline for turn in divider.turns):
        said.append(say("Simulated turns are not sent while live."))
    if divider.left_out:
        said.append(
            say(
                "Left out {count:,} turn{count:s} that cells below hold anew.",
                count=divider.left_out,
            )
        )
    system = divider.system
    if system and digest(system.text) != system.replaced:
        said.append(
            say("Its system prompt is sent until you change yours.")
            if system.text
            else say("It has no system prompt: none is sent until you change yours.")
        )
    return sentences(*said)


def divider_html(
    divider: Divider[T], reword: Reword, aside: Aside, is_carried: bool, say: Speaker
) -> str:
    """The folds show all that the card's record holds."""
    parts = [html.div(html.prose(divider_text(divider, reword, say)))]
    if divider.system and divider.system.text:
        parts.append(html.fold(html.quiet(say("System prompt")), html.pre(divider.system.text)))
    if not is_carried:
        parts.append(
            html.quiet(say("That is too much to keep here. After a restart, load it again."))
        )
    elif divider.turns:
        folds = []
        for turn in divider.turns:
            messages = [*turn.opening, *(m for round in turn.rounds for m in round.messages())]
            title = html.quiet(f"{turn.number}. {brief(turn.prompt)}")
            folds.append(html.fold(title, html.pre(html.pretty(messages))))
        parts.append(html.fold(html.quiet(say("Turns")), html.div("".join(folds), html.SCROLL)))
    return framed("".join(parts), aside, say)
