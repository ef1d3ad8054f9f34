"""The flags of `%%kimi`. Each is defined here alone: parsing, help and completion follow."""

import keyword
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import reduce
from traceback import format_exception_only
from typing import Any

from .. import attach
from ..catalogue import tr
from ..core.errors import KimiError
from ..core.request import CHOICES
from ..core.settings import EFFORTS
from ..core.text import brief, sentences, suggestion
from ..service.models import PRICES
from ..system.secrets import admit
from . import choices, syntax
from .page import Page
from .wording import WORDING

_DASHED = re.compile(r"^[-—–－−](?:[-—–－−]+|(?![\d\s]))")  # Not a negative number or a bullet.
_DASHED_WORD = re.compile(r"(?a)(?:--|[—–－−]|(?<![\w-])-)[A-Za-z][A-Za-z-]*")
_OPERATOR = re.compile(r"[-+*/%@&|^<>=!.,]")
_ALIKE, _ALIKE_WITH_DASHES = 0.85, 0.8
_OPENERS = ("what", "why", "how", "when", "where", "which", "who", "is", "can", "explain", "write")


@dataclass
class Order:
    """What one cell asks for."""

    namespace: dict[str, Any]
    page: Page
    options: dict[str, Any] = field(default_factory=dict)  # For `Conversation.ask`.
    attachments: list[attach.Attachment] = field(default_factory=list)
    above: bool = False
    dry_run: bool = False
    variable: str | None = None
    code: bool = False

    def look_up(self, dotted: str) -> Any:
        name, *attributes = dotted.split(".")
        try:
            return reduce(getattr, attributes, self.namespace[name])
        except (KeyError, AttributeError):
            raise self._no_variable(dotted) from None

    def evaluate(self, expression: str) -> Any:
        if expression.isidentifier():  # So that `id` or `list` is not taken for the built-in.
            return self.look_up(expression)
        shown = syntax.shown(expression)
        try:
            compiled = compile(expression.strip(), "<expression>", "eval")
        except (SyntaxError, ValueError) as error:
            raise KimiError(
                tr(
                    "{expression} is not a Python expression: {cause}.",
                    expression=shown,
                    cause=error.args[0],
                ),
                tr("Put \"…\" round one with spaces, and '…' round the strings in it."),
            ) from None
        try:
            return eval(compiled, self.namespace)
        except Exception as error:
            if isinstance(error, NameError) and error.name in compiled.co_names:
                raise self._no_variable(str(error.name)) from None
            cause = brief(admit("".join(format_exception_only(error))), 300)
            raise KimiError(
                tr(
                    "Nothing was sent, as {expression} raised {cause}",
                    expression=shown,
                    cause=cause,
                )
            ) from None

    def _no_variable(self, name: str) -> KimiError:
        hint = suggestion(name, self.namespace) or tr(" Run the cell that defines it first.")
        return KimiError(
            tr("There is no variable {name}.{hint}", name=syntax.shown(name), hint=hint)
        )


Apply = Callable[[Order, str], None]


@dataclass(frozen=True)
class Flag:
    name: str
    value: str  # As help shows it. Empty if the flag takes none.
    help: str
    apply: Apply
    choices: choices.Choices
    repeatable: bool


FLAGS: dict[str, Flag] = {}


def flag(
    usage: str,
    help: str,
    offers: choices.Choices = lambda _: (),
    repeatable: bool = False,
    wording: dict[str, str] | None = None,
) -> Callable[[Apply], None]:
    def define(apply: Apply) -> None:
        name, _, value = usage.partition(" ")
        FLAGS[name] = Flag(name, value, help, apply, offers, repeatable)
        WORDING.update(wording or {})

    return define


@flag("--model ID", "Use this model", choices.among(*PRICES))
def _model(order: Order, model: str) -> None:
    order.options["model"] = model


@flag(
    "--effort low|high|max",
    "How hard the model thinks",
    choices.among(*EFFORTS),
    wording={'effort="low"': "--effort low"},
)
def _effort(order: Order, effort: str) -> None:
    order.options["effort"] = effort


@flag(
    "--tool-choice auto|none|required|NAME",
    "Allow, forbid or force tool calls",
    lambda typed: [*CHOICES, *choices.tools(typed)],
    wording={"tool_choice": "--tool-choice"},
)
def _tool_choice(order: Order, choice: str) -> None:
    order.options["tool_choice"] = choice


@flag("--step", "Pause before every round of tool calls", wording={"step=True": "%%kimi --step"})
def _step(order: Order, _: str) -> None:
    order.options["step"] = True


@flag("--append", "Keep this cell's earlier turns, and add one")
def _append(order: Order, _: str) -> None:
    order.page.keep_earlier_run()


@flag("--dry-run", "Show the request, with its rough tokens and cost, and send nothing")
def _dry_run(order: Order, _: str) -> None:
    order.dry_run = True


@flag(
    "--run",
    "Let the model run Python in this kernel, with your approval",
    wording={"run=True": "--run"},
)
def _run(order: Order, _: str) -> None:
    order.options["run"] = True


@flag("--yes", "With --run, approve this turn's code in advance", wording={"yes=True": "--yes"})
def _yes(order: Order, _: str) -> None:
    order.options["yes"] = True


@flag("--search", "Let the model search the web and read pages")
def _search(order: Order, _: str) -> None:
    order.options["search"] = True


@flag(
    "--var EXPRESSION",
    "Attach a variable or any other value (repeatable)",
    choices.variables,
    repeatable=True,
)
def _var(order: Order, expression: str) -> None:
    value = order.evaluate(expression)
    if value is None and expression.endswith(")"):  # Such as df.info(), which only prints.
        raise KimiError(
            tr(
                "{expression} gives None, so there is nothing to attach.",
                expression=syntax.shown(expression),
            ),
            tr("To send what it prints, run it in a cell, and use --cells 1."),
        )
    order.attachments.append(attach.var(expression, value))


