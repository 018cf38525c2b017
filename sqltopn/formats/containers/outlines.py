"""Find in a workbook's XML what calamine, which loads the cells, does not tell in time or at all.

That is a sheet's size, which may be too much to load, its formulas without results, and in an ods
file its merged cells. Patterns search the bytes, since parsing would take longer than loading.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from html import unescape
from typing import NamedTuple
from xml.etree import ElementTree

import stringzilla

from sqltopn.formats.containers.archive import Archive

# The first and last of some merged cells, each as its row and column from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

# Calamine takes 32 bytes for each cell of a sheet's rectangle, filled or not.
_CELLS_ALWAYS_ALLOWED, _CELLS_PER_FILLED = 12_000_000, 10
_MOST_CHUNKS_IN_A_ROW = 64


class Outline(NamedTuple):
    """A rectangle from A1 that holds all of a sheet's `filled` cells."""

    height: int = 0
    width: int = 0
    filled: int = 0
    # The name of a cell whose formula has no saved result, such as B7.
    uncomputed: str | None = None
    # Those of an ods file that span rows. Calamine reports the merges of other formats.
    merges: Sequence[Merge] = ()

    @property
    def is_too_sparse(self) -> bool:
        """Whether loading it would take far more memory than its content warrants."""
        return self.height * self.width > _CELLS_ALWAYS_ALLOWED + _CELLS_PER_FILLED * self.filled


