"""The tools that a conversation may call."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar, overload

from ..core.errors import KimiError
from ..core.text import brief, suggestion
from ..core.turn import Call, Json
from . import search

F = TypeVar("F", bound=Callable[..., Any])
NAME_PATTERN = re.compile(r"[a-zA-Z_][a-zA-Z0-9_-]{0,127}")
CHOICES = ("auto", "none", "required")


@dataclass(eq=False)
class Tool:
    name: str
    description: str
    parameters: Json
    function: Callable[..., Any]
    bind: Callable[[str], Callable[[], Any]]  # Validates JSON arguments, or raises ValueError.
    parallel: bool = False
    confirm: bool = False
    deferred: bool = False

    @cached_property
    def declaration(self) -> Json:
        function = {
            "name": self.name,
            "description": self.description,
            "parameters": self.parameters,
        }
        return {"type": "function", "function": function}

    @cached_property
    def keywords(self) -> dict[str, int]:
        return search.weighted_keywords(self.declaration["function"])


def make_tool(
    function: Callable[..., Any],
    *,
    name: str | None = None,
    description: str | None = None,
    schema: Json | None = None,
    parallel: bool | None = None,
    confirm: bool = False,
    deferred: bool = False,
) -> Tool:
    from . import signature

    if not callable(function):
        raise KimiError("A tool must be a function. Give options by name: tool(name=…).")
    if schema is not None and not isinstance(schema, dict):
        raise KimiError("schema= takes a dict that holds a JSON Schema.")
    declared = schema.get("function", schema) if schema else {}
    if "parameters" in declared:  # A whole declaration, not only its parameters.
        schema = declared["parameters"]
        name, description = name or declared.get("name"), description or declared.get("description")
    original = function.func if isinstance(function, partial) else function
    name = name or str(getattr(original, "__name__", type(original).__name__))
    if not NAME_PATTERN.fullmatch(name) or name in (*CHOICES, search.NAME):
        raise KimiError(
            f"{brief(name)!r} cannot be a tool's name. Choose one of up to 128 English letters, "
            'digits, _ and -, as in kimi_nb.tool(name="get_weather").'
        )
    summary, notes = signature.read_docstring(original)
    if schema is None:
        parameters, bind = signature.from_signature(function, name, notes)
    else:
        parameters, bind = signature.from_schema(function, name, schema)
    if parallel is None:
        parallel = getattr(function, "kimi_parallel", False) is True
    parallel = parallel or inspect.iscoroutinefunction(function)
    return Tool(
        name, description or summary, parameters, function, bind, parallel, confirm, deferred
    )


class Registry(dict[str, Tool]):
    """By name, in order of first registration, so that redefinition keeps the request's order."""

    @classmethod
    def of(cls, functions: Iterable[Callable[..., Any]]) -> "Registry":
        """A function that is registered keeps its options: `confirm` must not get lost."""
        tools: list[Tool] = []
        for function in functions:
            registered = [tool for tool in shared.values() if tool.function == function]
            tools += registered or [make_tool(function)]
        return cls({tool.name: tool for tool in tools})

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

    def runnable(self, name: str) -> Tool | None:
        if name == search.NAME and any(tool.deferred for tool in self.values()):
            return self._searcher
        return self.get(name)

    def guarded(self, calls: list[Call]) -> list[str]:
        """The names among `calls` that need approval."""
        return list(dict.fromkeys(c.name for c in calls if c.name in self and self[c.name].confirm))

    def check_choice(self, choice: str) -> None:
        if choice == "required" and not self:
            raise KimiError("No tool can be required yet. Register one with @kimi_nb.tool.")
        if choice not in CHOICES and choice not in self:
            raise KimiError(
                f"The tool choice {brief(choice)} is not auto, none, required or a registered tool."
                + (suggestion(choice, [*CHOICES, *self]) or " %kimi tools lists them.")
            )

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


shared = Registry()


@overload
def tool(function: F, /, **options: Any) -> F: ...
@overload
def tool(**options: Any) -> Callable[[F], F]: ...
def tool(function: F | None = None, /, **options: Any) -> Any:
    """Let the model call a function, described by its type hints and docstring.

    Args:
        parallel: Run beside other calls, in a thread. Async functions always do.
        confirm: Pause for approval before every call.
        deferred: Send the definition only once the model has searched for it.
        name: The name that the model sees. An earlier tool of that name is replaced.
        description: Used instead of the docstring.
        schema: A hand-written JSON Schema, used instead of the type hints.
    """
    known = list(inspect.signature(make_tool).parameters)[1:]
    for option in options.keys() - known:
        raise KimiError(f"kimi_nb.tool has no option {option}. It has {', '.join(known)}.")
    if function is None:
        return partial(tool, **options)
    made = make_tool(function, **options)
    shared[made.name] = made
    return function


def remove_tool(name: str) -> None:
    if shared.pop(name, None) is None:
        hint = suggestion(name, shared) or " %kimi tools lists them."
        raise KimiError(f"There is no tool {brief(str(name))}.{hint}")
