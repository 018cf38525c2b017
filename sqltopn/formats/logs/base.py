"""What the reader needs to know of a log's format: which lines are rows, and their fields."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from sqltopn.formats.faults import Fault
from sqltopn.values.stored import Storage
from sqltopn.values.text import SQL_WHITESPACE

# A server that crashed, or that reserves room for its log, leaves NULs.
IS_BLANK = rf"regexp_full_match(text, '[\x00\x1a{SQL_WHITESPACE}]*')"

TEXT = Storage.of_type("VARCHAR")
JOINED_VALUES = TEXT._replace(joins_values=True)


class LogField(NamedTuple):
    """A column of a log, with the SQL that cuts its cell out of a line.

    `last_step` takes SQL for that cell and gives SQL for its final text. It is kept apart so that
    it can run after rows are grouped, once for each different cell.
    """

    name: str
    sql: str
    last_step: Callable[[str], str] | None = None
    storage: Storage = Storage()


class LogFormat(ABC):
    """The SQL that reads one sort of log from a column `text`, which has a line in each row.

    Subclasses are frozen dataclasses, since files whose formats are equal share a scan.
    """

    name: ClassVar[str]
    # The decimal mark that the format prescribes, if it does.
    decimal_mark: ClassVar[str] = "."
    # What is wrong with a line that is neither a row nor ignored.
    fault: ClassVar[Fault]

    def prepared(self, lines: str) -> str:
        """Add to a SELECT of lines any columns that the format's other SQL shares."""
        return lines

    @property
    @abstractmethod
    def fits(self) -> str:
        """SQL for whether the line is a row."""

    @property
    def is_ignored(self) -> str:
        """SQL for whether a line that does not fit is harmless. If not, it is a bad row."""
        return IS_BLANK

    @property
    @abstractmethod
    def fields(self) -> Sequence[LogField]: ...
