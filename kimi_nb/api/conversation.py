"""Asking, going on, and changing or storing what was said."""

import inspect
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..attach.parts import Attachment
from ..catalogue import chosen_speaker, tr
from ..core.cells import Compaction, Divider, LoadedSystem, View
from ..core.engine import Engine
from ..core.errors import KimiError
from ..core.events import Watcher
from ..core.history import History
from ..core.messages import Json
from ..core.notes import gap_notes, notes_for
from ..core.request import Context, compose
from ..core.text import digest, language_of, plural, sentences
from ..core.transcript import KEPT_TURNS
from ..render.export import export
from ..service.waiting import announce_waits
from ..storage import conversations
from ..system.files import StrPath
from ..system.secrets import admit
from ..tools.registry import Registry
from .compaction import Compactor
from .drivers import Drive
from .dry_run import DryRun
from .questions import Question, note_what_is_sent, tools_of
from .state import Owner
from .turn import Turn


class Conversation:
    """A conversation with Kimi.

    Args:
        model: Used instead of the setting.
        system: Used instead of the setting.
        tools: The functions that it may call. Left out, they are the registered tools.
        kimi: The `Kimi` whose mode, key and settings it follows. Left out, the default one.
    """

    def __init__(
        self,
        *,
        model: str | None = None,
        system: str | None = None,
        tools: Iterable[Callable[..., Any]] | None = None,
        kimi: Owner | None = None,
    ) -> None:
        self.model = model
        self.system = system
        self.asked: list[Turn] = []  # Replaced and failed turns too: they cost tokens.
        self._owner = kimi or Owner()
        with self._owner.speaking():
            self._tools = None if tools is None else self._owner.state.tools.only(tools)
        owner = self._owner
        self.history: History[Turn] = History(lambda: owner.state.route.live)
        self.history.on_release.append(partial(_lighten, self.asked))
        owner.state.histories.add(self.history)

    def __repr__(self) -> str:
        return f"<Conversation of {plural(len(self.turns), 'turn')}>"

    @property
    def turns(self) -> list[Turn]:
        """Those that the next request holds. In a notebook, those above the running cell."""
        return self.history.view().turns

    @property
    def tools(self) -> Registry:
        return self._owner.state.tools if self._tools is None else self._tools

    @property
    def messages(self) -> list[Json]:
        """A copy of the messages that the next request starts with."""
        return deepcopy(compose(self.system_prompt, self.turns, self.tools))

    @property
    def system_prompt(self) -> str:
        return self._system_for(self.history.view())

    def ask(
        self,
        prompt: str,
        *,
        model: str | None = None,
        effort: str | None = None,
        tool_choice: str = "auto",
        step: bool = False,
        attach: Sequence[Attachment] = (),
        schema: type[BaseModel] | None = None,
        replace: Turn | None = None,
        run: bool | dict[str, Any] = False,
        yes: bool = False,
        search: bool = False,
        on_event: Watcher = announce_waits,
    ) -> Turn:
        """Take one turn and return it. Raises `Paused` if calls wait for approval.

        Args:
            model: The model for this turn.
            effort: How hard it thinks: "low", "high" or "max".
            tool_choice: "auto", "none", "required" or a tool's name.
            step: Stop before each round of calls.
            attach: Items from `kimi_nb.attach`.
            schema: A pydantic class. The turn's `.value` is then an object of it.
            replace: Ask in this turn's place, and set those after it aside.
            run: Offer `run_python`, on the notebook's or script's variables, or on this dict.
            yes: Approve this turn's code in advance, unless the conversation holds outside text.
            search: Offer `web_search` and `web_fetch`.
            on_event: Gets the events of `kimi_nb.events` as the turn runs.
        """
        question = Question(
            prompt, model, effort, tool_choice, step, attach, schema, replace, run, yes, search
        )
        return self._run(lambda: self._begin(question, on_event))

    async def ask_async(
        self,
        prompt: str,
        *,
        model: str | None = None,
        effort: str | None = None,
        tool_choice: str = "auto",
        step: bool = False,
        attach: Sequence[Attachment] = (),
        schema: type[BaseModel] | None = None,
        replace: Turn | None = None,
        run: bool | dict[str, Any] = False,
        yes: bool = False,
        search: bool = False,
        on_event: Watcher = announce_waits,
    ) -> Turn:
        """As `ask`. It overlaps with other conversations, and runs async tools on this loop."""
        question = Question(
            prompt, model, effort, tool_choice, step, attach, schema, replace, run, yes, search
        )
        return await self._run_async(lambda: self._begin(question, on_event))

    def dry_run(
        self,
        prompt: str,
        *,
        model: str | None = None,
        effort: str | None = None,
        tool_choice: str = "auto",
        step: bool = False,
        attach: Sequence[Attachment] = (),
        schema: type[BaseModel] | None = None,
        replace: Turn | None = None,
        run: bool | dict[str, Any] = False,
        yes: bool = False,
        search: bool = False,
    ) -> DryRun:
        """The first request that `ask` would send. Nothing is sent, and nothing changes."""
        with self._owner.speaking():
            question = Question(
                prompt, model, effort, tool_choice, step, attach, schema, replace, run, yes, search
            )
            view = self.history.view()
            turn = self._turn_for(question)
            body = self._context(turn, replace, view).request(turn)
            return DryRun.of(deepcopy(body), self._owner.state.route)

    def step(self, on_event: Watcher = announce_waits) -> Turn:
        """Run the pending calls, and pause before the next round."""
        return self._run(lambda: self._go_on(on_event, stepping=True))

    async def step_async(self, on_event: Watcher = announce_waits) -> Turn:
        """As `step`."""
        return await self._run_async(lambda: self._go_on(on_event, stepping=True))

    def resume(self, on_event: Watcher = announce_waits) -> Turn:
        """Run the pending calls and go on to the end. Only these calls are approved.

        For an answer that ran out of tokens, ask for the rest.
        """
        return self._run(lambda: self._go_on(on_event, stepping=False))

    async def resume_async(self, on_event: Watcher = announce_waits) -> Turn:
        """As `resume`."""
        return await self._run_async(lambda: self._go_on(on_event, stepping=False))

    def deny(self, reason: str = "", on_event: Watcher = announce_waits) -> Turn:
        """Refuse the pending calls, and let the model react."""
        return self._run(lambda: self._refuse(reason, on_event))

    async def deny_async(self, reason: str = "", on_event: Watcher = announce_waits) -> Turn:
        """As `deny`."""
        return await self._run_async(lambda: self._refuse(reason, on_event))

    def undo(self) -> str:
        """Take back the last change, and say what it was."""
        with self._owner.speaking():
            return self.history.lock.run(self.history.undo)

    def reset(self) -> None:
        """Start again. Tools and settings stay."""
        with self._owner.speaking():
            self.history.lock.run(lambda: self.history.divide(Divider()))

    def compact(self, keep: int = KEPT_TURNS, on_event: Watcher = announce_waits) -> Compaction:
        """Replace all turns but the last `keep` with a summary, which the model writes."""

        def change() -> Compaction:
            return self._compacted(self._compactor(keep, on_event).run(on_event))

        with self._owner.speaking():
            return self.history.lock.run(change)

    async def compact_async(
        self, keep: int = KEPT_TURNS, on_event: Watcher = announce_waits
    ) -> Compaction:
        """As `compact`."""

        async def change() -> Compaction:
            return self._compacted(await self._compactor(keep, on_event).run_async(on_event))

        with self._owner.speaking():
            return await self.history.lock.run_async(change)

    def fork(self) -> "Conversation":
        """A branch that starts with these turns and goes its own way."""
        branch = Conversation(model=self.model, system=self.system, kimi=self._owner)
        branch._tools, view = self._tools, self.history.view()
        turns = [turn if turn.finished else turn.branch() for turn in view.turns]
        branch.history.first_cache_key = self.history.cache_key(turns)
        branch.history.run.cell.entries.append(Divider(turns, view.system))
        return branch

    def save(self, path: StrPath) -> Path | None:
        """Write the turns as JSON, for `load`.

        If the file holds anything that they lack, it is kept beside it, and that path is returned.
        """
        with self._owner.speaking():
            turns = self.turns
            saved = conversations.Saved(self.system_prompt, self.history.cache_key(turns), turns)
            return _announced(conversations.save(saved, path), path)

    def load(self, path: StrPath) -> None:
        """Replace the turns with those of a saved conversation, a notebook or a `messages` list."""
        with self._owner.speaking():
            state = self._owner.state
            saved = conversations.load(path, Turn, state.route.settings)
            for turn in saved.turns:
                turn.schema = state.schemas.class_for(turn.response_format)
                turn.loaded_live = state.route.live and not turn.restored
            divider = Divider(saved.turns, file=os.fspath(path))
            if saved.system is not None:
                divider.system = LoadedSystem(
                    saved.system,
                    digest(self._chosen_system()),
                    outside=any(turn.untrusted for turn in saved.turns),
                )
            self.history.lock.run(lambda: self.history.divide(divider))
            for note in gap_notes(saved.gaps, chosen_speaker()):
                print(f"{divider.file}: {note}", file=sys.stderr)

    def export(self, path: StrPath) -> Path | None:
        """Write a transcript, as HTML or Markdown by the name's ending. It keeps as `save` does."""
        with self._owner.speaking():
            return _announced(export(self.turns, self.system_prompt, path), path)

    def waiting_turn(self) -> Turn:
        """The turn that `resume` would go on with: the nearest that waits."""
        with self._owner.speaking():
            turns = self.turns
            if turns and not turns[-1].finished:
                return turns[-1]
            for turn in reversed(turns):
                if turn.pending:
                    return turn
            if any(turn.pending for cell in self.history.cells_below() for turn in cell.turns):
                raise KimiError(
                    tr("No turn is waiting above this cell. Run it below the one that waits.")
                )
            raise KimiError(
                tr("No turn is waiting."), tr("Asking with step=True starts one that pauses.")
            )

    def tools_for(self, turn: Turn) -> Registry:
        """With those that this turn alone offers."""
        return tools_of(turn, self.tools, self._owner.state)

    def _system_for(self, view: View[Turn]) -> str:
        chosen = self._chosen_system()
        return view.system.text if view.system and view.system.holds(chosen) else chosen

    def _chosen_system(self) -> str:
        return self._owner.state.route.settings.system if self.system is None else self.system

    def _run(self, prepare: Callable[[], Drive]) -> Turn:
        with self._owner.speaking():
            return self.history.lock.run(lambda: prepare().run())

    async def _run_async(self, prepare: Callable[[], Drive]) -> Turn:
        with self._owner.speaking():
            return await self.history.lock.run_async(lambda: prepare().run_async())

    def _turn_for(self, question: Question) -> Turn:
        self.history.run.asked = True
        return question.turn(self.model, self.tools, self._owner.state)

    def _compactor(self, keep: int, on_event: Watcher) -> Compactor:
        _check_watcher(on_event)
        state, view = self._owner.state, self.history.view()
        model = self.model or state.route.settings.model
        compactor = Compactor(view, self._context(None, None, view), keep, model, state)
        self.asked.append(compactor.turn)
        return compactor

    def _compacted(self, divider: Divider[Turn]) -> Compaction:
        assert divider.compaction
        self.history.divide(divider)
        return divider.compaction

    def _context(self, turn: Turn | None, place: Turn | None, view: View[Turn]) -> Context:
        """That of `turn`, which stands where `place` does or, with None, at the end."""
        self.history.run.asked = True
        if place is not None and place not in view.turns:
            raise KimiError(
                tr("The turn to replace is not in this conversation. Take it from .turns.")
            )
        earlier = view.turns[: None if place is None else view.turns.index(place)]
        view.refuse_unseen()
        self._owner.state.started.settle_copies(c for each in view.turns for c in each.pending)
        cache_key = (place and place.cache_key) or self.history.cache_key(earlier)
        tools = self.tools_for(turn) if turn else self.tools
        if turn:
            note_what_is_sent(turn, earlier, view.system, tools)
        return Context(self._system_for(view), earlier, tools, cache_key)

    def _begin(self, question: Question, on_event: Watcher) -> Drive:
        _check_watcher(on_event)
        view, run = self.history.view(), self.history.run
        turn = self._turn_for(question)
        context = self._context(turn, question.replace, view)
        turn.number, turn.earlier = len(context.earlier) + 1, len(context.messages(turn)) - 1
        turn.origin, turn.cache_key = run.cell.origin, context.cache_key
        turn.system_digest = digest(context.system)
        turn.replaces = question.replace.identity if question.replace else ""
        notes = notes_for(turn, view, context)
        skipped = [call for earlier in context.earlier for call in earlier.pending]

        def adopt() -> None:
            turn.notes = list(notes)
            if not turn.simulated and any(earlier.simulated for earlier in context.earlier):
                say = language_of(turn.prompt)
                turn.notes.append(
                    say("This reply builds on simulated turns, whose facts are made up.")
                )
            self.history.adopt(turn, run, skipped)

        if turn.attached and run.replaces:
            turn.share_attachments(run.cell.turns)
        # A failed turn is whole in its error.
        if self.asked and self.asked[-1].attached and not self.asked[-1].rounds:
            self.asked[-1] = self.asked[-1].lightened()
        self.asked.append(turn)
        return self._drive(turn, context, on_event, adopt)

    def _go_on(self, on_event: Watcher, stepping: bool) -> Drive:
        _check_watcher(on_event)
        turn = self.waiting_turn()
        if turn.restored and turn.pending:
            raise KimiError(
                tr("The waiting calls were read from a notebook, so they never run."),
                tr("Run their cell again, or refuse them with conversation.deny()."),
            )
        context = self._context(turn, turn, self.history.view())
        assert isinstance(context.tools, Registry)
        for round in turn.rounds[-1:]:
            round.refuse_if_changing()
            for call in round.pending:
                if fault := context.tools.edit_fault(call):
                    raise KimiError(sentences(fault, tr("Nothing ran.")), tr("Mend it, and go on."))
            round.follow_choices()
        return self._take_up(turn, context, on_event, stepping)

    def _refuse(self, reason: str, on_event: Watcher) -> Drive:
        _check_watcher(on_event)
        turn = self.waiting_turn()
        if not turn.pending:
            raise KimiError(
                tr("No call is waiting."), tr("conversation.resume() finishes the turn.")
            )
        context = self._context(turn, turn, self.history.view())
        turn.rounds[-1].refuse_if_changing()
        turn.rounds[-1].deny(reason)
        return self._take_up(turn, context, on_event, turn.stepping)

    def _take_up(self, turn: Turn, context: Context, on_event: Watcher, stepping: bool) -> Drive:
        turn.stepping, turn.restored = stepping, False
        if turn not in self.asked:  # It was loaded, forked or restored.
            self.asked.append(turn)
        return self._drive(turn, context, on_event)

    def _drive(
        self,
        turn: Turn,
        context: Context,
        on_event: Watcher,
        adopt: Callable[[], None] = lambda: None,
    ) -> Drive:
        def keep() -> None:
            adopt()
            for earlier in context.earlier:
                if earlier.pending:
                    earlier.rounds[-1].skip()

        self._owner.state.histories.add(self.history)  # The default may be a stand-in by now.
        engine = Engine(turn, context, self.history.log, admit, keep)
        assert isinstance(context.tools, Registry)
        return Drive(turn, engine, context.tools, self._owner.state, on_event)


def _lighten(asked: list[Turn], released: set[Turn | Divider[Turn]]) -> None:
    asked[:] = [turn.lightened() if turn in released else turn for turn in asked]


def _announced(kept: Path | None, path: StrPath) -> Path | None:
    if kept:
        print(
            tr("What {path} held before is kept in {kept}.", path=os.fspath(path), kept=kept),
            file=sys.stderr,
        )
    return kept


def _check_watcher(on_event: Watcher) -> None:
    if not callable(on_event) or inspect.iscoroutinefunction(on_event):
        raise KimiError(tr("on_event takes a plain function. To await, put its events on a queue."))
