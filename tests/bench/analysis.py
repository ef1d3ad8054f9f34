"""Code, documents, variables, search and compaction, at a usual size and ten times that."""

import csv
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path
from random import Random
from statistics import median

import docx
import xlsxwriter
from clients import OURS, Client, Notebook
from PIL import Image, ImageDraw
from reportlab.pdfgen.canvas import Canvas

MARKITDOWN = Client(
    "markitdown",
    "markitdown[pdf,docx,xlsx]",
    "from markitdown import MarkItDown\nconvert = MarkItDown().convert\nimport pandas",
    "",
)
REPEATS = 3
PROMPT = "bench:turn:50:0"
_LINE = "The committee reviewed the figures for quarter {} and found them sound enough."
_FRAME = """import numpy, pandas
random, n = numpy.random.default_rng(0), ROWS
df = pandas.DataFrame({
    **{f"x{i}": numpy.where(random.random(n) < 0.1, numpy.nan, random.random(n)) for i in range(4)},
    "count": random.integers(0, 1000, n), "wet": random.random(n) < 0.3,
    "day": pandas.date_range("2020", periods=n, freq="min"),
    "city": random.choice(["北京", "Oslo", "Lima"], n), "user": [f"u{i}" for i in range(n)],
    "mixed": [i if i % 3 else "none" for i in range(n)],
})"""


def rows(count):
    random = Random(0)
    yield ["id", "day", "city", "user", *(f"x{n}" for n in range(6))]
    for n in range(count):
        day, city = date(2020, 1, 1) + timedelta(n % 2000), random.choice(["北京", "Oslo", "Lima"])
        yield [n, day, city, f"u{n}", *(round(random.random() * 1000, 2) for _ in range(6))]


def write_pdf(path, pages):
    canvas = Canvas(str(path))
    for page in range(pages):
        for line in range(40):
            canvas.drawString(50, 800 - 18 * line, _LINE.format(page * 40 + line))
        canvas.showPage()
    canvas.save()


def write_scan(path, pages):
    page = Image.effect_noise((1654, 2339), 6).point(lambda grey: grey + 110)
    for line in range(50):
        ImageDraw.Draw(page).text((120, 120 + 42 * line), _LINE.format(line), 0, font_size=34)
    page.save(path, save_all=True, append_images=[page] * (pages - 1), resolution=200)


def write_word(path, pages):
    document = docx.Document()
    for page in range(pages):
        document.add_heading(f"Part {page}")
        for line in range(8):
            document.add_paragraph(" ".join([_LINE.format(line)] * 4))
        for row in document.add_table(5, 4).rows:
            for cell in row.cells:
                cell.text = "12.5"
    document.save(path)


def write_sheet(path, count):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows(count)):
            sheet.write_row(number, 0, row)


def write_csv(path, count):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows(count))


# Title, name, writer, usual size, and what a peer would run.
FILES = [
    ("A PDF of 20 pages", "a.pdf", write_pdf, 20, "convert({})"),
    ("A PDF of 3 scans", "scan.pdf", write_scan, 3, ""),
    ("A Word file of 20 pages", "a.docx", write_word, 20, "convert({})"),
    ("A sheet of 2,000 rows", "a.xlsx", write_sheet, 2000, "convert({})"),
    (
        "A CSV file of 5 MB",
        "a.csv",
        write_csv,
        70_000,
        "pandas.read_csv({}).describe(include='all')",
    ),
]


def cases(folder, size):
    """Title, set-up, the magic, its Python form, and a peer's nearest."""
    for title, name, write, usual, peer in FILES:
        write(path := folder / name, usual * size)
        python = f"ask({PROMPT!r}, attach=[attach.file({str(path)!r})])"
        yield title, "", f'%%kimi --file "{path}"\n{PROMPT}', python, peer.format(repr(str(path)))
    frame = _FRAME.replace("ROWS", str(100_000 * size))
    python = f"ask({PROMPT!r}, attach=[attach.var('df', df)])"
    peer = "df.describe(include='all')"
    yield "A frame of 100,000 rows", frame, f"%%kimi --var df\n{PROMPT}", python, peer
    for title, kind, count in [
        ("`--run`: 3 calls", "sum", 3),
        ("`--run`: printing 100,000 lines", "print", 100_000),
        ("`--run`: 1 plot", "plot", 1),
    ]:
        prompt = f"bench:{kind}:{count * size}:0"
        python = f"ask({prompt!r}, run=True, yes=True)"
        yield title, "", f"%%kimi --run --yes\n{prompt}", python, ""
    prompt = f"bench:search:{size}:0"
    python = f"ask({prompt!r}, search=True)"
    yield "`--search`: 1 search", "", f"%%kimi --search\n{prompt}", python, ""
    turns = f"for _ in range({200 * size}): ask({PROMPT!r})"
    yield "Compacting 200 turns", turns, "%kimi compact", "kimi_nb.current().compact()", ""


def timed(book, code, after="pass", repeats=REPEATS):
    """The median, so without a first import."""
    times = []
    for _ in range(repeats):
        times.append(book.cost(code).seconds * 1000)
        book.cost(after)
    return median(times)


def measure_analysis(url):
    MARKITDOWN.install()
    results = {}
    for size in (1, 10):
        with (
            tempfile.TemporaryDirectory() as folder,
            Notebook(OURS, url, sys.executable) as ours,
            Notebook(MARKITDOWN, url) as other,
        ):
            ours.warm().cost("import kimi_nb, time\nfrom kimi_nb import ask, attach")
            other.load()
            for title, set_up, magic, python, peer in cases(Path(folder), size):
                ours.cost(f"%kimi reset\n{set_up}")
                other.cost(set_up if peer else "")
                undo = (
                    f"%kimi undo\ntime.sleep({1.2 if 'search' in title else 0})"  # For the pacing.
                )
                results.setdefault(title, []).extend(
                    [
                        timed(ours, magic, undo),
                        timed(ours, f"_ = {python}", undo),
                        timed(other, f"_ = {peer}", repeats=REPEATS if size == 1 else 1)
                        if peer
                        else "–",
                    ]
                )
    return results
