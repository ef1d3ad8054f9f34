"""Is the set-up in order, and how to mend what is not."""

from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from ..core.errors import ApiKeyError, KimiError
from ..core.text import brief
from ..service.client import get_json
from ..service.route import Route
from ..system.secrets import printable


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool | None  # None: not checked.
    detail: str
    advice: str = ""  # As in an error: our own words, which a front end may reword.

    def __repr__(self) -> str:
        mark = {True: "✓", False: "✗", None: "–"}[self.ok]
        return printable(f"{mark} {self.subject:<8} {self.detail} {self.advice}".rstrip())


def diagnose(route: Route) -> list[Finding]:
    if route.live:
        found = {finding.subject: finding for finding in _service(route)}
        why, advice = "Not checked.", "Mend the above."
    else:
        found, why, advice = {}, f"Not checked: the mode is {route.mode}.", "Run live()."
    subjects = ("key", "region", "model", "balance")
    return [*(found.get(s) or Finding(s, None, why, advice) for s in subjects), _widgets()]


def _service(route: Route) -> list[Finding]:
    endpoint = route.endpoint
    try:
        sends_key = bool(endpoint.authorization(endpoint.url))
    except KimiError as error:
        return [Finding("key", False, error.problem, error.advice)]
    key = Finding("key", True, "Not sent to this server.")
    if sends_key:
        key = Finding("key", True, f"From {endpoint.key_origin.removesuffix('()')}.")
    try:
        listing = get_json(route, "/models")
    except KimiError as error:
        if isinstance(error, ApiKeyError):
            key = Finding("key", False, "Refused: it is wrong, or from the other region.")
        return [key, Finding("region", False, error.problem, error.advice)]
    region = Finding("region", True, f"{endpoint.shown} answers.")
    balance = _balance(route) if sends_key else Finding("balance", None, "This server has none.")
    return [key, region, _model(route.settings.model, listing), balance]


def _model(model: str, listing: Any) -> Finding:
    offered = [str(each.get("id")) for each in listing.get("data") or []]
    if model in offered:
        return Finding("model", True, f"{model} is available.")
    locked = " (it unlocks after a $1 top-up)" if model.startswith("kimi-k3.1") else ""
    detail = f"{model} is not offered{locked}. These are: {brief(', '.join(offered), 200)}."
    return Finding("model", False, detail, "Choose one with settings.model.")


def _balance(route: Route) -> Finding:
    try:
        left = float(get_json(route, "/users/me/balance")["data"]["available_balance"])
    except (KimiError, LookupError, TypeError, ValueError):
        return Finding("balance", None, "This server did not say.")
    if left > 0:
        return Finding("balance", True, f"{left:,.2f} available.")
    return Finding("balance", False, "Empty.", "Top up in Moonshot's console.")


def _widgets() -> Finding:
    install = "pip install jupyterlab_widgets anywidget"
    if version("ipywidgets").startswith("7."):  # As on Colab, which has its own front end.
        advice = 'JupyterLab shows them only after pip install "jupyterlab_widgets<2".'
        return Finding("widgets", True, "Installed, with ipywidgets 7.", advice)
    if find_spec("jupyterlab_widgets"):
        advice = f"If no stream or button shows, {install} where Jupyter itself runs."
        return Finding("widgets", True, "Installed for this kernel.", advice)
    return Finding("widgets", False, f"Run {install}, and restart Jupyter.")
