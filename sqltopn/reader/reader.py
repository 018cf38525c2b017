"""Run some work over checked rows, and account for every line.

A sample proposes, and the scan proves. The reader guesses types from a sample, and has DuckDB read
the files in place, in a scan that fails on whatever would overturn a guess. Beside the scan, it
surveys the bytes for what DuckDB does not check.

- A clean file needs only that: a sample, a survey and one scan.
- A wrong guess fails the scan. A census of the column settles its type, and the work starts again.
- A bad line fails it too. The files are mended, which names the line and stops the run or, under
  --skip-bad, leaves it out of a private copy. The work starts again on the copy.

A file that may be a report is mended in the survey, and its totals are left out, before any scan.
`Reader._remedy` has all the cases.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Generic, NamedTuple

from sqltopn.errors import BadValueError
from sqltopn.formats.base import Part
from sqltopn.formats.faults import FaultLog, account_of
from sqltopn.model.account import Account
from sqltopn.reader import growth, guessing, inspection
from sqltopn.reader.batch import Strictness
from sqltopn.reader.checks import Checks
from sqltopn.reader.cutting import Flow, ready_to_scan
from sqltopn.reader.dataset import Dataset
from sqltopn.reader.scan import Scan, View, sampler
from sqltopn.reader.sources import described_again
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine, Outcome
from sqltopn.runtime.tasks import Pool
from sqltopn.runtime.tuning import TUNING, trace
from sqltopn.values.census import Profiles
from sqltopn.values.fields import FILE, Field, Fields
from sqltopn.values.trouble import Cause, Trouble

Step = Callable[[], object]


class Reading(NamedTuple, Generic[Outcome]):
    outcome: Outcome
    account: Account


def until_done(work: Callable[[], Outcome], remedy: Callable[[Trouble], Step]) -> Outcome:
    """Try the work, and after each trouble apply its remedy and try again.

    A remedy that meets trouble itself waits for the remedy of that. The loop ends, since each
    remedy learns something new, and `remedy` raises if none would.
    """
    remedies: list[Step] = []
    while True:
        try:
            if not remedies:
                return work()
            remedies[-1]()
            remedies.pop()
        except Trouble as trouble:
            remedies.append(remedy(trouble))


class Reader:
    """Run work over a dataset's checked rows, and remedy the trouble that it meets.

    A map task's reader does not have all rows. It passes on any trouble that concerns them all,
    such as a doubt about a type. Its `dataset` has the parts to scan, and all that is known of
    their types so far.
    """

    def __init__(
        self,
        engine: Engine,
        dataset: Dataset,
        flow: Flow = Flow.ANY_ORDER,
        has_all_rows: bool = True,
    ) -> None:
        dataset.check_reads()
        self._engine, self._flow, self._has_all_rows = engine, flow, has_all_rows
        self._start_with(dataset)

    def _start_with(self, described: Dataset) -> None:
        """Forget all that has been learned, and get ready to read these files."""
        self._described = described
        self.dataset = replace(described, parts=ready_to_scan(self._engine, described, self._flow))
        self._sampled = sampler(self._engine, self.dataset.parts)
        self._checks = Checks.HOPEFUL
        self._survey: Future[inspection.Inspected] | None = None
        self._is_surveyed = self._is_mended = False
        self._row_logs: tuple[FaultLog, ...] = ()
        # The fields whose bad values are in the `_value_logs`. Scans read those as missing.
        self._listed: frozenset[Field] = frozenset()
        self._value_logs: tuple[FaultLog, ...] = ()

    def run(self, likely: Collection[Field], work: Callable[[Scan], Outcome]) -> Reading[Outcome]:
        """Run the work, and return its outcome with the account of all lines.

        The work may be started several times, so it must have no effect until it ends. It is
        `likely` to read these fields, whose types are guessed beforehand.
        """

        def attempt() -> Reading[Outcome]:
            self._guess(likely)
            with self._scan() as scan:
                return Reading(work(scan), scan.account)

        def read() -> Reading[Outcome]:
            try:
                with self._surveying():
                    outcome, counted = until_done(attempt, self._remedy)
                    account = self._account() + counted
            except Exception:
                growth.require_no_half_line(self.dataset.parts)
                raise
            dataset = self.dataset
            grown = (
                growth.grown_parts(dataset.parts) if self._has_all_rows else dataset.check_reads()
            )
            growth.require_bounded(grown)
            return Reading(outcome, account + growth.account_of_growth(grown))

        return until_done(read, self._remedy)

    def _remedy(self, trouble: Trouble) -> Step:
        """Choose the step that remedies a trouble. If that has been tried, raise its error."""
        match trouble.cause:
            case Cause.OVERTAKEN:
                return lambda: None  # The survey has put the parts right.
            case Cause.MALFORMED_LINE if not self._is_mended:
                return self._mend
            # A hopeful scan fails on blank rows and headers too; a thorough one only on bad rows.
            case Cause.ODD_ROW if self._checks is Checks.HOPEFUL:
                return self._check_thoroughly
            case Cause.ODD_ROW if self._checks is Checks.THOROUGH:
                return self._list_bad_rows
            case Cause.MUST_REOPEN if self._has_all_rows:
                return partial(self._describe_again, trouble.files)
            case Cause.MUST_REOPEN:
                raise trouble
        # Any other trouble may come of a wrong guess, so only settled types can make it a fault.
        if guessed := guessing.columns_to_settle(self.dataset, trouble):
            if not self._has_all_rows:
                raise Trouble(Cause.DOUBTFUL_TYPE, guessed)
            return partial(self._settle, guessed)
        settled = self.dataset.settled_fields(trouble.fields)
        if trouble.cause is Cause.ODD_CELL and not self._listed.issuperset(settled):
            return partial(self._list_bad_values, settled)
        raise trouble.error or AssertionError(trouble)

    # Guessing and attempting

    def guess(self, fields: Iterable[Field]) -> None:
        """Give the fields the types that a sample suggests, ahead of any work."""
        until_done(partial(self._guess, list(fields)), self._remedy)

    def _guess(self, fields: Iterable[Field]) -> None:
        if self._has_all_rows:
            sample = Scan.of_sample(self._engine, self.dataset, self._sampled)
            self.dataset = guessing.guessed(sample, self.dataset, fields)

    @contextmanager
    def _surveying(self) -> Iterator[None]:
        """Survey a large input beside the work inside this, since a survey uses only one core."""
        is_large = self._flow is not Flow.UNCUT and self.dataset.size >= TUNING.large_input
        if self._is_surveyed or not is_large:
            yield
            return
        with Pool(self._engine) as pool:
            self._survey = pool.submit(partial(inspection.survey, self._engine, self.dataset))
            try:
                yield
            finally:
                self._survey = None

    @contextmanager
    def _scan(self) -> Iterator[Scan]:
        """Give a scan. Its outcome or failure counts only if the survey agrees with how it read."""
        # The parts as the scan took them, if it did not wait for the survey.
        unsurveyed: list[Sequence[Part]] = []

        def parts(reads_text: bool) -> Sequence[Part]:
            if self._survey and not inspection.needs_survey_first(self.dataset, reads_text):
                trace("survey beside the scan")
                unsurveyed.append(self.dataset.parts)
            else:
                self._finish_survey()
            return self.dataset.parts

        strictness = Strictness(self._checks, self._listed)
        in_order = self._flow is not Flow.ANY_ORDER
        try:
            yield Scan(self._engine, self.dataset, parts, strictness, in_order, self._sampled)
        except duckdb.Error as error:
            inspection.refuse_corrupt_file(self._engine, self.dataset, error)
            raise
        finally:
            if unsurveyed:
                self._finish_survey()
                if not inspection.are_read_alike(unsurveyed[0], self.dataset.parts):
                    trace("scan again")
                    raise Trouble(Cause.OVERTAKEN)

    def _finish_survey(self) -> None:
        if not self._is_surveyed:
            engine, beside = self._engine, self._survey
            found = beside.result() if beside else inspection.survey(engine, self.dataset, engine)
            self._take_over(found)
            self._is_surveyed = True

    # Remedies

    def _mend(self) -> None:
        trace("mend")
        self._finish_survey()
        self._take_over(inspection.mend(self._engine, self.dataset))
        self._is_mended = True

    def _check_thoroughly(self) -> None:
        trace("check thoroughly")
        self._checks = Checks.THOROUGH

    def _list_bad_rows(self) -> None:
        if not self._is_mended:  # So that it is always the same fault that stops the run.
            self._mend()
        self._row_logs += inspection.list_bad_rows(self._engine, self.dataset)
        self._checks = Checks.LENIENT

    def _settle(self, columns: Sequence[str]) -> None:
        typed = guessing.settled(self.dataset, columns, self._census)
        self.dataset = replace(typed, parts=self.dataset.parts)  # It may have surveyed them.

    def _census(self, columns: Sequence[str], files: Collection[str]) -> list[Profiles]:
        with self._scan() as scan:
            return [guessing.census(scan, columns, files)]

    def _list_bad_values(self, fields: Collection[Field]) -> None:
        dataset, listed = self.dataset, self._listed.union(fields)
        try:
            self._value_logs = inspection.list_bad_values(
                self._engine, dataset, self._checks, listed
            )
            self._listed = listed
        except BadValueError as fault:
            if not dataset.is_for_sql:
                raise
            self.dataset = dataset.without(fault)  # It stops only what reads the column.

    def _describe_again(self, files: Collection[str]) -> None:
        trace("describe again")
        self._start_with(described_again(self._engine, self._described, files))

    def _take_over(self, found: inspection.Inspected) -> None:
        """Read the inspected parts from now on, and keep the logs of their rows."""
        self.dataset = replace(self.dataset, parts=found.parts)
        self._row_logs += found.logs

    # After the work

    def _account(self) -> Account:
        logs = self._row_logs + self._value_logs
        faulty = {log.file for log in logs if log.has_faults}
        count = partial(
            inspection.count_good_rows, self._engine, self.dataset, self._checks, self._value_logs
        )
        # A job knows the number of each split's rows from its partial results.
        names = dict.fromkeys(p.file.name for p in self.dataset.parts if p.file.name in faulty)
        good_rows = {name: count(name) if self._has_all_rows else 0 for name in names}
        return self.dataset.account + account_of(self._engine, good_rows, logs)

    def view(
        self, likely: Collection[Field], fields_of: Callable[[Dataset], Fields]
    ) -> Reading[View]:
        """Check every row, and give SQL for the fields that can then be read again and again."""

        def read_all(scan: Scan) -> int:
            fields = fields_of(scan.dataset)
            fallible = {
                name: wanted
                for name, wanted in fields.items()
                if scan.dataset.type_of(wanted).can_fail
            }
            self._engine.begin("Checking rows")
            with scan.rows(fallible or {"file": FILE}) as rows:
                return int(self._engine.row(f"SELECT count(*), count(COLUMNS(*)) FROM ({rows})")[0])

        count, account = self.run(likely, read_all)
        account.require_rows(count)
        return Reading(View.lasting(self._engine, self.dataset, self._checks), account)
