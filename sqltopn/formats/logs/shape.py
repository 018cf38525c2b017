"""What tells one sort of log from another."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from sqltopn.values.stored import Storage
from sqltopn.values.text import SQL_WHITESPACE

# A server that crashed, or that reserves room for its log, leaves NULs.
IS_BLANK = rf"regexp_full_match(text, '[\x00\x1a{SQL_WHITESPACE}]*')"


class LogField(NamedTuple):
    """SQL for a cell. Its `last_step` can wait until rows are grouped, and has {0} for the cell."""

    name: str
    sql: str
    last_step: str = ""
    storage: Storage = Storage()


class Shape(ABC):
    """SQL for the `text` of a line. It is plain data, and files of an equal shape share a scan."""

    name: ClassVar[str]

    def prepared(self, lines: str) -> str:
        """The lines, with any more columns that its other SQL needs."""
        return lines

    @property
    @abstractmethod
    def fits(self) -> str:
        """Whether the line is a row."""

    @property
    @abstractmethod
    def is_ignored(self) -> str:
        """Whether a line that does not fit is harmless, and not a bad row."""

    @property
    @abstractmethod
    def fields(self) -> Sequence[LogField]: ...

    def complaint(self) -> str:
        """What is wrong with a bad row."""
        return f"the line does not fit the {self.name}"
