"""From the options of `ask` to a new turn, and the tools that a turn offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from ..attach.names import names
from ..attach.parts import Attachment, check_attachments, part_labels, user_message
from ..catalogue import tr
from ..core.addresses import texts_with_addresses
from ..core.builtin import RUN_PYTHON, WEB_FETCH, WEB_SEARCH
from ..core.cells import LoadedSystem
from ..core.errors import KimiError
from ..core.settings import EFFORTS
from ..tools.python.offer import code_tool
from ..tools.python.session import session_for
from ..tools.registry import Registry
from ..tools.web import web_tools
from .state import State
from .turn import Turn


@dataclass(frozen=True)
class Question:
    prompt: str
    model: str | None
    effort: str | None
    tool_choice: str
    step: bool
    attach: Sequence[Attachment]
    schema: type[BaseModel] | None
    replace: Turn | None
    run: bool | dict[str, Any]
    yes: bool
    search: bool

    def turn(self, model: str | None, registered: Registry, state: State) -> Turn:
        """`model` is the conversation's own."""
        self._check()
        settings, attachments = state.route.settings, list(self.attach)
        namespace = self.run if isinstance(self.run, dict) else None
        if self.run is not False:
            attachments.insert(0, names(session_for(namespace).variables()))
        turn = Turn(
            [user_message(self.prompt, attachments)],
            model=self.model or model or settings.model,
            settings=settings,
            effort=(self.effort or "").lower() or settings.effort,
            response_format=None if self.schema is None else state.schemas.format_for(self.schema),
            stepping=self.step,
            offers_code=self.run is not False,
            offers_web=bool(self.search),
            approves_code=self.yes,
            namespace=namespace,
            outside=any(attachment.is_outside for attachment in attachments),
            attached=part_labels(attachments),
            schema=self.schema,
        )
        tools = tools_of(turn, registered, state)
        for name in (RUN_PYTHON, WEB_SEARCH, WEB_FETCH):
            if name in registered and registered[name] is not tools[name]:
                raise KimiError(
                    tr("One of your tools is called {name}, as is one of ours.", name=name),
                    tr("Rename it, or remove it with remove_tool(name)."),
                )
        turn.tool_choice = tools.checked_choice(self.tool_choice)
        return turn

    def _check(self) -> None:
        check_attachments(self.attach)
        if self.effort is not None and str(self.effort).lower() not in EFFORTS:
            raise KimiError(
                tr("{effort!r} is not an effort. Use low, high or max.", effort=self.effort)
            )
        if not (isinstance(self.run, bool | dict) and isinstance(self.yes, bool)):
            raise KimiError(tr("run takes True, False or a dict, and yes takes True or False."))
        if self.yes and self.run is False:
            raise KimiError(
                tr("There is no code to approve."), tr("Add run=True, or leave out yes=True.")
            )


def tools_of(turn: Turn, registered: Registry, state: State) -> Registry:
    ours = [code_tool(turn)] if turn.offers_code else []
    if turn.offers_web:
        ours += web_tools(turn, state.route, state.spending)
    return registered.beside(ours)


def note_what_is_sent(
    turn: Turn, earlier: Sequence[Turn], system: LoadedSystem | None, tools: Registry
) -> None:
    """Outside text marks the turn for good, since its replies may have been steered by it."""
    turn.outside |= any(each.outside for each in earlier) or bool(system and system.outside)
    turn.outside |= any(tool.is_outside for tool in tools.values())
    if turn.offers_web:
        turn.given_addresses = texts_with_addresses(earlier)
