"""Context for a prompt: `ask(prompt, attach=[var("df", df), file("notes.txt")])`."""

from .documents import file
from .history import cells, error
from .parts import Attachment
from .values import var

__all__ = ["Attachment", "cells", "error", "file", "var"]
