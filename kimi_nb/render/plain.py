"""A turn as plain text."""

from textwrap import indent

from ..core.draft import Draft
from ..core.messages import text_of
from ..core.rounds import Call
from ..core.text import brief
from ..core.transcript import summary_in
from ..core.turn import Turn
from ..system.secrets import printable
from . import labels
from .following import FIELDS


def call_text(call: Call, turn: Turn) -> str:
    title = f"→ {labels.signature(call, turn)} [{labels.status(call, labels.language(turn))[0]}]"
    if (code := turn.code_in(call)) is not None:
        return "\n".join(
            filter(None, [title, indent(code.rstrip(), "  | "), indent(call.result, "  ")])
        )
    # Nobody should approve arguments that they have seen only the start of.
    return f"{title}\n  {brief(call.result, 300) if call.reply else call.arguments_to_run}"


def closing_lines(turn: Turn, reword: labels.Reword) -> list[str]:
    say = labels.language(turn)
    attached = [f"{say('Attached')}: {label}" for label, _ in turn.labelled]
    footer = " · ".join([*labels.sources(turn, say), labels.footer(turn, say)])
    sources = [" · ".join(filter(None, [s.title, s.date, s.url])) for s in turn.sources]
    return [*sources, *attached, *map(reword, labels.notes(turn, say)), f"[{footer}]"]


def card_text(turn: Turn, draft: Draft | None = None, reword: labels.Reword = str) -> str:
    say, lines = labels.language(turn), [summary_in(turn.prompt)] if turn.summarises else []
    for round in turn.rounds:
        if round.reasoning:
            lines.append(f"{say('Reasoning')}: {brief(round.reasoning, 300)}")
        lines += [text_of(round.message), *(call_text(call, turn) for call in round.calls)]
    if draft:
        lines += map(draft.text, FIELDS)
    return printable("\n".join(filter(None, [*lines, *closing_lines(turn, reword)])))
