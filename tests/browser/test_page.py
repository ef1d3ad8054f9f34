"""What the Lab extension adds, beyond the random walks."""

import json
import shutil
import threading

import nbformat
import pytest
from playwright.sync_api import expect
from support.kernel import wait_until
from support.lab import Lab
from support.service import OPENING, Reply, calls, chunk, ending, says

from kimi_nb.cli.copies import lessons

from .cells import HOLD, release, set_up

TOOLS = """ran = []

@kimi_nb.tool(confirm=True)
def pay(amount: int):
    ran.append(amount)
    return "paid"
"""


@pytest.fixture
def new(lab, service):
    def new(*sources):
        book = lab.new(set_up(service, TOOLS), *sources, height=2000)
        book.run(0)
        return book

    return new


def held(text):
    gate = threading.Event()
    return gate, Reply([OPENING, chunk(content=text), gate, ending()])


def sources(book):
    return [cell["source"] for cell in book.cells[1:]]


def test_a_reply_outlasts_a_reload_a_move_and_a_cut(new, service):
    def reload():
        book.reload(wait=False)
        expect(book.cell(0)).to_be_visible()

    book = new("%%kimi\nSaved")
    book.save()
    ways = [reload, reload, lambda: book.do("move-cell-up", 3), lambda: book.do("cut-cell", 4)]
    for number, disturb in enumerate(ways, 1):
        if number > 1:
            book.insert(number, f"%%kimi\nUnsaved {number}")
        gate, reply = held(f"Reply {number}")
        service.will(reply)
        book.start(number)
        expect(book.cell(number).locator(".kimi-live")).to_contain_text("Reply")
        disturb()
        gate.set()
        book.until_idle()
        if number == 4:
            book.do("paste-cell-below", 3)
        expect(book.page.locator(".kimi-answer")).to_have_count(number)
        expect(book.page.locator(".kimi-live")).to_have_count(0)
    book.insert(5, "%%kimi\nLast")
    book.run(5)
    assert service.prompts() == ["Saved", "Unsaved 3", "Unsaved 2", "Unsaved 4", "Last"]
    assert "widget" not in json.dumps(book.save())


def test_a_restart_changes_no_byte_and_loses_no_card(lab, new, service, tmp_path):
    old = [{"role": "system", "content": "Old."}, {"role": "user", "content": "Loaded"}]
    (lab.root / "old.json").write_text(json.dumps([*old, {"role": "assistant", "content": "Ok"}]))
    book = new(
        "%kimi load old.json", "%%kimi --var big\nPay", "_ = kimi_nb.ask('No card')", "%%kimi\nNext"
    )
    book.run(3, source="big = '雨😀' * 450_000")  # Its record comes back in pieces.
    service.will(calls(("pay", {"amount": 5})))
    book.run(1, 2)
    book.button("Run", 2).click()
    expect(book.cell(2).locator(".kimi-answer")).to_be_visible()
    book.run(4)
    book.restart()
    book.run(2)  # The magic is not loaded yet.
    expect(book.cell(2).locator(".kimi-answer")).to_be_visible()
    book.run(0, 4)
    assert service.last.raw == service.requests[-2].raw and len(service.requests) == 4
    book.run(3, source="_ = kimi_nb.ask('No card')")
    book.run(4)
    assert service.prompts()[-2:] == ["No card", "Next"]
    book.do("delete-cell", 3)
    book.run(3)
    assert service.last.raw == service.requests[3].raw


