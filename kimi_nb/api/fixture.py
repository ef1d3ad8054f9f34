"""The pytest plugin. Every pytest run imports it, so the rest is imported on first use."""

from collections.abc import Iterator
from typing import Any

import pytest

_IMAGE_ON_CARD = r'(?<=<img src=")data:image/\w+;base64,[^"]*(?=" alt="" style="max-width)'


@pytest.fixture
def kimi() -> Iterator[Any]:
    """A fresh offline `Kimi` with its own script. It is the default one during the test."""
    from .kimi import Kimi
    from .state import default_everywhere

    fresh = Kimi()
    fresh.offline()
    with default_everywhere(fresh.state):
        yield fresh
    fresh.state.mcp_servers.close()


def pytest_collectstart(collector: pytest.Collector) -> None:
    """nbval ignores bitmaps, which differ by machine and version. Those on a card are in HTML."""
    patterns = getattr(collector, "sanitize_patterns", None)
    if patterns is not None:
        patterns[_IMAGE_ON_CARD] = ""
