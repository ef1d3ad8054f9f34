"""Context for a prompt: `ask(prompt, attach=[var("df", df), file("notes.txt")])`."""

from collections.abc import Sequence

from ..core.errors import KimiError
from ..core.turn import Json
from .documents import file
from .parts import Attachment
from .values import var

__all__ = ["Attachment", "cells", "error", "file", "var"]


def error(exception: BaseException | None = None) -> Attachment:
    """The notebook's last exception with the cell that raised it, or the one given."""
    if exception is not None:
        from traceback import format_exception

        return Attachment.excerpt("error", "".join(format_exception(exception)))
    from ..notebook.history import last_error

    return last_error()


def cells(count: int) -> Attachment:
    """The notebook's last `count` code cells, with their results."""
    from ..notebook.history import last_cells

    return last_cells(count)


def user_message(prompt: str, attachments: Sequence[Attachment]) -> Json:
    """Attachments are parts of their own, so the prompt stays exactly as it was written."""
    if not isinstance(prompt, str) or not prompt.strip():
        raise KimiError("The prompt is empty, or not text. Write it on the lines below %%kimi.")
    if not isinstance(attachments, Sequence) or not all(
        isinstance(attachment, Attachment) for attachment in attachments
    ):
        raise KimiError('attach takes a list, such as [kimi_nb.attach.var("df", df)].')
    prompt = prompt.encode(errors="replace").decode()
    parts = [*(attachment.part for attachment in attachments), {"type": "text", "text": prompt}]
    return {"role": "user", "content": parts if attachments else prompt}
