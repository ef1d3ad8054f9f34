"""Checks for the lessons' exercises: `check("name", answer)`."""

from functools import partial

from . import lessons as lessons
from .checking import check, exercise
from .mistakes import Mistake, expect

__all__ = ["Mistake", "check", "check_zh", "exercise", "expect"]

check_zh = partial(check, language="zh")
