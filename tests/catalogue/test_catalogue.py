import ast
import re
import tomllib
from collections import Counter
from functools import cache
from pathlib import Path
from string import Formatter

import pytest

import kimi_nb
from kimi_nb.catalogue import ENGLISH, Speaker
from kimi_nb.core.settings import Settings
from kimi_nb.notebook.commands import COMMANDS
from kimi_nb.notebook.flags import FLAGS
from kimi_nb.notebook.wording import WORDING

PACKAGE = Path(kimi_nb.__file__).parent
FILES = [tomllib.loads(f.read_text("utf-8")) for f in (PACKAGE / "catalogue/zh").glob("*.toml")]
CHINESE = {english: chinese for file in FILES for english, chinese in file.items()}
HELP = {
    entry.help
    for table in (FLAGS, COMMANDS, Settings.class_traits(config=True))
    for entry in table.values()
}
LAB = {
    message
    for script in (Path(__file__).parents[2] / "labextension/static").glob("*.js")
    for message in re.findall(r'\bsay\(\s*"([^"]+)"', script.read_text("utf-8"))
}
# Files, and names within them, whose English no user is meant to read in Chinese.
STAYS_ENGLISH = {
    # It goes to the model, in an attachment or a tool's result.
    "attach/above.py": "_of_cell",
    "attach/delimited.py": "_described _about_strays _separator",
    "attach/documents.py": "bundle_text with_output",
    "attach/frames.py": "wrapped_frame",
    "attach/grids.py": "sampled_grid _layout _raggedness",
    "attach/names.py": "names",
    "attach/pdf/annotations.py": "annotations",
    "attach/pdf/document.py": "_REMARKS _attachment _remark",
    "attach/profiles.py": "profile_lines",
    "attach/reprs.py": "bounded_repr",
    "attach/word/content.py": "_text _run _field_edge _drawing",
    "attach/word/document.py": "read",
    "attach/workbooks.py": "_KEY from_file _head",
    "attach/xlsx.py": "_without_result",
    "core/arrays.py": "describe_array",
    "core/builtin.py": "CODE_SUMMARY FETCH_SUMMARY SEARCH_SUMMARY",
    "core/request.py": "_with_images_apart",
    "core/summaries.py": "SUMMARY_INSTRUCTIONS",
    "core/tables.py": "_frame_lines",
    "core/text.py": "shorten",
    "core/transcript.py": "_LABEL",
    "core/rounds.py": "NOT_RUN _PUT_BACK answer deny",
    "notebook/recorder.py": "_NOT_KEPT",
    "system/loops.py": "await_here",
    "tools/mcp.py": "call",
    "tools/mcp_tools.py": "_text _picture",
    "tools/python/execution.py": "_NOTHING_SHOWN _show_unfinished execute",
    "tools/python/faults.py": "_CUT_OFF _cause fault_text",
    "tools/python/offer.py": "_DESCRIPTION",
    "tools/python/output.py": "text",
    "tools/python/printing.py": "_FROM_OTHERS",
    "tools/results.py": "written read _TOO_MANY_IMAGES",
    "tools/running.py": "INTERRUPTED RAN_ELSEWHERE _checked with_edit",
    "tools/search.py": "__str__",
    "tools/web.py": "_FETCH _NOTHING _SEARCH _WARNING",
    "simulator/builtin_tools.py": "_DID_NOT_RUN",
    "weather/__init__.py": "get_weather",
    "weather/places.py": "_choose",
    # It is a prompt or a reply that a check sends through the learner's code.
    "course/lessons/describing.py": "air_tool",
    "course/lessons/loops.py": "run_limited mend_the_loop _expect_loop",
    "course/lessons/messages.py": "chat _expect_chat",
    # It stands for a service's own words.
    "simulator/open_meteo.py": "respond _required _forecast",
    "simulator/protocol.py": "check _check_messages _check_tools _bad_schema",
    "simulator/server.py": "_complete _parsed",
    "simulator/shapes.py": "_faults",
    "simulator/web.py": "_invalid_url",
    "tools/schema_rules.py": "schema_fault",
    # It is written to a file.
    "render/export.py": "_as_html",
    # It is in Python's own manner, or is never shown.
    "__init__.py": "__getattr__",
    "core/repair.py": "_literal",
    "simulator/outcomes.py": "percent",
    "render/inert.py": "_END",
    "service/arrival.py": "__call__",
    "service/language.py": "__repr__ __setattr__",
}
# Its Chinese lists the cells without counting them.
UNCOUNTED = "Left out the cards of {count:,} cells ({named} from the top): {cause}. {fix}."
TRANSLATORS = ("tr", "say", "later")
OUTLETS = re.compile(
    r"(?!ValueError|TypeError)\w*Error|Paused|Interrupted|NoAnswer|Finding|Wait|"
    r"print|show|notice|quiet|pill|refuse|getpass|button"
)
SENTENCE = re.compile(r"(?s)\W*(?:[A-Z][a-z]*\b|\{\}).*\b[a-z]{2,}\b.*[.?!:…]\W*")
WORDS = re.compile(r"[A-Za-z]{2,} [a-z]{2,}\b|^[A-Z][a-z]+[.…]$")


