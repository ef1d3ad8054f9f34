"""The pytest plugin. Every pytest run imports it, so the rest is imported on first use."""

from collections.abc import Iterator
from typing import Any

import pytest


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
