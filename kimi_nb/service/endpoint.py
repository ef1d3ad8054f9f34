"""Which address a request goes to, and whether the key goes with it."""

import os
from urllib.parse import SplitResult, urlsplit

from ..catalogue import tr
from ..core.errors import ApiKeyError, KimiError
from ..core.settings import Settings
from ..system import keys

REGIONS = ("https://api.moonshot.ai/v1", "https://api.moonshot.cn/v1")


class Endpoint:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._entered_key = ""
        self._entered_for = ""  # The address that came with the key, if any.
        self._entered_by = ""

    @property
    def url(self) -> str:
        chosen = self.settings.base_url.strip()
        url = (chosen or _environment_url() or REGIONS[0]).rstrip("/")
        if _origin(url) is None:
            name = "base_url" if chosen else "MOONSHOT_BASE_URL"
            raise KimiError(
                tr("{name} is not a web address.", name=name),
                tr("Write it like {example}.", example=REGIONS[0]),
            )
        return url

    @property
    def shown(self) -> str:
        """Without a password or a query."""
        parts = urlsplit(self.url)
        host = parts.netloc.rpartition("@")[2]
        return SplitResult(parts.scheme, host, parts.path, "", "").geturl()

    @property
    def key_origin(self) -> str:
        """Where the key came from, or "" if there is none."""
        return self._entered_by or ("MOONSHOT_API_KEY" if keys.environment_key() else "")

    def enter_key(self, text: str, origin: str, url: str = "") -> None:
        one_word = isinstance(text, str) and text.isascii() and len(text.split()) == 1
        if not one_word or not (key := keys.remember(text)):
            raise ApiKeyError(
                tr("That is not a key."), tr("Give {origin} only the sk-… text.", origin=origin)
            )
        self._entered_key, self._entered_by, self._entered_for = key, origin, url

    def takes_key(self, url: str) -> bool:
        if _origin(url) in map(_origin, REGIONS):
            return True
        return _is_below(url, _environment_url()) or _is_below(url, self._entered_for)

    def authorization(self, url: str) -> dict[str, str]:
        if not self.takes_key(url):
            return {}
        key = self._entered_key or keys.environment_key()
        if not key:
            raise ApiKeyError(
                tr("There is no API key, so nothing was sent."),
                tr("Set MOONSHOT_API_KEY, run login(), or run offline() to use the simulator."),
            )
        if not (key.isascii() and key.isprintable()):
            raise ApiKeyError(
                tr("The key from {origin} has characters that no key has.", origin=self.key_origin),
                tr("Copy it again."),
            )
        return {"Authorization": f"Bearer {key}"}


def _environment_url() -> str:
    return os.environ.get("MOONSHOT_BASE_URL", "").strip()


def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return None
    usable = parts.scheme in ("http", "https") and url.isprintable()
    return (parts.scheme, parts.hostname, port) if usable and parts.hostname and port else None


def _is_below(url: str, base: str) -> bool:
    if _origin(base) is None or _origin(url) != _origin(base):
        return False
    return f"{urlsplit(url).path}/".startswith(urlsplit(base).path.rstrip("/") + "/")
