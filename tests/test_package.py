import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from kimi_nb.core.settings import Settings
from kimi_nb.notebook.commands import COMMANDS
from kimi_nb.notebook.flags import FLAGS

ROOT = Path(__file__).parents[1]


def test_a_wheel_copies_its_lessons_and_never_overwrites(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("site")

    def run(*arguments):
        program = "from kimi_nb import cli, weather; assert 'site' in cli.__file__; cli.main()"
        command = [sys.executable, "-c", program, "my 课", "--no-launch", *arguments]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": "site"})

    run()
    first, second, *others = sorted(Path("my 课").iterdir())
    first.write_text("my work")
    second.unlink()
    run()
    run("--lang", "zh")
    assert first.read_text() == "my work" and second.exists() and len(others) == 8
    assert len(list(Path("my 课/zh").iterdir())) == 10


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
