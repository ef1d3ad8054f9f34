import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import kimi_nb
from kimi_nb.core.settings import Settings
from kimi_nb.notebook.commands import COMMANDS
from kimi_nb.notebook.flags import FLAGS

ROOT = Path(__file__).parents[1]


def test_the_reference_lists_the_real_flags_commands_and_settings():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8").replace("\\|", "|")
    rows = dict(re.findall(r"^\| `(.+?)` \| (.+) \|$", text, re.MULTILINE))
    for prefix, entries in (("", FLAGS), ("%kimi ", COMMANDS)):
        documented = {k: v for k, v in rows.items() if k.startswith(prefix or "--")}
        assert documented == {f"{prefix}{n} {e.value}".strip(): e.help for n, e in entries.items()}
    settings = {name: row for name, row in rows.items() if name.isidentifier()}
    assert settings == {
        name: f"`{trait.default()!r}` | {trait.help}"
        for name, trait in Settings.class_traits(config=True).items()
    }


def test_imports_hide_in_no_function_but_the_entry_points():
    package = ROOT / "kimi_nb"
    entry_points = {"__init__.py", "api/fixture.py", "notebook/extension.py", "notebook/warmup.py"}
    entry_points.add("attach/documents.py")
    slow = ("anywidget", "chardet", "ipywidgets", "jsonschema_rs", "mcp", "PIL.")
    for file in package.rglob("*.py"):
        if file.relative_to(package).as_posix() in entry_points:
            continue
        source = file.read_text("utf-8")
        assert "import_module" not in source
        for function in ast.walk(ast.parse(source)):
            if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
                for node in ast.walk(function):
                    assert not isinstance(node, ast.ImportFrom), f"{file.name}:{node.lineno}"
                    assert not isinstance(node, ast.Import) or node.names[0].name.startswith(slow)


def test_help_and_a_star_import_work_without_the_mcp_extra():
    program = (
        "import sys; sys.modules['mcp'] = None\n"
        "from kimi_nb import *\nimport kimi_nb, kimi_nb.events; help(kimi_nb)\n"
        "try: connect_mcp(['server'])\nexcept KimiError as error: print(error)"
    )
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    for text in ("class Kimi(", "class Turn(", "class Call(", "tool_choice: str = 'auto'"):
        assert text in shown
    assert "MCP needs its extra" in shown


def test_public_signatures_are_whole_and_agree():
    classes = (kimi_nb.Kimi, kimi_nb.Conversation, kimi_nb.Turn, kimi_nb.Call)
    owners = {kimi_nb: kimi_nb.__all__} | {kind: dir(kind) for kind in classes}
    for owner, names in owners.items():
        for name in names:
            function = getattr(owner, name)
            if name[0] != "_" and name != "edit" and callable(function) and name.islower():
                for parameter in inspect.signature(function).parameters.values():
                    assert parameter.kind != parameter.VAR_KEYWORD and parameter.name[0] != "_"
    chat = kimi_nb.current()
    asking = list(inspect.signature(chat.ask).parameters.values())
    for twin in (chat.ask_async, kimi_nb.ask, kimi_nb.ask_async, kimi_nb.Kimi().ask):
        assert list(inspect.signature(twin).parameters.values()) == asking
    assert list(inspect.signature(chat.dry_run).parameters.values()) == asking[:-1]
