"""Earlier cells and errors, read from IPython's own history."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from IPython.core.getipython import get_ipython

from ..attach.documents import bundle_text, cell_text
from ..attach.parts import Attachment, excerpt, uncoloured
from ..core.errors import KimiError
from ..core.text import plural

_OURS = re.compile(r"(?:\s*#.*\n)*\s*%%kimi\b|\s*%kimi\b.*\s*\Z")
# Execution counts and install folders differ between runs, which would defeat a recording.
_INCIDENTAL = re.compile(r" In\[\d+\]|(?<=File )\S*[/\\]site-packages[/\\]")


def _history() -> Any:
    shell = get_ipython()
    if shell is None:
        raise KimiError("Only a notebook has cells. In a script, use attach.error(exception).")
    return shell.history_manager


def _earlier_cells() -> Iterator[tuple[int, str]]:
    """Newest first, without the running cell or those of the conversation."""
    sources = _history().input_hist_raw
    for number in range(len(sources) - 2, 0, -1):
        if not _OURS.match(sources[number]):
            yield number, sources[number]


def last_error() -> Attachment:
    errors = _history().exceptions
    for number, source in _earlier_cells():
        if error := errors.get(number):
            trace = uncoloured("\n".join(error["traceback"]))
            trace = _INCIDENTAL.sub("", trace)
            # The cause is at the end, where shortening would cut.
            cause = f"{error['ename']}: {excerpt(error['evalue'])}"
            text = f"{cause}\n\n{cell_text('cell', source, [trace])}"
            return Attachment.text(f"error ({error['ename']})", text)
    raise KimiError("No cell has raised an exception yet. Leave out --error.")


def last_cells(count: int) -> Attachment:
    history = _history()
    texts: list[str] = []
    for number, source in islice(_earlier_cells(), max(count, 0)):
        outputs = [
            "".join(output.bundle.get("stream", [])) or bundle_text(output.bundle)
            for output in history.outputs.get(number, [])
        ]
        if error := history.exceptions.get(number):
            outputs.append(f"{error['ename']}: {error['evalue']}")
        texts.insert(0, cell_text("cell", source, outputs))
    if not texts:
        raise KimiError("No code cell has run before this one. Leave out --cells.")
    return Attachment.text(f"last {plural(len(texts), 'cell')}", "\n\n".join(texts))
