"""A small, rule-based stand-in for Kimi. `%kimi offline` puts it under the SDK."""

from .scripts import call, script

__all__ = ["call", "script"]
