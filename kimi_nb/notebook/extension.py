"""Registering the magics. Loading imports nothing heavy."""

from typing import TYPE_CHECKING, Any

from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand
from traitlets import link

from ..core.settings import NAMES, Settings, settings
from ..service.route import mode
from . import syntax
from .completion import complete
from .warmup import Warmup

if TYPE_CHECKING:
    from .turns import TurnRunner


@magics_class
class KimiMagics(Magics, Settings):
    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell=shell)
        self._shell = shell
        self._runner: TurnRunner | None = None
        self._cell: tuple[str, int] | None = None
        self._depth = self._executions = 0
        for name in NAMES:  # A config file wins; otherwise what Python has set stays.
            ends: list[Any] = [(settings, name), (self, name)]
            link(*(ends[::-1] if name in self.config.KimiMagics else ends))

    def _before_cell(self, info: ExecutionInfo) -> None:
        self._depth += 1
        if self._depth == 1:  # %%capture and %run run cells within the cell.
            self._executions += 1
            self._cell = (info.cell_id, self._executions) if info.cell_id else None
            # Test runners send no cell id.
            mode.watched = bool(info.cell_id) or hasattr(self._shell, "pt_app")

    def _after_cell(self, _: object) -> None:
        self._depth = max(0, self._depth - 1)

    @line_cell_magic
    @no_var_expand
    def kimi(self, line: str, cell: str | None = None) -> None:
        if cell is None:
            from .commands import run_command

            run_command(*syntax.parse_command(line), self._turns)
        else:
            self._turns().ask(syntax.parse_flags(line), cell.removesuffix("\n"), self._cell)

    kimi.__doc__ = syntax.help_text()

    def _turns(self) -> "TurnRunner":
        from .turns import TurnRunner

        self._runner = self._runner or TurnRunner(self._shell)
        return self._runner


def keep_literal(lines: list[str]) -> list[str]:
    """Take our cells before IPython strips `>>> ` from them or reads a final ? as a help query."""
    start = next((i for i, line in enumerate(lines) if line.strip()[:1] not in ("", "#")), None)
    if start is None:
        return lines
    magic, *rest = lines[start].split(maxsplit=1)
    line, body = "".join(rest).strip(), "".join(lines[start + 1 :])
    if magic == "%%kimi":
        body = body or "\n"  # So that the error for an empty prompt is ours.
        return [f"get_ipython().run_cell_magic('kimi', {line!r}, {body!r})\n"]
    if magic == "%kimi" and line.endswith("?") and not body.strip():
        return [f"get_ipython().run_line_magic('kimi', {line!r})\n"]
    return lines


# A terminal then skips it when asking whether the user has finished typing.
vars(keep_literal)["has_side_effects"] = True


def install(shell: Any) -> None:
    if KimiMagics.__name__ in shell.magics_manager.registry:
        return  # A reload keeps the conversation and the settings.
    magics, warmup = KimiMagics(shell), Warmup()
    shell.register_magics(magics)
    shell.input_transformers_cleanup.insert(0, keep_literal)
    shell.Completer.custom_matchers.append(complete)
    shell.events.register("pre_run_cell", warmup.pause)
    shell.events.register("pre_run_cell", magics._before_cell)
    shell.events.register("post_run_cell", magics._after_cell)
    shell.events.register("post_run_cell", warmup.resume)
