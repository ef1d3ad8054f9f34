"""Which address a request goes to, and whether the key goes with it."""

import os
from urllib.parse import SplitResult, urlsplit

from ..core.errors import KimiError
from ..core.settings import settings
from ..system import secrets as keys

REGIONS = ("https://api.moonshot.ai/v1", "https://api.moonshot.cn/v1")


def _from_environment() -> str:
    return os.environ.get("MOONSHOT_BASE_URL", "").strip()


def base_url() -> str:
    url = (settings.base_url.strip() or _from_environment() or REGIONS[0]).rstrip("/")
    if _origin(url) is None:
        name = "KimiMagics.base_url" if settings.base_url else "MOONSHOT_BASE_URL"
        raise KimiError(f"{name} is not a web address. Write it like {REGIONS[0]}.")
    return url


def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return None
    usable = parts.scheme in ("http", "https") and url.isprintable()
    return (parts.scheme, parts.hostname, port) if usable and parts.hostname and port else None


def takes_key(url: str) -> bool:
    if _origin(url) in map(_origin, REGIONS):
        return True
    named = _from_environment()
    below = f"{urlsplit(url).path}/".startswith(urlsplit(named).path.rstrip("/") + "/")
    return bool(named) and _origin(url) == _origin(named) and below


def authorization(url: str) -> dict[str, str]:
    if not takes_key(url):
        return {}
    key = keys.current()
    if not key:
        raise KimiError(
            "There is no API key, so nothing was sent. Set MOONSHOT_API_KEY, run %kimi login, "
            "or run %kimi offline to use the simulator."
        )
    if not (key.isascii() and key.isprintable()):
        raise KimiError("MOONSHOT_API_KEY has characters that no key has. Copy the key again.")
    return {"Authorization": f"Bearer {key}"}


def shown(url: str) -> str:
    """Without a password or a query."""
    parts = urlsplit(url)
    return SplitResult(parts.scheme, parts.netloc.rpartition("@")[2], parts.path, "", "").geturl()
