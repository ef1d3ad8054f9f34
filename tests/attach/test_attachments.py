import base64
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from PIL import Image
from support.service import KEY

import kimi_nb
from kimi_nb import KimiError, attach

CHINESE = "城市,天气\n北京,小雨\n上海,晴"
FRENCH = "ville,note\nOrléans,“très bien” – 5 €"


def body(attachment):
    return attachment.parts[-1]["text"].split("\n", 2)[2].rsplit("\n", 1)[0]


def picture(attachment):
    return Image.open(
        io.BytesIO(base64.b64decode(attachment.parts[-1]["image_url"]["url"].split(",")[1]))
    )


def test_a_string_is_sent_as_it_is_and_the_card_shows_it(service):
    text = "a ``` fence <b>\n"
    turn = kimi_nb.ask("Read", attach=[attach.var("s", text), attach.var("key", [KEY])])
    first, second, prompt = service.last.messages[0]["content"]
    assert first["text"] == f"Attached variable s:\n````\n{text}\n````"
    assert "[API key removed]" in second["text"] and prompt == {"type": "text", "text": "Read"}
    assert "a ``` fence &lt;b&gt;" in turn._repr_html_() and turn.prompt == "Read"


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_is_its_shape_types_and_ends(library):
    frame = library.DataFrame({"n": np.arange(10_000_000)})
    text = body(attach.var("df", frame))
    assert "10,000,000 rows × 1 columns" in text and "n: int64" in text.lower()
    assert "Shortened" in text and text.endswith("9999999") and len(text) < 600
    assert "Series: 3 rows" in body(attach.var("s", frame["n"].head(3)))
    wide = library.DataFrame({f"c{i}": ["x" * 500] for i in range(150)})
    assert "first 100 columns" in body(attach.var("wide", wide))


def test_arrays_functions_and_anything_else():
    class Broken:
        def __repr__(self):
            raise RuntimeError

    assert "shape (1000, 1000), type float64\nShortened" in body(
        attach.var("a", np.ones((1000, 1000)))
    )
    assert body(attach.var("f", picture)).startswith("def picture(attachment):\n    return")
    assert body(attach.var("d", {"雨": [1]})) == "dict of 1 items: {'雨': [1]}"
    huge = body(attach.var("x", [[[list(range(1000))] * 1000] * 1000] * 1000))
    assert len(huge) < 21_000 and "shortened" in huge.lower()
    assert "repr raised" in body(attach.var("b", Broken()))
    assert "built-in" in body(attach.var("len", len))


def test_figures_and_images_are_pictures():
    axes = Figure().subplots()
    assert picture(attach.var("ax", axes)).size == picture(attach.var("fig", axes.figure)).size
    inner = axes.figure.subfigures(1, 2)[0].subplots()
    assert picture(attach.var("ax", inner)).size == picture(attach.var("fig", axes.figure)).size
    scaled = attach.var("image", Image.new("CMYK", (4096, 100)))
    assert picture(scaled).size == (2048, 50) and "scaled down" in scaled.label
    Image.new("RGB", (3, 3)).save("misnamed.png", "jpeg")
    assert attach.file("misnamed.png").parts[-1]["image_url"]["url"].startswith("data:image/jpeg;")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            (text, encoding)
            for text in (CHINESE, FRENCH)
            for encoding in ("utf-8", "utf-8-sig", "utf-16")
        ),
        (CHINESE, "gbk"),
        (FRENCH, "cp1252"),
        ("name,price\nTea,£5", "cp1252"),
        ("print(1)\n" * 40 + "# 读取文件", "gbk"),
        ("今天北京有雨明天上海多云" * 9 + "🌧", "utf-16"),
        ("x" * 300_000 + "\n" + CHINESE * 5, "gbk"),
    ],
    ids=lambda value: ascii(value[:9]),
)
def test_encodings_give_the_same_text(text, encoding, newline):
    Path("我的 数据").mkdir()
    Path("我的 数据/a b.csv").write_text(text + "\n", encoding, newline=newline)
    assert body(attach.file(r"我的 数据\a b.csv")) == text


def test_a_notebook_is_its_cells():
    outputs = [{"text": ["hi\n"]}, {"data": {"image/png": "AAAA"}}, {"ename": "E", "evalue": "v"}]
    cells = [
        {"cell_type": "markdown", "source": ["# 雨\n", "Text"]},
        {"cell_type": "code", "source": "go()", "outputs": outputs},
    ]
    Path("a.ipynb").write_text(json.dumps({"cells": cells}), "utf-8-sig")
    assert body(attach.file("a.ipynb")) == (
        "# --- markdown cell 1\n# 雨\nText\n\n"
        "# --- code cell 2\ngo()\n# Output:\nhi\n[An image, left out.]\nE: v"
    )


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.zip", b"PK\x03\x04" + bytes(range(256)) * 4, "not text"),
        ("a.pdf", b"%PDF-1.4\n1 0 obj\n<<>>\nendobj\n", "cut short"),
        ("a.txt", b"x" * 2_000_001, "past the limit of 2 MB"),
        ("a.txt", b"x" * 1_000_002, "past the limit of 1,000,000"),
        ("a.png", b"hello", "not a PNG"),
        ("a.ipynb", b'{"cells": [', "not a whole notebook"),
    ],
    ids=lambda value: ascii(value[:9]),
)
def test_what_cannot_be_attached_is_refused(name, data, cause):
    Path(name).write_bytes(data)
    with pytest.raises(KimiError, match=cause):
        attach.file(name)


def test_a_script_can_attach_an_exception():
    assert body(attach.error(ValueError("bad"))).strip() == "ValueError: bad"
    with pytest.raises(KimiError, match="Only a notebook has cells"):
        attach.cells(1)
