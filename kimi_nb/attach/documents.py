"""Files as attachments: text, images and notebooks."""

import json
import re
from pathlib import Path
from typing import Any

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from ..system import files
from . import images
from .decoding import decode
from .parts import Attachment, excerpt, uncoloured

TEXT_LIMIT_MB = 2
NOTEBOOK_LIMIT_MB = 50
_EMBEDDED_IMAGE = re.compile(r"data:image/[\w+]+;base64,[\w+/=]{100,}")  # It can hold EXIF.
_IMAGE_ENDINGS = (".png", ".apng", ".jpg", ".jpeg", ".jfif", ".mpo", ".gif", ".webp")


def file(path: files.StrPath) -> Attachment:
    """Text in any common encoding, an image, or a notebook's cells."""
    located = files.locate(path)
    label, ending = f"file {located.name}", located.suffix.lower()
    if ending in _IMAGE_ENDINGS:
        return images.from_file(label, located)
    if ending == ".ipynb":
        decoded = decode(files.read_bytes(located, NOTEBOOK_LIMIT_MB), located)
        return Attachment.text(label, _notebook_text(decoded.text, located)).noting(decoded.note)
    decoded = decode(files.read_bytes(located, TEXT_LIMIT_MB), located)
    plain = uncoloured(decoded.text)
    colours = "without colour codes" if plain != decoded.text else ""
    text = plain.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
    return Attachment.text(label, text).noting(decoded.note, colours)


def _notebook_text(source: str, path: Path) -> str:
    try:
        return "\n\n".join(
            cell_text(
                f"{cell['cell_type']} cell {number}",
                "".join(cell["source"]),
                [output_text(output) for output in cell.get("outputs", [])],
            )
            for number, cell in enumerate(json.loads(source)["cells"], 1)
        )
    except json.JSONDecodeError as error:
        raise KimiError(
            tr(
                "{path} is not a whole notebook: its JSON breaks at line {line:,}. "
                "Mend that line, or save it again from Jupyter.",
                path=path,
                line=error.lineno,
            )
        ) from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise KimiError(
            tr("{path} is not a whole notebook. Save it again from Jupyter.", path=path)
        ) from None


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
    """The last output is often the error, so a long log before it must not push it out."""
    *earlier, last = [text.rstrip("\n") for text in outputs if text] or [""]
    output = "\n".join(map(excerpt, ["\n".join(earlier), last] if earlier else [last]))
    source = _EMBEDDED_IMAGE.sub("[An image, left out.]", source).rstrip()
    return source + (f"\n# Output:\n{output}" if output else "")
