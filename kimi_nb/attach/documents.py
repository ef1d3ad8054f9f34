"""Files as attachments: text, images and notebooks."""

import json
import re
from pathlib import Path
from typing import Any

from ..core.errors import KimiError
from ..core.messages import Json
from ..system import files
from .parts import IMAGE_LIMIT_MB, Attachment, excerpt

TEXT_LIMIT_MB = 2
NOTEBOOK_LIMIT_MB = 50
# With more candidates, short GBK and Windows-1252 files are often taken for something else.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
# Long ASCII runs say nothing of the encoding, and would drown out one Chinese comment.
_ASCII_RUN = re.compile(rb"([\t-~]{8})(?:[\t-~]{2})++")
_IMAGE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_IMAGE_KINDS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


def file(path: files.StrPath) -> Attachment:
    """Text in any common encoding, an image, or a notebook's cells."""
    located = files.locate(path)
    label, ending = f"file {located.name}", located.suffix.lower()
    if ending in _IMAGE_ENDINGS:
        data = files.read_bytes(located, IMAGE_LIMIT_MB)
        for start, kind in _IMAGE_KINDS.items():  # Downloads are often misnamed.
            if data.startswith(start):
                return Attachment.image(label, data, kind)
        raise KimiError(f"{located} is not a PNG, JPEG, GIF or WebP image. Save it as one.")
    if ending == ".ipynb":
        return Attachment.text(label, _notebook_text(located))
    text = _decoded(files.read_bytes(located, TEXT_LIMIT_MB), located)
    return Attachment.text(label, text.rstrip("\n"))


def _decoded(data: bytes, path: Path) -> str:
    import chardet

    evidence = _ASCII_RUN.sub(rb"\1", data)
    found = chardet.detect(
        evidence, include_encodings=_ENCODINGS, prefer_superset=True, no_match_encoding=None
    )
    try:
        text = data.decode(found["encoding"] or "undefined")
    except UnicodeError:
        raise KimiError(
            f"{path} is not text in UTF-8, UTF-16, GBK or Windows-1252. "
            "Save it as UTF-8, or load it in Python and attach the variable."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _notebook_text(path: Path) -> str:
    try:
        cells = json.loads(files.read_bytes(path, NOTEBOOK_LIMIT_MB))["cells"]
        return "\n\n".join(
            cell_text(
                f"{cell['cell_type']} cell {number}",
                "".join(cell["source"]),
                [output_text(output) for output in cell.get("outputs", [])],
            )
            for number, cell in enumerate(cells, 1)
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise KimiError(f"{path} is not a whole notebook. Save it again from Jupyter.") from None


def output_text(output: Json) -> str:
    if "ename" in output:
        return f"{output['ename']}: {output['evalue']}"
    return "".join(output.get("text") or bundle_text(output.get("data", {})))


def bundle_text(bundle: dict[str, Any]) -> str:
    if any(kind.startswith("image/") for kind in bundle):
        return "[An image, left out.]"
    return "".join(bundle.get("text/markdown") or bundle.get("text/plain", ""))


def cell_text(title: str, source: str, outputs: list[str]) -> str:
    return f"# --- {title}\n{with_output(source, outputs)}"


def with_output(source: str, outputs: list[str]) -> str:
    output = "\n".join(text.rstrip("\n") for text in outputs if text)
    return source.rstrip() + (f"\n# Output:\n{excerpt(output)}" if output else "")
