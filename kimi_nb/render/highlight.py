"""Code in mid-tone colours that read on both light and dark backgrounds."""

from functools import cache, lru_cache
from html import escape
from itertools import groupby
from typing import Any

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name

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


@cache
def _languages() -> dict[str, str]:
    """Without plugins: Pygments would search the disk for them at each name that it lacks."""
    names = {name: name for _, aliases, _, _ in get_all_lexers(plugins=False) for name in aliases}
    return names | {"ipython": "python", "ipython3": "python"}


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name)


@lru_cache(512)
def _colour(kind: Any) -> str:
    return _COLOURS.get(kind) or (_colour(kind.parent) if kind.parent else "")


def highlighted(source: str, language: str) -> str:
    """`source` must be printable already."""
    name = _languages().get(language.lower()) if language else None
    runs = _runs(source, _lexer(name)) if name and len(source) <= MAX_CHARS else []
    if "".join([text for _, text in runs]) != source:  # Some lexers drop or rewrite text.
        return escape(source, quote=False)
    html = []
    for colour, run in runs:
        text = escape(run, quote=False)
        html.append(f'<span style="color:{colour}">{text}</span>' if colour else text)
    return "".join(html)


def _runs(source: str, lexer: Lexer) -> list[tuple[str, str]]:
    """Each colour with its text. The lexers of consoles skip a line that has no end."""
    tokens = lexer.get_tokens_unprocessed(source + "\n")
    groups = groupby(tokens, key=lambda found: _colour(found[1]))
    runs = [(colour, "".join([text for _, _, text in group])) for colour, group in groups]
    return [*runs[:-1], *((colour, text.removesuffix("\n")) for colour, text in runs[-1:])]
