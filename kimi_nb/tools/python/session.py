"""Where code runs. A notebook has its own kind, with magics and `display`."""

import builtins
import getpass
import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

from ...system import cells
from .output import Output


class CannotAsk(BaseException):
    """Not an Exception, which a loop that asks until it has an answer would swallow."""


def _refuse_to_ask(*_: object, **__: object) -> NoReturn:
    raise CannotAsk


class _NoInput(io.TextIOBase):
    read = readline = _refuse_to_ask


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    try:
        setattr(owner, name, value)
        yield
    finally:
        setattr(owner, name, before)


class Session:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace

    def variables(self) -> dict[str, Any]:
        """Those that the user made."""
        named = list(self.namespace.items())
        return {name: value for name, value in named if not str(name).startswith("_")}

    def python_for(self, code: str) -> str:
        return code

    @contextmanager
    def captured(self, output: Output) -> Iterator[None]:
        """Within it, nothing waits for the user, and all that is shown goes to `output`."""
        with ExitStack() as stack:
            for owner, name, value in [
                (sys, "stdout", stack.enter_context(output.stream(sys.stdout))),
                (sys, "stderr", stack.enter_context(output.stream(sys.stderr))),
                (sys, "stdin", _NoInput()),
                (builtins, "input", _refuse_to_ask),
                (getpass, "getpass", _refuse_to_ask),
            ]:
                stack.enter_context(replaced(owner, name, value))
            yield


def session_for(namespace: dict[str, Any] | None) -> Session:
    """With None, the notebook's, or else the main script's."""
    if namespace is not None:
        return Session(namespace)
    own: Session | None = cells.session()
    return own or Session(vars(sys.modules["__main__"]))
