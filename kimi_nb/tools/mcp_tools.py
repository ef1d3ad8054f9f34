"""What an MCP server lists and returns, in the form that Kimi takes."""

import json
import re
from base64 import b64decode
from collections.abc import Sequence
from typing import Any

from ..attach import images
from ..core.errors import KimiError
from ..core.repair import is_json
from ..core.request import CHOICES
from . import search
from .results import Pictures, Result

_NAME_CHARS = 128


def local_names(remote: Sequence[str]) -> dict[str, str]:
    """MCP allows more in a name than Kimi does. One that needs no change keeps it."""
    legal = {
        name: re.sub(r"[^A-Za-z0-9_-]|^(?=[\d-]|$)", "_", name)[:_NAME_CHARS] for name in remote
    }
    names, taken = {}, {*CHOICES, search.NAME}
    for name in sorted(legal, key=lambda name: (legal[name] != name, name)):
        local, number = legal[name], 1
        while local in taken:
            number += 1
            local = f"{legal[name][: _NAME_CHARS - 6]}_{number}"
        names[name] = local
        taken.add(local)
    return names


def value_of(result: Any) -> Any:
    """Raises RuntimeError for one that the server marks as an error."""
    pictures = Pictures()
    texts = [_text(part, pictures) for part in result.content]
    structured = result.structured_content
    if structured is not None and not texts and not result.is_error:
        return structured
    if structured is not None and not _repeats(structured, texts):
        texts.append(json.dumps(structured, ensure_ascii=False, separators=(",", ":")))
    if result.is_error:
        raise RuntimeError("\n".join(texts))
    return Result("\n".join(texts), images=pictures.parts) if texts else None


def _repeats(structured: Any, texts: list[str]) -> bool:
    """Servers give it as text too. Python's wrap a plain value as {"result": …}."""
    is_wrapped = isinstance(structured, dict) and list(structured) == ["result"]
    meant = [structured, structured["result"]] if is_wrapped else [structured]
    parsed = [json.loads(text) if is_json(text) else text for text in texts]
    return any(form in meant for form in [texts, parsed, *texts, *parsed])


def _text(part: Any, pictures: Pictures) -> str:
    if part.type == "text":
        return str(part.text)
    if part.type == "resource_link":
        facts = (part.title or part.name, part.mime_type, part.description)
        return f"[A link to {part.uri}: {'; '.join(filter(None, facts))}]"
    if part.type == "image":
        return _picture(part.data, pictures)
    if part.type != "resource":
        return f"[{part.mime_type or part.type}, left out]"
    resource = part.resource
    if hasattr(resource, "text"):
        return f"[The text of {resource.uri}]\n{resource.text}"
    if (resource.mime_type or "").startswith("image/"):
        return f"{resource.uri}: {_picture(resource.blob, pictures)}"
    return f"[{resource.uri} ({resource.mime_type or 'binary'}), left out]"


def _picture(encoded: str, pictures: Pictures) -> str:
    try:
        return pictures.add(images.from_bytes("image", b64decode(encoded), "It"))
    except (KimiError, ValueError) as error:
        return f"[An image, left out. {error}]"
