"""Registering the magics. This is an entry point: loading imports nothing heavy."""

import sys
from functools import cached_property
from typing import TYPE_CHECKING, Any

from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand
from traitlets import link

from ..core.settings import NAMES, Settings
from ..service.route import default_route
from ..system.threads import has_threads, in_thread, wait_for_result
from .completer import add_completer
from .executions import executions
from .warmup import Warmup, import_front

if TYPE_CHECKING:
    from .front import Front


@magics_class
class KimiMagics(Magics, Settings):
    def __init__(self, shell: Any) -> None:
        super().__init__(shell=shell)
        route = default_route.get()
        executions(shell)  # From now on, the order in which cells first run is known.
        for name in NAMES:  # A config file wins; otherwise what Python has set stays.
            ends: list[Any] = [(route.settings, name), (self, name)]
            link(*(ends[::-1] if name in self.config.KimiMagics else ends))

    @cached_property
    def front(self) -> "Front":
        if f"{__package__}.front" in sys.modules or not has_threads():
            return import_front()(self.shell)
        # Off this thread, an interrupt cannot leave the SDK half imported. It is quicker too.
        return wait_for_result(in_thread(import_front))(self.shell)

    @line_cell_magic
    @no_var_expand
    def kimi(self, line: str, cell: str | None = None) -> None:
        """Talk to Kimi. `%kimi help` lists the flags and commands."""
        if cell is None:
            self.front.command(line)
        else:
            self.front.ask(line, cell.removesuffix("\n"))

    vars(kimi)["getdoc"] = lambda: import_front().help_text()  # What `%%kimi?` shows.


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
    warmup = Warmup()
    shell.events.register("pre_run_cell", warmup.pause)
    magics = KimiMagics(shell)
    shell.register_magics(magics)
    shell.input_transformers_cleanup.insert(0, keep_literal)
    add_completer(shell, lambda magic, before, typed: magics.front.complete(magic, before, typed))
    if not hasattr(shell.history_manager, "exceptions"):  # IPython keeps outputs from version 9.
        from .history import recorder

        recorder(shell).start()
    shell.events.register("post_run_cell", warmup.resume)
