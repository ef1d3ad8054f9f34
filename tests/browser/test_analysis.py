"""A whole analysis on the page: code, its approval, a compaction, and coming back to them."""

import nbformat
import openpyxl
from playwright.sync_api import expect
from support.service import calls, says

from .cells import set_up

READ = "import pandas\nsales = pandas.read_excel('sales.xlsx', header=1)\n"
CHART = "totals = sales.groupby('City').Sold.sum()\ntotals.plot.bar(figsize=(3, 1))"


def runs(code):
    return calls(("run_python", {"code": code}))


def test_one_cell_goes_from_a_workbook_through_an_error_to_a_chart(lab, service):
    workbook = openpyxl.Workbook()
    for row in (["Spring"], ["City", "Sold"], ["Oslo", 2], ["Lima", 5], ["Oslo", 1]):
        workbook.active.append(row)
    workbook.save(lab.root / "sales.xlsx")
    asking = "%%kimi --run --file sales.xlsx\nChart it."
    book = lab.new(set_up(service), asking, "%%kimi --run --yes\nMore.", height=2400)
    service.will(runs(READ + "sales['sold']  # \u202e"), runs(CHART), says("Lima leads."))
    book.run(0, 1)
    assert "2,City,Sold\n3,Oslo,2" in service.prompts()[0][1]["text"]
    box = book.cell(1).locator("textarea")
    expect(box).to_have_value(READ + "sales['sold']  # \\u202e")
    expect(book.cell(1).locator(".kimi-colours span").first).to_have_text("import")
    book.button("Run").click()
    expect(box).to_have_value(CHART)
    assert service.results() == ["Error: KeyError: 'sold'\n  At line 3: sales['sold']  # \\u202e"]
    box.click()
    book.page.keyboard.press("Control+End")
    book.page.keyboard.type("\nprint(totals.Oslo)")
    book.button("Run").click()
    expect(book.output(1)).to_contain_text("Lima leads.")
    text, image = service.results()[1]
    assert text["text"].endswith("3\n[Image 1]")

    book.insert(2, "%kimi compact 1")
    book.insert(1, "%%kimi\nHello.")
    service.will(says(), says("A greeting."))
    book.run(1, 3)
    sent = service.requests[-3].messages
    book.save()
    book.restart()
    book.reload()
    expect(book.output(3)).to_contain_text("A greeting.")
    expect(book.output(2).locator("img")).to_have_attribute("src", image["image_url"]["url"])
    service.will(runs("1 + 1"), says())
    book.run(0, 4)
    summary, *kept = service.last.messages
    assert summary["content"].endswith("A greeting.") and kept[: len(sent)] == sent
    assert service.results()[-1] == "Last value:\n2"
    book.cell(2).hover()
    book.button("Add as a cell", 2).click()
    assert book.cells[3]["source"] == f"{READ}\n{CHART}\nprint(totals.Oslo)"

    saved = book.save()
    saved.metadata["from"] = "someone else"  # So that its signature no longer fits.
    nbformat.write(saved, copy := book.path.with_name("copy.ipynb"))
    book.close()
    book = lab.open(copy.name, height=2400)
    service.will(runs("1 + 1"))
    book.run(0, 5)
    expect(book.cell(5).locator(".kimi-why")).to_contain_text("--yes does not hold")
