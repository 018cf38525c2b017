"""Offer the commands as Python functions, which docs/python.md describes.

Each function opens an engine, calls the workspace once, and returns plain data. None prints
anything: notices are returned, and failures are raised as SqltopnError. The kind of file may be
left out, so top("sales.csv") is top("table", "sales.csv").
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqltopn import generator
from sqltopn.adhoc.statements import all_statements
from sqltopn.api.keywords import with_keywords
from sqltopn.api.results import Comparison, Look, Result, ranked
from sqltopn.api.running import USE_FORCE, PathLike, file_output, run
from sqltopn.errors import one_of
from sqltopn.generator import Recipe
from sqltopn.looking.spelling import for_python
from sqltopn.model.look import USUAL_VALUES, LookOptions
from sqltopn.model.options import (
    DataFrame,
    Files,
    JobOptions,
    ReadOptions,
    Strategy,
    add_table,
    inputs_of,
)
from sqltopn.model.question import Question
from sqltopn.model.schema import TABLE, Kind
from sqltopn.output.destination import Destination
from sqltopn.runtime.engine import Limits
from sqltopn.safeguards import files_named_in
from sqltopn.workspace import Workspace

Paths = PathLike | DataFrame | Sequence[PathLike | DataFrame]

_QUESTION, _READING, _JOB = Question(), ReadOptions(), JobOptions()
_LIMITS, _RECIPE = Limits(), Recipe()


def look(
    kind: Kind | Paths,
    paths: Paths | None = None,
    *,
    n: int = USUAL_VALUES,
    where: str | Sequence[str] = (),
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
    cache: PathLike | None = None,
) -> Look:
    """Describe a table: each column's type and figures, with its `n` commonest values."""
    files = (
        _files(TABLE.kind, kind, reading) if paths is None else _files(str(kind), paths, reading)
    )
    options = LookOptions(n, Question(where=where).conditions)

    def work(workspace: Workspace) -> Look:
        return Look(**vars(workspace.look(files, options, for_python)), _inputs=workspace.inputs)

    return run(limits, work, cache=cache)[0]


def top(
    kind: Kind | Paths,
    paths: Paths | Question | None = None,
    question: Question = _QUESTION,
    *,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
    cache: PathLike | None = None,
    **keywords: Any,
) -> Result:
    """Return the exact ranking. Keywords such as by= and sum= make or change the question."""
    files, question = _request(kind, paths, question, reading, keywords)

    def work(workspace: Workspace) -> Result:
        return ranked(workspace.top(files, question), workspace.inputs)

    result, notices = run(limits, work, cache=cache)
    return replace(result, notices=notices)


def top_sql(
    kind: Kind | Paths,
    paths: Paths | Question | None = None,
    question: Question = _QUESTION,
    *,
    reading: ReadOptions = _READING,
    **keywords: Any,
) -> str:
    """Return SQL that gives the same ranking as `top` in plain DuckDB."""
    files, question = _request(kind, paths, question, reading, keywords)
    return run(_LIMITS, lambda workspace: workspace.top_sql(files, question))[0]


def map_reduce(
    kind: Kind | Paths,
    paths: Paths | Question | None = None,
    question: Question = _QUESTION,
    *,
    strategy: Strategy | str | None = None,
    job: JobOptions = _JOB,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
    cache: PathLike | None = None,
    **keywords: Any,
) -> Result:
    """Rank by a map-reduce job, and give its counters too. With no strategy it is exact."""
    files, question = _request(kind, paths, question, reading, keywords)
    chosen = None if strategy is None else one_of(Strategy, strategy)

    def work(workspace: Workspace) -> Result:
        found = workspace.map_reduce(files, question, job, chosen)
        result = ranked(found.labelled, workspace.inputs)
        return replace(result, counters=found.counters, bounds=found.bounds)

    result, notices = run(limits, work, cache=cache)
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
    cache: PathLike | None = None,
    **keywords: Any,
) -> Comparison:
    """Hold strategies against the exact ranking: by default the usual ones, or "all"."""
    names = [strategies] if isinstance(strategies, str) else strategies
    files, question = _request(kind, paths, question, reading, keywords)
    chosen = [one_of(Strategy, name) for name in names]

    def work(workspace: Workspace) -> Comparison:
        found = workspace.compare(files, question, job, chosen)
        return Comparison(**vars(found), _inputs=workspace.inputs)

    return run(limits, work, cache=cache)[0]


