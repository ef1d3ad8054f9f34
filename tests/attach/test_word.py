import zipfile

import docx
import pytest
from docx.oxml.ns import nsdecls
from PIL import Image

from kimi_nb import KimiError, attach
from kimi_nb.attach.word import package

LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMES = nsdecls("w", "m", "r", "wp", "c") + ' xmlns:mc="mc"'


def links(**targets):
    each = (
        f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{"".join(each)}</Relationships>'


def made(xml, names=NAMES, **parts):
    with zipfile.ZipFile("a.docx", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("_rels/.rels", links(officeDocument="word/document.xml"))
        targets = {kind: f"{kind}.xml" for kind in parts}
        outside = {"hyperlink": "https://a.org", "image": "NULL"}
        file.writestr("word/_rels/document.xml.rels", links(**targets, **outside))
        for kind, inner in (parts | {"document": f"<w:body>{xml}</w:body>"}).items():
            file.writestr(f"word/{kind}.xml", f"<w:{kind} {names}>{inner}</w:{kind}>")
    return attach.file("a.docx")


def body(attachment):
    return attachment.parts[0]["text"].split("\n", 2)[2].rsplit("\n", 1)[0]


def text(xml, **parts):
    return body(made(xml, **parts))


def w(tag, *inner, **attributes):
    given = "".join(f' w:{key}="{value}"' for key, value in attributes.items())
    return f"<w:{tag}{given}>{''.join(inner)}</w:{tag}>"


def run(words, *looks):
    return w("r", w("rPr", *looks), f'<w:t xml:space="preserve">{words}</w:t>')


def para(words, *properties):
    return w("p", w("pPr", *properties), run(words))


def item(list_id, depth=0, *more):
    return para("x", w("numPr", w("ilvl", val=depth), w("numId", val=list_id)), *more)


def level(depth, form, marker, *more, start=1):
    rules = w("start", val=start), w("numFmt", val=form), w("lvlText", val=marker)
    return w("lvl", *rules, *more, ilvl=depth)


def lists(*levels):
    """Lists 1 and 2 count together, and list 3 starts again."""
    again = w("lvlOverride", w("startOverride", val=1), ilvl=0)
    each = [w("num", w("abstractNumId", val=0), again * (n == 3), numId=n) for n in (1, 2, 3)]
    return w("abstractNum", *levels, abstractNumId=0) + "".join(each)


def field(code, result):
    begin, separate, end = (
        w("r", w("fldChar", fldCharType=kind)) for kind in ("begin", "separate", "end")
    )
    return begin + w("r", w("instrText", code)) + separate + run(result) + end


def test_headings_tables_and_pictures_in_order():
    document = docx.Document()
    document.add_heading("销量", 2)
    plain = document.add_table(2, 2)
    plain.cell(0, 0).text, plain.cell(1, 1).text = "a|b", "one\ntwo"
    document.add_paragraph("Step", "List Number")
    merged = document.add_table(3, 3)
    merged.cell(0, 0).merge(merged.cell(1, 1)).text = "Both"
    merged.cell(2, 2).add_table(1, 1).cell(0, 0).text = "Inner"
    Image.new("L", (1, 1)).save("a.png")
    document.add_picture("a.png")._inline.docPr.set("descr", "A map")
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.save("a.docx")
    attachment = attach.file("a.docx")
    assert attachment.label == "file a.docx (1 picture left out)"
    assert body(attachment).split("\n\n") == [
        "## 销量",
        "| a\\|b |  |\n| --- | --- |\n|  | one<br>two |",
        "1. Step",
        '<table>\n<tr><td colspan="2" rowspan="2">Both</td><td></td></tr>\n<tr><td></td></tr>\n'
        "<tr><td></td><td></td><td><table>\n<tr><td>Inner</td></tr>\n</table></td></tr>\n</table>",
        "[Picture, left out: A map]",
        "[Page header: Draft]",
    ]


def test_lists_count_as_word_does():
    rules = lists(
        level(0, "upperRoman", "%1."),
        level(1, "lowerLetter", "%1(%2)"),
        level(2, "decimal", "%1.%2.%3", w("isLgl")),
    )
    items = [(1, 0), (1, 1), (1, 1), (1, 2), (2, 0), (2, 1), (0, 0), (3, 0), (3, 0)]
    assert text("".join(item(*each) for each in items), numbering=rules).split("\n\n") == [
        *["I. x", "  I(a) x", "  I(b) x", "    1.2.1 x", "II. x", "  II(a) x"],
        *["x", "I. x", "II. x"],
    ]


@pytest.mark.parametrize(
    ("form", "start", "expected"),
    [
        ("chineseCountingThousand", 12, "十二 x"),
        ("chineseCountingThousand", 105, "一百零五 x"),
        ("chineseCountingThousand", 110, "一百一十 x"),
        ("decimalEnclosedCircle", 3, "③ x"),
        ("upperLetter", 28, "BB x"),
        ("lowerRoman", 49, "xlix x"),
        ("bullet", 1, "- x"),
        ("hebrew1", 2, "2 x\n\n[List numbers in these formats are given as digits: hebrew1.]"),
    ],
)
def test_number_formats(form, start, expected):
    assert text(item(1), numbering=lists(level(0, form, "%1", start=start))) == expected


def test_a_heading_takes_its_level_and_number_from_its_styles():
    base = w("pPr", w("numPr", w("numId", val=1)), w("outlineLvl", val=0))
    styles = w("style", base, styleId="1") + w("style", w("basedOn", val=1), styleId="mine")
    rules = lists(level(0, "chineseCounting", "第%1章"))
    heading = para("总则", w("pStyle", val="mine"))
    assert text(heading, styles=styles, numbering=rules) == "# 第一章 总则"


def test_tracked_changes_are_accepted():
    gone = w("rPr", w("del"))
    changes = w("del", w("r", w("delText", "5"))) + w("ins", run("7")) + w("moveFrom", run("far"))
    rows = w("tr", w("trPr", w("del")), w("tc", para("old"))) + w("tr", w("tc", para("new")))
    xml = item(1, 0, gone) + item(1) + w("p", changes, w("moveTo", run(" near"))) + w("tbl", rows)
    attachment = made(xml, numbering=lists(level(0, "decimal", "%1.")))
    assert attachment.label == "file a.docx (tracked changes accepted)"
    assert body(attachment).split("\n\n")[1:] == ["1. xx", "7 near", "| new |\n| --- |"]


def test_notes_and_comments_follow_the_text():
    marks = [("footnote", 9), ("footnote", 4), ("endnote", 4), ("comment", 0)]
    assert text(
        w("p", run("A"), *(w("r", w(f"{kind}Reference", id=n)) for kind, n in marks)),
        footnotes=w("footnote", para("Later"), id=4) + w("footnote", para("Sooner"), id=9),
        endnotes=w("endnote", para("Last"), id=4),
        comments=w("comment", para("Why?"), id=0, author="Li"),
    ).split("\n\n") == [
        "A[^1][^2][^endnote 1][^comment 1]",
        *["[^1]: Sooner", "[^2]: Later", "[^endnote 1]: Last", "[^comment 1]: (Li) Why?"],
    ]


BOX = w("txbxContent", para("Aside"))
TICK = w("ffData", w("checkBox", w("default", val=0), w("checked")))
MENU = w(
    "ffData", w("ddList", w("result", val=1), w("listEntry", val="a"), w("listEntry", val="b"))
)


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (f'<w:hyperlink r:id="hyperlink">{run("site")}</w:hyperlink>', "[site](https://a.org)"),
        (field(r'HYPERLINK "https://b.org" \l "x"', "site"), "[site](https://b.org#x)"),
        (field(r'HYPERLINK \l "_Toc1"', "Intro") + field("PAGE", " 3"), "Intro 3"),
        (w("smartTag", w("sdt", w("sdtContent", run("Ann")))), "Ann"),
        (w("sdt", w("sdtPr", w("showingPlcHdr")), run("Name")), "[Not filled in: Name]"),
        (w("r", w("fldChar", TICK, fldCharType="begin")), "☒"),
        (w("r", w("fldChar", MENU, fldCharType="begin")), "b"),
        (run("10") + run("2", w("vertAlign", val="superscript")) * 2, "10<sup>22</sup>"),
        (run("10") + run("3", w("position", val=8)), "10<sup>3</sup>"),
        (run("no", w("strike")) + run("yes", w("strike", val=0)), "<s>no</s>yes"),
        (run("answer", w("vanish")) * 3, "[Hidden text, left out.]"),
        (w("r", w("sym", font="Symbol", char="F0B3"), w("sym", font="Wingdings 2", char=52)), "≥☑"),
        (run("\uf06dg", w("rFonts", ascii="Symbol")), "μγ"),
        (w("r", w("sym", font="Odd", char="F041")), "[symbol 65 of the font Odd]"),
        (w("r", w("drawing", "<c:chart/>")), "[Chart, left out.]"),
        (
            w("r", w("object", '<imagedata/><OLEObject ProgID="Equation.3"/>')),
            "[Embedded object, left out: Equation.3]",
        ),
        (
            f"<w:r><mc:AlternateContent><mc:Choice>{w('drawing', BOX)}</mc:Choice>"
            f"<mc:Fallback>{w('pict', BOX)}</mc:Fallback></mc:AlternateContent></w:r>",
            "[Text box: Aside]",
        ),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_what_a_paragraph_can_hold(xml, expected):
    assert text(w("p", xml)) == expected


def test_content_controls_around_paragraphs_rows_and_cells():
    def control(xml):
        return w("sdt", w("sdtPr"), w("sdtContent", xml))

    row = w("tr", w("trPr", w("gridBefore", val=1)), control(w("tc", para("B"))))
    assert text(control(para("A") + w("tbl", control(row))) + w("altChunk")) == (
        "A\n\n|  | B |\n| --- | --- |\n\n[Embedded document, left out.]"
    )


def test_an_equation_keeps_its_structure():
    def m(tag, **arguments):
        def inner(xml):
            return xml if xml.startswith("<") else f"<m:r><m:t>{xml}</m:t></m:r>"

        each = (f"<m:{key}>{inner(xml)}</m:{key}>" for key, xml in arguments.items())
        return f"<m:{tag}>{''.join(each)}</m:{tag}>"

    fraction = m("f", num=m("rad", e="x"), den=m("sSup", e=m("d", e="a+b"), sup="2"))
    total = m("nary", naryPr='<m:chr m:val="∑"/>', sub="i", e=fraction)
    deleted = w("del", "<m:r><m:t>+1</m:t></m:r>")
    assert text(w("p", f"<m:oMath>{total}{deleted}</m:oMath>")).endswith(
        r"$∑_{i} \frac{\sqrt{x}}{{(a+b)}^{2}}$"
    )


def test_strict_open_xml_and_an_empty_file():
    names = 'xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main"'
    assert text(para("Strict"), names=names) == "Strict"
    assert text("<w:p/>") == "[No content.]"


def test_broken_or_too_much_xml_is_refused(monkeypatch):
    with pytest.raises(KimiError, match="damaged"):
        made("<w:p>")
    with pytest.raises(KimiError, match="over 1,000,000 characters"):
        made(para("x" * 1001) * 1000)
    monkeypatch.setattr(package, "XML_LIMIT_MB", 1)
    with pytest.raises(KimiError, match="over 1 MB of text and formatting"):
        made("<w:p/>" * 200_000)


def grid(*rows):
    """A cell is its words, or its XML."""
    cells = ([w("tc", each if "<" in each else para(each)) for each in row] for row in rows)
    return w("tbl", *(w("tr", *row) for row in cells))


def wide(words, columns):
    return w("tcPr", w("gridSpan", val=columns)) + para(words)


@pytest.mark.parametrize(
    "rows",
    [
        [["系统", "账号", "密码"], ["keep", "", "Leak6pw99"], ["ERP", "keep", "Leak"]],
        [["账号", "密\u3000码"], ["keep", para("Leak") + para("（初始）")]],
        [["User", "Password"], ["keep", w("p", run("Leak", w("strike")))]],
        [[wide("WiFi password", 2)], ["Place", "Password"], ["keep", "Leak"]],
        [["Site", wide("Login", 2)], ["", "User", "Password"], ["keep", "keep", "Leak"]],
        [["Site", "User", "Password"], [wide("keep", 2), "Leak"]],
        [["User", "keep"], ["Password", "Leak8pw99"], ["keep", "keep"]],
        [["Password:", "Leak8pw99"], ["keep", "keep"]],
        [["用户名", "keep", "密码", "Leak8pw99"], ["keep"] * 4],
        [["keep", grid(["User", "Password"], ["keep", "Leak"])]],
        [["Task", "Due", "Who"], ["Reset password", "2026-01-05", "keep"], ["keep"] * 3],
    ],
    ids=lambda rows: ascii(rows[0][0][:9]),
)
def test_a_table_loses_its_passwords_and_nothing_else(rows):
    xml = grid(*rows)
    sent = text(xml)
    assert "Leak" not in sent and sent.count("[secret removed]") == xml.count("Leak")
    assert sent.count("keep") == xml.count("keep")


@pytest.mark.parametrize(
    ("style", "looks", "expected"),
    [
        ("struck", "", "<s>x</s>"),
        ("heir", "", "<s>x</s>"),
        ("struck", w("strike", val=0), "x"),
        ("struck", w("strike"), "<s>x</s>"),
        ("struck", w("rStyle", val="struck"), "x"),
        ("hidden", "", "[Hidden text, left out.]"),
        ("lifted", "", "x"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_run_looks_as_its_paragraph_style_says(style, looks, expected):
    each = {"struck": w("strike"), "hidden": w("vanish"), "lifted": w("position", val=8)}
    styles = [w("style", w("rPr", look), styleId=name) for name, look in each.items()]
    styles.append(w("style", w("basedOn", val="struck"), styleId="heir"))
    words = run("x", looks) if looks else w("r", w("t", "x"))
    assert text(w("p", w("pPr", w("pStyle", val=style)), words), styles="".join(styles)) == expected
