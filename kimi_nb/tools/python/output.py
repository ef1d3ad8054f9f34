"""What running code prints and shows, in order and in bounded memory."""

from typing import Any

from ...attach.images import figures_in
from ...attach.parts import uncoloured
from ...system.secrets import admit
from ..results import Pictures

_SLACK = 8  # How many times the limit is held before the middle is dropped.


class Output:
    def __init__(self, limit: int) -> None:
        self.pictures = Pictures()
        self.was_interrupted = False
        self.limit = max(limit, 2)
        self._head = ""
        self._pieces: list[str] = []
        self._held = self._dropped = 0
        self._figures: list[Any] = []

    @property
    def is_cut(self) -> bool:
        return len(self._settled()) > self.limit

    def write(self, text: str) -> None:
        self._pieces.append(text)
        self._held += len(text)
        if self._held > self.limit * _SLACK:
            self._settled()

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
        text, half = self._settled(), self.limit // 2
        if self.is_cut or self._dropped:
            length = self._dropped + len(text)
            mark = f"[Shortened: the start and the end of {length:,} characters.]"
            tail = admit(text)[-half:]  # The end of a secret could not be told by itself.
            text = f"{(self._head or text)[:half]}\n{mark}\n{tail}"
        return text.replace("\r", "").rstrip()

    def _settled(self) -> str:
        """What is held, as a screen would show it: a progress bar leaves only its last state."""
        lines = uncoloured("".join(self._pieces)).split("\n")
        text = "\n".join(line[line.rstrip("\r").rfind("\r") + 1 :] for line in lines)
        if (extra := len(text) - self.limit * 3) > 0:
            self._head = self._head or text[: self.limit]
            self._dropped, text = self._dropped + extra, text[extra:]
        self._pieces, self._held = [text], len(text)
        return text
