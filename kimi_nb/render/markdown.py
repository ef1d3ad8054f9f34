"""Markdown rendered in the kernel, with no raw HTML, no images and only harmless TeX."""

from html import escape

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from ..system.collector import collector_paused
from ..system.secrets import printable
from . import dialect, html, tex
from .highlight import highlighted
from .links import Sources
from .numbering import keep_numbers

_PYTHON = ("python", "py", "python3", "ipython")
_QUOTE = f"margin:6px 0;padding:0 12px;border-left:3px solid rgba({html.GREY},.4)"
_HEADINGS = {
    "h1": "font-size:1.55em;font-weight:600",
    "h2": "font-size:1.33em;font-weight:600",
    "h3": "font-size:1.15em;font-weight:600",
    "h4": "font-size:1em;font-weight:600",
    "h5": "font-size:1em;font-weight:600;font-style:italic",
    "h6": "font-size:.9em;font-weight:600;opacity:.72",
}
# The card lets a word break anywhere, which would squeeze a column to one letter.
_TABLE = "margin:6px 0;table-layout:auto;border-collapse:collapse;overflow-wrap:normal"
_SHORT_CELL_CHARS = 12
_FIXED = {
    "softbreak": "<br>\n",
    "hardbreak": "<br>\n",
    "table_open": f'<div style="overflow:auto"><table style="{_TABLE}">',
    "table_close": "</table></div>",
    "tr_open": "<tr>",
}
_STOCK = RendererHTML()


@collector_paused()
def render(text: str, colours: bool = True) -> str:
    tokens = dialect.blocks(printable(text))
    keep_numbers(tokens)
    sources = Sources((token.content for token in tokens if token.type == "inline"), len(text))
    markup = "".join([_block(tokens, index, sources, colours) for index in range(len(tokens))])
    return printable(markup)  # An entity or an escape can spell what the source did not.


def _block(tokens: list[Token], index: int, sources: Sources, colours: bool) -> str:
    token = tokens[index]
    if token.hidden:  # The paragraphs of a tight list have no tags.
        return "<br>\n" if token.nesting == 1 and tokens[index - 1].hidden else ""
    if token.type in _FIXED:
        return _FIXED[token.type]
    if token.nesting == -1:
        return f"</{token.tag}>\n"
    match token.type:
        case "inline":
            return _inline(token.content, sources)
        case "paragraph_open" if not tokens[index - 1].hidden:
            return '<p style="margin:.45em 0">'
        case "cell":
            return _cell(token, sources)
        case "heading_open":
            token.attrs["style"] = f"margin:.7em 0 .3em;{_HEADINGS[token.tag]}"
        case "fence" | "code_block":
            return _code_block(token, colours)
        case "math_block":
            return _math(token)
        case "blockquote_open":
            token.attrs["style"] = _QUOTE
    return _STOCK.renderToken(tokens, index, dialect.parser().options, {})


def _inline(text: str, sources: Sources) -> str:
    if dialect.is_plain(text):
        return escape(text, quote=False)
    parts: list[str] = []
    link, link_start = Token("", "", 0), 0
    for token in dialect.inlines(text, sources):
        match token.type:
            case "text" | "text_special":
                parts.append(html.untypeset(escape(token.content, quote=False)))
            case "code_inline":
                parts.append(html.code(token.content))
            case "math_inline" | "math_block":
                parts.append(_math(token))
            case "link_open":
                link, link_start = token, len(parts)
            case "link_close":
                parts[link_start:] = [_link(link, "".join(parts[link_start:]))]
            case kind if kind in _FIXED:
                parts.append(_FIXED[kind])
            case _:
                parts.append(f"<{token.tag}>" if token.nesting == 1 else f"</{token.tag}>")
    return "".join(parts)


def _link(token: Token, words: str) -> str:
    url, title = str(token.attrs["href"]), token.attrs.get("title")
    link = f'<a href="{escape(url)}">{words if words.strip() else html.prose(url)}</a>'
    return f"{link} {html.quiet(f'({title})')}" if title else link


def _cell(token: Token, sources: Sources) -> str:
    if not token.content:
        return f"<{token.tag}{_STOCK.renderAttrs(token)}></{token.tag}>"
    # Chinese breaks after any character, so whole words are not enough to hold a column open.
    width = "white-space:nowrap" if len(token.content) <= _SHORT_CELL_CHARS else "min-width:9em"
    inner = _inline(token.content, sources)
    return f'<{token.tag} style="text-align:{token.info};{width}">{inner}</{token.tag}>\n'


def _math(token: Token) -> str:
    source = token.content.strip()
    if not tex.is_safe(source) or tex.hides_text(source):
        return html.code(source)
    is_inline = token.type == "math_inline" and r"\tag" not in source  # Only a display has tags.
    opening, closing = (r"\(", r"\)") if is_inline else (r"\[", r"\]")
    shown = html.literal(tex.as_meant(source))
    style = "" if is_inline else ' style="display:block;overflow:auto"'
    return f'<span class="kimi-math"{style}>{opening}{shown}{closing}</span>'


def _language(token: Token) -> str:
    return next(iter(token.info.split()), "")


def _code_block(token: Token, colours: bool) -> str:
    source = highlighted(token.content.removesuffix("\n"), _language(token) if colours else "")
    is_labelled = token.info.strip() not in ("", "python")  # In a notebook, that goes unsaid.
    caption = html.div(html.quiet(token.info)) if is_labelled else ""
    return f'{caption}<pre style="{html.PRE};white-space:pre;max-height:36em">\n{source}</pre>'


def code_of(text: str) -> str:
    """The Python blocks of an answer or, if it has none, all of its code blocks."""
    fences = [token for token in dialect.blocks(text) if token.type == "fence"]
    python = [fence for fence in fences if _language(fence).lower() in _PYTHON]
    return "\n".join(fence.content for fence in python or fences).rstrip("\n")
