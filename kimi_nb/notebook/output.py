"""Putting things in a cell: ordinary output that is saved, and widgets that are not."""

from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from ..system.secrets import printable

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def in_kernel() -> bool:
    return hasattr(get_ipython(), "kernel")


def show(text: str, html: str = "", metadata: dict[str, Any] | None = None) -> Any:
    """Returns a handle for `blank`."""
    if not html or not in_kernel():
        print(printable(text))
        return None
    bundle = {"text/plain": printable(text), "text/html": html}
    return display(bundle, raw=True, display_id=True, metadata={"kimi_nb": metadata or {}})


def blank(handle: Any) -> None:
    """Unlike clear_output, this spares what else the cell printed."""
    if handle:
        handle.update({}, raw=True)


class Stage:
    """Widgets that are shown together and closed together, parts included."""

    def __init__(self) -> None:
        import ipywidgets

        self.kinds = ipywidgets
        self._made: list[Any] = []
        self._handle: Any = None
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

    def show(self, children: list[Any], name: str, css: str = "") -> Any:
        """Only the widget view goes out, which nbval ignores."""
        root = self.column(
            [self.html(f"<style>{_CSS}{css}</style>"), *children], f"kimi-stage {name}"
        )
        view = {"version_major": 2, "version_minor": 0, "model_id": root.model_id}
        self._handle = display({_WIDGET_VIEW: view}, raw=True, display_id=True)
        return root

    def close(self) -> None:
        blank(self._handle)
        made, self._made, self._handle = self._made, [], None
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
