"""Where code runs. A notebook has its own kind, with magics and `display`."""

import builtins
import getpass
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

from ...system import cells
from ...system.default import replaced
from .output import Output
from .printing import printing_to


class CannotAsk(BaseException):
    """Not an Exception, which a loop that asks until it has an answer would swallow."""


def _refuse_to_ask(*_: object, **__: object) -> NoReturn:
    raise CannotAsk


class _NoInput(io.TextIOBase):
    read = readline = _refuse_to_ask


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
        run_command = os.system

        def system(command: str) -> int:
            status = run_command(command)
            if os.name == "posix" and status == signal.SIGINT:  # Only the command was sent it.
                signal.raise_signal(signal.SIGINT)
            return status

        with ExitStack() as stack:
            stack.enter_context(printing_to(output))
            for owner, name, value in [
                (sys, "stdin", _NoInput()),
                (builtins, "input", _refuse_to_ask),
                (getpass, "getpass", _refuse_to_ask),
                (os, "system", system),
            ]:
                stack.enter_context(replaced(owner, name, value))
            yield


def session_for(namespace: dict[str, Any] | None) -> Session:
    """With None, the notebook's, or else the main script's."""
    if namespace is not None:
        return Session(namespace)
    own: Session | None = cells.session()
    return own or Session(vars(sys.modules["__main__"]))
