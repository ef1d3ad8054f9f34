"""An attachment: parts of the user's message, under one label."""

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json, text_part
from ..core.text import fenced, shorten
from ..system.secrets import admit

TEXT_LIMIT = 1_000_000  # Characters of text that is sent whole.
EXCERPT_LIMIT = 20_000  # Characters of text that only describes something.
IMAGE_LIMIT_MB = 20

_COLOUR_CODES = re.compile(
    r"\x1b\[[0-?]*[A-Za-z]"  # Colours, and moves of the cursor.
    r"|\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)"  # Links and window titles.
    r"|\x1b\(B"  # Part of tput's reset.
)


def uncoloured(text: str) -> str:
    return _COLOUR_CODES.sub("", text)


def excerpt(text: str) -> str:
    """Program output: without colour codes, and of bounded length."""
    return shorten(uncoloured(text), EXCERPT_LIMIT)


@dataclass(frozen=True)
class Attachment:
    label: str
    parts: list[Json] = field(repr=False)
    is_outside: bool = False  # It comes from a notebook that anyone may have written.
    caveat: str = ""  # What is wrong with its images, for where they go without their names.

    @classmethod
    def text(cls, label: str, text: str) -> "Attachment":
        if len(text) > TEXT_LIMIT:
            raise KimiError(
                tr(
                    "The {label} has {size:,} characters, past the limit of {limit:,}. "
                    "Attach a part of it.",
                    label=label,
                    size=len(text),
                    limit=TEXT_LIMIT,
                )
            )
        return cls(label, [text_part(f"Attached {label}:\n{fenced(text)}")])

    @classmethod
    def excerpt(cls, label: str, text: str) -> "Attachment":
        return cls.text(label, excerpt(text))

    @classmethod
    def image(cls, label: str, data: bytes, kind: str = "png") -> "Attachment":
        if len(data) > IMAGE_LIMIT_MB * 1_000_000:
            raise KimiError(
                tr(
                    "The {label} is past {limit} MB as an image. Make it smaller.",
                    label=label,
                    limit=IMAGE_LIMIT_MB,
                )
            )
        url = f"data:image/{kind};base64,{b64encode(data).decode()}"
        picture = {"type": "image_url", "image_url": {"url": url}}
        return cls(label, [text_part(f"Attached {label}:"), picture])

    @classmethod
    def joined(cls, label: str, pieces: Sequence["Attachment"]) -> "Attachment":
        """One document, of text and images."""
        caveat = "; ".join(dict.fromkeys(piece.caveat for piece in pieces if piece.caveat))
        return cls(label, [part for piece in pieces for part in piece.parts], caveat=caveat)

    def noting(self, *notes: str) -> "Attachment":
        """With notes for the card's label. What is sent stays the same."""
        said = "; ".join(filter(None, notes))
        return replace(self, label=f"{self.label} ({said})") if said else self


def check_attachments(attachments: object) -> None:
    if not isinstance(attachments, Sequence) or not all(
        isinstance(attachment, Attachment) for attachment in attachments
    ):
        raise KimiError(tr('attach takes a list, such as [kimi_nb.attach.var("df", df)].'))


def user_message(prompt: str, attachments: Sequence[Attachment]) -> Json:
    """Attachments are parts of their own, so the prompt stays exactly as it was written."""
    if not isinstance(prompt, str) or not prompt.strip():
        raise KimiError(tr("The prompt is empty, or not text. Give the question as a string."))
    prompt = prompt.encode(errors="replace").decode()
    parts = [admitted(part) for attachment in attachments for part in attachment.parts]
    return {"role": "user", "content": [*parts, text_part(prompt)] if parts else prompt}


def part_labels(attachments: Sequence[Attachment]) -> list[str]:
    """As `Turn.attached` holds them."""
    return [
        "" if index else admit(attachment.label)
        for attachment in attachments
        for index in range(len(attachment.parts))
    ]


def admitted(part: Json) -> Json:
    return part | {"text": admit(part["text"])} if "text" in part else part
