"""A request as a chain: each link's id hashes its message and all before it."""

import json
from dataclasses import dataclass
from hashlib import blake2b
from itertools import takewhile
from typing import Any

from pydantic_core import to_json

from ..catalogue import tr
from ..core.messages import Json, text_of, without_name
from ..core.repair import sendable
from ..core.text import brief
from ..system.keys import redact


@dataclass(frozen=True)
class Link:
    id: str
    before: str  # The id of the link before it.
    value: Json


def essence(message: Json) -> Json:
    """What is done for a strict host does not make another request."""
    return sendable(without_name(message))


def chain(before: str, values: list[Json]) -> list[Link]:
    links = []
    for value in values:
        canonical = redact(json.dumps(value, sort_keys=True))
        digest = blake2b(f"{before}{canonical}".encode(), digest_size=12).hexdigest()
        links.append(Link(digest, before, value))
        before = digest
    return links


def contrast(subject: str, value: Any, recorded: list[Any]) -> str:
    """Both sides, from just before the place where they part."""
    both = [value, *recorded]
    texts = [text_of(v) if isinstance(v, dict) else "" for v in both]
    if not all(texts) or texts[0] in texts[1:]:
        texts = [to_json(v).decode() for v in both]
    ours, *others = map(redact, texts)
    if not others:
        return tr(
            "{subject} is “{ours}”, and the recording ends before it",
            subject=subject,
            ours=brief(ours),
        )

    def agreement(other: str) -> int:
        return sum(1 for _ in takewhile(bool, map(str.__eq__, ours, other)))

    theirs = max(others, key=agreement)
    start = max(0, agreement(theirs) - 30)
    lead = "…" if start else ""
    ours, theirs = (lead + brief(text[start:]) for text in (ours, theirs))
    return tr(
        "{subject} is “{ours}”, but “{theirs}” was recorded",
        subject=subject,
        ours=ours,
        theirs=theirs,
    )
