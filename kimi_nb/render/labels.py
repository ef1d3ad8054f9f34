"""Wording that the HTML and plain-text views share."""

import json
from collections.abc import Callable, Sequence

from ..core.cells import Aside
from ..core.text import Say, as_object, brief, language_of, lost_a_secret, plural
from ..core.turn import Call, Turn, Usage
from ..service import models
from . import html

# Turns advice that names Python into a front end's own words. `str` leaves it as it is.
Reword = Callable[[str], str]

_STATUSES = {
    "pending": ("waiting", "等待中", html.AMBER),
    "done": ("done", "完成", html.GREEN),
    "failed": ("failed", "出错", html.RED),
    "invalid": ("not valid", "无效", html.RED),
    "denied": ("denied", "已拒绝", html.RED),
    "typed": ("typed by you", "手动填写", html.VIOLET),
    "interrupted": ("interrupted", "已中断", html.AMBER),
    "skipped": ("not run", "未运行", html.GREY),
}


def language(turn: Turn) -> Say:
    return language_of(turn.prompt)


def status(call: Call, say: Say) -> tuple[str, str]:
    """The words, and their colour."""
    english, chinese, colour = _STATUSES[call.status]
    words = [say(english, chinese)]
    if call.edited is not None:
        words.append(say("edited", "参数已修改"))
    if call.cut:
        words.append(say("result cut", "结果已截断"))
    if lost_a_secret(call.result):
        words.append(secret_removed(say))
    return ", ".join(words), colour


def secret_removed(say: Say) -> str:
    return say("secret removed", "已去除机密")


def signature(call: Call) -> str:
    named = [
        f"{name}={json.dumps(value, ensure_ascii=False)}"
        for name, value in as_object(call.arguments_to_run).items()
    ]
    return f"{brief(call.name, 130)}({brief(', '.join(named) or call.arguments_to_run, 90)})"


def sources(turn: Turn, say: Say) -> list[str]:
    found = []
    if turn.simulated:
        found.append(say("simulated", "模拟"))
    if turn.replayed:
        found.append(say("replayed", "回放"))
    return found


def count_of(turns: Sequence[Turn]) -> str:
    simulated = sum(turn.simulated for turn in turns)
    return plural(len(turns), "turn") + (f", {simulated:,} simulated" if simulated else "")


def why_aside(aside: Aside, say: Say) -> str:
    return {
        "": "",
        "undone": say("Undone: not part of the conversation.", "已撤销：不再属于对话。"),
        "replaced": say(
            "Replaced: its first cell was run again.", "已被替换：最初的单元格已重新运行。"
        ),
        "simulated": say("Simulated: not sent while live.", "模拟内容：在线时不会发送。"),
    }[aside]


def percent(share: float) -> str:
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def dollars(amount: float) -> str:
    return "<$0.0001" if 0 < amount < 0.0001 else f"${amount:,.{4 if amount < 1 else 2}f}"


def hit_rate(usage: Usage) -> str:
    return f"{usage.cached / max(usage.input, 1):.0%}"


def footer(turn: Turn, say: Say) -> str:
    earlier = turn.number - 1
    parts = [
        turn.model,
        say(f"turn {turn.number}", f"第 {turn.number} 轮"),
        say(f"{plural(earlier, 'earlier turn')} sent", f"已发送之前 {earlier:,} 轮"),
    ]
    if not turn.rounds:
        parts[1] = say("not kept", "未保留")
    if turn.is_cut:
        parts[1] += say(", cut short", "，未写完")
    if turn.usages:
        usage = turn.usage
        parts.append(
            say("{:,} in ({:,} cached, {})", "输入 {:,}（缓存 {:,}，{}）").format(
                usage.input, usage.cached, hit_rate(usage)
            )
        )
        parts.append(
            say("{:,} out ({:,} reasoning)", "输出 {:,}（思考 {:,}）").format(
                usage.output, usage.reasoning
            )
        )
        if share := models.context_share(turn.model, turn.usages[-1]):
            parts.append(say("{} of context", "上下文 {}").format(percent(share)))
        if cost := models.cost(turn.model, turn.billed, turn.settings):
            parts.append(f"≈ {dollars(cost)}")
    return " · ".join(parts)
