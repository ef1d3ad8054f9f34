"""The Markdown that models write, parsed in linear time, with no raw HTML and no images."""

import re
from functools import partial
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import table
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_cjk_friendly import cjk_friendly
from mdit_py_plugins.dollarmath import dollarmath_plugin

_LINK = re.compile("https?://|mailto:", re.IGNORECASE)
_BRACKETED = re.compile(r"\\\(((?:[^\\]|\\[^()])+)\\\)|\\\[((?:[^\\]|\\[^\[\]]|(?<=\\)\\\[)+)\\\]")
_PLAIN_RUN = re.compile(r"[^\n\\`*_~\[\]!<&$]+")
_PIECE = re.compile(r".{1,8000}(?:\s|\Z)|.{1,8000}", re.DOTALL)
_BAR = re.compile(r"(?<!\\)\|")
_OUTER_BARS = re.compile(r"^\||(?<!\\)\|$")
_MAX_COLUMNS = 64


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_LINK.match(url))


def build_parser() -> MarkdownIt:
    parser = _Parser("js-default", {"inline_definitions": True}).disable("image").use(cjk_friendly)
    dollarmath_plugin(parser, allow_space=False, allow_digits=False, double_inline=True)
    parser.core.ruler.at("inline", _inline_in_pieces)
    parser.block.ruler.at("math_block", _math_block, {"alt": ["paragraph"]})
    parser.block.ruler.at("table", _narrow_table, {"alt": ["paragraph", "reference"]})
    parser.inline.ruler.at("text", _plain_run)
    parser.inline.ruler.before("escape", "bracket_math", _bracket_math)
    return parser


def _inline_in_pieces(state: StateCore) -> None:
    """An endless paragraph of snake_case would otherwise take quadratic time."""
    for token in state.tokens:
        if token.type == "inline":
            token.children = [
                child
                for piece in _PIECE.findall(token.content)
                for child in state.md.inline.parse(piece, state.md, state.env, [])
            ]


def _narrow_table(state: Any, start: int, end: int, silent: bool) -> bool:
    """Short rows are padded to the header's width, which could square the output."""
    bars = state.src.count("|", state.bMarks[start], state.eMarks[start])
    first = len(state.tokens)
    if not (0 < bars <= _MAX_COLUMNS + 1 and table(state, start, end, silent)):
        return False
    if not silent:
        _keep_extra_cells(state, state.tokens[first:])
    return True


def _keep_extra_cells(state: Any, tokens: list[Token]) -> None:
    """A bar in a cell, as in `int | None`, would otherwise push the row's end out of the table."""
    columns = sum(token.type == "th_open" for token in tokens)
    cells = [token for token in tokens if token.type == "inline"]
    for last in cells[columns - 1 :: columns]:
        assert last.map
        row = _BAR.split(_OUTER_BARS.sub("", _line(state, last.map[0])))
        if len(row) > columns:
            last.content = "|".join(row[columns - 1 :]).strip().replace("\\|", "|")


def _line(state: Any, number: int) -> str:
    start = state.bMarks[number] + state.tShift[number]
    return str(state.src[start : state.eMarks[number]].strip())


def _plain_run(state: StateInline, silent: bool) -> bool:
    """The stock rule walks text a character at a time, which is most of the cost of parsing."""
    run = _PLAIN_RUN.match(state.src, state.pos, state.posMax)
    if run:
        if not silent:
            state.pending += run[0]
        state.pos = run.end()
    return bool(run)


def _bracket_math(state: StateInline, silent: bool) -> bool:
    match = _BRACKETED.match(state.src, state.pos, state.posMax)
    if match:
        if not silent:
            token = state.push("math_inline" if match[1] else "math_inline_double", "math", 0)
            token.content = match[1] or match[2]
        state.pos = match.end()
    return bool(match)


def _math_block(state: Any, start: int, end: int, silent: bool) -> bool:
    """Delimiters on their own lines, so that a line of `=` or `-` between them stays math."""
    line = partial(_line, state)
    opening = line(start)
    closing = {"$$": "$$", "\\[": "\\]"}.get(opening)
    if closing is None:
        return False
    last = next((n for n in range(start + 1, end) if line(n) in (closing, opening, "")), start)
    if last == start or line(last) != closing:
        return False
    if not silent:
        token = state.push("math_block", "math", 0)
        token.content, token.map = "\n".join(map(line, range(start + 1, last))), [start, last + 1]
        state.line = last + 1
    return True
