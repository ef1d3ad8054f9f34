"""Which cell is running."""

from dataclasses import dataclass
from typing import Any

from ..service.route import Route


@dataclass(frozen=True)
class Execution:
    """One run of one cell."""

    cell_id: str
    number: int


class Executions:
    def __init__(self, shell: Any, route: Route) -> None:
        self._shell, self._route = shell, route
        self._depth = self._count = 0
        self.current: Execution | None = None  # None where the front end sends no cell id.
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)

    def _before_cell(self, info: Any) -> None:
        self._depth += 1
        if self._depth == 1:  # %%capture and %run run cells within the cell.
            self._count += 1
            cell_id = self._colab_cell_id() or info.cell_id
            self.current = Execution(cell_id, self._count) if cell_id else None
            # Test runners send no cell id.
            self._route.watched = bool(cell_id) or hasattr(self._shell, "pt_app")

    def _after_cell(self, _: object) -> None:
        self._depth = max(0, self._depth - 1)

    def _colab_cell_id(self) -> str | None:
        match getattr(self._shell, "parent_header", None):
            case {"metadata": {"colab": {"cell_id": str(cell_id)}}}:
                return cell_id
        return None
