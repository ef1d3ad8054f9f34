import csv

import pytest

from kimi_nb import KimiError, attach
from kimi_nb.attach.delimited import long_table


@pytest.fixture
def read(tmp_path):
    def read(*lines, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes("\r\n".join(lines).encode(encoding))
        read.attachment = long_table("file t.csv", tmp_path / "t.csv")
        return read.attachment.parts[0]["text"]

    return read


def test_every_row_is_counted_and_some_are_shown(read):
    text = read("n,city", *(f"{n},{'' if n == 700 else 'Oslo'}" for n in range(1000)))
    assert read.attachment.label == "file t.csv (profiled and sampled)"
    assert "1,000 rows × 2 columns.\nRow 1 was taken for the header.\n" in text
    assert "- A n: 0 missing; 1,000 numbers from 0 to 999\n" in text
    assert "- B city: 1 missing; 999 texts (1 distinct: 'Oslo' (999))\n" in text
    assert "row,A,B\n1,n,city\n2,0,Oslo\n" in text and "\n520,518,Oslo\n" in text
    assert text.endswith("\n1001,999,Oslo\n```")


def test_a_report_with_a_title_a_total_and_a_note(read):
    rows = [f'{n % 28 + 1}.01.2026;"北京;\n朝阳区";1.{n:03},5' for n in range(500)]
    lines = ["销售报表, 一月", "", "日期;城市;金额", *rows, "合计;;624.999,0", "注：未经审计"]
    text = read(*lines, encoding="gbk")
    assert "GBK" in read.attachment.label and "separated by semicolons." in text
    assert "Row 3 was taken for the header. The rows above it are in the sample." in text
    assert "rows 4 to 503.\nFrom row 504 on, rows were taken for totals or notes" in text
    assert "500 dates from 1.01.2026 to 28.01.2026 with the day first" in text
    assert "500 numbers from 1.000,5 to 1.499,5 with a decimal comma" in text
    assert '\n1,"销售报表, 一月"\n3,日期,城市,金额\n' in text and "\n505,注：未经审计" in text


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            ["01/02/2026", "02/01/2026"],
            "does not say which: from 02/01/2026 to 01/02/2026 with the day first, "
            "or from 01/02/2026 to 02/01/2026 with the month first",
        ),
        (["1,234", "5"], "from 5 to 1,234 with a decimal point, or from 1,234 to 5 with a decimal"),
        (["1,234", "0,5"], "numbers from 0,5 to 1,234 with a decimal comma"),
        (["1,234", "5.5"], "numbers from 5.5 to 1,234;"),
        (["1,5", "2.5"], "range unknown"),
        (["13/01/2026", "01/13/2026"], "range unknown"),
        (["1/2/26", "1/13/26"], "range unknown"),
        (["1/2/2026 1:00 PM", "1/13/2026"], "1:00 PM to 1/13/2026 with the month first"),
        (["2026年10月1日", "2026年9月1日"], "dates from 2026年9月1日 to 2026年10月1日"),
        (["2026-01-01T09:00+08:00", "2026-01-01T02:00Z"], "from 2026-01-01T09:00+08:00 to"),
        (["2026-01-01T09:00+08:00", "2026-01-01"], "range unknown"),
        (["110101199001011235", "110101199001011234"], "from 110101199001011234 to"),
        (["$1,000.50", "-$2.00"], "amounts from -$2.00 to $1,000.50"),
        (["$5.00", "($1,000.00)"], "501 amounts from ($1,000.00) to $5.00 (taking brackets"),
        (["$(7.00)", "-$2.00"], "501 amounts from $(7.00) to -$2.00"),
        (["1,00", "3,00-"], "501 numbers from 3,00- to 1,00 with a decimal comma (taking"),
        (["1,00 €", "3,00- €"], "501 amounts from 3,00- € to 1,00 €"),
        (["1.50", "−9.50"], "501 numbers from −9.50 to 1.50;"),
        (["(5%)", "−6%"], "501 percentages from −6% to (5%)"),
        (["1", "(-5)"], "1 text"),
        (["2E308", "5E399"], "from 2E308 to 5E399"),
        (["10%", "9%"], "percentages from 9% to 10%"),
        (["007", "n/a"], "500 numbers from 007 to 007; 1 text (1 distinct: 'n/a' (1))"),
        (["10.100.200.123", "1.2.10"], "501 texts"),
    ],
)
def test_the_last_row_can_decide_how_a_column_is_read(read, values, expected):
    assert expected in read("n\tx", *[f"1\t{values[0]}"] * 500, f"2\t{values[1]}")


