"""What a running turn tells its watcher."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..catalogue import tr
from .draft import Draft
from .rounds import Call
from .text import sentences
from .turn import Turn


@dataclass
class Started:
    """The turn begins, or goes on."""

    turn: Turn


@dataclass
class Streaming:
    """Sent about 20 times a second, and when the request ends. A retry brings a new draft."""

    draft: Draft
    ended: bool = False


@dataclass
class Waiting:
    """Counts down to a retry."""

    reason: str
    seconds: float
    first: bool = field(default=False, repr=False)

    def __str__(self) -> str:
        seconds = max(1, round(self.seconds))
        return sentences(self.reason, tr("Trying again in {seconds} s…", seconds=seconds))


@dataclass
class Replied:
    """A whole reply is now the turn's last round."""


@dataclass
class Running:
    """These calls are about to run."""

    calls: list[Call]


Event = Started | Streaming | Waiting | Replied | Running
Watcher = Callable[[Event], None]
