"""Define what the API returns: plain data that can still be written, or shown in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqltopn.api.running import PathLike, file_output, run
from sqltopn.errors import UsageError
from sqltopn.model import jobs, look
from sqltopn.model.jobs import Bounds, Counters
from sqltopn.model.results import Ranking, RankingFacts, Rows, Span
from sqltopn.output import frames
from sqltopn.output.writers import WRITERS
from sqltopn.runtime.engine import Engine, Limits, Row
from sqltopn.runtime.relation import Relation
from sqltopn.workspace import Workspace

_ROWS_IN_A_NOTEBOOK = 100


@dataclass(frozen=True)
class _Writable:
    """A result that can be written once its engine is closed, but never over its `_inputs`."""

    _inputs: Sequence[str] = field(kw_only=True, repr=False, compare=False)

    def write(self, path: PathLike, *, force: bool = False, raw: bool = False) -> tuple[str, ...]:
        """Write the file that -o would, in the format of its suffix, and return the notices."""
        output = file_output(path, force, raw)

        def work(workspace: Workspace) -> None:
            workspace.inputs.extend(self._inputs)
            workspace.write(self._for_writers(workspace.engine, WRITERS[output.format].for_people))

        return run(Limits(), work, output)[1]

    def _repr_html_(self: Any) -> str | None:
        """Jupyter calls this to show the result."""
        from sqltopn.output.page import notebook_cell

        return notebook_cell(self)

    def _for_writers(self, engine: Engine, with_bounds: bool) -> Any:
        """Return the result as the writers take it. A look or a comparison is that already."""
        return self


@dataclass(frozen=True)
class Result(_Writable):
    """Rows of str, int and Decimal. `notices` are what the command would say on standard error."""

    columns: list[str]
    rows: list[Row]
    notices: tuple[str, ...] = ()
    bad_rows: int = 0
    bad_values: int = 0
    rows_read: int | None = None
    counters: Counters | None = None
    bounds: Bounds | None = None
    # How many files came from the cache, if there was one.
    files_reused: int | None = field(default=None, repr=False, compare=False)
    # What the writers need beside the rows: the columns' SQL types, and a ranking's facts.
    _types: dict[str, str] = field(kw_only=True, repr=False, compare=False)
    _facts: RankingFacts | None = field(default=None, repr=False, compare=False)
    _is_list: bool = field(default=False, repr=False, compare=False)

    @property
    def caveat(self) -> str:
        """Return a warning if it is a ranking that may be wrong, and else ""."""
        return self._facts.caveat if self._facts else ""

    @property
    def spans(self) -> tuple[Span, ...]:
        """Return the dates that `last` stands for, and then those of `against`."""
        return self._facts.spans if self._facts else ()

    def dicts(self) -> list[dict[str, Any]]:
        """Return each row as a dict from the names of the columns to its values."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_pandas(self) -> Any:
        """Return a pandas.DataFrame, whose numbers are 64-bit integers and floats."""
        return frames.to_pandas(self._types, self.rows, self._notes)

    def to_polars(self) -> Any:
        """Return a polars.DataFrame, whose numbers are 64-bit integers and floats."""
        return frames.to_polars(self._types, self.rows)

    def to_arrow(self) -> Any:
        """Return a pyarrow.Table, whose numbers are 64-bit integers and floats."""
        return frames.to_arrow(self._types, self.rows, self._notes)

    def _repr_html_(self) -> str | None:
        """Jupyter calls this to show the result."""
        from sqltopn.output.page import notebook_cell

        if not self.columns:
            return None
        first = replace(self, rows=self.rows[:_ROWS_IN_A_NOTEBOOK])
        with Engine() as engine:
            shown = first._for_writers(engine, with_bounds=False)
            return notebook_cell(shown, len(self.rows) - len(first.rows))

    @property
    def _notes(self) -> list[str]:
        return [note for note in (self.caveat, *self.notices) if note]

    def _for_writers(self, engine: Engine, with_bounds: bool) -> Rows | Ranking:
        """Load the rows into a new engine, since the writers read them with SQL.

        `with_bounds` adds the column of upper bounds, if the strategy gave any.
        """
        if not self.columns:
            raise UsageError("there is nothing to write: the last statement was not a query")
        relation = Relation.of_rows(engine, self._types, self.rows)
        if not self._facts:  # Only a ranking has facts. These rows are from `sql`.
            return Rows(relation, self._is_list, notices=self.notices)
        ranking = Ranking(**vars(self._facts), relation=relation)
        return self.bounds.added_to(ranking) if self.bounds and with_bounds else ranking


@dataclass(frozen=True)
class Comparison(jobs.ComparisonResult, _Writable):
    """Strategies beside the exact ranking."""

    @property
    def files_reused(self) -> int | None:
        """Count the files that came from the cache, or return None without one."""
        return _files_reused(self.facts)


@dataclass(frozen=True, repr=False)
class Look(look.LookResult, _Writable):
    """A first look at a table. It prints as the command does."""

    def __repr__(self) -> str:
        from sqltopn.output.terminal import plain_text

        return plain_text(self)


def ranked(ranking: Ranking, inputs: Sequence[str]) -> Result:
    """Fetch a ranking's rows, and make a Result that outlives the engine."""
    account, relation = ranking.account, ranking.relation
    return Result(
        ranking.question.columns,
        relation.rows(),
        bad_rows=account.bad_rows,
        bad_values=account.bad_values,
        rows_read=ranking.whole.rows,
        files_reused=_files_reused(ranking),
        _types=dict(zip(ranking.question.columns, relation.types().values(), strict=True)),
        _facts=ranking.facts,
        _inputs=inputs,
    )


def _files_reused(facts: RankingFacts) -> int | None:
    return facts.reuse.reused if facts.reuse else None
