"""What understanding a prompt gives: a plan, or what was unclear."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...core.messages import Json
from ...core.text import brief
from ..reading.words import Word

Reason = Literal[
    "words",  # Some that could matter are not accounted for.
    "several",  # It could be read in more than one way.
    "number",  # Its separator could mean several things.
    "missing",  # A required parameter has no value.
    "story",  # A place is named only in passing.
    "region",  # The tool takes a city.
    "day",  # The tool does not offer it.
    "direction",  # The tool converts the other way.
    "no weather tool",
]


class Unclear(Exception):
    def __init__(self, reason: Reason, *parts: Word | str, tool: str = "") -> None:
        super().__init__(reason)
        self.reason, self.tool = reason, tool
        self.parts = parts


def quoted(parts: Sequence[Word | str], text: str) -> str:
    """As Markdown code. Words that stand side by side in `text` are one phrase."""
    phrases: list[str] = []
    start = end = 0
    for part in parts:
        if isinstance(part, str):
            phrases.append(part)
        elif phrases and end and end <= part.start and not text[end : part.start].strip():
            phrases[-1], end = text[start : part.end], part.end
        else:
            phrases.append(part.text)
            start, end = part.start, part.end
    shown = [brief(phrase.replace("`", "'"), 80) for phrase in dict.fromkeys(phrases)]
    return ", ".join(f"`{phrase}`" for phrase in shown[:4])


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Json
    is_recalled: bool = False  # An earlier turn's result will do, if there is one.
    temperature_as: str = ""  # The parameter that takes each temperature of the forecasts.
    forecast_as: str = ""  # The parameter that takes the forecasts, in words.

    @property
    def waits(self) -> bool:
        return bool(self.temperature_as or self.forecast_as)


@dataclass
class Subject:
    """What a follow-up may lean on."""

    tools: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    earlier_places: list[str] = field(default_factory=list)
    home: str = ""  # Where the user said that they are.
    hometown: str = ""
    days: list[Word] = field(default_factory=list)
    aspects: set[str] = field(default_factory=set)  # Of the weather, such as "rain".
    values: dict[str, Json] = field(default_factory=dict)  # By tool, then by parameter.
    measures: list[Word] = field(default_factory=list)  # Stated, and not yet asked about.
    is_waiting: bool = False  # For a value that the simulator asked for.


@dataclass(frozen=True)
class Plan:
    calls: list[Call]
    aspects: frozenset[str] = frozenset()
    compares: bool = False
    passed_over: str = ""  # Words that are unknown, but where they could change no call.
    unread: str = ""  # Statements beside the question that hold unknown words.
    asks_room: bool = False
    rivals: tuple[Word, ...] = ()  # A measure to convert, and one to compare it with.
    hour: str = ""  # A time on the clock that was asked about.
    asks_hours: bool = False  # About a part of the day.
    is_day_unsure: bool = False  # A day was named, and the tool does not say which it gives.
