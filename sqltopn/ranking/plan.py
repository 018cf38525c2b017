"""The query builder. Every mode puts its SQL together from these steps:

rows -> records -> partials -> totals -> leaders -> placed -> result

Each step takes its source as a table's name, or as a query in brackets.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqltopn.input.columns import Field
from sqltopn.input.values.base import ValueType
from sqltopn.input.values.numbers import BIGINT_DIGITS, MOST_DIGITS, NumberType
from sqltopn.model.question import Measure, Question
from sqltopn.ranking.aggregates import AGGREGATES, Aggregate, Precision
from sqltopn.runtime.sql import identifier, render


def own_name(name: str) -> str:
    """One of our columns while it stands beside the user's, none of which starts with a space."""
    return identifier(f" {name}")


@dataclass(frozen=True)
class Plan:
    """A question that is bound to its columns and their types. `measured` is the measure's."""

    question: Question
    fields: Mapping[str, Field] = field(default_factory=dict)
    measured: ValueType | None = None
    condition: str = "true"

    @property
    def aggregate(self) -> Aggregate:
        return AGGREGATES[self.question.measure or Measure.COUNT]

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
        """What a partial result is kept for."""
        return [*self.keys, "item"] if self.aggregate.of_text else self.keys

    @property
    def kept(self) -> str:
        return "true" if self.question.where is None else "kept"

    @property
    def after_filter(self) -> "Plan":
        """For the stages that see only the rows that --where kept."""
        return replace(self, question=replace(self.question, where=None))

    @property
    def boundable(self) -> bool:
        """Whether knowing the parts' largest values bounds the answer."""
        return bool(self.aggregate.bounds) and not self.question.per and not self.question.bottom

    @property
    def order(self) -> str:
        return ", ".join([self._value_order, *(f"{key} ASC NULLS LAST" for key in self.keys)])

    @property
    def shown(self) -> str:
        return f"{'rank' if self.question.ties else 'position'} <= {self.question.n}"

    def records(self, rows: str, as_written: bool = False) -> str:
        """One record for each row: its keys, its value, and whether --where keeps it.

        The filter is a column and not a WHERE, so that it cannot hide a row from the checks.
        Keys `as_written` keep their names and their case, for the reader to clean later.
        """
        columns = list(map(own_name, self.groups)) if as_written else self._named_keys
        if self.measured:
            columns.append(f"{own_name('value')} AS value")
        if self.question.where is not None:
            columns.append(f"coalesce(CAST((\n{self.condition}\n) AS BOOLEAN), false) AS kept")
        return f"SELECT {', '.join(columns)} FROM {rows}"

    @property
    def _named_keys(self) -> list[str]:
        # Greek has two small forms of one capital, and lower() knows only the first.
        folded = "replace(lower({}), 'ς', 'σ')" if self.question.ignore_case else "{}"
        return [f"{folded.format(own_name(group))} AS {group}" for group in self.groups]

    def grouping(self, when: str | None = None) -> list[str]:
        """A partial result's groups. Records that are not kept, or not `when`, lose their keys."""
        test = " AND ".join([*self._flag, *([when] if when else [])])
        return [*self._flag, *(f"if({test}, {g}, NULL) AS {g}" if test else g for g in self.groups)]

    @property
    def states(self) -> str:
        return ", ".join(f"{state.of_records} AS {state.name}" for state in self.aggregate.states)

    def combine(self, records: str, as_written: bool = False) -> str:
        groups = [*self._flag, *map(own_name, self.groups)] if as_written else self.grouping()
        return _grouped(records, groups, "count(*)", self.states)

    def merge(self, partials: str, as_written: bool = False) -> str:
        """Partial results of one key become one: across splits, or across spellings of the key."""
        groups = [*self._flag, *(self._named_keys if as_written else self.groups)]
        states = (f"{state.of_partials} AS {state.name}" for state in self.aggregate.states)
        return _grouped(partials, groups, "CAST(sum(rows) AS BIGINT)", ", ".join(states))

    def totals(self, partials: str) -> str:
        """Each key's final value."""
        value = f"{self.aggregate.finish(self._precision)} AS value"
        if self.aggregate.of_text:
            kept = f"{partials} WHERE {self.kept}"
            return _grouped(kept, self.keys, "CAST(sum(rows) AS BIGINT)", value)
        return f"SELECT {self.key_list}, rows, {value} FROM {partials} WHERE {self.kept}"

    def leaders(self, totals: str) -> str:
        """The keys that can be in the answer."""
        question = self.question
        if not question.per and not question.ties:
            return render("rank/leaders", totals=totals, order=self.order, n=question.n)
        whole = f", sum(value) OVER ({self._windows['partition']}) AS whole"
        return render(
            "rank/leaders_ranked",
            totals=totals,
            whole=whole if question.per and question.share else "",
            n=question.n,
            most=2**62 if question.ties else question.n + 1,
            **self._windows,
        )

    def leaders_of(self, partials: str) -> str:
        return self.leaders(f"({self.totals(partials)})")

    def placed(self, leaders: str) -> str:
        return render("rank/place", leaders=leaders, **self._windows)

    def total(self, condition: str) -> str:
        return f"sum(value) FILTER ({condition})" if self.aggregate.bounds else "NULL"

    def summary(self, partials: str) -> str:
        """Rows read, rows that --where kept, and the total of their values."""
        rows = f"coalesce(sum(rows), 0), coalesce(sum(rows) FILTER ({self.kept}), 0)"
        return f"SELECT {rows}, {self.total(self.kept)} FROM {partials}"

    def result(self, placed: str, total: str) -> str:
        """`total` is SQL for the sum over all keys."""
        values = ["rank", *self.keys, self.shown_value("value")]
        if self.question.share:
            whole = f"nullif({'placed.whole' if self.per else total}, 0)"
            running = f"sum(placed.value) OVER ({self._windows['partition']} ORDER BY position)"
            values += [f"placed.value / {whole}", f"{running} / {whole}"]
        named = zip(values, self.question.columns, strict=True)
        columns = ", ".join(f"{value} AS {identifier(name)}" for value, name in named)
        order = [*(f"placed.{key} ASC NULLS LAST" for key in self.per), "placed.position"]
        return render(
            "rank/result", placed=placed, columns=columns, shown=self.shown, order=", ".join(order)
        )

    def shown_value(self, value: str) -> str:
        """Whole numbers have one type in every mode, though a parcel turns them into decimals."""
        numbers, aggregate = self.measured, self.aggregate
        if (
            not isinstance(numbers, NumberType)
            or numbers.scale
            or numbers.is_floating
            or aggregate.is_rounded
        ):
            return value
        return f"CAST({value} AS HUGEINT)" if aggregate.bounds or numbers.sql != "BIGINT" else value

    @property
    def _precision(self) -> Precision:
        numbers = self.measured if isinstance(self.measured, NumberType) else NumberType()
        return Precision(numbers.scale, MOST_DIGITS - max(numbers.digits, BIGINT_DIGITS))

    @property
    def _flag(self) -> list[str]:
        return [] if self.question.where is None else ["kept"]

    @property
    def _value_order(self) -> str:
        return f"value {'ASC' if self.question.bottom else 'DESC'} NULLS LAST"

    @property
    def _windows(self) -> dict[str, str]:
        partition = f"PARTITION BY {', '.join(self.per)}" if self.per else ""
        return {"partition": partition, "value_order": self._value_order, "order": self.order}


def _grouped(source: str, groups: Sequence[str], rows: str, states: str) -> str:
    return render("rank/combine", source=source, groups=", ".join(groups), rows=rows, states=states)
