"""What running code prints and shows, in order and in bounded memory."""

import io
from typing import Any, TextIO

from ...attach.images import figures_in
from ...attach.parts import uncoloured
from ...system.secrets import admit
from ..results import Pictures

_SLACK = 8  # How many times the limit is held before the middle is dropped.


class Output:
    def __init__(self, limit: int) -> None:
        self.pictures = Pictures()
        self._limit = max(limit, 2)
        self._head = ""
        self._pieces: list[str] = []
        self._held = self._length = 0
        self._figures: list[Any] = []

    @property
    def is_cut(self) -> bool:
        return self._length > self._limit

    def write(self, text: str) -> None:
        self._pieces.append(text)
        self._held += len(text)
        self._length += len(text)
        if self._held > self._limit * _SLACK:
            held = "".join(self._pieces)
            self._head = self._head or held[: self._limit]
            self._pieces = [held[-self._limit * 2 :]]
            self._held = self._limit * 2

    def show(self, value: Any) -> bool:
        """False if it is no picture."""
        if name := self.pictures.add_value(value):
            self._figures += figures_in(value)
            self.write(f"{name}\n")
        return bool(name)

    def has_shown(self, value: Any) -> bool:
        figures = figures_in(value)
        return bool(figures) and all(figure in self._figures for figure in figures)

    def text(self) -> str:
        """Of a long output, the start and the end, where a result usually stands."""
        held, half = "".join(self._pieces), self._limit // 2
        if not self.is_cut:
            return _as_on_screen(held)
        head = _as_on_screen((self._head or held)[:half])
        tail = admit(held[-self._limit * 2 :])[-half:]  # The end of a secret could not be told.
        mark = f"[Shortened: the start and the end of {self._length:,} characters.]"
        return f"{head}\n{mark}\n{_as_on_screen(tail)}"

    def stream(self, original: TextIO) -> "_Stream":
        return _Stream(self, original)


class _Stream(io.TextIOBase):
    """A log handler may keep it, so after the run it writes where the user can see."""

    encoding = "utf-8"

    def __init__(self, output: Output, original: TextIO) -> None:
        self._target: Output | TextIO = output
        self._original = original

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._target.write(text)
        return len(text)

    def writable(self) -> bool:
        return True

    def __exit__(self, *_: object) -> None:
        self._target = self._original


def _as_on_screen(text: str) -> str:
    """A progress bar leaves only its last state."""
    lines = uncoloured(text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).rstrip()
