"""The commands of `%kimi`."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..api import kimi as modes
from ..api.conversation import current
from ..core.errors import KimiError
from ..core.settings import settings
from ..core.text import brief, plural
from ..service import endpoint
from ..service.route import mode
from ..system import secrets as keys
from ..system.secrets import redact
from ..tools.registry import remove_tool
from . import syntax
from .output import show

if TYPE_CHECKING:
    from .turns import TurnRunner


def run_command(name: str, argument: str, runner: Callable[[], "TurnRunner"]) -> None:
    conversation = current()
    match name:
        case "status":
            show(_status())
        case "help":
            show(syntax.help_text())
        case "offline" | "live" | "login" | "record" | "replay":
            _switch_mode(name, argument)
        case "check":
            from ..api.diagnosis import check

            show("\n".join(map(repr, check())))
        case "step" | "continue" | "deny":
            runner().go_on(name, argument)
        case "undo" | "reset" | "load":
            show(_change(name, argument))
            runner().offer_pending()
        case "save" | "export":
            getattr(conversation, name)(argument)
            show(f"Wrote {plural(len(conversation.turns), 'turn')} to {argument}.")
        case "steps":
            _show_steps(argument)
        case _:
            _report(name, argument)


def _status() -> str:
    conversation, url = current(), endpoint.base_url()
    waiting = " (the last is unfinished)" * any(not t.finished for t in conversation.turns[-1:])
    key = keys.origin() + ("" if endpoint.takes_key(url) else " (not sent to this endpoint)")
    rows = {
        "mode": mode,
        "model": settings.model + (f", effort {settings.effort}" if settings.effort else ""),
        "endpoint": endpoint.shown(url),
        "key": key,
        "turns": f"{len(conversation.turns)}{waiting}",
        "tools": brief(", ".join(conversation.tools), 200) or "none",
    }
    return "\n".join(f"{name:<9} {value}" for name, value in rows.items())


def _switch_mode(name: str, path: str) -> None:
    turns, recording = len(current().turns), mode.recording
    getattr(modes, name)(*[path] * bool(path))
    if mode.recording:
        said = [f"Mode: {mode}, which holds {plural(mode.recording.exchanges, 'exchange')}."]
    elif mode.offline:
        said = ["Offline: a rule-based simulator stands in for Kimi. No key is needed."]
    else:
        url = endpoint.base_url()
        said = [f"Live: requests go to {endpoint.shown(url)}."]
        if endpoint.takes_key(url) and not keys.current():
            said.append("There is no key yet: run %kimi login, or set MOONSHOT_API_KEY.")
    if recording and not mode.recording:
        said.append(f"{recording.name} is no longer in use.")
    if aside := turns - len(current().turns):
        said.append(f"Set aside {plural(aside, 'simulated turn')}; %kimi undo takes that back.")
    show(" ".join(said))


def _change(name: str, path: str) -> str:
    conversation = current()
    if name == "reset":
        conversation.reset()
        return "Started a new conversation. %kimi undo brings the old one back."
    if name == "undo":
        done = f"Took back {conversation.undo()}"
    else:
        conversation.load(path)
        done = f"Loaded {path}"
    simulated = sum(turn.simulated for turn in conversation.turns)
    among = f", {simulated} simulated" * bool(simulated)
    return f"{done}. The conversation has {plural(len(conversation.turns), 'turn')}{among}."


def _show_steps(argument: str) -> None:
    from .stepper import show_stepper

    conversation = current()
    count = len(conversation.turns)
    number = syntax.positive_number(argument, "%kimi steps") if argument else count
    if not 0 < number <= count:
        fix = f"Choose from 1 to {count}." if count else "Ask something with %%kimi first."
        raise KimiError(f"There is no turn {number or 1}. {fix}")
    turn, messages = (
        conversation.turns[number - 1],
        conversation.compose(conversation.turns[:number]),
    )
    first = turn.opening[0] if turn.opening else turn.rounds[0].message
    show_stepper(turn, messages, next(i for i, message in enumerate(messages) if message is first))


def _report(name: str, argument: str) -> None:
    from ..render import reports

    conversation = current()
    match name, argument.split():
        case "history", []:
            reports.show_history(conversation)
        case "history", ["--json"]:
            messages = conversation.compose(conversation.turns)
            print(redact(json.dumps(messages, ensure_ascii=False, indent=2)))
        case "tools", []:
            reports.show_tools(conversation.tools)
        case "tools", ["--remove", tool]:
            remove_tool(tool)
            show(f"Removed {tool}.")
        case "usage", []:
            reports.show_usage(conversation)
        case _:
            raise syntax.misuse(name)
