"""The code of a `run_python` call. What is shown is what runs."""

import re

from .repair import meant_arguments
from .text import as_object

# Figures end with their call. In one cell, the next call's code would draw over them.
END_FIGURES = "\n\nimport matplotlib.pyplot as plt\nplt.show()"
_MAY_HIDE = re.compile(r"[^\t\n -~]")
# Python counts these as printable, though they draw nothing: fillers, joiners and selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U000e0100-\U000e01ef]"
)


def code_in(arguments: str) -> str | None:
    """None unless the code is all that they hold."""
    match as_object(meant_arguments(arguments.strip())):
        case {"code": str(code), **others} if not others:
            return visible(code)
    return None


def visible(code: str) -> str:
    """With each unseen character as its escape, which means the same in a string."""
    return _MAY_HIDE.sub(_escaped_if_unseen, code.replace("\r\n", "\n"))


def _escaped_if_unseen(found: re.Match[str]) -> str:
    character = found[0]
    is_seen = character.isprintable() and not _BLANK.match(character)
    return character if is_seen else character.encode("unicode_escape").decode()
