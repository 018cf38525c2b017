"""Passes over all parts beside the work's own scan: to survey them, mend them and list faults."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.formats.base import Part
from sqltopn.formats.faults import Damage, FaultLog
from sqltopn.reader.batch import Batch, Strictness
from sqltopn.reader.checks import Checks, Test
from sqltopn.reader.cutting import with_reports_marked
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.scan import opened
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.tasks import each
from sqltopn.values.fields import Field
from sqltopn.values.trouble import Cause, Trouble

# On smaller parts, threads only wait for each other's turn at Python.
_WORTH_A_THREAD = 2**18


class Inspected(NamedTuple):
    """The parts as they are to be read from now on, and what was found in each."""

    parts: tuple[Part, ...]
    logs: tuple[FaultLog, ...]


def _new_log(engine: Engine, dataset: Dataset, part: Part) -> FaultLog:
    options = dataset.options
    is_listing = bool(options.rejects) or dataset.is_for_sql
    return FaultLog(
        part.file.name, options.skipping, engine.scratch, part.table.diagnosis, is_listing
    )


def survey(owner: Engine, dataset: Dataset, engine: Engine) -> Inspected:
    """Look for what DuckDB would misread without a word, and leave out the totals of reports.

    Copies go to the `owner`, since the scratch folder of a helper is gone when its task ends.
    """
    parts = with_reports_marked(engine, dataset, dataset.parts)
    reports = [part for part in parts if part.may_have_totals]
    if not all(part.table.is_complete for part in reports):  # All of a row's cells count.
        raise Trouble(Cause.MUST_REOPEN, files=[part.file.name for part in reports])
    logs = tuple(_new_log(owner, dataset, part) for part in parts)

    @contextmanager
    def earlier_faults_first(at: int) -> Iterator[None]:
        """See to it that the first bad row is the one to stop the run."""
        try:
            yield
        except InputError:
            for earlier in parts[:at]:
                earlier.mend(owner, _new_log(owner, dataset, earlier))
            raise

    def survey_part(helper: Engine, at: int) -> Part:
        with earlier_faults_first(at):
            part = parts[at].survey(owner, logs[at])
            if part.may_have_totals:
                part = part.mend(owner, logs[at])
                part = replace(part, row_count=part.count_rows(helper))
        return _with_bad_lines_placed(helper, dataset, part, logs[at])

    if dataset.size < _WORTH_A_THREAD * len(parts):
        surveyed = [survey_part(engine, at) for at in range(len(parts))]
    else:
        surveyed = each(engine, "Reading", survey_part, range(len(parts)))
    if reports:
        from sqltopn.reader.totals import read_reports, without_totals

        for at, report in read_reports(engine, dataset, surveyed).items():
            with earlier_faults_first(at):
                surveyed[at] = without_totals(engine, surveyed[at], report, logs[at])
    return Inspected(tuple(surveyed), logs)


def needs_survey_first(dataset: Dataset, cleans_text: bool) -> bool:
    """Tell whether the survey is likely to change the scan, or may spare it some cleaning."""
    return any(
        (cleans_text and part.cleaning is None) or part.may_have_totals for part in dataset.parts
    )


def are_read_alike(before: Sequence[Part], after: Sequence[Part]) -> bool:
    def reading(part: Part) -> Hashable:
        return part.path, part.size, part.scan_key, part.left_out

    return list(map(reading, before)) == list(map(reading, after))


def mend(engine: Engine, dataset: Dataset) -> Inspected:
    """Leave the lines that DuckDB cannot read out of all parts, or stop at the first."""
    logs = tuple(_new_log(engine, dataset, part) for part in dataset.parts)

    def mend_part(helper: Engine, at: int) -> Part:
        part = dataset.parts[at].mend(engine, logs[at])
        return _with_bad_lines_placed(helper, dataset, part, logs[at])

    return Inspected(tuple(each(engine, "Checking rows", mend_part, range(len(logs)))), logs)


def _with_bad_lines_placed(engine: Engine, dataset: Dataset, part: Part, log: FaultLog) -> Part:
    """Note which rows follow the lines that mending has just left out, if --fill-down needs it."""
    if not (log.bad_lines and dataset.options.fill_down) or part.is_cached:
        return part
    locate, bad_lines, rows = part.locator(engine), sorted(log.bad_lines), []
    passed = 0
    for row in range(1, part.count_rows(engine) + 1):
        line, _ = locate(row, "")
        if (above := bisect_left(bad_lines, line)) > passed:
            rows.append(row)
            passed = above
    return replace(part, below_bad_lines=tuple(rows))


def list_bad_rows(engine: Engine, dataset: Dataset) -> tuple[FaultLog, ...]:
    """List the rows that are well formed, but lack a key or are a header of another table."""
    return _list_faults(engine, dataset, Checks.LENIENT, Batch.bad_rows)


def list_bad_values(
    engine: Engine, dataset: Dataset, checks: Checks, fields: Collection[Field]
) -> tuple[FaultLog, ...]:
    """List the cells that do not fit the fields' types, which must be settled."""
    in_order = [f for name in dataset.columns for f in sorted(fields, key=str) if f.column == name]
    return _list_faults(engine, dataset, checks, lambda batch: batch.bad_values(in_order))


