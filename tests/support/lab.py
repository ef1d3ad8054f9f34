"""A real JupyterLab on loopback, in Chromium."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

import nbformat
from playwright.sync_api import expect, sync_playwright

from .kernel import wait_until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
SETTINGS = {"@jupyterlab/apputils-extension/notification": {"fetchNews": "false"}}
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


class Lab:
    def __init__(self, folder, browser):
        self.root, self.browser, self._numbers = folder / "work", browser, count()
        self.root.mkdir(exist_ok=True)
        for name, values in SETTINGS.items():
            file = folder / "settings" / f"{name}.jupyterlab-settings"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(values))
        places = {
            "JUPYTER_CONFIG_DIR": "config",
            "JUPYTER_DATA_DIR": "data",
            "JUPYTER_RUNTIME_DIR": "runtime",
            "JUPYTERLAB_SETTINGS_DIR": "settings",
            "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        }
        self.process = subprocess.Popen(
            [
                *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
                *("--ip=127.0.0.1", "--port=18888", f"--ServerApp.root_dir={self.root}"),
                *("--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"),
                "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            ],
            env=os.environ | {name: str(folder / place) for name, place in places.items()},
            stderr=subprocess.DEVNULL,
        )
        wait_until(lambda: any(folder.glob("runtime/jpserver-*-open.html")), 90)
        self.server = json.loads(next(folder.glob("runtime/jpserver-*.json")).read_text())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)

    def new(self, *sources, **options):
        name = f"book{next(self._numbers)}.ipynb"
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        book = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
        nbformat.write(book, self.root / name)
        return self.open(name, **options)

    def open(self, name, width=1100, height=1400):
        page = self.browser.new_page(viewport={"width": width, "height": height})
        workspace = f"lab/workspaces/w{next(self._numbers)}"
        page.goto(f"{self.server['url']}{workspace}/tree/{name}?token={self.server['token']}")
        return Notebook(page, self.root / name)


class Notebook:
    _PANEL = "window.jupyterapp?.shell.currentWidget"

    def __init__(self, page, path):
        self.page, self.path = page, path
        page.wait_for_function(
            f"{self._PANEL}?.sessionContext?.session?.kernel?.status == 'idle'", timeout=90_000
        )
        page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")

    def command(self, name, **arguments):
        self.page.evaluate("([n, a]) => { jupyterapp.commands.execute(n, a) }", [name, arguments])

    def cell(self, index):
        return self.page.locator(f'.jp-Cell[data-windowed-list-index="{index}"]')

    def output(self, index):
        return self.cell(index).locator(".jp-OutputArea").first

    def start(self, index, source=None):
        self.page.evaluate(
            f"""([index, source]) => {{
                const notebook = {self._PANEL}.content;
                notebook.activeCellIndex = index;
                if (source) notebook.activeCell.model.sharedModel.setSource(source);
                window.running = jupyterapp.commands.execute("notebook:run-cell");
            }}""",
            [index, source],
        )

    def wait(self):
        self.page.evaluate("window.running")

    def run(self, *indexes, source=None):
        for index in indexes:
            self.start(index, source)
            self.wait()

    def is_trusted(self, index):
        return self.page.evaluate(f"{self._PANEL}.model.cells.get({index}).trusted")

    def save(self):
        self.page.evaluate(f"{self._PANEL}.context.save()")
        return nbformat.read(self.path, 4)

    def close(self):
        self.page.evaluate(f"{self._PANEL}.sessionContext.shutdown()")
        self.page.close()
