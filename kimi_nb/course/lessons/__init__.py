"""The checks of the course's own lessons. Importing them registers them."""

from . import (
    agent,
    describing,
    first_question,
    loops,
    many_tools,
    messages,
    real_weather,
    safety,
    two_cities,
)

__all__ = [
    "agent",
    "describing",
    "first_question",
    "loops",
    "many_tools",
    "messages",
    "real_weather",
    "safety",
    "two_cities",
]
