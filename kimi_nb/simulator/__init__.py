"""A small, rule-based stand-in for Kimi. Offline, it answers from under the SDK."""

from .scripts import call, script

__all__ = ["call", "script"]
