"""The outline of a sheet in an xlsx file."""

import re
from collections.abc import Iterator
from functools import reduce
from xml.etree import ElementTree

import stringzilla

from sqltopn.formats.containers.archive import Archive
from sqltopn.formats.containers.sheet_xml import Outline, whole_rows

_PREFIX = re.compile(rb"<((?:[\w.-]+:)?)worksheet\b")
_ROW_NUMBER = re.compile(rb"""[^>]*\sr=["'](\d{1,9})""")
_BEYOND_Z = re.compile(rb"""r=["']([A-Z][A-Z][A-Z]?)\d""")
# In each, % stands for the prefix of the tags.
_FILLED_CELL = rb"""<%c\s(?:[^>]*?\s)??r=["']([A-Z]{1,3})(\d{1,9})[^>]*+(?<!/)>(?!</%c>)"""
_FORMULA_CELL = (
    rb"<%c\b([^>]*+)(?<!/)>\s*+<%f\b[^>]*+(?:(?<=/)>|>[^<]*+</%f>)"
    rb"\s*+(<%(?:v|is)\b[^>]*+>)?\s*+([^<]*+)"
)
_PLACE = re.compile(rb"""\br=["']([A-Z]+)(\d+)""")
_IS_TEXT = re.compile(rb"""\bt=["']str["']""")
_PLACEHOLDERS = (b"", b"0")


class Xlsx:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._book = self._elements("xl/workbook.xml")

    def outline(self, sheet: str) -> Outline:
        """Finding each filled cell is slow, so it is done only if a rough outline is too sparse."""
        height, width, filled = 0, _column_number(b"Z"), 0
        formulas = _Formulas(self._was_calculated)
        for prefix, block in self._blocks(sheet):
            last_row = _ROW_NUMBER.match(block, max(block.rfind(b"<%brow " % prefix), 0))
            height = max(height, int(last_row[1]) if last_row else 0)
            width = max([width, *map(_column_number, set(_BEYOND_Z.findall(block)))])
            filled += stringzilla.count(block, b"</%bc>" % prefix)
            if stringzilla.contains(block, b"<%bf" % prefix):
                formulas.add(re.findall(_FORMULA_CELL.replace(b"%", prefix), block))
        rough = Outline(height, width, filled)
        outline = self._of_filled_cells(sheet) if rough.is_too_sparse else rough
        return outline._replace(uncomputed=next(formulas.uncomputed(), None))

    def _of_filled_cells(self, sheet: str) -> Outline:
        height = width = filled = 0
        for prefix, block in self._blocks(sheet):
            if places := re.findall(_FILLED_CELL.replace(b"%", prefix), block):
                columns, rows = map(set, zip(*places, strict=True))
                height = max(height, *map(int, rows))
                width = max(width, *map(_column_number, columns))
                filled += len(places)
        return Outline(height, width, filled)

    def _blocks(self, sheet: str) -> Iterator[tuple[bytes, bytes]]:
        """Each with the prefix of its tags."""
        prefix = None
        for block in whole_rows(self._archive.chunks_of(self._part_of(sheet))):
            if prefix is None:
                prefix = root[1] if (root := _PREFIX.search(block)) else b""
            yield prefix, block

    @property
    def _was_calculated(self) -> bool:
        """A library either says nothing of calculation, or leaves it to whoever opens the file."""
        return any(
            settings.get("fullCalcOnLoad") not in ("1", "true")
            and settings.get("calcOnSave") not in ("0", "false")
            for tag, settings in self._book
            if tag == "calcPr"
        )

    def _part_of(self, sheet: str) -> str:
        ids = [own.get("id") for tag, own in self._book if tag == "sheet" and own["name"] == sheet]
        links = (link for _, link in self._elements("xl/_rels/workbook.xml.rels"))
        target = next((link["Target"] for link in links if link.get("Id", "") in ids), "")
        return target[1:] if target.startswith("/") else f"xl/{target}"

    def _elements(self, part: str) -> list[tuple[str, dict[str, str]]]:
        """Each tag with its attributes, without namespaces."""
        root = ElementTree.fromstring(b"".join(self._archive.chunks_of(part)) or b"<none/>")
        return [
            (each.tag.rpartition("}")[2], {k.rpartition("}")[2]: v for k, v in each.items()})
            for each in root.iter()
        ]


class _Formulas:
    """Libraries leave a result out, or save 0 or an empty text in its place.

    Those can be real results too. So they are doubted only in a workbook that was never
    calculated, and in a column whose formulas have no others.
    """

    def __init__(self, was_calculated: bool) -> None:
        self._was_calculated = was_calculated
        self._missing: list[str] = []
        self._first_placeholders: dict[bytes, str] = {}
        self._columns_with_results: set[bytes] = set()

    def add(self, cells: list[tuple[bytes, bytes, bytes]]) -> None:
        """Each has its attributes, and the tag and text of its result."""
        for attributes, tag, result in cells:
            is_missing = not tag or not (result or b"is" in tag or _IS_TEXT.search(attributes))
            if self._missing or (self._was_calculated and not is_missing):
                continue
            column, row = found.groups() if (found := _PLACE.search(attributes)) else (b"", b"")
            place = (column + row).decode() or "a cell"
            if is_missing:
                self._missing.append(place)
            elif result in _PLACEHOLDERS and b"is" not in tag:
                self._first_placeholders.setdefault(column, place)
            else:
                self._columns_with_results.add(column)

    def uncomputed(self) -> Iterator[str]:
        yield from self._missing
        for column, place in self._first_placeholders.items():
            if column not in self._columns_with_results:
                yield place


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
