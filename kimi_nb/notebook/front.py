"""What the magics do: parse, delegate, and say errors in their own words."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ..core.errors import Interrupted, KimiError
from . import commands, flags
from .executions import Execution
from .turns import TurnRunner


class Front:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._runner = TurnRunner(shell, commands.reword)

    @staticmethod
    def help_text() -> str:
        return commands.help_text()

    def ask(self, line: str, prompt: str, execution: Execution | None) -> None:
        with _errors_reworded():
            order = flags.read_order(line, self._shell.user_ns)
            if not prompt.strip():
                raise KimiError("The prompt is empty. Write it on the lines below %%kimi.")
            self._runner.ask(prompt, order, execution)

    def command(self, line: str) -> None:
        with _errors_reworded():
            run, argument = commands.parse(line)
            run(self._runner, argument)

    def complete(self, magic: str, before: list[str], typed: str) -> Iterable[str]:
        if magic == "%%kimi":
            flag = flags.FLAGS.get(before[-1]) if before else None
            return flag.choices(typed) if flag and flag.value else flags.FLAGS
        if not before:
            return commands.COMMANDS
        command = commands.COMMANDS.get(before[0])
        return command.choices(before[1:], typed) if command else ()


@contextmanager
def _errors_reworded() -> Iterator[None]:
    try:
        yield
    except (KimiError, Interrupted) as error:
        error.advice, error.shows_type = commands.reword(error.advice), False
        raise
