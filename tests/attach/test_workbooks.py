import gc
import re
import zipfile
from datetime import date, time, timedelta

import openpyxl
import pytest
import xlsxwriter

from kimi_nb import KimiError, attach
from kimi_nb.attach import workbooks, xlsx


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


def text_of(path):
    return attach.file(path).parts[0]["text"]


def label_of(path):
    return workbooks.from_file("file", path).label


def write(path, *sheets, **options):
    with xlsxwriter.Workbook(path, options) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)


def edit(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert any(re.search(old, text) for text in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, re.sub(old, new, text))


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}])
def test_values_are_as_excel_shows_them(path, options):
    cells = [
        (0.256, "0.0%", "25.6%"),
        (1234.5, '"¥"#,##0.00', '"¥1,234.50"'),
        (42, "00000", "00042"),
        (date(2026, 1, 9), 14, "2026-01-09"),
        (date(2026, 1, 9), 31, "2026年1月9日"),
        (time(14, 5), "h:mm AM/PM", "2:05 PM"),
        (timedelta(hours=36), "[h]:mm", "36:00"),
        (False, 0, "FALSE"),
        ("_x000D_", 0, "_x000D_"),
    ]
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        for column, (value, code, _) in enumerate(cells):
            sheet.write(0, column, value, book.add_format({"num_format": code}))
    assert f"\n1,{','.join(shown for *_, shown in cells)}\n" in text_of(path)


def test_a_report_keeps_its_places(path):
    with xlsxwriter.Workbook(path) as book:
        sheet, bold = book.add_worksheet("销售"), book.add_format({"bold": True})
        sheet.merge_range("B2:C2", "Sales", bold)
        sheet.write_row("B4", ["city", "sold"])
        sheet.write_row("B5", ["Oslo", 3])
        sheet.write("C6", "=1/0", None, "#DIV/0!")
        sheet.write_rich_string("B8", "Note: ", bold, "a draft")
        sheet.write_blank(1_048_575, 0, None, bold)
        sheet.write_comment("C5", "Check")
        sheet.set_row(4, options={"hidden": True})
        sheet.set_column("C:D", options={"hidden": True})
        book.add_worksheet("Old").hide()
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=销售!$C$5:$C$5"})
        book.add_chartsheet("Plot").set_chart(chart)
    assert text_of(path).endswith(
        '## Sheet 1: "销售"\nMerged, with the value in the first cell: B2:C2\n'
        "Hidden or filtered rows, included: 5\nHidden columns, included: C:D\n"
        "Comments: C5 'Check'\n"
        "row,A,B,C\n2,,Sales\n4,,city,sold\n5,,Oslo,3\n6,,,#DIV/0!\n8,,Note: a draft\n\n"
        '## Sheet 2: "Old" (hidden)\nNo cell has a value.\n\n'
        '## Sheet 3: "Plot"\nA chartsheet, which is left out.\n```'
    )
    assert label_of(path) == "file (with 1 hidden sheet; without charts, pictures and text boxes)"


def test_a_formula_without_a_result_says_so(path):
    book = openpyxl.Workbook(iso_dates=True)
    book.active.append([date(2026, 1, 9), "=A1+1"])
    book.save(path)
    assert "\n1,2026-01-09,[not calculated: =A1+1]\n" in text_of(path)
    assert label_of(path) == "file (1 formula without a saved result)"
    write(path, [[1, "=A1*2"], [2, "=A2*2"]])
    edit(path, "<f>A1", '<f t="shared" si="0" ref="B1:B2">A1')
    edit(path, r"<f>A2\*2</f>", '<f t="shared" si="0"/>')
    assert '\n2,2,"[saved as 0, perhaps not calculated: =A2*2]"\n' in text_of(path)
    edit(path, ' fullCalcOnLoad="1"', "")
    assert "\n1,1,0\n2,2,0\n" in text_of(path)
    edit(path, '(<c r="B1")(>.*?)<v>0</v>', r'\1 t="str"\2<v></v>')
    assert "\n1,1\n2,2,0\n" in text_of(path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('<dimension ref="A1:B2"', '<dimension ref="A1"'),
        (r' r="\w+"', ""),
        ("schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml"),
        ('Target="worksheets/', 'Target="/xl/Worksheets/'),
        ("<fill>.*?</fill>", "<fill/>"),
        ("<t>a</t>", "<t>a</t><rPh><t>エー</t></rPh>"),
    ],
)
def test_the_ways_of_other_writers(path, old, new):
    write(path, [["a", "b"], [1, 2]])
    edit(path, old, new)
    assert "row,A,B\n1,a,b\n2,1,2\n" in text_of(path)


def test_a_stray_value_brings_no_empty_columns(path):
    write(path, [["a", *[None] * 16_382, "far"]])
    assert "row,A,XFD\n1,a,far\n" in text_of(path)


