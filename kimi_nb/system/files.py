"""Reading and writing the user's files, with errors that name the fix."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from ..catalogue import later, tr
from ..core.errors import KimiError

StrPath = str | os.PathLike[str]
_COMMON_CAUSES = (  # In the system's words.
    later("Permission denied"),
    later("Is a directory"),
    later("Not a directory"),
    later("No space left on device"),
)


def locate(path: StrPath) -> Path:
    """Backslashes separate folders on every system, so a Windows notebook runs on Binder."""
    # Path.expanduser raises for a name such as ~$lock.xlsx.
    return Path(os.path.expanduser(os.fspath(path).replace("\\", "/")))  # noqa: PTH111


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        missing = path if path.parent.is_dir() else path.parent
        raise KimiError(
            tr("{path} does not exist.", path=missing),
            tr("Check the path; os.getcwd() shows its start."),
        ) from None
    except OSError as error:
        cause = tr(error.strerror) if error.strerror in _COMMON_CAUSES else error.strerror
        raise KimiError(
            tr("Cannot use {path}: {cause}.", path=path, cause=cause), tr("Choose another path.")
        ) from None


def read_bytes(path: Path, limit_mb: int) -> bytes:
    with explained(path):
        size = path.stat().st_size
        if not path.is_file():
            raise KimiError(tr("{path} is not a file. Name one file.", path=path))
        if size > limit_mb * 1_000_000:
            raise KimiError(
                tr(
                    "{path} is {size:,.1f} MB, past the limit of {limit} MB. "
                    "Use a part of it, or load it and attach the variable.",
                    path=path,
                    size=size / 1000000.0,
                    limit=limit_mb,
                )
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
