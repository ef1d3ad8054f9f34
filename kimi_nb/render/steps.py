"""A turn as a series of hops between you, your code, the model and the tool."""

from dataclasses import dataclass
from typing import Literal
from zlib import crc32

from ..core.messages import text_of
from ..core.text import Say, brief
from ..core.turn import Call, Turn
from . import html, labels

Actor = Literal["you", "code", "model", "tool"]
_EXCERPT_CHARS = 600


@dataclass
class Step:
    source: Actor
    target: Actor
    title: str
    explanation: str
    detail: str
    messages: int  # How many of the turn's own messages exist after this step.
    adds_message: bool = False


def actor_name(actor: Actor, say: Say) -> str:
    names = {
        "you": ("You", "你"),
        "code": ("Your code", "你的代码"),
        "model": ("Model", "模型"),
        "tool": ("Tool", "工具"),
    }
    return say(*names[actor])


def steps_of(turn: Turn) -> list[Step]:
    say, steps, count = labels.language(turn), [], sum("tools" not in m for m in turn.opening)

    def add(source: Actor, target: Actor, title: str, why: str, detail: str, new: bool) -> None:
        steps.append(Step(source, target, title, why, detail, count, new))

    why = say("Your code appends it to messages.", "你的代码把它追加到 messages。")
    add("you", "code", say("You ask", "你提问"), why, turn.prompt, True)
    for round in turn.rounds:
        why = say(
            "The model remembers nothing, so the whole list goes, with the tools' descriptions.",
            "模型没有记忆，所以整个列表连同工具的描述一起发送。",
        )
        add("code", "model", say("Request", "发送请求"), why, "", False)
        if round.reasoning:
            why = say(
                "This is reasoning_content. It must go back with the rest of the message.",
                "这就是 reasoning_content，必须随整条消息一起发回。",
            )
            add("model", "model", say("Reasoning", "思考"), why, round.reasoning, False)
        count += 1
        if not round.calls:
            why = say("There are no tool_calls, so the loop ends.", "没有 tool_calls，循环结束。")
            if round.cut:
                why = say(
                    "finish_reason is length: the answer ran out of tokens.",
                    "finish_reason 是 length：回答用尽了 token。",
                )
            add("model", "you", say("Answer", "回答"), why, text_of(round.message), True)
        for index, call in enumerate(round.calls):
            why = say(
                "The model only writes a request. Nothing has run yet.",
                "模型只是写下一个请求，此时什么都还没有运行。",
            )
            title = f"{say('Call', '调用')} {brief(call.name)}"
            add("model", "code", title, why, call.arguments, index == 0)
        for call in round.calls:
            if not call.reply:
                continue
            ran = call.status in ("done", "failed", "interrupted")
            arguments = call.arguments_to_run
            checker: Actor = "you" if call.status in ("denied", "typed", "skipped") else "code"
            title = f"{say('Check', '校验')} {brief(call.name)}"
            add(checker, "tool" if ran else "code", title, _verdict(call, say), arguments, False)
            count += 1
            why = say(
                "It is appended as a tool message, whose tool_call_id pairs it with its call.",
                "结果作为 tool 消息追加，靠 tool_call_id 与调用配对。",
            )
            title = f"{say('Result', '结果')} · {labels.status(call, say)[0]}"
            add("tool" if ran else "code", "code", title, why, html.indented(call.result), True)
    return steps


def _verdict(call: Call, say: Say) -> str:
    if call.status == "invalid":
        return say("The call fails the check, so nothing runs.", "没有通过校验，所以不会运行。")
    if call.status == "denied":
        return say("You deny the call, so nothing runs.", "你拒绝了这次调用，所以不会运行。")
    if call.status == "typed":
        return say("You answer in the tool's place.", "你代替工具给出了结果。")
    if call.status == "skipped":
        return say("You ask something else, so nothing runs.", "你接着问了别的，所以不会运行。")
    return say(
        "The tool is registered and the arguments fit its schema, so your code runs it.",
        "工具已注册，参数符合 schema，于是你的代码运行它。",
    )


def hop(step: Step, say: Say) -> str:
    return " → ".join(actor_name(actor, say) for actor in dict.fromkeys([step.source, step.target]))


def steps_fold(turn: Turn, pills: str = "") -> str:
    """The steps with no kernel: folds that share a name open one at a time."""
    say, steps = labels.language(turn), steps_of(turn)
    group = f"kimi-{turn.number}-{crc32(turn.prompt.encode()):x}"
    folds = []
    for number, step in enumerate(steps, 1):
        size = say("messages: {} earlier + {} from this turn", "messages：之前 {} 条 + 本轮 {} 条")
        body = html.div(html.prose(step.explanation))
        body += html.pre(step.detail, _EXCERPT_CHARS) if step.detail else ""
        body += html.quiet(size.format(turn.earlier, step.messages))
        summary = f"{number}. {html.prose(step.title)} {html.quiet(hop(step, say))}"
        folds.append(html.fold(summary, body, group=group))
    title = say(f"{len(steps)} steps", f"共 {len(steps)} 步")
    return html.fold(pills + html.quiet(title), html.div("".join(folds), html.SCROLL), "kimi-steps")
