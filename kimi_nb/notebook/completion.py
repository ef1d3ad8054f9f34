"""Tab completion on the magic's own line."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from IPython.core.completer import SimpleCompletion, context_matcher
from IPython.core.getipython import get_ipython

from ..core.settings import EFFORTS
from .syntax import COMMANDS, FLAGS


def _complete(context: Any) -> Any:
    match = re.fullmatch(r"\s*(%%?)kimi\s((?:.*\s)?)(\S*)", context.text_until_cursor)
    if not match:
        return {"completions": []}
    before, typed = match[2].split(), match[3]
    options = (
        _after_cell_magic(before, typed) if match[1] == "%%" else _after_line_magic(before, typed)
    )
    found = [
        SimpleCompletion(option, type="param") for option in options if option.startswith(typed)
    ]
    return {"completions": found, "matched_fragment": typed, "suppress": True, "ordered": True}


complete = context_matcher(priority=100)(_complete)


def _after_cell_magic(before: list[str], typed: str) -> Iterable[str]:
    from ..service.models import PRICES
    from ..tools.registry import CHOICES, shared

    flag = before[-1] if before else ""
    shell: Any = get_ipython()
    names = sorted(n for n in shell.user_ns.keys() - shell.user_ns_hidden.keys() if n[0] != "_")
    if flag == "--file":
        return _paths(typed)
    if flag == "--schema":
        return [name for name in names if hasattr(shell.user_ns[name], "model_json_schema")]
    values: dict[str, Iterable[str]] = {
        "--model": PRICES,
        "--effort": EFFORTS,
        "--tool-choice": [*CHOICES, *shared],
        "--var": names,
        "--out": names,
        "--cells": [],
    }
    return values.get(flag, FLAGS)


def _after_line_magic(before: list[str], typed: str) -> Iterable[str]:
    from ..tools.registry import shared

    if not before:
        return COMMANDS
    if before == ["tools", "--remove"]:
        return shared
    wanted = COMMANDS[before[0]].value if before[0] in COMMANDS else ""
    return _paths(typed) if wanted == "PATH" else re.findall(r"--\w+", wanted)


def _paths(typed: str) -> list[str]:
    found = glob.glob(f"{glob.escape(typed)}*")  # noqa: PTH207 - it keeps the user's spelling
    return sorted(path + "/" * Path(path).is_dir() for path in found)
