"""Is the set-up in order, and how to mend what is not."""

from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from ..catalogue import Speaker, chosen_speaker, later, tr
from ..core.errors import ApiKeyError, KimiError
from ..core.text import brief, padded, sentences
from ..service.client import get_json
from ..service.route import Route
from ..system.secrets import printable

_SUBJECTS = (later("key"), later("region"), later("model"), later("balance"))


@dataclass(frozen=True)
class Finding:
    subject: str  # In English, for a program to go by.
    ok: bool | None  # None: not checked.
    detail: str
    advice: str = ""  # As in an error: our own words, which a front end may reword.
    say: Speaker = field(default_factory=chosen_speaker, compare=False)

    def __repr__(self) -> str:
        mark = {True: "✓", False: "✗", None: "–"}[self.ok]
        subject = padded(self.say(self.subject), 8)
        return printable(f"{mark} {subject} {sentences(self.detail, self.advice)}")


def diagnose(route: Route) -> list[Finding]:
    if route.live:
        found = {finding.subject: finding for finding in _service(route)}
        why, advice = tr("Not checked."), tr("Mend the above.")
    else:
        found = {}
        why, advice = tr("Not checked: the mode is {mode}.", mode=route.mode), tr("Run live().")
    return [*(found.get(s) or Finding(s, None, why, advice) for s in _SUBJECTS), _widgets()]


def _service(route: Route) -> list[Finding]:
    endpoint = route.endpoint
    try:
        sends_key = bool(endpoint.authorization(endpoint.url))
    except KimiError as error:
        return [Finding("key", False, error.problem, error.advice)]
    key = Finding("key", True, tr("Not sent to this server."))
    if sends_key:
        origin = endpoint.key_origin.removesuffix("()")
        key = Finding("key", True, tr("From {origin}.", origin=origin))
    try:
        listing = get_json(route, "/models")
    except KimiError as error:
        if isinstance(error, ApiKeyError):
            key = Finding("key", False, tr("Refused: it is wrong, or from the other region."))
        return [key, Finding("region", False, error.problem, error.advice)]
    region = Finding("region", True, tr("{address} answers.", address=endpoint.shown))
    balance = (
        _balance(route) if sends_key else Finding("balance", None, tr("This server has none."))
    )
    return [key, region, _model(route.settings.model, listing), balance]


def _model(model: str, listing: Any) -> Finding:
    offered = [str(each.get("id")) for each in listing.get("data") or []]
    if model in offered:
        return Finding("model", True, tr("{model} is available.", model=model))
    locked = tr(" (it unlocks after a $1 top-up)") if model.startswith("kimi-k3.1") else ""
    detail = tr(
        "{model} is not offered{locked}. These are: {offered}.",
        model=model,
        locked=locked,
        offered=brief(", ".join(offered), 200),
    )
    return Finding("model", False, detail, tr("Choose one with settings.model."))


def _balance(route: Route) -> Finding:
    try:
        left = float(get_json(route, "/users/me/balance")["data"]["available_balance"])
    except (KimiError, LookupError, TypeError, ValueError):
        return Finding("balance", None, tr("This server did not say."))
    if left > 0:
        return Finding("balance", True, tr("{amount:,.2f} available.", amount=left))
    return Finding("balance", False, tr("Empty."), tr("Top up in Moonshot's console."))


def _widgets() -> Finding:
    subject, install = later("widgets"), "pip install jupyterlab_widgets anywidget"
    if version("ipywidgets").startswith("7."):  # As on Colab, which has its own front end.
        advice = tr('JupyterLab shows them only after pip install "jupyterlab_widgets<2".')
        return Finding(subject, True, tr("Installed, with ipywidgets 7."), advice)
    if find_spec("jupyterlab_widgets"):
        advice = tr(
            "If no stream or button shows, {install} where Jupyter itself runs.", install=install
        )
        return Finding(subject, True, tr("Installed for this kernel."), advice)
    return Finding(subject, False, tr("Run {install}, and restart Jupyter.", install=install))
