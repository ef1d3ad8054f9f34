"""Following a draft as it grows."""

from ..core.draft import Draft
from ..core.text import rejoined
from ..system.keys import redact, unfinished_key

FIELDS = ("reasoning_content", "content")


class Follower:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._taken = dict.fromkeys(FIELDS, 0)
        self._held = dict.fromkeys(FIELDS, "")

    def take(self, ended: bool) -> list[tuple[str, str]]:
        """Each field's new text. What may be half a key or half an emoji waits for the rest."""
        news = []
        for field in FIELDS:
            fragments = self.draft.fragments(field)[self._taken[field] :]
            self._taken[field] += len(fragments)
            # Whole keys go first: the end of one can look like the start of another.
            text = redact(self._held[field] + "".join(fragments))
            waiting = 0 if ended else unfinished_key(text) or "\ud800" <= text[-1:] < "\udc00"
            ready, self._held[field] = text[: len(text) - waiting], text[len(text) - waiting :]
            if ready:
                news.append((field, rejoined(ready)))
        return news
