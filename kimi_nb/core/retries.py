"""Whether a failed request is tried again, and after how long."""

from dataclasses import dataclass
from random import SystemRandom

from ..catalogue import tr
from .errors import KimiError, ServiceError

MAX_RETRIES = 2
RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Wait:
    reason: str
    seconds: float


class Retries:
    """For one request: retry faults twice, and wait out rate limits for up to `max_wait`."""

    def __init__(self, max_wait: float) -> None:
        self._seconds_left = max_wait
        self._faults = self._limits = 0

    def wait_after(self, failure: KimiError) -> Wait | None:
        """None if it is time to give up."""
        if failure.retry == "soon" and self._faults < MAX_RETRIES:
            self._faults += 1
            has_failed = isinstance(failure, ServiceError)
            reason = tr("The request failed.") if has_failed else tr("The reply was of no use.")
            return Wait(reason, RETRY_SECONDS * self._faults)
        if failure.retry == "patiently" and failure.retry_after < self._seconds_left:
            assert isinstance(failure, ServiceError)
            self._limits += 1
            # Keeps a class on one key from coming back all at once, even after random.seed(0).
            jitter = SystemRandom().uniform(0.5, 1.5)
            backoff = RETRY_SECONDS * 2 ** min(self._limits, 5) * jitter
            seconds = min(failure.retry_after + backoff, self._seconds_left)
            self._seconds_left -= seconds
            reason = failure.while_waiting or tr(
                "The service is busy, or the rate limit is reached."
            )
            return Wait(reason, seconds)
        return None
