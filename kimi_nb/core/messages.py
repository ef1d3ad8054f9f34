"""Messages as the API has them: plain dicts."""

from typing import Any

Json = dict[str, Any]


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def text_of(message: Json, key: str = "content") -> str:
    content = message.get(key) or ""
    if isinstance(content, list):
        return "\n\n".join(part.get("text", "[image]") for part in content)
    return str(content)


def prompt_of(message: Json) -> str:
    """The last part of a user's message: attachments come before it."""
    content = message.get("content")
    return text_of({"content": content[-1:] if isinstance(content, list) else content})


def reasoning_of(message: Json) -> str:
    """Of a message or a delta. Hosts have three names for it, and some send it under two."""
    if text := text_of(message, "reasoning_content"):
        return text
    if isinstance(plain := message.get("reasoning"), str) and plain:
        return plain
    details = message.get("reasoning_details")
    blocks = [each for each in details if isinstance(each, dict)] if type(details) is list else []
    return "".join(str(block.get("text") or block.get("summary") or "") for block in blocks)


def without_name(message: Json) -> Json:
    """Some hosts need the tool's name on its result, and a few refuse it."""
    if message.get("role") != "tool" or "name" not in message:
        return message
    return {key: value for key, value in message.items() if key != "name"}
