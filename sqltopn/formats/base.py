"""Define what the reader needs of a format. A format knows nothing of questions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from sqltopn.errors import InputError
from sqltopn.formats.faults import FaultLog
from sqltopn.model.account import Skip
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema, tidy_names
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import render
from sqltopn.stores.base import File, Partitions
from sqltopn.values.labels import LABEL
from sqltopn.values.stored import Storage
from sqltopn.values.text import Cleaning, quoted_pattern

# From a row's number in its part, and its cells: its line in the file, and its text.
Locator = Callable[[int, str], tuple[int, str]]

Rows = Sequence[Sequence[str]]

_LABEL_CELL = quoted_pattern(rf"\s*(?:{LABEL})\s*")


class Expectation(NamedTuple):
    """How the user wants files read. Unless `in_full`, JSON is described from its start."""

    schema: Schema
    options: ReadOptions
    in_full: bool = True


class Table(NamedTuple):
    """A file's description: plain data, of the same shape for every format."""

    format: str
    columns: tuple[str, ...]
    storage: tuple[Storage, ...]
    # More columns, which have one value in all rows: those that the file's folders give it.
    constants: Partitions = ()
    # Whether it describes all rows. If only the first, a scan fails on any that would change it.
    is_complete: bool = True
    # Whether a row may leave out a field, so that a file may lack a column altogether.
    is_sparse: bool = False
    # The header's cells, if any. None if no row can be a blank line or a repeated header.
    header: tuple[str, ...] | None = None
    header_may_be_data: bool = False
    # The columns that start with numbers or dates, the surest first.
    value_positions: tuple[int, ...] = ()
    # The decimal mark that files like this one mostly have.
    usual_mark: str = "."
    # The decimal mark that its format prescribes, if any. Only --decimal overrules it.
    fixed_mark: str = ""
    skips: tuple[Skip, ...] = ()
    notices: tuple[str, ...] = ()
    # What the file looks like, if most of its first rows are bad.
    diagnosis: str = ""
    # What to tell a user who names a column that it lacks.
    advice: str = ""

    @property
    def all_columns(self) -> tuple[str, ...]:
        return self.columns + tuple(name for name, _ in self.constants)


class Cells(NamedTuple):
    """SQL for some parts. `rows` is a SELECT of `file_index`, and of each column's `cell_name`."""

    rows: str
    # For some cells, a last step that gives their text. It can wait until rows are grouped.
    last_steps: Mapping[str, str] = {}
    # If the format has a faster way: it gives SQL for `rows` without repeats, each with a `weight`.
    # Its argument says whether the rows of different files must be kept apart.
    counted: Callable[[bool], str] | None = None


