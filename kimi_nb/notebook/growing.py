"""Text that grows on screen at a cost linear in its length: frozen blocks and a changing tail."""

import re
from typing import Any

from markdown_it.token import Token

from ..render import dialect, formulas, html, markdown
from .output import Stage

FREEZE_CHARS = 1000
_FLOOD_CHARS = 8000  # More than this in one repaint is faster than anyone reads.
_BLOCKS_A_PAGE = 16  # A box resends all its children on each change, so blocks go in pages.

Split = tuple[str, str]  # Text to freeze, and the new tail.


def as_typed(text: str) -> str:
    return html.div(html.prose(text), "white-space:pre-wrap")


def _uncoloured(text: str) -> str:
    """Colours would triple what each repaint of code sends. The card has them."""
    return markdown.render(text, colours=False)


def split_anywhere(text: str) -> Split:
    cut = text.rfind("\n", len(text) // 2) + 1 or text.rfind(" ", len(text) // 2) + 1
    return text[: cut or len(text)], text[cut or len(text) :]


def _unfinished_block(text: str) -> Token | None:
    """The last, or one that opens a formula: until that closes, its lines look like blocks."""
    block = None
    for token in dialect.blocks(text):
        if token.level == 0 and token.map:
            block = token
        elif token.type == "inline" and formulas.awaited(token.content) and block and block.map:
            rest = text.split("\n", block.map[0])[-1]
            if len(rest) < 2 * FREEZE_CHARS:
                break
    return block


def split_markdown(text: str) -> Split:
    """Before the last block if there are several; within it only if it has grown long."""
    last = _unfinished_block(text)
    if last and last.map and last.map[0]:
        tail = text.split("\n", last.map[0])[-1]
        return text[: len(text) - len(tail)], tail
    if len(text) < 2 * FREEZE_CHARS:
        return "", text
    frozen, tail = split_anywhere(text)
    if last and last.type == "fence":
        return frozen, f"{last.markup}{last.info[:20]}\n{tail}"
    header = re.match(r".*\n.*\n", text) if last and last.type == "table_open" else None
    return frozen, header[0] + tail if header and header.end() < FREEZE_CHARS else tail


class GrowingText:
    def __init__(self, stage: Stage, is_markdown: bool, name: str = "") -> None:
        self._stage = stage
        self._render = _uncoloured if is_markdown else as_typed
        self._split = split_markdown if is_markdown else split_anywhere
        self._text = ""
        self.length = 0
        self._tail = stage.html()
        self._page: Any = None
        self.widget = stage.column([self._tail], name)

    def append(self, text: str) -> None:
        self.length += len(text)
        self._text += text
        if len(self._text) > _FLOOD_CHARS:
            frozen, self._text = self._split_flood()
            self._freeze(as_typed(frozen))
        elif len(self._text) > FREEZE_CHARS:
            frozen, self._text = self._split(self._text)
            if frozen:
                self._freeze(self._render(frozen))
        self._tail.value = self._render(self._text)

    def _split_flood(self) -> Split:
        """Rendering a flood would only slow its reading. The card renders it properly."""
        frozen, tail = self._text[:-FREEZE_CHARS], self._text[-FREEZE_CHARS:]
        end, newline, tail = tail.partition("\n") if "\n" in tail else ("", "", tail)
        frozen += end + newline
        in_fence = self._render is not as_typed and frozen.count("```") % 2
        return frozen, f"```\n{tail}" if in_fence else tail

    def insert(self, markup: str) -> None:
        """End the text so far, and follow it with HTML."""
        self._freeze(self._render(self._text) + markup if self._text else markup)
        self._text = self._tail.value = ""

    def _freeze(self, markup: str) -> None:
        block = self._stage.html(markup)
        if self._page is None or len(self._page.children) == _BLOCKS_A_PAGE:
            self._page = self._stage.column([block])
            self.widget.children = (*self.widget.children[:-1], self._page, self._tail)
        else:
            self._page.children = (*self._page.children, block)
