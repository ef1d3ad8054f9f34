"""What a paragraph or a run takes from its style."""

from functools import cache

from .package import OFF, Element, Part, W, child, value

_TOGGLES = (W + "strike", W + "vanish")  # Set by both kinds of style, they cancel out.


class Styles:
    def __init__(self, main: Part) -> None:
        self._styles = {
            style.get(W + "styleId"): style
            for part in main.related("styles")
            for style in part.root.iterchildren(W + "style")
        }
        self._of_style = cache(self._inherited)

    def lineage(self, style_id: str) -> list[Element]:
        """The style, and those that it is based on."""
        found = []
        while (style := self._styles.get(style_id)) is not None and style not in found:
            found.append(style)
            style_id = value(style, "basedOn")
        return found

    def of_paragraph(self, paragraph: Element, *path: str) -> str:
        owners = [paragraph, *self.lineage(value(paragraph, "pPr", "pStyle"))]
        return next(filter(None, (value(owner, "pPr", *path) for owner in owners)), "")

    def of_run(self, run: Element) -> dict[str, str]:
        """Each property's value, by its tag: the run's own, or else that of its styles."""
        own, paragraph = child(run, "rPr"), next(run.iterancestors(W + "p"), None)
        inherited = self._of_style(value(paragraph, "pPr", "pStyle"), value(own, "rStyle"))
        return inherited | _looks([own])

    def _inherited(self, *style_ids: str) -> dict[str, str]:
        of_paragraph, of_run = (
            _looks([child(style, "rPr") for style in reversed(self.lineage(style_id))])
            for style_id in style_ids
        )
        of_paragraph.pop(W + "position", None)  # A whole line that is lifted is no exponent.
        for tag in _TOGGLES:
            is_same = (of_paragraph.get(tag, "0") in OFF) == (of_run.get(tag, "0") in OFF)
            of_run[tag] = "0" if is_same else "1"
        return of_paragraph | of_run

    def heading_level(self, paragraph: Element) -> int:
        """0 for body text."""
        if outline := self.of_paragraph(paragraph, "outlineLvl"):
            return (int(outline) + 1) % 10
        for style in self.lineage(value(paragraph, "pPr", "pStyle"))[:1]:
            kind, _, level = value(style, "name").lower().partition(" ")
            if kind == "heading" and level.isdigit():
                return int(level)
            if kind == "title" and not level:
                return 1
        return 0


def _looks(layers: list[Element]) -> dict[str, str]:
    """Later layers win. The value of the fonts is the one for ASCII."""
    return {
        each.tag: each.get(W + "val") or each.get(W + "ascii", "true")
        for properties in layers
        if properties is not None
        for each in properties
    }
