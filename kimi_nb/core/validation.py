"""What a validator found, in a line."""

from collections.abc import Sequence

from pydantic_core import ValidationError

from .text import brief

MAX_PROBLEMS = 5


def problems(error: ValidationError) -> str:
    found = error.errors()[:MAX_PROBLEMS]
    return "; ".join(problem_at(problem["loc"], problem["msg"]) for problem in found)


def problem_at(path: Sequence[object], message: str) -> str:
    return brief(f"{'.'.join(map(str, path))}: {message}" if path else message, 200)
