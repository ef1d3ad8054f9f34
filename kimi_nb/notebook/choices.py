"""What Tab offers as the value of a flag or a command."""

import glob
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython

from ..api.default import current

Choices = Callable[[str], Iterable[str]]  # Of what has been typed so far.


def among(*words: str) -> Choices:
    return lambda _: words


def paths(typed: str) -> list[str]:
    found = glob.glob(f"{glob.escape(typed)}*")  # noqa: PTH207 - it keeps the user's spelling
    return sorted(f"{path}/" if Path(path).is_dir() else path for path in found)


def variables(_: str) -> dict[str, Any]:
    shell: Any = get_ipython()
    names = sorted(shell.user_ns.keys() - shell.user_ns_hidden.keys())
    return {name: shell.user_ns[name] for name in names if not name.startswith("_")}


def schemas(typed: str) -> list[str]:
    return [name for name, value in variables(typed).items() if hasattr(value, "model_json_schema")]


def tools(_: str) -> list[str]:
    return list(current().tools)
