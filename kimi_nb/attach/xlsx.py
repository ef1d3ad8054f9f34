"""The sheets of an .xlsx file, with each cell's stored value and its format.

openpyxl gives a formula or its saved result but not both, trusts the `dimension` tag when it
streams, and fails on styles that Excel accepts. So ElementTree walks the parts.
"""

import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from math import isfinite
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_ISO8601, to_excel

from .number_formats import NumberFormat
from .rows import Cell, Row, letters, shown

MAX_CELLS = 10_000_000  # With the empty ones to the left of a value.
_TRUE = ("1", "true")
_ESCAPE = re.compile("_x(00[0-9A-Fa-f]{2})_")
_LIFTS = {"superscript": "sup", "subscript": "sub"}
# Built-in formats that depend on the reader's computer. Those for East Asia are as in China.
_LOCAL_FORMATS = {
    (14, 30): "yyyy-mm-dd",
    (22,): "yyyy-mm-dd h:mm",
    (5, 6, 41, 42): "#,##0",
    (7, 8, 43, 44): "#,##0.00",
    (27, 36, 50, 52): 'yyyy"年"m"月"',
    (28, 29, 51, 53, 54, 58): 'm"月"d"日"',
    (31,): 'yyyy"年"m"月"d"日"',
    (32,): 'h"时"mm"分"',
    (33,): 'h"时"mm"分"ss"秒"',
    (34, 55): '上午/下午h"时"mm"分"',
    (35, 56): '上午/下午h"时"mm"分"ss"秒"',
    (47,): "mm:ss.0",
    (57,): 'yyyy"年"m"月"',
}


_Runs = list[tuple[str, list[str] | None]]  # Each with its tags, or None if it has the cell's font.


class TooManyCells(Exception):
    pass


@dataclass
class Sheet:
    name: str
    kind: str  # Such as worksheet or chartsheet.
    is_hidden: bool
    rows: list[Row] = field(default_factory=list)
    merged: list[str] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[str] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)
    formats: dict[NumberFormat, set[int]] = field(default_factory=lambda: defaultdict(set))
    uncalculated: int = 0
    has_drawings: bool = False


