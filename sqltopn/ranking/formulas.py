"""Write the SQL of a formula over the finished calls of a key. It is one column of a result."""

from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from sqltopn.errors import UsageError
from sqltopn.model.formulas import Call, Formula
from sqltopn.ranking.aggregates import BucketBounds, PlannedCall
from sqltopn.ranking.arithmetic import Exact
from sqltopn.runtime.sql import is_numeric
from sqltopn.values.stored import is_temporal


class PlannedFormula(NamedTuple):
    """A formula as `sql` over the states of its `values`. `kind` is its type in the result."""

    values: tuple[PlannedCall, ...]
    sql: str
    kind: str
    places: int = 0
    is_rounded: bool = False
    # What a key has on a side of --against where it has no rows.
    of_no_rows: str = "NULL"
    bounds: BucketBounds | None = None

    @classmethod
    def of_call(cls, value: PlannedCall) -> "PlannedFormula":
        """Make the formula that is just one call."""
        aggregate, kind = value.aggregate, value.kind
        places = aggregate.places(value.precision)
        if aggregate.of_text:
            kind = "VARCHAR" if aggregate.is_a_name else "BIGINT"
        elif is_numeric(kind) and kind != "DOUBLE" and (aggregate.adds or kind != "BIGINT"):
            kind = _exact_type(places)
        return cls(
            (value,),
            value.finished,
            kind,
            places,
            aggregate.is_rounded,
            aggregate.of_no_rows,
            aggregate.bounds,
        )

    @classmethod
    def of_formula(
        cls, written: str, formula: Formula, calls: Mapping[Call, "PlannedFormula"]
    ) -> "PlannedFormula":
        """Put a formula together from those of its calls. `written` is the option as given."""
        if isinstance(formula, Call):
            return calls[formula]

        def computed(part: Formula, has_rows: bool) -> Exact:
            """Work out a part in exact arithmetic, for a key with rows or for one without."""
            if isinstance(part, Decimal):
                return Exact.of_constant(part)
            if isinstance(part, Call):
                call = calls[part]
                return call.exact(call.sql if has_rows else call.of_no_rows)
            operator, left, right = part
            dates = [isinstance(x, Call) and is_temporal(calls[x].kind) for x in (left, right)]
            if any(dates) and not (all(dates) and operator == "-"):
                raise UsageError(
                    f"{written}: a date can only be taken from another, which gives days, "
                    "as in 'max(date) - min(date)'"
                )
            return computed(left, has_rows).combined(operator, computed(right, has_rows))

        found = computed(formula, has_rows=True).settled
        return cls(
            tuple(value for call in calls.values() for value in call.values),
            found.decimal,
            _exact_type(found.places),
            found.places,
            found.is_rounded,
            computed(formula, has_rows=False).settled.decimal,
        )

    def exact(self, sql: str) -> Exact:
        """Return a value of this formula as a number to compute with."""
        if is_temporal(self.kind):
            return Exact.of_date(f"CAST({sql} AS {self.kind})", has_time=self.kind != "DATE")
        return Exact(Exact.of_decimal(sql, self.places).units, self.places, self.is_rounded)

    def change(self, now: str, before: str) -> "PlannedFormula":
        """Return the formula for the difference of two of its values; that of dates is in days."""
        if not (is_temporal(self.kind) or self.is_rounded):
            return self._replace(sql=f"{now} - {before}")
        found = self.exact(now).combined("-", self.exact(before)).settled
        return PlannedFormula(
            (), found.decimal, _exact_type(found.places), found.places, found.is_rounded
        )


def _exact_type(places: int) -> str:
    return f"DECIMAL(38, {places})" if places else "HUGEINT"
