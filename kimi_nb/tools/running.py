"""Running one round of calls. Whatever a tool does, its call gets a result."""

import asyncio
import inspect
import logging
import traceback
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future, wait
from contextvars import copy_context
from dataclasses import dataclass
from functools import cached_property, partial
from threading import RLock
from typing import Any

from ..core.rounds import Call
from ..core.text import brief, shorten
from ..core.tracebacks import portable_traceback
from ..core.turn import Turn
from ..system.loops import await_here, free_loop
from ..system.threads import has_threads, in_thread
from .registry import Registry
from .results import Result, collected, result_of
from .tool import Tool, is_async

MAX_AT_ONCE = 32
INTERRUPTED = "Interrupted: this call started but did not finish. It may have taken effect."
RAN_ELSEWHERE = "This call was started in another copy of the conversation, and was not repeated."

_log = logging.getLogger(__name__)


class CutShort(KeyboardInterrupt):
    """An interrupt, from a tool that can say how far it came."""

    def __init__(self, result: Result) -> None:
        self.result = result


class StartedCalls:
    """Across forks and loads: a call that started never runs again."""

    def __init__(self) -> None:
        self._claims: dict[str, object] = {}  # setdefault is an atomic test-and-set.

    def claim(self, call: Call) -> bool:
        claim = object()
        return self._claims.setdefault(call.token, claim) is claim

    def settle_copies(self, calls: Iterable[Call]) -> None:
        """So that the model is never told that one of them was denied, or did not run."""
        for call in calls:
            if call.token in self._claims:
                call.settle("interrupted", RAN_ELSEWHERE)


@dataclass(frozen=True)
class _Job:
    call: Call
    tool: Tool
    work: Callable[[], Any]

    @property
    def is_async(self) -> bool:
        return is_async(self.work)


