"""What subprocesses and compiled code write, past Python's own streams."""

import codecs
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from uuid import uuid4

from ...system.threads import has_threads

_STANDARD = (1, 2)
_PIECE_BYTES = 65536
_PATIENCE_SECONDS = 5


@contextmanager
def descriptors_read(write: Callable[[str], None]) -> Iterator[None]:
    """A process that outlives this keeps the pipe, and what it writes then goes to the user."""
    if not has_threads():
        yield
        return
    originals, (source, sink) = list(map(os.dup, _STANDARD)), os.pipe()
    end, has_ended = f"{uuid4().hex}\n".encode(), Event()

    def read(onward: int) -> None:
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        with suppress(OSError), os.fdopen(source, "rb") as pipe, os.fdopen(onward, "wb", 0) as user:
            while (line := pipe.readline(_PIECE_BYTES)) not in (end, b""):
                write(decode(line))
            has_ended.set()
            while piece := pipe.read1():
                user.write(piece)

    Thread(target=read, args=[os.dup(originals[0])], daemon=True).start()
    try:
        for descriptor in _STANDARD:
            os.dup2(sink, descriptor)
        yield
    finally:
        for descriptor, original in zip(_STANDARD, originals, strict=True):
            os.dup2(original, descriptor)
            os.close(original)
        os.write(sink, b"\n" + end)
        os.close(sink)
        has_ended.wait(_PATIENCE_SECONDS)
