"""The merged cells of an ods file, which calamine does not report."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from sqltopn.input.containers.archive import Archive

# The first and last cell, each as its row and column from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MERGED_DOWN = re.compile(rb'number-rows-spanned="(?!1")')


def merges_in(archive: Archive, sheet: str) -> Iterator[Merge]:
    """Parsing is slow, so it is done only if some cell spans rows."""
    earlier = b""
    for chunk in archive.chunks_of("content.xml"):
        if _MERGED_DOWN.search(earlier[-64:] + chunk):
            return _parsed(archive, sheet)
        earlier = chunk
    return iter(())


def _parsed(archive: Archive, sheet: str) -> Iterator[Merge]:
    def number(element: ElementTree.Element, name: str) -> int:
        return int(element.get(f"{_TABLE}number-{name}", 1))

    parser: Any = ElementTree.XMLPullParser(["end"])
    row = 0
    merges: list[Merge] = []
    for chunk in archive.chunks_of("content.xml"):
        parser.feed(chunk)
        for _, element in parser.read_events():
            if element.tag == f"{_TABLE}table-row":
                column = 0
                for cell in element:
                    if (height := number(cell, "rows-spanned")) > 1:
                        merges.append(((row, column), (row + height - 1, column)))
                    column += number(cell, "columns-repeated")
                row += number(element, "rows-repeated")
                element.clear()
            elif element.tag == f"{_TABLE}table":
                yield from merges if element.get(f"{_TABLE}name") == sheet else ()
                merges, row = [], 0