class CallRunner:
    """Async tools run on `loop`. Without one, they get a loop in the background."""

    def __init__(
        self,
        turn: Turn,
        tools: Registry,
        started: StartedCalls,
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        self._turn, self._tools, self._started, self._callers_loop = turn, tools, started, loop
        self._limit = turn.settings.max_result_chars
        self._context = copy_context()
        self._threads = has_threads()
        self._lock = RLock()  # So that `stop` gets in, wherever an interrupt landed.
        self._stopped = False
        self._queue: deque[_Job] = deque()  # Parallel jobs that wait for a place.
        self._unfinished = 0
        self._all_finished: Future[None] = Future()
        self._all_finished.set_running_or_notify_cancel()  # So that no waiter can cancel it.
        self._awaited: list[Future[None]] = []
        self.tasks: list[asyncio.Task[Any]] = []

    def run(self, calls: list[Call]) -> Iterator[Future[None]]:
        """Plain tools run as this is iterated. Wait for each future before taking the next."""
        jobs = [job for call in calls if (job := self._checked(call))]
        only_reads = all(job.tool.parallel or job.tool.reads_only for job in jobs)
        parallel = [job for job in jobs if self._overlaps(job, only_reads)]
        in_order = [job for job in jobs if not self._overlaps(job, only_reads)]
        self._queue.extend(parallel)
        self._unfinished = len(parallel)
        if any(job.is_async for job in parallel):
            _ = self._loop  # Chosen now, before one of these jobs can keep it busy.
        for _ in parallel[:MAX_AT_ONCE]:
            self._launch_next()
        for job in in_order:
            yield self._call(job)
        if parallel:
            yield self._all_finished

    def stop(self) -> None:
        """Nothing more starts, async tools are cancelled, and a thread runs on unheard."""
        with self._lock:
            self._stopped = True
        for future in self._awaited:
            future.cancel()

    def _checked(self, call: Call) -> _Job | None:
        try:
            if self._turn.tool_choice == "none":
                raise ValueError("tools are switched off for this turn")
            tool = self._tools.runnable(call.name)
            return _Job(call, tool, tool.bind_as_meant(call.arguments_to_run))
        except Exception as error:  # A user's validator can raise anything.
            self._settle(call, Result(f"Error: {brief(call.name)} did not run: {error}", "invalid"))
            return None

    def _overlaps(self, job: _Job, only_reads: bool) -> bool:
        may = job.tool.parallel or (job.tool.reads_only and only_reads)
        return may and (self._has_loop if job.is_async else self._threads)

    @property
    def _has_loop(self) -> bool:
        return self._threads or self._callers_loop is not None

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        return self._callers_loop or free_loop()

    def _launch_next(self) -> None:
        with self._lock:
            if self._stopped or not self._queue:
                return
            job = self._queue.popleft()
        if job.is_async:
            self._context.copy().run(self._submit, self._on_loop(job))
        else:
            self._context.copy().run(in_thread, partial(self._on_thread, job))

    def _on_thread(self, job: _Job) -> None:
        try:
            wait([self._call(job)])
        finally:
            self._leave_place()

    async def _on_loop(self, job: _Job) -> None:
        try:
            if self._begin(job):
                await self._await(job, job.work)
        finally:
            self._leave_place()

    def _leave_place(self) -> None:
        with self._lock:
            self._unfinished -= 1
            if not self._unfinished:
                self._all_finished.set_result(None)
        self._launch_next()

    def _submit(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        self._awaited.append(future)
        return future

    def _call(self, job: _Job) -> Future[None]:
        """The future is done, unless the function turns out to wrap an async one."""
        if self._begin(job):
            try:
                value = job.work()
                must_wait = inspect.isawaitable(value) or isinstance(value, AsyncIterator)
                if must_wait and self._has_loop:
                    return self._submit(self._await(job, lambda: value))
                value = await_here(value) if inspect.isawaitable(value) else value
                if isinstance(value, AsyncIterator):
                    value = await_here(collected(value, self._limit))
                result = result_of(value, self._limit)
            except CutShort as interrupt:
                self._finish(job, interrupt.result)
                raise
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                result = _raised(error)
            self._finish(job, result)
        done: Future[None] = Future()
        done.set_result(None)
        return done

    async def _await(self, job: _Job, work: Callable[[], Any]) -> None:
        task = asyncio.current_task()
        assert task
        self.tasks.append(task)
        try:
            value = await started if inspect.isawaitable(started := work()) else started
            if isinstance(value, AsyncIterator):
                value = await collected(value, self._limit)
            result = result_of(value, self._limit)
        except BaseException as error:  # SystemExit would otherwise stop the loop.
            if task.cancelling():
                raise
            result = _raised(error)
        self._finish(job, result)

    def _begin(self, job: _Job) -> bool:
        """Written first, so that an interrupt at any later moment leaves the truth."""
        with self._lock:
            if self._stopped or job.call.status != "pending":
                return False
            self._settle(job.call, Result(INTERRUPTED, "interrupted"))
            if not self._started.claim(job.call):
                job.call.settle("interrupted", RAN_ELSEWHERE)
                return False
        return True

    def _finish(self, job: _Job, result: Result) -> None:
        _log.debug("Tool %s: %s", job.tool.name, result.status)
        with self._lock:
            if not self._stopped:
                self._settle(job.call, result)

    def _settle(self, call: Call, result: Result) -> None:
        result = result.within(self._limit)
        call.cut, call.found = result.is_cut, result.found
        call.sources, call.worked = result.sources, result.worked
        call.traceback = call.admit(shorten(result.traceback, self._limit))
        call.settle(result.status, with_edit(call, result.text), result.images)


def with_edit(call: Call, result: str) -> str:
    """The model would otherwise take the result for that of its own arguments."""
    if call.edited is None:
        return result
    return f"The user changed the arguments to {call.edited}. With those:\n{result}"


def _raised(error: BaseException) -> Result:
    said = "".join(traceback.format_exception_only(error)).strip()
    return Result(f"Error: the tool raised {said}", "failed", traceback=portable_traceback(error))