class Workbook:
    def __init__(self, data: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(data))
        self._names = {name.lower().replace("\\", "/"): name for name in self._archive.namelist()}
        (main,) = (path for kind, path in self._links("").values() if kind == "officeDocument")
        self._root, self._parts = fromstring(self._read(main)), self._links(main)
        if not self._root.tag.endswith("}workbook"):
            raise ValueError(self._root.tag)
        self._ns = self._root.tag.removesuffix("workbook")  # Strict files have another.
        self.from_1904 = self._is_set("workbookPr", "date1904")
        # Libraries that cannot calculate save a 0, and ask Excel to put it right.
        self._zero_is_doubtful = self._is_set("calcPr", "fullCalcOnLoad")
        by_kind = dict(self._parts.values())
        self._strings = list(self._shared_strings(by_kind.get("sharedStrings")))
        styles = fromstring(self._read(by_kind["styles"])) if "styles" in by_kind else Element("")
        self._formats, self._tags = self._number_formats(styles), _tags_by_style(styles)
        self._room = MAX_CELLS

    def sheets(self) -> Iterator[Sheet]:
        for entry in self._root.iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in entry.items() if key.endswith("}id")), "")
            kind, path = self._parts[link] if link else ("macro module", "")
            sheet = Sheet(entry.attrib["name"], kind, entry.get("state", "visible") != "visible")
            if kind == "worksheet":
                self._fill(sheet, path)
            yield sheet

    def _read(self, path: str) -> bytes:
        return self._archive.read(self._names[path.lower()])

    def _links(self, path: str) -> dict[str, tuple[str, str]]:
        """The kind and the path of each part that this one refers to, by id."""
        folder, name = posixpath.split(path)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        links = {}
        for link in fromstring(self._read(listing)) if listing.lower() in self._names else ():
            target = posixpath.join("/", folder, unquote(link.attrib["Target"]).replace("\\", "/"))
            kind = posixpath.basename(link.attrib["Type"])
            links[link.attrib["Id"]] = kind, posixpath.normpath(target).lstrip("/")
        return links

    def _is_set(self, tag: str, option: str) -> bool:
        return any(each.get(option) in _TRUE for each in self._root.iterfind(self._ns + tag))

    def _shared_strings(self, path: str | None) -> Iterator[str | _Runs]:
        if path and path.lower() in self._names:
            item = self._ns + "si"
            for _, element in iterparse(io.BytesIO(self._read(path))):
                if element.tag == item:
                    yield self._text(element)
                    element.clear()

    def _text(self, element: Element) -> str | _Runs:
        """Plain or in runs, but without the phonetic guide."""
        tag = self._ns + "t"
        text = _unescaped(element.findtext(tag) or "")
        if text and len(element) == 1:
            return text
        runs: _Runs = [(text, None)]
        for run in element.findall(self._ns + "r"):
            font = run.find(self._ns + "rPr")
            runs.append((_unescaped(run.findtext(tag, "")), None if font is None else _tags(font)))
        return runs

    def _number_formats(self, styles: Element) -> dict[str | None, NumberFormat]:
        """By a cell's `s` attribute."""
        codes = BUILTIN_FORMATS | {n: code for ids, code in _LOCAL_FORMATS.items() for n in ids}
        for each in styles.iterfind("{*}numFmts/{*}numFmt"):
            codes[int(each.attrib["numFmtId"])] = each.get("formatCode") or "General"
        ids = [int(xf.get("numFmtId", 0)) for xf in styles.iterfind("{*}cellXfs/{*}xf")] or [0]
        compiled = cache(lambda code: NumberFormat(code, self.from_1904))
        formats = [compiled(codes.get(n, f"[built-in {n}]")) for n in ids]
        return {None: formats[0]} | {str(n): each for n, each in enumerate(formats)}

    def _fill(self, sheet: Sheet, path: str) -> None:
        row_tag, number = self._ns + "row", 0
        rows: dict[int, list[Cell]] = {}
        shared: dict[str | None, tuple[str, str]] = {}
        for _, element in (parser := iterparse(io.BytesIO(self._read(path)))):
            if element.tag == row_tag:
                number = int(float(element.get("r") or number + 1))
                if cells := self._cells(element, number, rows.get(number, []), sheet, shared):
                    rows[number] = cells
                    if element.get("hidden") in _TRUE:
                        sheet.hidden_rows.append(number)
                element.clear()
        sheet.rows = sorted(rows.items())
        root = parser.root  # type: ignore[attr-defined]
        sheet.merged = [each.attrib["ref"] for each in root.iter(self._ns + "mergeCell")]
        for each in root.iterfind("{*}cols/{*}col"):
            if each.get("hidden") in _TRUE:
                ends = (letters(int(each.attrib[end]) - 1) for end in ("min", "max"))
                sheet.hidden_columns.append(":".join(dict.fromkeys(ends)))
        for kind, part in self._links(path).values():
            if kind == "drawing" and part.lower() in self._names:
                sheet.has_drawings |= len(fromstring(self._read(part))) > 0
            elif kind == "comments":
                for each in fromstring(self._read(part)).iterfind("{*}commentList/{*}comment"):
                    sheet.comments[each.attrib["ref"]] = _marked(self._text(each[0]), [])

    def _cells(
        self,
        row: Element,
        number: int,
        cells: list[Cell],
        sheet: Sheet,
        shared: dict[str | None, tuple[str, str]],
    ) -> list[Cell]:
        value_tag, formula_tag, column = self._ns + "v", self._ns + "f", -1
        for element in row:
            place = element.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            if not len(element):  # It has only a style.
                continue
            kind, saved = element.get("t", "n"), element.findtext(value_tag)
            formula = element.find(formula_tag)
            cell: Cell = ""
            if formula is not None:
                cell = self._without_result(formula, kind, saved, (column, number), shared)
                sheet.uncalculated += bool(cell)
            if not cell:
                value, tags = self._value(element, kind, saved), self._tags.get(element.get("s"))
                cell = _marked(value, tags or []) if tags or isinstance(value, list) else value
            if not cell:
                continue
            if type(cell) is tuple:
                sheet.formats[cell[1]].add(column)
            if column == len(cells):
                cells.append(cell)
            else:
                cells += [""] * (column + 1 - len(cells))
                cells[column] = cell
        self._room -= len(cells)
        if self._room < 0:
            raise TooManyCells
        return cells

    def _value(self, element: Element, kind: str, saved: str | None) -> Cell | _Runs:
        if not saved:
            inline = element.find(self._ns + "is")
            return "" if inline is None else self._text(inline)
        if kind == "n":
            form = self._formats.get(element.get("s")) or self._formats[None]
            return (number, form) if isfinite(number := float(saved)) else saved
        if kind == "s":
            return self._strings[int(saved)]
        if kind == "b":
            return "TRUE" if saved in _TRUE else "FALSE"
        if kind == "d":
            return self._from_iso(saved, self._formats.get(element.get("s")))
        return _unescaped(saved)  # An error, or a formula's text.

    def _from_iso(self, text: str, form: NumberFormat | None) -> Cell:

        if not form or form.kind == "number":
            return text
        epoch = MAC_EPOCH if self.from_1904 else WINDOWS_EPOCH
        return to_excel(from_ISO8601(text), epoch), form  # type: ignore[no-untyped-call]

    def _without_result(
        self,
        formula: Element,
        kind: str,
        saved: str | None,
        at: tuple[int, int],
        shared: dict[str | None, tuple[str, str]],
    ) -> str:
        """What stands for a formula whose result was not saved. Empty if it was."""
        code = f"={formula.text or ''}"
        if formula.text and formula.get("t") == "shared":
            shared[formula.get("si")] = code, f"{letters(at[0])}{at[1]}"
        is_doubtful = saved == "0" and kind == "n" and self._zero_is_doubtful
        is_text = kind == "inlineStr" or (kind == "str" and saved is not None)  # It may be empty.
        if (saved or is_text) and not is_doubtful:
            return ""
        if not formula.text and formula.get("si") in shared:
            first, origin = shared[formula.get("si")]
            code = f"as in {origin}"
            with suppress(TokenizerError, TranslatorError):
                code = Translator(first, origin).translate_formula(f"{letters(at[0])}{at[1]}")
        if formula.get("t") == "array" and ":" in formula.get("ref", ""):
            code += f", for all of {formula.get('ref')}"
        return f"[{'saved as 0, perhaps ' * is_doubtful}not calculated: {code}]"


def _tags(font: Element) -> list[str]:
    """For the looks that change what a text means, as in a Word file."""
    looks = {each.tag.rpartition("}")[2]: each.get("val", "1") for each in font}
    tags = [_LIFTS.get(looks.get("vertAlign", ""), ""), "s" * (looks.get("strike") in _TRUE)]
    return list(filter(None, tags))


def _tags_by_style(styles: Element) -> dict[str | None, list[str]]:
    fonts = {str(n): _tags(font) for n, font in enumerate(styles.iterfind("{*}fonts/{*}font"))}
    used = (xf.get("fontId", "") for xf in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(n): fonts.get(font, []) for n, font in enumerate(used)}


def _marked(value: Cell | _Runs, of_cell: list[str]) -> str:
    pieces = []
    for text, tags in value if isinstance(value, list) else [(shown(value), None)]:
        for tag in of_cell if tags is None else tags:
            text = text and f"<{tag}>{text}</{tag}>"
        pieces.append(text)
    return "".join(pieces).replace("</s><s>", "")


@cache
def _column(name: str) -> int:

    return column_index_from_string(name) - 1


def _unescaped(text: str) -> str:
    """Controls are saved as _x000D_ and the like."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
