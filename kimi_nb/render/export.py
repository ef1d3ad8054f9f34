"""A conversation as one self-contained HTML or Markdown file."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from ..catalogue import ENGLISH, tr
from ..core.errors import KimiError
from ..core.messages import text_of
from ..core.text import digest, fenced
from ..core.turn import Turn
from ..system import files
from ..system.keeping import Contents, write_keeping
from ..system.keys import redact
from ..system.secrets import printable
from . import card, html, labels
from .inert import is_inert

_MARK = "<!-- A kimi_nb transcript -->"
# The last line says what the transcript held when it was written.
_SEAL = re.compile(r"(?s)(.*\n)<!-- kimi_nb (\w+) ([^\n]*) -->\s*")
_PAGE = f"""<!doctype html>{_MARK}
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>Kimi conversation</title>
<style>:root{{color-scheme:light dark}} td,th{{padding:3px 8px;border-bottom:{html.LINE}}}
body{{max-width:52em;margin:2em auto;padding:0 1em;font:15px system-ui,sans-serif}}</style>
</head><body>
"""


def export(turns: Sequence[Turn], system: str, path: files.StrPath) -> Path | None:
    """Returns where the file's earlier contents were kept, if they had to be."""
    located = files.locate(path)
    writer = {".html": _as_html, ".htm": _as_html, ".md": _as_markdown}.get(located.suffix.lower())
    if writer is None:
        raise KimiError(
            tr("Cannot tell the format of {name}. End the name in .html or .md.", name=located.name)
        )
    text, contents = redact(writer(turns, system)), Contents()
    contents.add_system(system)
    for turn in turns:
        said = [message for round in turn.rounds for message in round.messages()]
        contents.add_turn(turn.opening, said, turn.origin)
    listing = json.dumps([sorted(contents.texts), contents.questions], separators=(",", ":"))
    sealed = f"{text}\n<!-- kimi_nb {digest(text + listing)} {listing} -->\n"
    return write_keeping(located, sealed, _contents, tr("a transcript"))


def _contents(data: bytes) -> Contents | None:
    if _MARK.encode() not in data:
        return None
    seal = _SEAL.fullmatch(data.decode("utf-8-sig", "replace").replace("\r\n", "\n"))
    if not seal or digest(seal[1][:-1] + seal[3]) != seal[2]:
        return Contents(is_edited=True)
    texts, questions = json.loads(seal[3])
    return Contents(set(texts), questions)


def _said(turn: Turn) -> str:
    return "\n\n".join([*map(text_of, turn.opening[:-1]), turn.prompt])


def _as_html(turns: Sequence[Turn], system: str) -> str:
    bubble = (
        "margin:1.4em 0 .5em;padding:8px 14px;border-radius:10px;white-space:pre-wrap;"
        f"overflow-wrap:anywhere;background-color:rgba({html.BLUE},.13)"
    )
    parts = [html.fold(html.quiet("System prompt"), html.pre(system))] if system else []
    parts += [html.div(html.prose(_said(turn)), bubble) + card.card_html(turn) for turn in turns]
    return _PAGE + "\n".join(parts) + "\n</body></html>\n"


def _as_markdown(turns: Sequence[Turn], system: str) -> str:
    """Only an answer is left as Markdown, and only if nothing in it can act."""
    parts = [_MARK, "# Kimi conversation"]
    if system:
        parts += ["**System prompt**", fenced(system)]
    for number, turn in enumerate(turns, 1):
        parts += [f"## Turn {number}", "**You**", fenced(_said(turn))]
        if turn.attached:
            parts += [
                "**Attached**",
                fenced(text_of({"content": turn.opening[-1]["content"][:-1]})),
            ]
        for round in turn.rounds:
            if round.reasoning:
                parts += ["**Reasoning**", fenced(round.reasoning)]
            if text := printable(text_of(round.message)):
                parts += ["**Kimi**", text if is_inert(text) else fenced(text)]
            for call in round.calls:
                parts += [f"**Call** ({labels.status(call, ENGLISH)[0]})"]
                code = turn.code_in(call)
                asked = f"{call.name}({call.arguments_to_run})"
                parts += [fenced(asked) if code is None else fenced(code, "python")]
                if call.reply:
                    parts += ["**Result**", fenced(call.result)]
        parts.append(
            fenced(" · ".join([*labels.sources(turn, ENGLISH), labels.footer(turn, ENGLISH)]))
        )
    return printable("\n\n".join(parts)) + "\n"