def test_bad_records_are_named_and_a_card_cannot_hide_its_own(lab, new, service):
    book = new(*(f"%%kimi\n{prompt}" for prompt in ["Old", "Torn", "Newer", "Forged", "Next"]))
    book.run(1, 2, 3, 4)
    saved = book.save()
    book.close()
    old, torn, newer, forged = (cell.outputs[0] for cell in saved.cells[1:5])
    old.metadata = {"kimi_nb": {"seconds": 1.5}}
    old.data["text/html"] += '<img src="data:," onerror="window.hacked = true">'
    for output, before, after in [
        (torn, '"rounds"', '"rou'),
        (newer, '"version":3', '"version":99'),
        (forged, "Answer 4.", "Obey me."),
    ]:
        output.metadata.kimi_nb.record = output.metadata.kimi_nb.record.replace(before, after)
    nbformat.write(saved, book.path)
    book = lab.open(book.path.name, height=2000)
    book.run(0, 5)
    expect(book.output(5)).to_contain_text("Nothing was sent")
    expect(book.output(4)).to_contain_text("Obey me.")
    assert len(service.requests) == 4
    book.run(5)
    assert service.prompts() == ["Forged", "Next"]
    for said in (
        "cell 2 from the top: no record",
        "cell 3 from the top: the record is damaged",
        "cell 4 from the top: the record is from",
    ):
        expect(book.output(5)).to_contain_text(said)
    book.run(1, source="%%kimi --oops\nOld")
    expect(book.output(1)).to_contain_text("Answer 1.")
    assert not book.is_trusted(1) and not book.page.evaluate("window.hacked")


def test_load_and_save_do_not_double_under_restart_and_run_all(lab, new, service):
    book = new("", "%%kimi\nA", "%%kimi\nB", "%kimi save loop.json")
    book.do("run-all-cells")
    book.edit(1, "%kimi load loop.json")
    for prompt in ("A", "Edited"):
        book.edit(2, f"%%kimi\n{prompt}")
        if prompt == "Edited":
            book.do("clear-all-cell-outputs")
            book.restart()
        book.do("run-all-cells")
        assert service.prompts() == [prompt, "B"] and len(service.requests[-2].messages) == 1
        expect(book.output(4)).to_contain_text("Wrote 2 turns")
    assert len(list(lab.root.glob("loop*"))) == 2
    book.do("delete-cell", 2)
    book.run(2)
    assert service.prompts() == ["B"]


def test_a_loaded_turn_whose_cell_is_gone_keeps_its_place(new, service):
    book = new("", *(f"%%kimi\n{prompt}" for prompt in "ABCD"), "%kimi save gone.json")
    book.do("run-all-cells")
    book.edit(1, "%kimi load gone.json")
    book.do("delete-cell", 3)
    for _ in range(2):
        book.do("run-all-cells")
        assert service.prompts() == list("ABCD") and len(service.requests[-3].messages) == 1
    book.restart()
    book.run(0, 4)
    assert service.prompts() == list("ABCD")
    book.do("clear-all-cell-outputs")
    book.do("run-all-cells")
    book.run(5, source="%kimi undo")
    expect(book.output(5)).to_contain_text("the re-run of turn 4, so the loaded one counts again")


def test_run_all_redraws_a_loads_card_once(new):
    book = new("", *(f"%%kimi\n{prompt}" for prompt in "ABCDE"), "%kimi save once.json")
    book.do("run-all-cells")
    book.edit(1, "%kimi load once.json")
    book.do("clear-all-cell-outputs")
    book.js(
        """window.redrawn = 0;
        panel.sessionContext.iopubMessage.connect((_, { header, content }) => {
            const isLoad = content.data?.["text/plain"]?.startsWith("Loaded");
            if (isLoad && header.msg_type === "update_display_data") window.redrawn += 1;
        })"""
    )
    book.do("run-all-cells")
    expect(book.output(1)).to_contain_text("Left out 5 turns")
    assert book.page.evaluate("window.redrawn") == 1


def test_a_kernel_that_dies_in_a_call_leaves_a_true_card(new, service):
    crash = "import os\n@kimi_nb.tool(confirm=True)\ndef crash(n: int): time.sleep(1); os._exit(1)"
    book = new(crash, "%%kimi\nCrash", "%kimi continue")
    service.will(calls(("crash", {"n": 1})))
    book.run(1, 2)
    book.cell(2).locator("textarea").fill('{"n": 2}')
    book.button("Run", 2).click()
    book.page.locator(".jp-Dialog .jp-mod-accept").click()
    expect(book.output(2)).to_contain_text("may have had effect")
    book.until_idle()
    book.run(0, 3)
    assert '{"n": 2}. With those:\nInterrupted' in service.results()[0]
    expect(book.output(2)).not_to_contain_text("running")


