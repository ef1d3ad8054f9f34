"""`kimi-nb [DIR]`: copy the lessons, and open in JupyterLab the one that the student was on."""

import argparse
import io
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from ..catalogue import LANGUAGES, Speaker
from .copies import copy_missing, folder_for, lessons, place


def _parser(say: Speaker) -> argparse.ArgumentParser:
    """Help is a plain flag, because its language depends on the other arguments."""
    about = say("Open the tool-calling course, at the lesson that you last saved.")
    parser = argparse.ArgumentParser(prog="kimi-nb", description=about, add_help=False)
    add = parser.add_argument_group(say("arguments")).add_argument
    add("dir", nargs="?", default="kimi-lessons", help=say("your folder (default: %(default)s)"))
    add("--lang", choices=LANGUAGES, help=say("the lessons' language (default: as last time)"))
    add("--no-launch", action="store_true", help=say("only copy the lessons"))
    add("-h", "--help", action="store_true", help=say("show this help"))
    return parser


def _launch(root: Path, lesson: Path) -> None:
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={root.resolve()}"]
    command.append(f"--LabApp.default_url=/lab/tree/{quote(lesson.relative_to(root).as_posix())}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # As in a container.
        command.append("--allow-root")
    sys.stdout.flush()
    if os.name == "nt":  # There, exec would hand the console back while the server runs.
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


def main() -> None:
    options = _parser(Speaker("en")).parse_args()
    root = Path(options.dir).expanduser()
    language, last = place([options.lang] if options.lang else LANGUAGES, root)
    say, folder = Speaker(language), folder_for(language, root)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every console can show Chinese.
        sys.stdout.reconfigure(errors="replace")
    if options.help:
        print(_parser(say).format_help().replace("usage: ", say("usage: "), 1), end="")
        return
    try:
        copied = copy_missing(language, root)
    except OSError as error:
        sys.exit(
            say(
                "Cannot write to {folder}: {reason}. Name another folder.",
                folder=root,
                reason=error.strerror,
            )
        )
    shipped = lessons(language)
    print(
        say(
            "Lessons are in {folder}: {copied} copied, {kept} of yours left as they are.",
            folder=folder,
            copied=copied,
            kept=len(shipped) - copied,
        )
    )
    if options.no_launch:
        return
    if not find_spec("jupyterlab"):
        sys.exit(say('JupyterLab is missing. In the kimi_nb folder, run: pip install ".[course]"'))
    lesson = last or folder / shipped[0].name
    if last:
        print(say("Opening {lesson}, the lesson that you last saved.", lesson=lesson))
    else:
        print(say("Opening {lesson}, the first lesson.", lesson=lesson))
    _launch(root, lesson)
