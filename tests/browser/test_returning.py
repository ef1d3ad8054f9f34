"""The way back into a notebook whose kernel is new."""

import ast
import json
import shutil
import tomllib
from importlib.resources import files

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from playwright.sync_api import expect

from kimi_nb.cli.copies import lessons

from .cells import set_up

LOAD = "%load_ext kimi_nb"
STYLES = [
    "a, (b, *c) = d = f(e=1)\ng: list[int] = []\nh.i = j[k] = 1\nl == 2; m = lambda n=1: 2",
    "import a.b, c as d\nfrom e import (\n    f,  # g = 1\n    h as i,\n)",
    'def a(\n    b=1,\n):\n    c = """\nd = 1\n"""\n    e = (\n1)\nclass F:\n    g = 1\nh = "#("',
    "for a, b in c:\n    if d:\n        e = f(\n            g=1)\nwith h as i, j as k:\n    雨 = 1",
    "try:\n    import a\nexcept B:\n    c = None\nprint(d, e=1)\n[f for f in g]\nh += 1",
]


def in_module(book, module, body, *arguments):
    """`body` has the extension's module as `it`."""
    address = f"/lab/extensions/kimi-nb/static/{module}.js"
    return book.js(f"const it = await import('{address}'); {body}", *arguments)


def press(book, index):
    book.cell(index).locator(".kimi-return button").click()
    expect(book.cell(index).locator(".kimi-return button:disabled")).to_have_count(0)


def names_by_python(source):
    """What Python's own parser finds bound outside any function, class or comprehension."""
    names, nodes = set(), [ast.parse(TransformerManager().transform_cell(source))]
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.split(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.comprehension | ast.AugAssign):
            nodes.extend(ast.iter_child_nodes(node))
    return names


def plan(book, name, *above, failed="x"):
    """The places that would run. A cell is its source, or that and its past."""
    pairs = [cell if isinstance(cell, tuple) else (cell, "never") for cell in above]
    cells = [{"source": source, "past": past, "tags": []} for source, past in pairs]
    lack = {"name": name, "isMagic": name[0] == "%"}
    return in_module(book, "planning", "return it.planFor(...args)?.places", cells, failed, lack)


def test_cells_are_read_as_python_reads_them_and_chosen_on_evidence(lab):
    book = lab.new("")
    notebooks = [nbformat.read(path, 4) for path in lessons("en")]
    taught = [cell.source for each in notebooks for cell in each.cells if cell.cell_type == "code"]
    found = in_module(book, "reading", "return args.map(s => it.read(s).names)", *STYLES, *taught)
    for source, names in zip(STYLES + taught, found, strict=True):
        assert "--out" in source or set(names) == names_by_python(source), source

    talk = ["%%kimi\nx = 1", "kimi_nb.ask('Hi')", "%kimi continue", "t.resume()", "%kimi undo"]
    assert plan(book, "%%kimi", LOAD, *talk, "def f():\n    kimi_nb.ask('Hi')") == [0, 6]
    assert plan(book, "x", LOAD, *talk, "def f():\n    x = 1") is None
    assert plan(book, "x", LOAD, "%%kimi\nHi", "%%kimi --out x\nHi") == [0, 2]
    assert plan(book, "x", LOAD, "x = turn.resume()") is None
    assert plan(book, "x", LOAD, ("x = 1", "ran"), "del x") is None
    assert plan(book, "x", (LOAD, "ran"), ("x = typo", "failed")) is None
    assert plan(book, "x", LOAD, ("x = kimi_nb", "failed")) == [0, 1]
    assert plan(book, "x", "x = f = 1", ("f = 2", "ran"), ("g = 3", "ran")) == [0, 1]
    assert plan(book, "%%kimi", LOAD, "script(a)", "%%kimi\nHi", "script(b)") == [0, 3]
    for flag, places in [("--step", [0, 1]), ("", [0, 2])]:
        above = [LOAD, f"%%kimi {flag}\nHi", "x = 1"]
        assert plan(book, "%kimi", *above, failed="%kimi continue") == places

    words = tomllib.loads((files("kimi_nb.catalogue") / "zh/lab.toml").read_text("utf-8"))
    said = "return args.map(text => it.speaker(true)(text, {name: '{name}', count: '{count}'}))"
    assert in_module(book, "words", said, *words) == list(words.values())


def test_the_button_pays_for_no_card_and_gets_past_an_exercise(lab, service):
    book = lab.new(
        set_up(service, "runs = []"),
        "%%kimi\nYesterday",
        "runs.append(1)\ndef run(text): return text * 2\n1 / 0",
        "%%kimi\nToday",
        "run('ab')",
        "rnus",
        height=2400,
    )
    notices = book.page.locator(".kimi-return")
    book.js("cells[2].setMetadata('tags', ['exercise'])")
    book.run(0, 1, 5)
    book.save()
    book.reload()  # The kernel lives on, and knows that the first cell has run.
    book.run(4)
    expect(notices).to_contain_text("“run” comes from a cell above")
    assert "comes from" not in json.dumps(book.save())
    book.button("Run 1 cell above, then this one", 4).press("Enter")
    expect(book.output(4)).to_contain_text("abab")

    book.restart()
    book.run(5)
    book.settle()
    expect(notices).to_have_count(0)
    book.insert(3, "open('missing')")
    book.run(4)
    press(book, 4)
    expect(book.output(3)).to_contain_text("FileNotFoundError")
    assert len(service.requests) == 1 and book.js("return notebook.activeCellIndex") == 3
    book.run(4)
    assert service.prompts() == ["Yesterday", "Today"] and book.value("runs") == "[1]"


def test_a_chinese_lesson_is_caught_up_for_a_check_and_up_to_its_pause(lab):
    lesson = lessons("zh")[7]
    shutil.copy(lesson, lab.root)
    sources = [cell.source for cell in nbformat.read(lesson, 4).cells]
    exercise, deny = (
        next(index for index, source in enumerate(sources) if source.startswith(start))
        for start in ("def checked_call", "%kimi deny")
    )
    book = lab.open(lesson.name, height=3000)
    book.run(deny)
    expect(book.cell(deny).locator(".kimi-return")).to_contain_text("直到暂停")
    press(book, deny)
    expect(book.page.locator(".kimi-approval")).to_contain_text("send_message")
    assert book.value("outbox") == "[]"

    book.insert(exercise, "LIMIT = 3")
    answer = "def checked_call(name, arguments):\n    return LIMIT\n\n\n"
    book.run(exercise + 1, source=answer + sources[exercise].splitlines()[-1])
    expect(book.cell(exercise + 1).locator(".kimi-return")).to_contain_text("“LIMIT”来自上面")
    press(book, exercise + 1)
    expect(book.output(exercise + 1)).not_to_contain_text("NameError")
    expect(book.page.locator(".kimi-approval")).to_have_count(1)
