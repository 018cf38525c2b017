"""The query builder. Every mode puts its SQL together from these steps:

input -> records -> partials -> totals -> leaders -> placed -> result
"""

from dataclasses import dataclass

from sqltopn.model.question import Measure, Question
from sqltopn.runtime.sql import identifier, render
from sqltopn.tables.column_types import BIGINT_DIGITS, ColumnType, Types
from sqltopn.tables.numbers import MOST_DIGITS
from sqltopn.tables.scan import Field, Form, clean_text

AVERAGE_PLACES = 18


@dataclass(frozen=True)
class Query:
    """A question whose defaults are filled in, and the columns that its filter reads."""

    question: Question
    filtered: tuple[str, ...] = ()

    @property
    def measure(self) -> Measure:
        return self.question.measure or Measure.COUNT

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
        return [*self.keys, "item"] if self.measure is Measure.DISTINCT else self.keys

    @property
    def kept(self) -> str:
        return "true" if self.question.where is None else "kept"

    @property
    def _flag(self) -> list[str]:
        return [] if self.question.where is None else ["kept"]

    @property
    def boundable(self) -> bool:
        """Whether knowing the parts' largest values bounds the answer."""
        return self.measure.additive and not self.question.per and not self.question.bottom

    @property
    def value_order(self) -> str:
        return f"value {'ASC' if self.question.bottom else 'DESC'} NULLS LAST"

    @property
    def order(self) -> str:
        return ", ".join([self.value_order, *(f"{key} ASC NULLS LAST" for key in self.keys)])

    @property
    def shown(self) -> str:
        return f"{'rank' if self.question.ties else 'position'} <= {self.question.n}"

    def inner(self, name: str) -> str:
        """The name of one of our columns while it stands beside the user's."""
        while name in map(str.lower, self.filtered):
            name = f"_{name}"
        return name

    def fields(self, raw: bool = False) -> dict[str, Field]:
        """What to read. `raw` keys are cleaned after grouping, which is free when they are few."""
        question = self.question
        # Rows that a filter drops lose their keys, so those must be checked before grouping.
        form = Form.TEXT if not raw else Form.GROUPED if question.where is None else Form.RAW
        texts = zip(self.groups, (*question.keys, question.of or ""), strict=False)
        own = {name: Field(column, form) for name, column in texts}
        if question.of and self.measure is not Measure.DISTINCT:
            own["value"] = Field(question.of, Form.TYPED)
        theirs = {identifier(column): Field(column, Form.TYPED) for column in self.filtered}
        return {self.inner(name): field for name, field in own.items()} | theirs

    def records(self, raw: bool = False, extra: tuple[str, ...] = ()) -> str:
        columns = [
            f"{self._folded(self.inner(g)) if not raw else self.inner(g)} AS {g}"
            for g in self.groups
        ]
        if self.question.of and self.measure is not Measure.DISTINCT:
            extra = ("value", *extra)
        columns += [f"{self.inner(name)} AS {name}" for name in extra]
        if (where := self.question.where) is not None:
            columns.append(f"coalesce(CAST((\n{where}\n) AS BOOLEAN), false) AS kept")
        return render("rank/map", columns=", ".join(columns))

    def _folded(self, text: str) -> str:
        """Greek has two small forms of one capital, and lower() knows only the first."""
        return f"replace(lower({text}), 'ς', 'σ')" if self.question.ignore_case else text

    def grouping(self, when: str | None = None) -> str:
        """A partial result's groups. Records that are not kept, or not `when`, lose their keys."""
        test = " AND ".join([*self._flag, *([when] if when else [])])
        groups = (f"CASE WHEN {test} THEN {g} END AS {g}" if test else g for g in self.groups)
        return ", ".join([*self._flag, *groups])

    @property
    def partial(self) -> str:
        return {
            Measure.COUNT: "count(*) AS value",
            Measure.AVG: "sum(value) AS value, count(value) AS known",
            Measure.DISTINCT: "0 AS value",
        }.get(self.measure, f"{self.measure}(value) AS value")

    def combine(self) -> str:
        return render("rank/combine", groups=self.grouping(), partial=self.partial)

    def merge(self, source: str, raw: bool = False) -> str:
        merged = {
            Measure.COUNT: "CAST(sum(value) AS BIGINT) AS value",
            Measure.AVG: "sum(value) AS value, CAST(sum(known) AS BIGINT) AS known",
            Measure.DISTINCT: "0 AS value",
        }.get(self.measure, f"{self.measure}(value) AS value")
        groups = [f"{self._folded(clean_text(g))} AS {g}" if raw else g for g in self.groups]
        return render(
            "rank/merge", groups=", ".join(self._flag + groups), merged=merged, source=source
        )

    def partials(self, source: str, raw: bool = False) -> dict[str, str]:
        """The steps from `source`, a SELECT of the fields, to one partial result for each key."""
        steps = {"input": source, "records": self.records(raw)}
        if not raw:
            return steps | {"partials": self.combine()}
        return steps | {"spellings": self.combine(), "partials": self.merge("spellings", raw=True)}

    def value_type(self, types: Types) -> ColumnType:
        numeric = self.question.of and self.measure is not Measure.DISTINCT
        return types[self.question.of or ""] if numeric else ColumnType()

    def totals(self, types: Types) -> str:
        if self.measure is Measure.DISTINCT:
            return render("rank/finish_distinct", keys=self.key_list, kept=self.kept)
        value = _average(self.value_type(types)) if self.measure is Measure.AVG else "value"
        return render("rank/finish", keys=self.key_list, value=value, kept=self.kept)

    @property
    def _windows(self) -> dict[str, str]:
        partition = f"PARTITION BY {', '.join(self.per)}" if self.per else ""
        return {"partition": partition, "value_order": self.value_order, "order": self.order}

    def leaders(self) -> str:
        question = self.question
        if not question.per and not question.ties:
            return render("rank/leaders", order=self.order, n=question.n)
        whole = f", sum(value) OVER ({self._windows['partition']}) AS whole"
        return render(
            "rank/leaders_ranked",
            whole=whole if question.per and question.share else "",
            n=question.n,
            most=2**62 if question.ties else question.n + 1,
            **self._windows,
        )

    def placed(self) -> str:
        return render("rank/place", **self._windows)

    def total(self, condition: str) -> str:
        return f"sum(value) FILTER ({condition})" if self.measure.additive else "NULL"

    def summary(self, source: str) -> str:
        return render("rank/summary", kept=self.kept, total=self.total(self.kept), source=source)

    def result(self, types: Types, total: str) -> str:
        """`total` is SQL for the sum over all keys."""
        whole_number = self.measure is not Measure.AVG and not self.value_type(types).scale
        big = self.measure is Measure.SUM or self.value_type(types).sql.startswith("DECIMAL")
        values = ["rank", *self.keys, "CAST(value AS HUGEINT)" if whole_number and big else "value"]
        if self.question.share:
            whole = f"nullif({'placed.whole' if self.per else total}, 0)"
            running = f"sum(placed.value) OVER ({self._windows['partition']} ORDER BY position)"
            values += [f"placed.value / {whole}", f"{running} / {whole}"]
        named = zip(values, self.question.columns, strict=True)
        columns = ", ".join(f"{value} AS {identifier(name)}" for value, name in named)
        order = [*(f"placed.{key} ASC NULLS LAST" for key in self.per), "placed.position"]
        return render("rank/result", columns=columns, shown=self.shown, order=", ".join(order))


def _average(summed: ColumnType) -> str:
    room = MOST_DIGITS - max(summed.digits, BIGINT_DIGITS)
    places = max(summed.scale, min(AVERAGE_PLACES, room))
    return render(
        "rank/average",
        units="CAST(replace(CAST(abs(value) AS VARCHAR), '.', '') AS HUGEINT)",
        shift=f"{10 ** (places - summed.scale)}::HUGEINT",
        unit=f"CAST('1e-{places}' AS DECIMAL({MOST_DIGITS}, {places}))",
    )
