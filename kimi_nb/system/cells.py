"""Where the cells of this process's notebook come from. The package's entry point sets it."""

from collections.abc import Callable, Iterator
from typing import Any

reader: Callable[[], Iterator[Any]]  # Gives `attach.history.Cell`s, newest first.
