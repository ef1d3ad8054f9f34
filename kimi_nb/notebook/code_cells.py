"""The cell that `--code` adds."""

from typing import Any
from weakref import WeakKeyDictionary

from ..catalogue import tr
from ..core.text import digest
from ..system.keys import redact
from . import output
from .link import NoAnswer
from .page import Page
from .places import Place

_IN_PYTHON = "kimi_nb.current().turns[-1].code"


class CodeCells:
    def __init__(self, shell: Any, page: Page) -> None:
        self._shell, self._page = shell, page
        self._added: WeakKeyDictionary[Place, str] = WeakKeyDictionary()  # Where no page is seen.

    def add(self, code: str, by_button: bool) -> None:
        code, place = redact(code), self._page.here
        if not code:
            output.show(tr("The answer has no code block, so no cell was added."))
        elif self._page.link.outline:
            self._add_to_page(code, place)
        elif by_button:  # Only the reply to a cell can carry a new one.
            output.show(
                tr("A button cannot add a cell here. {python} has the code.", python=_IN_PYTHON)
            )
        elif place.id and self._added.get(place) == code:
            output.show(tr("The code is the same as last time, so no cell was added."))
        else:
            self._added[place] = code
            self._shell.set_next_input(code)

    def _add_to_page(self, code: str, place: Place) -> None:
        """A cell from an earlier run is used again, unless the user has changed it."""
        link = self._page.link
        try:
            earlier = link.ask("cells", madeBy=place.id)
        except NoAnswer:
            output.show(
                tr(
                    "The page did not answer, so no cell was added. {python} has the code.",
                    python=_IN_PYTHON,
                )
            )
            return
        if any(cell["source"] == code for cell in earlier):
            return
        untouched = [cell for cell in earlier if digest(cell["source"]) == cell["digest"]]
        if untouched and untouched[0]["isQueued"]:
            output.show(
                tr(
                    "Its code cell is queued, so it keeps its code. "
                    "Run this cell alone to change it."
                )
            )
            return
        replaced = {key: untouched[0][key] for key in ("id", "source")} if untouched else None
        link.tell("code", cell=place.id, source=code, digest=digest(code), replaced=replaced)
