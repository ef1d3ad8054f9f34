"""A list of turns, the ways it can change, and taking those changes back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any
from uuid import uuid4
from weakref import WeakSet

from ..core.errors import KimiError
from ..core.settings import EFFORTS, settings
from ..core.text import plural
from ..core.turn import Json, Turn
from ..events import Watcher, announce_waits
from ..system.files import StrPath
from ..tools.registry import Registry, shared

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ..attach import Attachment


@dataclass(frozen=True)
class _LoadedSystem:
    """A loaded file's system prompt. It holds until the user changes theirs."""

    text: str
    replaced: str


@dataclass(frozen=True)
class _Change:
    """What undo needs. Keeping only the removed turns keeps memory linear."""

    label: str
    kept: int
    removed: list[Turn]
    system: _LoadedSystem | None


class Conversation:
    """A conversation with Kimi. What is left as None follows the settings and `kimi_nb.tool`."""

    def __init__(
        self,
        *,
        model: str | None = None,
        system: str | None = None,
        tools: Iterable[Callable[..., Any]] | None = None,
    ) -> None:
        self.model = model
        self.system = system
        self.tools = shared if tools is None else Registry.of(tools)
        self.turns: list[Turn] = []
        self.asked: list[Turn] = []  # Replaced and failed turns too: they cost tokens.
        self.cache_key = uuid4().hex
        self._loaded_system: _LoadedSystem | None = None
        self._changes: list[_Change] = []
        self._lock = Lock()
        _conversations.add(self)

    def __repr__(self) -> str:
        return f"<Conversation of {plural(len(self.turns), 'turn')}>"

    @property
    def messages(self) -> list[Json]:
        """A copy of the messages that the next request starts with."""
        return deepcopy(self.compose(self.turns))

    @property
    def system_prompt(self) -> str:
        chosen = self._chosen_system()
        loaded = self._loaded_system
        return loaded.text if loaded and loaded.replaced == chosen else chosen

    def compose(self, turns: Sequence[Turn]) -> list[Json]:
        """The messages for `turns`. Calls that a later prompt overtook are answered as not run."""
        system = self.system_prompt
        messages: list[Json] = [{"role": "system", "content": system}] if system else []
        declared: set[str] = set()
        for turn in turns:
            messages += turn.opening
            for round in turn.rounds:
                messages += round.messages(abandoned=turn is not turns[-1])
                if round.calls:
                    found = (name for call in round.calls for name in call.found)
                    messages += self.tools.declare(found, declared)
        return messages

    def ask(
        self,
        prompt: str,
        *,
        model: str | None = None,
        effort: str | None = None,
        tool_choice: str = "auto",
        step: bool = False,
        attach: "Sequence[Attachment]" = (),
        schema: "type[BaseModel] | None" = None,
        on_event: Watcher = announce_waits,
        _cell: tuple[str, int] | None = None,
        _append: bool = False,
    ) -> Turn:
        """Take one turn and return it. Raises `Paused` if calls wait for approval."""
        from ..attach import user_message
        from ..core import engine as loop
        from ..tools.structured import response_format

        if effort not in (None, *EFFORTS):
            raise KimiError(f"{effort!r} is not an effort. Use low, high or max.")
        self.tools.check_choice(tool_choice)
        turn = Turn(
            [user_message(prompt, attach)],
            model=model or self.model or settings.model,
            effort=effort or settings.effort,
            tool_choice=tool_choice,
            response_format=None if schema is None else response_format(schema),
            stepping=step,
            attached=[attachment.label for attachment in attach],
        )
        turn.cell, turn.schema = _cell, schema
        with self._exclusive():
            kept = len(self.turns) if _append else self._rewind_point(_cell)
            history = self.turns[:kept]
            turn.number, turn.earlier = kept + 1, len(self.compose([*history, turn])) - 1
            self.asked.append(turn)
            loop.advance(self, history, turn, on_event, lambda: self._adopt(turn, kept))
        return turn

    def step(self, on_event: Watcher = announce_waits) -> Turn:
        """Run the pending calls, and pause before the next round."""
        return self._go_on(on_event, stepping=True)

    def resume(self, on_event: Watcher = announce_waits) -> Turn:
        """Run the pending calls and go on to the end. Only these calls are approved."""
        return self._go_on(on_event, stepping=False)

    def deny(self, reason: str = "", on_event: Watcher = announce_waits) -> Turn:
        """Refuse the pending calls, and let the model react."""
        turn = self.unfinished()
        if not turn.pending:
            raise KimiError("No call is waiting. %kimi continue finishes the turn.")
        for call in turn.pending:
            call.deny(reason)
        return self._go_on(on_event, turn.stepping)

    def unfinished(self) -> Turn:
        if not self.turns or self.turns[-1].finished:
            raise KimiError("No turn is waiting. %%kimi --step starts one that pauses.")
        return self.turns[-1]

    def undo(self) -> str:
        """Take back the last change, and say what it was."""
        with self._exclusive():
            if not self._changes:
                raise KimiError("There is nothing to undo.")
            change = self._changes.pop()
            self.turns[change.kept :] = change.removed
            self._loaded_system = change.system
        return change.label

    def reset(self) -> None:
        """Start again. Tools and settings stay."""
        with self._exclusive():
            self._replace("the reset", 0, [])
            self._loaded_system = None

    def fork(self) -> "Conversation":
        """A branch that starts with these turns and goes its own way."""
        branch = Conversation(model=self.model, system=self.system)
        branch.tools, branch.cache_key = self.tools, self.cache_key
        branch._loaded_system = self._loaded_system
        branch.turns = [turn if turn.finished else deepcopy(turn) for turn in self.turns]
        return branch

    def save(self, path: StrPath) -> None:
        from ..storage import conversations as storage

        storage.save(storage.Saved(self.system_prompt, self.cache_key, self.turns), path)

    def load(self, path: StrPath) -> None:
        """Replace the turns with those of a saved conversation or a plain `messages` list."""
        from ..storage import conversations as storage

        saved = storage.load(path)
        with self._exclusive():
            self._replace("the load", 0, saved.turns)
            self._loaded_system = _LoadedSystem(saved.system, self._chosen_system())
            self.cache_key = saved.cache_key or self.cache_key

    def export(self, path: StrPath) -> None:
        """Write a transcript, as HTML or Markdown by the name's ending."""
        from ..render.export import export

        export(self.turns, self.system_prompt, path)

    def _chosen_system(self) -> str:
        return settings.system if self.system is None else self.system

    def _go_on(self, on_event: Watcher, stepping: bool) -> Turn:
        from ..core import engine as loop

        with self._exclusive():
            turn = self.unfinished()
            turn.stepping = stepping
            if turn not in self.asked:  # It was loaded or forked.
                self.asked.append(turn)
            loop.advance(self, self.turns[:-1], turn, on_event)
        return turn

    def _rewind_point(self, cell: tuple[str, int] | None) -> int:
        """Where the turns of this cell's previous execution begin."""
        cells = [turn.cell for turn in self.turns]
        previous = [c for c in cells if c and cell and c[0] == cell[0]]
        return cells.index(previous[-1]) if previous and previous[-1] != cell else len(cells)

    def _adopt(self, turn: Turn, kept: int) -> None:
        """Add `turn`, now that its first reply has arrived."""
        history, later = self.turns[:kept], len(self.turns) - kept - 1
        if later >= 0:
            aside = f" and set aside {plural(later, 'later turn')}" if later else ""
            turn.notes.append(f"Replaced turn {turn.number}{aside}. %kimi undo takes that back.")
        if history and history[-1].pending:
            count = plural(len(history[-1].pending), "waiting call")
            turn.notes.append(f"Answered {count} of turn {kept} as not run.")
        if not turn.simulated and any(earlier.simulated for earlier in history):
            turn.notes.append("This reply builds on simulated turns, whose facts are made up.")
        self._replace(f"{'the re-run of ' * (later >= 0)}turn {turn.number}", kept, [turn])

    def _replace(self, label: str, kept: int, turns: list[Turn]) -> None:
        self._changes.append(_Change(label, kept, self.turns[kept:], self._loaded_system))
        self.turns[kept:] = turns

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        if self._lock.locked():
            raise KimiError(
                "This conversation is in the middle of a turn. "
                "In a tool or a thread, use kimi_nb.Conversation() or .fork()."
            )
        with self._lock:
            yield


_conversations: WeakSet[Conversation] = WeakSet()


def set_aside_simulated() -> None:
    """In every conversation, so that made-up weather never reaches the real model."""
    for conversation in _conversations:
        first = next((i for i, turn in enumerate(conversation.turns) if turn.simulated), None)
        if first is not None:
            conversation._replace("setting simulated turns aside", first, [])


@cache
def current() -> Conversation:
    """The kernel's conversation: the one that `%%kimi` uses."""
    return Conversation()


def ask(prompt: str, **options: Any) -> Turn:
    """Take one turn in the kernel's conversation. The options are `Conversation.ask`'s."""
    return current().ask(prompt, **options)
