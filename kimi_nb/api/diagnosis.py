"""Is the set-up in order, and how to mend what is not."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from ..core.errors import KimiError
from ..core.settings import settings
from ..core.text import brief, printable
from ..service import endpoint
from ..service.client import get_json
from ..service.failures import Refusal
from ..service.route import mode
from ..system import secrets as keys


@dataclass
class Finding:
    subject: str
    ok: bool | None  # None: not checked.
    detail: str

    def __repr__(self) -> str:
        mark = {True: "✓", False: "✗", None: "–"}[self.ok]
        return printable(f"{mark} {self.subject:<8} {self.detail}")


def check() -> list[Finding]:
    """Check the key, region, model, balance and widgets. Spends no tokens."""
    found = {finding.subject: finding for finding in _service()}
    why = "mend the above" if mode.live else f"the mode is {mode}; run %kimi live"
    subjects = ("key", "region", "model", "balance")
    return [
        *(found.get(s) or Finding(s, None, f"Not checked: {why}.") for s in subjects),
        _widgets(),
    ]


def _service() -> list[Finding]:
    if not mode.live:
        return []
    try:
        url = endpoint.base_url()
        sends_key = bool(endpoint.authorization(url))
    except KimiError as error:
        return [Finding("key", False, str(error))]
    key = Finding(
        "key", True, f"From {keys.origin()}." if sends_key else "Not sent to this server."
    )
    try:
        listing = get_json("/models")
    except KimiError as error:
        if isinstance(error, Refusal) and error.response.status_code == 401:
            key = Finding("key", False, "Refused: it is wrong, or from the other region.")
        return [key, Finding("region", False, str(error))]
    region = Finding("region", True, f"{endpoint.shown(url)} answers.")
    balance = _balance() if sends_key else Finding("balance", None, "This server has none.")
    return [key, region, _model(listing), balance]


def _model(listing: Any) -> Finding:
    offered = [str(model.get("id")) for model in listing.get("data") or []]
    if settings.model in offered:
        return Finding("model", True, f"{settings.model} is available.")
    locked = " (it unlocks after a $1 top-up)" * settings.model.startswith("kimi-k3.1")
    return Finding(
        "model",
        False,
        f"{settings.model} is not offered{locked}. "
        f"%config KimiMagics.model takes: {brief(', '.join(offered), 200)}.",
    )


def _balance() -> Finding:
    try:
        left = float(get_json("/users/me/balance")["data"]["available_balance"])
    except (KimiError, LookupError, TypeError, ValueError):
        return Finding("balance", None, "This server did not say.")
    if left > 0:
        return Finding("balance", True, f"{left:,.2f} available.")
    return Finding("balance", False, "Empty. Top up in Moonshot's console.")


def _widgets() -> Finding:
    if find_spec("jupyterlab_widgets"):
        return Finding(
            "widgets",
            True,
            "Installed for this kernel. If replies do not stream, "
            "pip install jupyterlab_widgets where Jupyter itself runs.",
        )
    return Finding("widgets", False, "Run pip install jupyterlab_widgets, and restart Jupyter.")
