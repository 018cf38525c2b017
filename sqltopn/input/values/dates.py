"""Dates and times, as ISO 8601 writes them."""

from dataclasses import dataclass

from sqltopn.input.values.base import Cell, Evidence, ValueType
from sqltopn.runtime.sql import case

_DAY = r"\d{4}-\d\d-\d\d"
_PATTERNS = {
    "DATE": _DAY,
    "TIMESTAMP": rf"{_DAY}[T ]\d\d:\d\d(:\d\d(\.\d{{1,6}}0*)?)?",
    "TIMESTAMPTZ": rf"{_DAY}[T ]\d\d:\d\d:\d\d(\.\d{{1,6}}0*)?(Z|[-+]\d\d(:?\d\d)?)",
}


def sorts(cell: Cell) -> dict[str, str]:
    return {
        sort: f"{cell.matches(pattern)} AND TRY_CAST({cell.clean} AS {sort}) IS NOT NULL"
        for sort, pattern in _PATTERNS.items()
    }


@dataclass(frozen=True, kw_only=True)
class DateType(ValueType):
    sorts: tuple[str, ...]

    @classmethod
    def of(cls, evidence: Evidence, guessed: bool) -> "DateType | None":
        """If every cell is a date, and either all or none have a zone."""
        fits = set(evidence) <= {"DATE", "TIMESTAMP"} or set(evidence) == {"TIMESTAMPTZ"}
        return cls(sorts=tuple(sorted(evidence)), guessed=guessed) if fits else None

    @property
    def sql(self) -> str:
        return self.sorts[-1]

    @property
    def can_fail(self) -> bool:
        return True

    def convert(self, cell: Cell, when_bad: str) -> str:
        value = f"coalesce(TRY_CAST({cell.clean} AS {self.sql}), {when_bad})"
        branches = {cell.matches(_PATTERNS[sort]): value for sort in self.sorts}
        return case(branches | {cell.blank: "NULL"}, when_bad)
