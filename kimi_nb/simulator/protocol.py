"""Refusing what Kimi refuses, in Kimi's words. Dropped reasoning is refused too."""

from ..core import pairing
from ..core.messages import Json, text_of
from ..service.models import PRICES
from ..tools.schema_rules import schema_fault
from ..tools.tool import NAME_PATTERN
from .shapes import shape_fault

_FIXED = {"temperature": 1, "top_p": 0.95, "n": 1, "presence_penalty": 0, "frequency_penalty": 0}
_FIXED_WITHOUT_THINKING = _FIXED | {"temperature": 0.6}
_LABELS = ("(Simulated)", "（模拟）")


class Refused(Exception):
    def __init__(self, message: str, status: int = 400, kind: str = "invalid_request_error"):
        super().__init__(message)
        self.status, self.kind = status, kind


def offered_functions(request: Json) -> list[Json]:
    holders = [request, *request["messages"]]
    return [tool["function"] for holder in holders for tool in holder.get("tools") or []]


def check(request: Json) -> None:
    if fault := shape_fault(request):
        raise Refused(f"Invalid request: {fault}")
    _check_options(request)
    _check_messages(request["messages"])
    _check_tools(request)
    _check_response_format(request.get("response_format") or {})


def _check_options(request: Json) -> None:
    if request["model"] not in PRICES:
        message = f"Not found the model {request['model']} or Permission denied"
        raise Refused(message, 404, "resource_not_found_error")
    thinks = (request.get("thinking") or {}).get("type") != "disabled"
    for name, fixed in (_FIXED if thinks else _FIXED_WITHOUT_THINKING).items():
        if request.get(name) not in (None, fixed):
            raise Refused(f"invalid {name}: only {fixed} is allowed for this model")
    for name in ("max_completion_tokens", "max_tokens"):
        if (request.get(name) or 0) < 0:
            raise Refused(f"Invalid request: {name} must not be negative")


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
        # An example that the user wrote never had any reasoning to lose.
        is_ours = message.get("tool_calls") or text_of(message).startswith(_LABELS)
        if message["role"] == "assistant" and is_ours and message.get("reasoning_content") is None:
            kind = "assistant tool call" if message.get("tool_calls") else "assistant"
            raise Refused(
                f"thinking is enabled but reasoning_content is missing in {kind} message "
                f"at index {index}"
            )


def _check_message(index: int, message: Json) -> None:
    role, content = message["role"], message.get("content")
    subject = f"Invalid request: the message at position {index} with role '{role}'"
    for part in content if isinstance(content, list) else []:
        if fault := _part_fault(part):
            raise Refused(f"{subject} {fault}")
    if message.get("tools") and role != "system":
        raise Refused(f"{subject} cannot declare tools: only a system message can")
    if message.get("tools") and text_of(message):
        raise Refused(f"{subject} cannot have both content and tools")
    filled = text_of(message) or message.get("tool_calls") or message.get("tools")
    if not filled and role != "tool":
        raise Refused(f"{subject} must not be empty")


def _part_fault(part: Json) -> str | None:
    kind = part["type"]
    held = part.get(kind)
    if held is None or part.get("text", "") is None:
        return f"has a part whose {kind if held is None else 'text'} is missing"
    url = held["url"] if isinstance(held, dict) else held
    if kind != "text" and (
        not url.startswith(("data:", "ms://")) or url.startswith("data:image/svg")
    ):
        return f"has an unsupported {kind}: send a base64 data URL, and no SVG"
    return None


def _check_tools(request: Json) -> None:
    names: set[str] = set()
    for function in offered_functions(request):
        name = function["name"]
        if not NAME_PATTERN.fullmatch(name):
            raise Refused(f"Invalid request: function name is invalid: {name}")
        if name in names:
            raise Refused(f"Invalid request: function name {name} is duplicated")
        names.add(name)
        if function["parameters"].get("type") != "object":
            raise _bad_schema("tools.function.parameters", 'type must be "object"')
        if fault := schema_fault(function["parameters"]):
            raise _bad_schema("tools.function.parameters", fault)
    choice = request.get("tool_choice")
    if isinstance(choice, dict):
        raise Refused("tool_choice 'specified' is incompatible with thinking enabled")
    if choice == "required" and not names:
        raise Refused("Invalid request: tool_choice 'required' needs at least one tool")


def _check_response_format(response_format: Json) -> None:
    if response_format.get("type") != "json_schema":
        return
    if not response_format.get("json_schema"):
        raise Refused("Invalid request: response_format.json_schema is missing")
    if fault := schema_fault(response_format["json_schema"]["schema"]):
        raise _bad_schema("response_format.json_schema.schema", fault)


def _bad_schema(field: str, fault: str) -> Refused:
    return Refused(
        f"Invalid request: {field} is not a valid moonshot flavored json schema, details: <{fault}>"
    )
