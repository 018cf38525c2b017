"""Find the shell's tables by name, and turn them into the input of .look, .top and .compare."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from sqltopn.errors import UsageError
from sqltopn.model.lookups import Lookup
from sqltopn.model.options import Input, ReadOptions, cache_folder
from sqltopn.model.question import Question
from sqltopn.model.schema import TABLE
from sqltopn.output.destination import Destination
from sqltopn.reader.sources import Cache, Source
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import pack
from sqltopn.runtime.sql import identifier, render
from sqltopn.shell.state import Shell
from sqltopn.stores.disk import scratch_file
from sqltopn.workspace import Workspace


def columns_by_table(shell: Shell) -> dict[str, dict[str, str]]:
    """Map each table and view that the user can see to its columns and their types."""
    tables: dict[str, dict[str, str]] = {}
    for table, column, kind in shell.session.engine.rows(render("shell/catalog")):
        tables.setdefault(table, {})[column] = kind
    return tables


def require_table(shell: Shell, name: str) -> None:
    """Refuse a name that no table or view has."""
    if not _is_table(shell, name):
        tables = ", ".join(columns_by_table(shell))
        raise UsageError(f"no table is called {name}; the tables are {tables}")


@contextmanager
def separate_workspace(
    shell: Shell,
    table: str,
    question: Question,
    reading: dict[str, Any],
    output: Destination,
    cache: str | None,
) -> Iterator[tuple[Workspace, Source, Question]]:
    """Yield a workspace, the table's source and the question, for .look, .top or .compare.

    The workspace has a database of its own, since the user's settings and macros must not change a
    ranking. Names of tables in --against and --lookup are replaced by their paths. Any options for
    `reading` come on top of those that the table was attached with.
    """
    shell.session.refresh()
    output = output._replace(raw=output.raw or shell.output.raw, row_limit=shell.output.row_limit)
    with ExitStack() as cleanup, Engine(parent=shell.session.engine, separate=True) as engine:
        earlier: list[Input] = []
        for name in map(str, question.against):
            earlier += _source_of(shell, name, cleanup).paths if _is_table(shell, name) else [name]
        lookups = [_resolve_lookup(shell, lookup, cleanup) for lookup in question.lookup]
        source = _source_of(shell, table, cleanup)
        reading = reading | {"types": {**source.options.types, **reading["types"]}}
        yield (
            replace(
                shell.workspace(output),
                engine=engine,
                cache=cache_folder(cache) or shell.first_workspace.cache,
            ),
            replace(source, options=replace(source.options, **reading)),
            replace(question, against=earlier, lookup=lookups),
        )


def _resolve_lookup(shell: Shell, lookup: Lookup, cleanup: ExitStack) -> Lookup:
    """Return the lookup with a table's files and options, if its path is that table's name."""
    (name,) = lookup.paths
    if name == "-":
        raise UsageError("standard input is the shell's own")
    if not _is_table(shell, name):
        return lookup
    source = _source_of(shell, name, cleanup)
    return Lookup(source.paths, lookup.on, name, source.options)


def _source_of(shell: Shell, name: str, cleanup: ExitStack) -> Source:
    """Return the files of an attached table, or a copy of the rows of any other table or view.

    The copy is a scratch file, which `cleanup` removes.
    """
    session = shell.session
    if table := session.tables.get(name.lower()):
        return replace(table.source, cache=Cache())
    require_table(shell, name)
    query = f"FROM {identifier(name)}"
    session.prepare_for(query)
    copy = pack(session.engine, query).path(session.engine)
    cleanup.callback(copy.unlink)
    reading = ReadOptions(skip_bad=session.reading.skipping)
    return Source(TABLE, (str(copy),), (scratch_file(name, copy),), reading)


def _is_table(shell: Shell, name: str) -> bool:
    """Tell whether the session has a table or view of this name, in any case."""
    return name.lower() in map(str.lower, columns_by_table(shell))
