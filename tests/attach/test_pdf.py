import base64
import io
import re
from pathlib import Path

import matplotlib
import pytest
from matplotlib.figure import Figure
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import cidfonts, pdfmetrics, ttfonts
from reportlab.pdfgen.canvas import Canvas

import kimi_nb
from kimi_nb import KimiError, attach
from kimi_nb.attach.pdf import document, soundness
from kimi_nb.attach.pdf import text as pdf_text

SIZE = (600, 800)
PROSE = "The committee met on Monday and reviewed the figures."


def made(*pages, **options):
    """Each page is a function that draws on it."""
    canvas = Canvas("a.pdf", SIZE, **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return "a.pdf"


def read(*pages, **options):
    return attach.file(made(*pages, **options))


def body(attachment):
    return attachment.parts[0]["text"].split("\n", 2)[2].rsplit("\n", 1)[0]


def pictures(attachment):
    names, parts = attachment.parts[1::2], attachment.parts[2::2]
    data = [base64.b64decode(part["image_url"]["url"].split(",")[1]) for part in parts]
    return {n["text"]: Image.open(io.BytesIO(d)) for n, d in zip(names, data, strict=True)}


def prose(canvas, mode=0):
    text = canvas.beginText(50, 700)
    text.setTextRenderMode(mode)
    text.textLines([PROSE] * 3)
    canvas.drawText(text)


def scan(canvas, box=(0, 0, *SIZE)):
    """Black in its top left corner."""
    image = Image.new("L", (60, 80), "white")
    image.paste(0, (0, 0, 20, 20))
    canvas.drawImage(ImageReader(image), *box)


def figure(canvas):
    prose(canvas)
    canvas.circle(300, 300, 100)


def test_pages_keep_their_numbers_and_printed_labels():
    def preface(canvas):
        canvas.addPageLabel(0, "ROMAN_LOWER")
        canvas.addPageLabel(1, "ARABIC", start=2)
        canvas.drawString(50, 700, "Preface")

    def chinese(canvas):
        pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("STSong-Light"))
        canvas.setFont("STSong-Light", 12)
        canvas.drawString(50, 700, "北京今天下雨。")

    attachment = read(preface, lambda _: None, chinese)
    assert attachment.label == "file a.pdf (3 pages)" and len(attachment.parts) == 1
    assert body(attachment) == (
        "# --- page 1 (printed as i)\nPreface\n\n"
        "# --- page 2\n[No content.]\n\n# --- page 3\n北京今天下雨。"
    )


def test_a_scan_goes_as_an_image_named_by_its_page(service):
    def stamped(canvas):
        scan(canvas)
        canvas.drawString(300, 20, "COPY 7")

    attachment = read(prose, scan, stamped)
    assert attachment.label == "file a.pdf (3 pages; 2 page images)"
    assert list(pictures(attachment)) == [f"Attached page {n} of file a.pdf:" for n in (2, 3)]
    assert body(attachment).endswith("a scan or a picture. Its image is attached.]\nCOPY 7")
    assert kimi_nb.ask("Read", attach=[attachment])._repr_html_().count("<img") == 2


def test_a_scan_within_a_scaled_form_is_a_scan():
    def page(canvas):
        canvas.beginForm("small")
        scan(canvas, (0, 0, 6, 8))
        canvas.endForm()
        canvas.drawString(300, 20, "7")
        canvas.scale(100, 100)
        canvas.doForm("small")

    assert "is a scan" in body(read(page))


def test_ocr_text_is_named_as_such_and_has_its_image():
    attachment = read(lambda canvas: (scan(canvas), prose(canvas, mode=3)))
    assert "made by OCR" in body(attachment) and PROSE in body(attachment)
    assert len(pictures(attachment)) == 1


@pytest.mark.parametrize("font", ["composite", "simple"])
def test_text_with_no_map_to_unicode_goes_as_an_image(font):
    path = Path("a.pdf")
    if font == "composite":
        drawing = Figure()
        drawing.text(0.1, 0.5, PROSE)
        with matplotlib.rc_context({"pdf.fonttype": 42}):
            drawing.savefig(path)
    else:
        file = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSansMono.ttf")
        pdfmetrics.registerFont(ttfonts.TTFont("Mono", file))
        made(lambda canvas: (canvas.setFont("Mono", 12), canvas.drawString(9, 9, "Привет, мир")))
    assert re.search("committee|Привет", body(attach.file(path)))
    path.write_bytes(path.read_bytes().replace(b"/ToUnicode", b"/NoUnicode"))
    assert body(attach.file(path)).endswith("cannot be extracted. Its image is attached.]")


def test_a_rotated_scan_is_as_a_viewer_shows_it():
    [image] = pictures(read(lambda c: (c.setPageRotation(180), scan(c)))).values()
    assert image.getpixel((9, 9)) > (200,) and image.getpixel((-9, -9)) < (50,)


