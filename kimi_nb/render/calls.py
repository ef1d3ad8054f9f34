"""A turn's calls on its card: their code, results, images and sources."""

from html import escape

from ..catalogue import Speaker
from ..core.addresses import web_host
from ..core.code import code_in
from ..core.messages import Json
from ..core.rounds import Call, Source
from ..core.turn import Turn
from ..system.secrets import printable
from . import html, labels
from .highlight import highlighted
from .unshown import IMAGES

_SOURCES_LISTED = 10  # More are folded.


def part_html(part: Json, height: str = "22em") -> str:
    match part:
        case {"image_url": {"url": str(url)}} if url.startswith(IMAGES):
            return f'<img src="{escape(url)}" alt="" style="max-width:100%;max-height:{height}">'
    return html.pre(part.get("text", ""))


def coloured(code: str) -> str:
    return highlighted(printable(code), "python")


def _code_html(code: str) -> str:
    """It never scrolls: nobody should approve code that is out of sight."""
    return f'<pre style="{html.PRE};max-height:none">\n{coloured(code.rstrip())}</pre>'


def call_html(call: Call, turn: Turn, running: bool = False) -> str:
    say, code = labels.language(turn), turn.code_in(call)
    words, colour = (say("running…"), html.BLUE) if running else labels.status(call, say)
    if code is None:
        body = html.quiet(say("Arguments")) + html.pre(call.arguments_to_run)
    else:
        body = _code_html(code)
    if call.edited is not None:
        title = html.quiet(say("The model asked for"))
        asked = code is not None and code_in(call.arguments)
        body += html.fold(title, _code_html(asked)) if asked else title + html.pre(call.arguments)
    if call.reply and not running:
        result = html.indented(call.result) if code is None else call.result
        body += html.quiet(say("Result")) + html.pre(result)
    if call.traceback:
        body += html.fold(html.quiet("Traceback"), html.pre(call.traceback))
    summary = f"{html.code(labels.signature(call, turn))} {html.pill(words, colour)}"
    waits = call.status == "pending" and not running
    name = "kimi-call kimi-waiting" if waits else "kimi-call"
    images = (html.div(part_html(part, "36em"), "margin:4px 14px") for part in call.images)
    return html.fold(summary, body, name, waits or code is not None) + "".join(images)


def working_code_html(turn: Turn, say: Speaker) -> str:
    """The Lab extension gives it a button."""
    if not turn.working_code:
        return ""
    title = html.quiet(say("The code that worked"))
    return html.fold(title, _code_html(turn.working_code), "kimi-worked")


def sources_html(turn: Turn, say: Speaker) -> str:
    sources = turn.sources
    if not sources:
        return ""
    title = html.quiet(say("{count:,} source{count:s}", count=len(sources)))
    rows = "".join(html.div(_source_html(source)) for source in sources)
    return html.fold(title, rows, "kimi-sources", is_open=len(sources) <= _SOURCES_LISTED)


def _source_html(source: Source) -> str:
    """With its host, since a title can claim anything."""
    host = web_host(source.url)
    if not host:
        return html.prose(source.url)
    link = f'<a href="{escape(printable(source.url))}">{html.prose(source.title or source.url)}</a>'
    return f"{link} {html.quiet(' · '.join(filter(None, [host, source.date])))}"
