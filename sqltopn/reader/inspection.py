"""Passes over all parts beside the work's own scan: to survey them, mend them and list faults."""

from collections.abc import Callable, Collection, Sequence
from itertools import compress
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.formats.base import Part
from sqltopn.formats.faults import Damage, FaultLog
from sqltopn.reader.batch import Batch, Strictness
from sqltopn.reader.checks import Checks, Test
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.scan import opened
from sqltopn.reader.totals.judging import without_totals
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


def _inspected(found: Sequence[tuple[Part, FaultLog]]) -> Inspected:
    return Inspected(tuple(part for part, _ in found), tuple(log for _, log in found))


def _new_log(engine: Engine, dataset: Dataset, part: Part) -> FaultLog:
    options = dataset.options
    is_listing = bool(options.rejects) or dataset.is_for_sql
    return FaultLog(
        part.file.name, options.skipping, engine.scratch, part.table.diagnosis, is_listing
    )


def survey(owner: Engine, dataset: Dataset, engine: Engine) -> Inspected:
    """Copies go to the `owner`, since the scratch folder of a helper is gone when its task ends."""
    parts = dataset.parts

    def look(helper: Engine, at: int) -> tuple[Part, FaultLog]:
        log = _new_log(owner, dataset, parts[at])
        if parts[at].summed and not parts[at].table.is_complete:  # All of a row's cells count.
            raise Trouble(
                Cause.SHORT_DESCRIPTION, files=[part.file.name for part in parts if part.summed]
            )
        try:
            part = parts[at].survey(owner, log)
            if part.summed:
                part = without_totals(helper, dataset, part.mend(owner, log), log)
        except InputError:
            for earlier in parts[:at]:  # The first bad row is the one to report.
                earlier.mend(owner, _new_log(owner, dataset, earlier))
            raise
        return part, log

    if dataset.size < _WORTH_A_THREAD * len(parts):
        return _inspected([look(engine, at) for at in range(len(parts))])
    return _inspected(each(engine, "Reading", look, range(len(parts))))


def needs_survey_first(dataset: Dataset, cleans_text: bool) -> bool:
    """If it is sure to change the scan, or may spare that the cleaning of every row."""
    return any((cleans_text and part.cleaning is None) or part.summed for part in dataset.parts)


def are_read_alike(before: Sequence[Part], after: Sequence[Part]) -> bool:
    return all(
        (one.path, one.size, one.scan_key) == (other.path, other.size, other.scan_key)
        for one, other in zip(before, after, strict=True)
    )


def mend(engine: Engine, dataset: Dataset) -> Inspected:
    def mend_one(_: Engine, part: Part) -> tuple[Part, FaultLog]:
        log = _new_log(engine, dataset, part)
        return part.mend(engine, log), log

    return _inspected(each(engine, "Checking rows", mend_one, dataset.parts))


def list_bad_rows(engine: Engine, dataset: Dataset) -> tuple[FaultLog, ...]:
    """Those that are well formed, but lack a key or are a header of another table."""
    return _list_faults(engine, dataset, Checks.LENIENT, Batch.bad_rows)


def list_bad_values(
    engine: Engine, dataset: Dataset, checks: Checks, fields: Collection[Field]
) -> tuple[FaultLog, ...]:
    """The cells that do not fit the fields' types, which must be settled."""
    in_order = [f for name in dataset.columns for f in sorted(fields, key=str) if f.column == name]
    return _list_faults(engine, dataset, checks, lambda batch: batch.bad_values(in_order))


def _list_faults(
    engine: Engine,
    dataset: Dataset,
    checks: Checks,
    find: Callable[[Batch], tuple[str, list[Test]]],
) -> tuple[FaultLog, ...]:
    def list_in(helper: Engine, part: Part) -> FaultLog | None:
        """None if it cannot place its faults, as a cached part cannot."""
        log, locate = _new_log(engine, dataset, part), part.locator(helper)
        with opened(helper, dataset.only([part]), Strictness(checks)) as view:
            sql, tests = find(next(view.batches()))
            for row, text, cells in Relation(helper, sql).stream():
                if part.is_checked and log.needs_places:
                    return None
                found = zip(tests, cells, strict=True)
                faults = [test.describe(cell) for test, cell in found if cell is not None]
                is_placed = log.needs_places or faults[0].damage is Damage.FILE
                place = locate(row, text) if is_placed else (0, "")
                # A row that is left out has no values to be bad, and a cell is bad only once.
                own = {fault.column: fault for fault in reversed(faults)}
                for fault in faults if faults[0].damage is Damage.VALUE else faults[:1]:
                    if own[fault.column] is fault:
                        log.add(fault, *place)
        return log

    filled = [part for part in dataset.parts if part.table.columns]
    logs = each(engine, "Checking values", list_in, filled)
    if unplaced := [part.file.name for part in compress(filled, (not log for log in logs))]:
        raise Trouble(Cause.SHORT_DESCRIPTION, files=unplaced)
    return tuple(filter(None, logs))


def count_good_rows(
    engine: Engine, dataset: Dataset, checks: Checks, value_logs: Sequence[FaultLog], name: str
) -> int:
    """Of one file, after a scan with these checks has passed."""
    parts = [part for part in dataset.parts if part.file.name == name and part.table.columns]
    if checks is Checks.HOPEFUL:  # Then every well-formed row is one of data.
        count = sum(part.count_rows(engine) - len(part.left_out) for part in parts)
    else:
        with opened(engine, dataset.only(parts), Strictness(Checks.LENIENT)) as view:
            count = Relation(engine, view.texts([])).count()
    return count - sum(log.bad_rows for log in value_logs if log.file == name)


def refuse_corrupt_file(engine: Engine, dataset: Dataset, failure: duckdb.Error) -> None:
    """For some damage inside a binary file, DuckDB raises a plain Error that names no file.

    Each is then read on its own, unless that would mean fetching all of it.
    """
    for part in dataset.parts if type(failure) is duckdb.Error else ():
        if any(own.sql_type for own in part.table.storage) and not part.file.store.is_remote:
            try:
                with part.open() as path:
                    cells = part.cells(engine, [part], [path]).rows
                    engine.row(f"SELECT max(hash(COLUMNS(*))) FROM ({cells})")
            except duckdb.Error as own:
                if str(own) == str(failure):
                    raise InputError(f"{part.file.name}: the file is corrupt: {own}") from None