def export(
    kind: Kind | Paths,
    paths: Paths,
    target: PathLike | None = None,
    *,
    force: bool = False,
    raw: bool = False,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
    cache: PathLike | None = None,
) -> tuple[str, ...]:
    """Write every row in the format of the target's suffix, and return the notices.

    With `force` it may replace a file. With `raw`, CSV keeps text that looks like a formula as it
    is, although a spreadsheet would run it.
    """
    if target is None:  # The kind is left out, so each argument came one place earlier.
        kind, paths, target = TABLE.kind, kind, str(paths)
    files, output = _files(str(kind), paths, reading), file_output(target, force, raw)
    return run(limits, lambda workspace: workspace.export(files), output, cache)[1]


def sql(
    statements: str,
    *,
    tables: Mapping[str, Paths] | None = None,
    reading: ReadOptions = _READING,
    limits: Limits = _LIMITS,
    cache: PathLike | None = None,
    **by_kind: Paths,
) -> Result:
    """Run statements over files, and return the rows of the last.

    `tables` maps names to paths. A keyword such as orders= attaches paths as that kind, under its
    name.
    """
    attached = {
        kind: _files(kind, paths, reading)
        for kind, paths in by_kind.items()
        if paths is not None and inputs_of(paths)
    }
    for name, paths in (tables or {}).items():
        add_table(attached, name, _files(TABLE.kind, paths, reading))

    def work(workspace: Workspace) -> Result:
        last, session = workspace.sql(attached, reading, all_statements(statements))
        types, rows = (last.relation.types(), last.relation.rows()) if last else ({}, [])
        inputs = [*workspace.inputs, *map(os.path.abspath, files_named_in([statements]))]
        reuses = [table.source.cache.reuse(table.dataset) for table in session.tables.values()]
        reused = None if cache is None else sum(reuse.reused for reuse in reuses if reuse)
        return Result(
            list(types),
            rows,
            bad_rows=session.account.bad_rows,
            bad_values=session.account.bad_values,
            files_reused=reused,
            _types=types,
            _is_list=bool(last and last.is_list),
            _inputs=inputs,
        )

    result, notices = run(limits, work, cache=cache)
    return replace(result, notices=notices)


def generate(
    kind: Kind | str, folder: PathLike, recipe: Recipe = _RECIPE, *, force: bool = False
) -> list[Path]:
    """Write seeded sample data, and return the files."""
    chosen, output = one_of(Kind, kind), Destination(force=force, way_out=USE_FORCE)

    def work(workspace: Workspace) -> list[Path]:
        return list(generator.generate(workspace.engine, chosen, Path(folder), recipe, output))

    return run(_LIMITS, work)[0]


def _request(
    kind: Kind | Paths,
    paths: Paths | Question | None,
    question: Question,
    reading: ReadOptions,
    keywords: Mapping[str, Any],
) -> tuple[Files, Question]:
    """Return the files and the question from the arguments of `top` and its kin.

    If the kind is left out, the paths and the question each came one place earlier.
    """
    if paths is None or isinstance(paths, Question):
        return _files(TABLE.kind, kind, reading), with_keywords(paths or question, keywords)
    return _files(str(kind), paths, reading), with_keywords(question, keywords)


def _files(kind: Kind | str, paths: Paths, reading: ReadOptions) -> Files:
    return Files(one_of(Kind, kind), inputs_of(paths), reading)
