"""What the reader needs of a format. A format knows nothing of questions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import islice
from typing import ClassVar, Self, TypeVar

from sqltopn.errors import InputError
from sqltopn.input.faults import FaultLog
from sqltopn.input.stores.base import File
from sqltopn.input.stores.partitions import Partitions
from sqltopn.input.values import stored
from sqltopn.input.values.text import Cleaning
from sqltopn.model.account import Skip
from sqltopn.model.options import ReadOptions
from sqltopn.model.schema import Schema, tidy_names
from sqltopn.runtime.engine import Engine

# From a row's number in its part, and its cells: its line in the file, and its text.
Locator = Callable[[int, str], tuple[int, str]]
# SQL with which a scan fails, as DuckDB's own does, on a row that is not well formed.
REFUSE_ROW = "error('a row is not well formed')"
# What a scan says when it fails on a number that it may have rounded.
ODD_NUMBER = "a number needs a closer look"

_Item = TypeVar("_Item")


def cell_name(position: int) -> str:
    return f"cell_{position + 1}"


def by_rising_number(items: Iterator[_Item]) -> Callable[[int], _Item]:
    """Picks items by their numbers, from 1, in one pass."""
    passed = 0

    def pick(number: int) -> _Item:
        nonlocal passed
        item = next(islice(items, number - passed - 1, None))
        passed = number
        return item

    return pick


def named_columns(
    file: File, names: Sequence[str], schema: Schema, options: ReadOptions
) -> tuple[str, ...]:
    """For a format that names its columns itself."""
    if options.columns and len(options.columns) != len(names):
        raise InputError(f"{file.name}: --columns must name all {len(names)} of {', '.join(names)}")
    columns = tidy_names(options.columns or list(map(schema.column_called, names)))
    if missing := [name for name in schema.required if name not in columns]:
        raise InputError(
            f"{file.name}: no column is called {missing[0]}; it has {', '.join(names)}.\n"
            "Name the file's columns in order with --columns, or rank it as a `table`."
        )
    return columns


@dataclass(frozen=True, kw_only=True)
class Part(ABC):
    """Whole rows of one file. It is plain data, which can be sent to a worker.

    Each format is a subclass. The methods that are not abstract suit a format whose files are
    always well formed; those of text override them.
    """

    # Whether a row may leave out a field, so that a file may lack a column altogether.
    is_sparse: ClassVar[bool] = False
    # Whether DuckDB can be trusted to share out one file among its threads.
    is_read_in_parallel: ClassVar[bool] = True

    file: File
    columns: tuple[str, ...]
    # More columns, which have one value in all rows: those that the file's folders give it.
    constants: Partitions = ()
    # Whether later rows may have other columns, which only `with_all_columns` finds.
    may_have_more_columns: bool = False
    remarks: tuple[str, ...] = ()
    # The SQL type of each column, if the format stores types.
    stored_types: tuple[str, ...] = ()
    # Why the columns at some positions cannot be read right.
    unreadable: Mapping[int, str] = field(default_factory=dict)
    # The cells of the file's first and last row, if this part has all rows and may be a report.
    edge_rows: tuple[Sequence[str], ...] = ()
    skipped_at_top: tuple[Skip, ...] = ()
    skipped_at_end: tuple[Skip, ...] = ()
    header_may_be_data: bool = False
    # What the file looks like, if most of its first rows are bad.
    diagnosis: str = ""
    cleaning: Cleaning = Cleaning.UNICODE
    # Rows, by number, that look like data but are not.
    left_out: tuple[int, ...] = ()

    @staticmethod
    def recognises(file: File, options: ReadOptions) -> bool:
        """Whether a file that `may_have` this format does."""
        return True

    @classmethod
    @abstractmethod
    def open(cls, engine: Engine, file: File, schema: Schema, options: ReadOptions) -> Self:
        """The whole file, with its columns."""

    def opened_alike(self, engine: Engine, files: Sequence[File]) -> list[Self]:
        """Those of the files that open just as this one did, if that is quicker to tell at once."""
        return []

    @classmethod
    @abstractmethod
    def cells(cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str]) -> str:
        """A SELECT of `file_index` and each column's `cell_name`, for parts of one `scan_key`."""

    def finished_cell(self, position: int) -> str:
        """SQL for a column of `cells` as it is to be read. This can wait until rows are grouped."""
        return cell_name(position)

    @classmethod
    def counted_cells(
        cls, engine: Engine, parts: Sequence[Self], paths: Sequence[str], names: Sequence[str]
    ) -> str:
        """If it `is_best_counted`: the named columns of `cells`, and a `weight` for their rows."""
        raise NotImplementedError

    @abstractmethod
    def sample(self, engine: Engine, positions: Sequence[int], rows: int) -> Self:
        """About so many well-formed rows for each position below `size`, best from near it."""

    @property
    def format_name(self) -> str:
        return type(self).__name__

    @property
    def advice_on_columns(self) -> str:
        """For a user who names a column that it lacks."""
        return ""

    @property
    def is_best_counted(self) -> bool:
        """Whether `counted_cells` is faster than `cells`, whatever the rows hold."""
        return False

    @property
    def all_columns(self) -> tuple[str, ...]:
        return self.columns + tuple(name for name, _ in self.constants)

    def with_all_columns(self, engine: Engine, schema: Schema, options: ReadOptions) -> Self:
        return self

    @property
    def size(self) -> int:
        return self.file.size

    @property
    def scan_key(self) -> Hashable:
        """Parts of one format and columns can share a scan if they also have this in common."""
        return None

    @property
    def header(self) -> tuple[str, ...] | None:
        """The header's cells, if any. None if no row can be a blank line or a repeated header."""
        return None

    @property
    def has_titles_among_rows(self) -> bool:
        """Whether a repeated header may have titles above it, which only `mended` can find."""
        return False

    @property
    def value_positions(self) -> tuple[int, ...]:
        """Columns in which a word may start a second table, which only `mended` can tell."""
        return ()

    def stored_type(self, position: int) -> str:
        return self.stored_types[position] if self.stored_types else ""

    def float_hint(self, position: int) -> frozenset[bool]:
        """Whether the column is written as 7.0 throughout: the answers that are possible."""
        return frozenset([stored.has_places(self.stored_type(position))])

    def stored_sort(self, position: int) -> stored.Sort | None:
        return stored.sort_of(self.stored_type(position))

    def time_zone(self, position: int) -> str:
        """Where the moments that it stores have their clock times."""
        return "UTC"

    @property
    def stored_mark(self) -> str:
        """The decimal mark of the cells that it knows to be numbers."""
        return "."

    @property
    def usual_mark(self) -> str:
        """The decimal mark that files like this one mostly have."""
        return "."

    def count_lines(self, engine: Engine) -> int:
        """The lines or rows below the header, good and bad."""
        cells = self.cells(engine, [self], [self.path or ""])
        return int(engine.row(f"SELECT count(*) FROM ({cells})")[0])

    def splits(self, engine: Engine, size: int) -> list[Self]:
        """Parts of about `size` bytes, for the tasks of a job."""
        return [self]

    def shares(self, count: int) -> list[Self]:
        """Parts that can be scanned or mended side by side."""
        return [self]

    @property
    def packed(self) -> bool:
        """Whether the rows must be `unpacked` before they can be read by range."""
        return False

    def unpacked(self, engine: Engine) -> Self:
        return self

    def expecting(self, columns: Collection[str]) -> Self:
        """Before the survey: the same rows, of which these columns are about to be read."""
        return self

    def surveyed(self, engine: Engine, log: FaultLog) -> Self:
        """The same rows, once it is certain that a scan either reads them right or fails."""
        return self

    @property
    def may_need_less_cleaning(self) -> bool:
        return False

    def with_cleaning(self, engine: Engine) -> Self:
        """After the survey: the same rows, with as little `cleaning` as they need."""
        return self

    @property
    def may_round(self) -> bool:
        """If so, a scan fails with ODD_NUMBER on any fraction, until the part is made `exact`."""
        return False

    def exact(self, engine: Engine) -> Self:
        return self

    def mended(self, engine: Engine, log: FaultLog) -> Self:
        """After a scan failed: the rows that are well formed. The others go to the log."""
        return self

    def lasting(self, engine: Engine) -> Self:
        """The same rows, such that the path from `opened` can be read again and again."""
        return self

    @property
    def can_be_joined(self) -> bool:
        """Whether copying its rows costs less than having DuckDB open one more file."""
        return False

    @classmethod
    def joined(cls, engine: Engine, parts: Sequence[Self]) -> Self:
        """For one scan: the rows of parts that could share it, as if all were in the first."""
        raise NotImplementedError

    def in_users_file(self) -> Self | None:
        """The same rows as plain DuckDB can read them after the run, if it can."""
        return None if self.file.temporary else self

    @property
    def path(self) -> str | None:
        """Where DuckDB finds the rows, unless they must be fed to it."""
        return self.file.local_path

    def opened(self) -> AbstractContextManager[str]:
        """A path that is good for one query."""
        return nullcontext(self.path or "")

    def locator(self, engine: Engine) -> Locator:
        """It is called with rising numbers."""
        return lambda row, cells: (row, cells)
