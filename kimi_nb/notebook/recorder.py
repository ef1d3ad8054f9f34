"""What cells printed and raised, on the IPython versions that do not keep it."""

import linecache
import sys
from collections import defaultdict
from dataclasses import dataclass
from traceback import walk_tb
from typing import Any

from ..attach.documents import bundle_text
from ..attach.history import Cell, Raised
from ..core.text import shorten
from ..core.tracebacks import portable_traceback

_KEPT_CHARS = 19_000  # With its mark, within what an attachment takes of a cell.
_NOT_KEPT = "[Anything that this cell printed was not kept.]"


@dataclass
class _Printed:
    start: str = ""
    length: int = 0


class Recorder:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._printed: defaultdict[int, _Printed] = defaultdict(_Printed)
        self._errors: dict[int, Raised] = {}
        self._started_in: int | None = None

    def start(self) -> None:
        self._recover_last_error()
        self._started_in = self._running
        self._shell.events.register("post_run_cell", self._after_cell)
        self._copy_writes(sys.stdout)
        self._copy_writes(sys.stderr)
        publish = self._shell.display_pub.publish

        def publish_and_keep(data: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
            if text := bundle_text(data):
                self._keep(f"{text}\n")
            return publish(data, *args, **kwargs)

        self._shell.display_pub.publish = publish_and_keep

    def cell(self, number: int) -> Cell:
        history = self._shell.history_manager
        if self._started_in is None:
            self._recover_last_error()
        if self._started_in is None or number < self._started_in:
            text = _NOT_KEPT
        else:
            printed = self._printed[number]
            text = shorten(printed.start, _KEPT_CHARS, printed.length)
        outputs = [text, history.output_hist_reprs.get(number, "")]
        return Cell(history.input_hist_raw[number], outputs, self._errors.get(number))

    @property
    def _running(self) -> int:
        return len(self._shell.history_manager.input_hist_raw) - 1

    def _copy_writes(self, stream: Any) -> None:
        write = stream.write

        def write_and_keep(text: str) -> Any:
            written = write(text)
            self._keep(text)
            return written

        stream.write = write_and_keep

    def _keep(self, text: str) -> None:
        printed = self._printed[self._running]
        printed.start += text[: _KEPT_CHARS - len(printed.start)]
        printed.length += len(text)

    def _after_cell(self, result: Any) -> None:
        error = result and (result.error_before_exec or result.error_in_exec)
        if error and result.execution_count:
            self._errors[self._running] = _raised(error)

    def _recover_last_error(self) -> None:
        """One from before the extension was loaded. Its traceback holds its cell's source."""
        error = getattr(sys, "last_value", None)
        if error is None:
            return
        frames = [frame for frame, _ in walk_tb(error.__traceback__)]
        files = [f.f_code.co_filename for f in frames if f.f_globals is self._shell.user_global_ns]
        file = files[0] if files else getattr(error, "filename", None) or ""
        source = "".join(linecache.getlines(file)).strip()
        cells = self._shell.history_manager.input_hist_parsed
        for number in range(self._running - 1, 0, -1):
            if cells[number].strip() == source:
                self._errors[number] = _raised(error)
                return


def _raised(error: BaseException) -> Raised:
    return Raised(type(error).__name__, str(error), portable_traceback(error))
