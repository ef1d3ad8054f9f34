"""From the bytes of an event stream to a draft."""

import json
from typing import Any

from pydantic_core import from_json

from ..core.draft import Draft
from ..core.errors import broken_stream
from . import failures


class StreamReader:
    """Each chunk is one `data:` line. An event parser would cost more than the rest of this."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._rest = b""

    def feed(self, piece: bytes) -> None:
        *lines, self._rest = (self._rest + piece).split(b"\n")
        for line in lines:
            if line[:5] == b"data:" and (data := line[5:].strip()) and data != b"[DONE]":
                try:
                    chunk = _parsed(data)
                    if chunk.get("error"):
                        raise failures.from_chunk(chunk)
                    self._draft.take(chunk)
                except (ValueError, TypeError, AttributeError):
                    raise broken_stream("The reply held broken JSON.") from None

    def end(self) -> None:
        self.feed(b"\n")


def _parsed(data: bytes) -> Any:
    try:
        return from_json(data)
    except ValueError:  # Only the slower parser accepts text that ends in half a surrogate pair.
        return json.loads(data)
