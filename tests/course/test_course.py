import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from lesson_cells import build

import kimi_nb
from kimi_nb.course import check

lessons = pytest.mark.parametrize("source", build.SOURCES, ids=lambda source: source.stem)
languages = pytest.mark.parametrize("language", build.LANGUAGES)


@pytest.fixture
def shell():
    shell = InteractiveShell.instance()
    yield shell
    InteractiveShell.clear_instance()


def committed(source, language):
    return nbformat.read(build.target(source, language), 4)


@lessons
@languages
def test_a_lesson_is_built_from_its_source_and_committed_executed(source, language):
    def written(book):
        return [(cell.cell_type, cell.source, cell.metadata) for cell in book.cells]

    book = committed(source, language)
    assert written(book) == written(build.notebook(source, language))
    code = [cell for cell in book.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not re.search("(?i)widget|nbval|⟦", nbformat.writes(book))
    assert sum("exercise" in cell.metadata.get("tags", []) for cell in code) >= 2


@lessons
def test_the_languages_do_not_drift(source):
    english, chinese = (committed(source, language).cells for language in build.LANGUAGES)
    assert [cell.cell_type for cell in english] == [cell.cell_type for cell in chinese]
    for ours, theirs in zip(english, chinese, strict=True):
        if ours.cell_type == "markdown":
            assert re.search("[\u4e00-\u9fff]", theirs.source)
            assert ours.source.count("#") == theirs.source.count("#")
        else:
            assert len(ours.outputs) == len(theirs.outputs)
            assert str(ours.outputs).count("→ ") == str(theirs.outputs).count("→ ")


@lessons
@languages
def test_in_a_shell_starters_get_their_saved_verdict_and_solutions_pass(shell, source, language):
    def verdict(code):
        result = shell.run_cell(code, store_history=True)
        result.raise_error()
        return result.result

    cells = committed(source, language).cells
    for cell, following in pairwise(cells):
        tags = cell.metadata.get("tags", [])
        if "exercise" not in tags:
            if cell.cell_type == "code":
                assert shell.run_cell(cell.source).success != ("raises-exception" in tags)
            continue
        unsolved = verdict(cell.source)
        shown = {"text/plain": repr(unsolved), "text/html": unsolved._repr_html_()}
        assert not unsolved and shown == cell.outputs[0].data
        checking = cell.source.splitlines()[-1]
        solution = re.search(r"```python\n(.*)\n```", following.source, re.DOTALL)[1]
        assert repr(verdict(f"{solution}\n{checking}")).startswith("✓")


def test_a_check_never_goes_live_and_leaves_the_mode_alone(service, default_kimi):
    assert "Made-up" in repr(check("needs_umbrella", kimi_nb.weather.get_weather))
    assert check("question_about", lambda city: f"{city}今天天气")
    assert not service.requests and "live" in repr(default_kimi)


def test_a_check_takes_its_own_threads_offline_and_leaves_others_alone(service, capsys):
    client, chat, pool = kimi_nb.client(), kimi_nb.current(), ThreadPoolExecutor(2)
    began, bystander_done, found = threading.Event(), threading.Event(), []
    hello = {"model": "kimi-k3", "messages": [{"role": "user", "content": "Hello"}]}

    def bystander():
        began.wait(20)
        print(kimi_nb.Conversation().ask("Live?").answer)
        bystander_done.set()

    def source():
        print("Noise.")
        found.append(client.chat.completions.create(**hello).system_fingerprint)

    def answer(city):
        began.set()
        bystander_done.wait(20)
        pool.submit(source).result()
        thread = threading.Thread(target=source)
        thread.start()
        thread.join()
        kimi_nb.ask("Hello")
        chat.ask("Hello")
        kimi_nb.tool(source)
        return f"Will it rain in {city} today?"

    threading.Thread(target=bystander).start()
    start = threading.Thread.start
    assert check("question_about", answer)
    assert found == ["simulator"] * 6 and capsys.readouterr().out == "Answer 1.\n"
    assert not chat.turns and not chat.tools and threading.Thread.start is start
    assert pool.submit(kimi_nb.ask, "Live again?").result().answer == "Answer 2."
    pool.shutdown()


def test_checks_can_overlap():
    both = threading.Barrier(2, timeout=20)

    def answer(city):
        both.wait()
        return f"{city}今天天气"

    stdout = sys.stdout
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(check, ["question_about"] * 2, [answer] * 2))
    assert sys.stdout is stdout


@pytest.mark.parametrize(
    "change", [("No umbrella needed", "Stay dry"), ('city=\\"Shanghai', 'city=\\"Wuhan')]
)
def test_nbval_fails_when_an_answer_or_a_call_changes(change):
    original = build.target(build.SOURCES[0], "en").read_text("utf-8")
    Path("lesson.ipynb").write_text(original.replace(*change), "utf-8")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "lesson.ipynb"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "Cell outputs differ" in done.stdout and "And Shanghai?" in done.stdout


def test_a_verdict_is_shown_once_wherever_its_check_stands(kernel):
    kernel.ok("from kimi_nb.course import check, check_zh")
    kernel.ok("best = lambda ps: max(ps, key=lambda p: p.get('population', 0), default=None)")
    for name, words in (("check", "Correct"), ("check_zh", "正确")):
        call = f"{name}('best_place', best)"
        for code, times in ((call, 1), (f"{call}\nFalse", 1), (f"assert {call}", 0)):
            assert kernel.ok(code).text.count(words) == times
