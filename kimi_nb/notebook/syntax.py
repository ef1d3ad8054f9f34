"""The flags of `%%kimi` and the commands of `%kimi`. Parsing, help and completion read these."""

import re
from typing import NamedTuple

from ..core.errors import KimiError
from ..core.text import brief, suggestion
from ..system.secrets import redact_ids


class Entry(NamedTuple):
    value: str
    help: str


FLAGS = {
    "--model": Entry("ID", "Use this model"),
    "--effort": Entry("low|high|max", "How hard the model thinks"),
    "--tool-choice": Entry("auto|none|required|NAME", "Allow, forbid or force tool calls"),
    "--step": Entry("", "Pause before every round of tool calls"),
    "--append": Entry("", "Add a turn even when this cell already has one"),
    "--var": Entry("NAME", "Attach a variable (repeatable)"),
    "--file": Entry("PATH", "Attach text, an image or a notebook (repeatable)"),
    "--error": Entry("", "Attach the last exception and its cell"),
    "--cells": Entry("N", "Attach the last N code cells and their results"),
    "--out": Entry("NAME", "Store the answer in a variable"),
    "--schema": Entry("MODEL", "Get the answer as an object of this pydantic model"),
    "--code": Entry("", "Put the answer's code in a new cell, without running it"),
}
COMMANDS = {
    "help": Entry("", "List the flags and commands"),
    "offline": Entry("", "Use the simulator: no key, no network"),
    "live": Entry("", "Use the real service"),
    "login": Entry("", "Enter an API key without showing it, and go live"),
    "check": Entry("", "Test the key, region, model, balance and widgets"),
    "history": Entry("[--json]", "Show the messages that will be sent"),
    "undo": Entry("", "Take back the last turn, re-run, reset or load"),
    "reset": Entry("", "Start a new conversation"),
    "steps": Entry("[TURN]", "Step through a turn"),
    "tools": Entry("[--remove NAME]", "Show the registered tools, or remove one"),
    "usage": Entry("", "Show tokens and cost"),
    "step": Entry("", "Run the pending calls, then pause again"),
    "continue": Entry("", "Run the pending calls, and go on to the end"),
    "deny": Entry("[REASON]", "Refuse the pending calls"),
    "save": Entry("PATH", "Save the conversation as JSON"),
    "load": Entry("PATH", "Load a saved conversation or a list of messages"),
    "export": Entry("PATH", "Write an .html or .md transcript"),
    "record": Entry("PATH", "Store replies, and reuse them for the same request"),
    "replay": Entry("PATH", "Answer only from a recording"),
}

_WORD = re.compile(r"""\s*(#.*|(?:--[\w-]+=)?(?:"[^"]*"|'[^']*')(?!\S)|\S+)""")
_LOOKALIKE_DASHES = re.compile("^[—–－]+")


def help_text() -> str:
    def section(entries: dict[str, Entry], prefix: str) -> list[str]:
        return [f"  {f'{prefix}{name} {e.value}':<40}{e.help}" for name, e in entries.items()]

    return "\n".join(
        [
            "Talk to Kimi. The lines below %%kimi are sent as they are; each kernel has one",
            "conversation, and re-running a cell replaces its turn.",
            "\n%%kimi [FLAGS], for one turn:",
            *section(FLAGS, ""),
            "\n%kimi alone shows the status. Its commands:",
            *section(COMMANDS, "%kimi "),
            "\nSettings: %config KimiMagics. Tools: put @kimi_nb.tool above a function.",
        ]
    )


def shown(word: str) -> str:
    return brief(redact_ids(word), 40)  # It may be a key, typed in the wrong place.


def words(line: str) -> list[str]:
    """Quotes group words, # starts a comment, and a backslash is only a backslash."""
    found = []
    for word in _WORD.findall(line):
        if word.startswith("#"):
            break
        flag, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
        found += [flag] * bool(flag) + [_unquoted(value)] * bool(equals or not flag)
    return found


def _unquoted(word: str) -> str:
    if word[:1] in tuple("“”‘’「"):
        raise KimiError(f'{shown(word)} has a curly quote. Use straight ones: "like this".')
    if word[:1] not in tuple("\"'"):
        return word
    if len(word) < 2 or word[-1] != word[0]:
        raise KimiError(
            f"The quote in {shown(word)} is not closed. End it with a straight {word[0]}."
        )
    return word[1:-1]


def parse_flags(line: str) -> list[tuple[str, str]]:
    """Each flag with its value, in order."""
    parsed: list[tuple[str, str]] = []
    remaining = iter(words(line))
    for word in remaining:
        dashed = _LOOKALIKE_DASHES.sub("--", word)
        if not dashed.startswith("-"):
            raise KimiError(
                f"{shown(word)} is not a flag. Write the prompt on the lines below %%kimi, "
                "and put quotes round a value with spaces."
            )
        if word not in FLAGS:
            hint = suggestion(dashed, FLAGS) or " %kimi help lists them."
            raise KimiError(f"There is no flag {shown(word)}.{hint}")
        value = next(remaining, "") if FLAGS[word].value else ""
        if FLAGS[word].value and (not value or value.startswith("--")):
            raise KimiError(f"{word} needs a value: {word} {FLAGS[word].value}.")
        if word not in ("--var", "--file") and word in dict(parsed):
            raise KimiError(f"{word} is given twice. Keep one.")
        parsed.append((word, value))
    return parsed


def parse_command(line: str) -> tuple[str, str]:
    """The command, or "status", and the rest of the line."""
    name, *rest = line.split(maxsplit=1) or ["#"]
    if name.startswith("#"):
        return "status", ""
    if name not in COMMANDS:
        hint = suggestion(name, COMMANDS) or " %kimi help lists them; %%kimi asks a question."
        raise KimiError(f"There is no command {shown(name)}.{hint}")
    text, wanted = "".join(rest).strip(), COMMANDS[name].value
    if name == "deny":  # Free text, where an apostrophe is not a quote.
        return name, re.sub(r"""^#.*|^(["'])(.*)\1$""", r"\2", text)
    parts = words(text)
    if name == "login" and parts:
        raise KimiError(
            "Delete the key from this cell, or it is saved. Then run %kimi login alone."
        )
    if (parts and not wanted) or (wanted == "PATH" and not parts):
        raise misuse(name)
    unquoted_path = wanted == "PATH" and len(parts) > 1  # Its spaces must stay as they are.
    return name, re.sub(r"\s+#.*", "", text) if unquoted_path else " ".join(parts)


def misuse(command: str) -> KimiError:
    return KimiError(f"Write it as: %kimi {command} {COMMANDS[command].value}".rstrip())


def positive_number(text: str, what: str) -> int:
    if not re.fullmatch("0*[1-9][0-9]{0,8}", text):
        raise KimiError(f"{what} takes a whole number from 1 up, not {shown(text)}.")
    return int(text)
