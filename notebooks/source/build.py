"""Build and execute the lessons in both languages. docs/teaching.md describes the source."""

import json
import os
import re
import sys
from collections import defaultdict
from hashlib import md5
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

HERE = Path(__file__).parent
LANGUAGES = ("en", "zh")
SOURCES = sorted(HERE.glob("[0-9]*.txt"))
KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
SOLUTION = """<details>
<summary>⟦Show a solution¦查看参考答案⟧</summary>

```python
{}
```

</details>"""


def blocks(source: Path) -> list[tuple[str, str, str]]:
    """Each block's kind, argument and text."""
    parts = re.split(r"^=== (\w+) ?(.*)\n", source.read_text("utf-8"), flags=re.MULTILINE)
    return [(parts[i], parts[i + 1], parts[i + 2].strip("\n")) for i in range(1, len(parts), 3)]


def in_language(text: str, language: str) -> str:
    return re.sub("⟦(.*?)¦(.*?)⟧", rf"\{LANGUAGES.index(language) + 1}", text, flags=re.DOTALL)


def target(source: Path, language: str) -> Path:
    return HERE.parent / ("zh" if language == "zh" else "") / f"{source.stem}.ipynb"


def notebook(source: Path, language: str) -> nbformat.NotebookNode:
    named = {
        name: text
        for file in SOURCES
        for kind, name, text in blocks(file)
        if kind == "code" and name
    }
    cells = []
    for kind, argument, text in blocks(source):
        match kind:
            case "en" | "zh":
                if kind == language:
                    cells.append(new_markdown_cell(text))
            case "code":
                cells.append(new_code_cell(text))
            case "fails":
                cells.append(new_code_cell(text, metadata={"tags": ["raises-exception"]}))
            case "again":
                pieces = [named[name] for name in argument.split()]
                recap = "# ⟦From earlier lessons.¦前几课的内容。⟧\n" if argument != "start" else ""
                cells.append(new_code_cell(recap + "\n\n\n".join(pieces)))
            case "exercise":
                name, answer = argument.split()[0], argument.split()[-1]
                checked = f'{text}\n\n\ncheck("{name}", {answer})'
                cells.append(new_code_cell(checked, metadata={"tags": ["exercise"]}))
            case "solution":
                cells.append(new_markdown_cell(SOLUTION.format(text)))
            case _:
                sys.exit(f"{source.name}: there is no kind of block called {kind}.")
    for number, cell in enumerate(cells):
        cell.id, cell.source = f"cell-{number}", in_language(cell.source, language)
    return new_notebook(
        cells=cells, metadata={"kernelspec": KERNEL, "language_info": {"name": "python"}}
    )


class AsFirstShown(NotebookClient):
    """nbval compares what a cell showed when it ran, not what a later cell made of that."""

    def _update_display_id(self, display_id: str, msg: dict) -> None:
        pass


def with_lasting_ids(book: nbformat.NotebookNode, name: str) -> nbformat.NotebookNode:
    """The records on cards hold random ids, which would change the file at each build."""
    ids = defaultdict(lambda: md5(f"{name} {len(ids)}".encode()).hexdigest())
    text = re.sub(r"\b[0-9a-f]{32}\b", lambda found: ids[found[0]], json.dumps(book))
    return nbformat.from_dict(json.loads(text))


def execute(book: nbformat.NotebookNode) -> None:
    """Keep only what reads with no kernel, and what is the same on every run."""
    metadata = book.metadata.copy()
    clean = {name: value for name, value in os.environ.items() if not name.startswith("MOONSHOT_")}
    AsFirstShown(book, record_timing=False, store_widget_state=False).execute(env=clean)
    book.metadata = metadata
    for cell in book.cells:
        if cell.cell_type == "code":
            cell.outputs = [
                output
                for output in cell.outputs
                if "text/plain" in output.get("data", ["text/plain"])
            ]


if __name__ == "__main__":
    for source in SOURCES:
        if source.name.startswith(tuple(sys.argv[1:]) or ""):
            for language in LANGUAGES:
                book = notebook(source, language)
                execute(book)
                book = with_lasting_ids(book, f"{source.stem} {language}")
                nbformat.write(book, target(source, language))
                print(target(source, language).relative_to(HERE.parent))
