"""The saved card: ordinary HTML that needs no kernel, script or trust, and never varies."""

from html import escape

from ..core.draft import Draft
from ..core.messages import Json, text_of
from ..core.text import Say, brief
from ..core.turn import Call, Round, Turn
from . import html, labels, markdown
from .steps import steps_fold

THOUGHTS = f"white-space:pre-wrap;opacity:.78;{html.SCROLL}"
_IMAGES = tuple(f"data:image/{kind};base64," for kind in ("png", "jpeg", "gif", "webp"))


def reasoning_html(text: str, say: Say, is_open: bool = False) -> str:
    if not text:
        return ""
    body = html.div(html.prose(text), THOUGHTS)
    return html.fold(html.quiet(say("Reasoning", "思考过程")), body, "kimi-reasoning", is_open)


def call_html(call: Call, say: Say, running: bool = False) -> str:
    words, colour = (say("running…", "运行中…"), html.BLUE) if running else labels.status(call, say)
    body = html.quiet(say("Arguments", "参数")) + html.pre(call.arguments)
    if call.reply:
        body += html.quiet(say("Result", "结果")) + html.pre(html.indented(call.result))
    if call.traceback:
        body += html.fold(html.quiet("Traceback"), html.pre(call.traceback))
    summary = f"{html.code(labels.signature(call))} {html.pill(words, colour)}"
    return html.fold(summary, body, "kimi-call", is_open=call.status == "pending" and not running)


def answer_html(text: str) -> str:
    return html.div(markdown.render(text), name="kimi-answer") if text.strip() else ""


def _round_html(round: Round, say: Say, is_json: bool) -> str:
    text = text_of(round.message)
    content = html.pre(text) if is_json and not round.calls else answer_html(text)
    calls = "".join(call_html(call, say) for call in round.calls)
    return reasoning_html(round.reasoning, say) + content + calls


def _attachment_html(label: str, part: Json, say: Say) -> str:
    url = str(part.get("image_url", {}).get("url", ""))
    if url.startswith(_IMAGES):
        body = f'<img src="{escape(url)}" alt="" style="max-width:100%;max-height:22em">'
    else:
        body = html.pre(part.get("text", ""))
    return html.fold(
        html.quiet(f"{say('Attached', '附件')}: {brief(label)}"), body, "kimi-attached"
    )


def _unfinished_html(draft: Draft, say: Say) -> str:
    reasoning, content = draft.text("reasoning_content"), draft.text("content")
    if not (reasoning or content):
        return ""
    return (
        reasoning_html(reasoning, say, is_open=not content)
        + answer_html(content)
        + html.notice(say("This reply is incomplete, and was not kept.", "回复不完整，未保留。"))
    )


def source_pills(turn: Turn, say: Say) -> str:
    return "".join(f"{html.pill(source, html.AMBER)} " for source in labels.sources(turn, say))


def card_html(turn: Turn, draft: Draft | None = None, reword: labels.Reword = str) -> str:
    """`draft` is a reply that broke off: it is shown, though it is not part of the turn."""
    say = labels.language(turn)
    parts = [html.notice(reword(note)) for note in turn.notes]
    if turn.attached:
        attached = zip(turn.attached, turn.opening[-1]["content"], strict=False)
        parts += [_attachment_html(label, part, say) for label, part in attached]
    parts += [_round_html(round, say, bool(turn.response_format)) for round in turn.rounds]
    if draft:
        parts.append(_unfinished_html(draft, say))
    if turn.pending:
        hint = say(
            "Paused. conversation.step() runs one round, conversation.resume() goes on, "
            "conversation.deny() refuses.",
            "已暂停。conversation.step() 执行一轮，conversation.resume() 继续到底，"
            "conversation.deny() 拒绝。",
        )
        parts.append(html.notice(reword(hint)))
    footer = source_pills(turn, say) + html.quiet(labels.footer(turn, say))
    steps = steps_fold(turn) if turn.calls else ""
    parts.append(html.div(steps + footer, f"margin-top:6px;padding-top:4px;border-top:{html.LINE}"))
    return html.div("".join(parts), html.CARD, "kimi-card")
