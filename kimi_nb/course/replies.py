"""The model's side of a check, made without the simulator's rules."""

import json
from typing import Any
from zlib import crc32

from openai.types.chat import ChatCompletionMessage

from ..api.default import client
from ..core.messages import Json
from ..core.settings import Settings

MODEL = str(Settings.model.default_value)


def complete(prompt: str, **options: Any) -> Any:
    messages: Any = [{"role": "user", "content": prompt}]
    return client().chat.completions.create(model=MODEL, messages=messages, **options)


def reply(content: str = "", *calls: Json) -> Json:
    thought = f"Thought {_mark(content, calls)}."
    message: Json = {"role": "assistant", "content": content, "reasoning_content": thought}
    return message | {"tool_calls": list(calls)} if calls else message


def tool_call(name: str, arguments: Json, number: int = 0) -> Json:
    """With an id that cannot be guessed. Odd numbers get JSON as another model might space it."""
    if number % 2:
        text = json.dumps(arguments, separators=(",", ":"))
    else:
        text = json.dumps(arguments, ensure_ascii=False)
    return {
        "id": f"{name}_{number}_{_mark(text, number)}",
        "type": "function",
        "function": {"name": name, "arguments": text},
    }


def as_sdk(message: Json) -> Any:
    return ChatCompletionMessage.model_validate(message)


def _mark(*parts: object) -> str:
    return f"{crc32(repr(parts).encode()):08x}"[:4]
