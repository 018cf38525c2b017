"""One definition of each measure."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from sqltopn.model.question import Measure

_AVERAGE_PLACES = 18
WEIGHTED_COUNT = "CAST(sum(weight) AS BIGINT)"


class State(NamedTuple):
    """A column of a partial result: how records make it, and how partial results merge it.

    If a record's repeats change it, `of_weighted` makes it from records that have a `weight`.
    """

    name: str
    of_records: str
    of_partials: str
    of_weighted: str = ""


class Precision(NamedTuple):
    """The measured numbers: their decimal places, and the most that a result has room for."""

    scale: int = 0
    room: int = 0


class Bounds(NamedTuple):
    """Over the records of several keys: the most that any has, and the least that some key has."""

    ceiling: str
    floor: str
    weight: str


class Aggregate(NamedTuple):
    """Records have the measured cell as `value` or, if the measure is `of_text`, as `item`.

    Then the records of each item are counted first, as `rows`, and make the states.
    One that `adds` numbers needs them exact, with room for their sum.
    Only a measure whose parts add up to its whole has `bounds`.
    """

    help: str
    states: tuple[State, ...]
    finish: Callable[[Precision], str] = lambda _: "value"
    of_text: bool = False
    adds: bool = False
    bounds: Bounds | None = None
    is_rounded: bool = False


def _average(numbers: Precision) -> str:
    """value / known, rounded half away from zero, in integers because DuckDB divides as DOUBLE."""
    places = max(numbers.scale, min(_AVERAGE_PLACES, numbers.room))
    units = "CAST(replace(CAST(abs(value) AS VARCHAR), '.', '') AS HUGEINT)"
    shift, known = f"{10 ** (places - numbers.scale)}::HUGEINT", "nullif(known, 0)"
    whole = f"{units} // {known} * {shift}"
    rest = f"({units} % {known} * {shift} * 2 + known) // (2 * {known})"
    last_place = f"CAST('1e-{places}' AS DECIMAL(38, {places}))"
    return f"CAST(sign(value) * ({whole} + {rest}) AS DECIMAL(38, 0)) * {last_place}"


_SUM = State("value", "sum(value)", "sum(value)", "sum(value * CAST(weight AS DECIMAL(17, 0)))")
_KNOWN = State(
    "known",
    "count(value)",
    "CAST(sum(known) AS BIGINT)",
    "CAST(sum(if(value IS NULL, 0, weight)) AS BIGINT)",
)
_NEGATIVES = "sum(least(value, 0))"

AGGREGATES = {
    Measure.COUNT: Aggregate(
        "Rank by the number of rows.",
        (State("value", "count(*)", "CAST(sum(value) AS BIGINT)", WEIGHTED_COUNT),),
        bounds=Bounds(ceiling="count(*)", floor="1", weight="1"),
    ),
    Measure.SUM: Aggregate(
        "Rank by the sum of a column or an expression, such as 'qty*price as revenue'.",
        (_SUM,),
        adds=True,
        # The key with the largest value has at least that, less all the negatives.
        bounds=Bounds(f"sum(value) - {_NEGATIVES}", f"max(value) + {_NEGATIVES}", "value"),
    ),
    Measure.AVG: Aggregate(
        "Rank by its average.",
        (_SUM, _KNOWN),
        finish=_average,
        adds=True,
        is_rounded=True,
    ),
    Measure.MIN: Aggregate(
        "Rank by its minimum, which may be a date.", (State("value", "min(value)", "min(value)"),)
    ),
    Measure.MAX: Aggregate("Rank by its maximum.", (State("value", "max(value)", "max(value)"),)),
    Measure.DISTINCT: Aggregate(
        "Rank by its number of different values.",
        (State("value", "list(item)", "list_distinct(flatten(list(value)))"),),
        finish=lambda _: "list_unique(value)",
        of_text=True,
    ),
}
# It is only shown, and never ranked by.
COMMONEST = Aggregate(
    "The commonest value; of equals, the smallest.",
    (State("value", "list({'text': item, 'times': rows})", "flatten(list(value))"),),
    finish=lambda _: (
        "(SELECT seen.text FROM unnest(value) AS counts(seen) WHERE seen.text IS NOT NULL "
        "GROUP BY ALL ORDER BY sum(seen.times) DESC, seen.text LIMIT 1)"
    ),
    of_text=True,
)


class Value(NamedTuple):
    """A measure in a plan. The one at `position` 0 is ranked by, and the others are from --with.

    It measures `sql`, of the type `kind`, over the fields.
    """

    aggregate: Aggregate
    position: int = 0
    sql: str = ""
    kind: str = "BIGINT"
    precision: Precision = Precision()
    # Where rows come already summed up: the column that has each state.
    partial: Mapping[str, str] | None = None

    def own(self, sql: str) -> str:
        """The aggregate's SQL, with names that no other value of the plan has."""
        names = "|".join(["value", "item", *(state.name for state in self.aggregate.states)])
        return re.sub(rf"\b({names})\b", rf"\1_{self.position}", sql) if self.position else sql

    @property
    def name(self) -> str:
        """That of its column in a record."""
        return self.own("item" if self.aggregate.of_text else "value")

    def states(self, merging: bool, weighted: bool = False) -> list[str]:
        def made(state: State) -> str:
            if merging or self.partial:
                return state.of_partials
            return state.of_weighted if weighted and state.of_weighted else state.of_records

        return [self.own(f"{made(state)} AS {state.name}") for state in self.aggregate.states]

    def of_rows(self) -> dict[str, str]:
        """Each state, as an aggregate straight over the fields."""
        return {
            self.own(state.name): re.sub(r"\bvalue\b", lambda _: self.sql, state.of_records)
            for state in self.aggregate.states
        }

    @property
    def finished(self) -> str:
        return self.own(self.aggregate.finish(self.precision))
