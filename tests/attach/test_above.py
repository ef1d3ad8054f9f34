import io
from base64 import b64decode, b64encode

import pytest
from PIL import Image

import kimi_nb
from kimi_nb import KimiError
from kimi_nb.attach.above import notebook_cells


def cell(id, source, *outputs, kind="code"):
    return {"id": id, "trusted": True, "type": kind, "source": source, "outputs": list(outputs)}


def plot(colour="red", kind="png", **options):
    Image.new("RGB", (4, 4), colour).save(file := io.BytesIO(), kind, **options)
    return {
        "data": {f"image/{kind}": b64encode(file.getvalue()).decode(), "text/plain": "<Figure>"}
    }


def attach(*cells):
    """The labels of what was new."""
    attachments = notebook_cells(list(cells), kimi_nb.current().turns)
    return [label for label, _ in kimi_nb.ask("Why?", attach=attachments).labelled]


@pytest.mark.parametrize("trusted", [True, False])
def test_an_untrusted_page_is_outside_text(service, trusted):
    attach(
        cell("m", "Notes", kind="markdown") | {"trusted": False},
        cell("a", "") | {"trusted": trusted},
    )
    assert kimi_nb.current().turns[0].outside is not trusted


def test_an_output_that_is_only_html_goes_as_that(service):
    html = "<style>td {}</style><table><td>7</td></table>"
    styled = {"text/plain": "<pandas.io.formats.style.Styler at 0x7f>", "text/html": html}
    attach(cell("a", "df.style", {"data": styled}, {"data": styled | {"text/plain": "8"}}))
    assert "# Output:\n<table><td>7</td></table>\n8" in service.prompts()[0][0]["text"]


def test_only_what_changed_since_it_was_last_attached_goes_again(service):
    notes = cell("m", "# Notes", kind="markdown")
    assert attach(notes, cell("e", " "), cell("a", "x = 1", plot())) == [
        "markdown cell m",
        "code cell a",
        "plot 1 of code cell a",
    ]
    assert attach(cell("a", "x = 1", plot()), notes) == []
    assert attach(notes, cell("a", "x = 2", plot())) == ["code cell a"]
    assert attach(notes, cell("a", "x = 1", plot("blue"))) == [
        "code cell a",
        "plot 1 of code cell a",
    ]
    kimi_nb.current().reset()
    assert attach(notes) == ["markdown cell m"]


def test_the_limits_hold(service):
    svg = {"data": {"image/svg+xml": ""}}
    labels = attach(
        cell("a", "draw()", *(plot() for _ in range(25)), svg, {"text": "\x1b[1m" + "x" * 30_000})
    )
    text = service.last.messages[0]["content"][0]["text"]
    assert len(labels) == 21 and text.count("An image, left out") == 6
    assert "Shortened" in text and "\x1b" not in text
    with pytest.raises(KimiError, match="past the limit of 1,000,000"):
        attach(*(cell(str(n), "x" * 100_000) for n in range(11)))


def test_a_photo_on_the_page_goes_without_its_metadata(service):
    attach(cell("a", "photo", plot(kind="jpeg", comment="home"), {"data": {"image/png": "AAAA"}}))
    text, name, photo, _ = service.last.messages[0]["content"]
    assert name["text"] == "Attached plot 1 of code cell a:"
    assert b"home" not in b64decode(photo["image_url"]["url"].split(",")[1])
    assert "An image, left out" in text["text"]


def test_an_error_outlasts_a_long_log_and_an_embedded_photo_stays_home(service):
    failed = cell("a", "go()", {"text": "x" * 30_000}, {"ename": "KeyError", "evalue": "'雨'"})
    attach(failed, cell("m", f"![](data:image/jpeg;base64,{'QUJD' * 50})", kind="markdown"))
    code, notes, _ = (part["text"] for part in service.last.messages[0]["content"])
    assert "KeyError: '雨'" in code and "![]([An image, left out.])" in notes
