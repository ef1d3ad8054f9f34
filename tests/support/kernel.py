"""A real ipykernel, driven as JupyterLab drives it."""

import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec


@dataclass
class Ran:
    reply: dict
    messages: list

    def of_type(self, *kinds):
        return [m["content"] for m in self.messages if m["msg_type"] in kinds]

    def _shown(self, mime):
        return [c["data"].get(mime, "") for c in self.of_type("display_data", "execute_result")]

    @property
    def text(self):
        return "".join([c["text"] for c in self.of_type("stream")] + self._shown("text/plain"))

    @property
    def html(self):
        return "".join(self._shown("text/html"))

    @property
    def updated(self):
        """The HTML that took the place of earlier outputs."""
        return "".join(c["data"].get("text/html", "") for c in self.of_type("update_display_data"))

    @property
    def outputs(self):
        """As a notebook file would hold them."""
        return [
            {"output_type": "display_data", "data": c["data"], "metadata": c["metadata"]}
            for c in self.of_type("display_data", "execute_result")
        ]

    @property
    def error(self):
        """The one line that a failed cell shows."""
        assert self.reply["status"] == "error"
        [line] = self.reply["traceback"]
        assert "\n" not in line
        return line


class Kernel:
    def __init__(self, cwd=None, python=sys.executable, **options):
        self.manager = KernelManager()
        argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        self.manager._kernel_spec = KernelSpec(argv=argv, language="python")
        self.manager.start_kernel(cwd=cwd, stderr=subprocess.DEVNULL, **options)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def start(self, code, cell=None, stdin=False):
        """`cell` is JupyterLab's id for it, or the request's whole metadata."""
        metadata = cell if isinstance(cell, dict) else {"cellId": cell}
        content = {"code": code, "silent": False, "allow_stdin": stdin, "stop_on_error": False}
        message = self.client.session.msg("execute_request", content, metadata=metadata)
        self.client.shell_channel.send(message)
        return message["header"]["msg_id"]

    def finish(self, request, timeout=60):
        messages = self._until_idle(request, timeout)
        own = [m for m in messages if m["parent_header"].get("msg_id") == request]
        while True:  # A slow start leaves replies to repeated kernel_info requests.
            reply = self.client.get_shell_msg(timeout=timeout)
            if reply["parent_header"]["msg_id"] == request:
                return Ran(reply["content"], own)

    def _until_idle(self, request, timeout):
        messages = []
        while True:
            message = self.client.get_iopub_msg(timeout=timeout)
            message["arrived"] = time.time()
            idle = message["content"].get("execution_state") == "idle"
            if idle and message["parent_header"].get("msg_id") == request:
                return messages
            messages.append(message)

    def run(self, code, cell=None, timeout=60):
        return self.finish(self.start(code, cell), timeout)

    def ok(self, code, cell=None, timeout=60):
        ran = self.run(code, cell, timeout)
        assert ran.reply["status"] == "ok", "\n".join(ran.reply.get("traceback", []))
        return ran

    def load_extension(self, warm):
        """With the warm-up finished, or never started."""
        with tempfile.TemporaryDirectory() as folder:
            done = Path(folder, "done")
            change = f"append(lambda: open({str(done)!r}, 'w').close())" if warm else "clear()"
            self.ok(
                f"import kimi_nb.notebook.warmup\nkimi_nb.notebook.warmup.STEPS.{change}\n"
                "%load_ext kimi_nb"
            )
            if warm:
                wait_until(done.exists)

    def press(self, shown, button, *rows, reason=""):
        """Send what a panel does. A row is an action and its text; by default, as it was shown."""
        [opened] = [c for c in shown.of_type("comm_open") if "content" in c["data"]["state"]]
        asked = opened["data"]["state"]["content"]["rows"]
        rows = [{"action": action, "text": text} for action, text in rows] or asked
        screen = {"rows": rows, "reason": reason, "from": {}, "button": button}
        return self._send_to_widget(opened["comm_id"], screen)

    def draw(self, shown):
        """Say, as a browser does, that a panel is on screen."""
        [opened] = [c for c in shown.of_type("comm_open") if "content" in c["data"]["state"]]
        self._send_to_widget(opened["comm_id"], {"isDrawn": True})

    def click(self, shown, label):
        """Press a button among the widgets that `shown` opened."""
        [button] = [
            opened["comm_id"]
            for opened in shown.of_type("comm_open")
            if opened["data"]["state"].get("description") == label
        ]
        return self._send_to_widget(button, {"event": "click"})

    def _send_to_widget(self, widget, content):
        data = {"method": "custom", "content": content}
        message = self.client.session.msg("comm_msg", {"comm_id": widget, "data": data})
        self.client.shell_channel.send(message)
        return Ran({}, self._until_idle(message["header"]["msg_id"], 60))

    def complete(self, code):
        return self.client.complete(code, reply=True, timeout=30)["content"]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
