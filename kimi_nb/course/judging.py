"""Calling an answer, and comparing what it gives with what is right and with known slips."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from decimal import Decimal
from math import isclose
from numbers import Real
from operator import eq
from typing import Any

from openai import BaseModel

from ..catalogue import tr
from ..core.text import brief, sentences
from .answers import has_no_return, holds_blank
from .isolation import trial
from .mistakes import Mistake, Undecided, expect
from .showing import show

Function = Callable[..., Any]
Same = Callable[[Any, Any], bool]  # Given what came and what was wanted.
Slips = Mapping[str, Function]  # Wrong answers, by the hint that each deserves.
Case = tuple[Any, ...]


class OneOf(list[Any]):
    """Results that are equally right, as when there is a tie."""


def blank() -> Undecided:
    return Undecided(tr("Replace each ... and run this cell."))


def raised(call: str, error: BaseException) -> str:
    what = f"{type(error).__name__}: {brief(str(error), 200)}".removesuffix(": ")
    if call:
        return tr("{call} raised {error}", call=call, error=what)
    return tr("Trying your answer raised {error}", error=what)


def differs(wanted: object, got: object) -> str:
    """About the latest attempt."""
    return tr(
        "{call} should give {wanted}, but gave {got}.",
        call=trial().call,
        wanted=show(wanted),
        got=show(got),
    )


def attempt(answer: Any, *arguments: object) -> Any:
    """Call the answer, so that a failure can say with what."""
    running = trial()
    if not callable(answer):
        raise Mistake(tr("Give check the function itself. It got {got}.", got=show(answer)))
    running.begin(f"{running.name}({', '.join(map(show, arguments))})")
    got = answer(*arguments)
    if running.faults:
        raise running.faults[0]
    if holds_blank(got):
        raise blank()
    if got is None and has_no_return(answer):
        raise Mistake(tr("Your function has no return, so it gives None."))
    return got


def judge(
    answer: Any,
    cases: Sequence[Case],
    right: Function,
    slips: Slips,
    same: Same = eq,
    note: Callable[..., str] = lambda *case: "",
) -> None:
    """The answer must give what `right` gives, and leave its arguments as they were.

    `note` adds what the arguments do not show.
    """
    for case in cases:
        given = deepcopy(case)
        outcome = _outcome(attempt, answer, *given)
        with trial().aside():
            wanted = right(*case)
        if not outcome.matches(_Outcome(wanted), same):
            if outcome.error:
                fact = raised(trial().call, outcome.error)
            else:
                fact = differs(wanted[0] if isinstance(wanted, OneOf) else wanted, outcome.value)
            with trial().aside():
                # An exception with the same words is evidence enough. An equal value may be luck.
                cause = _slip(answer, [case] if outcome.error else cases, slips, same)
                raise Mistake(sentences(cause, note(*case), fact)) from outcome.error
        for before, after in zip(case, given, strict=True):
            if before != after:
                raise Mistake(
                    tr(
                        "{call} changed its argument to {got}. Leave the caller's data as it is.",
                        call=trial().call,
                        got=show(after),
                    )
                )


@dataclass(frozen=True)
class _Outcome:
    value: Any = None
    error: Exception | None = None

    def matches(self, other: "_Outcome", same: Same) -> bool:
        if self.error or other.error:
            return type(self.error) is type(other.error) and str(self.error) == str(other.error)
        choices = other.value if isinstance(other.value, OneOf) else [other.value]
        return any(same(self.value, choice) for choice in choices)


def _outcome(function: Function, *arguments: object) -> _Outcome:
    try:
        return _Outcome(function(*arguments))
    except Exception as error:
        return _Outcome(error=error)


def _slip(answer: Any, cases: Sequence[Case], slips: Slips, same: Same) -> str:
    """The hint of a slip that does just what the answer does, in every one of `cases`."""
    try:
        outcomes = [_outcome(answer, *deepcopy(case)) for case in cases]
    except Mistake:
        return ""
    for hint, slip in slips.items():
        theirs = (_outcome(slip, *case) for case in cases)
        if all(one.matches(other, same) for one, other in zip(outcomes, theirs, strict=True)):
            return hint
    return ""


def plain(value: Any) -> Any:
    """As the SDK would send it."""
    if isinstance(value, BaseModel):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def same_items(got: object, wanted: list[Any]) -> bool:
    """In any order."""
    return isinstance(got, list | tuple) and Counter(map(repr, got)) == Counter(map(repr, wanted))


def has_fields(got: object, wanted: object) -> bool:
    """Equal, but for any more fields that a dict has."""
    got = plain(got)
    if isinstance(got, dict) and isinstance(wanted, dict):
        return all(key in got and got[key] == plain(value) for key, value in wanted.items())
    return bool(got == plain(wanted))


def near(relative: float = 1e-9, absolute: float = 0) -> Same:
    def same(got: Any, wanted: float) -> bool:
        is_number = isinstance(got, Real | Decimal) and not isinstance(got, bool)
        return is_number and isclose(got, wanted, rel_tol=relative, abs_tol=absolute)

    return same


def expect_error(got: object, situation: str) -> None:
    """`{"error": "…"}`, with something for the model to read."""
    text = got.get("error") if isinstance(got, dict) else None
    expect(
        isinstance(text, str) and text.strip(), sentences(situation, differs({"error": "…"}, got))
    )
