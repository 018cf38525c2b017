"""Build the queries of a ranking. Every mode puts its SQL together from these steps:

rows -> records -> partials -> totals -> leaders -> placed -> result

Each step takes its source as a table's name, or as a query in brackets.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqltopn.model.formulas import Call, Measure
from sqltopn.model.question import Question
from sqltopn.ranking.aggregates import (
    AGGREGATES,
    WEIGHTED_COUNT,
    BucketBounds,
    PlannedCall,
    aggregate_called,
)
from sqltopn.ranking.formulas import PlannedFormula
from sqltopn.ranking.items import ListItems, Words
from sqltopn.ranking.periods import PERIOD, Timeline
from sqltopn.ranking.terms import Term
from sqltopn.runtime.sql import case, chain, identifier, render
from sqltopn.values.fields import GROUP, Field
from sqltopn.values.text import in_lower_case

FILTER, SPLIT_NUMBER = "filter", "split_number"
_NUMERAL = r"[-+]?[0-9]*\.?[0-9]+"
_ROWS = "CAST(sum(rows) AS BIGINT)"


def own_name(name: str) -> str:
    """Name a column of ours that stands beside the user's, none of which starts with a space."""
    return identifier(f" {name}")


_SPLIT_FIELD, _VERDICT = own_name(SPLIT_NUMBER), own_name("verdict")
# What --where says of a row. A verdict from 1 on is the place in `filter_columns` of a column
# whose missing value kept a condition from being met.
KEPT, RULED_OUT = "0", "-1"
_IS_KEPT = f"{_VERDICT} = {KEPT}"

_COUNT = PlannedCall(AGGREGATES[Measure.COUNT])


def adds_up(question: Question) -> bool:
    """Tell whether the values of the parts add up to that of the whole, as counts and sums do."""
    call = question.written_measure.formula
    return isinstance(call, Call) and bool(aggregate_called(call.function).bounds)


def can_be_bounded(question: Question) -> bool:
    """Tell whether the largest values of the parts are enough to bound the answer."""
    others = question.per, question.bottom, question.min_rows, question.against, question.last
    return not any(others) and adds_up(question)


