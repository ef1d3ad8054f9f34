"""Running answers in process, below the cells that their lesson has above the exercise."""

import ast
import importlib.util
import linecache
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import kimi_nb
from kimi_nb.course import check
from kimi_nb.simulator import script

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
_spec = importlib.util.spec_from_file_location("build", NOTEBOOKS / "source" / "build.py")
build = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(build)
_numbers = count()


@dataclass(frozen=True)
class Exercise:
    name: str
    variable: str
    above: tuple[str, ...]
    starter: str
    solution: str


@cache
def exercises_in(language):
    found = {}
    for source in build.SOURCES:
        above, cells = [], build.notebook(source, language).cells
        solutions = [text for kind, _, text in build.blocks(source) if kind == "solution"]
        for cell in cells:
            if "exercise" in cell.metadata.get("tags", []):
                starter, _, checking = cell.source.rpartition("\n")
                name, variable = ast.parse(checking).body[0].value.args
                solution = build.in_language(solutions.pop(0), language)
                found[name.value] = Exercise(
                    name.value, variable.id, tuple(above), starter, solution
                )
                above.append(solution)
            elif cell.cell_type == "code" and not cell.source.startswith("%%"):
                lines = [line for line in cell.source.splitlines() if not line.startswith("%")]
                above.append("\n".join(lines))
    return found


def run(code, namespace):
    """As a kernel does, with the source on hand for tracebacks."""
    file = f"<cell {next(_numbers)}>"
    linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
    exec(compile(code, file, "exec"), namespace)


class Lesson:
    """A student's kernel, just above one exercise."""

    def __init__(self, name, language="en"):
        self.exercise, self.language = exercises_in(language)[name], language
        self.namespace = {"__name__": "student"}
        kimi_nb.offline()
        for cell in self.exercise.above:
            run(cell, self.namespace)
        script()  # Lesson 8 leaves one for a %%kimi cell, which is not run here.
        self._before = dict(self.namespace)

    def verdict(self, code):
        """Of this answer alone: what an earlier one defined is forgotten."""
        self.namespace.clear()
        self.namespace.update(self._before)
        run(code, self.namespace)
        call = f"check({self.exercise.name!r}, {self.exercise.variable}, {self.language!r})"
        return eval(call, self.namespace, {"check": check})
