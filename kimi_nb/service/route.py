"""Where requests go at this moment. Transports read it at each request."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .recording import Recording


@dataclass
class Mode:
    offline: bool = False
    recording: "Recording | None" = None
    watched: bool = False  # A person is looking at the running cell.

    @property
    def replaying(self) -> bool:
        return self.recording is not None and self.recording.read_only

    @property
    def live(self) -> bool:
        return not (self.offline or self.replaying)

    def __str__(self) -> str:
        if self.recording and self.replaying:
            return f"replaying {self.recording.name}"
        source = "offline (simulator)" if self.offline else "live"
        return f"{source}, recording to {self.recording.name}" if self.recording else source


mode = Mode()
# Set for a request that shows nothing until it ends, where a watchable pace is only a wait.
unseen = ContextVar("unseen", default=False)