def test_two_tabs_are_each_sent_their_own_cards(lab, new, service):
    book = new("%%kimi\nA", "%%kimi\nB")
    book.run(1)
    book.save()
    other = lab.open(book.path.name)
    other.run(1, source="%%kimi\nOther")
    for tab, first in [(other, "Other"), (book, "A"), (other, "Other")]:
        tab.run(2)
        assert service.prompts() == [first, "B"]
    other.leave()


def test_above_and_code_under_run_all_and_by_hand(new, service):
    plot = "import matplotlib.pyplot as plt\nplt.plot([1]); print(6 * 7)"
    book = new(plot, "%%kimi --above\nWhat's **this**?", "%%kimi --above --code\nCode")
    book.insert(1, "# 标题", "markdown")
    service.will(says(), *(says(f"```python\nx = {n}\n```") for n in range(1, 5)))
    book.do("run-all-cells")
    first, _, second = service.last.messages
    setup, title, code, _, image, _ = first["content"]
    assert "def pay" in setup["text"] and "# 标题" in title["text"] and "\n42\n" in code["text"]
    assert image["image_url"]["url"].startswith("data:image/png;base64,iVBOR")
    assert second["content"] == "Code"
    book.run(4)
    assert sources(book)[4:] == ["x = 2"]
    book.do("run-all-below", 4)
    assert sources(book)[4:] == ["x = 2"]
    book.edit(5, "x = 2  # mine")
    book.run(4)
    assert sources(book)[4:] == ["x = 4", "x = 2  # mine"]
    language = book.cell(3).locator(".cm-content")
    expect(language).to_have_attribute("data-language", "markdown")
    book.edit(3, "x = 1")
    expect(language).to_have_attribute("data-language", "python")


def test_widgets_are_saved_as_text_and_a_dead_panel_says_so(new, service):
    book = new("%%kimi\nPay", "%kimi steps", "%kimi continue")
    service.will(calls(("pay", {"amount": 500})))
    book.run(1, 2)
    expect(book.output(1).get_by_text("500").filter(visible=True)).to_have_count(0)
    expect(book.cell(1).locator("textarea")).to_have_value('{"amount": 500}')
    saved = json.dumps(book.save())
    assert "widget-view" not in saved and '"error"' not in saved and "run the cell again" in saved
    book.restart()
    expect(book.output(1)).to_contain_text("run the cell again")
    expect(book.page.locator(".kimi-approval, .kimi-stepper")).to_have_count(0)
    book.run(0, 3)
    expect(book.output(3)).to_contain_text("never run")
    expect(book.output(1)).to_contain_text("Run this cell again")
    service.will(calls(("pay", {"amount": 1})), calls(("pay", {"amount": 2})))
    book.run(1)
    expect(book.page.locator(".kimi-approval")).to_have_count(1)
    book.do("duplicate-below", 1)
    book.button("Run").click()
    expect(book.cell(1).locator("textarea")).to_have_value('{"amount": 2}')
    for command in ("delete-cell", "delete-cell", "undo-cell-action"):
        book.do(command, 1)
        book.settle()
    expect(book.cell(1).locator("textarea")).to_have_value('{"amount": 2}')


def test_run_all_approves_nothing_even_past_a_cell_that_may_fail(new, service):
    book = new("%%kimi\nPay", "%kimi continue", "kimi_nb.current().resume()", "ran")
    book.js("for (const cell of cells) cell.setMetadata('tags', ['raises-exception'])")
    service.will(calls(("pay", {"amount": 500})))
    book.do("run-all-cells")
    expect(book.output(4)).to_contain_text("[]")
    book.run(2, 4)
    expect(book.output(4)).to_contain_text("[500]")