@dataclass(frozen=True, kw_only=True)
class Part(ABC):
    """Whole rows of one file. It is plain data, which can be sent to a worker.

    Each format is a subclass. The methods that are not abstract suit a format whose files are
    always well formed; those of text override them.
    """

    # Whether DuckDB can be trusted to share out one file among its threads.
    is_read_in_parallel: ClassVar[bool] = True
    # Whether its rows come from --cache. They have passed the reader's checks, and have no lines.
    is_cached: ClassVar[bool] = False

    file: File
    table: Table
    # The most cleaning that any cell needs to become a key. None if the survey is yet to find out.
    cleaning: Cleaning | None = Cleaning.UNICODE
    # Whether it may be a report with totals. None until that is looked at.
    may_have_totals: bool | None = None
    # Rows, by number, that look like data but are not.
    left_out: tuple[int, ...] = ()
    # Rows, by number, that stand right below a bad line. --fill-down does not reach past that.
    below_bad_lines: tuple[int, ...] = ()
    # The number of its well-formed rows, if a pass has counted them.
    row_count: int | None = None
    # In a format without lines: the number of the file's rows above its own.
    rows_before: int = 0

    @classmethod
    @abstractmethod
    def describe(cls, engine: Engine, file: File, expected: Expectation) -> Self | None:
        """Return the whole file as a part, or None if it turns out to have another format."""

    def describe_alike(self, engine: Engine, files: Sequence[File]) -> list[Self]:
        """Describe the files that are just like this one, if that is quicker all at once."""
        return []

    def unpack(self, engine: Engine) -> Self:
        """Return the same rows in a form that can be read by range. See `is_packed`."""
        return self

    @classmethod
    def find_reports(cls, engine: Engine, parts: Sequence[Self], throughout: bool) -> list[bool]:
        """Tell for each whole file whether it may have totals, as `values/labels.py` tests it.

        Its ends are always searched. The rest is only if asked, and if the file is small.
        """
        return [False] * len(parts)

    def cut(self, engine: Engine, size: int) -> list[Self]:
        """Cut it into parts of about `size` bytes, which can be read side by side."""
        return [self]

    @abstractmethod
    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        """Return about so many well-formed `rows` from near each position below `size`."""

    def survey(self, engine: Engine, log: FaultLog) -> Self:
        """Return the same rows, once it is certain that a scan either reads them right or fails."""
        return self

    def mend(self, engine: Engine, log: FaultLog) -> Self:
        """Return the rows that are well formed, and put the others in the log."""
        return self

    @classmethod
    @abstractmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> Cells:
        """Write the SQL that reads parts of one `scan_key`, which DuckDB finds at these paths."""

    def open(self) -> AbstractContextManager[str]:
        """Give DuckDB its `path`, or else that of a pipe, which is good for one query."""
        return nullcontext(self.path or "")

    def locator(self, engine: Engine) -> Locator:
        """Return a function that finds a row's line and text. It is asked for rows in order."""
        return lambda row, cells: (self.rows_before + row, cells)

    def count_rows(self, engine: Engine) -> int:
        """Count the rows that are well formed."""
        if self.row_count is not None:
            return self.row_count
        with self.open() as path:
            rows = self.cells(engine, [self], [path]).rows
            return int(engine.row(f"SELECT count(*) FROM ({rows})")[0])

    def in_place(self) -> Self | None:
        """Return the same rows as plain DuckDB can read them after the run, if it can."""
        return None if self.file.temporary else self

    @property
    def size(self) -> int:
        return self.file.size

    @property
    def path(self) -> str | None:
        """Return where DuckDB finds the rows, or None if they must be fed to it."""
        return self.file.local_path

    @property
    def is_packed(self) -> bool:
        """Tell whether the rows must be unpacked before they can be read by range."""
        return not self.path

    @property
    def positions(self) -> Sequence[int]:
        """Return the positions of those of the table's columns that `cells` has."""
        return range(len(self.table.columns))

    @property
    def scan_key(self) -> Hashable:
        """Return what parts of one format and columns must also have in common to share a scan."""
        return None


SomePart = TypeVar("SomePart", bound=Part)


def with_table(part: SomePart, **changes: Any) -> SomePart:
    """Return a copy of the part with these fields of its table changed."""
    return replace(part, table=part.table._replace(**changes))


def cell_name(position: int) -> str:
    """Return the name in SQL of the column at this position, from 0."""
    return f"cell_{position + 1}"


def files_that_may_have_totals(engine: Engine, numbered_rows: str, table: Table) -> set[int]:
    """Return the `file_index` of each file whose typed rows may include totals.

    That is one with a label such as "Total", or with a row without text at an end, as AutoSum
    leaves it. The rows need a `file_index` and a `row` number.
    """
    texts = [cell_name(at) for at, own in enumerate(table.storage) if own.sql_type == "VARCHAR"]
    if not texts:
        return set()
    sql = render(
        "read/labelled_files",
        rows=numbered_rows,
        has_label=" OR ".join(f"regexp_full_match({text}, {_LABEL_CELL})" for text in texts),
        has_no_text=" AND ".join(f"coalesce({text}, '') = ''" for text in texts),
    )
    return {index for (index,) in engine.rows(sql)}


def locator_of(rows: Iterator[tuple[int, str]]) -> Locator:
    """Make a locator of the line and the text of each row, which are read only as far as asked."""
    passed = 0

    def locate(row: int, cells: str) -> tuple[int, str]:
        nonlocal passed
        place = next(islice(rows, row - passed - 1, None))
        passed = row
        return place

    return locate


def named_columns(file: File, names: Sequence[str], expected: Expectation) -> tuple[str, ...]:
    """Return the columns of a file that names its own, after --columns and the schema."""
    schema, given = expected.schema, expected.options.columns
    if given and len(given) != len(names):
        raise InputError(f"{file.name}: --columns must name all {len(names)} of {', '.join(names)}")
    columns = tidy_names(given or list(map(schema.column_called, names)))
    if missing := [name for name in schema.required if name not in columns]:
        raise InputError(
            f"{file.name}: no column is called {missing[0]}; it has {', '.join(names)}.\n"
            "Name the file's columns in order with --columns, or rank it as a `table`."
        )
    return columns
