"""What the readers of documents share. A zip is checked before any library unpacks it."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.secret_cells import is_secret_pair
from ..core.secret_names import looks_made_up
from ..system import files

FILE_LIMIT_MB = 50
UNPACKED_LIMIT_MB = 200
MEMBER_LIMIT = 10_000

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # Office 97-2003, and the wrapper of an encrypted newer file.
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_MEMBER_ENTRY = b"PK\x01\x02"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError)


def read_archive(path: Path, unpacked_limit_mb: int = UNPACKED_LIMIT_MB) -> bytes:
    """The file's bytes: a whole zip, each of whose members has the size that it declares."""
    data = files.read_bytes(path, FILE_LIMIT_MB)
    if data.startswith(COMPOUND_FILE):
        raise encrypted(path) if _ENCRYPTED_STREAM in data else old_format(path)
    if data.count(_MEMBER_ENTRY) > MEMBER_LIMIT:  # Even to list them would take seconds.
        raise KimiError(
            tr(
                "{path} holds over {limit:,} files. Save a part of it as a new file.",
                path=path,
                limit=MEMBER_LIMIT,
            )
        )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if any(member.flag_bits & 1 for member in members):
                raise encrypted(path)
            size = sum(member.file_size for member in members)
            if size > unpacked_limit_mb * 1_000_000:
                raise KimiError(
                    tr(
                        "{path} unpacks to {size:,.1f} MB, past the limit of {limit} MB. "
                        "Save a part of it as a new file.",
                        path=path,
                        size=size / 1_000_000,
                        limit=unpacked_limit_mb,
                    )
                )
            for member in members:
                _check(archive, member)
    except _DAMAGE:
        raise damaged(path) from None
    return data


def _check(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile  # Office uses no other, and zipfile unpacks those without bound.
    left = member.file_size
    member.file_size += 1  # zipfile stops at this size, so one more byte shows a false one.
    with archive.open(member) as stream:
        while piece := stream.read(1 << 20):
            left -= len(piece)
    if left:
        raise zipfile.BadZipFile


def secret_places(row: Sequence[str]) -> Iterator[int]:
    """Of the cells that hold a secret, by the name in the cell before."""
    filled = [place for place, text in enumerate(row) if text]
    for name, place in pairwise(filled):
        # In a longer row, what follows "Reset password" may well be a date or a count.
        may_be = len(filled) == 2 or looks_made_up(row[place])
        if may_be and is_secret_pair(row[name], row[place]):
            yield place


def damaged(path: Path) -> KimiError:
    return KimiError(
        tr(
            "{path} is damaged, cut short or not a {ending} file. "
            "Copy it again, or open it and save it as {ending}.",
            path=path,
            ending=path.suffix.lower(),
        )
    )


def old_format(path: Path) -> KimiError:
    return KimiError(
        tr(
            "{path} is in an old Office format. Open it and save it as .docx, .xlsx or PDF.",
            path=path,
        )
    )


def encrypted(path: Path) -> KimiError:
    return KimiError(
        tr("{path} is encrypted. Open it and save a copy without the password.", path=path)
    )
