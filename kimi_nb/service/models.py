"""Context sizes, prices and token estimates."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic_core import to_json

from ..catalogue import later
from ..core.messages import Json, text_of
from ..core.settings import PRICE_FIELDS, Settings
from ..core.turn import Usage

PRICES_DATED = later("October 2026")
CONTEXT_TOKENS = 1_048_576
_IMAGE_TOKENS = 1000
# USD per million tokens: input, cached input, output.
PRICES = {
    "kimi-k3.1-pro": (2.0, 0.2, 10.0),
    "kimi-k3.1-pro-highspeed": (4.0, 0.2, 20.0),
    "kimi-k3": (3.0, 0.3, 15.0),
}


def cost(model: str, usage: Usage, settings: Settings) -> float | None:
    """In USD, or None for a model with no known price."""
    own = settings.prices.get(model)
    price = [own[name] for name in PRICE_FIELDS] if own else PRICES.get(model)
    if price is None:
        return None
    counts = (usage.input - usage.cached, usage.cached, usage.output)
    return sum(count * rate for count, rate in zip(counts, price, strict=True)) / 1e6


def context_share(model: str, usage: Usage) -> float | None:
    return (usage.input + usage.output) / CONTEXT_TOKENS if model in PRICES else None


def estimate_tokens(text: str) -> int:
    """Four bytes a token is roughly right for both English and Chinese."""
    return -(-len(text.encode()) // 4)


@dataclass(frozen=True)
class PromptPart:
    text: str
    tokens: int


def prompt_parts(request: Json) -> Iterator[PromptPart]:
    """What the model reads, in order: the tools, then each message."""
    for part in [{"tools": request.get("tools")}, *request["messages"]]:
        text = to_json([text_of(part), text_of(part, "reasoning_content")]).decode()
        for key in ("tools", "tool_calls"):
            text += to_json(part[key], exclude_none=True).decode() if part.get(key) else ""
        content = part.get("content")
        images = sum("image_url" in p for p in content) if isinstance(content, list) else 0
        yield PromptPart(text, estimate_tokens(text) + images * _IMAGE_TOKENS)
