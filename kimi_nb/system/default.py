"""A default that something else can stand in for, for a while."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar

T = TypeVar("T")


class Default(Generic[T]):
    def __init__(self, value: T) -> None:
        self._everywhere = value
        self._here: ContextVar[T] = ContextVar("default")

    def get(self) -> T:
        return self._here.get(self._everywhere)

    @contextmanager
    def replaced_here(self, value: T) -> Iterator[None]:
        """For this thread or task, and the tasks that it starts."""
        token = self._here.set(value)
        try:
            yield
        finally:
            self._here.reset(token)

    @contextmanager
    def replaced_everywhere(self, value: T) -> Iterator[None]:
        before, self._everywhere = self._everywhere, value
        try:
            yield
        finally:
            self._everywhere = before


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    try:
        setattr(owner, name, value)
        yield
    finally:
        setattr(owner, name, before)
