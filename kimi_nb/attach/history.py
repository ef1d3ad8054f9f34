"""Earlier cells and errors as attachments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from traceback import format_exception

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.text import plural
from ..system import cells as system_cells
from .documents import cell_text
from .parts import Attachment, excerpt, uncoloured

# Execution counts and install folders differ between runs, which would defeat a recording.
_INCIDENTAL = re.compile(r" In ?\[\d+\]|(?<=File )\S*[/\\]site-packages[/\\]")


@dataclass(frozen=True)
class Raised:
    name: str
    message: str
    traceback: str


@dataclass(frozen=True)
class Cell:
    source: str
    outputs: list[str]
    error: Raised | None


def _earlier_cells() -> Iterator[Cell]:
    return system_cells.reader()


def error(exception: BaseException | None = None) -> Attachment:
    """The notebook's last exception with the cell that raised it, or the one given."""
    if exception is not None:
        return Attachment.excerpt("error", "".join(format_exception(exception)))
    for cell in _earlier_cells():
        if raised := cell.error:
            trace = _INCIDENTAL.sub("", uncoloured(raised.traceback))
            # The cause is at the end, where shortening would cut.
            cause = f"{raised.name}: {excerpt(raised.message)}"
            text = f"{cause}\n\n{cell_text('cell', cell.source, [trace])}"
            return Attachment.text(f"error ({raised.name})", text)
    raise KimiError(tr("No cell has raised an exception yet."), tr("Leave out attach.error()."))


def cells(count: int) -> Attachment:
    """The notebook's last `count` code cells, with their results."""
    texts: list[str] = []
    for cell in islice(_earlier_cells(), max(count, 0)):
        raised = [f"{cell.error.name}: {cell.error.message}"] if cell.error else []
        texts.insert(0, cell_text("cell", cell.source, cell.outputs + raised))
    if not texts:
        raise KimiError(
            tr("No code cell has run before this one."), tr("Leave out attach.cells().")
        )
    return Attachment.text(f"last {plural(len(texts), 'cell')}", "\n\n".join(texts))
