"""Checks for the lessons' exercises: `check("name", answer)`."""

from functools import partial

from . import basics as basics
from . import loops as loops
from . import practice as practice
from .checking import Mistake, check, exercise, expect

__all__ = ["Mistake", "check", "check_zh", "exercise", "expect"]

check_zh = partial(check, language="zh")
