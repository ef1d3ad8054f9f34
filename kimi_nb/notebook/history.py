"""The cells that have run, for `--error` and `--cells`."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from IPython.core.getipython import get_ipython

from ..attach.documents import bundle_text
from ..attach.history import Cell, Raised
from ..catalogue import tr
from ..core.errors import KimiError
from .recorder import Recorder
from .syntax import ONLY_OURS


@cache
def recorder(shell: Any) -> Recorder:
    return Recorder(shell)


def earlier_cells() -> Iterator[Cell]:
    """Newest first, without the running cell or those of the conversation."""
    shell: Any = get_ipython()
    if shell is None:
        raise KimiError(tr("Only a notebook has cells. In a script, use attach.error(exception)."))
    sources = shell.history_manager.input_hist_raw
    for number in range(len(sources) - 2, 0, -1):
        if ONLY_OURS.match(sources[number]):
            continue
        if hasattr(shell.history_manager, "exceptions"):
            yield _kept_by_ipython(shell.history_manager, number)
        else:
            yield recorder(shell).cell(number)


def _kept_by_ipython(history: Any, number: int) -> Cell:
    outputs = [
        "".join(output.bundle.get("stream", [])) or bundle_text(output.bundle)
        for output in history.outputs.get(number, [])
    ]
    error = history.exceptions.get(number)
    raised = error and Raised(error["ename"], error["evalue"], "\n".join(error["traceback"]))
    return Cell(history.input_hist_raw[number], outputs, raised)