@pytest.mark.parametrize(
    ("top", "row", "expected"),
    [
        ([], "5,6.5,x", "No row looks like a header"),
        (["Staff", "name,city"], "Li,Oslo", "Row 2 was taken"),
        (["Made,2026-01-01", "country,2024,2025"], "Chad,1.5,2.5", "Row 2 was taken"),
        ([",sales,,", "day,north,south,west"], "2026-01-01,1,2,3", "Row 2 was taken"),
        (["Id,Opened,Sum", "A,2020-01-01,5", "", "Day,Shop,Paid"], "2026-01-01,x,1", "Row 4 was"),
        (["Kind,Sum", *["a,5"] * 8, "", "Shop,Paid"], "x,1", "Row 11 was taken"),
        (["Shop,Paid", *["a,5"] * 8, "", "Shop,Paid"], "x,1", "Row 1 was taken"),
        (["Shop,Paid", "name,yuan"], "x,1", "Row 1 was taken"),
        (["By,For", "Li,Wu", "", "name,city"], "Li,Oslo", "Row 4 follows a blank row, and may"),
        ([",0,1"], "7,1.5,2.5", "Row 1 was taken"),
        ([",price"], "7,1.5", "Row 1 was taken"),
        (["price"], "7,5", "numbers from 7,5 to 7,5 with a decimal comma"),
        (["remark"], "fine", "Read as one column"),
        ([], "1,5;2,5", "semicolons, though commas would fit as well"),
        (["a,b"], r'1,"say \"hi\", ok"', """'say "hi", ok' (300)"""),
        (["a\tb"], '1\t"big" pipe', "read as plain characters"),
    ],
)
def test_the_layout_is_found_and_said(read, top, row, expected):
    assert expected in read(*top, *[row] * 300)


def test_ragged_and_blank_rows(read):
    text = read("a,b", *["1,2"] * 30, "", "3", "4,5,6")
    assert "30 rows of 2 (first row 2), 1 row of 1 (first row 33), 1 row of 3 (first" in text
    assert "without 1 blank row." in text and "- C: 31 missing; 1 number from 6 to 6" in text
    assert "Every row is blank." in read(",,", "")


def test_very_many_distinct_texts_are_not_counted(read):
    assert "(over 50,000 distinct, such as 'u0'," in read("id", *(f"u{n}" for n in range(51_000)))


def test_a_long_field_is_shortened_and_the_limit_of_csv_is_put_back(read):
    before = csv.field_size_limit()
    assert "the first 200 of 200,000 characters" in read("n,essay", "1," + "x" * 200_000, "2,y")
    assert csv.field_size_limit() == before


def test_secrets_are_left_out(read):
    text = read("Users", "n,password", *(f"{n},hunter{n}" for n in range(300)))
    assert "hunter" not in text and "- B password: 0 missing; values withheld" in text


def test_an_open_quote_and_a_huge_file_are_refused(read, tmp_path):
    with pytest.raises(KimiError, match=r"quote that is not closed.* line 4\."):
        read("a,b", '1,"x\ny"', '2,"open', "3,z")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(101_000_000)
    with pytest.raises(KimiError, match="limit of 100 MB"):
        long_table("file", tmp_path / "huge.csv")


@pytest.mark.parametrize(("rows", "is_long"), [(1000, False), (120_000, True), (250_000, True)])
def test_only_a_file_that_is_too_long_is_profiled(tmp_path, rows, is_long):
    (tmp_path / "a.CSV").write_text("n,city\n" + "1234,Oslo\n" * rows)
    attachment = attach.file("a.CSV")
    assert (attachment.label == "file a.CSV (profiled and sampled)") is is_long
    assert (f"'Oslo' ({rows:,})" in attachment.parts[0]["text"]) is is_long


@pytest.mark.parametrize(
    ("end", "rows"),
    [
        (["------", "共300笔记录", "已收入:3笔,100.00元"], 300),
        (["Exported:,2026-01-01"], 300),
        (["7,Acme,,,"], 301),
    ],
)
def test_notes_at_the_end_are_not_counted(read, end, rows):
    assert f": {rows} rows × 5" in read("n,shop,a,b,c", *["1,x,2,3,4"] * 300, *end)


def test_quotes_that_join_rows_are_pointed_out(read):
    rows = ["1,box,hunter22"] * 50
    text = read("n,item,password", *rows, '2,"Big,hunter22', *rows, '3,TV 27",hunter22', *rows)
    assert "Lines 52 to 103 of the file look like rows" in text and "lack 51 rows" in text
    assert "hunter" not in text
    assert "look like rows" not in read("n,address", *['1,"Main St\nOslo, Norway"'] * 50)


def test_a_secret_that_its_row_names_is_not_in_the_profile(read):
    assert "hunter" not in read("n,name,value", *["1,city,Oslo", "2,password,hunter22"] * 50)
