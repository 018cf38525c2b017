"""List the tables of a file that holds several."""

from collections.abc import Sequence
from dataclasses import replace

from sqltopn.errors import InputError
from sqltopn.looking.counting import count_cells
from sqltopn.looking.spelling import Invocation, Spelling
from sqltopn.model.look import ColumnLook, LookResult, Suggestion, TableLook
from sqltopn.model.options import Files
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.reader import Reader
from sqltopn.reader.sources import Source, describe_source
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File

_MOST_SUGGESTIONS = 3


def list_tables(
    engine: Engine, source: Source, file: File, picks: Sequence[str], spell: Spelling
) -> LookResult:
    """List the tables that the `picks` name in a file, and suggest a look at the largest."""
    file = next((own for own in source.files if own.name == file.name), file)  # Not a copy of it.
    tables = {pick: _table(engine, source, file.picking(pick)) for pick in picks}
    readable = [pick for pick, table in tables.items() if table.rows is not None]
    largest = sorted(readable, key=lambda pick: -(tables[pick].rows or 0))[:_MOST_SUGGESTIONS]
    path = "/dev/stdin" if file.name == "stdin" else file.name

    def suggestion(pick: str) -> Suggestion:
        files = Files(source.schema.kind, [f"{path}[{pick}]"], source.options)
        name = f"table {pick}" if pick.isdecimal() else pick
        return Suggestion(f"A look at {name}", spell(Invocation("look", files, {})))

    only = f"these are the tables of only one of {len(source.files):,} files"
    return LookResult(
        file.name,
        tables=list(tables.values()),
        notices=[only] if len(source.files) > 1 else [],
        suggestions=list(map(suggestion, largest)),
    )


def _table(engine: Engine, source: Source, file: File) -> TableLook:
    """Count the rows of one table, or note why it cannot be read."""
    options = replace(source.options, rejects=None, skip_bad=source.options.skipping)
    try:
        dataset = describe_source(
            engine, replace(source, files=(file,), options=options, cache=None)
        )
        rows = (
            Reader(engine, dataset).run((), lambda scan: count_cells(scan, (), None)).outcome.rows
        )
    except InputError as error:
        return TableLook(file.name, note=str(error))
    return TableLook(file.name, rows, list(dataset.columns))


def lists_of_objects(dataset: Dataset, columns: Sequence[ColumnLook], rows: int) -> list[str]:
    """Name the tables of a JSON file that is only one object, which are its lists of objects."""
    part, *others = dataset.parts
    if rows != 1 or others or not part.table.is_sparse or part.file.pick:
        return []
    return [c.name for c in columns if dataset[c.name].holds_lists and c.min.startswith("[{")]
