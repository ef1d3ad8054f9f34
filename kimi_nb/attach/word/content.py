"""The text of one part of a Word file, with its tracked changes accepted."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from .equations import latex
from .numbering import Numbering
from .package import OFF, Element, Part, R, W, child, is_on, name, value
from .styles import Styles
from .symbols import FONTS, in_font, symbol
from .tables import table_text

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSHOWN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "sectPr", "tcPr"}
_NOTE_PREFIXES = {"footnote": "", "endnote": "endnote ", "comment": "comment "}
_GRAPHICS = {"chart": "chart", "relIds": "diagram", "OLEObject": "embedded object"}
_GRAPHICS |= {"pic": "picture", "imagedata": "picture"}
_MARKUP = {"superscript": "sup", "subscript": "sub"}
_JOINS = re.compile(r"</(su[bp]|s)><\1>|(?<=\[Hidden text, left out\.])\[Hidden text, left out\.]")
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"?([^"\\\s][^"]*)"?(?:\s+\\l\s+"([^"]*)")?')


@dataclass
class Shared:
    """What the parts of one file have in common, and what reading them has found."""

    styles: Styles
    numbering: Numbering
    notes: dict[str, dict[str, str]] = field(default_factory=dict)  # Marks, by kind and id.
    left_out: Counter[str] = field(default_factory=Counter)


@dataclass
class _Field:
    code: str = ""
    shows_result: bool = False


class Reader:
    def __init__(self, part: Part, shared: Shared) -> None:
        self._part, self._shared = part, shared
        self._fields: list[_Field] = []  # They nest, and can span paragraphs.

    def blocks(self, parent: Element, between: str = "\n\n") -> str:
        texts, carried = [], ""
        for block in _blocks(parent):
            if block.tag != W + "p":
                texts += [carried, self._text(block)]
                carried = ""
                continue
            mark = child(block, "pPr", "rPr")
            if child(mark, "del") is not None or child(mark, "moveFrom") is not None:
                carried += self._inside(block)  # It joins the next one.
            else:
                texts.append(self._paragraph(block, carried))
                carried = ""
        return between.join(filter(None, [*texts, carried]))

    def _paragraph(self, paragraph: Element, carried: str) -> str:
        depth, marker = self._shared.numbering.next(paragraph)
        text = _JOINS.sub("", carried + self._inside(paragraph)).rstrip()
        level = self._shared.styles.heading_level(paragraph)
        line = f"{marker} {text}".rstrip() if marker else text
        return line and ("#" * level + " " if level else "  " * depth) + line

    def _inside(self, element: Element) -> str:
        return "".join(map(self._text, element))

    def _text(self, element: Element) -> str:
        """What is not known here is looked into, so that no wrapper hides its text."""
        match kind := name(element):
            case "t":
                is_code = self._fields and not all(each.shows_result for each in self._fields)
                return "" if is_code else element.text or ""
            case "r":
                return self._run(element)
            case _ if kind in _UNSHOWN:
                return ""
            case _ if kind in _SIGNS:
                return _SIGNS[kind]
            case "tbl":
                return table_text(element, lambda cell: self.blocks(cell, "\n"))
            case "hyperlink":
                address = self._part.target(element.get(R + "id"))
                return _link(self._inside(element), address, element.get(W + "anchor"))
            case "fldSimple":
                found = _LINK_FIELD.match(element.get(W + "instr", ""))
                return _link(self._inside(element), *(found.groups() if found else ("", "")))
            case "fldChar":
                return self._field_edge(element)
            case "instrText" if self._fields:
                self._fields[-1].code += element.text or ""
            case "footnoteReference" | "endnoteReference" | "commentReference":
                return self._note(kind.removesuffix("Reference"), element.get(W + "id"))
            case "oMath":
                return f"${latex(element)}$"
            case "oMathPara":
                return "\n".join(filter(None, map(self._text, element)))
            case "sym":
                return symbol(element.get(W + "font", ""), int(element.get(W + "char"), 16))
            case "ruby":
                base, reading = (self._inside(child(element, tag)) for tag in ("rubyBase", "rt"))
                return f"{base}({reading})"
            case "sdt" if is_on(element, "sdtPr", "showingPlcHdr"):
                return f"[Not filled in: {self._inside(element)}]"
            case "AlternateContent":  # The same thing, for newer and older programs.
                return next(filter(None, map(self._inside, element)), "")
            case "drawing" | "pict" | "object":
                return self._drawing(element)
            case "altChunk" | "subDoc":
                return self._leave_out("embedded document")
        return self._inside(element)

    def _run(self, run: Element) -> str:
        """Only formatting that changes the meaning is kept: 10² is not 102."""
        text = "".join(map(self._text, run))
        if not text.strip() or text.startswith("[^"):
            return text
        looks = self._shared.styles.of_run(run)
        if looks.get(W + "vanish", "0") not in OFF:
            return "[Hidden text, left out.]"
        if looks.get(W + "rFonts") in FONTS and child(run, "t") is not None:
            text = in_font(looks[W + "rFonts"], text)
        lift = looks.get(W + "position", "")  # In half points. LibreOffice raises exponents so.
        is_raised = lift.isdigit() and int(lift) >= 6
        if tag := "sup" if is_raised else _MARKUP.get(looks.get(W + "vertAlign", "")):
            text = f"<{tag}>{text}</{tag}>"
        if looks.get(W + "strike", "0") not in OFF or looks.get(W + "dstrike", "0") not in OFF:
            text = f"<s>{text}</s>"
        return text

    def _field_edge(self, edge: Element) -> str:
        kind = edge.get(W + "fldCharType")
        if kind == "begin":
            self._fields.append(_Field())
            return _form_value(child(edge, "ffData"))
        if not self._fields:
            return ""
        current = self._fields.pop() if kind == "end" else self._fields[-1]
        found = _LINK_FIELD.match(current.code)
        if kind == "separate":
            current.shows_result = True
            return "[" if found else ""
        if not current.shows_result and current.code.lstrip().upper().startswith("EQ "):
            return f"[Equation field: {current.code.strip()}]"
        return f"]({_address(*found.groups())})" if found and current.shows_result else ""

    def _note(self, kind: str, note_id: str) -> str:
        marks = self._shared.notes.setdefault(kind, {})
        return marks.setdefault(note_id, f"[^{_NOTE_PREFIXES[kind]}{len(marks) + 1}]")

    def _drawing(self, drawing: Element) -> str:
        texts, kinds, description = [], [], ""
        for each in _shapes(drawing):
            if (kind := name(each)) == "txbxContent":
                words = self.blocks(each, "\n")
                texts += [f"[Text box: {words}]"] if words else []
            elif kind == "textpath" and each.get("string"):  # WordArt, or a watermark.
                texts.append(f"[Text box: {each.get('string')}]")
            elif kind == "docPr":
                description = each.get("descr") or each.get("title") or ""
            elif kind == "OLEObject":  # Its picture only stands in for it.
                kinds, description = [_GRAPHICS[kind]], each.get("ProgID", "")
            elif kind in _GRAPHICS:
                kinds.append(_GRAPHICS[kind])
        kinds = kinds or ([] if texts else ["drawing"])
        return "".join([*(self._leave_out(kind, description) for kind in kinds), *texts])

    def _leave_out(self, kind: str, description: str = "") -> str:
        self._shared.left_out[kind] += 1
        return f"[{kind.capitalize()}, left out{f': {description}' if description else '.'}]"


def _blocks(parent: Element) -> Iterator[Element]:
    """Paragraphs, tables and the like, also from within content controls."""
    for each in parent:
        if is_on(each, "sdtPr", "showingPlcHdr"):
            yield each
        elif name(each) in ("sdt", "sdtContent", "customXml", "ins", "moveTo"):
            yield from _blocks(each)
        elif name(each) not in _UNSHOWN and (len(each) or name(each) in ("p", "altChunk")):
            yield each


def _shapes(parent: Element) -> Iterator[Element]:
    """All that a drawing holds, short of what is in its text boxes."""
    for each in parent:
        yield each
        if name(each) != "txbxContent":
            yield from _shapes(each)


def _address(target: str, anchor: str | None) -> str:
    return f"{target}#{anchor}" if anchor else target


def _link(text: str, target: str, anchor: str | None) -> str:
    """One within the document, as in a table of contents, is only its text."""
    address = _address(target, anchor)
    return f"[{text}]({address})" if text and target and text != address else text


def _form_value(form: Element) -> str:
    """Word's older tick boxes and menus keep their state outside the text."""
    if (box := child(form, "checkBox")) is not None:
        state = "default" if child(box, "checked") is None else "checked"
        return "☒" if is_on(box, state) else "☐"
    entries = [] if (menu := child(form, "ddList")) is None else menu.findall(W + "listEntry")
    return (
        value(entries[int(value(menu, "result") or value(menu, "default") or 0)]) if entries else ""
    )
