"""Find the row on which a user's expression failed. DuckDB's error names only our own columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from sqltopn.errors import QueryError
from sqltopn.lookups.reading import JoinedReader
from sqltopn.model.question import Question
from sqltopn.ranking.plan import own_name
from sqltopn.ranking.planner import plan_for
from sqltopn.ranking.request import Request, open_request
from sqltopn.reader.cutting import Flow
from sqltopn.reader.scan import Scan
from sqltopn.reader.sources import Source
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.explain import OutOfMemory, reworded
from sqltopn.runtime.sql import case, literal, render

_ABOUT_A_VALUE = duckdb.DataError, duckdb.InvalidInputException


@contextmanager
def naming_failing_row(engine: Engine, source: Source, question: Question) -> Iterator[None]:
    """Add the file and line to the error of a user's expression that fails in the block.

    The files are read again in order, so that every mode names the same row.
    """
    try:
        yield
    except OutOfMemory:
        raise
    except (*_ABOUT_A_VALUE, QueryError) as failure:  # A cluster's worker raises the latter.
        dataset, request = open_request(engine, source, question)
        if not any(term.tree for term in request.terms):
            raise
        try:
            reader = JoinedReader(engine, dataset, Flow.UNCUT)
            reader.run(request.likely_fields, partial(_stop_at_first_failure, request))
        except duckdb.BinderException:  # try() takes no subquery, and nothing like random().
            raise QueryError(f"an expression fails: {_gist(failure)}") from None
        raise


def _stop_at_first_failure(request: Request, scan: Scan) -> None:
    """Raise a QueryError for the first row on which a term fails, if there is one."""
    engine, plan = scan.engine, plan_for(scan.engine, scan.dataset, request)
    # The search stops at the first failure, so it cannot confirm types that were guessed.
    for wanted in plan.fields.values():
        scan.dataset[wanted.column].require_census(wanted.form)
    guarded = plan.guarded_terms(plan.condition)
    terms = {name: sql for name, sql in guarded.items() if name in plan.written}
    # A list is NULL only if try() has caught an error.
    failing = case({f"try([{sql}]) IS NULL": literal(name) for name, sql in terms.items()})
    engine.begin("Finding the row")
    for part in (part for part in scan.parts_for(True) if part.table.columns):
        with scan.numbered_rows(part, plan.fields) as rows:
            first = engine.store(render("rank/first_failure", rows=rows, failing=failing))
        places = f"SELECT {', '.join(map(own_name, ('row', 'text', 'term')))} FROM {first}"
        for row, cells, name in engine.rows(places):
            line, text = part.locator(engine)(row, cells)
            raise QueryError(
                f"{part.file.name}:{line}: {plan.written[name]} fails: "
                f"{_cause(engine, terms[name], first)}\n  {text.rstrip()[:200]}"
            )


def _cause(engine: Engine, sql: str, row: Stored) -> str:
    """Run the SQL on the failing row alone, and return why it fails."""
    try:
        engine.rows(f"SELECT {sql} FROM {row}")
    except _ABOUT_A_VALUE as error:
        return _gist(error)
    return "it has no value"


def _gist(error: Exception) -> str:
    """Return the cause of an error without the SQL that DuckDB quotes, which is ours."""
    return reworded(str(error).splitlines()[0].split("Error: ", 1)[-1])
