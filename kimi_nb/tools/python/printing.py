"""Taking what the model's code prints, and nothing that the user's own threads do."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TextIO

from ...system.default import Default, replaced
from .descriptors import descriptors_read
from .output import Output

_FROM_OTHERS = "[From subprocesses or compiled code:]"
_taking: Default[Output | None] = Default(None)


@contextmanager
def printing_to(output: Output) -> Iterator[None]:
    process, older_threads = os.getpid(), set(threading.enumerate())
    held_back: list[Callable[[], object]] = []  # Written now, these could reach the descriptors.
    past_python = Output(output.limit // 2)

    def writer(stream: TextIO) -> Callable[[str], int]:
        original = stream.write

        def write(text: str) -> int:
            if not isinstance(text, str):
                return original(text)
            if os.getpid() != process:
                os.write(1, text.encode(errors="replace"))
            elif _taking.get() is output or threading.current_thread() not in older_threads:
                output.write(text)
            else:
                held_back.append(partial(original, text))
            return len(text)

        return write

    try:
        with ExitStack() as stack:
            for name in ("stdout", "stderr"):
                stream = getattr(sys, name)
                stream.flush()
                stack.enter_context(replaced(sys, name, stream))  # Should the code swap it.
                # The stream itself stays, since log handlers hold it.
                stack.enter_context(replaced(stream, "write", writer(stream)))
            stack.enter_context(_taking.replaced_here(output))
            stack.enter_context(descriptors_read(past_python.write))
            yield
    finally:
        for write_now in held_back:
            write_now()
        if text := past_python.text():
            output.write(f"{_FROM_OTHERS}\n{text}\n")
