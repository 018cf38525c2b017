"""What to rank, by what, and how many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from sqltopn.errors import UsageError, one_of
from sqltopn.model.schema import Schema
from sqltopn.runtime.sql import unique_names

MOST_ROWS = 10**9


class Measure(StrEnum):
    COUNT = "count"
    SUM = "sum"
    AVG = "avg"
    MIN = "min"
    MAX = "max"
    DISTINCT = "distinct"


@dataclass(frozen=True)
class Question:
    """The top `n` values of `by`, ranked by `measure` of the column `of`, within each `per`.

    With no `by` or `measure`, the kind of file decides. `label` names the value's column.
    """

    n: int = 10
    by: Sequence[str] = ()
    measure: Measure | None = None
    of: str | None = None
    per: Sequence[str] = ()
    where: str | None = None
    bottom: bool = False
    ties: bool = False
    ignore_case: bool = False
    share: bool = False
    label: str | None = None

    def __post_init__(self) -> None:
        # Callers of the API may give one column as a string, and a measure by its name.
        for name in ("by", "per"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        if self.measure is not None:
            object.__setattr__(self, "measure", one_of(Measure, self.measure))
        if not 1 <= self.n <= MOST_ROWS:
            raise UsageError(f"-n must be between 1 and {MOST_ROWS:,}")
        if (self.of is None) != (self.measure in (None, Measure.COUNT)):
            raise UsageError("sum, avg, min, max and distinct each need a column; count takes none")

    def with_defaults(self, schema: Schema) -> "Question":
        by = self.by or ([schema.key] if schema.key else [])
        if self.measure is None and schema.is_list:
            label = self.label or schema.number
            return replace(self, by=by, measure=Measure.SUM, of=schema.number, label=label)
        return replace(self, by=by, measure=self.measure or Measure.COUNT)

    def is_default_of(self, schema: Schema) -> bool:
        """Whether it differs from what the kind asks by itself in nothing but `n`."""
        full = self.with_defaults(schema)
        of = full.of and schema.column_called(full.of)
        named = replace(full, by=list(map(schema.column_called, full.by)), of=of, label=None)
        return named == replace(Question(self.n).with_defaults(schema), label=None)

    @property
    def keys(self) -> tuple[str, ...]:
        return (*self.per, *self.by)

    @property
    def columns(self) -> list[str]:
        """The result's column names. The user's own columns keep theirs in a clash."""
        shares = ["share", "running_share"] if self.share else []
        names = unique_names([*self.keys, "rank", self.label or "count", *shares])
        size = len(self.keys)
        return [names[size], *names[:size], *names[size + 1 :]]
