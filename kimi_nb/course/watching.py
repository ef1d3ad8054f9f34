"""Watching an answer as it runs: which tools it ran, and whether a loop fails to end.

A trace function needs neither a thread nor a signal, and sees a tool however it was reached.
"""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from time import monotonic
from types import CodeType, FrameType
from typing import Any

from ..catalogue import tr
from .mistakes import Endless

MAX_SECONDS = 10
MAX_PASSES = 50_000  # Of the loops in one call. It stops a growing list before memory runs out.


@dataclass(frozen=True)
class ToolRun:
    arguments: list[Any]
    result: Any


@dataclass
class Watcher:
    namespace: dict[str, Any]  # Code that has these globals is the student's.
    tool: CodeType | None = None
    runs: list[ToolRun] = field(default_factory=list)

    @property
    def is_on(self) -> bool:
        return sys.gettrace() == self._on_call

    @contextmanager
    def watching(self) -> Iterator[None]:
        """In this thread, unless a debugger has it."""
        if sys.gettrace():
            yield
            return
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(None)

    def _on_call(self, frame: FrameType, event: str, value: object) -> Any:
        code, tool = frame.f_code, self.tool
        # By name too, as a table of tools may hold an earlier definition. <lambda> is no name.
        is_tool = tool is not None and (
            code is tool or (code.co_qualname == tool.co_qualname and "<" not in code.co_qualname)
        )
        if is_tool or frame.f_globals is self.namespace:
            return _Call(frame, self.runs if is_tool else None)
        return None


class _Call:
    def __init__(self, frame: FrameType, runs: list[ToolRun] | None) -> None:
        self._runs = runs
        self._arguments = [] if runs is None else _arguments(frame)
        self._deadline = monotonic() + MAX_SECONDS
        self._position = -1
        self._passes = 0

    def __call__(self, frame: FrameType, event: str, value: object) -> "_Call":
        if event == "return" and self._runs is not None:
            self._runs.append(ToolRun(self._arguments, copy(value)))
        elif event == "line":
            # Only at the top of a loop, where a bare `except` inside it cannot swallow the stop.
            if frame.f_lasti <= self._position:
                self._passes += 1
                if self._passes > MAX_PASSES or monotonic() > self._deadline:
                    raise Endless(tr("The check stopped a loop that did not end."))
            self._position = frame.f_lasti
        return self


def _arguments(frame: FrameType) -> list[Any]:
    names, rest, keywords, values = inspect.getargvalues(frame)
    return [
        *(values.get(name) for name in names),
        *(values[rest] if rest else ()),
        *(values[keywords].values() if keywords else ()),
    ]
