"""Where math begins and ends, among prices, shell variables and escaped brackets.

What is in doubt stays as typed, which loses nothing.
"""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from ..core.text import CHINESE
from .lines import line_at

CODE_SPAN = r"(?<!`)(?P<ticks>`++).{1,1000}?(?<!`)(?P=ticks)(?!`)"
_FORMULA = re.compile(
    r"""(?<!\$)\$\$ (?P<dollars> (?:[^\\$`]|\\.|\$(?!\$))++ ) \$\$(?!\$)
    | \$ (?P<dollar> (?:[^\\$`]|\\.)++ ) \$
    | \\\[ (?P<square> (?:[^\\]|\\[^\[\]])++ ) \\\]
    | (?P<environment> \\begin\{(?:equation|align|gather)\*?\}
        (?:[^\\]|\\(?!(?:begin|end)\{(?:equation|align|gather)\*?\}).)++ \\end\{\w+\*?\} )
    | \\\( (?P<round> (?:[^\\]|\\[^()])++ ) \\\)""",
    re.VERBOSE | re.DOTALL,
)
_DELIMITER = re.compile(rf"{CODE_SPAN}|\$\$+|\\.")
_CLOSERS = {"$$": "$$", "\\[": "\\]"}
_MAX_LINES = 200

_BRACED = re.compile(r"\{[^{}]*\}")
_SIGN = re.compile(r"[\\^_=+<>]")
_WORD = re.compile(r"[a-z]{3} | [a-z]{3}|\b(?:and|or|to|is)\b|^$")
# What a line of a formula does not hold: Markdown, a full stop, or three words in a row.
_SENTENCE = re.compile(r"`|\$|\*\*|^#+ |。|(?<![\\\w])(?:[A-Za-z]{2,}+,? ){2}[a-z]{2}")
_LABEL = re.compile(r"\d+|[A-Za-z]{4,}")  # \[1\] and \[ERROR\] are escaped brackets.
_PRICE = re.compile(r"[\d.,]+ (?:[a-z]{3,}|or|to) ")
_NAME_START = re.compile("[A-Za-z_{(]")
# A shell's variable or command, or anything that breaks off at an operator.
_VARIABLE = re.compile(r"[A-Za-z]{2}\w*|\{\w+\}|\([a-z]{2}.*\)|.*[-/:.,;=+*_|&@(\[\"'>]", re.DOTALL)


def formula_at(text: str, start: int, end: int) -> re.Match[str] | None:
    match = _FORMULA.match(text, start, end)
    if not match:
        return None
    source = match[match.lastgroup or 0]
    if match["dollar"]:
        before, after = text[start - 1 : start], text[match.end() : match.end() + 1]
        is_math = _is_inline_math(source, before, after)
    else:
        is_citation = match["square"] and _LABEL.fullmatch(source)
        is_math = bool(match["round"]) or not (is_citation or _is_prose(source))
    return match if is_math else None


def _is_prose(source: str) -> bool:
    return not _SIGN.search(source) and bool(_WORD.search(source.strip()) or CHINESE.search(source))


def _is_inline_math(source: str, before: str, after: str) -> bool:
    """Of the text between two single dollars, and the characters on either side of them."""
    if source[0].isspace() or source[-1].isspace():  # $ x^2 $
        is_padded = source[0] == source[-1] == " " and "\n" not in source
        is_telling = _SIGN.search(source) or source.strip().isalpha()
        if not (is_padded and is_telling) or _is_prose(source):
            return False
    is_attached = source[0] in "\\^_"  # H$_2$O, 3$\times$4
    if not is_attached and (after.isdigit() or (before.isascii() and before.isalnum())):
        return False  # $5-$9, US$5, df$a
    if _PRICE.match(source) or source[-1] in "，。、；：（“":
        return False
    has_chinese = bool(CHINESE.search(_BRACED.sub("", source)))
    if _NAME_START.match(after):  # The second dollar may begin something: $HOME/$USER
        return not (has_chinese or _VARIABLE.fullmatch(source))
    return not has_chinese or bool(_SIGN.search(source))


def inline_formula(state: StateInline, silent: bool) -> bool:
    match = formula_at(state.src, state.pos, state.posMax)
    if match:
        if not silent:
            kind = "math_inline" if match.lastgroup in ("dollar", "round") else "math_block"
            state.push(kind, "math", 0).content = match[match.lastgroup or 0]
        state.pos = match.end()
    return bool(match)


def awaited(line: str, closer: str = "") -> str:
    """The delimiter that would close the display formula left open by `line`, if there is one."""
    if "$$" in line or "\\" in line:
        for match in _DELIMITER.finditer(line):
            closer = "" if match[0] == closer else closer or _CLOSERS.get(match[0], "")
    return closer


def display_formula(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps a formula's lines together, though one is blank or looks like a list or a heading."""
    lines = _lines_of_formula(state, start, end)
    if not lines or silent:
        return bool(lines)
    state.line = start + len(lines)
    if _stands_alone(lines):
        token = state.push("math_block", "math", 0)
        token.content, token.map = "\n".join(lines[1:-1]), [start, state.line]
    else:
        state.push("paragraph_open", "p", 1).map = [start, state.line]
        state.push("inline", "", 0).content = "\n".join(lines)
        state.push("paragraph_close", "p", -1)
    return True


def _stands_alone(lines: list[str]) -> bool:
    closer = _CLOSERS.get(lines[0])
    return closer == lines[-1] and not any(closer in line for line in lines[1:-1])


def _lines_of_formula(state: StateBlock, start: int, end: int) -> list[str]:
    lines = [line_at(state, start)]
    closer = awaited(lines[0])
    if not closer:
        return []
    for number in range(start + 1, min(end, start + _MAX_LINES)):
        lines.append(line_at(state, number))
        closer = awaited(lines[-1], closer)
        if not closer:
            return lines if _is_one_formula(lines) else []
        if awaited(lines[-1]) == "\\]":  # Another begins, so this one was never closed.
            break
    return []


def _is_one_formula(lines: list[str]) -> bool:
    """A stray delimiter must not swallow the prose between it and the next."""
    if _stands_alone(lines) and all(lines):
        return True
    if any(_SENTENCE.search(_BRACED.sub("", line)) for line in lines[1:-1] if "$$" not in line):
        return False
    text = "\n".join(lines)
    opening = max(lines[0].rfind(opener) for opener in _CLOSERS)
    return bool(formula_at(text, opening, len(text)))
