"""Every lasting setting, defined once for `%config KimiMagics` and `kimi_nb.settings`."""

import json
from typing import Any

from traitlets import Bool, CaselessStrEnum, Dict, Float, Int, TraitError, Unicode, validate
from traitlets.config import Configurable

from ..catalogue import ENGLISH, LANGUAGES, chosen_speaker, later, tr
from .text import brief

EFFORTS = ("low", "high", "max")
PRICE_FIELDS = ("input", "cached", "output")
# Request fields that `extra_body` may not set, and what to do instead.
_OWN_FIELDS = {
    "model": later("Use the setting model."),
    "reasoning_effort": later("Use the setting effort."),
    "max_completion_tokens": later("Use the setting of that name."),
    "tools": later("Register them as tools."),
    "tool_choice": later("Give it with the prompt."),
    "response_format": later("Give a schema with the prompt."),
    "messages": later("They come from the conversation."),
    "stream": later("Replies always stream."),
    "n": later("A conversation takes one reply at a time."),
}


def extra_body_fault(fields: dict[str, Any]) -> str:
    for name in fields:
        if name in _OWN_FIELDS:
            return tr(
                "extra_body cannot set {name}. {advice}", name=name, advice=tr(_OWN_FIELDS[name])
            )
    try:
        json.dumps(fields, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        return tr("extra_body must hold only what JSON can: {error}.", error=error)
    return ""


class _Refused(TraitError):
    """In our own words. Any other is in those of traitlets, which has only English."""


def _wanted(trait: Any) -> str:
    match trait:
        case CaselessStrEnum():
            kind = tr("one of {values}", values="、".join(map(repr, trait.values or ())))
        case Int():
            kind = tr("a whole number from {least} up", least=trait.min)
        case Float():
            kind = tr("a number from {least} up", least=trait.min)
        case Bool():
            kind = tr("True or False")
        case Dict():
            kind = tr("a dict")
        case _:
            kind = tr("a string")
    return tr("{kind} or None", kind=kind) if trait.allow_none else kind


class Settings(Configurable):
    model = Unicode("kimi-k3.1-pro", help="The model id.").tag(config=True)
    effort = CaselessStrEnum(
        EFFORTS, None, allow_none=True, help="How hard the model thinks. None: the service's own."
    ).tag(config=True)
    system = Unicode("", help="The system prompt.").tag(config=True)
    base_url = Unicode("", help="The endpoint. Empty: MOONSHOT_BASE_URL, else Moonshot's.").tag(
        config=True
    )
    max_completion_tokens = Int(
        None, min=1, allow_none=True, help="Cap on a reply with its reasoning. None: the service's."
    ).tag(config=True)
    max_rounds = Int(25, min=1, help="Rounds of tool calls before a turn pauses.").tag(config=True)
    max_result_chars = Int(32_000, min=1, help="A longer tool result is cut.").tag(config=True)
    stall_timeout = Float(
        120, min=0.01, help="Seconds with no text after which a reply has stalled."
    ).tag(config=True)
    max_wait = Float(180, min=0, help="Seconds that a request may wait out rate limits.").tag(
        config=True
    )
    prices: "Dict[str, dict[str, float]]" = Dict(
        help="USD per million tokens: {model: {'input': …, 'cached': …, 'output': …}}."
    ).tag(config=True)
    extra_body: "Dict[str, Any]" = Dict(
        help="More fields for each request of a conversation. A value of None leaves one out."
    ).tag(config=True)
    name_results = Bool(
        True, help="Send each tool's name with its result. Some hosts need it; a few refuse it."
    ).tag(config=True)
    language = CaselessStrEnum(
        LANGUAGES, "en", help="Of errors, status, help and checks. A card follows its prompt."
    ).tag(config=True)
    real_weather = Bool(False, help="Ask the real Open-Meteo even when offline.").tag(config=True)
    simulator_delay = Float(
        None,
        min=0,
        allow_none=True,
        help="Seconds between simulated chunks. None: watchable in a notebook, else 0.",
    ).tag(config=True)

    def __setattr__(self, name: str, value: object) -> None:
        try:
            super().__setattr__(name, value)
        except TraitError as error:
            if isinstance(error, _Refused) or chosen_speaker() == ENGLISH or name not in NAMES:
                raise
            wanted = _wanted(self.traits()[name])
            raise _Refused(
                tr(
                    "{name} takes {wanted}, not {value}.",
                    name=name,
                    wanted=wanted,
                    value=brief(repr(value)),
                )
            ) from None

    @classmethod
    def class_get_trait_help(cls, trait: Any, inst: Any = None, helptext: str | None = None) -> str:
        """What `%config KimiMagics` lists."""
        return super().class_get_trait_help(trait, inst, helptext or tr(trait.help))

    @validate("prices")
    def _complete_prices(self, proposal: Any) -> Any:
        for price in proposal.value.values():
            numbers = isinstance(price, dict) and all(
                isinstance(price.get(name), int | float) for name in PRICE_FIELDS
            )
            if not numbers:
                raise _Refused(tr("Give each model {'input': 2, 'cached': 0.2, 'output': 10}."))
        return proposal.value

    @validate("extra_body")
    def _sendable_fields(self, proposal: Any) -> Any:
        if fault := extra_body_fault(proposal.value):
            raise _Refused(fault)
        return proposal.value


NAMES = Settings.class_trait_names(config=True)
