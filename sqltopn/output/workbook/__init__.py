"""Write results as workbooks. The first sheet has only a header and rows, so it reads back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from sqltopn.model.jobs import ComparisonResult, Verdict
from sqltopn.model.numbers import plural
from sqltopn.model.results import Ranking, Role, Rows
from sqltopn.output import captions, verdicts
from sqltopn.output.columns import for_people
from sqltopn.output.destination import Sink
from sqltopn.output.workbook.bars import add_bars
from sqltopn.output.workbook.sheet import Sheet, add_notes
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import identifier

# Past this, rows go to disk as they come. Some previewers cannot read what that mode writes.
_MOST_CELLS_IN_MEMORY = 100_000
# For each of Python's formats in the table of verdicts: the SQL type, and a spreadsheet's format.
_COST_CELLS = {
    "": ("VARCHAR", ""),
    ",": ("BIGINT", "#,##0"),
    ".2f": ("DOUBLE", "0.00"),
    ".0%": ("DOUBLE", "0%"),
}
_COLUMNS_OF_TRIALS = ["strategy", "budget", "right", "recall", "records sent", "bytes sent"]


def write_rows(rows: Rows, sink: Sink) -> None:
    sheet = Sheet(rows.relation, sink)
    with _workbook(sheet, captions.notes(rows.notices), sink) as book:
        sheet.add_to(book, "Rows")


def write_ranking(ranking: Ranking, sink: Sink) -> None:
    """Write a ranking with bar charts beside it, and a sheet of notes."""
    ranking, columns = for_people(ranking, exact_keys=True)
    sheet = Sheet(ranking.relation, sink, columns.roles)
    notes = [*(line.text for line in captions.header(ranking)), *captions.account(columns)]
    with _workbook(sheet, notes, sink) as book:
        book.set_properties({"title": captions.title(ranking.question)})
        name = "Ranking (not exact)" if ranking.caveat else "Ranking"
        worksheet = sheet.add_to(
            book, name, list(map(_number_format, columns.roles, columns.places))
        )
        add_bars(book, worksheet, sheet, ranking, columns)
        if ranking.warnings:
            sheet.add_warning(book, worksheet, captions.alert(ranking))


def write_comparison(comparison: ComparisonResult, sink: Sink) -> None:
    """Write sheets for the strategies' rankings, their costs, and any trials of budgets."""
    columns = verdicts.columns(comparison)
    sheet = Sheet(comparison.as_relation(sink.engine), sink, [Role.TEXT, *columns.roles])
    notes = [
        *(line.text for line in verdicts.header(comparison, for_file=True)),
        *verdicts.remarks(comparison, for_file=True),
        *verdicts.account(comparison),
    ]
    with _workbook(sheet, notes, sink) as book:
        sheet.add_to(book, "Rankings", ["", *map(_number_format, columns.roles, columns.places)])
        _add_runs(book, "Costs", comparison.verdicts, list(verdicts.COLUMNS), sink)
        if trials := [trial for verdict in comparison.verdicts for trial in verdict.trials]:
            _add_runs(book, "Budgets", trials, _COLUMNS_OF_TRIALS, sink)


def _add_runs(
    book: Workbook, name: str, runs: Sequence[Verdict], columns: Sequence[str], sink: Sink
) -> None:
    """Add a sheet with a row for each run, and these columns of the table of verdicts."""
    types = {column: _COST_CELLS[spelling][0] for column, spelling in verdicts.COLUMNS.items()}
    rows = Relation.of_rows(sink.engine, types, list(map(verdicts.table_row, runs)))
    formats = [_COST_CELLS[verdicts.COLUMNS[column]][1] for column in columns]
    Sheet(rows.select(", ".join(map(identifier, columns))), sink).add_to(book, name, formats)


def _number_format(role: Role, places: int | None) -> str:
    """Return the spreadsheet's format for a column, or "" for plain digits or text."""
    amount = "General" if places is None else f"#,##0.{'0' * places}".rstrip(".")
    return {
        Role.NUMBER: amount,
        Role.AVERAGE: amount,
        Role.CHANGE: f"+{amount};-{amount};{amount}",
        Role.SHARE: "0.0%",
        Role.GROWTH: "+#,##0.0%;-#,##0.0%;0.0%",
    }.get(role, "")


@contextmanager
def _workbook(first: Sheet, notes: Sequence[str], sink: Sink) -> Iterator[Workbook]:
    """Yield a workbook to add sheets to, and then save it with any notes as the last sheet."""
    if too_long := sum(column.too_long for column in first.columns):
        notice = (
            f"wrote {plural(too_long, 'number')} as text, since Excel holds only 15 digits; "
            "--round can shorten them"
        )
        sink.notices.append(notice)
        notes = [*notes, *captions.notes([notice])]
    options = {
        "constant_memory": first.count * len(first.columns) > _MOST_CELLS_IN_MEMORY,
        "tmpdir": str(sink.engine.scratch.folder),
        "use_zip64": True,
    }
    with sink.file() as draft:
        book = Workbook(str(draft), options)
        yield book
        if notes:
            add_notes(book, [note for note in notes if note])
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # It wraps the OSError, which the sink explains.
