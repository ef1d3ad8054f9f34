"""Moonshot's Kimi in Jupyter and in Python, and a course on tool calling.

    import kimi_nb

    kimi_nb.offline()  # A simulator. For the real Kimi, kimi_nb.login().
    kimi_nb.tool(kimi_nb.weather.get_weather)
    print(kimi_nb.ask("Will it rain in Beijing tomorrow?").answer)

The functions act on one default `Kimi`. In a notebook, start with `%load_ext kimi_nb`.
"""

import logging
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .system import cells as _cells

if TYPE_CHECKING:
    from . import attach, course, events, simulator, weather
    from .api.conversation import Conversation
    from .api.default import (
        ask,
        ask_async,
        check,
        client,
        connect_mcp,
        current,
        live,
        login,
        offline,
        record,
        remove_tool,
        replay,
        spent,
        tool,
    )
    from .api.kimi import Kimi
    from .api.turn import Turn
    from .core.errors import (
        ApiKeyError,
        BalanceError,
        ContextError,
        KimiError,
        NetworkError,
        Paused,
        RateLimitError,
        RefusalError,
        ReplyError,
        ServiceError,
        StreamError,
    )
    from .core.rounds import Call
    from .core.settings import Settings
    from .core.turn import Usage

    settings: Settings

__all__ = [
    "ApiKeyError", "BalanceError", "Call", "ContextError", "Conversation", "Kimi", "KimiError",
    "NetworkError", "Paused", "RateLimitError", "RefusalError", "ReplyError", "ServiceError",
    "StreamError", "Turn", "Usage", "ask", "ask_async", "attach", "check", "client", "connect_mcp",
    "course", "current", "events", "live", "login", "offline", "record", "remove_tool", "replay",
    "settings", "simulator", "spent", "tool", "weather",
]  # fmt: skip

_SUBMODULES = ("attach", "course", "events", "simulator", "weather")
# The first that has a name wins, so api.turn must come before core.turn.
_HOMES = (
    "core.errors",
    "service.route",
    "api.turn",
    "core.rounds",
    "core.turn",
    "api.conversation",
    "api.default",
)


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that loading is instant."""
    if name in _SUBMODULES:
        return import_module(f".{name}", __name__)
    if name in __all__:
        for home in _HOMES:
            if value := getattr(import_module(f".{home}", __name__), name, None):
                globals()[name] = value
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    from .notebook.extension import install

    install(shell)


def _read_cells() -> Iterator[Any]:
    from .notebook.history import earlier_cells

    return earlier_cells()


def _follow_page(conversation: Any) -> None:
    if "IPython" in sys.modules:
        from .notebook.page import follow

        follow(conversation)


def _own_session() -> Any:
    if "IPython" not in sys.modules:
        return None
    from .notebook.session import own_session

    return own_session()


# So that `attach.cells`, `attach.error` and `ask` know the notebook without the magics.
_cells.reader, _cells.follow, _cells.session = _read_cells, _follow_page, _own_session
logging.getLogger(__name__).addHandler(logging.NullHandler())
