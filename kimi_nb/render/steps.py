"""A turn as a series of hops between you, your code, the model and the tool."""

from dataclasses import dataclass
from typing import Literal
from zlib import crc32

from ..catalogue import Speaker, later
from ..core.messages import text_of
from ..core.rounds import Call
from ..core.text import brief
from ..core.turn import Turn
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


def actor_name(actor: Actor, say: Speaker) -> str:
    names = {
        "you": later("You"),
        "code": later("Your code"),
        "model": later("Model"),
        "tool": later("Tool"),
    }
    return say(names[actor])


def steps_of(turn: Turn) -> list[Step]:
    say, steps, count = labels.language(turn), [], sum("tools" not in m for m in turn.opening)

    def add(source: Actor, target: Actor, title: str, why: str, detail: str, new: bool) -> None:
        steps.append(Step(source, target, title, why, detail, count, new))

    why = say("Your code appends it to messages.")
    add("you", "code", say("You ask"), why, turn.prompt, True)
    for round in turn.rounds:
        why = say(
            "The model remembers nothing, so the whole list goes, with the tools' descriptions."
        )
        add("code", "model", say("Request"), why, "", False)
        if round.reasoning:
            why = say("This is reasoning_content. It must go back with the rest of the message.")
            add("model", "model", say("Reasoning##as a step"), why, round.reasoning, False)
        count += 1
        if not round.calls:
            why = say("There are no tool_calls, so the loop ends.")
            if round.cut:
                why = say("finish_reason is length: the answer ran out of tokens.")
            add("model", "you", say("Answer"), why, text_of(round.message), True)
        for index, call in enumerate(round.calls):
            why = say("The model only writes a request. Nothing has run yet.")
            title = f"{say('Call')} {brief(call.name)}"
            add("model", "code", title, why, call.arguments, index == 0)
        for call in round.calls:
            if not call.reply:
                continue
            ran = call.status in ("done", "failed", "interrupted")
            arguments = call.arguments_to_run
            checker: Actor = "you" if call.status in ("denied", "typed", "skipped") else "code"
            title = f"{say('Check')} {brief(call.name)}"
            add(checker, "tool" if ran else "code", title, _verdict(call, say), arguments, False)
            count += 1
            why = say(
                "It is appended as a tool message, whose tool_call_id pairs it with its call."
            )
            title = f"{say('Result')} · {labels.status(call, say)[0]}"
            add("tool" if ran else "code", "code", title, why, html.indented(call.result), True)
    return steps


def _verdict(call: Call, say: Speaker) -> str:
    if call.status == "invalid":
        return say("The call fails the check, so nothing runs.")
    if call.status == "denied":
        return say("You deny the call, so nothing runs.")
    if call.status == "typed":
        return say("You answer in the tool's place.")
    if call.status == "skipped":
        return say("You ask something else, so nothing runs.")
    return say("The tool is registered and the arguments fit its schema, so your code runs it.")


def hop(step: Step, say: Speaker) -> str:
    return " → ".join(actor_name(actor, say) for actor in dict.fromkeys([step.source, step.target]))


def steps_fold(turn: Turn, pills: str = "") -> str:
    """The steps with no kernel: folds that share a name open one at a time."""
    say, steps = labels.language(turn), steps_of(turn)
    group = f"kimi-{turn.number}-{crc32(turn.prompt.encode()):x}"
    folds = []
    for number, step in enumerate(steps, 1):
        size = say(
            "messages: {earlier} earlier + {own} from this turn",
            earlier=turn.earlier,
            own=step.messages,
        )
        body = html.div(html.prose(step.explanation))
        body += html.pre(step.detail, _EXCERPT_CHARS) if step.detail else ""
        body += html.quiet(size)
        summary = f"{number}. {html.prose(step.title)} {html.quiet(hop(step, say))}"
        folds.append(html.fold(summary, body, group=group))
    title = say("{count} steps", count=len(steps))
    return html.fold(pills + html.quiet(title), html.div("".join(folds), html.SCROLL), "kimi-steps")
