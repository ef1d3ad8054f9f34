"""`kimi-nb [DIR]`: copy the lessons, and open the first in JupyterLab."""

import argparse
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path


def lessons(language: str) -> list[Path]:
    package = Path(__file__).parents[1]
    # A wheel has them inside the package; a checkout has them beside it.
    root = next(p for p in (package / "notebooks", package.parent / "notebooks") if p.is_dir())
    return sorted((root / "zh" if language == "zh" else root).glob("*.ipynb"))


def copy_lessons(language: str, folder: Path) -> Path:
    """Copy those that are missing, and return the first."""
    folder = folder / "zh" if language == "zh" else folder
    folder.mkdir(parents=True, exist_ok=True)
    sources = lessons(language)
    missing = [source for source in sources if not os.path.lexists(folder / source.name)]
    for source in missing:
        shutil.copyfile(source, folder / source.name)
    kept = len(sources) - len(missing)
    print(f"Lessons are in {folder}: {len(missing)} copied, {kept} of yours left as they are.")
    return folder / sources[0].name


def main() -> None:
    parser = argparse.ArgumentParser(prog="kimi-nb", description="Open the tool-calling course.")
    parser.add_argument("dir", nargs="?", default="kimi-lessons", help="default: %(default)s")
    parser.add_argument("--lang", choices=["en", "zh"], default="en", help="the lessons' language")
    parser.add_argument("--no-launch", action="store_true", help="only copy the lessons")
    options = parser.parse_args()
    folder = Path(options.dir).expanduser()
    try:
        first = copy_lessons(options.lang, folder)
    except OSError as error:
        sys.exit(f"Cannot write to {folder}: {error.strerror}. Name another folder.")
    if options.no_launch:
        return
    if not find_spec("jupyterlab"):
        sys.exit('JupyterLab is missing. In the kimi_nb folder, run: pip install ".[course]"')
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder.resolve()}"]
    command.append(f"--LabApp.default_url=/lab/tree/{first.relative_to(folder).as_posix()}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # As in a container.
        command.append("--allow-root")
    if os.name == "nt":  # There, exec would hand the console back while the server runs.
        sys.exit(subprocess.call(command))
    sys.stdout.flush()
    os.execv(sys.executable, command)