@cache
def sources():
    files = {file.relative_to(PACKAGE).as_posix(): file for file in PACKAGE.rglob("*.py")}
    return {name: ast.parse(file.read_text("utf-8")) for name, file in files.items()}


def callee(node):
    is_call = isinstance(node, ast.Call)
    return getattr(node.func, "id", getattr(node.func, "attr", "")) if is_call else ""


def shape(node):
    """The text of a string, with {} for each field of an f-string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(shape(part) or "{}" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def untranslated(node, owner="", is_shown=False):
    """Sentences anywhere, and any words given to an error or a notice, each with its owner."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        owner = node.name
    elif isinstance(node, ast.Assign) and not owner:
        owner = ast.unparse(node.targets[0])
    is_docstring = isinstance(node, ast.Expr) and shape(node.value)
    if is_docstring or callee(node).startswith("compile") or isinstance(node, ast.Assert):
        return
    text, children = shape(node), list(ast.iter_child_nodes(node))
    if WORDS.search(text) and (is_shown or SENTENCE.fullmatch(text)) and text not in HELP:
        yield owner, text
    if isinstance(node, ast.JoinedStr):
        children = [part for part in node.values if not shape(part)]
    elif callee(node) in TRANSLATORS and node.args and isinstance(node.args[0], ast.Constant):
        children.remove(node.args[0])
    is_shown = is_shown or bool(OUTLETS.fullmatch(callee(node))) or callee(node) in TRANSLATORS
    for child in children:
        yield from untranslated(child, owner, is_shown)


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name and name.isidentifier()}


@cache
def translating_calls():
    nodes = (node for tree in sources().values() for node in ast.walk(tree))
    calls = (node for node in nodes if callee(node) in TRANSLATORS and len(node.args) == 1)
    return [call for call in calls if isinstance(call.args[0], ast.Constant)]


def test_every_message_has_a_translation_and_none_is_left_over():
    assert {call.args[0].value for call in translating_calls()} | HELP | LAB == CHINESE.keys()


def test_a_message_is_translated_once():
    counts = Counter(english for file in FILES for english in file)
    assert [english for english, count in counts.items() if count > 1] == []


def test_a_translation_has_the_same_fields_and_no_plural():
    for english, chinese in CHINESE.items():
        assert fields(english) - ({"count"} if english == UNCOUNTED else set()) == fields(chinese)
        assert ":s}" not in chinese, english


def test_each_call_fills_the_fields_of_its_message():
    for call in translating_calls():
        given = {keyword.arg for keyword in call.keywords}
        if callee(call) != "later" and None not in given:
            assert given == fields(call.args[0].value), call.args[0].value


def test_a_translation_keeps_the_names_that_the_magics_reword():
    for english, chinese in CHINESE.items():
        assert [name for name in WORDING if name in english and name not in chinese] == [], english


def test_no_message_goes_round_the_catalogue():
    found = {
        (file, owner): text
        for file, tree in sources().items()
        for owner, text in untranslated(tree)
    }
    excused = {(file, owner) for file, owners in STAYS_ENGLISH.items() for owner in owners.split()}
    assert {place: text for place, text in found.items() if place not in excused} == {}
    assert excused - found.keys() == set()


@pytest.mark.parametrize(
    "code",
    [
        'raise KimiError("It is broken.")',
        'raise KimiError(tr("Broken."), f"mend the {part}")',
        'advice = f"{name} is gone. Try again."',
        'output.show("no luck" if sad else "")',
        'print(tr("Done: {what}", what="the lot"))',
        'tr(f"No tool {name}.")',
        'raise Interrupted("Stopped.")',
    ],
)
def test_the_scan_finds_an_untranslated_message(code):
    assert len(list(untranslated(ast.parse(code)))) == 1


def test_plurals_and_two_uses_of_one_text():
    turns = "{count:,} turn{count:s}"
    assert [ENGLISH(turns, count=n) for n in (0, 1, 1200)] == ["0 turns", "1 turn", "1,200 turns"]
    uses = ("Reasoning", "Reasoning##as a step")
    assert list(map(ENGLISH, uses)) == ["Reasoning", "Reasoning"]
    assert list(map(Speaker("zh"), uses)) == ["思考过程", "思考"]
