"""Errors that a script can tell apart, and that a notebook shows as one line."""

import re
from typing import Any, Literal

from ..catalogue import tr
from .text import KEY_REMOVED, sentences, without_controls

Retry = Literal["never", "soon", "patiently"]
_KEY_SHAPE = re.compile(r"\bsk-[\w-]{16,}")


class _Explained(BaseException):
    """`problem` may quote anyone's text. `advice` is ours alone, so a front end can reword it."""

    shows_type = True  # A magic turns it off: there, nobody can catch it.

    def __init__(self, problem: str, advice: str = "") -> None:
        self.problem = _KEY_SHAPE.sub(KEY_REMOVED, without_controls(problem))
        self.advice = advice
        self.turn: Any = None  # The turn that this stopped, if any.
        super().__init__(self.problem)

    def __str__(self) -> str:
        return sentences(self.problem, self.advice)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, vars(self)

    def _render_traceback_(self) -> list[str]:
        return [f"{type(self).__name__}: {self}" if self.shows_type else str(self)]


class KimiError(_Explained, Exception):
    """Something failed. `.problem` names the cause, and `.advice` the way on."""

    retry: Retry = "never"
    retry_after: float = 0
    request_id = ""  # The service's, if a request led to this.

    def add_request_id(self, request_id: str) -> None:
        if request_id and not self.request_id:
            self.request_id = request_id
            self.problem += tr(" (Request id: {id})", id=request_id)


class Paused(KimiError):
    """The turn stopped before calls that need the user's word. `.turn.pending` has them."""


class ReplyError(KimiError):
    """The reply is empty, ran out of tokens, has a call with no name, or misses the schema."""

    is_kept = False  # The answer was cut, and its card says so.


class ServiceError(KimiError):
    """A request failed. `.status` and `.kind` are the service's, if it answered."""

    def __init__(
        self,
        problem: str,
        advice: str = "",
        *,
        status: int | None = None,
        kind: str = "",
        retry: Retry = "never",
        retry_after: float = 0,
        while_waiting: str = "",
    ) -> None:
        super().__init__(problem, advice)
        self.status, self.kind = status, kind
        self.retry, self.retry_after = retry, retry_after
        self.while_waiting = while_waiting  # What a countdown says, if more than that it waits.


class ApiKeyError(ServiceError):
    """There is no key, or the service does not take it."""


class RateLimitError(ServiceError):
    """A rate limit or an overload outlasted `max_wait`, or the daily limit is used up."""


class BalanceError(ServiceError):
    """The account has no money left."""


class ContextError(ServiceError):
    """The conversation is too long to send."""


class RefusalError(ServiceError):
    """The service refuses this request: for its content, its model or its form."""


class StreamError(ServiceError):
    """The reply was cut, stalled or garbled."""


class NetworkError(ServiceError):
    """The service cannot be reached."""


class Interrupted(_Explained, KeyboardInterrupt):
    """Still a KeyboardInterrupt, so that `except Exception` in a user's loop lets it out."""


def broken_stream(problem: str) -> StreamError:
    return StreamError(problem, tr("Check the connection, and try again."), retry="soon")