def test_a_huge_page_is_scaled_down():
    attachment = read(lambda c: (c.setPageSize((14400, 14400)), c.circle(7000, 7000, 3000)))
    [(name, image)] = pictures(attachment).items()
    assert "scaled down" in name and image.size == (1484, 1484)


@pytest.mark.parametrize(("angle", "rotation"), [(0, 0), (90, 0), (180, 0), (270, 0), (0, 90)])
def test_a_table_shows_which_cells_are_empty(angle, rotation):
    def table(canvas):
        canvas.setPageRotation(rotation)
        canvas.translate(300, 300)
        canvas.rotate(angle)
        for y, row in enumerate([["City", "Q1", "Q2"], ["New York", "", "30"], ["", "45", ""]]):
            for x, cell in enumerate(row):
                canvas.drawString(x * 90, -y * 20, cell)

    _, head, first, second = body(read(table)).split("\n")
    assert first.startswith("New York  ") and first.index("30") == head.index("Q2")
    assert second == " " * head.index("Q1") + "45"


def test_so_does_a_table_whose_columns_are_a_space_apart():
    def table(canvas):
        for y, row in enumerate(
            [["Aa", "Q1", "Q2", "Q3"], ["Bb", "", "5", "6"], ["Cc", "", "", "7"]]
        ):
            for x, cell in enumerate(row):
                canvas.drawString(50 + x * 20, 700 - y * 20, cell)

    assert body(read(table)).split("\n")[1:] == ["Aa Q1 Q2 Q3", "Bb    5  6", "Cc       7"]


def test_two_columns_are_read_one_after_the_other():
    def page(canvas):
        for x, lines in [(50, ["One is well-", "known."]), (320, ["Two is", "not."])]:
            text = canvas.beginText(x, 700)
            text.textLines(lines)
            canvas.drawText(text)

    assert body(read(page)) == "# --- page 1\nOne is well-\nknown.\nTwo is\nnot."


@pytest.mark.parametrize("angle", [0, 90])
@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ("10|^-12| kg in 2024", "10⁻¹² kg in 2024"),
        ("120|^1,2| million", "120<sup>1,2</sup> million"),
        ("5|^1, 2| and 2|^0.5", "5<sup>1, 2</sup> and 2<sup>0.5</sup>"),
        ("2|^n+1|, e|^x|2, Ca|^2+", "2<sup>n+1</sup>, e<sup>x</sup>2, Ca²⁺"),
        ("2|^3|5 and 10|=3", "2³5 and 10³"),
        ("log|_2|8 = x|_i|2", "log₂8 = x<sub>i</sub>2"),
        ("^1|2020 only, of |^14|C", "¹2020 only, of ¹⁴C"),
        ("12|.34| and |_small| words", "1234 and small words"),
    ],
)
def test_raised_and_lowered_text_stays_so(runs, expected, angle):
    looks = {"^": (10, 4.5), "_": (10, -3), "=": (12, 4.5), ".": (8, 0)}

    def page(canvas):
        canvas.translate(300, 300)
        canvas.rotate(angle)
        text = canvas.beginText(0, 0)
        for run in runs.split("|"):
            size, rise = looks.get(run[0], (12, 0))
            text.setFont("Helvetica", size)
            text.setRise(rise)
            text.textOut(run[run[0] in looks :])
        canvas.drawText(text)

    assert body(read(page)) == f"# --- page 1\n{expected}"


def test_a_raised_minus_whose_box_hangs_low_is_raised(monkeypatch):
    """As in Noto CJK, where a character's box follows its ink."""
    boxes = pdf_text._boxes

    def hanging(text, turns):
        def box_of(index):
            start, end, foot, head = boxes(text, turns)(index)
            return start, end, foot - 3 * (text.get_text_range(index, 1) == "-"), head

        return box_of

    monkeypatch.setattr(pdf_text, "_boxes", hanging)
    test_raised_and_lowered_text_stays_so("10|^-3", "10⁻³", 0)


def test_a_password_beside_its_name_is_removed():
    def page(canvas):
        for y, row in enumerate([["User", "bob12345"], ["Password", "Leak8pw99"]]):
            for x, cell in enumerate(row):
                canvas.drawString(50 + x * 200, 700 - y * 20, cell)

    assert body(read(page)).split()[4:] == ["User", "bob12345", "Password", "[secret", "removed]"]


def test_fields_comments_and_links():
    def page(canvas):
        form = canvas.acroForm
        form.textfield(name="f1", tooltip="Name", value="Ann")
        form.textfield(name="empty")
        form.textfield(name="pin", value="1234", fieldFlags="password")
        form.checkbox(name="yes", checked=True)
        form.checkbox(name="no")
        for value in "ab":
            form.radio(name="pick", value=value, selected=value == "b")
        canvas.textAnnotation("Check this")
        canvas.linkURL("https://a.org/", (0, 0, 9, 9))

    assert body(read(page)).split("\n")[2:] == [
        "[Field Name: Ann]",
        "[Field pin: a password, left out]",
        "[Field yes: ticked]",
        "[Field no: not ticked]",
        "[Field pick: b]",
        "[Comment: Check this]",
        "[Link: https://a.org/]",
    ]


