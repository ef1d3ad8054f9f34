"""Which Markdown may go into an exported file as it is."""

import re
from typing import Any

from markdown_it import MarkdownIt

from . import tex


def is_inert(text: str) -> bool:
    """Whether any Markdown viewer can be given `text` as it is, with more text after it."""
    end = "The end."
    env: dict[str, Any] = {}
    tokens = MarkdownIt("commonmark").enable("table").parse(f"{text}\n\n{end}", env)
    if env.get("references") or tokens[-2:][0].content != end:
        return False
    # Viewers disagree on where math and code spans end, so only fenced code may look active.
    outside = "\n".join(token.content for token in tokens if token.type != "fence")
    languages = " ".join(token.info for token in tokens).lower()
    active = re.search(r"<[A-Za-z/!?]|!\[|\]\((?!https?://)", outside)
    return not active and tex.is_safe(outside) and not re.search("mermaid|math|[{]", languages)
