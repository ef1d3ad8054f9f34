"""The simulator's stand-in for a summary: the questions that were asked."""

import re

from ..catalogue import LANGUAGES, Speaker, later
from ..core.messages import Json, text_of
from ..core.summaries import SUMMARY_INSTRUCTIONS
from ..core.text import brief, language_of

MAX_QUESTIONS = 20
_QUESTION_CHARS = 100
_LEFT_OUT = "…"
_HEADING = later("I cannot really summarise, so this only lists the questions that were asked:")
_ENTRY = re.compile(r"(?m)^(User|Assistant|Attached|Call|Result|Earlier summary): ")


def asks_for_summary(request: Json) -> bool:
    first = request["messages"][0]
    return first["role"] == "system" and text_of(first) == SUMMARY_INSTRUCTIONS


def summary_of(transcript: str) -> tuple[Speaker, str]:
    _, *pieces = _ENTRY.split(transcript)
    questions: list[str] = []
    for kind, text in zip(pieces[::2], pieces[1::2], strict=True):
        if kind == "User":
            questions.append(brief(text, _QUESTION_CHARS))
        elif kind == "Earlier summary":
            questions += _listed_in(text)
    say = language_of(" ".join(reversed(questions)))
    if len(questions) > MAX_QUESTIONS:
        questions = [_LEFT_OUT, *questions[-MAX_QUESTIONS:]]
    lines = [f"- {question}" for question in questions or [_LEFT_OUT]]
    return say, "\n".join([say(_HEADING), "", *lines])


def _listed_in(summary: str) -> list[str]:
    """The list in a real model's summary is not one of questions."""
    if not any(Speaker(language)(_HEADING) in summary for language in LANGUAGES):
        return [_LEFT_OUT]
    return [brief(item, _QUESTION_CHARS) for item in re.findall(r"(?m)^ *- (.+)", summary)]
