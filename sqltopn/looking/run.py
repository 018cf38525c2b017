"""Take the look: one scan for all columns, and then the words around their figures."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from sqltopn.errors import InputError, without_credentials
from sqltopn.formats.faults import SeveralTables
from sqltopn.looking import layouts, tables
from sqltopn.looking.columns import Findings, look_at_columns
from sqltopn.looking.counting import count_cells
from sqltopn.looking.spelling import Invocation, Spelling
from sqltopn.looking.suggestions import ideas_for
from sqltopn.model.account import Account
from sqltopn.model.formulas import Measure
from sqltopn.model.look import LookOptions, LookResult, Suggestion
from sqltopn.model.numbers import plural
from sqltopn.model.options import Files
from sqltopn.model.question import Question
from sqltopn.model.schema import Unit
from sqltopn.ranking.failing_row import naming_failing_row
from sqltopn.ranking.planner import plan_for
from sqltopn.ranking.request import Request, open_request
from sqltopn.reader.dataset import Dataset, require_fitting_options
from sqltopn.reader.reader import Reader, Reading
from sqltopn.reader.scan import Scan
from sqltopn.reader.sources import Source, describe_source, described_again
from sqltopn.runtime.engine import Engine
from sqltopn.values.fields import Field, Form


def look(
    engine: Engine, source: Source, options: LookOptions, spell: Spelling
) -> Reading[LookResult]:
    """Look at the source's columns or, if it is a file with several tables, list those."""
    try:
        (columns, counts, dataset, _), account = _read(engine, source, options)
        tables.refuse_object_of_tables(dataset, columns, counts.kept)
    except SeveralTables as several:
        if not several.tables:
            raise
        name = _name(source, [file.whole_name for files in several.tables for file in files])
        return Reading(tables.list_tables(engine, source, name, several.tables, spell), Account())
    files = Files(source.schema.kind, source.paths, source.options)
    where = {"where": list(options.where)} if options.where else {}
    unit = source.schema.unit
    found = LookResult(
        _name(source, [file.name for file in dataset.files]),
        columns,
        rows_read=counts.rows,
        rows_matched=counts.kept,
        unit=source.options.word_name if unit is Unit.WORD else str(unit),
        where=options.where,
        reading=layouts.sentences(dataset),
        notices=(*account.notices, *_warnings(dataset)),
        suggestions=[
            Suggestion(idea.purpose, spell(Invocation("top", files, {**idea.options, **where})))
            for idea in ideas_for(source.schema, columns, counts.kept)
        ],
    )
    return Reading(found, account)


def _read(engine: Engine, source: Source, options: LookOptions) -> Reading[Findings]:
    """Scan the source for the figures of all its columns."""
    # A filter is bound as that of a question, whose key is the same for every row.
    question = Question(by="(0)", measure=Measure.COUNT, where=options.where)
    dataset, request = _opened(engine, source, question)
    tables.refuse_different_tables(dataset)
    reader = Reader(engine, source.cache.cover(dataset, dataset.columns))

    def work(scan: Scan) -> Findings:
        readable = [name for name, column in scan.dataset.columns.items() if not column.unreadable]
        counts = count_cells(scan, readable, request and plan_for(engine, scan.dataset, request))
        try:
            return look_at_columns(scan, counts, options.n)
        finally:
            engine.drop(counts.texts)

    with naming_failing_row(engine, source, question) if request else nullcontext():
        found, account = reader.run(request.likely_fields if request else (), work)
    account.require_rows(found.counts.rows)
    if found.skipped:  # Reading them as their types lists their bad values.
        fields = {f"value_{at}": Field(name, Form.TYPED) for at, name in enumerate(found.skipped)}
        account = reader.view(fields.values(), lambda _: fields).account
    return Reading(found, account)


def _opened(engine: Engine, source: Source, question: Question) -> tuple[Dataset, Request | None]:
    """Describe the source with all its columns, and bind the question's filter if it has one."""
    if question.conditions:
        dataset, request = open_request(engine, source, question)
        is_complete = all(part.table.is_complete for part in dataset.parts)
        return dataset if is_complete else described_again(engine, dataset), request
    described = describe_source(engine, source)
    require_fitting_options([described], source.options)
    return described, None


def _name(source: Source, files: Sequence[str]) -> str:
    """Name the input by its only file, by its only path, or else by its number of files."""
    names = list(dict.fromkeys(files))
    if len(names) == 1:
        return names[0]
    if len(source.paths) == len(source.names) == 1:
        return f"{without_credentials(source.names[0])} ({plural(len(names), 'file')})"
    return plural(len(names), "file")


def _warnings(dataset: Dataset) -> Iterator[str]:
    """Say what would stop any question that names none of the header's cells."""
    try:
        dataset.require_headers(named=())
    except InputError as refusal:
        yield " ".join(str(refusal).splitlines())
