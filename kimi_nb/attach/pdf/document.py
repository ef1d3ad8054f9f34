"""A PDF as one attachment: the text of each page, then images of those that text cannot give."""

import io
import logging
from contextlib import closing
from math import sqrt
from pathlib import Path
from threading import Lock

import pypdfium2 as pdfium
from pypdfium2 import raw

from ...catalogue import tr
from ...core.errors import KimiError
from ...core.text import plural
from ...system import files
from .. import office
from ..parts import TEXT_LIMIT, Attachment
from . import soundness
from .annotations import annotations
from .survey import Kind, Survey, survey
from .text import UNKNOWN, page_text, unknown_signs

FILE_LIMIT_MB = 100
PAGE_LIMIT = 2000
IMAGE_LIMIT = 50
FIGURE_LIMIT = 20  # Once there are this many images, a page that has its text gets none.
MEGAPIXEL_LIMIT = 200  # Of one picture in a page, which is unpacked whole to draw it.

_PIXELS = 2_200_000  # A4 at 150 dpi.
_MAX_SIDE = 4096
_ONE_AT_A_TIME = Lock()  # PDFium is not thread-safe, even with separate documents.
_REMARKS = {
    Kind.SCAN: "This page is a scan or a picture.",
    Kind.GARBLED: "This page's text cannot be extracted.",
    Kind.OCR: "This page is a scan. Its text was made by OCR, and may have errors.",
    Kind.COVERED: "A picture covers this page, and may hold more than the text here.",
    Kind.FIGURE: "This page has figures, marks or symbols that its text lacks.",
}

# It advises building PDFium anew for any form with XFA, though the ordinary fields are read.
logging.getLogger("pypdfium2._helpers.document").addFilter(lambda record: "XFA" not in record.msg)


def read(label: str, path: Path) -> Attachment:
    data = files.read_bytes(path, FILE_LIMIT_MB)
    try:
        with _ONE_AT_A_TIME, closing(pdfium.PdfDocument(data)) as document:
            _check(document, path)
            soundness.check(data, path, raw.FPDF_GetSecurityHandlerRevision(document) != -1)
            document.init_forms()
            return _attachment(label, document, _surveys(document, path))
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise (office.encrypted(path) if is_locked else office.damaged(path)) from None


def _check(document: pdfium.PdfDocument, path: Path) -> None:
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        raise KimiError(
            tr("{path} is an XFA form. Open it in Adobe Reader, and print it to PDF.", path=path)
        )
    if len(document) > PAGE_LIMIT:
        raise KimiError(
            tr(
                "{path} has {count:,} pages, past the limit of {limit:,}. "
                "Print the pages that you need to a new PDF.",
                path=path,
                count=len(document),
                limit=PAGE_LIMIT,
            )
        )


def _surveys(document: pdfium.PdfDocument, path: Path) -> list[Survey]:
    """A quick pass, so that a refusal does not wait for any page to be laid out or drawn."""
    surveys: list[Survey] = []
    size = scans = 0
    for page in document:
        with closing(page):
            surveys.append(found := survey(page))
        size += found.characters
        scans += found.kind <= Kind.GARBLED
        if size > TEXT_LIMIT:
            raise KimiError(
                tr(
                    "{path} passes the limit of {limit:,} characters on page {page:,}. "
                    "Print the pages that you need to a new PDF.",
                    path=path,
                    limit=TEXT_LIMIT,
                    page=len(surveys),
                )
            )
        if scans > IMAGE_LIMIT:
            raise KimiError(
                tr(
                    "{path} has over {limit} pages that can only go as images. "
                    "Print the pages that you need to a new PDF, or add text with OCR.",
                    path=path,
                    limit=IMAGE_LIMIT,
                )
            )
        if found.pixels > MEGAPIXEL_LIMIT * 1_000_000:
            raise KimiError(
                tr(
                    "{source} is past the limit of {limit} megapixels. Scale it down.",
                    source=tr("A picture on page {page} of {path}", page=len(surveys), path=path),
                    limit=MEGAPIXEL_LIMIT,
                )
            )
    return surveys


def _drawn(surveys: list[Survey]) -> set[int]:
    """Which pages go as images: those that need it most, and then the earliest."""
    ranked = sorted((each.kind, index) for index, each in enumerate(surveys))
    return {
        index
        for place, (kind, index) in enumerate(ranked)
        if kind in _REMARKS and place < (FIGURE_LIMIT if kind is Kind.FIGURE else IMAGE_LIMIT)
    }


def _attachment(label: str, document: pdfium.PdfDocument, surveys: list[Survey]) -> Attachment:
    drawn = _drawn(surveys)
    texts: list[str] = []
    images: list[Attachment] = []
    wanted = sum(each.kind in _REMARKS for each in surveys)
    first_with: dict[frozenset[object], int] = {}
    for index, found in enumerate(surveys):
        name = _name(document, index)
        with closing(document[index]) as page:
            text = "" if found.kind is Kind.GARBLED else page_text(page)
            remark = _remark(found.kind, index in drawn)
            # Small marks may be ticks or a signature, so they get what is left of the allowance.
            if found.kind not in _REMARKS and (found.marks or UNKNOWN in text):
                marks = found.marks | unknown_signs(page) if UNKNOWN in text else found.marks
                if (first := first_with.setdefault(marks, index)) < index:
                    remark = (
                        f"[This page has the same small pictures or marks as page {first + 1}.]"
                    )
                else:
                    wanted += 1
                    if len(drawn) < FIGURE_LIMIT:
                        drawn.add(index)
                    remark = _remark(Kind.FIGURE, index in drawn)
            lines = [remark, text, *annotations(page)]
            if index in drawn:
                images.append(_image(f"{name} of {label}", page))
        texts.append(f"# --- {name}\n" + ("\n".join(filter(None, lines)) or "[No content.]"))
    if any(UNKNOWN in text for text in texts):
        texts.append(f"[Each {UNKNOWN} is a character that cannot be extracted.]")
    held = [document.get_attachment(n).get_name() for n in range(document.count_attachments())]
    texts += [f"[An embedded file, left out: {name}]" for name in held]
    undrawn = wanted - len(drawn)
    return Attachment.joined(label, [Attachment.text(label, "\n\n".join(texts)), *images]).noting(
        plural(len(surveys), "page"),
        plural(len(drawn), "page image") if drawn else "",
        f"pictures of {plural(undrawn, 'page')} left out" if undrawn else "",
        f"{plural(len(held), 'embedded file')} left out" if held else "",
    )


def _name(document: pdfium.PdfDocument, index: int) -> str:
    number, printed = str(index + 1), document.get_page_label(index)
    return f"page {number}" + (f" (printed as {printed})" if printed not in ("", number) else "")


def _remark(kind: Kind, is_drawn: bool) -> str:
    if kind in _REMARKS:
        return f"[{_REMARKS[kind]} Its image is {'attached' if is_drawn else 'left out'}.]"
    return "[Shading on this page is left out.]" if kind is Kind.SHADED else ""


def _image(label: str, page: pdfium.PdfPage) -> Attachment:
    width, height = page.get_size()
    scale = min(sqrt(_PIXELS / (width * height)), _MAX_SIDE / max(width, height))
    picture = io.BytesIO()
    with closing(page.render(scale=scale)) as bitmap:
        bitmap.to_pil().save(picture, "jpeg", quality=80)
    shrunk = ", scaled down, so small print may be lost" if scale < 1 else ""
    return Attachment.image(label + shrunk, picture.getvalue(), "jpeg")
