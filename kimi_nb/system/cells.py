"""How the layers below reach this process's notebook. The package's entry point sets these."""

from collections.abc import Callable, Iterator
from typing import Any

reader: Callable[[], Iterator[Any]]  # Gives `attach.history.Cell`s, newest first.
follow: Callable[[Any], None]  # Makes a conversation follow the page, if there is one.
session: Callable[[], Any]  # Where the model's code runs. None outside IPython.
