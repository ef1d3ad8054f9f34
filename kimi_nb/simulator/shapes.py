"""The types that the fields of a request must have. Unknown fields pass."""

from collections.abc import Iterator
from typing import Any

from ..core.messages import Json
from ..core.repair import JSON_TYPES
from ..core.request import CHOICES

# A shape is a type; a set of the words allowed; [shape] for an array; a tuple of alternatives;
# or a dict of fields, in which "?" marks one that may be null or left out.
_FUNCTION = {"name": str, "description?": str, "parameters": dict, "strict?": bool}
_TOOL = {"type": {"function"}, "function": _FUNCTION}
_CALL = {"id": str, "type?": {"function"}, "function": {"name": str, "arguments": str}}
_MEDIA = (str, {"url": str})
_PART = {
    "type": {"text", "image_url", "video_url"},
    "text?": str,
    "image_url?": _MEDIA,
    "video_url?": _MEDIA,
}
_MESSAGE = {
    "role": {"system", "user", "assistant", "tool"},
    "content?": (str, [_PART]),
    "reasoning_content?": str,
    "name?": str,
    "partial?": bool,
    "tool_calls?": [_CALL],
    "tool_call_id?": str,
    "tools?": [_TOOL],
}
_NUMBER = (int, float)
_REQUEST = {
    "model": str,
    "messages": [_MESSAGE],
    "tools?": [_TOOL],
    "tool_choice?": (set(CHOICES), dict),
    "response_format?": {
        "type": {"text", "json_object", "json_schema"},
        "json_schema?": {"name": str, "schema": dict, "strict?": bool},
    },
    "thinking?": {"type?": {"enabled", "disabled"}, "effort?": str, "keep?": str},
    "reasoning_effort?": str,
    "max_completion_tokens?": int,
    "max_tokens?": int,
    "temperature?": _NUMBER,
    "top_p?": _NUMBER,
    "presence_penalty?": _NUMBER,
    "frequency_penalty?": _NUMBER,
    "n?": int,
    "stop?": (str, [str]),
    "stream?": bool,
    "stream_options?": {"include_usage?": bool},
    "prompt_cache_key?": str,
}


def shape_fault(request: Json, shape: Json = _REQUEST) -> str | None:
    return next(_faults(request, shape, ""), None)


def _faults(value: Any, shape: Any, path: str) -> Iterator[str]:
    options = {_type_of(each): each for each in (shape if isinstance(shape, tuple) else [shape])}
    match options.get(type(value)):
        case None:
            names = [JSON_TYPES[kind] for kind in options]
            wanted = " or ".join(f"{'an' if name[0] in 'aio' else 'a'} {name}" for name in names)
            yield f"{path} has the wrong type: it must be {wanted}"
        case set(words) if value not in words:
            yield f"{path} must be one of: {', '.join(sorted(words))}"
        case [item_shape]:
            for index, item in enumerate(value):
                yield from _faults(item, item_shape, f"{path}[{index}]")
        case dict(fields):
            for marked, field_shape in fields.items():
                name = marked.removesuffix("?")
                place = f"{path}.{name}" if path else name
                if value.get(name) is not None:
                    yield from _faults(value[name], field_shape, place)
                elif name == marked:
                    yield f"{place} is missing"


def _type_of(shape: Any) -> type:
    if isinstance(shape, type):
        return shape
    return str if isinstance(shape, set) else type(shape)
