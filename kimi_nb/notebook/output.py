"""Putting things in a cell: ordinary output that is saved, and widgets that are not."""

from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from ..core.messages import Json
from ..system.secrets import printable
from .link import replace_output

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def in_kernel() -> bool:
    return hasattr(get_ipython(), "kernel")


def show(text: str, html: str = "") -> None:
    publish({"data": {"text/plain": printable(text), "text/html": html}, "metadata": {}})


def publish(output: Json, display_id: str | None = None) -> None:
    data = output["data"]
    if in_kernel() and data.get("text/html") != "":
        display(data, raw=True, metadata=output["metadata"], display_id=display_id)
    else:
        print(data["text/plain"])


def widget_output(root: Any, instead: str = "", turn_id: str = "") -> Json:
    """Only the view goes out, which nbval ignores. The Lab extension saves `instead` of it."""
    view = {"version_major": 2, "version_minor": 0, "model_id": root.model_id}
    mark = {"widget": root.model_id, "instead": instead, "of": turn_id}
    return {"data": {_WIDGET_VIEW: view}, "metadata": {"kimi_nb": mark}}


def blank(widget_id: str) -> None:
    """Unlike clear_output, this spares what else the cell printed."""
    replace_output(
        get_ipython(), widget_id, {"data": {}, "metadata": {"kimi_nb": {"widget": widget_id}}}
    )


class Stage:
    """Widgets that are shown together and closed together, parts included."""

    def __init__(self) -> None:
        import ipywidgets

        self.kinds = ipywidgets
        self._made: list[Any] = []
        self.id = ""  # That of its output, while it is shown.
        # Each widget would otherwise open a layout and a style of its own.
        self._layout = self.layout(margin="0", min_width="0", flex="0 0 auto")
        self._style = self.make(ipywidgets.HTMLMath.style.klass)

    def make(self, kind: Any, *arguments: Any, name: str = "", **options: Any) -> Any:
        if issubclass(kind, self.kinds.DOMWidget):
            options = {"layout": self._layout, "_dom_classes": name.split(), **options}
        self._made.append(widget := kind(*arguments, **options))
        return widget

    def layout(self, **rules: str) -> Any:
        return self.make(self.kinds.Layout, **rules)

    def html(self, value: str = "", name: str = "") -> Any:
        return self.make(self.kinds.HTMLMath, value, name=f"kimi-html {name}", style=self._style)

    def column(self, children: list[Any], name: str = "") -> Any:
        return self.make(self.kinds.VBox, children, name=name)

    def row(self, children: list[Any]) -> Any:
        layout = self.layout(flex_flow="row wrap", align_items="center")
        return self.make(self.kinds.HBox, children, layout=layout)

    def button(self, label: str, action: Any, primary: bool = False) -> Any:
        button = self.make(
            self.kinds.Button,
            description=label,
            button_style="primary" if primary else "",
            layout=self.layout(width="auto", min_width="6em"),
        )
        button.on_click(lambda _: action())
        return button

    def show(self, children: list[Any], name: str, css: str, instead: str = "") -> None:
        root = self.column(
            [self.html(f"<style>{_CSS}{css}</style>"), *children], f"kimi-stage {name}"
        )
        self.id = root.model_id
        publish(widget_output(root, instead), self.id)

    def close(self) -> None:
        if self.id:
            blank(self.id)
        made, self._made, self.id = self._made, [], ""
        for widget in reversed(made):
            style = getattr(widget, "style", None)
            widget.close()
            if style is not None:
                style.close()


_CSS = """
.kimi-stage{font-size:var(--jp-content-font-size1,14px);color:var(--jp-content-font-color1,inherit)}
.kimi-stage .kimi-html,.kimi-stage .kimi-html>div.widget-htmlmath-content{display:block;
font-size:inherit;line-height:1.55;color:inherit;overflow-wrap:anywhere}
.kimi-stage pre,.kimi-stage code{font-family:var(--jp-code-font-family,monospace);font-size:.93em}
.kimi-stage td,.kimi-stage th{padding:3px 8px}
.kimi-stage .jupyter-button{border-radius:6px}
"""
