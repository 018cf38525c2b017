"""The sheets of a workbook that are to be read, each as a file of delimited text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import python_calamine as calamine

from sqltopn.errors import InputError
from sqltopn.input.containers.archive import Archive
from sqltopn.input.containers.ods import merges_in
from sqltopn.input.containers.sheet_text import SheetWriter
from sqltopn.input.formats.sheet import SheetText
from sqltopn.input.stores.base import File
from sqltopn.input.stores.held import taken_out
from sqltopn.model.numbers import plural
from sqltopn.model.options import ReadOptions
from sqltopn.runtime.engine import Engine

ALL_SHEETS = "all"
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def sheets_of(
    engine: Engine, file: File, suffix: str, options: ReadOptions, notices: list[str]
) -> list[File]:
    """Only by a suffix does calamine tell what is wrong with a file, so it gets a link with one."""
    link = engine.scratch.new_path().with_suffix(suffix)
    link.symlink_to(file.local_path or "")
    with _explained(file), calamine.CalamineWorkbook.from_path(link) as book:
        names = _candidates(file, book, options.sheet, notices)
        filled = (sheet for name in names if (sheet := _load(book, name)).height)
        chosen = _only_one(file, filled) if options.sheet is None else filled
        return [_as_file(engine, file, sheet, options, notices) for sheet in chosen]


@contextmanager
def _explained(file: File) -> Iterator[None]:
    try:
        yield
    except calamine.PasswordError:
        raise InputError(
            f"{file.name}: the workbook is encrypted. Save a copy without a password."
        ) from None
    except BaseException as error:
        # The parser panics on some damage, and that is no ordinary exception.
        if not isinstance(error, calamine.CalamineError) and "Panic" not in type(error).__name__:
            raise
        if "limit exceeded" in str(error):
            raise InputError(
                f"{file.name}: a sheet spans over 100 million cells, which is the limit.\n"
                "Look for a stray cell far from the table."
            ) from None
        raise InputError(
            f"{file.name}: the workbook is cut short or corrupt, or is another sort of document "
            f"({error})"
        ) from None


def _candidates(
    file: File, book: calamine.CalamineWorkbook, wanted: str | None, notices: list[str]
) -> list[str]:
    """A hidden sheet counts only if it is named."""
    sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    if wanted not in (None, ALL_SHEETS):
        if named := [s.name for s in sheets if s.name.strip().lower() == wanted.strip().lower()]:
            return named[:1]
        names = ", ".join(sheet.name for sheet in sheets)
        raise InputError(f"{file.name}: no sheet is called {wanted}; it has {names}")
    shown = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    if hidden := [sheet.name for sheet in sheets if sheet.name not in shown]:
        notices.append(
            f"{file.name}: skipped {plural(len(hidden), 'hidden sheet')} ({', '.join(hidden)}); "
            "--sheet NAME reads one"
        )
    return shown


def _load(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _only_one(file: File, filled: Iterator[calamine.CalamineSheet]) -> list[calamine.CalamineSheet]:
    first = next(filled, None)
    if first and (others := [sheet.name for sheet in filled]):
        raise InputError(
            f"{file.name}: it has several filled sheets: {', '.join([first.name, *others])}.\n"
            f"Say which to read, with --sheet NAME or --sheet {ALL_SHEETS}."
        )
    return [first] if first else []


def _as_file(
    engine: Engine,
    book: File,
    sheet: calamine.CalamineSheet,
    options: ReadOptions,
    notices: list[str],
) -> File:
    name = f"{book.name}[{sheet.name}]"
    if book.start.startswith(b"PK") and (cell := _uncomputed_cell(Archive(book), sheet.name)):
        raise InputError(
            f"{name}: {cell} has a formula whose result was never saved.\n"
            "Open the workbook in a spreadsheet program, and save it."
        )
    try:
        merges = sheet.merged_cell_ranges
    except (calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
        merges = list(merges_in(Archive(book), sheet.name))
    writer = SheetWriter(sheet, merges, options.decimal or ".")
    copy = taken_out(engine, replace(book, name=name), writer.chunks())
    if writer.merged_down:
        notices.append(
            f"{name}: cells are merged over rows; a label stands for each of them, "
            "and an amount counts once"
        )
    path = Path(copy.local_path or "")
    text = SheetText(path, tuple(writer.categories), writer.has_line_breaks)
    return replace(copy, store=text, container=book.outermost)


def _uncomputed_cell(archive: Archive, sheet: str) -> str | None:
    """Libraries write formulas without their results, and calamine takes those for empty cells."""
    earlier = b""
    for chunk in archive.chunks_of(_part_of(archive, sheet)):
        window, earlier = earlier + chunk, chunk[-(2**14) :]
        for found in _NO_RESULT.finditer(window):
            tag = window[window.rfind(b"<c ", 0, found.start()) : found.start()].partition(b">")[0]
            if b't="str"' not in tag and (cell := re.search(rb'r="(\w+)"', tag)):
                return cell[1].decode()
    return None


def _part_of(archive: Archive, sheet: str) -> str:
    """The name of the sheet's XML in an xlsx file."""

    def elements(part: str) -> list[dict[str, str]]:
        root = ElementTree.fromstring(b"".join(archive.chunks_of(part)) or b"<none/>")
        return [{k.rpartition("}")[2]: v for k, v in each.items()} for each in root.iter()]

    ids = [each.get("id") for each in elements("xl/workbook.xml") if each.get("name") == sheet]
    links = elements("xl/_rels/workbook.xml.rels")
    target = next((link["Target"] for link in links if link.get("Id", "") in ids), "")
    return target[1:] if target.startswith("/") else f"xl/{target}"
