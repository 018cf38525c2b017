"""What to rank, by what, and how many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

from sqltopn.errors import UsageError, one_of
from sqltopn.model.lookups import Lookup, lookups_of
from sqltopn.model.options import Input, inputs_of
from sqltopn.model.schema import Schema
from sqltopn.runtime.sql import unique_names

MOST_ROWS = 10**9
_MOST_PLACES = 18


class Measure(StrEnum):
    COUNT = "count"
    SUM = "sum"
    AVG = "avg"
    MIN = "min"
    MAX = "max"
    DISTINCT = "distinct"


@dataclass(frozen=True)
class Question:
    """The top `n` values of `by`, ranked by `measure` of `of`, within each `per`.

    With no `by` or `measure`, the kind of file decides. `label` names the value's column.
    The other fields are named after the options.
    """

    n: int | Literal["all"] = 10
    by: Sequence[str] = ()
    measure: Measure | None = None
    of: str | None = None
    per: Sequence[str] = ()
    where: str | Sequence[str] | None = None
    bottom: bool = False
    ties: bool = False
    ignore_case: bool = False
    share: bool = False
    label: str | None = None
    with_: Sequence[str] = ()
    min_rows: int | None = None
    split: str | None = None
    against: Sequence[Input] = ()
    movers: bool = False
    round: int | None = None
    lookup: Sequence[Lookup] = ()

    def __post_init__(self) -> None:
        # Callers of the API may give one of anything on its own, and a measure by its name.
        for name in ("by", "per", "with_"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        object.__setattr__(self, "against", inputs_of(self.against))
        object.__setattr__(self, "lookup", lookups_of(self.lookup))
        if self.measure is not None:
            object.__setattr__(self, "measure", one_of(Measure, self.measure))
        if self.n != "all" and not (isinstance(self.n, int) and 1 <= self.n <= MOST_ROWS):
            raise UsageError(f"-n takes a number from 1 to {MOST_ROWS:,}, or all")
        if (self.of is None) != (self.measure in (None, Measure.COUNT)):
            raise UsageError("sum, avg, min, max and distinct each need a column; count takes none")
        if self.min_rows is not None and not 1 <= self.min_rows < 2**62:
            raise UsageError("--min-rows must be at least 1")
        if self.round is not None and not 0 <= self.round <= _MOST_PLACES:
            raise UsageError(f"--round takes 0 to {_MOST_PLACES} places")
        if self.split is not None and (not self.split or len(self.by) > 1):
            raise UsageError("--split needs a separator, such as ';', and only one --by column")
        if self.movers and not self.against:
            raise UsageError("--movers ranks by the change, so it needs --against EARLIER_FILES")
        if self.movers and self.share:
            raise UsageError("--share is of the values, but --movers ranks by their change")

    def with_defaults(self, schema: Schema) -> "Question":
        by = self.by or ([schema.key] if schema.key else [])
        if self.measure is None and schema.is_list:
            label = self.label or schema.number
            return replace(self, by=by, measure=Measure.SUM, of=schema.number, label=label)
        return replace(self, by=by, measure=self.measure or Measure.COUNT)

    def is_default_of(self, schema: Schema) -> bool:
        """Whether it differs from what the kind asks by itself in nothing but `n`."""
        full = self.with_defaults(schema)
        by, of = list(map(schema.column_called, full.by)), full.of and schema.column_called(full.of)
        named = replace(full, by=by, of=of, label=None, where=self.conditions or None)
        return named == replace(Question(self.n).with_defaults(schema), label=None)

    @property
    def limit(self) -> int:
        return MOST_ROWS if self.n == "all" else self.n

    @property
    def conditions(self) -> tuple[str, ...]:
        return (self.where,) if isinstance(self.where, str) else tuple(self.where or ())

    @property
    def keys(self) -> tuple[str, ...]:
        return (*self.per, *self.by)

    @property
    def columns(self) -> list[str]:
        """The result's column names. The user's own columns keep theirs in a clash."""
        values = [self.label or "count", *self.with_]
        values += ["share", "running_share"] if self.share else []
        values += ["previous", "change", "previous_rank"] if self.against else []
        names, size = unique_names([*self.keys, "rank", *values]), len(self.keys)
        return [names[size], *names[:size], *names[size + 1 :]]
