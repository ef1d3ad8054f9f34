"""What an error of the service means: its type, what the user can do, and whether to try again."""

import re
from dataclasses import dataclass, replace

from ..catalogue import later, tr
from ..core.errors import (
    ApiKeyError,
    BalanceError,
    ContextError,
    NetworkError,
    RateLimitError,
    RefusalError,
    Retry,
    ServiceError,
)
from ..core.text import sentences
from .endpoint import REGIONS, Endpoint


@dataclass(frozen=True)
class Verdict:
    error: type[ServiceError]
    advice: str
    retry: Retry = "never"
    while_waiting: str = ""

    def worded(self) -> "Verdict":
        """For one from the tables below, which hold English."""
        return replace(self, advice=tr(self.advice), while_waiting=tr(self.while_waiting))


CHECK_PROXY = later("Check that proxy and its password, or add this host to NO_PROXY.")
_NO_MONEY = Verdict(BalanceError, later("Top up the account, or use offline()."))
_TOO_LONG = Verdict(
    ContextError,
    later(
        "The conversation is too long. Use conversation.compact(), or attach less. "
        "Failing that, use conversation.undo() or conversation.reset()."
    ),
)
_BAD_HISTORY = Verdict(
    RefusalError,
    later(
        "Take back the last change with conversation.undo(), or start again with "
        "conversation.reset()."
    ),
)
_BAD_TOOL = Verdict(RefusalError, later("Mend that tool, or remove it with remove_tool(name)."))
_LIMITED = Verdict(
    RateLimitError, later("Try again later, or raise settings.max_wait."), "patiently"
)
_TOKENS_A_MINUTE = Verdict(
    RateLimitError,
    later(
        "Each request counts its whole max_completion_tokens (131,072 unless you set it) against "
        "that limit. Lower settings.max_completion_tokens, say to 32768."
    ),
    "patiently",
    later(
        "The limit on tokens a minute is reached. Each request counts its whole "
        "max_completion_tokens (131,072 unless you set it), so a lower one allows more."
    ),
)
_NAME_REFUSED = re.compile(
    r"(?i)(?=.*\bmessages?\b)(?=.*\bname\b)"
    r".*(?:not (?:supported|permitted|allowed)|unsupported|unknown|unexpected|unrecognized)"
)
# The first phrase found in the error's type or message decides.
_BY_PHRASE = {
    "TPD": Verdict(
        RateLimitError, later("The daily limit is used up. It resets tomorrow; a top-up raises it.")
    ),
    "exceeded_current_quota": _NO_MONEY,
    "insufficient balance": _NO_MONEY,
    "insufficient_quota": _NO_MONEY,
    "token limit": _TOO_LONG,
    "token length": _TOO_LONG,
    "context size": _TOO_LONG,
    "content_filter": Verdict(
        RefusalError,
        later("Reword the prompt, or take back the turn behind it: conversation.undo()."),
    ),
    "tool_call_id": _BAD_HISTORY,
    "must not be empty": _BAD_HISTORY,
    "reasoning_content is missing": _BAD_HISTORY,
    "tool_choice": Verdict(RefusalError, later("Leave out tool_choice for this model.")),
    "function name": _BAD_TOOL,
    "is duplicated": _BAD_TOOL,
    "json schema": _BAD_TOOL,
    "Not found the model": Verdict(
        RefusalError, later("Check the model id; K3.1 Pro unlocks after a $1 top-up.")
    ),
    "IP is not allowed": Verdict(
        RefusalError, later("Allow this address in Moonshot's console, or change network.")
    ),
    "engine_overloaded": Verdict(RateLimitError, later("Try again later."), "patiently"),
    "TPM": _TOKENS_A_MINUTE,
    "tokens per min": _TOKENS_A_MINUTE,
    "rate_limit": _LIMITED,
}


def by_phrase(kind: str, said: str) -> Verdict | None:
    if _NAME_REFUSED.match(said):
        return Verdict(RefusalError, tr("Set settings.name_results = False for this host."))
    found = (verdict for phrase, verdict in _BY_PHRASE.items() if phrase in f"{kind} {said}")
    return next(map(Verdict.worded, found), None)


def by_status(status: int, endpoint: Endpoint, proxy: str) -> Verdict:
    if status == 401 and not endpoint.takes_key(endpoint.url):
        return Verdict(
            ApiKeyError,
            tr("No key was sent: to send yours there, name it in MOONSHOT_BASE_URL."),
        )
    if status == 401:
        return Verdict(
            ApiKeyError,
            tr(
                "Check the key. It works only in the region that issued it: set MOONSHOT_BASE_URL "
                "to {world} or {china}.",
                world=REGIONS[0],
                china=REGIONS[1],
            ),
        )
    if status == 407:
        went = tr("It went through {proxy}.", proxy=proxy or tr("a proxy"))
        return Verdict(NetworkError, sentences(went, tr(CHECK_PROXY)))
    if status == 402:
        return _NO_MONEY.worded()
    if status == 429:
        return _LIMITED.worded()
    if status == 400:
        return Verdict(
            RefusalError,
            tr("Change what it names, or take back the last turn with conversation.undo()."),
        )
    if status >= 500 or status == 408:
        return Verdict(ServiceError, tr("Try again in a moment."), "soon")
    error = RefusalError if status >= 400 else ServiceError
    return Verdict(error, tr("Check base_url and your proxy; check() tests the set-up."))
