"""Files as attachments: text, images, notebooks and documents.

Each kind of document is slow to import, so its reader is imported when it is first needed.
"""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from ..system import files
from . import images, kinds
from .decoding import decode
from .parts import TEXT_LIMIT, Attachment, excerpt, uncoloured

TEXT_LIMIT_MB = 2
NOTEBOOK_LIMIT_MB = 50
_EMBEDDED_IMAGE = re.compile(r"data:image/[\w+]+;base64,[\w+/=]{100,}")  # It can hold EXIF.
_SAYS_NOTHING = re.compile(r"(?:<[\w.]+(?: object)?(?: at 0x\w+)?>)?")  # A bare repr.
_UNSHOWN_HTML = re.compile(r"(?is)<(script|style)\b.*?(?:</\1>|\Z)")
_IMAGE_ENDINGS = (".png", ".apng", ".jpg", ".jpeg", ".jfif", ".mpo", ".gif", ".webp")


def file(path: files.StrPath) -> Attachment:
    """Text in any common encoding, an image, a notebook, a PDF, a workbook or a Word file."""
    located = files.locate(path)
    label, ending = f"file {located.name}", located.suffix.lower()
    if ending in _IMAGE_ENDINGS:  # Often misnamed, and read whichever kind it is.
        return images.from_file(label, located)
    kinds.check(located)
    return _READERS.get(ending, _text)(label, located)


def _pdf(label: str, path: Path) -> Attachment:
    from . import pdf

    return pdf.read(label, path)


def _word(label: str, path: Path) -> Attachment:
    from . import word

    return word.read(label, path)


def _notebook(label: str, path: Path) -> Attachment:
    decoded = decode(files.read_bytes(path, NOTEBOOK_LIMIT_MB), path)
    attachment = Attachment.text(label, _notebook_text(decoded.text, path)).noting(decoded.note)
    return replace(attachment, is_outside=True)  # Only Jupyter knows whether it is trusted.


def _workbook(label: str, path: Path) -> Attachment:
    from . import workbooks

    return workbooks.from_file(label, path)


def _table(label: str, path: Path) -> Attachment:
    with files.explained(path):
        is_small = path.stat().st_size <= TEXT_LIMIT_MB * 1_000_000
    if is_small:
        text, notes = _plain_text(path)
        if len(text) <= TEXT_LIMIT:
            return Attachment.text(label, text).noting(*notes)
    from . import delimited

    return delimited.long_table(label, path)


_READERS = {
    ".csv": _table,
    ".docx": _word,
    ".ipynb": _notebook,
    ".pdf": _pdf,
    ".tsv": _table,
    ".xlsm": _workbook,
    ".xlsx": _workbook,
}


def _text(label: str, path: Path) -> Attachment:
    text, notes = _plain_text(path)
    return Attachment.text(label, text).noting(*notes)


def _plain_text(path: Path) -> tuple[str, list[str]]:
    """With notes on how it was read."""
    decoded = decode(files.read_bytes(path, TEXT_LIMIT_MB), path)
    plain = uncoloured(decoded.text)
    colours = "without colour codes" if plain != decoded.text else ""
    text = plain.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
    return text, [decoded.note, colours]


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
    text = "".join(bundle.get("text/markdown") or bundle.get("text/plain", ""))
    if "text/html" in bundle and _SAYS_NOTHING.fullmatch(text):
        html = _UNSHOWN_HTML.sub("", "".join(bundle["text/html"]))
        return _EMBEDDED_IMAGE.sub("[An image, left out.]", html).strip()
    return text


def cell_text(title: str, source: str, outputs: list[str]) -> str:
    return f"# --- {title}\n{with_output(source, outputs)}"


def with_output(source: str, outputs: list[str]) -> str:
    """The last output is often the error, so a long log before it must not push it out."""
    *earlier, last = [text.rstrip("\n") for text in outputs if text] or [""]
    output = "\n".join(map(excerpt, ["\n".join(earlier), last] if earlier else [last]))
    source = _EMBEDDED_IMAGE.sub("[An image, left out.]", source).rstrip()
    return source + (f"\n# Output:\n{output}" if output else "")
