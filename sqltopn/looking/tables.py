"""List the tables of a file or folder that holds several."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from sqltopn.errors import InputError
from sqltopn.formats.faults import SeveralTables
from sqltopn.looking.counting import count_cells
from sqltopn.looking.spelling import Invocation, Spelling
from sqltopn.model.account import first_and_others
from sqltopn.model.look import ColumnLook, LookResult, Suggestion, TableLook
from sqltopn.model.options import Files
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.reader import Reader
from sqltopn.reader.sources import Cache, Source, describe_source, files_by_columns
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File

_MOST_SUGGESTIONS = 3


def list_tables(
    engine: Engine, source: Source, name: str, tables: Sequence[Sequence[File]], spell: Spelling
) -> LookResult:
    """List some tables, each with its files, and suggest a look at the largest."""
    looks = [_table(engine, source, files) for files in tables]
    readable = (pair for pair in zip(looks, tables, strict=True) if pair[0].rows is not None)
    suggestions = []
    for look, files in sorted(readable, key=lambda pair: -(pair[0].rows or 0))[:_MOST_SUGGESTIONS]:
        paths = [re.sub(r"^stdin\b(?=\[)", "/dev/stdin", file.name) for file in files]
        command = spell(Invocation("look", Files(source.schema.kind, paths, source.options), {}))
        suggestions.append(Suggestion(f"A look at {look.name}", command))
    return LookResult(name, tables=looks, suggestions=suggestions)


def _table(engine: Engine, source: Source, files: Sequence[File]) -> TableLook:
    """Count the rows of one table, or note why it cannot be read."""
    name = first_and_others([file.name for file in files])
    # A pick may be of a decoded copy, which the options no longer fit.
    originals = {file.name: file for file in source.files}
    if (pick := files[0].pick) and (original := originals.get(files[0].whole_name)):
        files = [original.picking(pick)]
    try:
        own = replace(
            source, files=tuple(files), options=source.options.without_rejects, cache=Cache()
        )
        dataset = describe_source(engine, own)
        counts, _ = Reader(engine, dataset).run((), lambda scan: count_cells(scan, (), None))
    except InputError as error:
        return TableLook(name, note=str(error))
    return TableLook(name, counts.rows, list(dataset.columns))


def refuse_different_tables(dataset: Dataset) -> None:
    """Raise if two files share at most half of their columns, as versions of one do not."""
    groups = files_by_columns(dataset.parts)
    if dataset.schema.columns or any(part.table.is_sparse for part in dataset.parts):
        return
    for one, other in combinations(groups, 2):
        if 2 * len(one & other) <= min(len(one), len(other)):
            raise SeveralTables("the files are different tables", list(groups.values()))


def refuse_object_of_tables(dataset: Dataset, columns: Sequence[ColumnLook], rows: int) -> None:
    """Raise for a JSON file that is only one object, whose lists of objects are its tables."""
    part, *others = dataset.parts
    if rows != 1 or others or not part.table.is_sparse or part.file.pick:
        return
    lists = [c.name for c in columns if dataset[c.name].holds_lists and c.min.startswith("[{")]
    if lists:
        raise SeveralTables("it holds lists", [[part.file.picking(name)] for name in lists])
