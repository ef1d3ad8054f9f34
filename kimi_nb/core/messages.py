"""Messages as the API has them: plain dicts."""

from typing import Any

Json = dict[str, Any]


def text_of(message: Json, key: str = "content") -> str:
    content = message.get(key) or ""
    if isinstance(content, list):
        return "\n\n".join(part.get("text", "[image]") for part in content)
    return str(content)


def prompt_of(message: Json) -> str:
    """The last part of a user's message: attachments come before it."""
    content = message.get("content")
    return text_of({"content": content[-1:] if isinstance(content, list) else content})
