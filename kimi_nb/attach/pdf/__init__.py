"""PDF files as attachments. Importing this loads PDFium, so it is done only to read one."""

from .document import read

__all__ = ["read"]
