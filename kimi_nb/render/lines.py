"""The lines of a text, as markdown-it's block rules see them."""

from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token


def block_tokens(text: str, parser: MarkdownIt) -> list[Token]:
    """As `parser.block.parse`, which spends most of its time finding lines by the character."""
    lines = text.split("\n")
    if not lines[-1].strip(" \t"):
        lines.pop()
    indents = [line[: len(line) - len(line.lstrip(" \t"))] for line in lines]
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    state = StateBlock("", parser, {}, [])
    state.src, state.lineMax = text, len(lines)
    # The rules expect one more line, which is empty.
    state.bMarks = [*starts[:-1], len(text)]
    state.eMarks = [*(start - 1 for start in starts[1:]), len(text)]
    state.tShift = [*map(len, indents), 0]
    state.sCount = [*(len(indent.expandtabs(4)) for indent in indents), 0]
    state.bsCount = [0] * len(starts)
    parser.block.tokenize(state, 0, state.lineMax)
    return state.tokens


def end_quotes_early(parser: MarkdownIt) -> None:
    """At the first line with no `>`. Otherwise each of many quotes is read to the text's end."""
    parser.block.ruler.push("end_of_quote", lambda *_: True, {"alt": ["blockquote"]})


def line_at(state: StateBlock, number: int) -> str:
    """Without its indent, or the marks of the lists and quotes around it."""
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()
