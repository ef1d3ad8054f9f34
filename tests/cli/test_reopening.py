import json
import os
import sys
from itertools import count
from pathlib import Path
from urllib.parse import unquote

import pytest

from kimi_nb import cli

ROOT = Path("kimi-lessons")
FIRST, THIRD = (cli.lessons("en")[index].name for index in (0, 2))
_long_ago = count(1_000_000)


@pytest.fixture
def run(monkeypatch, capsys):
    """Gives the lesson that Lab is told to open, and what was printed."""

    def run(*arguments):
        command = [""]
        monkeypatch.setattr(sys, "argv", ["kimi-nb", *arguments])
        monkeypatch.setattr(cli, "find_spec", lambda _: True)
        monkeypatch.setattr(os, "execv", lambda _, given: command.extend(given))
        cli.main()
        urls = [word.partition("=/lab/tree/")[2] for word in command]
        assert not set("".join(urls)) & set(" #?")
        return unquote("".join(urls)), capsys.readouterr().out

    return run


def save(name):
    """As Jupyter does: after every earlier save, and before any copy was made."""
    notebook = json.loads((ROOT / name).read_bytes())
    notebook["metadata"]["language_info"]["version"] = "3.12.0"
    (ROOT / name).write_text(json.dumps(notebook))
    os.utime(ROOT / name, (next(_long_ago),) * 2)


def test_fresh_copies_are_not_work_even_from_another_version(run):
    assert run()[0] == FIRST
    older = ROOT / THIRD
    older.write_bytes(older.read_bytes().replace(b"tool", b"TOOL"))
    run("--lang", "zh")
    opened, said = run()
    assert opened == FIRST and "the first lesson" in said


def test_the_last_saved_lesson_is_reopened_in_its_language(run):
    run()
    run("--lang", "zh")
    save(THIRD)
    save(f"zh/{THIRD}")
    (ROOT / "zh" / FIRST).unlink()
    for copied in (1, 0):
        opened, said = run()
        assert opened == f"zh/{THIRD}" and THIRD in said and f"新复制了 {copied} 课" in said
    assert run("--lang", "en")[0] == THIRD
    save(FIRST)
    opened, said = run()
    assert opened == FIRST and "that you last saved" in said
    assert run("--lang", "zh")[0] == f"zh/{THIRD}"


def test_a_student_of_chinese_who_saved_nothing_gets_no_english(run):
    run("--lang", "zh")
    assert run()[0] == f"zh/{FIRST}" and list(ROOT.iterdir()) == [ROOT / "zh"]


def test_a_renamed_lesson_counts_and_other_files_do_not(run):
    run()
    save(THIRD)
    mine = (ROOT / THIRD).rename(ROOT / "我的 #3 100%?.ipynb")
    saved = mine.read_text()
    others = {
        "notes": saved.replace(".course", ""),
        ".~hidden": saved,
        "torn": saved[:99],
        "a": "[]",
    }
    for name, text in others.items():
        (ROOT / f"{name}.ipynb").write_text(text)
    (ROOT / "folder.ipynb").mkdir()
    (ROOT / "link.ipynb").symlink_to("nowhere")
    for _ in range(2):
        assert run()[0] == mine.name


def test_help_follows_the_language_and_writes_nothing(run):
    assert "only copy the lessons" in run("--help")[1]
    assert run("-h", "--lang", "zh")[1].startswith("用法") and not ROOT.exists()
    run("--lang", "zh", "--no-launch")
    assert "只复制课程" in run("--help")[1]


def test_a_folder_that_cannot_be_made_is_named(run):
    ROOT.touch()
    with pytest.raises(SystemExit, match="无法写入 kimi-lessons"):
        run("--lang", "zh")