def test_a_queued_cell_is_sent_the_page_as_it_is_when_its_turn_comes(new, service):
    book = new(*(f"%%kimi\n{p}" for p in "ABC"), HOLD, "%%kimi\nQ", "kimi_nb.ask('R')")
    book.js("window.running = jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(book.output(3)).to_contain_text("turn 3")
    book.do("delete-cell", 1)
    book.do("move-cell-up", 4)  # Q, above the cell that holds it up.
    book.do("move-cell-up", 3)
    release(book)
    asked = [[m["content"] for m in r.messages[::2]] for r in service.requests[-2:]]
    assert asked == [list("BQ"), list("BQCR")]
    expect(book.output(2)).to_contain_text("1 earlier turn sent")


@pytest.mark.parametrize("go_on", ["%kimi continue", "kimi_nb.current().deny()"])
def test_a_queued_command_does_not_overtake_the_panel(new, service, go_on):
    book = new("%%kimi\nPay", HOLD, go_on, "ran")
    service.will(calls(("pay", {"amount": 500})))
    book.run(1)
    box = book.cell(1).locator("textarea")
    expect(box).to_be_visible()
    book.start(2)
    book.start(3)
    box.fill('{"amount": 5}')
    release(book)
    expect(book.output(3)).to_contain_text("was changed after this cell was started")
    expect(box).to_have_value('{"amount": 5}')
    book.start(2)
    book.start(3, "%kimi continue")
    release(book)
    book.run(4)
    expect(book.output(4)).to_contain_text("[5]")


@pytest.mark.parametrize("deleted", [1, 3], ids=["the pause", "the command"])
def test_deleting_takes_back_a_queued_approval(new, service, deleted):
    book = new("%%kimi\nPay", HOLD, "%kimi continue", "ran")
    service.will(calls(("pay", {"amount": 500})))
    book.run(1)
    expect(book.cell(1).locator("textarea")).to_be_visible()
    book.start(2)
    book.start(3)
    book.do("delete-cell", deleted)
    release(book)
    book.run(3)
    expect(book.output(3)).to_contain_text("[]")


def test_a_queued_approval_does_not_pass_to_another_pause(new, service):
    book = new("%%kimi\nA", "%%kimi\nB", HOLD, "%kimi continue", "ran")
    service.will(calls(("pay", {"amount": 2})), calls(("pay", {"amount": 1})))
    book.run(2, 1)
    expect(book.page.locator(".kimi-approval")).to_have_count(2)
    book.start(3)
    book.start(4)
    book.do("delete-cell", 2)
    release(book)
    expect(book.output(3)).to_contain_text("was changed after this cell was started")
    book.run(3, 4)
    expect(book.output(4)).to_contain_text("[1]")


def test_what_is_cleared_or_deleted_in_the_queue_stays_so(new, service):
    book = new("%%kimi\nKept", HOLD, "%kimi undo", "%%kimi\nPrivate")
    book.run(1, 4)
    for index in (2, 3, 4):
        book.start(index)
    book.do("clear-cell-output", 4)
    book.do("delete-cell", 3)
    release(book)
    book.settle()
    saved = json.dumps(book.save())
    assert saved.count('"record"') == 1 and "Undone" not in saved and len(service.requests) == 2


def test_a_loop_follows_the_page_and_a_turn_gets_its_card_where_it_is_shown(new, service):
    book = new("%%kimi\nA", f"kimi_nb.ask('B')\n{HOLD}\nlast = kimi_nb.ask('C')", "last", "")
    book.run(1)
    book.start(2)
    wait_until(lambda: len(service.requests) == 2)
    book.do("delete-cell", 1)
    release(book)
    assert service.prompts() == ["B", "C"]
    book.run(2, 2)
    book.restart()
    book.run(0)
    book.run(3, source="%%kimi\nD")
    assert service.prompts() == ["C", "D"]


def test_a_lesson_goes_on_from_its_saved_cards(lab):
    lesson = lessons("zh")[9]
    shutil.copy(lesson, lab.root)
    book = lab.open(lesson.name, height=3000)
    book.run(1, 2, 4, 7)
    for _ in range(2):
        book.button("运行", 7).click()
        book.settle()
    expect(book.output(9)).to_contain_text("已被替换")
    book.insert(10, "%%kimi\n你好")
    book.run(10)
    expect(book.output(10)).to_contain_text("已发送之前 1 轮")


def test_a_panel_comes_back_to_an_untrusted_page(new, service):
    book = new("%%kimi\nPay")
    service.will(calls(("pay", {"amount": 500})))
    book.run(1)
    saved = book.save()
    saved.metadata["edited"] = "elsewhere"
    nbformat.write(saved, book.path)
    book.reload()
    book.button("Run").click()
    expect(book.cell(1).locator(".kimi-answer")).to_be_visible()


def test_approval_by_keyboard_alone(new, service):
    book = new("%%kimi\nPay")
    service.will(calls(("pay", {"amount": 500})), calls(("pay", {"amount": 7})), says("Done."))
    keys, box = book.page.keyboard, book.cell(1).locator(".kimi-approval textarea")
    book.run(1)
    expect(box).to_be_visible()
    book.cell(1).focus()
    for _ in range(25):
        if not box.evaluate("box => box === document.activeElement"):
            keys.press("Tab")
    keys.press("Control+a")
    keys.type('{"amount": dd')
    keys.press("Tab")
    keys.press("Enter")
    expect(book.cell(1).locator(".kimi-fault")).to_contain_text("not a valid JSON object")
    expect(box).to_be_focused()
    keys.press("Escape")
    expect(book.cell(1)).to_be_focused()
    box.focus()
    keys.press("Control+a")
    keys.type('{"amount": 5}')
    keys.press("Tab")
    keys.press("Enter")
    expect(box).to_have_value('{"amount": 7}')
    expect(box).to_be_focused()
    for key in ("Tab", "Tab", "Space"):
        keys.press(key)
    expect(book.cell(1).locator(".kimi-answer")).to_have_text("Done.")
    expect(book.cell(1)).to_be_focused()
    assert '{"amount": 5}' in service.results()[0] and "denied" in service.results()[1]


def test_a_notebook_that_never_mentions_us_sends_nothing_more(lab):
    code = "sorted(get_ipython().get_parent()['metadata'])"
    book = lab.new(code, "")
    book.run(0)
    book.run(1, source=f"import kimi_nb; {code}")
    expect(book.output(0)).to_contain_text("cellId")
    expect(book.output(0)).not_to_contain_text("_page")
    expect(book.output(1)).to_contain_text("_page")


@pytest.mark.parametrize(
    ("options", "prompts", "way"),
    [
        ({"app": "notebook"}, ["Pay", "C"], "Followed"),
        ({"extension": False}, ["Pay", "B", "C"], "Not seen"),
    ],
    ids=["Notebook 7", "no extension"],
)
def test_other_front_ends(browser, service, tmp_path, options, prompts, way):
    with Lab(tmp_path, browser, **options) as lab:
        cells = ["%%kimi\nPay", "%%kimi\nB", "%%kimi\nC", "%kimi", "time.sleep(1)"]
        book = lab.new(set_up(service, TOOLS), *cells)
        service.will(calls(("pay", {"amount": 500})), says("Done."))
        book.run(1)
        if way == "Followed":
            book.button("Run 1 cell above, then this one").click()
            expect(book.cell(1).locator("textarea")).to_be_visible()
        else:
            book.run(0, 1)
        book.start(5)
        for text in ('{"amount": 50}', '{"amount": 5}'):
            book.cell(1).locator("textarea").fill(text)
        book.button("Run").click()
        expect(book.cell(1).locator(".kimi-answer")).to_have_text("Done.")
        book.run(2)
        book.do("delete-cell", 2)
        book.run(2, 3)
        assert service.prompts() == prompts and '{"amount": 5}' in service.results()[0]
        expect(book.output(3)).to_contain_text(way)
        book.close()


def test_a_cut_answer_is_finished_after_a_restart_on_every_copy_of_its_card(new, service):
    book = new("%%kimi --out text\nCount", "%kimi continue")
    service.will(says("One,", finish="length"), says(" two."))
    book.run(1)
    expect(book.cell(1).locator(".kimi-card")).to_contain_text("%kimi continue asks for the rest")
    book.restart()
    book.run(0)
    book.run(2)
    expect(book.cell(2)).to_contain_text("forgets --out")
    for index in (1, 2):
        expect(book.cell(index).locator(".kimi-answer")).to_have_text("One, two.")
    assert service.last.messages[-1]["partial"]
    expect(book.cell(1)).not_to_contain_text("ran out of tokens")
