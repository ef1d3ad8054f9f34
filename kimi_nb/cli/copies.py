"""The lessons that come with the package, and a student's copies of them."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path


def folder_for(language: str, root: Path) -> Path:
    return root / "zh" if language == "zh" else root


def lessons(language: str) -> list[Path]:
    package = Path(__file__).parents[1]
    # A wheel has them inside the package; a checkout has them beside it.
    root = next(p for p in (package / "notebooks", package.parent / "notebooks") if p.is_dir())
    return sorted(folder_for(language, root).glob("*.ipynb"))


def copy_missing(language: str, root: Path) -> int:
    """Returns how many were copied."""
    folder = folder_for(language, root)
    folder.mkdir(parents=True, exist_ok=True)
    missing = [source for source in lessons(language) if not os.path.lexists(folder / source.name)]
    for source in missing:
        shutil.copyfile(source, folder / source.name)
    return len(missing)


def _copies(language: str, root: Path) -> list[Path]:
    """Under any name. Lab hides those that start with a dot, and so cannot open them."""
    try:
        return [path for path in folder_for(language, root).glob("[!.]*.ipynb") if path.is_file()]
    except OSError:
        return []


def _is_worked_on(path: Path) -> bool:
    """Jupyter saves the kernel's Python version, which no lesson comes with."""
    try:
        notebook = json.loads(path.read_bytes())
        return "version" in notebook["metadata"]["language_info"] and any(
            "kimi_nb.course" in "".join(cell["source"]) for cell in notebook["cells"]
        )
    except (OSError, ValueError, LookupError, TypeError):
        return False


def place(languages: Sequence[str], root: Path) -> tuple[str, Path | None]:
    """The language and lesson last worked on. With none, the first language that has copies."""
    copies = [(language, path) for language in languages for path in _copies(language, root)]
    for language, path in sorted(copies, key=lambda copy: copy[1].stat().st_mtime, reverse=True):
        if _is_worked_on(path):
            return language, path
    return copies[0][0] if copies else languages[0], None
