"""The outlines and merged cells of an ods file, which calamine does not report."""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any
from xml.etree import ElementTree

from sqltopn.formats.containers.archive import Archive
from sqltopn.formats.containers.sheet_xml import Outline, column_letters, whole_rows

# The first and last cell, each as its row and column from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MERGED_DOWN = re.compile(rb'number-rows-spanned="(?!1")')
_SHEET = re.compile(rb'<table:table\s[^>]*?table:name="([^"]*)"')
_ROW = re.compile(rb"<table:table-row\b(?![\w-])")
_REPEATS = re.compile(rb'number-columns-repeated="(\d{1,18})"')
_ROW_REPEATS = re.compile(rb'[^>]*number-rows-repeated="(\d{1,18})"')
_FILLED = b"office:value-type="
# An empty text as a result has no value either, but it has a paragraph.
_NO_RESULT = re.compile(
    rb"<table:table-cell\s(?=[^>]*table:formula=)(?![^>]*office:value-type=)[^>]*+(?:(?<=/)>|></)"
)


def outlines_in(archive: Archive) -> dict[str, Outline]:
    """By sheet. Most end in a million empty rows, which do not count."""
    outlines: dict[str, Outline] = {}
    name, above = "", 0
    for block in whole_rows(archive.chunks_of("content.xml")):
        for at, piece in enumerate(_SHEET.split(block)):
            if at % 2:
                name, above = unescape(piece.decode(errors="replace")), 0
                continue
            height, width, filled, uncomputed = outlines.get(name, Outline())
            for row in _ROW.split(piece)[1:]:
                if not uncomputed and b"formula=" in row and (cell := _NO_RESULT.search(row)):
                    uncomputed = f"{column_letters(_width(row[: cell.start()]) + 1)}{above + 1}"
                above += int(repeats[1]) if (repeats := _ROW_REPEATS.match(row)) else 1
                if (last := row.rfind(_FILLED)) >= 0:
                    height, width = above, max(width, _width(row[: row.find(b">", last)]))
                    filled += row.count(_FILLED)
            outlines[name] = Outline(height, width, filled, uncomputed)
    return outlines


def _width(cells: bytes) -> int:
    tags = cells.count(b"<table:table-cell") + cells.count(b"<table:covered-table-cell")
    return tags + sum(int(repeats) - 1 for repeats in _REPEATS.findall(cells))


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
