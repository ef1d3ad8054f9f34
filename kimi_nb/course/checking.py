"""Running a student's answer against the simulator, and saying what is wrong with it."""

import dis
import linecache
import sys
from collections.abc import Callable
from functools import partial
from traceback import walk_tb
from types import FrameType
from typing import Any

import openai

from ..api.default import default
from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from ..core.text import brief, suggestion
from ..render import html
from .answers import is_starter, namespace_of
from .history import inspect_history
from .isolation import Trial, isolated
from .judging import blank, raised
from .mistakes import Endless, Mistake, Undecided, expect
from .verdict import Verdict
from .watching import Watcher

MAX_REQUESTS = 30
_MAX_LINES = 3
Exercise = Callable[[Any], None]

exercises: dict[str, Exercise] = {}


def exercise(function: Exercise) -> Exercise:
    """Register a check under its function's name."""
    exercises[function.__name__] = function
    return function


def check(name: str, answer: object, language: str | None = None) -> Verdict:
    """Try `answer` on inputs that the lesson does not show. The default Kimi is offline for it.

    Args:
        language: "en" or "zh". By default, the `language` setting.
    """
    caller = sys._getframe(1)
    verdict = _verdict(name, answer, language, namespace_of(answer) or caller.f_globals)
    if _is_discarded(caller):  # Only a cell's last line shows its value.
        print(verdict)
    return verdict


def _is_discarded(caller: FrameType) -> bool:
    later = (each for each in dis.get_instructions(caller.f_code) if each.offset > caller.f_lasti)
    return next(later).opname == "POP_TOP"


def _verdict(name: str, answer: object, language: str | None, namespace: Json) -> Verdict:
    called = str(getattr(answer, "__name__", ""))
    trial = Trial(called if called.isidentifier() else name, Watcher(namespace))
    with isolated(trial, language or default.settings.language):
        if name not in exercises:
            problem = tr("There is no exercise {name}.", name=name)
            raise KimiError(problem + suggestion(name, exercises))
        trial.kimi.state.simulator.listeners.append(partial(_inspect_request, trial))
        try:
            with trial.watcher.watching():
                exercises[name](answer)
        except (Mistake, Exception, SystemExit) as error:
            failure = blank() if is_starter(answer) else next(iter(trial.faults), error)
            return _failed(failure, trial, exercises[name])
        return Verdict(True, f"✓ {tr('Correct!')}", html.GREEN)


def _inspect_request(trial: Trial, request: Json) -> None:
    trial.sent.append(request)
    try:
        expect(
            len(trial.sent) <= MAX_REQUESTS,
            tr("Your code made {count} requests, and had still not stopped.", count=MAX_REQUESTS),
        )
        inspect_history(request.get("messages"))
    except Mistake as mistake:
        trial.faults[:] = trial.faults or [mistake]
        raise


def _failed(failure: BaseException, trial: Trial, checker: Exercise) -> Verdict:
    error: BaseException | None = failure
    if isinstance(failure, Mistake):
        hint = failure.hints[trial.kimi.settings.language]
        error = failure if isinstance(failure, Endless) else failure.__cause__
    elif isinstance(failure, openai.APIStatusError):
        said = failure.body.get("message") if isinstance(failure.body, dict) else failure.message
        hint = tr("The request was refused: {reason}", reason=said)
    else:
        hint = raised(trial.call, failure)
    details = {
        tr("Where it stopped:"): _lines(error, trial, checker) if error else "",
        tr("Your code printed:"): trial.printed.rstrip(),
    }
    mark, colour = ("○", html.GREY) if isinstance(failure, Undecided) else ("✗", html.AMBER)
    return Verdict(False, f"{mark} {hint}", colour, {k: v for k, v in details.items() if v})


def _lines(error: BaseException, trial: Trial, checker: Exercise) -> str:
    """The student's part of the traceback. A teacher's check may share their notebook."""
    lines = [
        tr(
            "{function}, line {number}: {code}",
            function=frame.f_code.co_qualname.partition(".<locals>.<")[0],
            number=number,
            code=brief(linecache.getline(frame.f_code.co_filename, number), 200),
        )
        for frame, number in walk_tb(error.__traceback__)
        if frame.f_globals is trial.watcher.namespace
        and frame.f_code is not getattr(checker, "__code__", None)
        and number
    ]
    return "\n".join(list(dict.fromkeys(lines))[-_MAX_LINES:])
