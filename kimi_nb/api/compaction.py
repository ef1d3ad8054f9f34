"""Replacing a conversation's older turns with a summary."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..catalogue import tr
from ..core.cells import Compaction, Divider, View
from ..core.engine import Engine
from ..core.errors import ContextError, KimiError, ReplyError
from ..core.events import Watcher
from ..core.request import Context, compose
from ..core.sent import RequestLog
from ..core.summaries import SUMMARY_INSTRUCTIONS
from ..core.text import digest, language_of
from ..core.transcript import Transcript, summary_message
from ..core.turn import Usage
from ..service.models import prompt_parts
from ..system.secrets import admit
from ..tools.registry import Registry
from .drivers import Drive
from .state import State
from .turn import Turn


class Compactor:
    """`context` is that of a new turn below `view`."""

    def __init__(
        self, view: View[Turn], context: Context, keep: int, model: str, state: State
    ) -> None:
        older = _to_summarise(view.turns, keep, state)
        self._view, self._context, self._state = view, context, state
        self._kept, self._transcript = view.turns[len(older) :], Transcript(older)
        self.turn = Turn(  # It counts the requests, and in the end holds the summary.
            [],
            model,
            state.route.settings,
            summarises=sum(turn.summarises or 1 for turn in older),
            outside=any(turn.outside for turn in older),
            simulated=any(turn.simulated for turn in older),
            loaded_live=state.route.live,
            cache_key=context.cache_key,
            system_digest=digest(context.system),
        )

    def run(self, on_event: Watcher) -> Divider[Turn]:
        while prompt := self._transcript.next_prompt():
            with self._request(prompt, on_event) as drive:
                drive.run()
        return self._divider()

    async def run_async(self, on_event: Watcher) -> Divider[Turn]:
        while prompt := self._transcript.next_prompt():
            with self._request(prompt, on_event) as drive:
                await drive.run_async()
        return self._divider()

    @contextmanager
    def _request(self, prompt: str, on_event: Watcher) -> Iterator[Drive]:
        total, no_tools = self.turn, Registry()
        effort = "low" if total.model.startswith("kimi") else None  # Others may not know it.
        turn = Turn([{"role": "user", "content": prompt}], total.model, total.settings, effort)
        context = Context(SUMMARY_INSTRUCTIONS, [], no_tools, total.cache_key)
        engine = Engine(turn, context, RequestLog(), admit, keep=lambda: None)
        try:
            yield Drive(turn, engine, no_tools, self._state, on_event)
            self._transcript.summarised(turn.answer)
        except ContextError as error:
            if not self._transcript.halve():
                error.advice = tr("Even a short piece is too long. Use conversation.reset().")
                raise
        except ReplyError:
            if not turn.is_cut:
                raise
            raise ReplyError(
                tr("The summary ran out of tokens, so the conversation is unchanged."),
                tr("Raise settings.max_completion_tokens."),
            ) from None
        finally:
            total.usages += turn.usages
            total.billed += turn.billed
            total.simulated |= turn.simulated
            total.replayed |= turn.replayed

    def _divider(self) -> Divider[Turn]:
        summary, context = self._transcript.summary, self._context
        self.turn.opening = [summary_message(summary)]
        if not (self._kept or self._view.turns[-1].finished):
            say = language_of(summary)
            self.turn.notes.append(
                say("The last turn was unfinished, and is in the summary. Ask Kimi to carry on.")
            )
        turns = [self.turn]
        for turn in self._kept:
            earlier = len(compose(context.system, turns, context.tools))
            turns.append(_kept_copy(turn, len(turns) + 1, earlier))
        sizes = self._tokens(self._view.turns), self._tokens(turns)
        return Divider(turns, self._view.system, compaction=Compaction(summary, *sizes))

    def _tokens(self, turns: list[Turn]) -> int:
        messages = compose(self._context.system, turns, self._context.tools)
        return sum(part.tokens for part in prompt_parts({"messages": messages}))


def _kept_copy(turn: Turn, number: int, earlier: int) -> Turn:
    """It belongs to the divider alone. Its cell and its costs stay with the original."""
    return replace(
        turn.branch(),
        number=number,
        earlier=earlier,
        copy_of=turn.identity,
        origin="",
        replaces="",
        continued=False,
        notes=[],
        usages=[],
        billed=Usage(),
    )


def _to_summarise(turns: list[Turn], keep: int, state: State) -> list[Turn]:
    if type(keep) is not int or keep < 0:
        raise KimiError(tr("keep is a whole number of turns, from 0 up."))
    older = turns[: max(len(turns) - keep, 0)]
    if all(turn.summarises for turn in older):
        raise KimiError(
            tr(
                "There is nothing to summarise before the last {keep:,} turn{keep:s}.",
                keep=keep,
            ),
            tr("To summarise those too: conversation.compact(keep=0)") if turns and keep else "",
        )
    if turns[-1].pending:
        raise KimiError(
            tr("Calls are waiting, so nothing was compacted."),
            tr("conversation.resume() or conversation.deny()."),
        )
    route = state.route
    if route.offline and not route.script and not all(turn.simulated for turn in older):
        raise KimiError(
            tr("The simulator cannot summarise real turns."), tr("Go back with live() first.")
        )
    return older
