"""The `messages` list, with each call visibly paired with its result."""

from ..catalogue import Speaker
from ..core.messages import Json, text_of
from ..core.text import brief
from . import html

_ROLE_COLOURS = {"user": html.BLUE, "assistant": html.VIOLET, "tool": html.GREEN}
_PAIR_COLOURS = (html.AMBER, "8,165,190", "225,80,160", "110,170,20")
_RAW_CHARS = 6000


def _gist(message: Json) -> str:
    declared = [tool["function"]["name"] for tool in message.get("tools") or []]
    return brief(f"tools: {', '.join(declared)}" if declared else text_of(message), 70)


def message_rows(messages: list[Json], first: int, say: Speaker, new: int | None = None) -> str:
    """Rows for `messages[first:]`. The one at index `new` is marked."""
    rows, pairs, calls = [], {}, 0
    for index, message in enumerate(messages):
        marks = []
        for call in message.get("tool_calls") or []:
            calls += 1
            colour = _PAIR_COLOURS[calls % len(_PAIR_COLOURS)]
            pairs[call["id"]] = (f"#{calls} {brief(call['id'], 28)}", colour)
            marks.append(pairs[call["id"]])
        if message.get("tool_call_id") in pairs:
            label, colour = pairs[message["tool_call_id"]]
            marks.append((f"↳ {label}", colour))
        if index >= first:
            rows.append(_row(index, message, marks, say("new") if index == new else ""))
    return html.quiet(_left_out(first, say) if first else "") + "".join(rows)


def _left_out(count: int, say: Speaker) -> str:
    return say("{count:,} earlier message{count:s}", count=count)


def _row(index: int, message: Json, marks: list[tuple[str, str]], new: str) -> str:
    summary = [
        html.quiet(str(index)),
        html.pill(message["role"], _ROLE_COLOURS.get(message["role"], html.GREY)),
    ]
    if "reasoning_content" in message:
        summary.append(html.pill("reasoning_content"))
    summary += [*(html.pill(*mark) for mark in marks), html.quiet(_gist(message))]
    if new:
        summary.insert(0, f'<b style="float:right;color:rgb({html.BLUE})">{new}</b>')
    look = f"background-color:rgba({html.BLUE},.12)" if new else ""
    return html.div(
        html.fold(" ".join(summary), html.pre(html.pretty(message), _RAW_CHARS)),
        f"padding:1px 6px;border-radius:6px;{look}",
        "kimi-message kimi-new" if new else "kimi-message",
    )


def messages_text(messages: list[Json], first: int, say: Speaker) -> str:
    lines = [_left_out(first, say)] if first else []
    for index, message in enumerate(messages[first:], first):
        calls = [f"→ {call['id']}" for call in message.get("tool_calls") or []]
        answered = [f"← {message['tool_call_id']}"] if "tool_call_id" in message else []
        words = [f"{index} {message['role']}", *answered, _gist(message), *calls]
        lines.append(" ".join(filter(None, words)))
    return "\n".join(lines)
