"""Random page actions. After each, a request must hold exactly what the page shows above it.

For a long walk: KIMI_WALK_STEPS=600 KIMI_WALK_SEED=2 pytest tests/browser -k walk
"""

import json
import os
import random
import re
import shutil
from itertools import count

import nbformat
from support.service import OPENING, Reply, chunk, ending, refuses

from .cells import HOLD, release, set_up

STEPS = int(os.environ.get("KIMI_WALK_STEPS", 0))
SEED = int(os.environ.get("KIMI_WALK_SEED", 1))


def shuffled_rounds(choose, actions, steps):
    """Every action comes once before any comes again, so a short walk leaves none out."""
    order = []
    while len(order) < max(steps, len(actions)):
        order += choose.sample(actions, len(actions))
    return order


class Walk:
    def __init__(self, lab, service):
        self.lab, self.service, self.choose, self.numbers = (
            lab,
            service,
            random.Random(SEED),
            count(),
        )
        self.turns, self.sent, self.failing = {}, {}, False  # Both are by the answer.
        service.answer = self.answer
        self.book = lab.new(set_up(service), *(self.question() for _ in range(4)))
        self.run_all()

    def answer(self, request):
        self.service.requests.append(request)
        asked = request.messages[-1]
        if asked["content"] == "probe" or self.failing:
            return refuses(400, "content_filter", "No.")
        text = f"Answer-{next(self.numbers)}."
        fields = {"reasoning_content": f"想 {text}\u2028", "odd": {"2": 1.0, "1": 2**70}}
        reply = {"role": "assistant", "content": text, **fields}
        self.turns[text], self.sent[text] = [asked, reply], request.messages[:-1]
        return Reply([OPENING, chunk(**fields), chunk(content=text), ending()])

    def question(self):
        prompt = f"问 {next(self.numbers)}"
        return self.choose.choice([f"%%kimi\n{prompt}"] * 3 + [f"kimi_nb.ask('{prompt}')"])

    def any_cell(self):
        if len(self.book.cells) == 1:
            self.insert()
        return self.choose.randrange(1, len(self.book.cells))

    def any_gap(self):
        return self.choose.randint(1, len(self.book.cells))

    def shown(self, cells):
        """The answers that a reader would take for the conversation. No record is looked at."""
        answers = {}
        for html in (html for cell in cells for html in cell["html"]):
            if "kimi-card" not in html or "kimi-aside" in html:
                continue
            if "Started a new conversation" in html:
                answers = {}
            else:
                answers[re.search(r"Answer-\d+\.", html)[0]] = None
        return list(answers)

    def assert_sent(self, messages, cells):
        expected = [message for answer in self.shown(cells) for message in self.turns[answer]]
        assert json.dumps(messages) == json.dumps(expected)

    def probe(self):
        """The service refuses it, so it leaves no turn."""
        for index in {self.any_gap(), len(self.book.cells)}:
            change = "panel.model.sharedModel.transact(() => panel.model.sharedModel.{}, false)"
            cell = {"cell_type": "code", "source": "%%kimi\nprobe"}
            self.book.js(change.format("insertCell(args[0], args[1])"), index, cell)
            asked = len(self.service.requests)
            runs = 1 if asked % 5 else 2
            self.book.run(*[index] * runs)  # An unchanged page takes a shorter way.
            self.book.js(change.format("deleteCell(args[0])"), index)
            assert len(self.service.requests) == asked + runs
            for request in self.service.requests[asked:]:
                self.assert_sent(request.messages[:-1], self.book.cells[:index])

    def run_and_check(self, index, source=None):
        known = set(self.turns)
        self.book.run(index, source=source)
        self.check_new_turns(known, index)

    def check_new_turns(self, known, index):
        for answer in set(self.turns) - known:
            cells = self.book.cells
            assert answer in "".join(cells[index]["html"])
            self.assert_sent(self.sent[answer], cells[:index])

    def insert(self):
        index = self.any_gap()
        self.book.insert(index, self.question())
        self.run_and_check(index)

    def rerun(self):
        self.run_and_check(self.any_cell(), self.question())

    def fail_to_rerun(self):
        index = self.any_cell()
        before, self.failing = self.shown(self.book.cells), True
        self.book.run(index, source=self.choose.choice([self.question(), "%%kimi --no\nx", "1/0"]))
        self.book.edit(index, self.question())
        self.failing = False
        assert self.shown(self.book.cells) == before

    def rerun_as_python(self):
        self.book.run(self.any_cell(), source="1")

    def edit(self):
        self.book.edit(self.any_cell(), self.question())

    def delete(self):
        self.book.do("delete-cell", self.any_cell())

    def undelete(self):
        self.delete()
        self.probe()
        self.book.do("undo-cell-action")

    def move(self):
        self.book.js("notebook.moveCell(args[0], args[1])", self.any_cell(), self.any_cell())

    def cut_and_paste(self):
        self.book.do("cut-cell", self.any_cell())
        self.probe()
        self.book.do("paste-cell-below", self.any_gap() - 1)

    def duplicate(self):
        self.book.do("duplicate-below", self.any_cell())

    def clear_output(self):
        self.book.do("clear-cell-output", self.any_cell())

    def keep_busy(self):
        self.book.js("panel.sessionContext.session.kernel.requestExecute({code: args[0]})", HOLD)
        self.book.page.wait_for_timeout(200)

    def change_while_queued(self):
        known, question = set(self.turns), self.question()
        self.keep_busy()
        self.book.start(self.any_cell(), question)
        self.choose.choice([self.delete, self.move, self.clear_output, self.duplicate])()
        release(self.book)
        self.book.settle()
        cells = self.book.cells
        places = [i for i, cell in enumerate(cells) if cell["source"] == question]
        assert len(set(self.turns) - known) == len(places[:1])
        self.check_new_turns(known, next(iter(places), None))

    def reset(self):
        index = self.any_gap()
        self.book.insert(index, "%kimi reset")
        self.book.run(index)

    def undo(self):
        self.choose.choice([self.insert, self.rerun, self.reset, self.rerun_as_python, list])()
        index = self.any_gap()
        self.book.insert(index, "%kimi undo")
        self.book.run(index)
        self.book.do("delete-cell", index)

    def run_all(self):
        known = set(self.turns)
        self.book.do("run-all-cells")
        cells = self.book.cells
        for index, cell in enumerate(cells):
            for answer in set(self.shown([cell])) - known:
                self.assert_sent(self.sent[answer], cells[:index])

    def fail_to_run_all(self):
        self.book.insert(1, "%%kimi\nThis stops it")
        before, self.failing = self.shown(self.book.cells), True
        self.keep_busy()  # A failure stops only the cells whose requests have arrived.
        self.book.js("window.running = jupyterapp.commands.execute('notebook:run-all-cells')")
        release(self.book)
        self.book.wait()
        self.failing = False
        self.book.settle()
        assert self.shown(self.book.cells) == before

    def reload(self):
        self.book.reload()

    def save_and_reload(self):
        self.book.save()
        self.book.reload()

    def restart(self):
        self.book.restart()
        self.book.run(0)
        self.fail_to_rerun()

    def restart_and_run_all(self):
        self.book.restart()
        self.run_all()

    def reopen_a_copy(self):
        self.book.save()
        copy = self.book.path.with_name(f"copy{next(self.numbers)}.ipynb")
        shutil.copy(self.book.path, copy)
        if self.choose.random() < 0.5:  # As on another machine, where it is not trusted.
            changed = nbformat.read(copy, 4)
            changed.metadata["from"] = copy.name
            nbformat.write(changed, copy)
        self.book.close()
        self.book = self.lab.open(copy.name)
        self.book.run(0)


ACTIONS = [
    *("insert", "insert", "rerun", "fail_to_rerun", "rerun_as_python", "edit", "delete"),
    *("undelete", "move", "cut_and_paste", "duplicate", "clear_output", "reset", "undo"),
    *("run_all", "fail_to_run_all", "reload", "save_and_reload", "restart"),
    *("restart_and_run_all", "reopen_a_copy", "change_while_queued"),
]


def test_the_request_is_the_page_after_every_step(lab, service):
    walk = Walk(lab, service)
    for action in shuffled_rounds(walk.choose, ACTIONS, STEPS):
        print(action)
        while len(walk.book.cells) > 12:
            walk.delete()
        getattr(walk, action)()
        walk.probe()
    assert max(len(request.messages) for request in service.requests) > 6