def snip(canvas, shade):
    canvas.drawImage(ImageReader(Image.new("L", (80, 10), shade)), 50, 500, 227, 27)


def tick_boxes(canvas, ticked):
    for n in range(2):
        canvas.rect(50 + n * 80, 500, 9, 9)
    canvas.line(50 + ticked * 80, 500, 59 + ticked * 80, 509)


def light(canvas, choice):
    canvas.setFillColor(["red", "green"][choice])
    canvas.rect(50, 500, 9, 9, stroke=0, fill=1)


def unknown_sign(canvas, choice):
    file = Path(matplotlib.get_data_path(), "fonts/ttf/STIXNonUni.ttf")
    pdfmetrics.registerFont(ttfonts.TTFont("Signs", file))
    canvas.setFont("Signs", 12)
    canvas.drawString(50 + choice * 80, 480, "\ue000")


@pytest.mark.parametrize("mark", [snip, tick_boxes, light, unknown_sign])
def test_small_marks_get_an_image_unless_they_come_again(mark):
    attachment = read(*(lambda c, n=n: (prose(c), mark(c, n)) for n in (0, 1, 0, 0)))
    assert attachment.label == "file a.pdf (4 pages; 2 page images)"
    assert body(attachment).count("the same small pictures or marks as page 1.]") == 2


def test_small_marks_get_only_what_figures_leave(monkeypatch):
    monkeypatch.setattr(document, "FIGURE_LIMIT", 2)
    attachment = read(*(lambda c, n=n: (prose(c), snip(c, n)) for n in (0, 1)), figure)
    assert attachment.label == "file a.pdf (3 pages; 2 page images; pictures of 1 page left out)"
    assert re.findall(r"image is (.*)\.]", body(attachment)) == ["attached", "left out", "attached"]


def test_shading_is_named_and_a_rule_is_not():
    attachment = read(
        lambda c: (prose(c), c.setFillGray(0.9), c.rect(40, 600, 80, 15, stroke=0, fill=1)),
        lambda canvas: (canvas.rect(40, 600, 500, 150, fill=1), prose(canvas)),
        lambda canvas: (prose(canvas), canvas.line(0, 9, 600, 9), canvas.rect(9, 20, 5, 1.2, 0, 1)),
    )
    assert re.findall(r"\[.*]", body(attachment)) == ["[Shading on this page is left out.]"] * 2
    assert not pictures(attachment)


def test_scans_come_before_figures_and_the_rest_are_named(monkeypatch):
    monkeypatch.setattr(document, "FIGURE_LIMIT", 2)
    attachment = read(figure, figure, scan)
    assert attachment.label == "file a.pdf (3 pages; 2 page images; pictures of 1 page left out)"
    assert re.findall(r"image is (.*)\.]", body(attachment)) == ["attached", "left out", "attached"]
    assert list(pictures(attachment)) == [f"Attached page {n} of file a.pdf:" for n in (1, 3)]


def test_only_a_password_to_open_it_is_in_the_way():
    assert PROSE in body(read(prose, encrypt=StandardEncryption("", "owner", canCopy=0)))
    with pytest.raises(KimiError, match=r"is encrypted\. .* without the password"):
        read(prose, encrypt="user")


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("PAGE_LIMIT", 50, "has 52 pages, past the limit of 50"),
        ("TEXT_LIMIT", 100, "100 characters on page 1"),
        ("MEGAPIXEL_LIMIT", 0, "picture on page 2 of a.pdf is past the limit"),
        ("IMAGE_LIMIT", 50, "over 50 pages that can only go as images"),
    ],
)
def test_too_much_is_refused_before_any_page_is_drawn(monkeypatch, limit, value, cause):
    monkeypatch.setattr(document, limit, value)
    monkeypatch.delattr(document, "_image")
    with pytest.raises(KimiError, match=cause):
        read(prose, *[scan] * 51)


@pytest.mark.parametrize("share", [0, 0.5, 0.9])
def test_a_cut_file_is_refused(share):
    path = Path(made(prose, scan))
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    with pytest.raises(KimiError, match="damaged, cut short"):
        attach.file(path)


def test_a_page_that_is_damaged_or_unpacks_hugely_is_refused(monkeypatch):
    path, drawing = Path("a.pdf"), Figure()
    drawing.text(0.1, 0.5, PROSE)
    drawing.savefig(path)
    data = bytearray(path.read_bytes())
    with monkeypatch.context() as patch, pytest.raises(KimiError, match="unpacks to over 0 MB"):
        patch.setattr(soundness, "UNPACKED_LIMIT_MB", 0)
        attach.file(path)
    data[data.index(b"endstream") - 3] ^= 0xFF  # In the checksum.
    path.write_bytes(data)
    with pytest.raises(KimiError, match="damaged"):
        attach.file(path)
