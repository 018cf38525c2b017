"""Choose the sheets of a workbook that are to be read, and write each as a file of CSV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from sqltopn.errors import InputError
from sqltopn.formats.containers.archive import Archive
from sqltopn.formats.containers.outlines import Outline, XlsxOutliner, column_letters, ods_outlines
from sqltopn.formats.containers.sheet_text import SheetWriter
from sqltopn.formats.faults import SeveralTables
from sqltopn.formats.sheet import SheetText
from sqltopn.model.numbers import plural
from sqltopn.model.options import ReadOptions
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File
from sqltopn.stores.held import taken_out
from sqltopn.stores.picks import as_typed

ALL_SHEETS = "all"
# The sheets of the workbooks that sqltopn writes. Their Notes are no data.
_OUR_SHEETS = [[first, "Notes"] for first in ("Rows", "Ranking", "Ranking (not exact)")]


class _LoadedSheet(NamedTuple):
    """A sheet in memory. It has no `cells` if it is too sparse to be loaded."""

    name: str
    outline: Outline
    cells: calamine.CalamineSheet | None

    @property
    def is_filled(self) -> bool:
        return not self.cells or bool(self.cells.height or self.outline.uncomputed)


def sheets_of(
    engine: Engine, file: File, suffix: str, options: ReadOptions, notices: list[str]
) -> list[File]:
    """Give the chosen sheets as files, and add to the `notices` what was passed over."""
    # Only by a suffix does calamine tell what is wrong with a file, so it gets a link with one.
    link = engine.scratch.new_path().with_suffix(suffix)
    link.symlink_to(file.local_path or "")
    with _explained(file):
        outline_of = _outliner(file, suffix)
        with calamine.CalamineWorkbook.from_path(link) as book:
            names = _candidates(file, book, options.sheet, notices)
            sheets = (_load(book, name, outline_of(name)) for name in names)
            filled = (sheet for sheet in sheets if sheet.is_filled)
            chosen = filled if options.sheet or file.pick else _only_one(file, filled)
            return [_as_file(engine, file, sheet, options, notices) for sheet in chosen]


def _outliner(file: File, suffix: str) -> Callable[[str], Outline]:
    """Give a function from a sheet's name to its outline, which is empty for binary formats."""
    if suffix == ".ods":
        outlines = ods_outlines(Archive(file))
        for name, outline in outlines.items():  # Calamine loads them all as it opens the file.
            if outline.is_too_sparse:
                raise _too_sparse(f"{file.whole_name}[{name}]", outline)
        return lambda name: outlines.get(name, Outline())
    if suffix == ".xlsx" and file.start.startswith(b"PK"):
        return XlsxOutliner(Archive(file)).outline
    return lambda name: Outline()


def _too_sparse(name: str, outline: Outline) -> InputError:
    return InputError(
        f"{name}: it reaches to column {column_letters(outline.width)} and row {outline.height:,}, "
        f"with only {plural(outline.filled, 'filled cell')}.\n"
        "Delete the stray cells far from the table, or save the sheet as CSV."
    )


@contextmanager
def _explained(file: File) -> Iterator[None]:
    """Raise the errors of calamine and of the XML parser as messages about the file."""
    try:
        yield
    except calamine.PasswordError:
        raise InputError(
            f"{file.name}: the workbook is encrypted. Save a copy without a password."
        ) from None
    except BaseException as error:
        # The parser panics on some damage, and that is no ordinary exception.
        is_panic = "Panic" in type(error).__name__
        if not is_panic and not isinstance(error, calamine.CalamineError | ParseError):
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
    """Name the sheet that the user asked for, or else all those that are visible."""
    sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    if wanted := file.pick or (None if wanted == ALL_SHEETS else wanted):
        if named := [s.name for s in sheets if s.name.strip().lower() == wanted.strip().lower()]:
            return named[:1]
        names = ", ".join(sheet.name for sheet in sheets)
        raise InputError(f"{file.whole_name}: no sheet is called {wanted}; it has {names}")
    shown = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    if hidden := [sheet.name for sheet in sheets if sheet.name not in shown]:
        notices.append(
            f"{file.name}: skipped {plural(len(hidden), 'hidden sheet')} ({', '.join(hidden)}); "
            f"{as_typed(file, hidden[0])} reads one"
        )
    if shown in _OUR_SHEETS:
        notices.append(f"{file.name}: skipped the sheet {shown.pop()}, beside {shown[0]}")
    return shown


def _load(book: calamine.CalamineWorkbook, name: str, outline: Outline) -> _LoadedSheet:
    """Load a sheet with its merged cells, unless its outline shows it to be too sparse."""
    if outline.is_too_sparse:
        return _LoadedSheet(name, outline, None)
    try:
        cells = book.get_sheet_by_name(name, load_merged_cells=True)
        return _LoadedSheet(name, outline._replace(merges=cells.merged_cell_ranges), cells)
    except calamine.MergedCellsNotSupported:
        return _LoadedSheet(name, outline, book.get_sheet_by_name(name, load_merged_cells=False))


def _only_one(file: File, filled: Iterator[_LoadedSheet]) -> Iterator[_LoadedSheet]:
    """Yield the filled sheet, if there is one. Of several, the user must choose."""
    if first := next(filled, None):
        if others := [sheet.name for sheet in filled]:
            raise SeveralTables(
                f"{file.name}: it has several filled sheets: {', '.join([first.name, *others])}.\n"
                f"Say which to read, as in {as_typed(file, first.name)}, "
                f"or with --sheet NAME or --sheet {ALL_SHEETS}.",
                [[file.picking(name)] for name in (first.name, *others)],
            )
        yield first


def _as_file(
    engine: Engine,
    book: File,
    loaded: _LoadedSheet,
    options: ReadOptions,
    notices: list[str],
) -> File:
    """Write a sheet as a file of CSV, or raise if its cells cannot be trusted."""
    name, sheet = f"{book.whole_name}[{loaded.name}]", loaded.cells
    if not sheet:
        raise _too_sparse(name, loaded.outline)
    if cell := loaded.outline.uncomputed:
        raise InputError(
            f"{name}: {cell} has a formula whose result was never saved.\n"
            "Open the workbook in a spreadsheet program, recalculate it, and save it."
        )
    writer = SheetWriter(sheet, loaded.outline.merges, options.decimal or ".")
    copy = taken_out(engine, replace(book, name=name, pick=None), writer.chunks())
    if writer.merged_down:
        notices.append(
            f"{name}: cells are merged over rows; a label stands for each of them, "
            "and an amount counts once"
        )
    text = SheetText(Path(copy.local_path or ""), tuple(writer.categories))
    return replace(copy, store=text, container=book.outermost)
