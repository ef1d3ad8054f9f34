"""Random ways to settle a pause. What ran, what the model is told and the saved file must agree."""

import json
import random
import re
from html import unescape
from itertools import count

from playwright.sync_api import expect
from support.service import calls, refuses, says

from .cells import set_up
from .test_page_walk import SEED, STEPS, shuffled_rounds

TOOLS = """@kimi_nb.tool(confirm=True)
def pay(order: int, amount: int):
    print(order, amount, file=open("paid.txt", "a"))
    return f"Paid {amount}."
"""
DISTURBANCES = ["stay", "be_busy", "reload", "reopen", "cut_and_paste", "move", "duplicate"]
CHOICES = ["leave", "edit", "edit_in_python", "edit_badly_first", "refuse", "answer"]
WAYS_ON = ["click", "click", "command", "python", "deny_all", "ask_again", "restart"]


class Walk:
    def __init__(self, lab, service):
        self.lab, self.service, self.choose, self.numbers = (
            lab,
            service,
            random.Random(SEED),
            count(1),
        )
        self.log = lab.root / "paid.txt"
        self.log.write_text("")
        self.ran, self.told = [], {}  # For each order: its status, and words of its result.
        self.book = lab.new(set_up(service, TOOLS), height=3000)
        self.book.run(0)

    @property
    def panel(self):
        return self.book.page.locator(".kimi-approval").last

    def run_at_end(self, source):
        self.book.insert(index := len(self.book.cells), source)
        self.book.run(index)
        return index

    def pause(self):
        self.order = next(self.numbers)
        self.service.will(calls(("pay", {"order": self.order, "amount": 500})))
        self.index = self.run_at_end(f"%%kimi\nOrder {self.order}")
        self.amount, self.outcome = 500, None
        self.until_shown()

    def until_shown(self):
        self.book.settle()
        text = self.outcome[1] if self.outcome else self.arguments(self.amount)
        expect(self.panel.locator("textarea")).to_have_value(text)

    def arguments(self, amount):
        return json.dumps({"order": self.order, "amount": amount})

    def leave(self):
        pass

    def edit(self):
        self.panel.locator("select").select_option("run")
        self.amount, self.outcome = next(self.numbers), None
        for amount in (50, self.amount):
            self.panel.locator("textarea").fill(self.arguments(amount))

    def edit_in_python(self):
        self.amount = next(self.numbers)
        self.run_at_end(f"kimi_nb.current().turns[-1].pending[0].edit(amount={self.amount})")
        self.until_shown()

    def edit_badly_first(self):
        self.panel.locator("select").select_option("run")
        self.panel.locator("textarea").fill("{500")
        self.panel.locator(".kimi-resume").click()
        expect(self.panel.locator(".kimi-fault")).to_be_visible()
        self.edit()

    def refuse(self, action="deny", status="denied"):
        self.outcome = status, f"Typed {next(self.numbers)}."
        self.panel.locator("select").select_option(action)
        self.panel.locator("textarea").fill(self.outcome[1])

    def answer(self):
        self.refuse("answer", "typed by you")

    def stay(self):
        pass

    def be_busy(self):
        self.book.insert(index := len(self.book.cells), "time.sleep(0.7)")
        self.book.start(index)
        self.edit()

    def reload(self):
        self.book.save()
        self.book.reload()
        self.until_shown()

    def reopen(self):
        self.book.save()
        self.book.leave()
        self.book = self.lab.open(self.book.path.name, height=3000)
        self.until_shown()

    def cut_and_paste(self):
        self.book.do("cut-cell", self.index)
        self.book.settle()
        self.book.do("paste-cell-below", self.index - 1)
        self.until_shown()

    def move(self):
        self.book.do("move-cell-up", self.index)
        self.book.do("move-cell-down", self.index - 1)
        self.until_shown()

    def duplicate(self):
        self.book.do("duplicate-below", self.index)
        self.until_shown()

    def approved(self):
        if not self.outcome:
            self.ran.append(f"{self.order} {self.amount}")
        self.told[self.order] = self.outcome or ("done", f"Paid {self.amount}.")

    def click(self):
        self.panel.locator(".kimi-resume").click()
        self.approved()

    def command(self):
        self.run_at_end("%kimi continue")
        self.approved()

    def python(self):
        self.run_at_end("kimi_nb.current().resume();")
        self.approved()

    def deny_all(self):
        self.panel.locator("input").fill(reason := f"Reason {next(self.numbers)}.")
        self.panel.locator(".kimi-deny").click()
        own = f"{self.outcome[1]}\n" if self.outcome and self.outcome[0] == "denied" else ""
        self.told[self.order] = "denied", own + reason

    def ask_again(self):
        self.service.will(says())
        self.run_at_end("%%kimi\nSomething else")
        self.told[self.order] = "not run", "Not run"

    def restart(self):
        self.book.restart()
        self.book.run(0)
        self.run_at_end("%kimi continue")
        self.ask_again()

    def check(self):
        self.book.settle()
        expect(self.book.page.locator(".kimi-approval, .kimi-waiting")).to_have_count(0)
        assert self.log.read_text().splitlines() == self.ran
        self.service.will(refuses(400, "content_filter", "No."))
        self.book.do("delete-cell", self.run_at_end("%%kimi\nprobe"))
        results = self.service.results()
        assert len(results) == len(self.told)
        saved = [output for cell in self.book.save().cells for output in cell.outputs]
        assert not re.search("widget|Paused", json.dumps(saved))
        for (order, (status, words)), result in zip(self.told.items(), results, strict=True):
            assert words in result
            cards = [
                o for o in saved if f"Order {order}<" in o.get("data", {}).get("text/html", "")
            ]
            assert cards
            for card in cards:
                html, record = card.data["text/html"], json.loads(card.metadata.kimi_nb.record)
                assert re.search(f">{status}(, edited)?<", html) and result in unescape(html)
                [call] = record["entry"]["turn"]["rounds"][0]["calls"]
                assert call["reply"]["content"] == result
                if status == "done":
                    assert f"amount={words[5:-1]})" in html

    def tidy(self):
        """Keep the page short enough to be drawn whole."""
        if len(self.book.cells) > 8:
            self.book.js("panel.model.sharedModel.deleteCellRange(1, cells.length)")
            self.told = {}


def test_what_ran_is_what_was_told_and_saved(lab, service):
    walk, pauses = Walk(lab, service), max(STEPS // 4, len(WAYS_ON))
    kinds = [
        shuffled_rounds(walk.choose, each, pauses) for each in (CHOICES, DISTURBANCES, WAYS_ON)
    ]
    for choice, disturbance, way_on in zip(*kinds, strict=False):
        steps = [choice, disturbance, walk.choose.choice(["leave", "leave", *CHOICES]), way_on]
        print(steps)
        for step in ("tidy", "pause", *steps, "check"):
            getattr(walk, step)()
    assert walk.ran
