"""The card of a reset, load or compaction. With no prompt to follow, it is told its language."""

from ..catalogue import Speaker
from ..core.cells import Aside, Compaction, Divider, T
from ..core.text import brief, digest, sentences
from ..service.models import CONTEXT_TOKENS
from . import html
from .card import card_html, framed
from .labels import Reword, count_of
from .plain import card_text


def divider_text(divider: Divider[T], reword: Reword, say: Speaker) -> str:
    if divider.compaction:
        text = _compaction_text(divider, divider.compaction, reword, say)
        return f"{text}\n{card_text(divider.turns[0])}"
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


def _compaction_text(divider: Divider[T], done: Compaction, reword: Reword, say: Speaker) -> str:
    summary, *kept = divider.turns
    saving = say(
        "That saves about {saved:,} of {before:,} tokens.",
        saved=done.tokens_saved,
        before=done.tokens_before,
    )
    said = [
        say(
            "Replaced {count:,} turn{count:s} with this summary, and kept {kept:,} whole.",
            count=summary.summarises,
            kept=len(kept),
        ),
        saving if done.tokens_saved > 0 else say("That saves no tokens."),
        reword(say("Ask in the cells below. Until a restart, conversation.undo() takes it back.")),
    ]
    if done.tokens_after > CONTEXT_TOKENS:
        said.append(reword(say("It is still too long: try conversation.compact(keep=0)")))
    if summary.stays_offline:
        said.append(say("Simulated turns are not sent while live."))
    return sentences(*said)


def divider_html(
    divider: Divider[T], reword: Reword, aside: Aside, is_carried: bool, say: Speaker
) -> str:
    """The folds show all that the card's record holds."""
    if divider.compaction:
        text = _compaction_text(divider, divider.compaction, reword, say)
    else:
        text = divider_text(divider, reword, say)
    parts = [html.div(html.prose(text))]
    if divider.system and divider.system.text:
        parts.append(html.fold(html.quiet(say("System prompt")), html.pre(divider.system.text)))
    if divider.compaction:
        summary, *kept = divider.turns
        parts.append(card_html(summary, reword=reword))
        for turn in kept:
            title = html.quiet(say("Kept whole: {prompt}", prompt=brief(turn.prompt)))
            parts.append(html.fold(title, card_html(turn, reword=reword)))
    elif not is_carried:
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
