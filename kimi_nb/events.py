"""What `on_event` is given as a turn runs. Events arrive in the thread or task that asked."""

from .core.events import Event, Replied, Running, Started, Streaming, Waiting

__all__ = ["Event", "Replied", "Running", "Started", "Streaming", "Waiting"]
