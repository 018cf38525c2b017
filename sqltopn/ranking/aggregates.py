"""One definition of each measure."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from sqltopn.model.question import Measure

_AVERAGE_PLACES = 18
WEIGHTED_COUNT = "CAST(sum(weight) AS BIGINT)"


class State(NamedTuple):
    """A column of a partial result, and the aggregates that make it.

    It is made of records, of records that each stand for `weight` rows, or of partial results.
    In their SQL, {value} is the measured value, {item} a measured text, and {NAME} a state.
    """

    name: str
    of_records: str
    of_weighted: str
    of_partials: str


class Precision(NamedTuple):
    """The measured numbers: their decimal places, and the most that a result has room for."""

    scale: int = 0
    room: int = 0


class BucketBounds(NamedTuple):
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
    finish: Callable[[Precision], str] = lambda _: "{value}"
    of_text: bool = False
    adds: bool = False
    bounds: BucketBounds | None = None
    is_rounded: bool = False


def _average(numbers: Precision) -> str:
    """The sum over the number of values, rounded half away from zero.

    It goes by integers, because DuckDB divides as DOUBLE.
    """
    places = max(numbers.scale, min(_AVERAGE_PLACES, numbers.room))
    units = "CAST(replace(CAST(abs({value}) AS VARCHAR), '.', '') AS HUGEINT)"
    shift, known = f"{10 ** (places - numbers.scale)}::HUGEINT", "nullif({known}, 0)"
    whole = f"{units} // {known} * {shift}"
    rest = f"({units} % {known} * {shift} * 2 + {{known}}) // (2 * {known})"
    last_place = f"CAST('1e-{places}' AS DECIMAL(38, {places}))"
    return f"CAST(sign({{value}}) * ({whole} + {rest}) AS DECIMAL(38, 0)) * {last_place}"


def _unmoved_by_repeats(function: str) -> State:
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
# The records of a text have been counted, and their `rows` take any weights into account.
_WITH_TIMES = "list(struct_pack(text := {item}, times := rows))"
_COUNTED_ITEMS = State("value", _WITH_TIMES, _WITH_TIMES, "flatten(list({value}))")
_NEGATIVES = "sum(least(value, 0))"

AGGREGATES = {
    Measure.COUNT: Aggregate(
        "Rank by the number of rows.",
        (_COUNT,),
        bounds=BucketBounds(ceiling="count(*)", floor="1", weight="1"),
    ),
    Measure.SUM: Aggregate(
        "Rank by the sum of a column or an expression, such as 'qty*price as revenue'.",
        (_SUM,),
        adds=True,
        # The key with the largest value has at least that, less all the negatives.
        bounds=BucketBounds(f"sum(value) - {_NEGATIVES}", f"max(value) + {_NEGATIVES}", "value"),
    ),
    Measure.AVG: Aggregate(
        "Rank by its average.",
        (_SUM, _KNOWN),
        finish=_average,
        adds=True,
        is_rounded=True,
    ),
    Measure.MIN: Aggregate(
        "Rank by its minimum, which may be a date.", (_unmoved_by_repeats("min"),)
    ),
    Measure.MAX: Aggregate("Rank by its maximum.", (_unmoved_by_repeats("max"),)),
    Measure.DISTINCT: Aggregate(
        "Rank by its number of different values.",
        (_ITEMS,),
        finish=lambda _: "list_unique({value})",
        of_text=True,
    ),
}
# It is only shown, and never ranked by.
COMMONEST = Aggregate(
    "The commonest value; of equals, the smallest.",
    (_COUNTED_ITEMS,),
    finish=lambda _: (
        "(SELECT seen.text FROM unnest({value}) AS counts(seen) WHERE seen.text IS NOT NULL "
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

    def own(self, name: str) -> str:
        """The name of a state or of the measured column, such that no other value has it."""
        return f"{name}_{self.position}" if self.position else name

    @property
    def name(self) -> str:
        """That of its column in a record."""
        return self.own("item" if self.aggregate.of_text else "value")

    def _filled(self, template: str, **others: str) -> str:
        names = ("value", "item", *(state.name for state in self.aggregate.states))
        return template.format_map({name: self.own(name) for name in names} | others)

    def states(self, merging: bool, weighted: bool = False) -> list[str]:
        def made(state: State) -> str:
            if merging or self.partial:
                return state.of_partials
            return state.of_weighted if weighted else state.of_records

        return [f"{self._filled(made(s))} AS {self.own(s.name)}" for s in self.aggregate.states]

    def of_rows(self) -> dict[str, str]:
        """Each state, as an aggregate straight over the fields."""
        return {
            self.own(state.name): self._filled(state.of_records, value=self.sql)
            for state in self.aggregate.states
        }

    @property
    def finished(self) -> str:
        return self._filled(self.aggregate.finish(self.precision))
