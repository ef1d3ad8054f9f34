"""Asking, going on, and changing or storing what was said."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from ..attach.parts import Attachment, user_message
from ..core.engine import Engine
from ..core.errors import KimiError
from ..core.events import Watcher
from ..core.history import History, LoadedSystem
from ..core.messages import Json
from ..core.request import Context, compose
from ..core.settings import EFFORTS
from ..core.text import plural
from ..render.export import export
from ..service.waiting import announce_waits
from ..storage import conversations
from ..system.files import StrPath
from ..system.secrets import admit
from ..tools.registry import Registry
from .drivers import Drive
from .dry_run import DryRun
from .state import Owner
from .turn import Turn


@dataclass(frozen=True)
class _Question:
    prompt: str
    model: str | None
    effort: str | None
    tool_choice: str
    step: bool
    attach: Sequence[Attachment]
    schema: type[BaseModel] | None
    replace: Turn | None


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
        self._tools = None if tools is None else self._owner.state.tools.only(tools)
        self._history: History[Turn] = History()
        self._owner.state.histories.add(self._history)

    def __repr__(self) -> str:
        return f"<Conversation of {plural(len(self.turns), 'turn')}>"

    @property
    def turns(self) -> list[Turn]:
        return self._history.turns

    @property
    def tools(self) -> Registry:
        return self._owner.state.tools if self._tools is None else self._tools

    @property
    def messages(self) -> list[Json]:
        """A copy of the messages that the next request starts with."""
        return deepcopy(compose(self.system_prompt, self.turns, self.tools))

    @property
    def system_prompt(self) -> str:
        return self._history.system_prompt(self._chosen_system())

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
            on_event: Gets the events of `kimi_nb.events` as the turn runs.
        """
        question = _Question(prompt, model, effort, tool_choice, step, attach, schema, replace)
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
        on_event: Watcher = announce_waits,
    ) -> Turn:
        """As `ask`. It overlaps with other conversations, and runs async tools on this loop."""
        question = _Question(prompt, model, effort, tool_choice, step, attach, schema, replace)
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
    ) -> DryRun:
        """The first request that `ask` would send. Nothing is sent, and nothing changes."""
        question = _Question(prompt, model, effort, tool_choice, step, attach, schema, replace)
        body = self._context_before(replace).request(self._turn_for(question))
        return DryRun.of(deepcopy(body), self._owner.state.route)

    def step(self, on_event: Watcher = announce_waits) -> Turn:
        """Run the pending calls, and pause before the next round."""
        return self._run(lambda: self._go_on(on_event, stepping=True))

    async def step_async(self, on_event: Watcher = announce_waits) -> Turn:
        """As `step`."""
        return await self._run_async(lambda: self._go_on(on_event, stepping=True))

    def resume(self, on_event: Watcher = announce_waits) -> Turn:
        """Run the pending calls and go on to the end. Only these calls are approved."""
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
        return self._history.lock.run(self._history.undo)

    def reset(self) -> None:
        """Start again. Tools and settings stay."""
        self._history.lock.run(self._history.reset)

    def fork(self) -> "Conversation":
        """A branch that starts with these turns and goes its own way."""
        branch = Conversation(model=self.model, system=self.system, kimi=self._owner)
        branch._tools = self._tools
        branch._history.cache_key = self._history.cache_key
        branch._history.loaded_system = self._history.loaded_system
        branch._history.turns = [turn if turn.finished else turn.branch() for turn in self.turns]
        return branch

    def save(self, path: StrPath) -> None:
        """Write the turns as JSON, for `load`."""
        saved = conversations.Saved(self.system_prompt, self._history.cache_key, self.turns)
        conversations.save(saved, path)

    def load(self, path: StrPath) -> None:
        """Replace the turns with those of a saved conversation or a plain `messages` list."""
        state, history = self._owner.state, self._history
        saved = conversations.load(path, Turn, state.route.settings)
        for turn in saved.turns:
            turn.schema = state.schemas.class_for(turn.response_format)

        def take() -> None:
            history.replace("the load", 0, saved.turns)
            history.loaded_system = LoadedSystem(saved.system, self._chosen_system())
            history.cache_key = saved.cache_key or history.cache_key

        history.lock.run(take)

    def export(self, path: StrPath) -> None:
        """Write a transcript, as HTML or Markdown by the name's ending."""
        export(self.turns, self.system_prompt, path)

    def _chosen_system(self) -> str:
        return self._owner.state.route.settings.system if self.system is None else self.system

    def _run(self, prepare: Callable[[], Drive]) -> Turn:
        return self._history.lock.run(lambda: prepare().run())

    async def _run_async(self, prepare: Callable[[], Drive]) -> Turn:
        return await self._history.lock.run_async(lambda: prepare().run_async())

    def _turn_for(self, question: _Question) -> Turn:
        state, schema = self._owner.state, question.schema
        settings = state.route.settings
        if question.effort not in (None, *EFFORTS):
            raise KimiError(f"{question.effort!r} is not an effort. Use low, high or max.")
        self.tools.check_choice(question.tool_choice)
        return Turn(
            [user_message(question.prompt, question.attach)],
            model=question.model or self.model or settings.model,
            settings=settings,
            effort=question.effort or settings.effort,
            tool_choice=question.tool_choice,
            response_format=None if schema is None else state.schemas.format_for(schema),
            stepping=question.step,
            attached=[admit(attachment.label) for attachment in question.attach],
            schema=schema,
        )

    def _context_before(self, turn: Turn | None) -> Context:
        """With None, that of a new last turn."""
        if turn is not None and turn not in self.turns:
            raise KimiError("The turn to replace is not in this conversation. Take it from .turns.")
        earlier = self.turns[: None if turn is None else self.turns.index(turn)]
        return Context(self.system_prompt, earlier, self.tools, self._history.cache_key)

    def _begin(self, question: _Question, on_event: Watcher) -> Drive:
        _check_watcher(on_event)
        turn, context = self._turn_for(question), self._context_before(question.replace)
        turn.number, turn.earlier = len(context.earlier) + 1, len(context.messages(turn)) - 1
        self.asked.append(turn)
        return self._drive(turn, context, on_event)

    def _unfinished(self) -> Turn:
        if not self.turns or self.turns[-1].finished:
            raise KimiError("No turn is waiting.", "Asking with step=True starts one that pauses.")
        return self.turns[-1]

    def _go_on(self, on_event: Watcher, stepping: bool) -> Drive:
        _check_watcher(on_event)
        turn = self._unfinished()
        turn.stepping = stepping
        if turn not in self.asked:  # It was loaded or forked.
            self.asked.append(turn)
        return self._drive(turn, self._context_before(turn), on_event)

    def _refuse(self, reason: str, on_event: Watcher) -> Drive:
        _check_watcher(on_event)
        turn = self._unfinished()
        if not turn.pending:
            raise KimiError("No call is waiting.", "conversation.resume() finishes the turn.")
        for call in turn.pending:
            call.deny(reason)
        return self._go_on(on_event, turn.stepping)

    def _drive(self, turn: Turn, context: Context, on_event: Watcher) -> Drive:
        history, kept = self._history, len(context.earlier)
        self._owner.state.histories.add(history)  # The default may be a stand-in by now.
        engine = Engine(turn, context, history.log, admit, lambda: history.adopt(turn, kept))
        return Drive(turn, engine, self.tools, self._owner.state, on_event)


def _check_watcher(on_event: Watcher) -> None:
    if not callable(on_event) or inspect.iscoroutinefunction(on_event):
        raise KimiError("on_event takes a plain function. To await, put its events on a queue.")
