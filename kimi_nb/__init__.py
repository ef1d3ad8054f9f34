"""Moonshot's Kimi in Jupyter. Names are imported on first use, so that loading is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from . import attach as attach
    from . import course as course
    from . import simulator as simulator
    from . import weather as weather
    from .api.conversation import Conversation as Conversation
    from .api.conversation import ask as ask
    from .api.conversation import current as current
    from .api.diagnosis import check as check
    from .api.kimi import live as live
    from .api.kimi import login as login
    from .api.kimi import offline as offline
    from .api.kimi import record as record
    from .api.kimi import replay as replay
    from .core.errors import KimiError as KimiError
    from .core.errors import Paused as Paused
    from .core.settings import settings as settings
    from .service.client import client as client
    from .tools.mcp import connect_mcp as connect_mcp
    from .tools.registry import remove_tool as remove_tool
    from .tools.registry import tool as tool

_SUBMODULES = ["attach", "course", "simulator", "weather"]
_HOMES = {
    "service.client": ["client"],
    "core.settings": ["settings"],
    "api.conversation": ["Conversation", "ask", "current"],
    "api.diagnosis": ["check"],
    "core.errors": ["KimiError", "Paused"],
    "api.kimi": ["live", "login", "offline", "record", "replay"],
    "tools.mcp": ["connect_mcp"],
    "tools.registry": ["remove_tool", "tool"],
}


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f".{name}", __name__)
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_SUBMODULES, *(name for names in _HOMES.values() for name in names)]


def load_ipython_extension(shell: "InteractiveShell") -> None:
    from .notebook.extension import install

    install(shell)
