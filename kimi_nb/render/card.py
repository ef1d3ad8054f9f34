"""The saved card: ordinary HTML that needs no kernel, script or trust, and never varies."""

from ..catalogue import Speaker
from ..core.cells import Aside
from ..core.draft import Draft
from ..core.messages import Json, text_of
from ..core.rounds import Round
from ..core.text import brief
from ..core.transcript import summary_in
from ..core.turn import Turn
from . import html, labels, markdown
from .calls import call_html, part_html, sources_html, working_code_html
from .steps import steps_fold
from .unshown import unshown

THOUGHTS = f"white-space:pre-wrap;opacity:.78;{html.SCROLL}"
_ATTACHMENTS_LISTED = 4  # More go into one fold.


def reasoning_html(text: str, say: Speaker, is_open: bool = False) -> str:
    if not text:
        return ""
    body = html.div(html.prose(text), THOUGHTS)
    return html.fold(html.quiet(say("Reasoning")), body, "kimi-reasoning", is_open)


def answer_html(text: str) -> str:
    return html.div(markdown.render(text), name="kimi-answer") if text.strip() else ""


def _round_html(round: Round, turn: Turn, running: bool) -> str:
    say, is_json = labels.language(turn), bool(turn.response_format)
    text = text_of(round.message)
    content = html.pre(text) if is_json and not round.calls else answer_html(text)
    calls = "".join(
        call_html(call, turn, running and call.status == "interrupted") for call in round.calls
    )
    return reasoning_html(round.reasoning, say) + content + calls


def _attachment_html(label: str, parts: list[Json], say: Speaker) -> str:
    body = "".join(map(part_html, parts))
    return html.fold(html.quiet(f"{say('Attached')}: {brief(label, 300)}"), body, "kimi-attached")


def _unfinished_html(draft: Draft, say: Speaker) -> str:
    reasoning, content = draft.text("reasoning_content"), draft.text("content")
    if not (reasoning or content):
        return ""
    return (
        reasoning_html(reasoning, say, is_open=not content)
        + answer_html(content)
        + html.notice(say("This reply is incomplete, and was not kept."))
    )


def source_pills(turn: Turn, say: Speaker) -> str:
    return "".join(f"{html.pill(source, html.AMBER)} " for source in labels.sources(turn, say))


def _attachments_html(turn: Turn, say: Speaker) -> str:
    if not turn.attached:
        return ""
    folds = [_attachment_html(label, parts, say) for label, parts in turn.labelled]
    if len(folds) <= _ATTACHMENTS_LISTED:
        return "".join(folds)
    title = say("Attached: {count:,} items", count=len(folds))
    return html.fold(html.quiet(title), "".join(folds), "kimi-attachments")


def _pause_html(turn: Turn, say: Speaker, reword: labels.Reword) -> str:
    if turn.restored:
        hint = say(
            "The kernel that paused here is gone, so these calls cannot run. Run this cell again."
        )
    else:
        hint = say(
            "Paused. conversation.step() runs one round, conversation.resume() goes on, "
            "conversation.deny() refuses."
        )
    return html.div(html.notice(reword(hint)), name="kimi-waiting")


def _cut_html(say: Speaker, reword: labels.Reword) -> str:
    hint = say("The answer ran out of tokens here. conversation.resume() asks for the rest.")
    return html.notice(reword(hint))


def _running_html(say: Speaker) -> str:
    """A kernel that dies cannot take "running" back."""
    caveat = say(
        "If the kernel has stopped since, the running calls were cut off, and may have had effect."
    )
    return html.notice(caveat, html.GREY)


def _footer_html(turn: Turn, say: Speaker) -> str:
    """It unfolds to the rest of what the turn sends, so that a card hides nothing."""
    body = html.quiet(say("Prompt")) + html.pre(turn.prompt)
    if rest := unshown(turn):
        body += html.quiet(say("Also sent")) + html.pre(html.pretty(rest))
    summary = source_pills(turn, say) + html.quiet(labels.footer(turn, say))
    steps = steps_fold(turn) if turn.calls else ""
    return html.div(
        steps + html.fold(summary, body, "kimi-footer"),
        f"margin-top:6px;padding-top:2px;border-top:{html.LINE}",
    )


def framed(inner: str, aside: Aside, say: Speaker, name: str = "kimi-card") -> str:
    if aside:
        why = html.div(html.notice(labels.why_aside(aside, say), html.GREY), name="kimi-aside")
        inner = why + html.div(inner, "opacity:.6")
    return html.div(inner, html.CARD, name)


def card_html(
    turn: Turn,
    draft: Draft | None = None,
    reword: labels.Reword = str,
    *,
    aside: Aside = "",
    running: bool = False,
    problem: str = "",
    has_record: bool = False,
) -> str:
    """`draft` is a reply that broke off: it is shown, though it is not part of the turn.

    With `running`, the calls that have started are at work now. A card with no record has a
    second class, so that the page does not take it for one that lost its record.
    """
    say = labels.language(turn)
    parts = [html.notice(reword(note)) for note in labels.notes(turn, say)]
    parts.append(_attachments_html(turn, say))
    if turn.summarises:
        parts.append(answer_html(summary_in(turn.prompt)))
    parts += [_round_html(r, turn, running and r is turn.rounds[-1]) for r in turn.rounds]
    if draft:
        parts.append(_unfinished_html(draft, say))
    if running:
        parts.append(_running_html(say))
    if problem:
        parts.append(html.notice(problem, html.RED))
    if turn.is_cut and not aside:
        parts.append(_cut_html(say, reword))
    if turn.pending and not aside:
        parts.append(_pause_html(turn, say, reword))
    parts += [sources_html(turn, say), working_code_html(turn, say), _footer_html(turn, say)]
    return framed("".join(parts), aside, say, "kimi-card" if has_record else "kimi-card kimi-view")
