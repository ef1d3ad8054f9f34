import json
from pathlib import Path

import pytest

import kimi_nb
from kimi_nb import KimiError, attach

TAIWAN = "城市,天氣\n臺北,小雨\n高雄,晴"
JAPAN = "都市,天気\n東京,雨のち晴れ\n大阪,くもり"
RUSSIA = "город,погода\nМосква,дождь\nКазань,ясно"


def attached(data, name="a.txt"):
    Path(name).write_bytes(data)
    return attach.file(name)


@pytest.mark.parametrize("padding", ["", "total += 1\n" * 30_000], ids=["short", "late"])
@pytest.mark.parametrize(
    ("text", "encoding", "name"),
    [
        (TAIWAN, "cp950", "Big5"),
        ("城市,天气\n北京,小雨\n上海,晴", "gbk", "GBK"),
        (JAPAN, "cp932", "Shift-JIS"),
        (JAPAN, "euc_jp", "EUC-JP"),
        (JAPAN, "iso2022_jp", "ISO-2022-JP"),
        ("도시,날씨\n서울,비\n부산,맑음", "euc_kr", "EUC-KR"),
        (RUSSIA, "cp1251", "Windows-1251"),
        (RUSSIA, "koi8_r", "KOI8-R"),
        (RUSSIA, "cp866", "DOS-866"),
        ("Dziś w Łodzi pada, weź parasol. Sprzedaż wzrosła.", "cp1250", "Windows-1250"),
        ("πόλη,καιρός\nΑθήνα,βροχή", "cp1253", "Windows-1253"),
        ("Bugün İstanbul'da yağmur var. Satışlar yıla göre arttı.", "cp1254", "Windows-1254"),
        ("היום יורד גשם בחיפה", "cp1255", "Windows-1255"),
        ("تمطر اليوم في القاهرة", "cp1256", "Windows-1256"),
        ("วันนี้ฝนตกที่กรุงเทพ", "cp874", "Windows-874"),
        (TAIWAN, "utf-32", "UTF-32"),
        ("name,city\nAnn,臺北", "utf-16-le", "UTF-16"),
    ],
)
def test_only_the_label_tells_a_file_from_its_utf8_twin(text, encoding, name, padding):
    clean, other = (attached((padding + text).encode(each)) for each in ("utf-8", encoding))
    assert other.parts == clean.parts
    assert clean.label == "file a.txt" and f" as {name}" in other.label


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *((word, "gbk") for word in ("张伟", "赵磊", "李娜", "班级")),
        *((word, "cp1252") for word in ("Hélène", "coût", "naïve", "Tromsø", "£5", "1946–1965")),
    ],
)
def test_one_word_is_read_in_a_common_encoding_and_called_a_guess(word, encoding):
    attachment = attached(f"id,name\n1,{word}".encode(encoding))
    assert word in attachment.parts[-1]["text"] and "guessed as" in attachment.label


def test_a_few_names_that_pass_for_korean_are_called_a_guess():
    assert "guessed as" in attached("杨娟,刘磊".encode("gbk")).label


def test_a_long_column_of_prices_is_still_windows_1252():
    prices = "\n".join(f"£{number}" for number in range(5000))
    assert prices in attached(prices.encode("cp1252")).parts[-1]["text"]


def test_the_card_names_the_encoding_and_the_request_does_not(service):
    turn = kimi_nb.ask("Read", attach=[attached(TAIWAN.encode("big5"))])
    assert "file a.txt (read as Big5)" in turn._repr_html_() and b"Big5" not in service.last.raw


def test_a_declared_encoding_is_believed():
    attachment = attached("# coding: big5\nx = '備註'".encode("big5"), "a.py")
    assert "備註" in attachment.parts[-1]["text"] and attachment.label == "file a.py (read as Big5)"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
@pytest.mark.parametrize("line", ["test passed", "测试已经通过"])
@pytest.mark.parametrize(
    "colour",
    [
        "\x1b[32m{}\x1b[0m",
        "\x1b[38:5:2m{}\x1b(B\x1b[m",
        "\x1b[?25l\x1b[2K{}\x1b[?25h",
        "\x1b]8;;file:///a.py\x1b\\{}\x1b]8;;\a",
    ],
)
def test_a_log_loses_its_colour_codes(colour, line, encoding):
    log = attached(f"{colour.format(line)}\n".encode(encoding))
    assert log.parts == attached(line.encode()).parts and "without colour codes" in log.label


@pytest.mark.parametrize(
    "text", ["", "a", "BMI,age\n21,30", "MZ,ID3\n1,2", "1/9\b\b\b2/9\a", "a+b-c ~{x~}", "é", "🌧"]
)
def test_plain_text_is_not_taken_for_something_else(text):
    attachment = attached(text.encode())
    assert attachment.label == "file a.txt" and f"\n{text}\n" in attachment.parts[-1]["text"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (TAIWAN.encode()[:-1], "UTF-8, but line 3"),
        (TAIWAN.encode() + b"\ncaf\xe9\nend", "UTF-8, but line 4"),
        (TAIWAN.encode("utf-16")[:-1], "UTF-16, but line 3"),
        ("商品,价格\n苹果手机,五千".encode("gbk") + b"\xff\n", "cannot be told"),
        ("Hélène à Orléans, été très chaud, déjà".encode("mac_roman"), "cannot be told"),
    ],
)
def test_text_that_no_encoding_fits_is_refused(data, cause):
    with pytest.raises(KimiError, match=cause):
        attached(data)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "big5"])
def test_a_notebook_is_read_in_any_encoding(encoding):
    text = json.dumps({"cells": [{"cell_type": "raw", "source": TAIWAN}]}, ensure_ascii=False)
    assert TAIWAN in attached(text.encode(encoding), "a.ipynb").parts[-1]["text"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("日期,金额\n" + "\n".join(f"2026-01-01,￥{n}" for n in range(300)), "gbk"),
        ("date,v" + "\n2026-01-01,12℃" * 300, "gbk"),
        ("prix" + "\n1\xa0234,50\xa0€" * 50, "cp1252"),
    ],
    ids=["yuan", "degrees", "euros"],
)
def test_a_sign_on_every_row_does_not_outvote_the_words(text, encoding):
    assert text in attached(text.encode(encoding)).parts[-1]["text"]
