"""Run a query over checked rows, and account for every line.

The reader is hopeful. It takes types from a sample, and has DuckDB read the files in place with
checks that fail on anything unexpected. Only then does it look closer, and run the work again.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from sqltopn.input import evidence
from sqltopn.input.columns import FILE, Field, TypesInDoubt
from sqltopn.input.dataset import Dataset
from sqltopn.input.formats.base import ODD_NUMBER
from sqltopn.input.parts import Misread, Parts
from sqltopn.input.scan import Fields, OddCell, Scan
from sqltopn.input.scans.checks import ODD_ROW, Checks
from sqltopn.input.scans.select import Select
from sqltopn.input.shares import Flow
from sqltopn.input.values.census import Findings
from sqltopn.model.account import Account
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine

Outcome = TypeVar("Outcome")


class Reading(NamedTuple, Generic[Outcome]):
    outcome: Outcome
    account: Account


class Reader:
    """With `spread`, a large file is cut so that every thread has a part.

    DuckDB's own parallel scan loses rows near a bad or blank line, so each part gets a serial one.
    """

    def __init__(
        self, engine: Engine, dataset: Dataset, spread: bool = True, flow: Flow = Flow.ANY_ORDER
    ) -> None:
        dataset.check_reads()
        self._engine, self._thorough = engine, False
        self._parts = Parts(engine, dataset, spread, flow)
        self._dataset = replace(dataset, parts=tuple(self._parts.current))

    @property
    def dataset(self) -> Dataset:
        """With all that is known of its types so far."""
        return self._dataset

    def surveying(self, columns: Collection[str]) -> AbstractContextManager[None]:
        """Start on the bytes now, for a `run` inside it that is likely to read these columns."""
        return self._parts.surveying(columns)

    def guess(self, fields: Iterable[Field]) -> Dataset:
        """The dataset with the types that a sample suggests."""
        engine, parts = self._engine, self._parts
        self._dataset = evidence.with_guesses(engine, self._dataset, fields, lambda: parts.sample)
        return self._dataset

    def run(self, fields: Collection[Field], work: Callable[[Scan], Outcome]) -> Reading[Outcome]:
        """The work may be started several times, so it must have no effect until it ends.

        `fields` are those whose types it is likely to ask for.
        """
        with self.surveying({wanted.column for wanted in fields}):
            self.guess(fields)
            reading = self._until_types_hold(work)
        self._dataset.check_unchanged()
        return reading._replace(account=self._dataset.account + reading.account)

    def _until_types_hold(self, work: Callable[[Scan], Outcome]) -> Reading[Outcome]:
        while True:
            try:
                outcome, (counted,) = self._until_rows_pass(work)
                names = [file.name for file in self._dataset.files]
                return Reading(outcome, self._parts.account(names) + counted)
            except TypesInDoubt as doubt:
                columns, findings = doubt.columns, [self.census(doubt.columns)]
                self._dataset = evidence.settled(self._engine, self._dataset, columns, findings)

    def run_on_splits(self, work: Callable[[Scan], Outcome]) -> tuple[Outcome, list[Account]]:
        """The same for some of the rows, with an account for each of the dataset's `splits`.

        They cannot settle a type, so it raises TypesInDoubt.
        """
        outcome, counted = self._until_rows_pass(work)
        splits = zip(self._dataset.splits, counted, strict=True)
        accounts = [self._parts.account([name]) + own for name, own in splits]
        self._dataset.check_reads()
        return outcome, accounts

    def _until_rows_pass(self, work: Callable[[Scan], Outcome]) -> tuple[Outcome, list[Account]]:
        def attempt() -> tuple[Outcome, list[Account]]:
            scan = Scan(self._engine, self._dataset, self._parts, self._thorough)
            return work(scan), scan.accounts

        while True:
            try:
                return self._on_well_formed_rows(attempt)
            except OddCell as odd:
                fields = odd.fields
            if guessed := self._dataset.unsettled(fields):
                raise TypesInDoubt(guessed)
            self._thorough = True
            self._on_well_formed_rows(partial(self._parts.list_faults, self._dataset, fields))

    def census(self, columns: Sequence[str]) -> Findings:
        def count() -> Findings:
            self._parts.survey(with_cleaning=True)
            self._engine.begin("Checking values")
            checks = Checks(self._thorough, faults_known=True)
            dataset = self._dataset.only(self._parts.current)
            return evidence.census_of(self._engine, dataset, columns, checks)

        return self._on_well_formed_rows(count)

    def _on_well_formed_rows(self, action: Callable[[], Outcome]) -> Outcome:
        while True:
            try:
                return action()
            except Misread:
                continue
            except duckdb.InvalidInputException as refusal:
                if ODD_ROW in str(refusal) and not self._thorough:
                    self._thorough = True
                elif ODD_NUMBER in str(refusal) and self._parts.make_exact():
                    continue
                elif not self._parts.mend():
                    raise
            except duckdb.Error as failure:
                self._parts.refuse_corrupt_file(failure)
                raise

    def view(
        self, likely: Collection[Field], fields_of: Callable[[Dataset], Fields]
    ) -> Reading[Select]:
        """Check every row, and give SQL for the fields that can then be read again and again."""

        def read_all(scan: Scan) -> int:
            fields = fields_of(scan.dataset)
            fallible = {name: f for name, f in fields.items() if scan.dataset.type_of(f).can_fail}
            self._engine.begin("Checking rows")
            with scan.rows(fallible or {"file": FILE}) as rows:
                return int(self._engine.row(f"SELECT count(*), count(COLUMNS(*)) FROM ({rows})")[0])

        checked = self.run(likely, read_all)
        account = checked.account
        account.require_rows(checked.outcome)
        self._parts.make_exact()
        parts = [part.lasting(self._engine) for part in self._parts.current]
        checks = Checks(self._thorough, faults_known=True, passed=True)
        paths = [part.path or "" for part in parts]
        return Reading(Select(self._engine, self._dataset.only(parts), paths, checks), account)
