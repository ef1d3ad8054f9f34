"""What the Lab extension costs, in Chromium: one JupyterLab with it, and one without."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import nbformat
from support.lab import Lab, chromium

TURNS = 500
SETUP = '%load_ext kimi_nb\n%config KimiMagics.base_url = "{url}"'
ASK = "%%kimi\nbench:turn:50:0"


def timed(book, index):
    """Milliseconds from asking for a cell to run until Lab has all of its output."""
    book.page.wait_for_timeout(300)
    return book.js(
        """notebook.activeCellIndex = args[0];
        await new Promise((done) => setTimeout(done, 100));
        const start = performance.now();
        await jupyterapp.commands.execute("notebook:run-cell");
        return performance.now() - start""",
        index,
    )


def timed_in_queue(book, index):
    """As `timed`, behind a slow cell whose own time is left out. The kernel then asks the page."""
    book.page.wait_for_timeout(300)
    return book.js(
        """notebook.activeCellIndex = args[0];
        const slow = { code: "import time; time.sleep(0.4)" };
        const ahead = panel.sessionContext.session.kernel.requestExecute(slow).done;
        await new Promise((done) => setTimeout(done, 100));
        const running = jupyterapp.commands.execute("notebook:run-cell");
        const start = Date.parse((await ahead).header.date);
        await running;
        return Date.now() - start""",
        index,
    )


def in_turns(books, measure, repeats):
    """Medians. The books take turns, so that a slow moment slows both."""
    runs = [[measure(book) for book in books] for _ in range(repeats)]
    return [median(column) for column in zip(*runs, strict=True)]


def on_and_off(book, index, measure=timed):
    """On one page, because two pages differ by more than the extension costs."""

    def switched(is_on):
        book.js(
            """const kernel = panel.sessionContext.session.kernel;
            window.wrapped ??= kernel.requestExecute;
            const plain = kernel.constructor.prototype.requestExecute;
            kernel.requestExecute = args[0] ? wrapped : plain""",
            is_on,
        )
        return measure(book, index)

    # In both orders, because a run's place in the sequence shows in its time.
    runs = [(is_on, switched(is_on)) for is_on in (True, False, False, True) * 20 + (True,)]
    return [median(time for is_on, time in runs if is_on == wanted) for wanted in (True, False)]


def kilobytes(book, index):
    """Both ways, from running a cell until the page is quiet again."""
    book.settle()
    book.js(
        """window.sent = 0;
        window.count ??= panel.sessionContext.session.kernel.anyMessage.connect(
            (_, { msg }) => { window.sent += JSON.stringify(msg).length })"""
    )
    timed(book, index)
    book.page.wait_for_timeout(1000)
    return book.page.evaluate("window.sent") / 1000


def after_restart(book):
    book.restart()
    return timed(book, 0) + timed(book, TURNS + 2)


def full_pages(labs, url, turn):
    books = [lab.new(SETUP.format(url=url), *[turn] * TURNS, "1", ASK, height=900) for lab in labs]
    start = "const start = performance.now();"
    run_all = 'await jupyterapp.commands.execute("notebook:run-all-cells");'
    return books, [book.js(f"{start} {run_all} return performance.now() - start") for book in books]


def measure_page(url):
    os.environ["NO_PROXY"] = "127.0.0.1"
    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2)]
        labs = [
            stack.enter_context(Lab(folder, browser, extension=extension))
            for folder, extension in zip(folders, (True, False), strict=True)
        ]
        plain = labs[0].new(*["1"] * TURNS, height=900)
        yield "A cell, in a notebook that never loads us, ms", *on_and_off(plain, 0), None
        plain.close()

        books, run_all = full_pages(labs, url, ASK)
        yield "Run All, a turn, ms", *(total / TURNS for total in run_all), None
        yield "A Python cell, ms", *on_and_off(books[0], TURNS + 1), 20
        yield "A turn, ms", *on_and_off(books[0], TURNS + 2), 20
        queued = on_and_off(books[0], TURNS + 2, timed_in_queue)
        yield "A turn that was queued behind a slow cell, ms", *queued, 20
        yield "A turn's traffic, kB", *(kilobytes(book, TURNS + 2) for book in books), None
        yield "Set-up and first turn after a restart, ms", *in_turns(books, after_restart, 5), 1000
        untrusted = []
        for lab, book in zip(labs, books, strict=True):
            saved = book.save()
            book.close()
            saved.metadata["from"] = "elsewhere"
            nbformat.write(saved, book.path)
            untrusted.append(lab.open(book.path.name, height=900))
        yield "The same in an untrusted copy, ms", *in_turns(untrusted, after_restart, 3), None
        for book in untrusted:
            book.close()

        books, _ = full_pages(labs, url, "%%kimi\nbench:paragraph:5000:0")
        traffic = (kilobytes(book, TURNS + 2) for book in books)
        yield "A turn's traffic, below turns ten times the size, kB", *traffic, None
