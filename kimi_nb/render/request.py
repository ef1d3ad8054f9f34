"""A request's body, for reading."""

from typing import Any

from ..catalogue import Speaker
from ..core.messages import Json, prompt_of
from ..core.text import language_of, sentences, shorten
from ..system.keys import redact
from ..system.secrets import printable
from . import html, labels

_MESSAGES_SHOWN = 200
_STRING_CHARS = 2000


def request_text(body: Json, tokens: int, cost: float | None) -> str:
    return printable(f"{_summary(body, tokens, cost)}\n{_json(body)}")


def request_html(body: Json, tokens: int, cost: float | None) -> str:
    summary = html.notice(_summary(body, tokens, cost), html.BLUE)
    say, newest = _language(body), html.pretty(_shortened(body["messages"][-1]))
    folds = [
        html.fold(html.quiet(say("The new message")), html.pre(newest), is_open=True),
        html.fold(html.quiet(say("The whole request")), html.pre(_json(body))),
    ]
    return html.div(summary + "".join(folds), html.CARD, "kimi-dry-run")


def _language(body: Json) -> Speaker:
    return language_of(prompt_of(body["messages"][-1]))


def _summary(body: Json, tokens: int, cost: float | None) -> str:
    messages = body["messages"]
    say = _language(body)
    said = [
        say(
            "Dry run: nothing was sent. {count:,} message{count:s}, about {tokens:,} input tokens.",
            count=len(messages),
            tokens=tokens,
        )
    ]
    if cost:
        price = labels.dollars(cost)
        said.append(
            say("They would cost {price} with none cached, and the reply is extra.", price=price)
        )
    if len(messages) > _MESSAGES_SHOWN:
        said.append(
            say("The last {messages_shown} messages are shown.", messages_shown=_MESSAGES_SHOWN)
        )
    if (text := str(body)) != redact(text):
        said.append(say("It holds your API key, which is hidden here but would be sent."))
    return sentences(*said)


def _json(body: Json) -> str:
    return html.pretty(_shortened(body | {"messages": body["messages"][-_MESSAGES_SHOWN:]}))


def _shortened(value: Any) -> Any:
    if isinstance(value, str):
        return shorten(value, 60 if value.startswith("data:image/") else _STRING_CHARS)
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_shortened(item) for item in value]
    return value