@flag(
    "--file PATH",
    "Attach text, an image, a PDF, xlsx, docx or notebook (repeatable)",
    choices.paths,
    repeatable=True,
)
def _file(order: Order, path: str) -> None:
    order.attachments.append(attach.file(path))


@flag("--error", "Attach the last exception and its cell", wording={"attach.error()": "--error"})
def _error(order: Order, _: str) -> None:
    order.attachments.append(attach.error())


@flag(
    "--cells N",
    "Attach the last N code cells and their results",
    wording={"attach.cells()": "--cells"},
)
def _cells(order: Order, count: str) -> None:
    order.attachments.append(attach.cells(syntax.positive_number(count, "--cells")))


@flag("--above", "Attach the notebook above this cell: Markdown, code and outputs")
def _above(order: Order, _: str) -> None:
    order.above = True


@flag("--out NAME", "Store the answer in a variable", choices.variables)
def _out(order: Order, name: str) -> None:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise KimiError(
            tr("--out takes a variable name such as answer, not {name}.", name=syntax.shown(name))
        )
    order.variable = name


@flag("--schema MODEL", "Get the answer as an object of this pydantic model", choices.schemas)
def _schema(order: Order, name: str) -> None:
    order.options["schema"] = order.look_up(name)


@flag("--code", "Put the code that worked, or else the answer's, in a new cell")
def _code(order: Order, _: str) -> None:
    order.code = True


def read_order(line: str, body: str, namespace: dict[str, Any], page: Page) -> tuple[Order, str]:
    """What the cell asks for, and its prompt."""
    given, rest = parse(line)
    if rest:
        _refuse_unless_prompt(rest, body, given[-1] if given else None)
    order = Order(namespace, page)
    for each, value in given:
        each.apply(order, value)
    return order, f"{rest}\n{body}" if rest and body.strip() else rest or body


def parse(line: str) -> tuple[list[tuple[Flag, str]], str]:
    """Each flag with its value, in order, and the text that follows them."""
    parsed: list[tuple[Flag, str]] = []
    rest = line.strip()
    while _DASHED.match(rest):
        typed, rest = syntax.first_word(rest)
        word, *values = syntax.words(typed)
        given = _named(word)
        if given.value and not values:
            typed, rest = syntax.first_word(rest)
            values = syntax.words(typed)
        value = "".join(values)
        if given.value and (not value or value.startswith("--")):
            raise KimiError(
                tr("{flag} needs a value: {flag} {value}.", flag=word, value=given.value)
            )
        if value and not given.value:
            raise KimiError(tr("{flag} takes no value.", flag=word))
        if not given.repeatable and any(earlier is given for earlier, _ in parsed):
            raise KimiError(tr("{flag} is given twice. Keep one.", flag=word))
        parsed.append((given, value))
    return parsed, "" if rest.startswith("#") else rest


def _named(word: str) -> Flag:
    if word not in FLAGS:
        hint = (word != "--help" and suggestion(_as_flag(word), FLAGS)) or tr(
            " %kimi help lists them."
        )
        raise KimiError(tr("There is no flag {name}.{hint}", name=syntax.shown(word), hint=hint))
    return FLAGS[word]


def _as_flag(word: str) -> str:
    return "--" + _DASHED.sub("", word).partition("=")[0].lower()


def _refuse_unless_prompt(text: str, body: str, before: tuple[Flag, str] | None) -> None:
    """A mistyped flag must not be paid for as a question. `before` is the last flag."""
    advice = tr("If it belongs to the prompt, write that on the lines below %%kimi.")
    for word in _DASHED_WORD.findall(text):
        if _flag_like(word, _ALIKE_WITH_DASHES):
            raise KimiError(
                tr("{word} stands after other text. Put the flags first.", word=word), advice
            )
    first, *others = words = text.split()
    said = tr("{word} is not a flag.", word=syntax.shown(first))
    meant = FLAGS.get(_as_flag("-".join(words))) or _flag_like(first, _ALIKE)
    meant = meant if first.islower() else None
    if meant and (len(words) <= 2 or re.search("[-=]", first) or _takes(meant, others[0])):
        raise KimiError(said + tr(" Did you mean {name}?", name=meant.name), advice)
    last, value = before or (None, "")
    if last and last.repeatable and _takes(last, first):
        raise KimiError(sentences(said, tr("Give each its own {flag}.", flag=last.name)), advice)
    if last is FLAGS["--var"] and _OPERATOR.match(text):
        raise KimiError(
            sentences(said, tr("If it is part of a value, put quotes round that.")), advice
        )
    if last is FLAGS["--out"] and value.lower() in _OPENERS:
        raise KimiError(
            tr("--out needs a name before the prompt, as in --out answer {word} …", word=value)
        )
    if text.endswith(tuple("?!.:？！。：")):
        return
    is_one_word = not others and text.isascii()
    is_stray = is_one_word or bool(value) or any(_takes(FLAGS["--effort"], each) for each in words)
    if (is_stray and body.strip()) or (is_one_word and value):
        raise KimiError(
            sentences(said, tr("If it is part of a value, put quotes round that.")), advice
        )


def _flag_like(word: str, cutoff: float) -> Flag | None:
    names = get_close_matches(_as_flag(word), FLAGS, n=1, cutoff=cutoff)
    return FLAGS[names[0]] if names else None


def _takes(given: Flag, word: str) -> bool:
    return word in given.choices(word)
