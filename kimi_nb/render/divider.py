"""The card of a reset or a load."""

from ..core.cells import Aside, Divider, T
from ..core.text import brief, digest, language_of, plural
from . import html
from .card import framed
from .labels import Reword, count_of


def divider_text(divider: Divider[T], reword: Reword) -> str:
    if not divider.file:
        return reword("Started a new conversation. conversation.undo() brings the old one back.")
    said = [f"Loaded {divider.file}. The conversation has {count_of(divider.turns)}."]
    if any(turn.stays_offline for turn in divider.turns):
        said.append("Simulated turns are not sent while live.")
    if divider.left_out:
        said.append(f"Left out {plural(divider.left_out, 'turn')} that cells below hold anew.")
    system = divider.system
    if system and digest(system.text) != system.replaced:
        yours = (
            "Its system prompt is sent" if system.text else "It has no system prompt: none is sent"
        )
        said.append(f"{yours} until you change yours.")
    return " ".join(said)


def divider_html(divider: Divider[T], reword: Reword, aside: Aside, is_carried: bool) -> str:
    """The folds show all that the card's record holds."""
    parts = [html.div(html.prose(divider_text(divider, reword)))]
    if divider.system and divider.system.text:
        parts.append(html.fold(html.quiet("System prompt"), html.pre(divider.system.text)))
    if not is_carried:
        parts.append(html.quiet("That is too much to keep here. After a restart, load it again."))
    elif divider.turns:
        folds = []
        for turn in divider.turns:
            messages = [*turn.opening, *(m for round in turn.rounds for m in round.messages())]
            title = html.quiet(f"{turn.number}. {brief(turn.prompt)}")
            folds.append(html.fold(title, html.pre(html.pretty(messages))))
        parts.append(html.fold(html.quiet("Turns"), html.div("".join(folds), html.SCROLL)))
    return framed("".join(parts), aside, language_of(""))
