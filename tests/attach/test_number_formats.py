import decimal

import pytest

from kimi_nb.attach.number_formats import NumberFormat

ACCOUNTS = r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'
DAY = 46031  # Friday 9 January 2026.


@pytest.mark.parametrize(
    ("code", "number", "text"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("General", 123456789012345, "123456789012345"),
        ('General"元"', -5, "-5元"),
        ("@", 5, "5"),
        ("0.0%", 0.256, "25.6%"),
        ('0"%"', 5, "5%"),
        ("0.00", 2.675, "2.68"),
        ("0.00", -0.001, "0.00"),
        ("0", 2.5, "3"),
        ("#.0#", 0.5, ".5"),
        ("00000", 42, "00042"),
        ("000,000", 42, "000,042"),
        ("000-0000-0000", 13812345678, "138-1234-5678"),
        ('"¥"#,##0.00', -1234.5, "-¥1,234.50"),
        (r"#,##0.00\ [$€-407]", 1234.5, "1,234.50 €"),
        (ACCOUNTS, -1234.5, "$(1,234.50)"),
        (ACCOUNTS, 0, "$-"),
        ("0;[Red]-0", -3, "-3"),
        ("#,##0.00;[Red]#,##0.00", -5000, "-5,000.00"),
        ('"¥"0.0;[Red]"¥"0', -5, "-¥5"),
        ("[Red][<0]0%;[Green]0%", -0.05, "-5%"),
        ("0.0E+0;[Red]0.0E+0", -0.05, "-5.0E-2"),
        ("00-00;[Red]00-00", -1234, "-12-34"),
        ("[h]:mm;[Red][h]:mm", -0.5, "-12:00"),
        ("0.0;[Red]0.0", -0.01, "0.0"),
        ("0;0-", -5, "5-"),
        ('"▲"0%;"▼"0%', -0.05, "[shown as ▼5%: -0.05]"),
        ('0" Dr";0" Cr"', -5, "[shown as 5 Cr: -5]"),
        ('0;"-"', -5, "[shown as -: -5]"),
        ('0!.0,"万"', 123456, "12.3万"),
        ('0!.0000"万"', -123456, "-12.3456万"),
        ("0!", 5, "5!"),
        ('0.0,,"M"', 1234567, "1.2M"),
        (r'0\.0,"万"', 123456, "12.3万"),
        ('[>=1000]0.0,"K";0', 1500, "1.5K"),
        ('[>=1000]0.0,"K";0', -15, "-15"),
        ('[=1]"男";[=0]"女"', 0, "女"),
        ("0.00E+00", 99999, "1.00E+05"),
        ("##0.0E+0", 0.0123, "12.3E-3"),
        ("# ?/?", -1.25, "-1 1/4"),
        ("# ?/8", 0.5, "4/8"),
        (";;;", 5, "[shown as blank: 5]"),
        ("dd/mm/yy", DAY, "09/01/26"),
        ("ddd, mmmm d", DAY, "Fri, January 9"),
        ('yyyy"年"m"月"d"日" aaaa', DAY, "2026年1月9日 星期五"),
        ("[DBNum1][$-804]yyyy年m月d日;@", DAY + 12, "二〇二六年一月二十一日"),
        ('上午/下午h"时"mm"分"', 0.6, "下午2时24分"),
        (r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy", DAY, "2026-01-09"),
        ("yyyy-mm-dd hh:mm:ss", DAY + 0.999999, "2026-01-10 00:00:00"),
        ("h:mm AM/PM", 0, "12:00 AM"),
        ("mm:ss.00", 61.25 / 86400, "01:01.25"),
        ("[h]:mm", 1.5, "36:00"),
        ("yyyy-mm-dd", 59, "1900-02-28"),
        ("yyyy-mm-dd", 60, "1900-02-29"),
        ("yyyy-mm-dd", 61, "1900-03-01"),
        ("yyyy-mm-dd", -1, "[shown as ####: -1]"),
        ("yyyy-mm-dd", 20260109, "[shown as ####: 20260109]"),
    ],
)
def test_a_number_is_as_excel_shows_it(code, number, text):
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_DOWN):
        assert NumberFormat(code)(number) == text
    assert NumberFormat(code).is_known


def test_the_1904_system():
    assert NumberFormat("yyyy-mm-dd", from_1904=True)(DAY - 1462) == "2026-01-09"
    assert NumberFormat("[h]:mm", from_1904=True)(-0.5) == "-12:00"


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("[DBNum2][$-804]General", "46031"),
        ('[$-411]ggge"年"m"月"d"日"', "2026-01-09"),
        ("[$-407]d. mmmm yyyy", "2026-01-09"),
        ("[$-1070000]d/m/yyyy", "2026-01-09"),
    ],
)
def test_an_unknown_format_gives_the_plain_value(code, text):
    assert (NumberFormat(code)(DAY), NumberFormat(code).is_known) == (text, False)
