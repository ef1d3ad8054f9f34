import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_a_wheel_copies_its_lessons_and_never_overwrites(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("site")
    [shipped] = Path("site").glob("*.data/data/share/jupyter/labextensions/kimi-nb")
    for script in (ROOT / "labextension" / "static").iterdir():
        assert (shipped / "static" / script.name).read_bytes() == script.read_bytes()
    words = Path("site/kimi_nb/catalogue/zh/lab.toml")
    assert (shipped / "static" / "zh.toml").read_bytes() == words.read_bytes()
    assert Path("site/kimi_nb/notebook/panel.js").exists() and (shipped / "package.json").exists()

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
