"""The model's code in IPython: with magics, and with all that it displays captured."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from IPython.core.getipython import get_ipython

from ..attach.above import picture_in
from ..attach.documents import bundle_text
from ..attach.frames import wrapped_frame
from ..attach.reprs import bounded_repr
from ..core.libraries import is_frame
from ..core.messages import Json
from ..system.default import replaced
from ..tools.python.output import Output
from ..tools.python.session import Session


def own_session() -> Session | None:
    shell = get_ipython()
    return NotebookSession(shell) if shell else None


class NotebookSession(Session):
    """Not through `run_cell`, whose hooks would take the code for a cell of the page."""

    def __init__(self, shell: Any) -> None:
        super().__init__(shell.user_ns)
        self._shell = shell

    def variables(self) -> dict[str, Any]:
        ipythons = self._shell.user_ns_hidden
        return {
            name: value
            for name, value in super().variables().items()
            if name not in ipythons or ipythons[name] is not value
        }

    def python_for(self, code: str) -> str:
        dropped = code[: len(code) - len(code.lstrip())].count("\n")  # Lines keep their numbers.
        return "\n" * dropped + str(self._shell.transform_cell(code))

    @contextmanager
    def captured(self, output: Output) -> Iterator[None]:
        shell = self._shell
        # Not round `shell.system`, which fills in {names} from its caller's frame.
        commands = sys.modules[shell.system_piped.__module__]
        run_command = commands.system

        usual_format = shell.display_formatter.format

        def format(value: Any, *options: Any, **named: Any) -> Any:
            """As for a last value: a plot in any format, and a frame without its secrets."""
            if is_frame(value) or wrapped_frame(value):
                output.write(f"{bounded_repr(value)}\n")
            elif not output.show(value):
                return usual_format(value, *options, **named)
            return {}, {}

        def publish(data: Json, *_: Any, **__: Any) -> None:
            picture = picture_in(data, "image")
            if text := output.pictures.add(picture) if picture else bundle_text(data):
                output.write(f"{text}\n")

        def system(command: str) -> object:
            status = run_command(command)
            if output.was_interrupted:  # IPython stops only the command.
                raise KeyboardInterrupt
            return status

        with ExitStack() as stack:
            stack.enter_context(super().captured(output))
            for owner, name, value in [
                (shell.display_formatter, "format", format),
                (shell.display_pub, "publish", publish),
                (shell.display_pub, "clear_output", lambda wait=False: None),
                (commands, "system", system),
                (shell, "system", shell.system_piped),  # A terminal's own writes past Python.
                (shell, "showtraceback", _raise_again),
                (shell, "ask_exit", sys.exit),
            ]:
                stack.enter_context(replaced(owner, name, value))
            yield


def _raise_again(*_: object, **__: object) -> None:
    """`%run` shows an error in place of raising it, and the code would pass for working."""
    if error := sys.exception():
        raise error
