"""Markdown rendered in the kernel, with no raw HTML, no images and only harmless TeX."""

from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ..system.collector import collector_paused
from ..system.secrets import printable
from . import html, tex
from .dialect import build_parser
from .highlight import highlighted

_TABLE = "margin:6px 0;table-layout:auto;border-collapse:collapse"
_TAG_STYLES = {
    "blockquote_open": f"margin:6px 0;padding:0 12px;border-left:3px solid rgba({html.GREY},.4)",
    "heading_open": "margin:.7em 0 .3em;font-size:1.15em;font-weight:600",
}


def _math(token: Token) -> str:
    source = token.content.strip()
    if not tex.is_safe(source):
        return html.code(source)
    opening, closing = (r"\(", r"\)") if token.type == "math_inline" else (r"\[", r"\]")
    return f'<span class="kimi-math">{opening}{html.literal(source)}{closing}</span>'


def _language(token: Token) -> str:
    return next(iter(token.info.split()), "")


def _code_block(token: Token) -> str:
    source = highlighted(token.content.removesuffix("\n"), _language(token))
    caption = html.div(html.quiet(token.info)) if len(token.info.split()) > 1 else ""
    return f'{caption}<pre style="{html.PRE};white-space:pre;max-height:36em">\n{source}</pre>'


def _definition(token: Token) -> str:
    """A list of sources is often written as definitions that no link uses."""
    return html.div(html.quiet("[{label}]: {url} {title}".format_map(token.meta).strip()))


_RENDERERS: dict[str, Callable[[Token], str]] = {
    "text": lambda token: html.prose(token.content),
    "code_inline": lambda token: html.code(token.content),
    "fence": _code_block,
    "code_block": _code_block,
    "definition": _definition,
    "math_inline": _math,
    "math_inline_double": _math,
    "math_block": _math,
    "table_open": lambda _: f'<div style="overflow:auto"><table style="{_TABLE}">',
    "table_close": lambda _: "</table></div>",
}


@cache
def _parser() -> MarkdownIt:
    parser = build_parser()
    for kind, renderer in _RENDERERS.items():
        parser.add_render_rule(kind, lambda _, tokens, i, *__, r=renderer: r(tokens[i]))
    return parser


@collector_paused()
def render(text: str, colours: bool = True) -> str:
    parser = _parser()
    tokens = parser.parse(printable(text))
    for token in tokens:
        if token.type in _TAG_STYLES:
            token.attrSet("style", _TAG_STYLES[token.type])
        elif token.type == "fence" and not colours:
            token.info = ""
        elif token.type == "paragraph_open" and not token.hidden:
            token.attrSet("style", "margin:.45em 0")
        elif token.type in ("th_open", "td_open") and not token.attrs:
            token.attrSet("style", "text-align:left")
    return str(parser.renderer.render(tokens, parser.options, {}))


def blocks(text: str) -> list[Token]:
    """The block structure alone, which is cheap."""
    parser = _parser()
    tokens: list[Token] = []
    parser.block.parse(text, parser, {}, tokens)
    return tokens


def code_of(text: str) -> str:
    """The Python blocks of an answer or, if it has none, all of its code blocks."""
    fences = [token for token in blocks(text) if token.type == "fence"]
    python = [f for f in fences if _language(f).lower() in ("python", "py", "python3", "ipython")]
    return "\n".join(fence.content for fence in python or fences).rstrip("\n")
