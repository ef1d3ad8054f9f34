"""Why code stopped, and how far it had come. No path or library frame: they differ by machine."""

import ast
import linecache
from itertools import pairwise
from pathlib import PurePath
from traceback import format_exception_only, walk_tb
from typing import Any

from ...attach.parts import uncoloured
from ...core.text import brief, shorten
from .session import CannotAsk

_INNERMOST_FRAMES = 4
_CUT_OFF = "# This stopped part way. The code below may need what it had done by then:"


class CaughtInterrupt(KeyboardInterrupt):
    """The code went on after it."""


class StillRunning(KeyboardInterrupt):
    """Code on a background loop can be stopped only where it awaits."""


def fault_text(error: BaseException, file: str, namespace: dict[str, Any], limit: int) -> str:
    if isinstance(error, SyntaxError) and error.filename == file:
        said = f"Error: nothing ran. {type(error).__name__}: {error.msg}"
        return f"{said}\n{_place(file, error.lineno or 1, file, '<module>')}"
    places = [
        _place(frame.f_code.co_filename, line, file, frame.f_code.co_name)
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_globals is namespace or frame.f_globals.get("__name__") == "__main__"
    ]
    places = list(dict.fromkeys(places))  # A recursion repeats its frames.
    return "\n".join([shorten(_cause(error), limit), *places[:1], *places[1:][-_INNERMOST_FRAMES:]])


def _cause(error: BaseException) -> str:
    if isinstance(error, StillRunning):
        return "Interrupted, but the code runs on in the background until it awaits or ends."
    if isinstance(error, CaughtInterrupt):
        return "Interrupted: the user tried to stop the code, but it caught that and ran on."
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted: the user stopped the code. What it had done until then stays."
    if isinstance(error, SystemExit):
        asked = "" if error.code is None else brief(repr(error.code), 500)
        return f"Error: the code stopped at exit({asked}). The session goes on."
    if isinstance(error, CannotAsk):
        return "Error: the code asked for input, which nobody can type. Ask the user in your reply."
    chain = [error, error.__cause__] if error.__cause__ else [error]
    said = dict.fromkeys("".join(format_exception_only(each)).strip() for each in chain)
    return uncoloured("Error: " + "\nIt was caused by ".join(said))


def _place(file: str, line: int, own_file: str, function: str) -> str:
    path = PurePath(file)
    is_script = path.suffix == ".py" and not path.parent.name.startswith("ipykernel_")
    where = f"line {line}"
    if file != own_file:
        where += f" of {path.name if is_script else 'earlier code'}"
    within = "" if function.startswith("<") else f", in {function}"
    return f"  At {where}{within}: {shorten(linecache.getline(file, line).strip(), 200)}"


def lines_before(error: BaseException, file: str, code: str) -> str:
    """The whole statements that ran before `error` and, as a comment, a block that it cut off."""
    frames = walk_tb(error.__traceback__)
    failed = next((line for frame, line in frames if frame.f_code.co_filename == file), 0)
    source, lines = "".join(linecache.getlines(file)), code.rstrip().split("\n")
    if not failed:
        return ""
    if source.rstrip().count("\n") + 1 != len(lines):  # A magic has joined lines.
        return _cut_off(lines)
    if code.lstrip("\n")[:1].isspace():  # IPython has taken the indent away.
        lines = source.split("\n")
    body, end = ast.parse(source).body, 0
    for done, following in pairwise(body):
        if done.end_lineno and done.end_lineno < min(failed, following.lineno):
            end = done.end_lineno
    ran = lines[:end]
    for block in body:
        if hasattr(block, "body") and block.lineno <= failed <= (block.end_lineno or 0):
            ran.append(_cut_off(lines[end : block.end_lineno]))
    return "\n".join(ran)


def _cut_off(lines: list[str]) -> str:
    return "\n".join([_CUT_OFF, *(f"# {line}" for line in lines if line.strip())])