@dataclass(frozen=True)
class Plan:
    """A question that is bound to its fields. Its keys, values and verdict are SQL over them.

    The first of its `formulas` is ranked by, and the others are those of --with.
    """

    question: Question
    fields: Mapping[str, Field] = field(default_factory=dict)
    key_texts: Sequence[str] = ()
    values: Sequence[PlannedCall] = (_COUNT,)
    formulas: Sequence[PlannedFormula] = (PlannedFormula.of_call(_COUNT),)
    verdict: str = KEPT
    filter_columns: Sequence[str] = ()
    # How the user wrote those of its `terms` that are expressions.
    written: Mapping[str, str] = field(default_factory=dict)
    # The column that says how many rows a row stands for, if it may be several.
    weight: str = ""
    items: ListItems | Words | None = None
    # For --last and for periods that are compared, until the plan is `narrowed`.
    timeline: Timeline | None = None
    # The terms of the keys that are periods.
    period_keys: Mapping[str, Term] = field(default_factory=dict)
    # Whether records and partial results say if they are `earlier`.
    has_sides: bool = False

    @property
    def for_each_split(self) -> "Plan":
        """Return the plan for a task of several splits, whose files' groups are their numbers."""
        return replace(self, fields={**self.fields, _SPLIT_FIELD: GROUP})

    @property
    def bounds(self) -> BucketBounds | None:
        return self.formulas[0].bounds

    @property
    def keys(self) -> list[str]:
        return [f"key_{number}" for number in range(1, len(self.question.keys) + 1)]

    @property
    def key_list(self) -> str:
        return ", ".join(self.keys)

    @property
    def per(self) -> list[str]:
        return self.keys[: len(self.question.per)]

    @property
    def groups(self) -> list[str]:
        """List the columns that a partial result is kept for."""
        items = (value.item for value in self.values if value.has_own_partials)
        return [*self.keys, *dict.fromkeys(items), *([PERIOD] if self.timeline else [])]

    @property
    def texts(self) -> dict[str, str]:
        """Return SQL for what records are first grouped by: keys, measured items and the period."""
        items = {value.item: value.sql for value in self.values if value.item}
        period = {PERIOD: self.timeline.period_start} if self.timeline else {}
        return dict(zip(self.keys, self.key_texts, strict=False)) | items | period

    @property
    def terms(self) -> dict[str, str]:
        """Return SQL by name for all that a row gives: any FILTER, the `texts`, and the values."""
        verdict = {} if self.verdict == KEPT else {FILTER: self.verdict}
        values = {name: sql for value in self.values for name, sql in value.columns.items()}
        return verdict | self.texts | values

    def guarded_terms(self, is_kept: str) -> dict[str, str]:
        """Return the terms, with each expression skipped unless the SQL `is_kept` holds.

        An expression may fail on the rows that --where leaves out.
        """
        terms = self.terms
        of_all_rows = [FILTER, PERIOD, *(v.name for v in self.values if v.is_of_all_rows)]
        for name, sql in terms.items():
            if FILTER in terms and name not in of_all_rows and sql not in self.fields:
                terms[name] = case({is_kept: sql})
        return terms

    @property
    def condition(self) -> str:
        """Return SQL over the fields for whether --where keeps a row."""
        return f"({self.verdict}) = {KEPT}"

    @property
    def kept(self) -> str:
        """Return SQL for whether a record or a partial result counts."""
        return "kept" if self._is_filtered else "true"

    @property
    def _is_filtered(self) -> bool:
        return bool(self.question.conditions or self.question.last or self.question.against)

    @property
    def narrowed(self) -> "Plan":
        """Return the plan for the stages after `in_span`."""
        if not self.timeline:
            return self
        values = [value for value in self.values if not value.is_of_all_rows]
        return replace(self, timeline=None, values=values, has_sides=bool(self.question.against))

    @property
    def after_filter(self) -> "Plan":
        """Return the plan for the stages that see only the rows that --where kept."""
        return replace(self, question=replace(self.question, where=None))

    @property
    def order(self) -> str:
        """Return SQL that sorts keys by their values, with the key to break ties."""
        return ", ".join([self._value_order, *(f"{key} ASC NULLS LAST" for key in self.keys)])

    def group_order(self, table: str = "") -> str:
        """Return SQL that sorts the groups of --per: numbers by their size, and then texts."""
        return ", ".join(
            f"if(regexp_full_match({key}, '{_NUMERAL}'), CAST({key} AS DOUBLE), NULL) NULLS LAST, "
            f"{key} NULLS LAST"
            for key in (table + name for name in self.per)
        )

    @property
    def shown(self) -> str:
        """Return SQL for whether a placed key is among the first N."""
        return f"{'rank' if self.question.ties else 'position'} <= {self.question.limit}"

    @property
    def partition(self) -> str:
        return f"PARTITION BY {', '.join(self.per)}" if self.per else ""

    def records(self, rows: str) -> str:
        """Return a query with a record for each row: keys, values and whether --where keeps it.

        The filter is a column and not a WHERE, so that it cannot hide a row from the checks.
        """
        terms = self.guarded_terms(_IS_KEPT)
        columns = [self._named(name, sql) for name, sql in terms.items() if name != FILTER]
        if self._is_filtered:
            rows = f"(SELECT *, CAST({self.verdict} AS SMALLINT) AS {_VERDICT} FROM {rows})"
            columns.append(f"{_IS_KEPT} AS kept, {_VERDICT} AS verdict")
        if self.has_sides:
            columns.append(f"{own_name('earlier')} = 1 AS earlier")
        if _SPLIT_FIELD in self.fields:
            columns.append(f"{_SPLIT_FIELD} AS {SPLIT_NUMBER}")
        if self.weight:
            columns.append(f"{self.weight} AS weight")
        records = f"SELECT {', '.join(columns)} FROM {rows}"
        if isinstance(self.items, Words):
            return self.items.pieces(records, wanted=self._counts() or "true")
        return records

    def over_records(self, rows: str, query: str) -> str:
        """Return the query with the `records` that it reads, made from a query for rows."""
        return chain(input=rows, records=self.records("input"), query=query)

    def _named(self, name: str, text: str) -> str:
        """Return SQL for a term under its name, in lower case if --ignore-case applies."""
        caseless = (
            v.item for v in self.values if v.aggregate.of_text and not v.aggregate.is_a_name
        )
        return f"{self._folded(text) if name in [*self.keys, *caseless] else text} AS {name}"

    def _folded(self, text: str) -> str:
        return in_lower_case(text) if self.question.ignore_case else text

    def grouping(self, when: str | None = None) -> list[str]:
        """List what records are grouped by. Those not kept, or not `when`, lose their keys."""
        test = self._counts(when)
        texts = (f"if({test}, {t}, NULL) AS {t}" if test and t != PERIOD else t for t in self.texts)
        return [*self.flags, *texts]

    def _counts(self, when: str | None = None) -> str:
        """Return a condition for the records that need their keys; it is empty if all do."""
        tests = [
            "kept" if self.question.conditions else None,
            when,
            f"{PERIOD} IS NOT NULL" if self.timeline and self.question.last else None,
        ]
        return " AND ".join(filter(None, tests))

    @property
    def first_states(self) -> list[str]:
        """List the states that records make directly."""
        return [
            state
            for value in self.values
            if not value.item
            for state in value.states(merging=False, weighted=bool(self.weight))
        ]

    @property
    def _extras(self) -> list[PlannedCall]:
        """List the calls of --with."""
        return [value for formula in self.formulas[1:] for value in formula.values]

    @property
    def extra_states(self) -> str:
        """Return SQL that merges the states of all calls but the first, each after a comma."""
        return "".join(f", {state}" for v in self.values[1:] for state in v.states(merging=True))

    def combine(self, records: str) -> str:
        """Return a query that makes one partial result for each key from its records."""
        rows = WEIGHTED_COUNT if self.weight else "count(*)"
        counted = _grouped(records, self.grouping(), rows, self.first_states)
        if len(self.texts) == len(self.groups):
            return counted
        return self.merge(f"(\n{counted}\n)", has_items=True)

    def merge(self, source: str, has_items: bool = False) -> str:
        """Return a query that merges the partial results of each key into one.

        If the source `has_items`, one a row, it gathers those into lists.
        """
        states = [
            state
            for value in self.values
            if not value.has_own_partials
            for state in value.states(merging=not (has_items and value.item))
        ]
        return _grouped(source, [*self.flags, *self.groups], _ROWS, states)

    def in_span(self, partials: str) -> str:
        """Turn partial results for each period into those of the `narrowed` plan."""
        assert self.timeline
        return self.narrowed.merge(f"(\n{self.timeline.sides(partials, self._folded)}\n)")

    def only_kept(self, source: str) -> str:
        """Return a query for what --where keeps of the source, as `after_filter` expects it."""
        if not self.question.conditions:
            return f"FROM {source}"
        return f"SELECT * EXCLUDE (kept, verdict) FROM {source} WHERE kept"

    def split(self, source: str) -> str:
        """Return a query that repeats records or partial results for each item or word."""
        assert self.items
        return self.items.select(source, self._folded)

    def totals(self, partials: str) -> str:
        """Return a query for each key's final value. Those of --with wait for the result."""
        kept = f"(FROM {partials} WHERE {self.kept})"
        sides = [flag for flag in self.flags if flag in ("earlier", "has_previous")]
        totals = self._finished(kept, [*self.keys, *sides], self._extras)
        if self.question.against:
            totals = self._beside_earlier(totals)
        if not self.question.groups:
            return totals
        now = f"(FROM {kept} WHERE NOT earlier)" if self.has_sides else kept
        return render(
            "rank/groups",
            totals=totals,
            groups=self._finished(now, self.per, extras=()),
            same_group=same_keys("mine", "theirs", self.per),
        )

    def _finished(self, partials: str, keys: Sequence[str], extras: Sequence[PlannedCall]) -> str:
        """Return a query for the ranked value of each key, with the states of the extras."""
        values = [*self.formulas[0].values, *extras]
        merged_away = [group for group in self.groups if group not in keys]
        if merged_away:
            sorted_items = {
                v.item: v for v in values if v.has_own_partials and v.aggregate.sorts_items
            }
            counts = (value.running_counts(", ".join(keys)) for value in sorted_items.values())
            states = []
            for value in values:
                if value.has_own_partials:
                    states.append(value.of_items(may_repeat=len(merged_away) > 1))
                else:
                    states += value.states(merging=True)
            counted = f"(SELECT {', '.join(['*', *counts])} FROM {partials})"
            partials = f"(\n{_grouped(counted, keys, _ROWS, states)}\n)"
        carried = (name for value in extras for name in value.state_names)
        columns = [*keys, "rows", f"{self.formulas[0].sql} AS value", *carried]
        return f"SELECT {', '.join(columns)} FROM {partials}"

    def _beside_earlier(self, totals: str) -> str:
        """Return a query that sets each key's total beside its earlier one, for --against."""
        question, ranked = self.question, self.formulas[0]
        # A key that is gone still has the name that it had.
        extras = (
            f"coalesce(now.{state}, {f'before.{state}' if value.aggregate.is_a_name else 'NULL'})"
            f" AS {state}"
            for value in self._extras
            for state in value.state_names
        )
        return render(
            "rank/against",
            totals=totals,
            has_previous="coalesce(now.has_previous, true)"
            if question.is_against_previous
            else "true",
            keys=", ".join(f"coalesce(now.{key}, before.{key}) AS {key}" for key in self.keys),
            extras="".join(f", {extra}" for extra in extras),
            of_no_rows=ranked.of_no_rows,
            change=ranked.change("value", "previous").sql,
            same_key=same_keys("now", "before", self.keys),
            partition=self.partition,
            order="value DESC NULLS LAST" if question.movers else self._value_order,
            min_rows=question.min_rows or 0,
            join="FULL" if question.movers else "LEFT",
        )

    def leaders(self, totals: str) -> str:
        """Return a query for the keys that can be in the answer."""
        question = self.question
        if question.per and question.share:
            totals = f"(SELECT *, sum(value) OVER ({self.partition}) AS whole FROM {totals})"
        if question.min_rows:
            rows = "greatest(rows, earlier_rows)" if question.movers else "rows"
            totals = f"(FROM {totals} WHERE {rows} >= {question.min_rows})"
        if question.n == "all":
            return f"FROM {totals}"
        if not question.per and not question.ties:
            return render("rank/leaders", totals=totals, order=self.order, n=question.n)
        most = 2**62 if question.ties else question.limit + 1
        return render(
            "rank/leaders_ranked", totals=totals, n=question.n, most=most, **self._windows
        )

    def leaders_of_sums(self, sums: str) -> str:
        """Rank keys whose `value` a strategy has added up itself, beside their `extra_states`."""
        return self.leaders(f"(SELECT * REPLACE ({self.formulas[0].sql} AS value) FROM {sums})")

    def leaders_of(self, partials: str) -> str:
        return self.leaders(f"({self.totals(partials)})")

    def placed(self, leaders: str) -> str:
        """Return a query that gives the leaders their ranks and positions."""
        if self.question.groups:
            largest = render(
                "rank/largest_groups",
                leaders=leaders,
                group_order=self.group_order(),
                n=self.question.groups,
            )
            leaders = f"(\n{largest}\n)"
        return render("rank/place", leaders=leaders, **self._windows)

    def total(self, condition: str) -> str:
        """Return SQL for the sum of the values that meet the condition, if they add up at all."""
        return f"sum(value) FILTER ({condition})" if self.bounds else "NULL"

    @property
    def flags(self) -> list[str]:
        """List the columns that tell records and partial results apart, besides their groups."""
        flags = {
            "kept": self._is_filtered,
            "verdict": self._is_filtered,
            "earlier": self.has_sides,
            "has_previous": self.has_sides and self.question.is_against_previous,
            SPLIT_NUMBER: _SPLIT_FIELD in self.fields,
        }
        return [flag for flag, applies in flags.items() if applies]

    @property
    def _value_order(self) -> str:
        ranked = "change" if self.question.movers else "value"
        return f"{ranked} {'ASC' if self.question.bottom else 'DESC'} NULLS LAST"

    @property
    def _windows(self) -> dict[str, str]:
        """Return the clauses that the queries which rank keys have in common."""
        return {"partition": self.partition, "value_order": self._value_order, "order": self.order}


def _grouped(source: str, groups: Sequence[str], rows: str, states: Sequence[str]) -> str:
    more = "".join(f", {state}" for state in states)
    return render("rank/combine", source=source, groups=", ".join(groups), rows=rows, states=more)


def same_keys(one: str, other: str, keys: Sequence[str]) -> str:
    """Return the condition for a join by keys, in which a missing key matches a missing key."""
    return " AND ".join(f"{one}.{key} IS NOT DISTINCT FROM {other}.{key}" for key in keys)
