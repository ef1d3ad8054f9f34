"""Code in mid-tone colours that read on both light and dark backgrounds."""

from functools import lru_cache
from html import escape
from itertools import groupby
from typing import Any

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

MAX_CHARS = 20_000  # Longer code is left plain: lexing it would hold up the cell.
_COLOURS = {
    token.Comment: "#888",
    token.Keyword: "#a6e",
    token.Operator.Word: "#a6e",
    token.String: "#295",
    token.Number: "#c72",
    token.Name.Function: "#48e",
    token.Name.Class: "#48e",
    token.Name.Builtin: "#48e",
    token.Name.Tag: "#48e",
    token.Generic.Inserted: "#295",
    token.Generic.Deleted: "#d55",
}


@lru_cache(64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return None


@lru_cache(512)
def _colour(kind: Any) -> str:
    return _COLOURS.get(kind) or (_colour(kind.parent) if kind.parent else "")


def highlighted(source: str, language: str) -> str:
    """`source` must be printable already."""
    lexer = _lexer(language.lower()) if language and len(source) <= MAX_CHARS else None
    if lexer is None:
        return escape(source, quote=False)
    html = []
    for colour, run in groupby(lexer.get_tokens(source), key=lambda pair: _colour(pair[0])):
        text = escape("".join([value for _, value in run]), quote=False)
        html.append(f'<span style="color:{colour}">{text}</span>' if colour else text)
    return "".join(html)
