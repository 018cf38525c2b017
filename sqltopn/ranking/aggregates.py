"""Define each function of a measure once: its partial result, its merge and its final value."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from sqltopn.model.formulas import Measure
from sqltopn.ranking.arithmetic import PLACES, Exact

WEIGHTED_COUNT = "CAST(sum(weight) AS BIGINT)"


class State(NamedTuple):
    """One column of a partial result, with the aggregates that make it.

    It is made of records, of records that each stand for `weight` rows, or of partial results.
    In their SQL, {value} is the measured value, {item} a measured item, and {NAME} a state.
    """

    name: str
    of_records: str
    of_weighted: str
    of_partials: str


class Precision(NamedTuple):
    """The decimal places of the measured numbers, and the most that a result has room for."""

    scale: int = 0
    room: int = 0


class BucketBounds(NamedTuple):
    """SQL aggregates that bound the values of the keys in a bucket, for pruning.py.

    No key of the bucket has more than `ceiling`, and some key has at least `floor`. `weight` is
    what one record adds to its key's value.
    """

    ceiling: str
    floor: str
    weight: str


Sql = Callable[[Precision], str]


class Aggregate(NamedTuple):
    """A measure's function: `states` that merge, and `finish` as a value with so many `places`.

    Some measures need each different cell, or item, with its number of `rows`. Their states list a
    key's items. But a list cannot spill to disk, so where it can, each item stays a partial
    result of its own, and the aggregate `of_items` gives the value.
    """

    help: str
    states: tuple[State, ...]
    finish: Sql = lambda _: "{value}"
    places: Callable[[Precision], int] = lambda numbers: numbers.scale
    of_items: Sql | None = None
    # Whether its items come in order, with the columns of RUNNING_COUNTS.
    sorts_items: bool = False
    # Whether it measures cells as text, and not as numbers or dates.
    of_text: bool = False
    # Whether its value is one of the measured texts, as it is written.
    is_a_name: bool = False
    # Whether it adds, and so needs exact numbers with room for their sum.
    adds: bool = False
    # Only a measure whose parts add up to its whole has these.
    bounds: BucketBounds | None = None
    is_rounded: bool = False
    # SQL for the value of a key that has no rows.
    of_no_rows: str = "NULL"


# Two counts of a key's rows whose item is not missing: those up to this item, and all of them.
# {key} is a PARTITION BY clause.
RUNNING_COUNTS = (
    "sum(rows) OVER ({key} ORDER BY {item} NULLS LAST ROWS UNBOUNDED PRECEDING) AS {item}_upto, "
    "sum(if({item} IS NULL, 0, rows)) OVER ({key} ORDER BY {item} NULLS LAST "
    "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS {item}_known"
)


def _average_places(numbers: Precision) -> int:
    return max(numbers.scale, min(PLACES, numbers.room))


def _average(numbers: Precision) -> str:
    """Return SQL that divides the sum exactly by the number of values that are not missing."""
    total, known = Exact.of_decimal("{value}", numbers.scale), Exact.of_decimal("{known}")
    return total.divided(known, _average_places(numbers)).decimal


def _interpolated(share: Decimal, numbers: Precision) -> str:
    """Return SQL for the percentile at `share` of a key's sorted items.

    It interpolates as spreadsheets do: the first value is at 0, and the last at 1.
    """
    step = Exact.of_constant(share)
    whole, position = 10**step.places, f"({{item}}_known - 1) * {step.units}"
    lower, upper = (
        Exact.of_decimal(
            f"min({{item}}) FILTER ({{item}}_upto > {position} // {whole} + {further})",
            numbers.scale,
        ).units
        for further in (0, 1)
    )
    # The last value has no upper neighbour, so the difference is then missing.
    between = f"coalesce({upper} - {lower}, 0) * min({position} % {whole})"
    return Exact(f"({lower} * {whole} + {between})", numbers.scale + step.places).decimal


def _percentile(percent: Decimal, description: str = "") -> Aggregate:
    """Define the aggregate for one percentile, which needs each value with its count."""
    share = (percent / 100).normalize()
    of_items = partial(_interpolated, share)
    listed = "SELECT seen.item AS {item}, seen.times AS rows FROM unnest({value}) AS counts(seen)"
    return Aggregate(
        description,
        (_COUNTED_ITEMS,),
        finish=lambda numbers: (
            f"(SELECT {of_items(numbers)} FROM (SELECT *, {RUNNING_COUNTS} FROM ({listed})))"
        ),
        places=lambda numbers: numbers.scale + Exact.of_constant(share).places,
        of_items=of_items,
        sorts_items=True,
        adds=True,
    )


def _unmoved_by_repeats(function: str) -> State:
    """Define the state of a function such as min, for which weights make no difference."""
    same = f"{function}({{value}})"
    return State("value", same, same, same)


_COUNT = State("value", "count(*)", WEIGHTED_COUNT, "CAST(sum({value}) AS BIGINT)")
_SUM = State(
    "value", "sum({value})", "sum({value} * CAST(weight AS DECIMAL(17, 0)))", "sum({value})"
)
_KNOWN = State(
    "known",
    "count({value})",
    "CAST(sum(if({value} IS NULL, 0, weight)) AS BIGINT)",
    "CAST(sum({known}) AS BIGINT)",
)
_ITEMS = State("value", "list({item})", "list({item})", "list_distinct(flatten(list({value})))")
# The records of an item have been counted, and their `rows` take any weights into account.
_WITH_TIMES = "list(struct_pack(item := {item}, times := rows))"
_COUNTED_ITEMS = State("value", _WITH_TIMES, _WITH_TIMES, "flatten(list({value}))")
_NEGATIVES = "sum(least(value, 0))"

AGGREGATES: dict[str, Aggregate] = {
    Measure.COUNT: Aggregate(
        "Rank by the number of rows.",
        (_COUNT,),
        bounds=BucketBounds(ceiling="count(*)", floor="1", weight="1"),
        of_no_rows="0",
    ),
    Measure.SUM: Aggregate(
        "Rank by the sum of a column or an expression, such as 'qty*price as revenue'.",
        (_SUM,),
        adds=True,
        # The key with the largest value has at least that, less all the negatives.
        bounds=BucketBounds(f"sum(value) - {_NEGATIVES}", f"max(value) + {_NEGATIVES}", "value"),
        of_no_rows="0",
    ),
    Measure.AVG: Aggregate(
        "Rank by its average.",
        (_SUM, _KNOWN),
        finish=_average,
        places=_average_places,
        adds=True,
        is_rounded=True,
    ),
    Measure.MEDIAN: _percentile(Decimal(50), "Rank by its median."),
    Measure.MIN: Aggregate(
        "Rank by its minimum, which may be a date.", (_unmoved_by_repeats("min"),)
    ),
    Measure.MAX: Aggregate("Rank by its maximum.", (_unmoved_by_repeats("max"),)),
    Measure.DISTINCT: Aggregate(
        "Rank by its number of different values.",
        (_ITEMS,),
        finish=lambda _: "list_unique({value})",
        of_items=lambda _: "count({once}{item})",
        of_text=True,
        of_no_rows="0",
    ),
}
_COMMONEST = (
    "(SELECT seen.item FROM unnest({value}) AS counts(seen) WHERE seen.item IS NOT NULL "
    "GROUP BY ALL ORDER BY sum(seen.times) DESC, seen.item LIMIT 1)"
)
# It is only shown, and never ranked by.
COMMONEST = Aggregate(
    "The commonest value; of equals, the smallest.",
    (_COUNTED_ITEMS,),
    finish=lambda _: _COMMONEST,
    of_text=True,
    is_a_name=True,
)


def aggregate_called(function: str) -> Aggregate:
    """Return the aggregate for a function's name, such as "sum" or "p95"."""
    return AGGREGATES.get(function) or _percentile(Decimal(function.removeprefix("p")))


