"""The query builder. Every mode puts its SQL together from these steps:

rows -> records -> partials -> totals -> leaders -> placed -> result

Each step takes its source as a table's name, or as a query in brackets.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqltopn.input.fields import GROUP, Field
from sqltopn.input.values.text import clean_text
from sqltopn.model.question import Measure, Question
from sqltopn.ranking.aggregates import AGGREGATES, COMMONEST, WEIGHTED_COUNT, Aggregate, Value
from sqltopn.runtime.sql import identifier, literal, render

FILTER, SPLIT_NUMBER = "filter", "split_number"
_ROWS = "CAST(sum(rows) AS BIGINT)"


def own_name(name: str) -> str:
    """One of our columns while it stands beside the user's, none of which starts with a space."""
    return identifier(f" {name}")


_SPLIT_FIELD, _KEPT = own_name(SPLIT_NUMBER), own_name("kept")


def can_be_bounded(question: Question) -> bool:
    """Whether knowing the parts' largest values bounds the answer."""
    is_plain = not (question.per or question.bottom or question.min_rows or question.against)
    return is_plain and bool(AGGREGATES[question.measure or Measure.COUNT].bounds)


@dataclass(frozen=True)
class Plan:
    """A question that is bound to its fields. Its keys, values and condition are SQL over them."""

    question: Question
    fields: Mapping[str, Field] = field(default_factory=dict)
    key_texts: Sequence[str] = ()
    values: Sequence[Value] = (Value(AGGREGATES[Measure.COUNT]),)
    condition: str = "true"
    is_repeatable: bool = True

    # The fields that each term reads: each key, the FILTER, and each value by its name.
    reads: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The column that says how many rows a row stands for, if it may be several.
    weight: str = ""
    # For --split: SQL for the items of a {0} that spells a list, in each way that one may.
    list_readings: Sequence[str] = ()

    @property
    def for_each_split(self) -> "Plan":
        """For a task of several splits, whose files' groups are their SPLIT_NUMBERs."""
        return replace(self, fields={**self.fields, _SPLIT_FIELD: GROUP})

    def fields_of(self, terms: Iterable[str]) -> dict[str, Field]:
        return {name: self.fields[name] for term in terms for name in self.reads[term]}

    @property
    def aggregate(self) -> Aggregate:
        return self.values[0].aggregate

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
        """What a partial result is kept for. Items to be ranked by may be too many for a list."""
        return [*self.keys, "item"] if self.aggregate.of_text else self.keys

    @property
    def texts(self) -> dict[str, str]:
        """What records are grouped by at first: the keys, and each measured text."""
        items = {value.name: value.sql for value in self.values if value.aggregate.of_text}
        return dict(zip(self.keys, self.key_texts, strict=False)) | items

    @property
    def kept(self) -> str:
        return "kept" if self.question.conditions else "true"

    @property
    def after_filter(self) -> "Plan":
        """For the stages that see only the rows that --where kept."""
        return replace(self, question=replace(self.question, where=None))

    @property
    def order(self) -> str:
        return ", ".join([self._value_order, *(f"{key} ASC NULLS LAST" for key in self.keys)])

    @property
    def shown(self) -> str:
        return f"{'rank' if self.question.ties else 'position'} <= {self.question.limit}"

    @property
    def partition(self) -> str:
        return f"PARTITION BY {', '.join(self.per)}" if self.per else ""

    def records(self, rows: str) -> str:
        """One record for each row: its keys, its values, and whether --where keeps it.

        The filter is a column and not a WHERE, so that it cannot hide a row from the checks.
        """
        columns = [self._named(name, self._if_kept(sql)) for name, sql in self.texts.items()]
        for value in (value for value in self.values if value.sql and not value.aggregate.of_text):
            named = value.partial or {value.name: value.sql}
            columns += [f"{self._if_kept(sql)} AS {name}" for name, sql in named.items()]
        if self.question.conditions:
            kept = f"coalesce(CAST({self.condition} AS BOOLEAN), false)"
            rows = f"(SELECT *, {kept} AS {_KEPT} FROM {rows})"
            columns.append(f"{_KEPT} AS kept")
        if self.question.against:
            columns.append(f"{own_name('earlier')} = 1 AS earlier")
        if _SPLIT_FIELD in self.fields:
            columns.append(f"{_SPLIT_FIELD} AS {SPLIT_NUMBER}")
        if self.weight:
            columns.append(f"{self.weight} AS weight")
        return f"SELECT {', '.join(columns)} FROM {rows}"

    def _if_kept(self, sql: str) -> str:
        """An expression may fail on the very rows that --where is there to leave out."""
        is_computed = self.question.conditions and sql not in self.fields
        return f"CASE WHEN {_KEPT} THEN {sql} END" if is_computed else sql

    def _named(self, name: str, text: str) -> str:
        spelled = (value.name for value in self.values if value.aggregate is COMMONEST)
        return f"{text if name in spelled else self._folded(text)} AS {name}"

    def _folded(self, text: str) -> str:
        """Greek has two small forms of one capital, and lower() knows only the first."""
        return f"replace(lower({text}), 'ς', 'σ')" if self.question.ignore_case else text

    def grouping(self, when: str | None = None) -> list[str]:
        """Records that are not kept, or not `when`, lose their keys, and so make one group."""
        test = " AND ".join(filter(None, ["kept" * bool(self.question.conditions), when]))
        return [*self._flags, *(f"if({test}, {t}, NULL) AS {t}" if test else t for t in self.texts)]

    @property
    def first_states(self) -> list[str]:
        """Those that records make directly."""
        numbers = [value for value in self.values if not value.aggregate.of_text]
        return [
            state
            for value in numbers
            for state in value.states(merging=False, weighted=bool(self.weight))
        ]

    @property
    def extra_states(self) -> str:
        """More columns for a query that merges partial results: those of --with."""
        return "".join(f", {state}" for v in self.values[1:] for state in v.states(merging=True))

    def combine(self, records: str) -> str:
        """One partial result for each key."""
        rows = WEIGHTED_COUNT if self.weight else "count(*)"
        counted = _grouped(records, self.grouping(), rows, self.first_states)
        if len(self.texts) == len(self.groups):
            return counted
        return self._merged(f"(\n{counted}\n)", has_items=True)

    def merge(self, partials: str) -> str:
        """Partial results of one key become one."""
        return self._merged(partials, has_items=False)

    def _merged(self, source: str, has_items: bool) -> str:
        states = [
            state
            for value in self.values[self.aggregate.of_text :]
            for state in value.states(merging=not (has_items and value.aggregate.of_text))
        ]
        return _grouped(source, [*self._flags, *self.groups], _ROWS, states)

    def only_kept(self, source: str) -> str:
        """The records or partial results that --where keeps, as `after_filter` expects them."""
        if not self.question.conditions:
            return f"FROM {source}"
        return f"SELECT * EXCLUDE (kept) FROM {source} WHERE kept"

    def split(self, source: str) -> str:
        """Records or partial results, each repeated for every item of its key under --split."""
        key, separator = self.keys[-1], self._folded(literal(self.question.split or ""))
        lists = (f"if(starts_with({key}, '['), {r.format(key)}, NULL)" for r in self.list_readings)
        pieces = ", ".join([*lists, f"string_split({key}, {separator})"])
        items = f"SELECT *, unnest(coalesce({pieces})) AS piece FROM {source}"
        item = self._folded(clean_text("piece"))  # JSON may have spelled a capital as an escape.
        cleaned = f"SELECT * EXCLUDE (piece) REPLACE ({item} AS {key}) FROM ({items})"
        return f"FROM ({cleaned}) WHERE {key} IS NOT NULL"

    def totals(self, partials: str) -> str:
        """Each key's final value. The values of --with are finished only for the result."""
        kept, sides = f"{partials} WHERE {self.kept}", ["earlier"] * bool(self.question.against)
        if self.aggregate.of_text:
            return _grouped(kept, self.keys, _ROWS, [f"count(item) AS value{self.extra_states}"])
        extras = [v.own(state.name) for v in self.values[1:] for state in v.aggregate.states]
        columns = [*self.keys, "rows", f"{self.values[0].finished} AS value", *extras, *sides]
        totals = f"SELECT {', '.join(columns)} FROM {kept}"
        return self._beside_earlier(totals, extras) if sides else totals

    def _beside_earlier(self, totals: str, extras: list[str]) -> str:
        question = self.question
        # A key that is gone still has the name that it had.
        names = {value.own("value") for value in self.values if value.aggregate is COMMONEST}
        shown = (
            f"coalesce(now.{e}, before.{e}) AS {e}" if e in names else f"now.{e}" for e in extras
        )
        return render(
            "rank/against",
            totals=totals,
            keys=", ".join(f"coalesce(now.{key}, before.{key}) AS {key}" for key in self.keys),
            extras="".join(f", {extra}" for extra in shown),
            same_key=" AND ".join(f"now.{k} IS NOT DISTINCT FROM before.{k}" for k in self.keys),
            partition=self.partition,
            order="value DESC NULLS LAST" if question.movers else self._value_order,
            min_rows=question.min_rows or 0,
            join="FULL" if question.movers else "LEFT",
        )

    def leaders(self, totals: str) -> str:
        """The keys that can be in the answer."""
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

    def leaders_of(self, partials: str) -> str:
        return self.leaders(f"({self.totals(partials)})")

    def placed(self, leaders: str) -> str:
        return render("rank/place", leaders=leaders, **self._windows)

    def total(self, condition: str) -> str:
        return f"sum(value) FILTER ({condition})" if self.aggregate.bounds else "NULL"

    @property
    def _flags(self) -> list[str]:
        flags = {
            "kept": bool(self.question.conditions),
            "earlier": bool(self.question.against),
            SPLIT_NUMBER: _SPLIT_FIELD in self.fields,
        }
        return [flag for flag, applies in flags.items() if applies]

    @property
    def _value_order(self) -> str:
        ranked = "change" if self.question.movers else "value"
        return f"{ranked} {'ASC' if self.question.bottom else 'DESC'} NULLS LAST"

    @property
    def _windows(self) -> dict[str, str]:
        return {"partition": self.partition, "value_order": self._value_order, "order": self.order}


def _grouped(source: str, groups: Sequence[str], rows: str, states: Sequence[str]) -> str:
    more = "".join(f", {state}" for state in states)
    return render("rank/combine", source=source, groups=", ".join(groups), rows=rows, states=more)
