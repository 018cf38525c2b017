"""The SQL of a formula over the finished calls of a key. It makes one column of a result."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import NamedTuple

from sqltopn.errors import UsageError
from sqltopn.model.formulas import Call, Formula
from sqltopn.ranking.aggregates import BucketBounds, PlannedCall
from sqltopn.ranking.arithmetic import Exact
from sqltopn.runtime.sql import is_numeric
from sqltopn.values.stored import is_temporal


class PlannedFormula(NamedTuple):
    """`sql` is over the states of its `values`, and `kind` is its type in the result."""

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
        cls, written: str, formula: Formula, values: Mapping[Call, PlannedCall]
    ) -> "PlannedFormula":
        """`written` is the option as the user gave it."""
        if isinstance(formula, Call):
            return cls.of_call(values[formula])
        calls = {call: cls.of_call(value) for call, value in values.items()}
        _refuse_stray_dates(written, formula, calls)
        found = _computed(formula, lambda call: calls[call].exact(calls[call].sql)).settled
        of_no_rows = _computed(formula, lambda call: calls[call].exact(calls[call].of_no_rows))
        return cls(
            tuple(values.values()),
            found.decimal,
            _exact_type(found.places),
            found.places,
            found.is_rounded,
            of_no_rows.settled.decimal,
        )

    def exact(self, sql: str) -> Exact:
        """Return a value of this formula as a number to compute with."""
        if is_temporal(self.kind):
            return Exact.of_date(f"CAST({sql} AS {self.kind})", has_time=self.kind != "DATE")
        return Exact(Exact.of_decimal(sql, self.places).units, self.places, self.is_rounded)

    def change(self, now: str, before: str) -> "PlannedFormula":
        """That of dates is in days."""
        if self.bounds:  # A sum of nothing but missing values changes nothing.
            return self._replace(sql=f"coalesce({now}, 0) - coalesce({before}, 0)")
        if not (is_temporal(self.kind) or self.is_rounded):
            return self._replace(sql=f"{now} - {before}")
        found = self.exact(now).combined("-", self.exact(before)).settled
        return PlannedFormula(
            (), found.decimal, _exact_type(found.places), found.places, found.is_rounded
        )


def _exact_type(places: int) -> str:
    return f"DECIMAL(38, {places})" if places else "HUGEINT"


def _computed(formula: Formula, operand: Callable[[Call], Exact]) -> Exact:
    if isinstance(formula, Decimal):
        return Exact.of_constant(formula)
    if isinstance(formula, Call):
        return operand(formula)
    left, right = _computed(formula.left, operand), _computed(formula.right, operand)
    return left.combined(formula.operator, right)


def _refuse_stray_dates(
    written: str, formula: Formula, calls: Mapping[Call, PlannedFormula]
) -> None:
    if isinstance(formula, Call | Decimal):
        return
    operator, *operands = formula
    dates = [isinstance(each, Call) and is_temporal(calls[each].kind) for each in operands]
    if any(dates) and not (all(dates) and operator == "-"):
        raise UsageError(
            f"{written}: a date can only be taken from another, which gives days, "
            "as in 'max(date) - min(date)'"
        )
    for operand in formula.left, formula.right:
        _refuse_stray_dates(written, operand, calls)
