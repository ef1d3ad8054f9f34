"""Context sizes, prices and token estimates."""

from ..core.settings import PRICE_FIELDS, settings
from ..core.turn import Usage

PRICES_DATED = "October 2026"
CONTEXT_TOKENS = 1_048_576
# USD per million tokens: input, cached input, output.
PRICES = {
    "kimi-k3.1-pro": (2.0, 0.2, 10.0),
    "kimi-k3.1-pro-highspeed": (4.0, 0.2, 20.0),
    "kimi-k3": (3.0, 0.3, 15.0),
}


def cost(model: str, usage: Usage) -> float | None:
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
