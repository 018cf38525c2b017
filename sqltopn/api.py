"""The work of the commands as functions. They print nothing, and raise SqltopnError."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from sqltopn import generator
from sqltopn.adhoc.session import Session
from sqltopn.adhoc.statements import all_statements
from sqltopn.adhoc.views import clean_rows
from sqltopn.errors import one_of
from sqltopn.generator import Recipe
from sqltopn.mapreduce import strategies as jobs
from sqltopn.mapreduce.compare import compare as run_comparison
from sqltopn.model.jobs import Bounds, Comparison, Counters
from sqltopn.model.options import JobOptions, Kind, ReadOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.model.results import Ranking, Relation, Row
from sqltopn.output.destination import Destination, check_targets, send, send_rejects
from sqltopn.ranking.show_sql import show_sql
from sqltopn.ranking.top import top as rank
from sqltopn.runtime.engine import Engine, Limits
from sqltopn.sources import find_source
from sqltopn.tables.dataset import Source

Outcome = TypeVar("Outcome")
PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]

_QUESTION, _READING, _JOB, _LIMITS, _RECIPE = (
    Question(),
    ReadOptions(),
    JobOptions(),
    Limits(),
    Recipe(),
)


@dataclass(frozen=True)
class Result:
    """Rows of str, int and Decimal. `notices` are what the command would say on standard error."""

    columns: list[str]
    rows: list[Row]
    notices: tuple[str, ...] = ()
    bad_rows: int = 0
    bad_values: int = 0
    rows_read: int | None = None
    counters: Counters | None = None
    bounds: Bounds | None = None

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def top(
    kind: Kind | str,
    paths: Paths,
    question: Question = _QUESTION,
    *,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
) -> Result:
    """The exact ranking."""
    return _run(
        limits,
        lambda engine: _result(
            rank(engine, _find(engine, kind, paths, reading), question), reading
        ),
    )


def top_sql(
    kind: Kind | str,
    paths: Paths,
    question: Question = _QUESTION,
    *,
    reading: ReadOptions = _READING,
) -> str:
    """SQL that gives the same ranking in plain DuckDB."""
    return _run(
        _LIMITS, lambda engine: show_sql(engine, _find(engine, kind, paths, reading), question)
    )


def map_reduce(
    kind: Kind | str,
    paths: Paths,
    question: Question = _QUESTION,
    *,
    strategy: Strategy | str | None = None,
    job: JobOptions = _JOB,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
) -> Result:
    """The ranking as a map-reduce job, with its counters. With no strategy it is exact."""
    chosen = None if strategy is None else one_of(Strategy, strategy)

    def work(engine: Engine) -> Result:
        found = jobs.map_reduce(engine, _find(engine, kind, paths, reading), question, job, chosen)
        result = _result(found.ranking, reading)
        return replace(
            result,
            notices=result.notices + found.notes,
            counters=found.counters,
            bounds=found.bounds,
        )

    return _run(limits, work)


def compare(
    kind: Kind | str,
    paths: Paths,
    question: Question = _QUESTION,
    *,
    strategies: Sequence[Strategy | str] = (),
    job: JobOptions = _JOB,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
) -> Comparison:
    """Strategies held against the exact ranking; by default all that apply."""
    chosen = [
        one_of(Strategy, strategy)
        for strategy in ([strategies] if isinstance(strategies, str) else strategies)
    ]

    def work(engine: Engine) -> Comparison:
        comparison = run_comparison(
            engine, _find(engine, kind, paths, reading), question, job, chosen
        )
        send_rejects(comparison.account, reading.rejects, Destination())
        return replace(comparison, account=replace(comparison.account, rejects=None))

    return _run(limits, work)


def export(
    kind: Kind | str,
    paths: Paths,
    target: PathLike,
    *,
    force: bool = False,
    raw: bool = False,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
) -> tuple[str, ...]:
    """Write every row in the format of the target's suffix. Returns notices."""
    output = Destination.choose(None, Path(target), force, raw)

    def work(engine: Engine) -> tuple[str, ...]:
        source = _find(engine, kind, paths, reading, output)
        view = clean_rows(engine, source)
        send_rejects(view.account, reading.rejects, output)
        written = send(Relation(engine, view.sql), output, plain_quotes=source.kind is Kind.WORDS)
        return (*view.account.notices, *written)

    return _run(limits, work)


def sql(
    statements: str,
    *,
    orders: Paths = (),
    words: Paths = (),
    tables: Mapping[str, Paths] | None = None,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
) -> Result:
    """The rows of the last statement."""
    given = [("orders", Kind.ORDERS, orders), ("words", Kind.WORDS, words)]
    given += [(name, Kind.TABLE, paths) for name, paths in (tables or {}).items()]

    def work(engine: Engine) -> Result:
        session, notices, result = Session(engine), list[str](), Result([], [])
        for name, kind, paths in given:
            notices += session.attach(name, kind, _names(paths), reading) if paths else ()
        check_targets([reading.rejects], session.input_paths, force=False)
        send_rejects(session.account, reading.rejects, Destination())
        for statement in all_statements(statements):
            found = session.run(statement)
            result = Result(list(found.types()), found.rows()) if found else Result([], [])
        account = session.account
        return replace(
            result, notices=tuple(notices), bad_rows=account.bad_rows, bad_values=account.bad_values
        )

    return _run(limits, work)


def generate(
    kind: Kind | str, folder: PathLike, recipe: Recipe = _RECIPE, *, force: bool = False
) -> list[Path]:
    """Write seeded orders or words, and return the files."""
    return list(
        _run(
            _LIMITS,
            lambda engine: generator.generate(
                engine, one_of(Kind, kind), Path(folder), recipe, force
            ),
        )
    )


def _run(limits: Limits, work: Callable[[Engine], Outcome]) -> Outcome:
    with Engine(limits) as engine:
        return engine.supervise(lambda: work(engine))


def _names(paths: Paths) -> list[str]:
    return [
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


def _find(
    engine: Engine,
    kind: Kind | str,
    paths: Paths,
    reading: ReadOptions,
    output: Destination | None = None,
) -> Source:
    return find_source(engine, one_of(Kind, kind), _names(paths), reading, output or Destination())


def _result(ranking: Ranking, reading: ReadOptions) -> Result:
    account = ranking.account
    send_rejects(account, reading.rejects, Destination())
    rows = ranking.relation.rows()
    return Result(
        ranking.question.columns,
        rows,
        ranking.notices,
        account.bad_rows,
        account.bad_values,
        ranking.rows_read,
    )
