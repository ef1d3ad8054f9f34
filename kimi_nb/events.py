"""What a running turn tells its watcher. Events arrive on the thread that asked."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .core.turn import Call, Turn

if TYPE_CHECKING:
    from .service.stream import Draft


@dataclass
class Started:
    turn: Turn


@dataclass
class Streaming:
    """Sent about 20 times a second, and when the request ends. A retry brings a new draft."""

    draft: "Draft"
    ended: bool = False


@dataclass
class Waiting:
    """Counts down to a retry."""

    reason: str
    seconds: float
    first: bool = field(default=False, repr=False)

    def __str__(self) -> str:
        return f"{self.reason} Trying again in {max(1, round(self.seconds))} s…"


@dataclass
class Replied:
    """A whole reply is now the turn's last round."""


@dataclass
class Running:
    calls: list[Call]


Event = Started | Streaming | Waiting | Replied | Running
Watcher = Callable[[Event], None]


def announce_waits(event: Event) -> None:
    """The watcher when there is no view: silent, unless the caller is kept waiting."""
    if isinstance(event, Waiting) and event.first:
        print(event, file=sys.stderr)
