"""The XML parts of a Word file, and the links between them."""

import io
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from docx.opc.oxml import parse_xml
from docx.opc.packuri import PACKAGE_URI, PackURI
from docx.opc.phys_pkg import PhysPkgReader
from docx.oxml.ns import nsmap

from ...catalogue import tr
from ...core.errors import KimiError
from .. import office

UNPACKED_LIMIT_MB = 100
XML_LIMIT_MB = 30

Element = Any  # lxml's.
W, M, R = (f"{{{nsmap[prefix]}}}" for prefix in "wmr")
OFF = ("0", "false", "off")
_STRICT = re.compile(rb'"http://purl\.oclc\.org/ooxml/(\w+)/')  # The same XML, by other names.


def name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def child(element: Element, *path: str) -> Element:
    """The first at this path of WordprocessingML names, or None."""
    for step in path:
        element = None if element is None else next(element.iterchildren(W + step), None)
    return element


def value(element: Element, *path: str) -> str:
    found = child(element, *path)
    return "" if found is None else str(found.get(W + "val", ""))


def is_on(element: Element, *path: str) -> bool:
    found = child(element, *path)
    return found is not None and value(found) not in OFF


class Part:
    """Read when needed. `docx.Document` loads every part, and fails on one link to nowhere."""

    def __init__(self, path: Path, archive: Any, uri: PackURI) -> None:
        self._path, self._archive, self._uri = path, archive, uri

    @classmethod
    def main(cls, path: Path) -> "Part":
        data = io.BytesIO(office.read_archive(path, UNPACKED_LIMIT_MB))
        archive = PhysPkgReader(data)  # type: ignore[no-untyped-call]
        return cls(path, archive, PACKAGE_URI).related("officeDocument")[0]

    @cached_property
    def root(self) -> Element:
        return self._parsed(self._archive.blob_for(self._uri))

    @cached_property
    def _links(self) -> dict[str, Element]:
        xml = self._archive.rels_xml_for(self._uri)
        return {link.rId: link for link in self._parsed(xml).Relationship_lst} if xml else {}

    def target(self, link_id: str) -> str:
        return str(self._links[link_id].target_ref) if link_id in self._links else ""

    def linked(self, link_id: str) -> "Part":
        uri = PackURI.from_rel_ref(self._uri.baseURI, self.target(link_id))
        return Part(self._path, self._archive, uri)

    def related(self, kind: str) -> list["Part"]:
        ids = [key for key, link in self._links.items() if link.reltype.endswith(f"/{kind}")]
        return list(map(self.linked, ids))

    def _parsed(self, xml: Any) -> Element:
        if len(xml) > XML_LIMIT_MB * 1_000_000:
            raise KimiError(
                tr(
                    "{path} has over {limit} MB of text and formatting. "
                    "Save a part of it as a new file.",
                    path=self._path,
                    limit=XML_LIMIT_MB,
                )
            )
        xml = _STRICT.sub(rb'"http://schemas.openxmlformats.org/\1/2006/', xml)
        return parse_xml(xml)
