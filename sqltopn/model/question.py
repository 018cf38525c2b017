"""Define a question: what to rank, by what, and how many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from sqltopn.errors import UsageError
from sqltopn.model import formulas
from sqltopn.model.formulas import Call, Measure, WrittenFormula
from sqltopn.model.lookups import Lookup, lookups_of
from sqltopn.model.options import Input, inputs_of
from sqltopn.model.periods import Last
from sqltopn.model.schema import Schema
from sqltopn.runtime.sql import unique_names

PREVIOUS = "previous"
MOST_ROWS = 10**9
_MOST_PLACES = 18


class ColumnPositions(NamedTuple):
    """Where the columns of a result's row are. The rank is first, and --against comes last."""

    per: slice
    by: slice
    # Those of --per and --by together.
    keys: slice
    value: int
    extras: range


@dataclass(frozen=True)
class Question:
    """The top `n` values of `by`, ranked by `measure`, within each `per`.

    The measure is a formula such as "sum(a)/sum(b)", or else a function such as "sum" `of` a
    column. With no `by` or `measure`, the kind of file decides. `label` names the value's
    column. The other fields are named after the options.
    """

    n: int | Literal["all"] = 10
    by: Sequence[str] = ()
    measure: Measure | str | None = None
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
    last: str | None = None
    groups: int | None = None
    lookup: Sequence[Lookup] = ()

    def __post_init__(self) -> None:
        # Callers of the API may give one of anything on its own, and a measure by its name.
        for name in ("by", "per", "with_"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        # A Path drops the ./ that would tell it from the word.
        is_such_a_path = isinstance(self.against, Path) and str(self.against) == PREVIOUS
        against = f"./{PREVIOUS}" if is_such_a_path else self.against
        object.__setattr__(self, "against", inputs_of(against))
        object.__setattr__(self, "lookup", lookups_of(self.lookup))
        if self.measure in list(Measure):
            object.__setattr__(self, "measure", Measure(self.measure))
        self._check()

    def _check(self) -> None:
        """Refuse values that are out of range, and options that do not go together."""
        if self.n != "all" and not (isinstance(self.n, int) and 1 <= self.n <= MOST_ROWS):
            raise UsageError(f"-n takes a number from 1 to {MOST_ROWS:,}, or all")
        needs_column = self.measure != Measure.COUNT and formulas.is_function(self.measure or "")
        if self.of is not None and not needs_column:
            functions = ", ".join(name for name in Measure if name != Measure.COUNT)
            raise UsageError(f"only {functions} and percentiles such as p95 are `of` a column")
        self.written_measure  # noqa: B018 (It raises if it is misspelled.)
        if self.last is not None:
            Last.parse(str(self.last))
        if self.groups is not None and not (self.per and 1 <= self.groups <= MOST_ROWS):
            raise UsageError(
                "--groups takes a number from 1, and needs --per COL to make the groups"
            )
        if self.min_rows is not None and not 1 <= self.min_rows < 2**62:
            raise UsageError("--min-rows must be at least 1")
        if self.round is not None and not 0 <= self.round <= _MOST_PLACES:
            raise UsageError(f"--round takes 0 to {_MOST_PLACES} places")
        if self.split is not None and (not self.split or len(self.by) > 1):
            raise UsageError("--split needs a separator, such as ';', and only one --by column")
        if self.movers and not self.against:
            raise UsageError(
                "--movers ranks by the change, so it needs "
                "--against EARLIER_FILES or --against previous"
            )
        if self.is_against_previous and len(self.against) > 1:
            raise UsageError("give --against previous or earlier files, not both")
        if self.movers and self.share:
            raise UsageError("--share is of the values, but --movers ranks by their change")

    @property
    def written_measure(self) -> WrittenFormula:
        """Return the measure as a parsed formula. With none given, it is `count`."""
        if self.of is not None:
            return WrittenFormula(Call(str(self.measure), self.of), f"{self.measure}({self.of})")
        return formulas.parse("--measure", Measure.COUNT if self.measure is None else self.measure)

    def with_defaults(self, schema: Schema) -> "Question":
        """Fill in the key and measure that this kind of file has by default.

        A measure that is one call with no filter, such as "sum(qty)", becomes a function `of` a
        column, so that both ways to write it give the same question.
        """
        by = self.by or ([schema.key] if schema.key else [])
        if self.measure is None and schema.is_list:
            label = self.label or schema.number
            return replace(self, by=by, measure=Measure.SUM, of=schema.number, label=label)
        call, _, alias = self.written_measure
        if not isinstance(call, Call) or call.condition:
            return replace(self, by=by)
        label = self.label or alias
        return replace(self, by=by, measure=call.function, of=call.argument, label=label)

    def is_default_of(self, schema: Schema) -> bool:
        """Tell whether this is the kind's default question, apart from `n` and `label`."""
        full = self.with_defaults(schema)
        by = [schema.column_called(name) for name in full.by]
        of = schema.column_called(full.of) if full.of else full.of
        named = replace(full, by=by, of=of, label=None, where=self.conditions or None)
        return named == replace(Question(self.n).with_defaults(schema), label=None)

    @property
    def is_against_previous(self) -> bool:
        return any(isinstance(given, str) and given == PREVIOUS for given in self.against)

    @property
    def earlier_paths(self) -> Sequence[Input]:
        """Return the inputs of --against, of which `--against previous` has none."""
        return () if self.is_against_previous else self.against

    @property
    def limit(self) -> int:
        """Return `n` as a number, also if it is "all"."""
        return MOST_ROWS if self.n == "all" else self.n

    @property
    def conditions(self) -> tuple[str, ...]:
        """Return the conditions of --where, however they were given."""
        return (self.where,) if isinstance(self.where, str) else tuple(self.where or ())

    @property
    def keys(self) -> tuple[str, ...]:
        return (*self.per, *self.by)

    @cached_property
    def layout(self) -> ColumnPositions:
        """Return the positions of the keys and values in a row of the result."""
        first_by, value = 1 + len(self.per), 1 + len(self.keys)
        return ColumnPositions(
            per=slice(1, first_by),
            by=slice(first_by, value),
            keys=slice(1, value),
            value=value,
            extras=range(value + 1, value + 1 + len(self.with_)),
        )

    @property
    def columns(self) -> list[str]:
        """Name the result's columns: the rank, the keys, and then the values.

        If names clash, the keys keep theirs.
        """
        values = [self.label or "count", *self.with_]
        values += ["share", "running_share"] if self.share else []
        values += ["previous", "change", "previous_rank"] if self.against else []
        names, size = unique_names([*self.keys, "rank", *values]), len(self.keys)
        return [names[size], *names[:size], *names[size + 1 :]]
