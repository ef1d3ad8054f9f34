"""A turn as plain text."""

from ..catalogue import Speaker
from ..core.draft import Draft
from ..core.messages import text_of
from ..core.text import brief
from ..core.turn import Call, Turn
from ..system.secrets import printable
from . import labels
from .following import FIELDS


def call_text(call: Call, say: Speaker) -> str:
    # Nobody should approve arguments that they have seen only the start of.
    detail = brief(call.result, 300) if call.reply else call.arguments_to_run
    return f"→ {labels.signature(call)} [{labels.status(call, say)[0]}]\n  {detail}"


def closing_lines(turn: Turn, reword: labels.Reword) -> list[str]:
    say = labels.language(turn)
    attached = [f"{say('Attached')}: {label}" for label, _ in turn.labelled]
    footer = " · ".join([*labels.sources(turn, say), labels.footer(turn, say)])
    return [*attached, *map(reword, labels.notes(turn, say)), f"[{footer}]"]


def card_text(turn: Turn, draft: Draft | None = None, reword: labels.Reword = str) -> str:
    say, lines = labels.language(turn), []
    for round in turn.rounds:
        if round.reasoning:
            lines.append(f"{say('Reasoning')}: {brief(round.reasoning, 300)}")
        lines += [text_of(round.message), *(call_text(call, say) for call in round.calls)]
    if draft:
        lines += map(draft.text, FIELDS)
    return printable("\n".join(filter(None, [*lines, *closing_lines(turn, reword)])))
