"""A real JupyterLab on loopback, in Chromium."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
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
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false"},
    "@jupyterlab/codemirror-extension/plugin": {"defaultConfig": {"cursorBlinkRate": 0}},
}
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    """With one profile, so that Lab's scripts are fetched and compiled once."""
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as profile:
        browser = playwright.chromium.launch_persistent_context(
            profile, executable_path=CHROMIUM, args=QUIET
        )
        browser.on("dialog", lambda dialog: dialog.accept())  # "Leave without saving?"
        yield browser
        browser.close()


class Lab:
    """With `app="notebook"`, Notebook 7. Without `extension`, it is any other front end."""

    def __init__(self, folder, browser, app="jupyterlab", extension=True):
        self.app, self.books, self.spare_pages = app, [], []
        if not extension:
            config = folder / "config" / "labconfig" / "page_config.json"
            config.parent.mkdir(parents=True)
            config.write_text(json.dumps({"disabledExtensions": {"kimi-nb": True}}))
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
                *(sys.executable, "-m", app, "--no-browser", "--allow-root"),
                "--port=0",  # Labs that start together would all find a fixed port free.
                *("--ip=127.0.0.1", f"--ServerApp.root_dir={self.root}"),
                *("--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"),
                "--JupyterNotebookApp.expose_app_in_browser=True",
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
        for page in [*self.spare_pages, *(book.page for book in self.books)]:
            page.close()
        self.process.terminate()
        self.process.wait(30)

    def new(self, *sources, **options):
        name = f"book{next(self._numbers)}.ipynb"
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        book = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
        nbformat.write(book, self.root / name)
        return self.open(name, **options)

    def open(self, name, width=1100, height=1400):
        """In a tab that an earlier notebook has left, if any: loading Lab costs seconds."""
        page = self.spare_pages.pop() if self.spare_pages else self.browser.new_page()
        page.set_viewport_size({"width": width, "height": height})
        book = Notebook(self, page, self.root / name)
        if page.url == "about:blank":
            workspace = f"lab/workspaces/w{next(self._numbers)}"
            view = "notebooks" if self.app == "notebook" else f"{workspace}/tree"
            page.goto(f"{self.server['url']}{view}/{name}?token={self.server['token']}")
        else:
            command = (
                "async path => { await jupyterapp.commands.execute('docmanager:open', {path}) }"
            )
            page.evaluate(command, name)
        book.until_idle()
        page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
        return book


class Notebook:
    _PANEL = "window.jupyterapp?.shell.currentWidget"

    def __init__(self, lab, page, path):
        self.lab, self.page, self.path, self.errors = lab, page, path, []
        lab.books.append(self)
        page.on("pageerror", self._note_error)

    def _note_error(self, error):
        self.errors.append(error.stack)

    def js(self, body, *arguments):
        """`body` has `panel`, `notebook`, `cells` and `args`."""
        return self.page.evaluate(
            f"""async (args) => {{
                const panel = {self._PANEL}, notebook = panel.content;
                const cells = [...panel.model.cells];
                {body}
            }}""",
            arguments,
        )

    def until_idle(self):
        self.page.wait_for_function(
            f"{self._PANEL}?.context?.isReady"
            f" && {self._PANEL}.sessionContext.session?.kernel?.status == 'idle'",
            timeout=90_000,
        )

    def settle(self):
        """Until the kernel has heard of the last change to the page, and has answered."""
        self.page.wait_for_timeout(60)
        self.js(
            "const request = {code: '', silent: true};"
            "await panel.sessionContext.session.kernel.requestExecute(request).done"
        )

    def value(self, expression):
        """Its repr. The kernel counts no cell for it, and fires no cell's hooks."""
        return self.js(
            """const request = {code: "", silent: true, user_expressions: {value: args[0]}};
            const reply = await panel.sessionContext.session.kernel.requestExecute(request).done;
            return reply.content.user_expressions?.value?.data["text/plain"]""",
            expression,
        )

    def do(self, name, index=None):
        """A command of the notebook's menus, on the cell at `index`."""
        self.js(
            """if (args[1] !== null) { notebook.deselectAll(); notebook.activeCellIndex = args[1] }
            await jupyterapp.commands.execute("notebook:" + args[0])""",
            name,
            index,
        )

    def insert(self, index, source, kind="code"):
        self.js(
            "panel.model.sharedModel.insertCell(args[0], {source: args[1], cell_type: args[2]})",
            index,
            source,
            kind,
        )

    def edit(self, index, source):
        self.js("cells[args[0]].sharedModel.setSource(args[1])", index, source)

    @property
    def cells(self):
        """Each cell's source, and the HTML of its outputs."""
        return self.js(
            """return cells.map((cell) => ({
                source: cell.sharedModel.getSource(),
                html: (cell.outputs?.toJSON() ?? []).flatMap((o) => o.data?.["text/html"] ?? []),
            }))"""
        )

    def cell(self, index):
        return self.page.locator(f'.jp-Cell[data-windowed-list-index="{index}"]')

    def output(self, index):
        return self.cell(index).locator(".jp-OutputArea").first

    def button(self, name, index=1):
        return self.cell(index).get_by_role("button", name=name, exact=True)

    def start(self, index, source=None):
        self.js(
            """notebook.deselectAll();
            notebook.activeCellIndex = args[0];
            if (args[1]) notebook.activeCell.model.sharedModel.setSource(args[1]);
            window.running = jupyterapp.commands.execute("notebook:run-cell");""",
            index,
            source,
        )

    def wait(self):
        self.page.evaluate("window.running")

    def run(self, *indexes, source=None):
        for index in indexes:
            self.start(index, source)
            self.wait()

    def restart(self):
        self.js("await panel.sessionContext.restartKernel()")
        self.settle()

    def reload(self, wait=True):
        self.page.reload()
        if wait:
            self.until_idle()
            self.settle()

    def is_trusted(self, index):
        return self.js("return cells[args[0]].trusted", index)

    def save(self):
        self.js("await panel.context.save()")
        return nbformat.read(self.path, 4)

    def leave(self):
        """Close its tab, and let its kernel run."""
        self.lab.books.remove(self)
        self.page.close()

    def close(self):
        self.lab.books.remove(self)
        self.js("await panel.sessionContext.shutdown(); panel.dispose()")
        self.page.remove_listener("pageerror", self._note_error)
        if self.lab.app == "notebook":  # There, a tab is one notebook's.
            self.page.close()
        else:
            self.lab.spare_pages.append(self.page)
        assert not [error for error in self.errors if "kimi" in error]
