"""Refusing what Kimi refuses, in Kimi's words. Dropped reasoning is refused too."""

from collections.abc import Iterator
from typing import Any

from ..core import pairing
from ..core.messages import Json, text_of
from ..core.request import CHOICES
from ..service.models import PRICES
from ..tools.subset import RESERVED_PROPERTIES
from ..tools.tool import NAME_PATTERN

_FIXED = {"temperature": 1, "top_p": 0.95, "n": 1, "presence_penalty": 0, "frequency_penalty": 0}


class Refused(Exception):
    def __init__(self, message: str, status: int = 400, kind: str = "invalid_request_error"):
        super().__init__(message)
        self.status, self.kind = status, kind


def offered_functions(request: Json) -> list[Json]:
    holders = [request, *request["messages"]]
    return [tool["function"] for holder in holders for tool in holder.get("tools") or []]


def check(request: Json) -> None:
    try:
        _check_options(request)
        _check_messages(request["messages"])
        _check_tools(request)
    except (LookupError, TypeError, AttributeError) as error:
        detail = (
            f"{error} is missing" if isinstance(error, KeyError) else "a field has the wrong type"
        )
        raise Refused(f"Invalid request: {detail}") from None


def _check_options(request: Json) -> None:
    if request["model"] not in PRICES:
        message = f"Not found the model {request['model']} or Permission denied"
        raise Refused(message, 404, "resource_not_found_error")
    for name, fixed in _FIXED.items():
        if request.get(name) not in (None, fixed):
            raise Refused(f"invalid {name}: only {fixed} is allowed for this model")


def _check_messages(messages: list[Json]) -> None:
    if not messages:
        raise Refused("Invalid request: messages must not be empty")
    fault = pairing.first_fault(messages)
    for index, message in enumerate(messages[: fault.index] if fault else messages):
        _check_message(index, message)
    match fault:
        case pairing.Orphan():
            raise Refused("Invalid request: tool_call_id  is not found")
        case pairing.Unanswered(ids=ids):
            raise Refused(
                "Invalid request: an assistant message with 'tool_calls' must be followed by tool "
                "messages responding to each 'tool_call_id'. The following tool_call_ids did not "
                f"have response messages: {', '.join(ids)}"
            )
    for index, message in enumerate(messages):
        if message["role"] == "assistant" and message.get("reasoning_content") is None:
            kind = "assistant tool call" if message.get("tool_calls") else "assistant"
            raise Refused(
                f"thinking is enabled but reasoning_content is missing in {kind} message "
                f"at index {index}"
            )


def _check_message(index: int, message: Json) -> None:
    role = message["role"]
    if not isinstance(message.get("content"), str | list | None):
        raise Refused(f"Invalid request: the content of message {index} must be a string")
    if role not in ("system", "user", "assistant", "tool"):
        raise Refused(f"Invalid request: unknown role '{role}'")
    filled = text_of(message) or message.get("tool_calls") or message.get("tools")
    if not filled and role != "tool":
        raise Refused(
            f"Invalid request: the message at position {index} with role '{role}' must not be empty"
        )


def _check_tools(request: Json) -> None:
    names: set[str] = set()
    for function in offered_functions(request):
        name = function["name"]
        if not NAME_PATTERN.fullmatch(name):
            raise Refused(f"Invalid request: function name is invalid: {name}")
        if name in names:
            raise Refused(f"Invalid request: function name {name} is duplicated")
        names.add(name)
        parameters = function.get("parameters") or {}
        faults = list(schema_faults(parameters))
        if parameters.get("type") != "object":
            faults.append('type must be "object"')
        if faults:
            raise Refused(
                "Invalid request: tools.function.parameters is not a valid moonshot flavored "
                f"json schema, details: {faults[0]}"
            )
    choice = request.get("tool_choice") or "auto"
    if isinstance(choice, dict):
        raise Refused("tool_choice 'specified' is incompatible with thinking enabled")
    if choice not in CHOICES:
        raise Refused(f"Invalid request: tool_choice must be one of {', '.join(CHOICES)}")
    if choice == "required" and not names:
        raise Refused("Invalid request: tool_choice 'required' needs at least one tool")


def schema_faults(schema: Any) -> Iterator[str]:
    if not isinstance(schema, dict):
        yield "a schema must be an object"
        return
    kinds = schema.get("type", [])
    for kind in [kinds] if isinstance(kinds, str) else kinds:
        if kind not in ("string", "number", "integer", "boolean", "array", "object", "null"):
            yield f"'{kind}' is not a JSON Schema type"
    if "enum" in schema and not kinds:
        yield "an enum needs a type"
    if kinds and "anyOf" in schema:
        yield "type cannot stand beside anyOf"
    if schema.get("$ref", "").startswith("#/definitions/"):
        yield "references must start with #/$defs/"
    properties = schema.get("properties", {})
    for name in properties.keys() & RESERVED_PROPERTIES:
        yield f"a property cannot be named '{name}'"
    children = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", [])]
    if "items" in schema:
        children.append(schema["items"])
    for child in children:
        yield from schema_faults(child)
