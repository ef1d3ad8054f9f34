"""Noticing a model that keeps making a call that fails."""

from collections import Counter

from .repair import meant_arguments
from .rounds import Call
from .text import as_object
from .turn import Turn

MAX_FAILURES = 3


def stuck_on(turn: Turn) -> list[str]:
    """The waiting calls that have failed so often, with nothing new done since, by name."""
    waiting = {_identity(call): call.name for call in turn.pending}
    failures: Counter[str] = Counter()
    succeeded: set[str] = set()
    for round in reversed(turn.rounds[:-1]):
        failed = {_identity(call) for call in round.calls if _has_failed(call)}
        succeeded |= set(map(_identity, round.calls)) - failed
        if succeeded - waiting.keys():  # That may have mended the cause.
            break
        failures.update(failed - succeeded)
    names = (name for identity, name in waiting.items() if failures[identity] >= MAX_FAILURES)
    return list(dict.fromkeys(names))


def _identity(call: Call) -> str:
    """Spacing and order do not count, and all broken JSON is alike."""
    arguments = as_object(meant_arguments(call.arguments))
    return repr((call.name, sorted(arguments.items())))


def _has_failed(call: Call) -> bool:
    """Many tools, the weather tool among them, return their error."""
    if call.status in ("failed", "invalid"):
        return True
    error = as_object(call.result).get("error")
    is_measure = type(error) in (int, float)
    return call.result.startswith("Error:") or (bool(error) and not is_measure)
