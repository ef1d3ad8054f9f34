"""Whether a cell of a table is a secret, judged by its title or the cell beside it."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from numbers import Integral
from typing import Any

from .libraries import is_column, is_from
from .secret_names import (
    holds_only_secrets,
    is_secret,
    kind_of,
    looks_typed,
    may_name_a_secret,
    secret_names,
    unmarked,
)
from .secret_text import without_secrets

_LOOKED_AT = 200
_COUNT = re.compile(r"-?\d{1,5}(?:\.\d+)?")


def hides(title: object, cell: Any) -> bool:
    """`is_hidden` for a value of any type."""
    if not secret_names(title):
        return False
    if isinstance(cell, list | tuple | set) or is_column(cell):  # Its start tells.
        items = cell.flat if is_from(cell, "numpy", "ndarray") else cell
        return any(hides(title, each) for each in islice(items, _LOOKED_AT))
    if isinstance(cell, Integral) or (isinstance(cell, float) and cell.is_integer()):
        # One gap turns ints into floats. The smallest are flags and counts, as from describe().
        return int(cell) not in range(100) and is_hidden(title, str(cell))
    return isinstance(cell, str | bytes) and is_hidden(title, str(cell))


def is_hidden(title: object, text: str) -> bool:
    """Whether this is a secret, in a column of that title."""
    text = unmarked(text).strip()
    if holds_only_secrets(title):
        return bool(text)
    could_be = len(text) >= 4 and text.isascii()
    return could_be and any(is_secret(name, text, is_setting=False) for name in secret_names(title))


def hides_beside(name: object, cell: object) -> bool:
    """Whether this is a secret, in a row or under a key of that name, where counts often stand."""
    return hides(name, cell) and not _COUNT.fullmatch(str(cell))


def named_secrets(cells: Sequence[object], labels: int = 0) -> Iterator[int]:
    """The places of the secrets that their own row names. Its first `labels` cells are labels.

    Any other cell may be a value that only reads "password", so what follows must look like one.
    """
    if not may_name_a_secret(" ".join(cell for cell in cells if isinstance(cell, str))):
        return
    label, name = tuple(cells[:labels]), ""
    for n, cell in enumerate(cells[labels:], labels):
        if hides_beside(label, cell) or (hides(name, cell) and looks_typed(str(cell))):
            yield n
        elif text := (cell if isinstance(cell, str) else "-").strip():
            name = text


def is_secret_pair(name: str, value: str) -> bool:
    """A row of a name and a value, which the door would know but for the row's number."""
    if holds_only_secrets(name):
        return hides_beside(name, value)
    pair = f"\n{name.rstrip(':： ')},{value}"
    return kind_of(name, False) != "plain" and without_secrets(pair, ()) != pair
