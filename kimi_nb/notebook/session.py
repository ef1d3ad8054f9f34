"""The model's code in IPython: with magics, and with all that it displays captured."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from traceback import format_exception_only
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.getipython import get_ipython

from ..attach.above import picture_in
from ..attach.documents import bundle_text
from ..tools.python.output import Output
from ..tools.python.session import Session, replaced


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
        def show_error(*_: object, **__: object) -> None:
            """Some magics show an error instead of raising it."""
            output.write("".join(format_exception_only(sys.exception())))

        shell = self._shell
        with ExitStack() as stack:
            stack.enter_context(super().captured(output))
            stack.enter_context(replaced(shell, "display_pub", _Publisher(output)))
            stack.enter_context(replaced(shell, "showtraceback", show_error))
            stack.enter_context(replaced(shell, "ask_exit", sys.exit))
            # Whatever format the user has chosen for plots: the model cannot read SVG.
            formatter = shell.display_formatter.ipython_display_formatter
            formatter.for_type_by_name("matplotlib.figure", "Figure", output.show)
            stack.callback(formatter.pop, "matplotlib.figure.Figure", None)
            yield


class _Publisher(DisplayPublisher):
    def __init__(self, output: Output) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._output = output

    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        picture = picture_in(data, "image")
        if text := self._output.pictures.add(picture) if picture else bundle_text(data):
            self._output.write(f"{text}\n")

    def clear_output(self, wait: bool = False) -> None:
        """The model is sent what was cleared too."""
