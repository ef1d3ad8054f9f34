"""Running one piece of code. However it ends, the model is told what happened."""

import ast
import asyncio
import inspect
import linecache
import re
import signal
import sys
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from ...attach.parts import uncoloured
from ...attach.reprs import bounded_repr
from ...core.code import END_FIGURES
from ...core.text import digest, shorten
from ...system.loops import await_here, free_loop
from ...system.threads import has_threads, wait_for_result
from ..results import Result
from ..running import CutShort
from .faults import CaughtInterrupt, StillRunning, fault_text, lines_before
from .output import Output
from .session import Session

_NOTHING_SHOWN = "The code ran, and showed nothing."
_ADDRESS = re.compile(" at 0x[0-9a-fA-F]+(?=>)")  # It would defeat a recording.
_ONLY_AT_THE_TOP = re.compile(r"\s*%%|(?:\s*\n)?[ \t]+\S")  # Of a cell: its magic, or an indent.
_CANCEL_SECONDS = 1
_one_at_a_time = threading.RLock()  # The process has one stdout.
_running: list[Output] = []


def is_running_code() -> bool:
    return bool(_running)


def execute(code: str, session: Session, limit: int) -> Result:
    """Raises `CutShort` at an interrupt. Each part has its share of `limit`, so all arrive."""
    output, file = Output(limit // 2), f"<kimi-{digest(code)[:8]}>"
    value, error, ran = "", None, ""
    with _one_at_a_time, _noted(output), session.captured(output), _new_figures() as new_figures:
        try:
            with _interruptible(output):
                last = _evaluate(code, file, session)
                ran = session.python_for(code) if _ONLY_AT_THE_TOP.match(code) else code
                value = _show(last, new_figures(), output)
        except BaseException as raised:
            error = raised
        if error and not isinstance(error, KeyboardInterrupt):
            _show_unfinished(new_figures(), output)
        has_drawn = bool(new_figures())
    if error and not ran:
        ran = lines_before(error, file, code)
    ran = ran.lstrip("\n").rstrip()
    share = limit * 2 // 5
    fault = fault_text(error, file, session.namespace, share) if error else ""
    parts = [output.text(), value and f"Last value:\n{shorten(value, share)}", fault]
    is_interrupted = isinstance(error, KeyboardInterrupt)
    result = Result(
        "\n\n".join(filter(None, parts)) or _NOTHING_SHOWN,
        "interrupted" if is_interrupted else "failed" if error else "done",
        is_cut=output.is_cut or len(value or fault) > share,
        images=output.pictures.parts,
        worked=ran + END_FIGURES if ran and has_drawn else ran,
    )
    if is_interrupted:
        raise CutShort(result)
    return result


def _evaluate(code: str, file: str, session: Session) -> Any:
    """Returns the value of a last expression that no semicolon hides."""
    source = session.python_for(code)
    session.namespace.setdefault("__name__", "__main__")
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    body = ast.parse(source, file).body
    trees: list[tuple[Any, str]] = [(ast.Module(body, []), "exec")]
    if body and isinstance(last := body[-1], ast.Expr) and not source.rstrip().endswith(";"):
        trees = [(ast.Module(body[:-1], []), "exec"), (ast.Expression(last.value), "eval")]
    steps = [compile(tree, file, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT) for tree, mode in trees]
    for step in steps:
        value = eval(step, session.namespace)
        if step.co_flags & inspect.CO_COROUTINE:
            value = _awaited(value)
    return value


def _awaited(work: Coroutine[Any, Any, Any]) -> Any:
    """The kernel's own loop is busy with the cell that asked."""
    if not has_threads():
        return await_here(work)

    has_ended = threading.Event()

    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            return await work, None
        except BaseException as error:  # SystemExit would otherwise stop the loop.
            return None, error
        finally:
            has_ended.set()

    future = asyncio.run_coroutine_threadsafe(outcome(), free_loop())
    try:
        value, error = wait_for_result(future)
    except KeyboardInterrupt:
        future.cancel()
        if not has_ended.wait(_CANCEL_SECONDS):
            raise StillRunning from None
        raise
    if error:
        raise error
    return value


def _show(last: Any, figures: list[Any], output: Output) -> str:
    """Returns the last value's text, if it is no picture."""
    for figure in figures:
        output.show(figure)
    if last is None or output.has_shown(last) or output.show(last):
        return ""
    text = uncoloured(bounded_repr(last))
    return text if isinstance(last, str) else _ADDRESS.sub("", text)


def _show_unfinished(figures: list[Any], output: Output) -> None:
    for figure in figures:
        try:
            output.show(figure)
        except Exception:  # Drawing it may be the very thing that failed.
            output.write("[A figure that cannot be drawn.]\n")


@contextmanager
def _noted(output: Output) -> Iterator[None]:
    try:
        _running.append(output)
        yield
    finally:
        _running.remove(output)


@contextmanager
def _new_figures() -> Iterator[Any]:
    """Gives a function that lists them. They are closed at the end, as after a cell."""

    def open_figures() -> list[Any]:
        helpers = sys.modules.get("matplotlib._pylab_helpers")
        managers = helpers.Gcf.get_all_fig_managers() if helpers else []
        return [each.canvas.figure for each in sorted(managers, key=lambda each: each.num)]

    def new_figures() -> list[Any]:
        return [figure for figure in open_figures() if figure not in before]

    before = open_figures()
    try:
        yield new_figures
    finally:
        for figure in new_figures():
            sys.modules["matplotlib.pyplot"].close(figure)


@contextmanager
def _interruptible(output: Output) -> Iterator[None]:
    """Code may catch an interrupt, which must still stop the turn."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        output.was_interrupted = True
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception as error:
        if output.was_interrupted:
            raise CaughtInterrupt().with_traceback(error.__traceback__) from None
        raise
    finally:
        signal.signal(signal.SIGINT, before or signal.default_int_handler)
    if output.was_interrupted:
        raise CaughtInterrupt
