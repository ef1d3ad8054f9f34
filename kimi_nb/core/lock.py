"""One change to a conversation at a time."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from ..catalogue import tr
from .errors import KimiError

R = TypeVar("R")


class TurnLock:
    """Lets one change through at a time, and refuses any other.

    An interrupt can land in the release itself, so there are two, and one of them runs.
    """

    def __init__(self) -> None:
        self._slot: dict[str, object] = {}  # setdefault is an atomic test-and-set.

    @property
    def held(self) -> bool:
        return bool(self._slot)

    def run(self, change: Callable[[], R]) -> R:
        claim = object()
        try:
            try:
                self._take(claim)
                return change()
            finally:
                self._release(claim)
        finally:
            self._release(claim)

    async def run_async(self, change: Callable[[], Awaitable[R]]) -> R:
        claim = object()
        try:
            try:
                self._take(claim)
                return await change()
            finally:
                self._release(claim)
        finally:
            self._release(claim)

    def _take(self, claim: object) -> None:
        if self._slot.setdefault("holder", claim) is not claim:
            raise KimiError(
                tr("This conversation is in the middle of a turn."),
                tr("In a tool, a thread or a task, use kimi_nb.Conversation() or .fork()."),
            )

    def _release(self, claim: object) -> None:
        if self._slot.get("holder") is claim:
            self._slot.clear()
