"""Word files as attachments. Importing this loads python-docx, so it is done only to read one."""

from .document import read

__all__ = ["read"]
