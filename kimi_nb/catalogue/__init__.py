"""Every message for a user, in Chinese. The source holds the English, which is the key.

In a message, `{count:s}` is the plural's s unless `count` is 1. What follows `##` is not shown:
it tells apart two uses of one English text.
"""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

LANGUAGES = ("en", "zh")
_OF_AN_ANSWER = ("cards", "simulator")  # Searched first, so that an answer parses no other file.


@cache
def _files() -> list[Path]:
    files = sorted((Path(__file__).parent / "zh").glob("*.toml"))
    return sorted(files, key=lambda file: file.stem not in _OF_AN_ANSWER)


@cache
def _messages_in(file: Path) -> dict[str, str]:
    return tomllib.loads(file.read_text("utf-8"))


def _chinese(english: str) -> str | None:
    return next((held[english] for held in map(_messages_in, _files()) if english in held), None)


class _Plurals(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "s":
            return "" if value == 1 else "s"
        return format(value, format_spec)


@dataclass(frozen=True)
class Speaker:
    """`say("No tool {name}.", name=…)`, in one language."""

    language: str

    def __call__(self, english: str, /, **values: object) -> str:
        text = _chinese(english) if self.language == "zh" else None
        if text is None:  # Also for text that is not ours, such as the system's.
            text = english.partition("##")[0]
        return _Plurals().vformat(text, (), values) if values else text


ENGLISH = Speaker("en")
_chosen_language: Callable[[], str] = lambda: "en"  # noqa: E731


def follow(language: Callable[[], str]) -> None:
    """A higher layer knows whose setting counts."""
    global _chosen_language
    _chosen_language = language


def chosen_speaker() -> Speaker:
    """That of the `language` setting."""
    return Speaker(_chosen_language())


def tr(english: str, /, **values: object) -> str:
    """A message in the language of the `language` setting."""
    return chosen_speaker()(english, **values)


def later(english: str) -> str:
    """Marks a message in a table. Its user gives it to `tr` or a `Speaker` when it is needed."""
    return english
