"""Which cell is running."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

from ..service.route import default_route


@dataclass(eq=False)
class Execution:
    """One run of one cell."""

    request: dict[str, Any]  # Empty in a terminal.
    cell_id: str | None
    source: str
    failed: bool = False


class Listener(Protocol):
    def before(self, execution: Execution) -> None: ...
    def after(self, execution: Execution) -> None: ...
    def between(self, request: dict[str, Any]) -> None: ...


class Executions:
    def __init__(self, shell: Any) -> None:
        self._shell, self._route = shell, default_route.get()
        self._nested = 0  # %%capture and %run run cells within the cell.
        self.first_runs: dict[str, None] = {}  # Cell ids, in order.
        self.listener: Listener | None = None
        self.current: Execution | None = None
        request = self._request
        if "code" in request.get("content", {}):  # That of the cell which is loading us.
            self._start(request)
        shell.events.register("pre_execute", self._before_any_code)
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)

    @property
    def _request(self) -> dict[str, Any]:
        return getattr(self._shell, "parent_header", None) or {}

    def _start(self, request: dict[str, Any]) -> Execution:
        cell_id = _cell_id(request)
        self.current = Execution(request, cell_id, request.get("content", {}).get("code", ""))
        self._nested = 0
        if cell_id:
            self.first_runs.setdefault(cell_id)
        # Test runners send no cell id.
        self._route.watched = bool(cell_id) or hasattr(self._shell, "pt_app")
        return self.current

    def _before_any_code(self) -> None:
        request = self._request
        if self.listener and request.get("content", {}).get("silent"):
            self.listener.between(request)

    def _before_cell(self, _: object) -> None:
        request = self._request
        if self.current and self.current.request.get("header") == request.get("header"):
            self._nested += 1
            return
        execution = self._start(request)
        if self.listener:
            self.listener.before(execution)

    def _after_cell(self, result: Any) -> None:
        execution = self.current
        if execution is None:
            return
        execution.failed |= result is None or not result.success
        if self._nested:
            self._nested -= 1
            return
        try:
            if self.listener:
                self.listener.after(execution)
        finally:
            self.current = None


@cache
def executions(shell: Any) -> Executions:
    return Executions(shell)


def _cell_id(request: dict[str, Any]) -> str | None:
    match request:
        case {"metadata": {"colab": {"cell_id": str(id)}} | {"cellId": str(id)}} if id:
            return id
    return None
