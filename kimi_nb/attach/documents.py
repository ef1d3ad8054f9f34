"""Files as attachments: text, images and notebooks."""

import json
from pathlib import Path
from typing import Any

from .. import files
from ..errors import KimiError
from ..turn import Json
from .parts import IMAGE_LIMIT_MB, Attachment, excerpt

TEXT_LIMIT_MB = 2
NOTEBOOK_LIMIT_MB = 50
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
    text = files.decode(files.read_bytes(located, TEXT_LIMIT_MB), located)
    return Attachment.text(label, text.removesuffix("\n"))


def _notebook_text(path: Path) -> str:
    try:
        cells = json.loads(files.read_bytes(path, NOTEBOOK_LIMIT_MB))["cells"]
        return "\n\n".join(
            cell_text(
                f"{cell['cell_type']} cell {number}",
                "".join(cell["source"]),
                [_output_text(output) for output in cell.get("outputs", [])],
            )
            for number, cell in enumerate(cells, 1)
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise KimiError(f"{path} is not a whole notebook. Save it again from Jupyter.") from None


def _output_text(output: Json) -> str:
    if "ename" in output:
        return f"{output['ename']}: {output['evalue']}"
    return "".join(output.get("text") or bundle_text(output.get("data", {})))


def bundle_text(bundle: dict[str, Any]) -> str:
    if any(kind.startswith("image/") for kind in bundle):
        return "[An image, left out.]"
    return "".join(bundle.get("text/plain", ""))


def cell_text(title: str, source: str, outputs: list[str]) -> str:
    output = "\n".join(text.rstrip("\n") for text in outputs if text)
    return f"# --- {title}\n{source.rstrip()}" + (
        f"\n# Output:\n{excerpt(output)}" if output else ""
    )