class PlannedCall(NamedTuple):
    """One call of a measure in a plan. It measures `sql`, of the type `kind`, over the fields."""

    aggregate: Aggregate
    position: int = 0
    sql: str = ""
    kind: str = "BIGINT"
    precision: Precision = Precision()
    # The column of its items, if it needs them. Measures of the same cells share one.
    item: str = ""
    # Whether partial results are kept for each of those items, and not in lists.
    has_own_partials: bool = False
    # If the reader pre-aggregates it: the column that has each of its states.
    partial: Mapping[str, str] | None = None
    # Whether it also measures the rows that --where leaves out.
    is_of_all_rows: bool = False
    # For a commonest value whose cells may be numbers: its term, as SQL names it.
    may_be_number: str = ""

    def own(self, name: str) -> str:
        """Return this call's name for a state or column, which no other call of the plan has."""
        return f"{name}_{self.position}" if self.position else name

    @property
    def name(self) -> str:
        """Return the name of its column in a record."""
        return self.item or self.own("value")

    @property
    def columns(self) -> Mapping[str, str]:
        """Return SQL for each column that it needs in a record. A count of rows needs none."""
        return self.partial or ({self.name: self.sql} if self.sql else {})

    @property
    def state_names(self) -> list[str]:
        return [self.own(state.name) for state in self.aggregate.states]

    def _filled(self, template: str, **others: str) -> str:
        """Put this call's column names in place of the {NAME}s of an aggregate's SQL."""
        names = {
            name: self.own(name) for name in ("value", *(s.name for s in self.aggregate.states))
        }
        names |= {"item": self.item, "key": "", **others}
        return re.sub(r"\{(\w+)\}", lambda name: names[name[1]], template)

    def states(self, merging: bool, weighted: bool = False) -> list[str]:
        """Return SQL for its states, made from partial results if `merging`, or else records."""

        def made(state: State) -> str:
            if merging or self.partial:
                return state.of_partials
            return state.of_weighted if weighted else state.of_records

        return [f"{self._filled(made(s))} AS {self.own(s.name)}" for s in self.aggregate.states]

    def states_of(self, sql: str) -> dict[str, str]:
        """Return each state by name, as an aggregate of this SQL and not of a record's column."""
        return {
            self.own(state.name): self._filled(state.of_records, value=sql)
            for state in self.aggregate.states
        }

    def running_counts(self, keys: str) -> str:
        """Return SQL for the columns of RUNNING_COUNTS, counted within each key."""
        return self._filled(RUNNING_COUNTS, key=f"PARTITION BY {keys}")

    def of_items(self, may_repeat: bool) -> str:
        """Return the one state of a call that `has_own_partials`, which is its finished value."""
        assert self.aggregate.of_items
        once = "DISTINCT " if may_repeat else ""
        made = self._filled(self.aggregate.of_items(self.precision), once=once)
        return f"{made} AS {self.own('value')}"

    @property
    def finished(self) -> str:
        """Return SQL for its final value, over its merged states."""
        if self.has_own_partials:
            return self.own("value")
        return self._filled(self.aggregate.finish(self.precision))
