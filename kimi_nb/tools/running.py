"""Running one round of calls. Whatever a tool does, its call gets a result."""

import asyncio
import inspect
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..core.settings import settings
from ..core.text import brief, sendable, shorten
from ..core.turn import Call, Status
from ..system.threads import in_event_loop, in_thread, outcome
from .registry import Registry
from .results import result_text
from .search import Found

MAX_AT_ONCE = 32
INTERRUPTED = "Interrupted: this call started but did not finish. It may have taken effect."
RAN_ELSEWHERE = "This call was started in another copy of the conversation, and was not repeated."

_started: set[str] = set()  # Across forks and loads: a call that started never runs again.


@dataclass
class _Result:
    status: Status
    text: str
    traceback: str = ""
    found: tuple[str, ...] = ()


def run_calls(calls: list[Call], tools: Registry, forbidden: bool) -> None:
    ready: list[tuple[Call, Callable[[], Any], bool]] = []
    for call in calls:
        if call.token in _started:
            call.settle("interrupted", RAN_ELSEWHERE)
            continue
        try:
            if forbidden:
                raise ValueError("tools are switched off for this turn")
            ready.append((call, *_checked(call, tools)))
        except Exception as error:  # A user's validator can raise anything.
            _settle(call, _Result("invalid", f"Error: {brief(call.name)} did not run: {error}"))
    for start in range(0, len(ready), MAX_AT_ONCE):
        _run_together(ready[start : start + MAX_AT_ONCE])


def _checked(call: Call, tools: Registry) -> tuple[Callable[[], Any], bool]:
    tool = tools.runnable(call.name)
    if tool is None:
        names = ", ".join(offer["function"]["name"] for offer in tools.offered())
        raise ValueError(f"there is no such tool. The tools are: {brief(names, 500) or 'none'}")
    return tool.bind(call.arguments_to_run.strip() or "{}"), tool.parallel


def _run_together(ready: list[tuple[Call, Callable[[], Any], bool]]) -> None:
    running: dict[Call, Future[_Result]] = {}
    try:
        for call, work, parallel in ready:
            if parallel:
                _begin(call)
                if inspect.iscoroutinefunction(work):
                    running[call] = in_event_loop(_attempt_async(work))
                else:
                    running[call] = in_thread(partial(_attempt, work))
        for call, work, parallel in ready:
            if not parallel:
                _begin(call)
                _settle(call, _attempt(work))
        for future in running.values():
            outcome(future)
    finally:
        for call, future in running.items():
            if future.done() and not future.exception():
                _settle(call, future.result())
            future.cancel()


def _begin(call: Call) -> None:
    """Written first, so that an interrupt at any later moment leaves the truth."""
    _settle(call, _Result("interrupted", INTERRUPTED))
    _started.add(call.token)


def _attempt(work: Callable[[], Any]) -> _Result:
    try:
        value = work()
        if not inspect.isawaitable(value):
            return _returned(value)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return _raised(error)
    future = in_event_loop(_attempt_async(lambda: value))  # An async function behind a wrapper.
    try:
        return outcome(future)
    finally:
        future.cancel()


async def _attempt_async(work: Callable[[], Any]) -> _Result:
    try:
        return _returned(await work())
    except BaseException as error:  # SystemExit would otherwise stop the shared loop.
        task = asyncio.current_task()
        if task and task.cancelling():
            raise
        return _raised(error)


def _returned(value: Any) -> _Result:
    found = tuple(tool.name for tool in value) if isinstance(value, Found) else ()
    return _Result("done", result_text(value), found=found)


def _raised(error: BaseException) -> _Result:
    report = traceback.TracebackException.from_exception(error)
    del report.stack[0]
    for frame in report.stack:  # Folders differ by machine, and name the user.
        file = Path(frame.filename)
        frame.filename = "cell" if file.parent.name.startswith("ipykernel_") else file.name
    said = "".join(traceback.format_exception_only(error)).strip()
    return _Result("failed", f"Error: the tool raised {said}", "".join(report.format()))


def _settle(call: Call, result: _Result) -> None:
    limit = settings.max_result_chars
    text = shorten(result.text, limit)
    if call.edited is not None:
        text = f"The user changed the arguments to {call.edited}. With those:\n{text}"
    call.cut, call.found = len(result.text) > limit, list(result.found)
    call.traceback = sendable(shorten(result.traceback, limit))
    call.settle(result.status, text)
