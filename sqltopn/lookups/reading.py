"""A reader and a scan that wrap the plain ones, and give each row its looked-up fields."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from sqltopn.formats.base import Part
from sqltopn.lookups.dataset import Join, JoinedDataset, with_accounts_of
from sqltopn.lookups.joins import (
    count_unmatched,
    joined,
    own_fields,
    unmatched_columns,
    without_unmatched,
)
from sqltopn.lookups.rows import read_lookups, with_settled_types
from sqltopn.model.account import Account
from sqltopn.reader.cutting import Flow
from sqltopn.reader.reader import Reader, Reading
from sqltopn.reader.scan import Scan, grouped, once_passed
from sqltopn.runtime.engine import Engine, Outcome
from sqltopn.runtime.sql import case
from sqltopn.runtime.tuning import trace
from sqltopn.values.fields import ROW_NUMBER, ROW_TEXT, WEIGHT, Field, Fields, Grouping


class JoinedReader(Reader):
    """Read a dataset's own files, and give the work a scan that has the lookups' columns too."""

    def __init__(
        self,
        engine: Engine,
        dataset: JoinedDataset,
        flow: Flow = Flow.ANY_ORDER,
        has_all_rows: bool = True,
    ) -> None:
        # The account is added in `run`, so that it comes before those of the lookups.
        super().__init__(engine, replace(dataset.own, account=Account()), flow, has_all_rows)
        self._joined = dataset

    def run(self, likely: Collection[Field], work: Callable[[Scan], Outcome]) -> Reading[Outcome]:
        """Run the work, which may be started several times. See `Reader.run`."""

        def attempt(own: Scan) -> Reading[Outcome]:
            scan = joined_scan(own, self._joined.joins)
            return Reading(work(scan), Account(unmatched=scan.account.unmatched))

        (outcome, unmatched), account = super().run(
            likely,
            lambda own: with_settled_types(self._engine, self._joined.joins, partial(attempt, own)),
        )
        before_scan = with_accounts_of(self._joined.joins, self._joined.account)
        return Reading(outcome, before_scan + account + unmatched)


def joined_scan(own: Scan, joins: Sequence[Join]) -> Scan:
    """Wrap a scan, if there are any lookups."""
    return JoinedScan(own, joins) if joins else own


class JoinedScan(Scan):
    """Ask another scan for the own fields and the keys, and join its rows with the lookups'.

    Its `account` has only the rows that the lookups lack. The other scan has all the rest.
    `view` and `texts` are not wrapped, and so know no looked-up column.
    """

    dataset: JoinedDataset

    def __init__(self, own: Scan, joins: Sequence[Join]) -> None:
        dataset = JoinedDataset.of(own.dataset, joins)
        super().__init__(own.engine, dataset, own.parts_for, own.strictness)
        self._own = own
        # What the lookups lack is the same for every query, so only the first has to count it.
        self._must_count = not own.is_sample

    @property
    def sample(self) -> Scan:
        return JoinedScan(self._own.sample, self.dataset.joins)

    @contextmanager
    def rows(self, fields: Fields) -> Iterator[str]:
        """Give SQL for the joined rows.

        They are too many to store, so the scan only notes whether any is unmatched. If so, a
        second scan, of the keys alone, counts those.
        """
        with self._joined_rows(fields) as rows:
            if not self._must_count:
                yield without_unmatched(self.dataset, rows)
                return
            misses = self._new_sequence()
            has_match = f"coalesce({', '.join(unmatched_columns(self.dataset))}) IS NULL"
            test = case({has_match: "true"}, f"nextval('{misses}') > 0")
            yield without_unmatched(self.dataset, f"FROM ({rows}) WHERE {test}")
        self._must_count = False
        if self._count(misses):
            trace("count unmatched rows")
            passed = replace(self._own, strictness=once_passed(self.strictness.checks))
            again = JoinedScan(passed, self.dataset.joins)
            with again.groups(Grouping({}, {}, {})):
                self.account = again.account

    @contextmanager
    def groups(self, grouping: Grouping) -> Iterator[str]:
        """Give SQL for the joined groups, and put the rows that found no match in the `account`.

        The groups are stored, since both that count and the caller's query read them.
        """
        with self._joined_groups(grouping) as groups:
            stored = self.engine.store(groups)
            self.account = Account(unmatched=count_unmatched(self.engine, self.dataset, stored))
            self._must_count = False
            yield without_unmatched(self.dataset, f"FROM {stored}")
            self.engine.drop(stored)

    @contextmanager
    def numbered_rows(self, part: Part, fields: Fields) -> Iterator[str]:
        read_lookups(self.engine, self.dataset, fields)
        with self._own.numbered_rows(part, own_fields(self.dataset, fields)) as own_rows:
            rows = joined(self.engine, self.dataset, fields, own_rows, [ROW_NUMBER, ROW_TEXT])
            yield f"{rows}\nORDER BY {ROW_NUMBER}"

    @contextmanager
    def _joined_rows(self, fields: Fields) -> Iterator[str]:
        """Give SQL for the fields and the `unmatched_columns`."""
        read_lookups(self.engine, self.dataset, fields)
        with self._own.rows(own_fields(self.dataset, fields)) as own_rows:
            yield joined(self.engine, self.dataset, fields, own_rows)

    @contextmanager
    def _joined_groups(self, grouping: Grouping) -> Iterator[str]:
        """Give SQL for the groups and the `unmatched_columns`.

        They are joined after grouping, which is quicker, unless that needs a looked-up field.
        """
        dataset = self.dataset
        if any(dataset.join_of(wanted.column) for wanted in grouping.in_rows.values()):
            with self._joined_rows(grouping.fields) as rows:
                yield grouped(grouping, rows, unmatched_columns(dataset))
        else:
            read_lookups(self.engine, dataset, grouping.after_grouping)
            own = own_fields(dataset, grouping.after_grouping)
            with self._own.groups(grouping._replace(after_grouping=own)) as own_groups:
                carried = [WEIGHT, *grouping.pre_aggregated]
                yield joined(self.engine, dataset, grouping.after_grouping, own_groups, carried)
