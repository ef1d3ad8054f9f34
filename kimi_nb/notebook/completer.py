"""Tab completion on the magic's own line, in the way that each IPython takes it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from IPython.core import completer

Options = Callable[
    [str, list[str], str], Iterable[str]
]  # Of the magic, earlier words and the last.


@dataclass(frozen=True)
class _Offer:
    typed: str
    words: list[str]


def add_completer(shell: Any, options: Options) -> None:
    def offer(line: str) -> _Offer | None:
        match = re.fullmatch(r"\s*(%%?kimi)\s((?:.*\s)?)(\S*)", line)
        if not match:
            return None
        magic, before, typed = match.groups()
        found = options(magic, before.split(), typed)
        return _Offer(typed, [word for word in found if word.startswith(typed)])

    def matcher(context: Any) -> Any:
        offered = offer(context.text_until_cursor)
        if not offered:
            return {"completions": []}
        return {
            "completions": [completer.SimpleCompletion(w, type="param") for w in offered.words],
            "matched_fragment": offered.typed,
            "suppress": True,
            "ordered": True,
        }

    def hook(_: Any, event: Any) -> list[str]:
        """Its words replace only `event.symbol`, which may be the end of what was typed."""
        offered = offer(event.text_until_cursor)
        if not offered:
            return []
        return [word[len(offered.typed) - len(event.symbol) :] for word in offered.words]

    if hasattr(completer, "context_matcher"):  # From IPython 8.6.
        shell.Completer.custom_matchers.append(completer.context_matcher(priority=100)(matcher))
    else:
        shell.set_hook("complete_command", hook, re_key=r"\s*%%?kimi")
