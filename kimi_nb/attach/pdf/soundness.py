"""Damage that PDFium passes over in silence, giving a blank or partial page."""

import re
import zlib
from pathlib import Path

from ...catalogue import tr
from ...core.errors import KimiError
from .. import office

UNPACKED_LIMIT_MB = 200

_DEFLATED = re.compile(rb"stream\r?\n(?=\x78[\x01\x5e\x9c\xda]|\x48\x89)")
_PIECE = 1 << 16  # Which unpacks to at most 68 MB.


def check(data: bytes, path: Path, is_encrypted: bool) -> None:
    if data.rfind(b"%%EOF") < data.rfind(b"endobj"):
        raise office.damaged(path)
    size = end = 0
    while not is_encrypted and (found := _DEFLATED.search(data, end)):
        entries = data[end : found.start()].rpartition(b"obj")[2]
        end = max(data.find(b"endstream", found.end()), found.end())
        if b"/FlateDecode" not in entries or re.search(rb"/(Image|EmbeddedFile)\b", entries):
            continue  # Pictures would take too long, and their damage shows.
        # Some programs leave off the checksum, and a line's end must not be taken for it.
        stream, unpacker = data[found.end() : end].rstrip(b"\r\n"), zlib.decompressobj()
        for start in range(0, len(stream), _PIECE):
            try:
                size += len(unpacker.decompress(stream[start : start + _PIECE]))
            except zlib.error:
                raise office.damaged(path) from None
            if size > UNPACKED_LIMIT_MB * 1_000_000:
                raise KimiError(
                    tr(
                        "{path} unpacks to over {limit} MB. "
                        "Print the pages that you need to a new PDF.",
                        path=path,
                        limit=UNPACKED_LIMIT_MB,
                    )
                )
