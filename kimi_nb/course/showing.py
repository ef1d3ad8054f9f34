"""Inputs and results, as a hint quotes them."""

from openai import BaseModel
from openai.types.chat import ChatCompletion, ChatCompletionMessage

_LIMIT = 600


def show(value: object) -> str:
    """A bounded repr. Of the SDK's objects, only the part that an exercise is about."""
    match value:
        case ChatCompletion(usage=usage) if usage:
            text = f"ChatCompletion(usage={usage.to_dict()}, …)"
        case ChatCompletionMessage():
            text = f"ChatCompletionMessage({_fields(value, 'content', 'tool_calls')})"
        case BaseModel():
            text = f"{type(value).__name__}({_fields(value, *value.to_dict())})"
        case _:
            text = repr(value)
    return text if len(text) <= _LIMIT else text[: _LIMIT - 1] + "…"


def _fields(model: BaseModel, *names: str) -> str:
    values = model.to_dict()
    return ", ".join(f"{name}={values.get(name)!r}" for name in names)
