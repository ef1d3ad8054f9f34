"""What a new turn's card says about the turns that it was, and was not, sent."""

from collections import defaultdict

from .cells import Fault, Gap, T, View
from .request import Context
from .text import Say, brief, language_of, lost_a_secret, plural
from .turn import Turn

_CELLS_NAMED = 8
_FAULTS: dict[Fault, tuple[str, str]] = {
    "missing": (
        "no record of the turn was saved. Run it again",
        "没有保存这一轮的记录。请重新运行",
    ),
    "damaged": ("the record is damaged. Run it again", "记录已损坏。请重新运行"),
    "newer": (
        "the record is from a newer kimi-nb. Upgrade kimi-nb",
        "记录来自更新的 kimi-nb。请升级 kimi-nb",
    ),
    "too large": (
        "the loaded file was too large to keep there. Run it again",
        "加载的文件太大，没有存进卡片。请重新运行",
    ),
}


def gap_notes(gaps: list[Gap], say: Say) -> list[str]:
    numbers: defaultdict[Fault, dict[str, None]] = defaultdict(dict)
    for gap in gaps:
        numbers[gap.fault][str(gap.cell_number)] = None
    notes = []
    for fault, cells in numbers.items():
        named = ", ".join(list(cells)[:_CELLS_NAMED]) + (", …" if len(cells) > _CELLS_NAMED else "")
        english, chinese = _FAULTS[fault]
        if len(cells) == 1:
            english = f"Left out the card of cell {named} from the top: {english}."
        else:
            english = english.replace("Run it", "Run them")
            english = (
                f"Left out the cards of {len(cells):,} cells ({named} from the top): {english}."
            )
        notes.append(say(english, f"未包含从上往下第 {named} 个单元格的卡片：{chinese}。"))
    return notes


def _secret_notes(turn: Turn, context: Context, say: Say) -> list[str]:
    parts = zip(turn.attached, turn.attachments, strict=True)
    labels = [label for label, part in parts if lost_a_secret(part.get("text", ""))]
    tools = context.tools.with_secrets_removed()
    notes = []
    if named := brief(", ".join(labels), 200):
        notes.append(
            say(
                f"Removed what looks like a secret from: {named}.",
                f"已去除疑似机密的内容：{named}。",
            )
        )
    if named := brief(", ".join(tools), 200):
        english = f"Removed what looks like a secret from the definition of {named}."
        chinese = f"已从工具 {named} 的定义中去除疑似机密的内容。"
        if not any(english in each.notes or chinese in each.notes for each in context.earlier):
            notes.append(say(english, chinese))
    return notes


def notes_for(turn: Turn, view: View[T], context: Context) -> list[str]:
    say, earlier = language_of(turn.prompt), context.earlier
    notes = gap_notes(view.gaps, say)
    if turn.replaces:
        later = len(view.turns) - len(earlier) - 1
        aside = f" and set aside {plural(later, 'later turn')}" if later else ""
        notes.append(f"Replaced turn {turn.number}{aside}. conversation.undo() takes that back.")
    for waiting in earlier:
        if calls := waiting.pending:
            count = plural(len(calls), "waiting call")
            notes.append(
                say(
                    f"Answered {count} of turn {waiting.number} as not run.",
                    f"第 {waiting.number} 轮有 {len(calls)} 个等待中的调用，已答复为未运行。",
                )
            )
    notes += _secret_notes(turn, context, say)
    last = earlier[-1] if earlier else None
    if last and last.is_cut:
        notes.append(
            say(
                f"The answer of turn {last.number} ran out of tokens, and was sent as it stands.",
                f"第 {last.number} 轮的回答因 token 用尽而中断，已按原样发送。",
            )
        )
    if last and last.system_digest in ("", turn.system_digest):
        return notes
    if view.system and view.system.text not in ("", context.system):
        notes.append(
            say(
                "Your system prompt has changed, and takes the place of the loaded one.",
                "你的系统提示词已更改，取代了加载的那一条。",
            )
        )
    elif last and last.restored:
        notes.append(
            say(
                "The turn above had another system prompt. If a cell sets it, run that cell.",
                "上一轮用的是另一条系统提示词。如果有单元格设置它，请运行那个单元格。",
            )
        )
    return notes
