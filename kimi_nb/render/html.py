"""Building blocks for HTML that survives Jupyter's sanitiser and suits both themes.

That means inline styles only, inherited text colour, and translucent backgrounds.
"""

import json
from html import escape

from ..core.text import as_object, shorten
from ..system.secrets import printable

BLUE, GREEN, AMBER, RED, VIOLET = "59,130,246", "22,163,74", "217,119,6", "225,70,70", "150,100,240"
GREY = "128,128,128"
LINE = f"1px solid rgba({GREY},.28)"
QUIET = "opacity:.72;font-size:.9em"
SCROLL = "max-height:22em;overflow:auto"
PRE = (
    f"margin:4px 0;padding:8px 10px;border-radius:6px;background-color:rgba({GREY},.1);"
    f"color:inherit;line-height:1.45;white-space:pre-wrap;word-break:normal;{SCROLL}"
)
CODE = f"padding:1px 4px;border-radius:4px;font-size:.93em;background-color:rgba({GREY},.14)"
CARD = (
    f"margin:2px 0;padding:8px 14px;border:{LINE};border-radius:10px;"
    "line-height:1.55;overflow-wrap:anywhere"
)


def literal(text: str) -> str:
    """For use inside <pre> and <code>, where MathJax does not look."""
    return escape(printable(text), quote=False)


def prose(text: str) -> str:
    return untypeset(literal(text))


def untypeset(escaped: str) -> str:
    """MathJax cannot match a delimiter across tags, so `$5 to $9` stays as it is."""
    return escaped.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def _attributes(values: dict[str, str]) -> str:
    """Those that are not empty. The values are ours, and need no escaping."""
    return "".join(f' {name}="{value}"' for name, value in values.items() if value)


def div(inner: str, style: str = "", name: str = "") -> str:
    return f"<div{_attributes({'class': name, 'style': style})}>{inner}</div>"


def quiet(text: str) -> str:
    return f'<span style="{QUIET}">{prose(text)}</span>'


def code(text: str) -> str:
    return f'<code style="{CODE}">{literal(text)}</code>'


def pre(text: str, limit: int | None = None) -> str:
    # Browsers drop one newline after <pre>.
    return f'<pre style="{PRE}">\n{literal(shorten(text, limit) if limit else text)}</pre>'


def pretty(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def indented(text: str) -> str:
    """A short JSON object is easier to read with one field a line."""
    fields = as_object(text) if len(text) < 2000 else {}
    return pretty(fields) if fields else text


def pill(text: str, colour: str = GREY) -> str:
    return (
        f'<span style="padding:1px 8px;border-radius:9px;font-size:.85em;white-space:nowrap;'
        f'background-color:rgba({colour},.2)">{prose(text)}</span>'
    )


def notice(text: str, colour: str = AMBER) -> str:
    style = f"margin:4px 0;padding:3px 10px;border-radius:6px;background-color:rgba({colour},.13)"
    return div(prose(text), style, "kimi-note")


def fold(summary: str, body: str, name: str = "", is_open: bool = False, group: str = "") -> str:
    attributes = _attributes({"class": name, "name": group}) + (" open" if is_open else "")
    return (
        f'<details{attributes} style="margin:3px 0">'
        f'<summary style="cursor:pointer;display:list-item">{summary}</summary>'
        f"{div(body, 'margin:2px 0 6px 14px') if body else ''}</details>"
    )


def table(rows: list[list[str]]) -> str:
    """Cells are HTML already. The first row is the header."""
    cell = (
        '<{0} style="padding:3px 10px;text-align:{1};max-width:none;white-space:nowrap">{2}</{0}>'
    )
    body = "".join(
        "<tr>"
        + "".join(
            cell.format("td" if index else "th", "right" if column else "left", text)
            for column, text in enumerate(row)
        )
        + "</tr>"
        for index, row in enumerate(rows)
    )
    return div(f'<table style="margin:4px 0;table-layout:auto">{body}</table>', SCROLL)
