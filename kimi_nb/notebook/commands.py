"""The commands of `%kimi`. Each is defined here alone: parsing, help and completion follow."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from ..api.default import default as kimi
from ..api.diagnosis import Finding
from ..catalogue import chosen_speaker, tr
from ..core.errors import KimiError
from ..core.text import brief, padded, sentences, suggestion
from ..core.transcript import KEPT_TURNS
from ..render.labels import count_of
from ..system.keys import redact
from . import choices, flags, reports, syntax
from .output import show
from .stepper import show_stepper
from .turns import TurnRunner
from .wording import WORDING, reword

Run = Callable[[TurnRunner, str], None]  # Given the rest of the line.


@dataclass(frozen=True)
class Command:
    name: str
    value: str  # As help shows it: empty, PATH, or something optional in brackets.
    help: str
    run: Run
    read: Callable[[str], str]
    option_choices: choices.Choices  # For the value of an option, such as --remove.

    @property
    def usage(self) -> str:
        return f"%kimi {self.name} {self.value}".rstrip()

    def misuse(self) -> KimiError:
        return KimiError(tr("Write it as: {usage}", usage=self.usage))

    def choices(self, before: list[str], typed: str) -> Iterable[str]:
        if self.value == "PATH":
            return choices.paths(typed)
        return self.option_choices(typed) if before else re.findall(r"--\w+", self.value)


COMMANDS: dict[str, Command] = {}


def _joined_words(text: str) -> str:
    return " ".join(syntax.words(text))


def command(
    usage: str,
    help: str,
    python: str = "",
    read: Callable[[str], str] = _joined_words,
    option_choices: choices.Choices = lambda _: (),
    wording: dict[str, str] | None = None,
) -> Callable[[Run], None]:
    """`python` is how advice names the same action. The magics say the command instead."""

    def define(run: Run) -> None:
        name, _, value = usage.partition(" ")
        reader = syntax.path if value == "PATH" else read
        COMMANDS[name] = Command(name, value, help, run, reader, option_choices)
        WORDING.update({python: f"%kimi {name}"} if python else wording or {})

    return define


def parse(line: str) -> tuple[Run, str]:
    name, *rest = line.split(maxsplit=1) or ["#"]
    if name.startswith("#"):
        return _status, ""
    if name not in COMMANDS:
        hint = suggestion(name, COMMANDS) or tr(" %kimi help lists them; %%kimi asks a question.")
        raise KimiError(tr("There is no command {name}.{hint}", name=syntax.shown(name), hint=hint))
    given = COMMANDS[name]
    argument = given.read("".join(rest).strip())
    if (argument and not given.value) or (given.value == "PATH" and not argument):
        raise given.misuse()
    return given.run, argument


def refuse_as_prompt(line: str) -> None:
    """`%%kimi reset` is a command with a % too many."""
    name, *rest = line.split() or [""]
    if name in COMMANDS and len(rest) <= (1 if COMMANDS[name].value else 0):
        other = tr(" Or did you mean --{name}?", name=name) if f"--{name}" in flags.FLAGS else ""
        raise KimiError(
            tr(
                "{name} is a command, so it takes one %: %kimi {name}.{other}",
                name=name,
                other=other,
            )
        )


def help_text() -> str:
    return "\n".join(
        [
            tr(
                "Talk to Kimi. The lines below %%kimi are sent as they are, after the turns "
                "that\nstand above the cell. Re-running a cell replaces its own turn only."
            ),
            "",
            tr("%%kimi [FLAGS] [PROMPT], for one turn:"),
            *(f"  {f'{f.name} {f.value}':<40}{tr(f.help)}" for f in flags.FLAGS.values()),
            "",
            tr("%kimi alone shows the status. Its commands:"),
            *(f"  {c.usage:<40}{tr(c.help)}" for c in COMMANDS.values()),
            "",
            tr("Settings: %config KimiMagics. Tools: put @kimi_nb.tool above a function."),
        ]
    )


def _status(runner: TurnRunner, _: str) -> None:
    conversation, route, settings = kimi.current(), kimi.state.route, kimi.settings
    endpoint, turns = route.endpoint, conversation.turns
    unsent = "" if endpoint.takes_key(endpoint.url) else tr(" (not sent to this endpoint)")
    waiting = tr(" (the last is unfinished)") if turns and not turns[-1].finished else ""
    scripted = (
        tr(", with a script of {count} waiting", count=len(route.script)) if route.script else ""
    )
    effort = tr(", effort {effort}", effort=settings.effort) if settings.effort else ""
    rows = {
        tr("mode"): route.mode + scripted,
        tr("model"): settings.model + effort,
        tr("endpoint"): endpoint.shown,
        tr("key"): (reword(endpoint.key_origin) or tr("none")) + unsent,
        tr("turns"): f"{len(turns)}{waiting}{_below()}",
        tr("page"): runner.page.way,
        tr("tools"): brief(", ".join(conversation.tools), 200) or tr("none"),
    }
    show("\n".join(f"{padded(name, 9)} {value}" for name, value in rows.items()))


def _below() -> str:
    """A command sees only the turns above its cell."""
    history = kimi.current().history
    below = {turn for cell in history.cells_below() for turn in cell.turns}
    count = len(below - set(history.whole_view().turns))
    return tr(" (not counting {count:,} below this cell)", count=count) if count else ""


@contextmanager
def _new_mode_shown() -> Iterator[None]:
    route = kimi.state.route
    turns, recording, scripted = len(kimi.current().turns), route.recording, len(route.script)
    yield
    if route.recording:
        said = [
            tr(
                "Mode: {mode}, which holds {count:,} exchange{count:s}.",
                mode=route.mode,
                count=route.recording.exchanges,
            )
        ]
    elif route.offline:
        said = [tr("Offline: a rule-based simulator stands in for Kimi. No key is needed.")]
    else:
        said = [tr("Live: requests go to {address}.", address=route.endpoint.shown)]
        if route.endpoint.takes_key(route.endpoint.url) and not route.endpoint.key_origin:
            said.append(tr("There is no key yet: run %kimi login, or set MOONSHOT_API_KEY."))
    if recording and not route.recording:
        said.append(tr("{name} is no longer in use.", name=recording.name))
    if scripted and not route.script:
        said.append(tr("Dropped the scripted replies."))
    aside = turns - len(kimi.current().turns)
    if aside > 0:
        said.append(
            tr(
                "Set aside {count:,} simulated turn{count:s} for as long as you are live.",
                count=aside,
            )
        )
    show(sentences(*said))


def _show_written(path: str) -> None:
    show(
        tr(
            "Wrote {count:,} turn{count:s} to {path}{below}.",
            count=len(kimi.current().turns),
            path=path,
            below=_below(),
        )
    )


def _refuse_a_key(text: str) -> str:
    if syntax.words(text):
        raise KimiError(
            tr("Delete the key from this cell, or it is saved. Then run %kimi login alone.")
        )
    return ""


@command("help", "List the flags and commands")
def _help(_: TurnRunner, __: str) -> None:
    show(help_text())


@command("offline", "Use the simulator: no key, no network", "offline()")
def _offline(_: TurnRunner, __: str) -> None:
    with _new_mode_shown():
        kimi.offline()


@command("live", "Use the real service", "live()")
def _live(_: TurnRunner, __: str) -> None:
    with _new_mode_shown():
        kimi.live()


@command("login", "Enter an API key without showing it, and go live", "login()", _refuse_a_key)
def _login(_: TurnRunner, __: str) -> None:
    with _new_mode_shown():
        kimi.login()


@command("check", "Test the key, region, model, balance, widgets and page", "check()")
def _check(runner: TurnRunner, _: str) -> None:
    page = Finding("page", True, runner.page.way)
    if not runner.page.link.outline:
        advice = tr(
            "For JupyterLab or Notebook 7, install this kimi-nb where Jupyter runs, and reload."
        )
        page = Finding("page", None, runner.page.way, advice)
    findings = [*kimi.check(), page]
    show("\n".join(repr(replace(found, advice=reword(found.advice))) for found in findings))


@command("history [--json]", "Show the messages that will be sent")
def _history(_: TurnRunner, option: str) -> None:
    if option == "--json":
        # Not `show`, which would change some characters that are sent.
        print(redact(json.dumps(kimi.current().messages, ensure_ascii=False, indent=2)))
    elif option:
        raise COMMANDS["history"].misuse()
    else:
        reports.show_history(kimi.current())


@command(
    "undo", "Take back the last turn, re-run, reset, load or compaction", "conversation.undo()"
)
def _undo(runner: TurnRunner, _: str) -> None:
    done = kimi.current().undo()
    turns = count_of(kimi.current().turns, chosen_speaker())
    show(
        tr(
            "Took back {change}. The conversation has {turns}{below}.",
            change=done,
            turns=turns,
            below=_below(),
        )
    )
    runner.show_waiting()


@command("reset", "Start a new conversation", "conversation.reset()")
def _reset(runner: TurnRunner, _: str) -> None:
    kimi.current().reset()
    runner.show_divider()


@command(
    "compact [KEEP]",
    "Replace all but the last 2 turns, or KEEP, with a summary",
    wording={
        "conversation.compact()": "%kimi compact",
        "conversation.compact(keep=0)": "%kimi compact 0",
    },
)
def _compact(runner: TurnRunner, keep: str) -> None:
    if not re.fullmatch("[0-9]{0,9}", keep):
        raise COMMANDS["compact"].misuse()
    runner.compact(int(keep or KEPT_TURNS))


@command("steps [TURN]", "Step through a turn")
def _steps(runner: TurnRunner, chosen: str) -> None:
    turns = kimi.current().turns
    if not turns:
        raise KimiError(
            tr(
                "There is no turn {number}. Ask something with %%kimi first.",
                number=syntax.shown(chosen) or 1,
            )
        )
    number = syntax.positive_number(chosen, "%kimi steps") if chosen else turns[-1].number
    numbered = {turn.number: turn for turn in turns}  # As their cards say. The nearest wins.
    if number not in numbered:
        known = brief(", ".join(map(str, sorted(numbered))), 60)
        raise KimiError(
            tr(
                "There is no turn {number} above this cell. Choose from {known}.",
                number=number,
                known=known,
            )
        )
    show_stepper(kimi.current(), numbered[number], runner.page)


@command(
    "tools [--remove NAME]",
    "Show the registered tools, or remove one",
    option_choices=choices.tools,
    wording={"remove_tool(name)": "%kimi tools --remove NAME"},
)
def _tools(_: TurnRunner, option: str) -> None:
    match option.split():
        case []:
            reports.show_tools(kimi.current().tools)
        case ["--remove", name]:
            kimi.remove_tool(name)
            show(tr("Removed {name}.", name=name))
        case _:
            raise COMMANDS["tools"].misuse()


@command("usage", "Show tokens and cost")
def _usage(_: TurnRunner, __: str) -> None:
    reports.show_usage(kimi.current())


@command("step", "Run the pending calls, then pause again", "conversation.step()")
def _step(runner: TurnRunner, _: str) -> None:
    runner.approve(kimi.current().step)


@command(
    "continue", "Run the pending calls or finish a cut answer, and go on", "conversation.resume()"
)
def _continue(runner: TurnRunner, _: str) -> None:
    runner.approve(kimi.current().resume)


@command("deny [REASON]", "Refuse the pending calls", "conversation.deny()", syntax.free_text)
def _deny(runner: TurnRunner, reason: str) -> None:
    runner.go_on(partial(kimi.current().deny, reason))


@command("save PATH", "Save the conversation as JSON")
def _save(_: TurnRunner, path: str) -> None:
    kimi.current().save(path)
    _show_written(path)


@command("load PATH", "Load a saved conversation, a notebook or a list of messages")
def _load(runner: TurnRunner, path: str) -> None:
    kimi.current().load(path)
    runner.show_divider()


@command("export PATH", "Write an .html or .md transcript")
def _export(_: TurnRunner, path: str) -> None:
    kimi.current().export(path)
    _show_written(path)


@command("record PATH", "Store replies, and reuse them for the same request")
def _record(_: TurnRunner, path: str) -> None:
    with _new_mode_shown():
        kimi.record(path)


@command("replay PATH", "Answer only from a recording")
def _replay(_: TurnRunner, path: str) -> None:
    with _new_mode_shown():
        kimi.replay(path)
