"""python tests/bench/run.py [PART]: peers output scale analysis classroom page"""

import json
import re
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from urllib.request import urlopen

sys.path.insert(0, str(Path(__file__).parents[1]))

from analysis import measure_analysis
from clients import BARE, CHATLAS, CLIENTS, JUPYTER_AI, OURS, PYDANTIC_AI, Notebook
from page import measure_page

REPEATS = 5


def row(*cells):
    texts = [c if isinstance(c, str) else f"{c:.3g}" if c < 999 else f"{c:,.0f}" for c in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def starts(client, url):
    with Notebook(client, url) as book:
        load = book.load().seconds
        time.sleep(2)
        blocked = load + book.ask("turn", 50).seconds
        memory = book.memory
    with Notebook(client, url) as book:
        run_all = book.load().seconds + book.ask("turn", 50).seconds
    return {
        "load": load * 1000,
        "blocked": blocked * 1000,
        "run all": run_all * 1000,
        "memory": memory,
    }


def turn(client, url):
    with Notebook(client, url) as book:
        book.warm()
        return median([book.ask("turn", 50).seconds for _ in range(200 + 15)][200:]) * 1000


def streams(url):
    """The clients take turns, so that a slow minute on the machine slows them all."""
    samples = {client: defaultdict(list) for client in CLIENTS}
    with ExitStack() as stack:
        streaming = [client for client in CLIENTS if client is not JUPYTER_AI]
        books = {client: stack.enter_context(Notebook(client, url)).warm() for client in streaming}
        for count in (2000, 20_000):
            books[BARE].ask("markdown", count)  # The server builds each reply once.
        for _ in range(REPEATS):
            for client, book in books.items():
                samples[client]["2,000"].append(book.ask("markdown", 2000).seconds)
        for _ in range(3):
            for client, book in books.items():
                samples[client]["cpu"].append(book.ask("markdown", 1000, 200).cpu)
        del books[CHATLAS]  # Its output at the next size is about a gigabyte.
        for _ in range(15):
            for client, book in books.items():
                samples[client]["20,000"].append(book.ask("markdown", 20_000).seconds)
    return {
        client: {name: median(values) * 1000 for name, values in own.items()}
        for client, own in samples.items()
    }


def peers(url):
    for client in CLIENTS[1:]:
        client.install()
    runs = [{client: starts(client, url) for client in CLIENTS} for _ in range(REPEATS)]
    streamed = streams(url)
    figures = {
        client: {name: median(run[client][name] for run in runs) for name in runs[0][client]}
        | {"turn": turn(client, url)}
        | streamed[client]
        for client in CLIENTS
    }
    goals = [
        ("load", "Load, ms", {CHATLAS: 25}),
        ("blocked", "Blocked up to the first answer, with a 2 s pause, ms", {CHATLAS: 10}),
        ("turn", "A turn on top of 200, ms", {CHATLAS: 5, PYDANTIC_AI: 2}),
        ("2,000", "2,000 chunks at full speed, ms", {CHATLAS: 25}),
        ("cpu", "Kernel CPU for 5 s at 200 chunks a second, ms", {CHATLAS: 4}),
        ("20,000", "20,000 chunks, ms", {BARE: 2}),
        ("run all", "First answer with no pause, ms", {BARE: 0.8}),
        ("memory", "Kernel memory, MB", {BARE: 0.8}),
    ]
    header("Work", *(client.name for client in CLIENTS), "Peer ÷ ours (goal)")
    for name, title, targets in goals:
        ratios = [
            f"{peer.name} {(ratio := figures[peer][name] / figures[OURS][name]):.3g} "
            f"({goal}{'' if ratio >= goal else ', MISSED'})"
            for peer, goal in targets.items()
        ]
        row(title, *(figures[client].get(name, "–") for client in CLIENTS), "; ".join(ratios))


def output(url):
    header("Reply", "Seconds", "Output, MB")
    with Notebook(OURS, url) as book:
        book.warm()
        cases = [
            (kind, count, 0)
            for kind in ("markdown", "paragraph", "code")
            for count in (20_000, 200_000)
        ]
        cases += [(kind, count, 200 if count == 20_000 else 4000) for kind, count, _ in cases]
        for kind, count, rate in cases:
            if not rate:
                book.ask(kind, count)  # The server builds each reply once.
            book.cost("%kimi reset")
            cost = book.ask(kind, count, rate)
            row(
                f"{count:,} chunks of {kind}, {f'{rate:,} a second' if rate else 'at once'}",
                cost.seconds,
                cost.megabytes,
            )
        delays = []
        for wait in range(0, 400, 20):
            for message in book.ask("clock", wait).messages:
                if sent := re.search(r"T(\d{10}\.\d+)", str(message["content"])):
                    delays.append((message["arrived"] - float(sent[1])) * 1000)
                    break
        print(f"\nFirst token shown: median {median(delays):.0f} ms, worst {max(delays):.0f} ms")


def scale(url):
    header("Work", "Usual, ms", "Ten times, ms")
    results = {}
    for size in (1, 10):
        with Notebook(OURS, url, sys.executable) as book:
            book.warm()
            for title, code in scale_cells(size):
                seconds = book.cost(code).seconds
                results.setdefault(title, []).append(seconds * 1000)
    for title, times in results.items():
        if title:
            row(title, *times)
    with Notebook(OURS, url) as book:
        book.warm()
        book.cost("import kimi_nb, ipywidgets\nkimi_nb.tool(lambda city: 1, name='tool_0')")
        memory = []
        for number in range(1001):
            book.ask("calls", 1)  # A tool call always makes widgets.
            if number in (0, 1000):
                memory.append(book.memory)
        left = book.ok("len(ipywidgets.widgets.widget._instances)").text
        print(
            f"\nAfter 1,000 turns with tools: {left} widgets open, "
            f"{memory[1] - memory[0]:.0f} MB more memory"
        )


def scale_cells(size):
    turns, ask = 200 * size, "kimi_nb.ask('bench:turn:50:0')"
    yield "", "import kimi_nb, numpy, pandas, polars\nfrom kimi_nb import attach"
    yield "", f"for _ in range({turns}): {ask}"
    yield "`%%kimi` on top of 200 or 2,000 turns", "%%kimi\nbench:turn:50:0"
    yield "`ask` on the same", f"_ = {ask}"
    for command in ("history", "usage", "save a.json", "load a.json", "export a.html", "undo"):
        yield f"`%kimi {command.split()[0]}`", f"%kimi {command}"
    yield "`.messages`", "_ = kimi_nb.current().messages"
    yield "", f"%kimi reset\n%kimi record tape\nfor _ in range({turns}): {ask}\n%kimi undo"
    yield "`%kimi replay`", "%kimi replay tape"
    yield "A replayed turn on top of those", "%%kimi\nbench:turn:50:0"
    yield (
        "",
        "%kimi live\n%kimi reset\n"
        "def f(city: str, days: int = 1):\n    'Weather.\\n\\nArgs:\\n    city: Where.'",
    )
    yield (
        "Registering 100 or 1,000 tools",
        f"for n in range({100 * size}): kimi_nb.tool(f, name=f'tool_{{n}}')",
    )
    yield "A turn that offers them", "%%kimi\nbench:turn:50:0"
    yield "`%kimi tools`", "%kimi tools"
    yield "A turn of 10 or 100 calls", f"%%kimi\nbench:calls:{10 * size}:0"
    yield "`%kimi steps` on it", "%kimi steps"
    yield (
        "",
        f"%kimi reset\nkimi_nb.current().tools.clear()\na = numpy.zeros(({1_000_000 * size}, 4))",
    )
    yield "", "pd, pl = pandas.DataFrame(a), polars.DataFrame(a)"
    yield (
        "`--var` on 1 or 10 million rows: pandas, polars and numpy",
        "%%kimi --var pd --var pl --var a\nbench:turn:50:0",
    )
    yield "", f"open('a.csv', 'w', encoding='gbk').write('北京,小雨,25\\n' * {7000 * size})"
    yield "`--file` of 0.1 or 1 MB in GBK", "%%kimi --file a.csv\nbench:turn:50:0"
    yield "", "%kimi reset\n%kimi offline\n%config KimiMagics.simulator_delay = 0"
    yield "", "_ = kimi_nb.tool(kimi_nb.weather.get_weather)"
    yield "The first simulated weather turn", "%%kimi\n明天北京要不要带伞？"
    yield "", f"for _ in range({10 * size}): kimi_nb.ask('And Shanghai?')"
    yield "A simulated turn on top of 10 or 100", "%%kimi\nWhich is warmer, Rome or Oslo?"


def analysis(url):
    header("Usual size", "Magic", "Python", "Peer", "Ten times: magic", "Python", "Peer")
    for title, times in measure_analysis(url).items():
        row(title, *times)


def classroom(url):
    with ExitStack() as stack:
        books = [stack.enter_context(Notebook(OURS, url)) for _ in range(40)]
        for book in books:
            book.load()
            book.cost(
                "import kimi_nb\nfrom kimi_nb import weather\nkimi_nb.tool(weather.get_weather)\n"
                f"weather.SEARCH_URL = weather.FORECAST_URL = '{url}'"
            )
        start = time.perf_counter()
        requests = [book.start("%%kimi\nbench:class:150:50", "cell") for book in books]
        runs = [book.finish(request, 300) for book, request in zip(books, requests, strict=True)]
        seconds = time.perf_counter() - start
    finished = sum(run.reply["status"] == "ok" and "light rain" in run.html for run in runs)
    errors = sum(bool(run.of_type("error", "stream")) for run in runs)
    refused = json.load(urlopen(url))["refused"]
    print(
        f"\n{finished} of 40 kernels finished in {seconds:.0f} s; {errors} showed an error; "
        f"{refused} 429s were waited out"
    )


def page(url):
    header("Work", "With the extension", "Without", "Difference (goal)")
    for title, ours, other, goal in measure_page(url):
        missed = ", MISSED" if goal and ours - other >= goal else ""
        row(title, ours, other, f"{ours - other:,.1f}" + (f" ({goal}{missed})" if goal else ""))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, output, scale, analysis, classroom, page)}
    OURS.install()
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("server.py")], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = server.stdout.readline().strip()
            for name in sys.argv[1:] or parts:
                parts[name](address)
        finally:
            server.terminate()
