"""Every message for a user, in Chinese. The source holds the English, which is the key."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "zh")


@cache
def chinese() -> dict[str, str]:
    messages: dict[str, str] = {}
    for file in sorted((Path(__file__).parent / "zh").glob("*.toml")):
        messages |= tomllib.loads(file.read_text("utf-8"))
    return messages


@dataclass(frozen=True)
class Speaker:
    """`say("No tool {name}.", name=…)`, in one language."""

    language: str

    def __call__(self, english: str, /, **values: object) -> str:
        text = chinese()[english] if self.language == "zh" else english
        return text.format(**values) if values else text


chosen_language: Callable[[], str] = lambda: "en"  # noqa: E731


def follow(language: Callable[[], str]) -> None:
    """A higher layer knows whose setting counts."""
    global chosen_language
    chosen_language = language


def tr(english: str, /, **values: object) -> str:
    """A message in the language of the `language` setting."""
    return Speaker(chosen_language())(english, **values)