def column_letters(number: int) -> str:
    """Name a column as spreadsheets do: 1 is A, and 27 is AA."""
    above, last = divmod(number - 1, 26)
    return (column_letters(above) if above else "") + chr(ord("A") + last)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _whole_rows(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Regroup XML into blocks that end after a row's end tag, unless a row is absurdly long."""
    waiting: list[bytes] = []
    for chunk in chunks:
        if (end := chunk.rfind(b"row>")) >= 0 and b"</" in chunk[chunk.rfind(b"<", 0, end) : end]:
            yield b"".join([*waiting, chunk[: end + 4]])
            waiting, chunk = [], chunk[end + 4 :]
        elif len(waiting) > _MOST_CHUNKS_IN_A_ROW:
            yield b"".join(waiting)
            waiting = []
        waiting.append(chunk)
    yield b"".join(waiting)


# xlsx: each sheet is a member of the archive, and each cell has its place, as in <c r="B7">.

_TAG_PREFIX = re.compile(rb"<((?:[\w.-]+:)?)worksheet\b")
_ROW_NUMBER = re.compile(rb"""[^>]*\sr=["'](\d{1,9})""")
_COLUMN_BEYOND_Z = re.compile(rb"""r=["']([A-Z][A-Z][A-Z]?)\d""")
_PLACE = re.compile(rb"""\br=["']([A-Z]+)(\d+)""")
_IS_TEXT = re.compile(rb"""\bt=["']str["']""")
# In these two, % stands for the prefix of the tags. The first captures a column and a row.
_FILLED_CELL = rb"""<%c\s(?:[^>]*?\s)??r=["']([A-Z]{1,3})(\d{1,9})[^>]*+(?<!/)>(?!</%c>)"""
# It captures the cell's attributes, and the tag and the text of its result.
_FORMULA_CELL = (
    rb"<%c\b([^>]*+)(?<!/)>\s*+<%f\b[^>]*+(?:(?<=/)>|>[^<]*+</%f>)"
    rb"\s*+(<%(?:v|is)\b[^>]*+>)?\s*+([^<]*+)"
)


class XlsxOutliner:
    """Finds the outlines of the sheets of one xlsx file."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._book = archive, _elements(archive, "xl/workbook.xml")

    def outline(self, sheet: str) -> Outline:
        """Measure a sheet roughly, by its last row and column, and check its formulas.

        Those cells may only be formatted. So if it seems too sparse, each filled cell is found.
        """
        height, width, filled = 0, _column_number(b"Z"), 0
        formulas = _Formulas(self._was_calculated)
        for prefix, block in self._blocks(sheet):
            last_row = _ROW_NUMBER.match(block, max(block.rfind(b"<%brow " % prefix), 0))
            height = max(height, int(last_row[1]) if last_row else 0)
            width = max([width, *map(_column_number, set(_COLUMN_BEYOND_Z.findall(block)))])
            filled += stringzilla.count(block, b"</%bc>" % prefix)
            if stringzilla.contains(block, b"<%bf" % prefix):
                formulas.add(re.findall(_FORMULA_CELL.replace(b"%", prefix), block))
        rough = Outline(height, width, filled)
        outline = self._of_filled_cells(sheet) if rough.is_too_sparse else rough
        return outline._replace(uncomputed=formulas.uncomputed)

    def _of_filled_cells(self, sheet: str) -> Outline:
        """Measure a sheet exactly, which is slow."""
        height = width = filled = 0
        for prefix, block in self._blocks(sheet):
            if places := re.findall(_FILLED_CELL.replace(b"%", prefix), block):
                columns, rows = map(set, zip(*places, strict=True))
                height = max(height, *map(int, rows))
                width = max(width, *map(_column_number, columns))
                filled += len(places)
        return Outline(height, width, filled)

    def _blocks(self, sheet: str) -> Iterator[tuple[bytes, bytes]]:
        """Yield a sheet's XML in blocks of rows, each after the prefix of its tags, such as x:."""
        prefix = None
        for block in _whole_rows(self._archive.chunks_of(self._member_of(sheet))):
            if prefix is None:
                prefix = root[1] if (root := _TAG_PREFIX.search(block)) else b""
            yield prefix, block

    @property
    def _was_calculated(self) -> bool:
        """Whether a spreadsheet program has computed the formulas.

        A library either says nothing of calculation, or leaves it to whoever opens the file.
        """
        return any(
            settings.get("fullCalcOnLoad") not in ("1", "true")
            and settings.get("calcOnSave") not in ("0", "false")
            for tag, settings in self._book
            if tag == "calcPr"
        )

    def _member_of(self, sheet: str) -> str:
        """Find the path of a sheet's XML in the archive."""
        ids = [own.get("id") for tag, own in self._book if tag == "sheet" and own["name"] == sheet]
        links = (link for _, link in _elements(self._archive, "xl/_rels/workbook.xml.rels"))
        target = next((link["Target"] for link in links if link.get("Id", "") in ids), "")
        return target[1:] if target.startswith("/") else f"xl/{target}"


def _elements(archive: Archive, member: str) -> list[tuple[str, dict[str, str]]]:
    """Parse a small member into each tag with its attributes, without their {namespace}."""
    root = ElementTree.fromstring(b"".join(archive.chunks_of(member)) or b"<none/>")
    return [
        (each.tag.rpartition("}")[2], {k.rpartition("}")[2]: v for k, v in each.items()})
        for each in root.iter()
    ]


class _Formulas:
    """Finds a formula of an xlsx sheet whose result was never computed.

    Libraries leave a result out, or save 0 or an empty text as a placeholder. Those can be real
    results too. So they are doubted only in a workbook that was never calculated, and in a column
    whose formulas have no others.
    """

    def __init__(self, was_calculated: bool) -> None:
        self._was_calculated = was_calculated
        self._first_without_result: str | None = None
        # For each column, its first placeholder, or None once it has shown a real result.
        self._placeholders: dict[bytes, str | None] = {}

    def add(self, cells: list[tuple[bytes, bytes, bytes]]) -> None:
        """Take the next matches of _FORMULA_CELL."""
        for attributes, tag, result in cells:
            is_inline_text = b"is" in tag
            has_result = tag and (result or is_inline_text or _IS_TEXT.search(attributes))
            if self._first_without_result or (self._was_calculated and has_result):
                continue
            column, row = found.groups() if (found := _PLACE.search(attributes)) else (b"", b"")
            place = (column + row).decode() or "a cell"
            if not has_result:
                self._first_without_result = place
            elif result in (b"", b"0") and not is_inline_text:
                self._placeholders.setdefault(column, place)
            else:
                self._placeholders[column] = None

    @property
    def uncomputed(self) -> str | None:
        return next(filter(None, [self._first_without_result, *self._placeholders.values()]), None)


# ods: one member has all sheets. A cell's place follows from those before it, which may repeat.

_SHEET = re.compile(rb'<table:table\s[^>]*?table:name="([^"]*)"')
_ROW = re.compile(rb"<table:table-row\b(?![\w-])")
_ROW_REPEATS = re.compile(rb'[^>]*number-rows-repeated="(\d{1,18})"')
_CELL_REPEATS = re.compile(rb'number-columns-repeated="(\d{1,18})"')
_ROWS_SPANNED = re.compile(rb'number-rows-spanned="(\d{1,18})"')
_FILLED = b"office:value-type="
# An empty text as a result has no value either, but it has a paragraph.
_NO_RESULT = re.compile(
    rb"<table:table-cell\s(?=[^>]*table:formula=)(?![^>]*office:value-type=)[^>]*+(?:(?<=/)>|></)"
)


def ods_outlines(archive: Archive) -> dict[str, Outline]:
    """Find the outline of each sheet. Most end in a million empty rows, which do not count."""
    outlines: dict[str, Outline] = {}
    name, above = "", 0
    for block in _whole_rows(archive.chunks_of("content.xml")):
        # The pieces are in turn some rows, and the name of the next sheet.
        for at, piece in enumerate(_SHEET.split(block)):
            if at % 2:
                name, above = unescape(piece.decode(errors="replace")), 0
                continue
            height, width, filled, uncomputed, known_merges = outlines.get(name, Outline())
            merges = list(known_merges)
            for row in _ROW.split(piece)[1:]:
                if not uncomputed and b"formula=" in row and (cell := _NO_RESULT.search(row)):
                    uncomputed = f"{column_letters(_width(row[: cell.start()]) + 1)}{above + 1}"
                for span in _ROWS_SPANNED.finditer(row):
                    column = _width(row[: row.rfind(b"<", 0, span.start())])
                    merges.append(((above, column), (above + int(span[1]) - 1, column)))
                above += int(repeats[1]) if (repeats := _ROW_REPEATS.match(row)) else 1
                if (last := row.rfind(_FILLED)) >= 0:
                    height, width = above, max(width, _width(row[: row.find(b">", last)]))
                    filled += row.count(_FILLED)
            outlines[name] = Outline(height, width, filled, uncomputed, merges)
    return outlines


def _width(cells: bytes) -> int:
    """Count the columns that the cells at the start of an ods row take."""
    tags = cells.count(b"<table:table-cell") + cells.count(b"<table:covered-table-cell")
    return tags + sum(int(repeats) - 1 for repeats in _CELL_REPEATS.findall(cells))
