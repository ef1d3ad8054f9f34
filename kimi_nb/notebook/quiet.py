"""Failing a cell, so that Run All stops, with no red line."""

from typing import Any


def fail_quietly(shell: Any, error: Exception) -> None:
    """Call before raising `error`. The user's own handler is back once the cell ends."""
    kinds, handler = shell.custom_exceptions, shell.CustomTB

    def show_others(_: object, kind: type, value: BaseException, *__: Any, **___: Any) -> None:
        if value is not error:
            shell.showtraceback()

    def restore(_: object) -> None:
        shell.custom_exceptions, shell.CustomTB = kinds, handler
        shell.events.unregister("post_run_cell", restore)

    shell.set_custom_exc((type(error),), show_others)
    shell.events.register("post_run_cell", restore)
