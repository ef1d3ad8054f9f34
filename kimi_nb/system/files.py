"""Reading and writing the user's files, with errors that name the fix."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from ..core.errors import KimiError

StrPath = str | os.PathLike[str]


def locate(path: StrPath) -> Path:
    """Backslashes separate folders on every system, so a Windows notebook runs on Binder."""
    return Path(os.fspath(path).replace("\\", "/")).expanduser()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        missing = path if path.parent.is_dir() else path.parent
        raise KimiError(
            f"{missing} does not exist.", "Check the path; os.getcwd() shows its start."
        ) from None
    except OSError as error:
        raise KimiError(f"Cannot use {path}: {error.strerror}.", "Choose another path.") from None


def read_bytes(path: Path, limit_mb: int) -> bytes:
    with explained(path):
        size = path.stat().st_size
        if not path.is_file():
            raise KimiError(f"{path} is not a file. Name one file.")
        if size > limit_mb * 1_000_000:
            raise KimiError(
                f"{path} is {size / 1e6:,.1f} MB, past the limit of {limit_mb} MB. "
                "Use a part of it, or load it and attach the variable."
            )
        return path.read_bytes()


def write_atomically(path: Path, data: bytes, permissions: int) -> None:
    draft = path.with_name(f".kimi-{uuid4().hex}")
    try:
        with open(draft, "xb", opener=lambda p, f: os.open(p, f, permissions)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
