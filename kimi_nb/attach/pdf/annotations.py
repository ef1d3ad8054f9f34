"""What lies over a page and is not in its text: form fields, comments and links."""

from collections.abc import Callable, Iterator
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_ONLY_WORDS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_TEXT)
_PASSWORD_FLAG = 1 << 13


def has_marks(page: pdfium.PdfPage) -> bool:
    """Whether there is anything whose meaning lies in its look or place, as a field's does."""
    return bool([kind for kind, _ in _each(page) if kind not in _ONLY_WORDS])


def annotations(page: pdfium.PdfPage) -> list[str]:
    lines = []
    for kind, item in _each(page):
        if kind == raw.FPDF_ANNOT_WIDGET:
            lines.append(_field(page.formenv, item))
        elif kind == raw.FPDF_ANNOT_LINK:
            lines.append(_link(page.pdf, item))
        elif kind == raw.FPDF_ANNOT_FILEATTACHMENT:
            lines.append("[An embedded file, left out.]")
        elif kind != raw.FPDF_ANNOT_POPUP and (words := _entry(item, b"Contents")):
            lines.append(f"[Comment: {words}]")
    return list(dict.fromkeys(lines))  # A link that spans two lines is there twice.


def _each(page: pdfium.PdfPage) -> Iterator[tuple[int, Any]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if item := raw.FPDFPage_GetAnnot(page, index):
            if not raw.FPDFAnnot_GetFlags(item) & _UNSEEN:
                yield raw.FPDFAnnot_GetSubtype(item), item
            raw.FPDFPage_CloseAnnot(item)


def _field(form: Any, item: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, item) if form else -1
    if kind == -1:  # Merging PDFs often keeps the fields and loses the form.
        name, value = _entry(item, b"T"), _entry(item, b"V")
    else:
        name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, item)
        name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, item)
        value = _string(raw.FPDFAnnot_GetFormFieldValue, form, item)
    if kind == raw.FPDF_FORMFIELD_CHECKBOX:
        value = "ticked" if raw.FPDFAnnot_IsChecked(form, item) else "not ticked"
    elif value and raw.FPDFAnnot_GetFormFieldFlags(form, item) & _PASSWORD_FLAG and form:
        value = "a password, left out"
    return f"[Field {name}: {value}]" if value else ""


def _link(document: pdfium.PdfDocument, item: Any) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(item))
    buffer = create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0) + 1)
    raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
    return f"[Link: {buffer.value.decode(errors='replace')}]" if buffer.value else ""


def _entry(item: Any, key: bytes) -> str:
    return _string(raw.FPDFAnnot_GetStringValue, item, key)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """PDFium is asked for the size, and then for the UTF-16."""
    buffer = create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, cast(buffer, POINTER(c_ushort)), len(buffer))
    return "\n".join(buffer.raw[:-2].decode("utf-16-le", "replace").splitlines())
