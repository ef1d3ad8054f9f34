"""Reading and copying an answer in a real JupyterLab."""

import nbformat
import pytest
from playwright.sync_api import expect
from support.service import calls, says

from .cells import set_up

CODE = 'if a < b:\n\tprint("雨 & $x$")  \n'
ANSWER = f"**Run** $x^2$:\n\n```python\n\n{CODE}\n```\n\n- or\n  ```sh\n  ls\n  ```\n"


@pytest.fixture
def book(lab, service):
    notebook = lab.new(set_up(service, "kimi_nb.tool(lambda: 1, name='f');"), "%%kimi\nGo")
    notebook.run(0)
    return notebook


def clipboard(book):
    book.page.context.grant_permissions(["clipboard-read"])
    return book.page.evaluate("board.readText()")


def as_on_plain_http(book):
    book.page.evaluate("window.board ??= navigator.clipboard; delete Navigator.prototype.clipboard")


def untrusted(lab, book):
    saved = book.save()
    book.close()
    saved.metadata["edited"] = "elsewhere"  # The signature no longer matches.
    nbformat.write(saved, book.path)
    again = lab.open(book.path.name)
    assert not again.is_trusted(1)
    return again


def check_copying(book):
    as_on_plain_http(book)
    book.cell(1).locator(".kimi-card").hover()
    for index, code in enumerate([f"\n{CODE}", "ls"]):
        book.cell(1).locator(".kimi-answer .kimi-copy button").nth(index).click()
        assert clipboard(book) == code
    book.button("Copy answer").click()
    assert clipboard(book) == ANSWER


def test_code_and_markdown_are_copied_exactly_trusted_or_not(lab, book, service):
    service.will(calls(("f", "")), says(ANSWER))
    book.run(1)
    check_copying(book)
    assert "kimi-copy" not in str(book.save())
    book.reload()
    check_copying(book)
    again = untrusted(lab, book)
    check_copying(again)


def test_each_card_of_a_cell_is_copied_by_keyboard_in_its_language(book, service):
    service.will(says("One"), says("第二个"))
    book.run(
        1, source="print(1)\nfor p in 'Go', '你好': get_ipython().run_cell_magic('kimi', '', p)"
    )
    as_on_plain_http(book)
    book.cell(1).locator(".kimi-footer > summary").last.focus()
    book.page.keyboard.press("Shift+Tab")
    expect(book.button("复制回答")).to_be_focused()
    book.page.keyboard.press("Enter")
    expect(book.button("已复制")).to_be_focused()
    assert clipboard(book) == "第二个"
    book.button("Copy answer").press("Space")
    assert clipboard(book) == "One"


def test_a_wide_table_scrolls_and_numbers_survive_the_sanitiser(lab, book, service):
    table = "|Temperature|明天北京的天气预报是小雨转多云" * 10 + "|\n" + "|-" * 20 + "|"
    service.will(says(f"{table}\n\n1. a\n   1. b\n5. c"))
    book.run(1)
    again = untrusted(lab, book)
    answer = again.cell(1).locator(".kimi-answer")
    assert answer.locator("tr").bounding_box()["height"] < 70
    assert answer.locator("> div").evaluate("box => box.scrollWidth > 2 * box.clientWidth")
    expect(answer.locator("ol ol")).to_have_css("list-style-type", "decimal")
    expect(answer.locator("li").last).to_have_attribute("value", "5")
