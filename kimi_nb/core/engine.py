"""The tool loop. It says what it needs next, and is told what happened.

Every stop leaves a turn that can go on.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ..catalogue import tr
from .draft import Draft
from .errors import Interrupted, KimiError, Paused, ReplyError, ServiceError, StreamError
from .merging import continued
from .messages import Json
from .repeats import MAX_FAILURES, stuck_on
from .request import Context
from .retries import Retries, Wait
from .rounds import Admit, Call, Round
from .sent import RequestLog
from .text import brief, sentences
from .turn import Turn


@dataclass(frozen=True)
class Send:
    """Stream the reply to `body` into a draft. Then call `count`, and `received`."""

    body: Json


@dataclass(frozen=True)
class Run:
    """Give each of these calls a result."""

    calls: list[Call]


class Engine:
    """Takes `turn` on until it ends or pauses. Going on approves the calls it paused for.

    `keep` puts the turn into its conversation. It is called only once there is a reply.
    """

    def __init__(
        self, turn: Turn, context: Context, log: RequestLog, admit: Admit, keep: Callable[[], None]
    ) -> None:
        self.turn = turn
        self._context, self._log, self._admit, self._keep = context, log, admit, keep
        self._rounds_run = 0
        self._was_cut = False
        self._retries = Retries(turn.settings.max_wait)
        self._wait: Wait | None = None

    def next(self) -> Send | Run | Wait | None:
        """None at the end, and at a plain step. Any other pause raises, so that Run All stops."""
        turn = self.turn
        if self._wait:
            wait, self._wait = self._wait, None
            return wait
        if turn.finished:
            return None
        if self._was_cut:
            error = ReplyError(tr("The answer ran out of tokens. What came is kept."))
            error.is_kept = True
            raise error
        if not turn.pending:
            body = self._context.request(turn)
            turn.sent.append(self._log.add(body))
            return Send(body)
        if turn.rounds[-1].is_new:
            turn.rounds[-1].is_new = False
            self._refuse_to_run_unasked()
            if turn.stepping:
                return None
        self._rounds_run += 1
        return Run(turn.pending)

    def count(self, draft: Draft) -> None:
        """Every attempt costs tokens, however it ends."""
        self.turn.simulated |= draft.simulated
        self.turn.replayed |= draft.replayed
        if draft.usage:
            self.turn.usages.append(draft.usage)
            if not draft.is_free:
                self.turn.billed += draft.usage

    def received(self, draft: Draft, failure: KimiError | None = None) -> bool:
        """True if the reply is now the turn's last round; False if it will be asked for again."""
        try:
            if failure and draft.finish_reason is None:  # Past that point the message is whole.
                raise failure
            message = draft.message()
        except KimiError as error:
            if error is failure and not _was_sent(failure):
                self.turn.sent.pop()
            error.add_request_id(draft.request_id)
            self._wait = self._retries.wait_after(error)
            if self._wait is None:
                raise
            return False
        self._retries = Retries(self.turn.settings.max_wait)
        rounds = self.turn.rounds
        if self.turn.is_cut:
            message = continued(rounds[-1].message, message, self.turn.model)
            rounds = rounds[:-1]
        round = Round.of(message, self._admit)
        round.is_new, round.cut = True, draft.is_cut
        self._was_cut = round.cut
        self.turn.rounds = [*rounds, round]
        self._keep()
        return True

    def stopped(self, error: KimiError | Interrupted) -> None:
        """Add to `error` where it leaves the turn."""
        error.turn = self.turn
        if self.turn.rounds:
            self._keep()  # An interrupt may have come just before it.
        if isinstance(error, Paused):
            return
        if self.turn.finished:
            way_on = tr("The turn had finished.")
        elif self.turn.is_cut:
            way_on = tr("conversation.resume() asks for the rest.")
        elif self.turn.rounds:
            way_on = tr("conversation.resume() goes on with this turn, and runs no call twice.")
        elif isinstance(error, Interrupted):
            way_on = tr("The conversation is unchanged.")
        else:
            return
        error.advice = sentences(error.advice, way_on)

    def _refuse_to_run_unasked(self) -> None:
        if guarded := self._context.tools.guarded(self.turn.pending):
            objections = self._context.tools.objections(self.turn.pending)
            raise Paused(
                tr("Paused for your approval of {names}:", names=", ".join(guarded)),
                sentences(
                    tr("conversation.resume() or conversation.deny()."), *map(tr, objections)
                ),
            )
        if not self.turn.stepping and (stuck := stuck_on(self.turn)):
            raise Paused(
                tr(
                    "Paused: the model repeats a call to {names} that has failed {count} times.",
                    names=brief(", ".join(stuck)),
                    count=MAX_FAILURES,
                ),
                tr("conversation.resume() runs it again, and conversation.deny() stops it."),
            )
        if self._rounds_run >= self.turn.settings.max_rounds:
            raise Paused(
                tr("Paused at max_rounds ({limit}):", limit=self._rounds_run),
                tr("conversation.resume() goes on."),
            )


def _was_sent(failure: KimiError) -> bool:
    answered = isinstance(failure, ServiceError) and failure.status is not None
    return answered or isinstance(failure, StreamError)
