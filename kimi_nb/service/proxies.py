"""Which proxy a request goes through, by the usual variables or the system's settings."""

import os
import re
import urllib.request
from dataclasses import dataclass, field

import httpx2

from ..catalogue import ENGLISH, Speaker, chosen_speaker, tr
from ..core.errors import NetworkError


@dataclass(frozen=True)
class Proxy:
    variable: str | None  # None if it is from the system's settings.
    address: str = field(repr=False)  # It may hold a password.

    def __str__(self) -> str:
        return self.named(ENGLISH)

    def named(self, say: Speaker) -> str:
        if self.variable is None:
            return say("the proxy in the system's settings")
        return say("the proxy in {variable}", variable=self.variable)

    def usable(self) -> httpx2.Proxy:
        address = self.address if "://" in self.address else f"http://{self.address}"
        try:
            # GNOME and several proxy apps write socks:// for version 5.
            proxy = httpx2.Proxy(re.sub("(?i)^socks://", "socks5://", address))
            if proxy.url.host and (proxy.url.port or 0) < 2**16:
                return proxy
        except (ValueError, httpx2.InvalidURL):
            pass
        raise NetworkError(
            tr("Cannot use {proxy}.", proxy=self.named(chosen_speaker())),
            tr("Write it like http://127.0.0.1:7890 or socks5://127.0.0.1:7890, or unset it."),
        )


def proxy_for(url: httpx2.URL) -> Proxy | None:
    proxies = urllib.request.getproxies()
    kind = next((each for each in (url.scheme, "all") if proxies.get(each, "").strip()), None)
    if kind is None or _is_exempt(url, proxies.get("no", "")):
        return None
    names = [name for name, value in os.environ.items() if value == proxies[kind]]
    source = next((name for name in names if name.lower() == f"{kind}_proxy"), None)
    if source is None and urllib.request.proxy_bypass(url.host):
        return None
    return Proxy(source, proxies[kind].strip())


def _is_exempt(url: httpx2.URL, no_proxy: str) -> bool:
    """An entry stands for a host and all below it, with or without a scheme, port or *."""
    entries = re.split(r"[,;\s]+", no_proxy.lower())
    names = {re.sub(r"^(?:\w+://)?\*?\.?|[\[\]]|/$", "", entry) for entry in entries} - {""}
    hosts = (url.host, f"{url.host}:{url.port or (443 if url.scheme == 'https' else 80)}")
    return "*" in entries or any(f".{h}".endswith(f".{name}") for h in hosts for name in names)
