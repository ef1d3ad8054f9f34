"""Marks that Markdown would eat, but that are meant as typed: in names, sums, globs and paths."""

import re

from markdown_it.rules_inline import StateInline

_NAME = re.compile(
    r"""(?<![A-Za-z0-9_]) __[a-z][a-z0-9_]{0,40}__  # __init__
    | \*\*?(?:args|kwargs) (?![A-Za-z]|\*)""",
    re.VERBOSE,
)
_OPERATOR = re.compile(
    r"""(?<=[\w)\]）]) \* (?=[\w(\[（]|-\d)          # 2*3, 长*宽
    | (?<=[A-Za-z0-9)\]]) \*\* (?=[A-Za-z0-9(]|-\d)  # x**2,
      (?![A-Za-z]{2}[\w :-]{0,80}\*\*(?![\d(]))      # but not (1)**Name:**
    | (?<=[^\W_]) _++ (?=\w)                         # 销售_2024
    | (?<=(?<!\w)[\u4e00-\u9fff]) \*\* (?=[、，。；）\s]|$)  # 张**、李**
    | (?<=\d) ~~ (?=\d)                              # 3~~5
    | (?<=[('"]) \*++ (?=[)'"])                      # COUNT(*)
    | \* (?=\.\w) | (?<=\w[._]) \* (?!\*)            # *.py, test_*
    | (?<=/) \*\*? (?=/) | \*\* (?=/\*\.)            # src/*/, **/*.py""",
    re.VERBOSE,
)
_STEP = r"\\++ (?:\*(?!\*)|\$)? [\w.+-]*+"
_PATH = re.compile(
    rf"""(?<=[A-Za-z]:) (?: {_STEP} (?:(?:\ [\w()]++){{1,3}}(?=\\))? )++  # C:\Program Files\_x
    | (?=\S{{0,100}}?\\[^\W_]) (?:{_STEP})++  # Elsewhere, a backslash that escapes nothing tells.
    | \\ (?=\n)""",
    re.VERBOSE,
)


def literal(state: StateInline, silent: bool) -> bool:
    place = state.src, state.pos, state.posMax
    if state.src[state.pos] == "\\":
        match = _PATH.match(*place)
    else:
        match = _NAME.match(*place) or _OPERATOR.match(*place)
    if not match or _closes_emphasis(state, match[0]):
        return False
    if not silent:
        state.pending += match[0]
    state.pos = match.end()
    return True


def _closes_emphasis(state: StateInline, marks: str) -> bool:
    """As in `**R**etrieval`."""
    if not state.delimiters:
        return False
    last = state.delimiters[-1]
    if not last.open or marks != chr(last.marker) * (last.length or 2):  # `~~` has no length.
        return False
    if not last.close:
        return True
    # Between Chinese characters, marks look the same at either end.
    alike = sum((d.marker, d.length) == (last.marker, last.length) for d in state.delimiters)
    return alike // (last.length or 1) % 2 == 1
