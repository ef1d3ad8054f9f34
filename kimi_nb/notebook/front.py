"""What the magics do: parse, delegate, and say errors in their own words."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ..api.default import current
from ..catalogue import tr
from ..core.errors import Interrupted, KimiError, Paused, ReplyError
from ..tools.python.execution import is_running_code
from . import commands, flags
from .page import page_of
from .turns import TurnRunner
from .wording import reword


class Front:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._runner: TurnRunner | None = None

    @staticmethod
    def help_text() -> str:
        return commands.help_text()

    def ask(self, line: str, body: str) -> None:
        with self._running() as runner:
            commands.refuse_as_prompt(line)
            order, prompt = flags.read_order(line, body, self._shell.user_ns, runner.page)
            if not prompt.strip():
                raise KimiError(tr("The prompt is empty. Write it on the lines below %%kimi."))
            runner.ask(prompt, order)

    def command(self, line: str) -> None:
        with self._running() as runner:
            run, argument = commands.parse(line)
            run(runner, argument)

    def complete(self, magic: str, before: list[str], typed: str) -> Iterable[str]:
        if magic == "%%kimi":
            flag = flags.FLAGS.get(before[-1]) if before else None
            return flag.choices(typed) if flag and flag.value else flags.FLAGS
        if not before:
            return commands.COMMANDS
        command = commands.COMMANDS.get(before[0])
        return command.choices(before[1:], typed) if command else ()

    @contextmanager
    def _running(self) -> Iterator[TurnRunner]:
        if is_running_code():
            raise KimiError(tr("%%kimi and %kimi do not work in code that the model runs."))
        conversation = current()  # A test can stand in for it.
        page = page_of(self._shell, conversation)
        if self._runner is None or self._runner.page is not page:
            self._runner = TurnRunner(self._shell, conversation, page)
        try:
            yield self._runner
        except (KimiError, Interrupted) as error:
            error.advice, error.shows_type = reword(error.advice), False
            if isinstance(error, Paused) or (isinstance(error, ReplyError) and error.is_kept):
                self._runner.show_pause_once(error)
            raise
