"""The words for what a column holds, whether it is of a frame, a sheet or a CSV file."""

from collections.abc import Sequence

from ..core.secret_cells import is_hidden
from ..core.secret_names import holds_only_secrets
from ..core.text import SECRET_REMOVED, brief

COMMONEST = 5
FEW = 10  # So many distinct values are all named.
_VALUE_CHARS = 80


class Profile:
    """One column's line. Every value goes through `shown`, so that no secret does."""

    def __init__(self, title: object, missing: int, label: str = "") -> None:
        self._title = title
        self._label = label or brief(str(title)) or "(no name)"
        self._facts = [f"{missing:,} missing"]
        # Even a short or odd value of such a column is a secret, and so is its range.
        self.is_withheld = holds_only_secrets(title)

    def __str__(self) -> str:
        facts = [self._facts[0], "values withheld"] if self.is_withheld else self._facts
        return f"- {self._label}: {'; '.join(facts)}"

    def shown(self, value: object) -> str:
        text = str(value)
        if is_hidden(self._title, text):
            return SECRET_REMOVED
        text = text if len(text) <= _VALUE_CHARS else text[:_VALUE_CHARS] + "…"
        return repr(text) if isinstance(value, str) else text

    def between(self, low: object, high: object) -> str:
        """The ends are numbers or times, so they go unquoted even if they come as text."""
        first, last = (self.shown(str(end)).strip("'") for end in (low, high))
        return f"from {first} to {last}"

    def add(self, *words: str) -> None:
        self._facts.append(" ".join(filter(None, words)))

    def count(self, number: int, what: str) -> None:
        if number:
            self.add(f"{number:,} {what}")

    def commonest(self, top: Sequence[tuple[object, int]], distinct: int, sample: int = 0) -> str:
        """`top` has the `FEW` commonest values with their counts, in order."""
        scope = f"in a sample of {sample:,}: " if sample else ""
        if distinct > FEW and top[0][1] == 1:
            return f"{scope}all distinct, {self.examples([value for value, _ in top])}"
        named = top if distinct <= FEW else top[:COMMONEST]
        counts = ", ".join(f"{self.shown(value)} ({count:,})" for value, count in named)
        return f"{scope}{distinct:,} distinct{'' if distinct <= FEW else ', commonest'}: {counts}"

    def examples(self, values: Sequence[object]) -> str:
        return f"such as {', '.join(map(self.shown, values[:3]))}"


def profile_lines(profiles: Sequence[Profile], rows: int, others: Sequence[object]) -> list[str]:
    """`others` are the titles of the columns past the limit."""
    lines = [f"Columns, over all {rows:,} rows:", *map(str, profiles)]
    if others:
        names = brief(", ".join(map(str, others)), 5000)
        lines.append(f"Not profiled, {len(others):,} more: {names}")
    return lines
