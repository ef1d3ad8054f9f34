"""A Word file as one attachment: its body, then its notes, headers and footers."""

from collections.abc import Iterator
from pathlib import Path

from ...catalogue import tr
from ...core.errors import KimiError
from ...core.text import plural
from .. import office
from ..parts import TEXT_LIMIT, Attachment
from .content import Reader, Shared
from .numbering import Numbering
from .package import Part, R, W, child, name
from .styles import Styles

_DAMAGE = (LookupError, SyntaxError, ValueError, TypeError, AttributeError, RecursionError)
_CHANGES = (W + "ins", W + "del", W + "moveTo")


def read(label: str, path: Path) -> Attachment:
    try:
        main = Part.main(path)
        _check_length(main, path)
        styles = Styles(main)
        shared = Shared(styles, Numbering(main, styles))
        body = Reader(main, shared).blocks(child(main.root, "body"))
        texts = [body, *_margins(main, shared), *_notes(main, shared)]
    except _DAMAGE:
        raise office.damaged(path) from None
    if formats := ", ".join(sorted(shared.numbering.unknown_formats)):
        texts.append(f"[List numbers in these formats are given as digits: {formats}.]")
    is_revised = next(main.root.iter(*_CHANGES), None) is not None
    if is_revised:
        texts.insert(0, "[Tracked changes are shown as if accepted.]")
    left_out = ", ".join(plural(count, kind) for kind, count in shared.left_out.items())
    return Attachment.text(label, "\n\n".join(filter(None, texts)) or "[No content.]").noting(
        "tracked changes accepted" if is_revised else "", left_out and f"{left_out} left out"
    )


def _check_length(main: Part, path: Path) -> None:
    """Counted first, as laying out so much text would delay the refusal by seconds."""
    size = 0
    for text in main.root.iter(W + "t"):
        if (size := size + len(text.text or "")) > TEXT_LIMIT:
            raise KimiError(
                tr(
                    "{path} has over {limit:,} characters. Save a part of it as a new file.",
                    path=path,
                    limit=TEXT_LIMIT,
                )
            )


def _margins(main: Part, shared: Shared) -> list[str]:
    """Each different header and footer, once."""
    texts = []
    for link in main.root.iter(W + "headerReference", W + "footerReference"):
        part = main.linked(link.get(R + "id"))
        if text := Reader(part, shared).blocks(part.root, "\n"):
            texts.append(f"[Page {name(link).removesuffix('Reference')}: {text}]")
    return list(dict.fromkeys(texts))


def _notes(main: Part, shared: Shared) -> Iterator[str]:
    """Those that the text refers to. A note may have a comment, so comments come last."""
    for kind in ("footnote", "endnote", "comment"):
        if marks := shared.notes.get(kind):
            part = main.related(f"{kind}s")[0]
            notes = {note.get(W + "id"): note for note in part.root}
            for note_id, mark in list(marks.items()):
                text = Reader(part, shared).blocks(notes[note_id], "\n").strip()
                author = notes[note_id].get(W + "author")
                yield f"{mark}: ({author}) {text}" if author else f"{mark}: {text}"
