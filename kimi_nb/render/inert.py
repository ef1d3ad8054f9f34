"""Which Markdown may go into an exported file as it is."""

import re

from markdown_it import MarkdownIt

from . import tex
from .lines import block_tokens, end_quotes_early
from .tables import table

_END = "The end."
_ACTIVE = re.compile(r"<[A-Za-z/!?]|!\[|\]\((?!https?://)")
_FENCE = re.compile(r"^[ \t>\d.)*+-]*+(?:```|~~~)", re.MULTILINE)  # One that only others see.
_DEFINITION = re.compile(r"\[(?:[^\[\]\\]|\\.)*+\]:", re.DOTALL)  # It would reach other turns.
_ACTIVE_LANGUAGE = re.compile("mermaid|math|[{|]", re.IGNORECASE)


def is_inert(text: str) -> bool:
    """Whether any Markdown viewer can be given `text` as it is, with more text after it."""
    viewer = MarkdownIt("commonmark").enable("table").disable("reference")
    viewer.block.ruler.at("table", table, {"alt": ["paragraph"]})
    end_quotes_early(viewer)
    source = f"{text}\n\n{_END}"
    tokens = block_tokens(source, viewer)
    if tokens[-2:][0].content != _END:
        return False
    lines = source.split("\n")
    for token in tokens:
        if token.level >= viewer.options.maxNesting - 1:  # What lies deeper was not parsed.
            return False
        if token.type == "inline" and _DEFINITION.match(token.content):
            return False
        if token.type == "fence" and token.map:
            if _ACTIVE_LANGUAGE.search(token.info):
                return False
            start, end = token.map
            lines[start:end] = [""] * (end - start)
    # Viewers disagree on where math and code spans end, so only fenced code may look active.
    outside = "\n".join(lines)
    return not (_ACTIVE.search(outside) or _FENCE.search(outside)) and tex.is_safe(outside)
