"""Tracebacks that read the same on every machine."""

from pathlib import PurePath
from traceback import TracebackException


def portable_traceback(error: BaseException) -> str:
    """Without the frame that caught it, and without folders, which name the user."""
    report = TracebackException.from_exception(error)
    del report.stack[:1]
    for frame in report.stack:
        file = PurePath(frame.filename)
        frame.filename = "cell" if file.parent.name.startswith("ipykernel_") else file.name
    return "".join(report.format())
