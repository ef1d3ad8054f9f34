"""Errors that a notebook shows as one line, with no traceback."""

from typing import TYPE_CHECKING

from .text import printable

if TYPE_CHECKING:
    from .turn import Turn


class _Quiet(BaseException):
    def __init__(self, message: str) -> None:
        super().__init__(printable(message))

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class KimiError(_Quiet, Exception):
    """Something failed. The message names the cause and the fix."""


class Paused(KimiError):
    """The turn stopped before calls that need the user's word."""

    def __init__(self, message: str, turn: "Turn") -> None:
        super().__init__(message)
        self.turn = turn


class Interrupted(_Quiet, KeyboardInterrupt):
    """Still a KeyboardInterrupt, so that `except Exception` in a user's loop lets it out."""
