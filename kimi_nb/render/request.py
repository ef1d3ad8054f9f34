"""A request's body, for reading."""

from typing import Any

from ..core.messages import Json, prompt_of
from ..core.text import Say, language_of, plural, shorten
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
        html.fold(html.quiet(say("The new message", "新消息")), html.pre(newest), is_open=True),
        html.fold(html.quiet(say("The whole request", "完整请求")), html.pre(_json(body))),
    ]
    return html.div(summary + "".join(folds), html.CARD, "kimi-dry-run")


def _language(body: Json) -> Say:
    return language_of(prompt_of(body["messages"][-1]))


def _summary(body: Json, tokens: int, cost: float | None) -> str:
    messages = body["messages"]
    say = _language(body)
    sentences = [
        say(
            f"Dry run: nothing was sent. {plural(len(messages), 'message')}, "
            f"about {tokens:,} input tokens.",
            f"试运行：没有发送任何内容。{len(messages):,} 条消息，输入约 {tokens:,} 个 token。",
        )
    ]
    if cost:
        price = labels.dollars(cost)
        sentences.append(
            say(
                f"They would cost {price} with none cached, and the reply is extra.",
                f"未命中缓存时费用约为 {price}，回复另计。",
            )
        )
    if len(messages) > _MESSAGES_SHOWN:
        sentences.append(
            say(
                f"The last {_MESSAGES_SHOWN} messages are shown.",
                f"只显示最后 {_MESSAGES_SHOWN} 条消息。",
            )
        )
    if (text := str(body)) != redact(text):
        sentences.append(
            say(
                "It holds your API key, which is hidden here but would be sent.",
                "请求里有你的 API 密钥：这里已隐藏，但实际会发送。",
            )
        )
    return say(" ", "").join(sentences)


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
