"""What a paragraph or a run takes from its style."""

from .package import Element, Part, W, child, value


class Styles:
    def __init__(self, main: Part) -> None:
        self._styles = {
            style.get(W + "styleId"): style
            for part in main.related("styles")
            for style in part.root.iterchildren(W + "style")
        }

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
        """Each property's value, by its tag. That of the fonts is the one for ASCII."""
        if (own := child(run, "rPr")) is None:
            return {}
        inherited = [child(style, "rPr") for style in self.lineage(value(own, "rStyle"))]
        return {
            each.tag: each.get(W + "val") or each.get(W + "ascii", "true")
            for properties in [*reversed(inherited), own]
            if properties is not None
            for each in properties
        }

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