def _list_faults(
    engine: Engine,
    dataset: Dataset,
    checks: Checks,
    find: Callable[[Batch], tuple[str, list[Test]]],
) -> tuple[FaultLog, ...]:
    def list_in(helper: Engine, part: Part) -> FaultLog | None:
        """List a part's faults, or give None if they need lines, which a cached part lacks."""
        log, locate = _new_log(engine, dataset, part), part.locator(helper)
        with opened(helper, dataset.only([part]), Strictness(checks)) as view:
            sql, tests = find(next(view.batches()))
            for row, text, cells in Relation(helper, sql).stream():
                if part.is_cached and log.needs_places:
                    return None
                found = zip(tests, cells, strict=True)
                faults = [test.describe(cell) for test, cell in found if cell is not None]
                is_placed = log.needs_places or faults[0].damage is Damage.FILE
                place = locate(row, text) if is_placed else (0, "")
                if faults[0].damage is not Damage.VALUE:  # A row that is left out has no values.
                    del faults[1:]
                for _, of_one_cell in groupby(faults, lambda fault: fault.column):
                    log.add(next(of_one_cell), *place)
        return log

    filled = [part for part in dataset.parts if part.table.columns]
    logs = each(engine, "Checking values", list_in, filled)
    if unplaced := [part.file.name for part, log in zip(filled, logs, strict=True) if not log]:
        raise Trouble(Cause.MUST_REOPEN, files=unplaced)
    return tuple(filter(None, logs))


def count_good_rows(
    engine: Engine, dataset: Dataset, checks: Checks, value_logs: Sequence[FaultLog], name: str
) -> int:
    """Count the rows of one file, after a scan with these checks has passed."""
    parts = [part for part in dataset.parts if part.file.name == name and part.table.columns]
    if checks is Checks.HOPEFUL:  # Then every well-formed row is one of data.
        count = sum(part.count_rows(engine) - len(part.left_out) for part in parts)
    else:
        with opened(engine, dataset.only(parts), Strictness(Checks.LENIENT)) as view:
            count = sum(Relation(engine, batch.texts({})).count() for batch in view.batches())
    return count - sum(log.bad_rows for log in value_logs if log.file == name)


def refuse_corrupt_file(engine: Engine, dataset: Dataset, failure: duckdb.Error) -> None:
    """For some damage inside a binary file, DuckDB raises a plain Error that names no file.

    Each is then read on its own, unless that would mean fetching all of it.
    """
    if type(failure) is not duckdb.Error:
        return
    for part in dataset.parts:
        if any(own.sql_type for own in part.table.storage) and not part.file.store.is_remote:
            try:
                with part.open() as path:
                    cells = part.cells(engine, [part], [path]).rows
                    engine.row(f"SELECT max(hash(COLUMNS(*))) FROM ({cells})")
            except duckdb.Error as own:
                if str(own) == str(failure):
                    raise InputError(f"{part.file.name}: the file is corrupt: {own}") from None
