"""A list of turns, the ways it can change, and taking those changes back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar
from uuid import uuid4

from .errors import KimiError
from .lock import TurnLock
from .sent import RequestLog
from .text import plural
from .turn import Turn

T = TypeVar("T", bound=Turn)


@dataclass(frozen=True)
class LoadedSystem:
    """A loaded file's system prompt. It holds until the user changes theirs."""

    text: str
    replaced: str


@dataclass(frozen=True)
class _Change(Generic[T]):
    """What undo needs. Keeping only the removed turns keeps memory linear."""

    label: str
    kept: int
    removed: list[T]
    system: LoadedSystem | None


class History(Generic[T]):
    def __init__(self) -> None:
        self.turns: list[T] = []
        self.cache_key = uuid4().hex
        self.loaded_system: LoadedSystem | None = None
        self.log = RequestLog()
        self.lock = TurnLock()
        self._changes: list[_Change[T]] = []

    def system_prompt(self, chosen: str) -> str:
        loaded = self.loaded_system
        return loaded.text if loaded and loaded.replaced == chosen else chosen

    def replace(self, label: str, kept: int, turns: list[T]) -> None:
        self._changes.append(_Change(label, kept, self.turns[kept:], self.loaded_system))
        self.turns[kept:] = turns

    def undo(self) -> str:
        if not self._changes:
            raise KimiError("There is nothing to undo.")
        change = self._changes[-1]
        self.turns[change.kept :] = change.removed
        self.loaded_system = change.system
        self._changes.pop()  # Last, so that an interrupt cannot lose the removed turns.
        return change.label

    def reset(self) -> None:
        self.replace("the reset", 0, [])
        self.loaded_system = None

    def set_aside_simulated(
        self, is_meant: Callable[[T], bool] = lambda turn: turn.simulated
    ) -> None:
        """From the first such turn on, so that made-up weather never reaches the real model."""
        first = next((i for i, turn in enumerate(self.turns) if is_meant(turn)), None)
        if first is not None:
            self.replace("setting simulated turns aside", first, [])

    def adopt(self, turn: T, kept: int) -> None:
        """Put `turn` after the first `kept`, unless it is there already."""
        earlier, replaced = self.turns[:kept], self.turns[kept:]
        if replaced == [turn]:
            return
        notes, label = [], f"turn {turn.number}"
        if replaced:
            later = len(replaced) - 1
            aside = f" and set aside {plural(later, 'later turn')}" if later else ""
            notes.append(f"Replaced {label}{aside}. conversation.undo() takes that back.")
            label = f"the re-run of {label}"
        if earlier and earlier[-1].pending:
            count = plural(len(earlier[-1].pending), "waiting call")
            notes.append(f"Answered {count} of turn {kept} as not run.")
        if not turn.simulated and any(each.simulated for each in earlier):
            notes.append("This reply builds on simulated turns, whose facts are made up.")
        turn.notes = notes
        self.replace(label, kept, [turn])
