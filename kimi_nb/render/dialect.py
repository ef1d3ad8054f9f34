"""The Markdown that models write, parsed in linear time, with no raw HTML and no images."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, lheading, paragraph
from markdown_it.rules_inline import StateInline, autolink
from markdown_it.token import Token
from mdit_py_cjk_friendly import cjk_friendly

from .formulas import display_formula, inline_formula
from .lines import block_tokens, end_quotes_early, line_at
from .links import Sources, bare_url, reference
from .literals import literal
from .tables import table

_LINK = re.compile("https?://|mailto:", re.IGNORECASE)
# Where an inline rule may apply. Branches that each begin with a literal are found fastest.
_MARKUP = re.compile(r"\n|\\|`|\*|_|~|\[|\]|<|&|\$|https?://|www\.")
_PIECE = re.compile(r".{1,8000}(?:\n|\Z)|.{1,8000}\s|.{1,8000}", re.DOTALL)
_UNDERLINE = re.compile("={3,}|-{3,}")
_COMPARISON = re.compile(r">(?:=| ?\d++(?![.)] ))")  # In a list, `> 100` is no quote.
_MAX_DEPTH = 24


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_LINK.match(url))


@cache
def parser() -> MarkdownIt:
    built = _Parser("js-default", {"maxNesting": _MAX_DEPTH + 4}).use(cjk_friendly)
    # Joining neighbouring texts takes quadratic memory, and the HTML is the same without it.
    built.disable(["image", "reference", "html_block", "html_inline", "linkify", "fragments_join"])
    block, inline = built.block.ruler, built.inline.ruler
    block.at("table", table, {"alt": ["paragraph"]})
    block.before("code", "early_paragraph", _early_paragraph)
    block.at("lheading", _underlined_heading)
    block.before("lheading", "formula", display_formula, {"alt": ["paragraph"]})
    end_quotes_early(built)
    inline.at("autolink", lambda state, silent: not state.linkLevel and autolink(state, silent))
    inline.at("text", _plain_run)
    inline.before("escape", "formula", inline_formula)
    inline.before("escape", "literal", literal)
    inline.after("link", "reference", reference)
    inline.push("bare_url", bare_url)
    return built


def blocks(text: str) -> list[Token]:
    """The block structure alone, which is cheap."""
    return block_tokens(text, parser())


def inlines(text: str, sources: Sources) -> list[Token]:
    """In pieces, because some rules look to the end of the text at each unclosed mark."""
    env, dialect = {"sources": sources}, parser()
    pieces = _PIECE.findall(text)
    return [token for piece in pieces for token in dialect.inline.parse(piece, dialect, env, [])]


def is_plain(text: str) -> bool:
    return not _MARKUP.search(text)


def _early_paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A letter begins no other block. And markdown-it would drop what is nested too deep."""
    is_text = line_at(state, start)[:1].isalpha() and not state.is_code_block(start)
    is_text = is_text or (state.level > 0 and bool(_COMPARISON.match(line_at(state, start))))
    if not is_text and state.level < _MAX_DEPTH:
        return False
    place = state, start, end, silent
    return display_formula(*place) or _underlined_heading(*place) or paragraph(*place)


def _underlined_heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Only one line, over three marks or more: a lone `=` is part of a sum."""
    is_underlined = _UNDERLINE.fullmatch(line_at(state, start + 1))
    return bool(is_underlined) and lheading(state, start, min(end, start + 2), silent)


def _plain_run(state: StateInline, silent: bool) -> bool:
    """The stock rule walks text a character at a time, which is most of the cost of parsing."""
    markup = _MARKUP.search(state.src, state.pos, state.posMax)
    end = markup.start() if markup else state.posMax
    if end == state.pos:
        return False
    if not silent:
        state.pending += state.src[state.pos : end]
    state.pos = end
    return True
