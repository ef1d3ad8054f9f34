"""Switching between the live service, the simulator and a recording."""

import getpass
from os import PathLike

from ..core.errors import KimiError
from ..service.route import mode
from ..system import secrets as keys
from .conversation import set_aside_simulated


def offline() -> None:
    """Answer from the simulator. Ends recording or replay."""
    mode.offline, mode.recording = True, None


def live() -> None:
    """Answer from the real service, and set simulated turns aside. Ends recording or replay."""
    mode.offline, mode.recording = False, None
    set_aside_simulated()


def login() -> None:
    """Ask for the API key without showing it, keep it in memory, and go live."""
    try:
        # Looked up now: ipykernel swaps in its own only while a cell runs.
        key = keys.tidy(getpass.getpass("Moonshot API key: "))
    except (NotImplementedError, EOFError):
        raise KimiError("Nobody can type a key here. Set MOONSHOT_API_KEY instead.") from None
    if not key or not key.isascii() or len(key.split()) > 1:
        raise KimiError("That is not a key. Run %kimi login again and paste only the sk-… text.")
    keys.enter(key)
    if not mode.live:
        live()


def record(path: str | PathLike[str]) -> None:
    """Store each completed exchange in `path`, and reuse it when the request comes again."""
    from ..service.recording import Recording

    mode.recording = Recording(path, read_only=False)
    if mode.live:
        set_aside_simulated()


def replay(path: str | PathLike[str]) -> None:
    """Answer only from the recording at `path`. Needs no key."""
    from ..service.recording import Recording

    mode.recording = Recording(path, read_only=True)
