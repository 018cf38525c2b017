"""The work of the commands as functions. They print nothing, and raise SqltopnError."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from sqltopn import generator
from sqltopn.adhoc.statements import all_statements
from sqltopn.errors import one_of
from sqltopn.generator import Recipe
from sqltopn.model.jobs import Bounds, Comparison, Counters
from sqltopn.model.options import Files, JobOptions, ReadOptions, Strategy, add_table
from sqltopn.model.question import Question
from sqltopn.model.results import Ranking
from sqltopn.model.schema import TABLE, Kind
from sqltopn.output.destination import Destination
from sqltopn.output.writers import choose_format
from sqltopn.runtime.engine import Engine, Limits, Row
from sqltopn.runtime.tasks import supervise
from sqltopn.workspace import Workspace

Outcome = TypeVar("Outcome")
PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]

_QUESTION, _READING, _JOB = Question(), ReadOptions(), JobOptions()
_LIMITS, _RECIPE = Limits(), Recipe()
_USE_FORCE = "pass force=True to replace it"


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
    kind: Kind | Paths,
    paths: Paths | Question | None = None,
    question: Question = _QUESTION,
    *,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
) -> Result:
    """The exact ranking."""
    files, question = _request(kind, paths, question, reading)
    result, notices = _run(limits, lambda workspace: _result(workspace.top(files, question)))
    return replace(result, notices=notices)


def top_sql(
    kind: Kind | Paths,
    paths: Paths | Question | None = None,
    question: Question = _QUESTION,
    *,
    reading: ReadOptions = _READING,
) -> str:
    """SQL that gives the same ranking in plain DuckDB."""
    files, question = _request(kind, paths, question, reading)
    return _run(_LIMITS, lambda workspace: workspace.top_sql(files, question))[0]


def map_reduce(
    kind: Kind | Paths,
    paths: Paths | Question | None = None,
    question: Question = _QUESTION,
    *,
    strategy: Strategy | str | None = None,
    job: JobOptions = _JOB,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
) -> Result:
    """The ranking as a map-reduce job, with its counters. With no strategy it is exact."""
    files, question = _request(kind, paths, question, reading)
    chosen = None if strategy is None else one_of(Strategy, strategy)

    def work(workspace: Workspace) -> Result:
        found = workspace.map_reduce(files, question, job, chosen)
        return replace(_result(found.ranking), counters=found.counters, bounds=found.bounds)

    result, notices = _run(limits, work)
    return replace(result, notices=notices)


def compare(
    kind: Kind | Paths,
    paths: Paths | Question | None = None,
    question: Question = _QUESTION,
    *,
    strategies: Sequence[Strategy | str] = (),
    job: JobOptions = _JOB,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
) -> Comparison:
    """Strategies held against the exact ranking; by default all that apply."""
    names = [strategies] if isinstance(strategies, str) else strategies
    files, question = _request(kind, paths, question, reading)
    chosen = [one_of(Strategy, name) for name in names]
    return _run(limits, lambda workspace: workspace.compare(files, question, job, chosen))[0]


def export(
    kind: Kind | Paths,
    paths: Paths,
    target: PathLike | None = None,
    *,
    force: bool = False,
    raw: bool = False,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
) -> tuple[str, ...]:
    """Write every row in the format of the target's suffix. Returns notices."""
    if target is None:  # The kind is left out.
        kind, paths, target = TABLE.kind, kind, str(paths)
    files, path = _files(str(kind), paths, reading), Path(target)
    output = Destination(choose_format(None, path), path, force, raw, way_out=_USE_FORCE)
    return _run(limits, lambda workspace: workspace.export(files), output)[1]


def sql(
    statements: str,
    *,
    tables: Mapping[str, Paths] | None = None,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
    **by_kind: Paths,
) -> Result:
    """The rows of the last statement. Paths under a kind's name are the table of that name."""
    attached = {kind: _files(kind, paths, reading) for kind, paths in by_kind.items() if paths}
    for name, paths in (tables or {}).items():
        add_table(attached, name, _files(TABLE.kind, paths, reading))

    def work(workspace: Workspace) -> Result:
        session = workspace.open_session(attached, reading)
        last = workspace.sql(session, all_statements(statements))
        columns, rows = (list(last.relation.types()), last.relation.rows()) if last else ([], [])
        return Result(columns, rows, (), session.account.bad_rows, session.account.bad_values)

    result, notices = _run(limits, work)
    return replace(result, notices=notices)


def generate(
    kind: Kind | str, folder: PathLike, recipe: Recipe = _RECIPE, *, force: bool = False
) -> list[Path]:
    """Write seeded sample data, and return the files."""
    chosen, output = one_of(Kind, kind), Destination(force=force, way_out=_USE_FORCE)

    def work(workspace: Workspace) -> list[Path]:
        return list(generator.generate(workspace.engine, chosen, Path(folder), recipe, output))

    return _run(_LIMITS, work)[0]


def _run(
    limits: Limits, work: Callable[[Workspace], Outcome], output: Destination | None = None
) -> tuple[Outcome, tuple[str, ...]]:
    notices: list[str] = []
    with Engine(limits) as engine:
        outcome = supervise(engine, lambda: work(Workspace(engine, notices.extend, output)))
    return outcome, tuple(notices)


def _request(
    kind: Kind | Paths, paths: Paths | Question | None, question: Question, reading: ReadOptions
) -> tuple[Files, Question]:
    """With the kind left out, each argument stands one place earlier."""
    if paths is None or isinstance(paths, Question):
        return _files(TABLE.kind, kind, reading), paths or question
    return _files(str(kind), paths, reading), question


def _files(kind: Kind | str, paths: Paths, reading: ReadOptions) -> Files:
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return Files(one_of(Kind, kind), [os.fspath(path) for path in several], reading)


def _result(ranking: Ranking) -> Result:
    account, rows = ranking.account, ranking.relation.rows()
    columns = ranking.question.columns
    return Result(columns, rows, (), account.bad_rows, account.bad_values, ranking.whole.rows)
