"""Where code runs. A notebook has its own kind, with magics and `display`."""

import builtins
import getpass
import io
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn, TextIO

from ...system import cells
from ...system.default import Default
from .output import Output

_capturing: Default[Output | None] = Default(None)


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
        others = set(threading.enumerate())

        def writer(stream: TextIO) -> Callable[[str], int]:
            original = stream.write

            def write(text: str) -> int:
                # The user's own threads print what the model has no business with.
                is_ours = _capturing.get() is output or threading.current_thread() not in others
                if not (is_ours and isinstance(text, str)):
                    return original(text)
                output.write(text)
                return len(text)

            return write

        with ExitStack() as stack:
            stack.enter_context(_capturing.replaced_here(output))
            for owner, name, value in [
                # The streams themselves stay, since log handlers hold them.
                (sys.stdout, "write", writer(sys.stdout)),
                (sys.stderr, "write", writer(sys.stderr)),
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