def test_an_unknown_format_is_named(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write("A1", 12, book.add_format({"num_format": "[DBNum2]0"}))
    assert "Formats not applied, so values are plain: [DBNum2]0 in A\nrow,A\n1,12" in text_of(path)


def test_only_the_longest_sheets_are_sampled(path, monkeypatch):
    monkeypatch.setattr(workbooks, "TEXT_LIMIT", 5000)
    rows = [[n if n else "0", "n/a" if n == 400 else n / 2] for n in range(900)]
    write(path, [["Sales"], [], ["n", "half"], *rows, ["Total", 9999]], [[n] for n in range(99)])
    text = text_of(path)
    assert label_of(path) == "file (1 sheet profiled and sampled)"
    assert "Row 3 was taken for the header" in text and "\n1,Sales\n3,n,half\n" in text
    assert "- A n: 0 missing; 899 numbers from 1 to 899; 1 number stored as text from 0" in text
    assert "899 numbers from 0 to 449.5; 1 text (1 distinct: 'n/a' (1))" in text
    assert "\n904,Total,9999\n" in text and "\n50,49\n51,50\n" in text


def test_many_sheets_share_the_room(path, monkeypatch):
    monkeypatch.setattr(workbooks, "TEXT_LIMIT", 15_000)
    write(path, *[[[n] for n in range(300)]] * 20)
    assert text_of(path).count("## Sheet") == 20 and len(text_of(path)) < 15_050


def test_secrets_are_left_out(path):
    users = [["Users"], ["n", "name", "密码"], [1, "Li", "hunter22"], [2, "Wu", 918273]]
    write(path, users, [["host", "db"], ["password", "hunter23"]])
    assert "\n3,1,Li,[secret removed]\n4,2,Wu,[secret removed]\n" in text_of(path)
    assert "hunter" not in text_of(path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("<v>7</v>", "<v>7", "Sheet 2 of .* is damaged"),
        ("<v>7</v>", "<v>seven</v>", "Sheet 2 of .* is damaged"),
        ('Target="worksheets/sheet2', 'Target="gone', "Sheet 2 of .* missing"),
        (r"(</?)workbook\b", r"\1document", "not a .xlsx file"),
    ],
)
def test_damage_is_refused(path, old, new, cause):
    write(path, [[1]], [[7]])
    edit(path, old, new)
    with pytest.raises(KimiError, match=cause):
        text_of(path)
    assert gc.isenabled()


def test_too_much_is_refused(path, monkeypatch):
    write(path, [range(6)] * 2)
    monkeypatch.setattr(xlsx, "MAX_CELLS", 10)
    with pytest.raises(KimiError, match="spread over more than"):
        text_of(path)
    monkeypatch.setattr(workbooks, "UNPACKED_LIMIT_MB", 0)
    with pytest.raises(KimiError, match="unpacks to"):
        text_of(path)


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}])
def test_raised_lowered_and_struck_text_is_marked(path, options):
    with xlsxwriter.Workbook(path, options) as book:
        sheet, struck = book.add_worksheet(), book.add_format({"font_strikeout": True})
        up, down = (book.add_format({"font_script": n}) for n in (1, 2))
        sheet.write_rich_string("A1", "10", up, "3", " H", down, "2")
        sheet.write_row("B1", ["gone", 5], struck)
        sheet.write_rich_string("D1", struck, "old", " new")
        sheet.write_rich_string("E1", "Password", up, "1")
        sheet.write("F1", "token")
        sheet.write_row("A2", ["a", "b", "c", "d", "zz9", "a8f3k2j9d7s6h5g4f3d2"], struck)
    assert "\n1,10<sup>3</sup> H<sub>2</sub>,<s>gone</s>,<s>5</s>,<s>old</s> new," in text_of(path)
    assert "<s>d</s>,[secret removed],[secret removed]\n" in text_of(path)


@pytest.mark.parametrize(
    "title", ["密码（初始）", "Password (temp)", "密码/口令", "Password - old", "password_x"]
)
def test_a_title_with_a_remark_names_a_secret(path, title):
    write(path, [["user", title, "address1"], ["Li", "zz9", "Oslo"], ["Wu", "密码一二", "Rome"]])
    gone = "[secret removed]"
    assert f"{title},address1\n2,Li,{gone},Oslo\n3,Wu,{gone},Rome\n" in text_of(path)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["Wifi password", "Leak7pw99", "guest"], ["Rent", 1, 2]], "§,guest\n2,Rent,1,2"),
        ([["host", "db"], ["Wifi password", "sunshine"]], "2,Wifi password,§"),
        ([["a", "b", "c"], ["password", "hunter22", "hunter23"]], "2,password,§,§"),
        ([["by", "city", "n"], ["password", "Oslo", 1]], "2,password,Oslo,1"),
        ([["word", "n"], ["password", 1234]], "2,password,1234"),
        (
            [["a", "pwd", "n"], ["Li", "zz9", 1], [], ["b", "c", "d"], *[["x", "y", 2]] * 9],
            "Li,§,1",
        ),
    ],
)
def test_a_secret_that_its_row_names(path, rows, expected):
    write(path, rows)
    assert expected.replace("§", "[secret removed]") in text_of(path)
