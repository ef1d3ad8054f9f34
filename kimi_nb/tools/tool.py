"""A function, as the model sees it and as it is called."""

import inspect
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from ..core.repair import is_json, meant_arguments, unquoted, without_conflicts
from ..core.request import CHOICES
from ..core.rounds import Call
from ..core.text import SECRET_REMOVED, brief, lost_a_secret
from ..system.secrets import admit_json, note_attributes
from . import approval, search, signature

NAME_PATTERN = re.compile(r"[a-zA-Z_][a-zA-Z0-9_-]{0,127}")


@dataclass(eq=False)
class Tool:
    name: str
    description: str
    parameters: Json
    function: Callable[..., Any]
    bind: Callable[[str], Callable[[], Any]]  # Validates JSON arguments, or raises ValueError.
    parallel: bool = False
    confirm: bool | None = None  # None: as the function needs.
    deferred: bool = False
    reads_only: bool = False  # It overlaps others, unless its round has a call that runs in order.
    is_outside: bool = False  # Someone else writes its description and its results.
    # For a tool that decides call by call: why this one needs approval, or "" if it does not.
    objection: Callable[[Call], str] = lambda call: ""

    @property
    def needs_approval(self) -> bool:
        return approval.is_required(self.function) if self.confirm is None else self.confirm

    def bind_as_meant(self, arguments: str) -> Callable[[], Any]:
        """As `bind`, but past the slips whose meaning is certain."""
        arguments = meant_arguments(arguments.strip())
        if not is_json(arguments):
            return self.bind(arguments)
        value = json.loads(arguments, object_pairs_hook=without_conflicts)
        if self.lost_a_secret and isinstance(value, dict):  # The model may copy the default.
            value = {name: item for name, item in value.items() if item != SECRET_REMOVED}
            arguments = json.dumps(value)
        try:
            return self.bind(arguments)
        except ValueError:
            parsed = unquoted(value, self.parameters, self.parameters.get("$defs", {}))
            return self.bind(json.dumps(parsed))

    @cached_property
    def declaration(self) -> Json:
        function = {
            "name": self.name,
            "description": self.description,
            "parameters": self.parameters,
        }
        return {"type": "function", "function": admit_json(function) | {"name": self.name}}

    @cached_property
    def lost_a_secret(self) -> bool:
        return lost_a_secret(str(self.declaration))

    @cached_property
    def keywords(self) -> dict[str, int]:
        return search.weighted_keywords(self.declaration["function"])


def is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def make_tool(
    function: Callable[..., Any],
    *,
    name: str | None = None,
    description: str | None = None,
    schema: Json | None = None,
    parallel: bool | None = None,
    confirm: bool | None = None,
    deferred: bool = False,
) -> Tool:
    if not callable(function):
        raise KimiError(tr("A tool must be a function. Give options by name: tool(name=…)."))
    if schema is not None and not isinstance(schema, dict):
        raise KimiError(tr("schema= takes a dict that holds a JSON Schema."))
    declared = schema.get("function", schema) if schema else {}
    if "parameters" in declared:  # A whole declaration, not only its parameters.
        schema = declared["parameters"]
        name, description = name or declared.get("name"), description or declared.get("description")
    original = function.func if isinstance(function, partial) else function
    name = name or str(getattr(original, "__name__", type(original).__name__))
    if not NAME_PATTERN.fullmatch(name) or name in (*CHOICES, search.NAME):
        raise KimiError(
            tr(
                "{name!r} cannot be a tool's name. Choose one of up to 128 English letters, "
                'digits, _ and -, as in kimi_nb.tool(name="get_weather").',
                name=brief(name),
            )
        )
    note_attributes(getattr(original, "__self__", None))
    summary, notes = signature.read_docstring(original)
    if schema is None:
        parameters, bind = signature.from_signature(function, name, notes)
    else:
        parameters, bind = signature.from_schema(function, name, schema)
    if parallel is None:
        parallel = is_async(function) or getattr(function, "kimi_parallel", False) is True
    if confirm:
        approval.require(function)
    return Tool(
        name, description or summary, parameters, function, bind, parallel, confirm, deferred
    )
