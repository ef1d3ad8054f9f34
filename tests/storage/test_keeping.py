"""No write destroys work that exists nowhere else, and Run All piles up no copies."""

import json
import shutil
from pathlib import Path

import pytest
from support.service import calls

from kimi_nb import Conversation, KimiError

DATA = Path(__file__).parents[1] / "data"
each_file = pytest.mark.parametrize("name", ["旅行 1.json", "trip.md", "trip.html"])


def write(name, *prompts, chat=None):
    chat = chat or Conversation()
    for prompt in prompts:
        chat.ask(prompt)
    return chat.save(name) if name.endswith(".json") else chat.export(name)


def everything():
    return {file.name: file.read_bytes() for file in Path().iterdir()}


@each_file
def test_yesterdays_conversation_outlasts_any_number_of_runs(service, name, capsys):
    assert write(name, "Yesterday", "More") is None
    yesterday = Path(name).read_bytes()
    kept = write(name)
    assert kept.read_bytes() == yesterday and f"kept in {kept}" in capsys.readouterr().err
    for _ in range(5):
        write(name, "Today")  # As in a notebook that saves twice.
        write(name, "Today", "And more")
    assert kept.read_bytes() == yesterday and len(everything()) == 4  # One for each save.


@each_file
def test_a_conversation_that_only_grows_leaves_no_copy(service, name):
    chat = Conversation()
    write(name, "One", chat=chat)
    service.will(calls(("f", "")))
    chat.ask("Two", step=True)
    write(name, chat=chat)
    chat.deny("No.")
    assert write(name, "Three", chat=chat) is None and list(everything()) == [name]
    chat.undo()
    assert b"Three" in write(name, chat=chat).read_bytes()


@pytest.mark.parametrize(
    ("name", "annotate"),
    [
        ("a.md", lambda text: f"My note\n\n{text}"),
        ("a.md", lambda text: text.replace("**Kimi**", "My note\n**Kimi**")),
        ("a.md", lambda text: f"{text}My note\n"),
        ("a.md", lambda text: text[: text.rindex("<!--")] + "My note"),
        ("a.html", lambda text: text.replace("</body>", "<p>My note</p></body>")),
        ("a.json", lambda text: json.dumps(json.loads(text) | {"note": "My note"})),
        ("a.json", lambda text: text.replace('"opening"', '"note": "My note", "opening"')),
        ("a.json", lambda text: text.replace("Answer", "My note")),
        ("a.json", lambda text: f"{text}My note"),
    ],
)
def test_notes_are_never_lost(service, name, annotate):
    chat = Conversation()
    write(name, "One", chat=chat)
    Path(name).write_text(annotate(Path(name).read_text("utf-8")), "utf-8")
    assert b"My note" in write(name, chat=chat).read_bytes()
    if "Answer" in Path(name).with_stem("a.kept-1").read_text("utf-8"):
        for _ in range(3):
            write(name, "One")
        assert b"My note" in b"".join(everything().values())


@each_file
def test_a_file_that_windows_saved_again_is_still_ours(service, name):
    chat = Conversation()
    write(name, "One", chat=chat)
    Path(name).write_text(Path(name).read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert write(name, "Two", chat=chat) is None


@each_file
def test_a_read_only_file_is_refused(service, name):
    write(name, "One")
    Path(name).chmod(0o444)
    before = everything()
    with pytest.raises(KimiError, match="read-only"):
        write(name, "Two")
    assert everything() == before


def test_a_copy_is_as_private_as_its_file_and_takes_no_other_files_name(service):
    shutil.copy(DATA / "conversation-v1.json", "a.json")
    Path("a.json").chmod(0o600)
    Path("a.kept-1.json").write_text("mine")
    kept = write("a.json")
    assert kept.read_bytes() == (DATA / "conversation-v1.json").read_bytes()
    assert kept.stat().st_mode & 0o777 == 0o600 and Path("a.kept-1.json").read_text() == "mine"
