"""Refusing a file by what it holds, where a reader could only call it damaged or not text."""

from pathlib import Path

from ..catalogue import tr
from ..core.errors import KimiError
from ..system import files
from . import office

_STARTS = {b"%PDF-": ".pdf", b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg"}
_MAIN_PARTS = {".docx": b"word/document", ".xlsx": b"xl/workbook", ".pptx": b"ppt/presentation"}
_OLD_ENDINGS = (".doc", ".xls", ".ppt", ".wps", ".et", ".dps", ".pdf")
_END_BYTES = 1_000_000  # A zip lists its members at its end.


def check(path: Path) -> None:
    with files.explained(path):
        if not path.is_file():  # Its reader says so.
            return
        with path.open("rb") as file:
            start = file.read(8)
            file.seek(max(0, path.stat().st_size - _END_BYTES))
            end = file.read() if start.startswith(b"PK\x03\x04") else b""
    ending = path.suffix.lower()
    # Many an ".xls" is a table in plain text, so the ending alone does not decide.
    if start.startswith(office.COMPOUND_FILE) and ending in _OLD_ENDINGS:
        raise office.old_format(path)
    found = [kind for signature, kind in _STARTS.items() if start.startswith(signature)]
    found += [kind for kind, part in _MAIN_PARTS.items() if part in end]
    if ending == ".pptx" or found == [".pptx"]:
        raise KimiError(
            tr("{path} is a PowerPoint file, which cannot be read. Save it as PDF.", path=path)
        )
    if found and ending.replace(".xlsm", ".xlsx") not in found:
        raise KimiError(
            tr(
                "{path} holds a {ending} file, whatever its name. Rename it to end in {ending}.",
                path=path,
                ending=found[0],
            )
        )
