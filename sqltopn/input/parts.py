"""The parts that a reader scans, taken through only the stages that they turn out to need."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cached_property

from sqltopn.errors import InputError
from sqltopn.input import totals
from sqltopn.input.columns import Field
from sqltopn.input.dataset import Dataset
from sqltopn.input.evidence import LARGE_INPUT, sample_of
from sqltopn.input.faults import Damage, FaultLog, account_of
from sqltopn.input.fetching import fetch
from sqltopn.input.formats.base import Part
from sqltopn.input.scans.checks import LENIENT
from sqltopn.input.scans.select import opened
from sqltopn.input.shares import Flow, for_mending, for_scanning
from sqltopn.model.account import Account
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.tasks import Pool, each

# On smaller parts, threads only wait for each other's turn at Python.
_WORTH_A_THREAD = 2**18


class Misread(Exception):
    """A scan read some part as it is, which the survey then found to need another way."""


def _way_to_read(part: Part) -> Hashable:
    return part.path, part.size, part.scan_key


class Parts:
    """Unpacked at once, surveyed by the end of the first scan, and mended if a scan refuses them.

    Copies go to the scratch folder of `engine`, since a helper's is gone when its task ends.
    """

    def __init__(self, engine: Engine, dataset: Dataset, spread: bool, flow: Flow) -> None:
        self._engine, self._dataset = engine, dataset
        parts = list(dataset.parts)
        fetch(engine, parts)
        if any(part.packed for part in parts):
            parts = each(engine, "Unpacking", lambda _, part: part.unpacked(engine), parts)
        self.in_order = flow is not Flow.ANY_ORDER
        self.current = for_scanning(dataset, parts, engine.threads, flow) if spread else parts
        self._is_large = spread and sum(part.size for part in parts) >= LARGE_INPUT
        self._surveyed = self._knows_cleaning = self._tried_each = self._mended = False
        self._survey_under_way: Future[list[tuple[Part, FaultLog]]] | None = None
        self._row_logs: list[FaultLog] = []
        self._cell_logs: list[FaultLog] = []
        self._lines: dict[str, int] = {}
        self._listed: frozenset[Field] | None = None

    @cached_property
    def sample(self) -> tuple[Part, ...]:
        return sample_of(self._engine, self.current)

    def _log(self, part: Part) -> FaultLog:
        skipping = self._dataset.options.skipping
        return FaultLog(part.file.name, skipping, self._engine.scratch, part.diagnosis)

    @contextmanager
    def surveying(self, columns: Collection[str]) -> Iterator[None]:
        """The survey can use only one core, so a large one goes on beside the other work."""
        has_begun = self._surveyed or self._survey_under_way
        if not has_begun:
            self.current = [part.expecting(columns) for part in self.current]
        if has_begun or not self._is_large:
            yield
            return
        with Pool(self._engine) as pool:
            self._survey_under_way = pool.submit(self._survey_of_all)
            try:
                yield
            finally:
                self._survey_under_way = None

    @contextmanager
    def for_a_scan(self, with_cleaning: bool) -> Iterator[list[Part]]:
        """If the survey is under way, it raises Misread when that shows the scan to be void."""
        has_totals = (totals.may_hold_totals(self._dataset, part) for part in self.current)
        with_cleaning &= any(part.may_need_less_cleaning for part in self.current)
        if self._surveyed or not self._survey_under_way or with_cleaning or any(has_totals):
            self.survey(with_cleaning)
            yield self.current
            return
        hoped = self.current
        try:
            yield hoped
        finally:
            self.survey(with_cleaning=False)
            if list(map(_way_to_read, hoped)) != list(map(_way_to_read, self.current)):
                raise Misread

    def survey(self, with_cleaning: bool) -> None:
        """Knowing how little cleaning the texts need may take another pass, but spares each row."""
        engine, under_way = self._engine, self._survey_under_way
        if not self._surveyed:
            self._advance(under_way.result() if under_way else self._survey_of_all(engine))
            self._surveyed = True
        if with_cleaning and not self._knows_cleaning:
            self.current = each(engine, "Reading", lambda e, p: p.with_cleaning(e), self.current)
            self._knows_cleaning = True

    def _survey_of_all(self, engine: Engine) -> list[tuple[Part, FaultLog]]:
        parts = self.current

        def look(helper: Engine, at: int) -> tuple[Part, FaultLog]:
            whole, log = parts[at], self._log(parts[at])
            try:
                part = whole.surveyed(self._engine, log)
                if totals.may_hold_totals(self._dataset, whole):
                    part = totals.without_totals(
                        helper, self._dataset, part.mended(self._engine, log), log
                    )
            except InputError:
                for earlier in parts[:at]:  # The first bad row is the one to report.
                    earlier.mended(self._engine, self._log(earlier))
                raise
            return part, log

        if sum(part.size for part in parts) < _WORTH_A_THREAD * len(parts):
            return [look(engine, at) for at in range(len(parts))]
        return each(engine, "Reading", look, range(len(parts)))

    def make_exact(self) -> bool:
        """Whether there was any part whose numbers a scan could round."""
        if not any(part.may_round for part in self.current):
            return False
        self.current = each(self._engine, "Reading", lambda e, p: p.exact(e), self.current)
        return True

    def mend(self) -> bool:
        """Whether there was anything left to try."""
        if self._mended:
            return False
        if self._is_large and not self._tried_each:
            self._tried_each = True
            if self._mend_refused():
                return True
        self._mend_all()
        return True

    def _mend_refused(self) -> bool:
        """DuckDB finds the few shares that have a bad line far sooner than mending would."""

        def mend(helper: Engine, part: Part) -> tuple[Part, FaultLog] | None:
            try:
                with part.opened() as path:
                    helper.row(f"SELECT count(*) FROM ({part.cells(helper, [part], [path])})")
            except duckdb.InvalidInputException:
                return self._mended_part(helper, part)
            return None

        shares = for_mending(self._dataset, self.current)
        found = each(self._engine, "Checking rows", mend, shares)
        self.current = [
            outcome[0] if outcome else part for part, outcome in zip(shares, found, strict=True)
        ]
        self._row_logs += [outcome[1] for outcome in found if outcome]
        return any(found)

    def _mend_all(self) -> None:
        self._advance(each(self._engine, "Checking rows", self._mended_part, self.current))
        self._mended = True

    def _mended_part(self, _: Engine, part: Part) -> tuple[Part, FaultLog]:
        log = self._log(part)
        return part.mended(self._engine, log), log

    def _advance(self, outcomes: list[tuple[Part, FaultLog]]) -> None:
        self.current = [part for part, _ in outcomes]
        self._row_logs += [log for _, log in outcomes]

    def refuse_corrupt_file(self, failure: duckdb.Error) -> None:
        """For some damage inside Parquet, DuckDB raises a plain Error that names no file.

        Each is then read on its own, unless that would mean fetching all of it.
        """
        if type(failure) is not duckdb.Error:
            return
        engine = self._engine
        for part in (p for p in self.current if p.stored_types and not p.file.store.is_remote):
            try:
                with part.opened() as path:
                    cells = part.cells(engine, [part], [path])
                    engine.row(f"SELECT max(hash(COLUMNS(*))) FROM ({cells})")
            except duckdb.Error as own:
                if str(own) == str(failure):
                    raise InputError(f"{part.file.name}: the file is corrupt: {own}") from None

    def knows_faults_of(self, fields: Collection[Field]) -> bool:
        return self._listed is not None and self._listed.issuperset(fields)

    def list_faults(self, dataset: Dataset, fields: Collection[Field]) -> None:
        """Find the cells that do not fit the dataset's types, and the rows that lack a key."""
        listed = frozenset(fields) | (self._listed or frozenset())
        # A column that is read in several forms has each of its bad values listed once.
        by_column = {wanted.column: wanted for wanted in sorted(listed, key=str)}
        by_position = [by_column[column] for column in dataset.columns if column in by_column]
        if any(part.has_titles_among_rows for part in self.current):
            self._mend_all()

        def list_in(helper: Engine, part: Part) -> FaultLog:
            log, locate = self._log(part), part.locator(helper)
            with opened(helper, dataset.only([part]), LENIENT) as select:
                sql, tests = next(select.batches()).faults(by_position)
                for batch in Relation(helper, sql).batches():
                    for row, text, cells in batch:
                        found = zip(tests, cells, strict=True)
                        faults = [test.describe(cell) for test, cell in found if cell is not None]
                        place = locate(row, text)
                        # A row that is left out has no values to be bad.
                        for fault in faults if faults[0].damage is Damage.VALUE else faults[:1]:
                            log.add(fault, *place)
            return log

        filled = [part for part in self.current if part.columns]
        self._cell_logs = each(self._engine, "Checking values", list_in, filled)
        self._listed = listed

    def account(self, names: Sequence[str]) -> Account:
        """For the files of these names."""
        wanted = set(names)
        logs = [log for log in self._row_logs + self._cell_logs if log.file in wanted]
        parts = [part for part in self.current if part.file.name in wanted]
        faulty = {log.file for log in logs if log.has_faults}
        # A job's split counts its lines in any case, since another of the file's may have faults.
        counts_all = self._dataset.splits and self._dataset.options.skipping
        for name in (wanted if counts_all else faulty) - self._lines.keys():
            own = (part for part in parts if part.file.name == name and part.columns)
            self._lines[name] = sum(part.count_lines(self._engine) for part in own)
        lines = {name: self._lines.get(name, 0) for name in names}
        footers = tuple(skip for part in parts for skip in part.skipped_at_end)
        return Account(skips=footers) + account_of(self._engine, lines, logs)
