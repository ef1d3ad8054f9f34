"""Carrying out what the engine asks for. The two drivers differ only in how they wait."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..catalogue import tr
from ..core.draft import Draft
from ..core.engine import Engine, Run, Send
from ..core.errors import Interrupted, KimiError
from ..core.events import Replied, Running, Started, Streaming, Watcher
from ..core.retries import Wait
from ..core.rounds import Call
from ..service.client import download, download_async
from ..service.route import tool_route
from ..service.waiting import announce_waits, countdown
from ..system.loops import until_done
from ..system.threads import wait_for_result
from ..tools.registry import Registry
from ..tools.running import CallRunner
from ..tools.structured import parse_answer
from .state import State
from .turn import Turn

_CLEAN_UP_SECONDS = 1  # How long cancelled tools get for their `finally` blocks.
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Drive:
    """One stretch of a turn, up to its end or its next pause."""

    turn: Turn
    engine: Engine
    tools: Registry
    state: State
    emit: Watcher

    def run(self) -> Turn:
        route = self.state.route
        with self._from_start_to_stop():
            while need := self.engine.next():
                match need:
                    case Send(body):
                        with self._attempt() as draft:
                            download(route, body, draft, self._is_shown, self._ticker(draft))
                    case Run(calls):
                        with self._running(calls, None) as runner:
                            for future in runner.run(calls):
                                wait_for_result(future)
                    case Wait():
                        for seconds in countdown(need, self.emit):
                            time.sleep(seconds)
        return self.turn

    async def run_async(self) -> Turn:
        route = self.state.route
        with self._from_start_to_stop():
            while need := self.engine.next():
                match need:
                    case Send(body):
                        with self._attempt() as draft:
                            tick = self._ticker(draft)
                            await download_async(route, body, draft, self._is_shown, tick)
                    case Run(calls):
                        with self._running(calls, asyncio.get_running_loop()) as runner:
                            await _run_calls_async(runner, calls)
                    case Wait():
                        for seconds in countdown(need, self.emit):
                            await asyncio.sleep(seconds)
        return self.turn

    @contextmanager
    def _from_start_to_stop(self) -> Iterator[None]:
        turn = self.turn
        try:
            self.emit(Started(turn))
            yield
            if turn.finished and turn.schema:
                _ = turn.value  # An invalid answer is an error now, not when it is first used.
            elif turn.finished and turn.response_format:
                parse_answer(turn)
        except KeyboardInterrupt:
            interrupted = Interrupted(tr("Interrupted."))
            self.engine.stopped(interrupted)
            raise interrupted from None
        except KimiError as error:
            _log.info("Turn %d stopped: %s", turn.number, type(error).__name__)
            self.engine.stopped(error)
            raise

    @contextmanager
    def _attempt(self) -> Iterator[Draft]:
        draft, failure = Draft(), None
        try:
            yield draft
        except KimiError as error:
            failure = error
        finally:
            self.engine.count(draft)
            self.state.spending.add(self.turn.model, draft)
            self.emit(Streaming(draft, ended=True))
        if self.engine.received(draft, failure):
            _log.debug("Turn %d got a reply: %s", self.turn.number, draft.usage)
            self.emit(Replied())

    @contextmanager
    def _running(
        self, calls: list[Call], loop: asyncio.AbstractEventLoop | None
    ) -> Iterator[CallRunner]:
        self.emit(Running(calls))
        with tool_route.replaced_here(self.state.route):
            runner = CallRunner(self.turn, self.tools, self.state.started, loop)
            try:
                yield runner
            finally:
                runner.stop()

    @property
    def _is_shown(self) -> bool:
        return self.emit is not announce_waits

    def _ticker(self, draft: Draft) -> Callable[[], None]:
        return lambda: self.emit(Streaming(draft))


async def _run_calls_async(runner: CallRunner, calls: list[Call]) -> None:
    try:
        for future in runner.run(calls):
            await until_done(asyncio.wrap_future(future))
    except asyncio.CancelledError:
        runner.stop()
        if runner.tasks:
            await asyncio.wait(runner.tasks, timeout=_CLEAN_UP_SECONDS)
        raise
