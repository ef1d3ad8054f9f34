"""The tools that a conversation may call."""

import json
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from ..catalogue import tr
from ..core.builtin import RUN_PYTHON, WEB_FETCH, WEB_SEARCH
from ..core.errors import KimiError
from ..core.messages import Json
from ..core.request import CHOICES
from ..core.rounds import Call
from ..core.text import brief, suggestion
from . import search
from .tool import Tool, make_tool


class Registry(dict[str, Tool]):
    """By name, in order of first registration, so that redefinition keeps the request's order."""

    def only(self, functions: Iterable[Callable[..., Any]]) -> "Registry":
        """A registry of these functions. One that is registered here keeps its options."""
        tools: list[Tool] = []
        for function in functions:
            registered = [tool for tool in self.values() if tool.function == function]
            tools += registered or [make_tool(function)]
        chosen = Registry()
        for tool in tools:
            if chosen.setdefault(tool.name, tool).function != tool.function:
                raise KimiError(
                    tr("Two different tools are called {name}.", name=tool.name),
                    tr('Rename one, or register it first with kimi_nb.tool(function, name="…").'),
                )
        return chosen

    def beside(self, ours: list[Tool]) -> "Registry":
        """With the tools that one turn offers."""
        return Registry(self | {tool.name: tool for tool in ours}) if ours else self

    def remove(self, name: str) -> None:
        if self.pop(name, None) is None:
            raise KimiError(
                tr("There is no tool {name}.{hint}", name=brief(str(name)), hint=self._hint(name))
            )

    def declaration(self, name: str) -> Json:
        if name not in self:  # It was removed while a turn that forces it waited.
            raise KimiError(
                tr("The tool {name} is no longer registered. Register it again.", name=brief(name))
            )
        return self[name].declaration

    def offered(self) -> list[Json]:
        declarations = [tool.declaration for tool in self.values() if not tool.deferred]
        if len(declarations) < len(self):
            declarations.append(self._searcher.declaration)
        return declarations

    def declare(self, found: Iterable[str], declared: set[str]) -> list[Json]:
        """The message that declares found tools as they are now. Kimi refuses a repeat."""
        new = [
            n for n in dict.fromkeys(found) if n in self and self[n].deferred and n not in declared
        ]
        declared.update(new)
        return [{"role": "system", "tools": [self[n].declaration for n in new]}] if new else []

    def runnable(self, name: str) -> Tool:
        if name == search.NAME and any(tool.deferred for tool in self.values()):
            return self._searcher
        if name not in self and name in (RUN_PYTHON, WEB_SEARCH, WEB_FETCH):
            raise ValueError("the user has not offered it in this turn")
        if name not in self:
            names = ", ".join(offer["function"]["name"] for offer in self.offered())
            raise ValueError(f"there is no such tool. The tools are: {brief(names, 500) or 'none'}")
        return self[name]

    def guarded(self, calls: list[Call]) -> list[str]:
        """The names among `calls` that need approval."""
        known = [(self[call.name], call) for call in calls if call.name in self]
        asked = (call.name for tool, call in known if tool.needs_approval or tool.objection(call))
        return list(dict.fromkeys(asked))

    def objections(self, calls: list[Call]) -> list[str]:
        """What the user should know before approving. Each has yet to be translated."""
        said = (self[call.name].objection(call) for call in calls if call.name in self)
        return list(dict.fromkeys(filter(None, said)))

    def with_secrets_removed(self) -> list[str]:
        return [name for name, tool in self.items() if tool.lost_a_secret]

    def edit_fault(self, call: Call) -> str:
        """Why the user's own arguments cannot run. Trying them would use the call up."""
        name = brief(call.name)
        if call.choice:
            return _json_fault(name, call.choice.text) if call.choice.action == "run" else ""
        if call.edited is not None and call.name in self:
            try:
                self[call.name].bind_as_meant(call.edited)
            except Exception as error:  # A user's validator can raise anything.
                return tr(
                    "The edit to {name} does not fit it: {cause}.",
                    name=name,
                    cause=brief(str(error), 300).rstrip("."),
                )
        return ""

    def checked_choice(self, choice: str) -> str:
        if choice not in self and str(choice).lower() in CHOICES:
            choice = str(choice).lower()
        if choice == "required" and not self:
            raise KimiError(tr("No tool can be required yet. Register one with @kimi_nb.tool."))
        if choice not in CHOICES and choice not in self:
            raise KimiError(
                tr(
                    "The tool choice {choice} is not auto, none, required or a registered "
                    "tool.{hint}",
                    choice=brief(str(choice)),
                    hint=self._hint(choice, *CHOICES),
                )
            )
        return choice

    def _hint(self, wrong: str, *others: str) -> str:
        names = brief(", ".join(self), 200) or tr("none")
        listed = tr(" The tools are: {names}.", names=names)
        return suggestion(str(wrong), [*others, *self]) or listed

    @cached_property
    def _searcher(self) -> Tool:
        def search_tools(query: str) -> search.Found:
            """Find more tools. Use it when none of the tools you have fits the task.

            Args:
                query: Keywords for the job, in both English and Chinese.
            """
            return search.best(query, [tool for tool in self.values() if tool.deferred])

        tool = make_tool(search_tools, name="search")
        tool.name = search.NAME  # Users may not take this name.
        return tool


def _json_fault(name: str, text: str) -> str:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        if rest := brief(text[error.pos :], 20):
            return tr(
                "The edit to {name} is not a valid JSON object: it goes wrong at “{rest}”.",
                name=name,
                rest=rest,
            )
        return tr("The edit to {name} is not a valid JSON object: it ends too soon.", name=name)
    except (ValueError, RecursionError):
        pass
    return tr("The edit to {name} is not a valid JSON object.", name=name)
