"""Read dates in the format that --type COL=date:FORMAT names."""

import itertools
import re
from dataclasses import dataclass

from sqltopn.errors import UsageError
from sqltopn.runtime.sql import case, literal
from sqltopn.values import dates
from sqltopn.values.base import Cell
from sqltopn.values.text import pattern_of

_CODE = re.compile("(%-?.?)")
# The letters of strptime's codes, by what they tell.
_YEARS, _DAYS, _TIMES, _ZONES = "YyGcx", "aAbBhdmjuwUVW", "HIMSpfgncX", "zZ"
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%e": "%d"}
_ZONE_PATTERNS = {"%z": dates.ZONE, "%Z": "[A-Za-z][-+A-Za-z0-9_/]*"}
# SQL for the microseconds since 1970 of a number. Excel counts a 29 February 1900, and its
# fractions of a day are good only to the millisecond.
_NUMERIC_FORMATS = {
    "epoch": "{0} * 1e6",
    "epoch-ms": "{0} * 1e3",
    "excel": "round(({0} - if({0} < 60, 25568, 25569)) * 864e5) * 1e3",
}
# A comma that cannot be grouping thousands is a decimal mark.
_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:[eE]\+?[0-9]+)?|[0-9]{4,},[0-9]+"
# Dates without a year are put in a leap year, and in one that nobody takes for their real one.
STAND_IN_YEAR = 1904


def lacks_year(date_format: str) -> bool:
    """Tell whether a format names days but no year, as that of syslog does."""
    letters = {code[-1] for code in _CODE.findall(_spelled_out(date_format))}
    return bool(letters) and letters.isdisjoint(_YEARS)


def _spelled_out(date_format: str) -> str:
    """Replace the codes that DuckDB does not know by those that they stand for."""
    return _CODE.sub(lambda code: _SHORTHANDS.get(code[0], code[0]), date_format)


def has_offsets(date_format: str) -> bool:
    """Tell whether the format has %z, an offset from UTC."""
    return "%z" in _CODE.findall(date_format)


def type_for(column: str, date_format: str, clock_time: bool) -> "FormattedDate":
    """Return the type that reads this format, or refuse a format that names no date.

    With `clock_time`, any offset is ignored.
    """
    if date_format in _NUMERIC_FORMATS:
        return FormattedDate(format=date_format, has_time=True)
    spelled_out = _spelled_out(date_format)
    codes = [code for code in _CODE.findall(spelled_out) if code != "%%"]
    letters = {code[-1] for code in codes}
    unknown = [code for code in codes if code[-1] not in _YEARS + _DAYS + _TIMES + _ZONES]
    if unknown or letters.isdisjoint(_YEARS + _DAYS):
        fault = f"{unknown[0]} is no part of a date" if unknown else f"{date_format} names no date"
        raise UsageError(
            f"--type {column}=date:FORMAT: {fault}.\n"
            "FORMAT is epoch, epoch-ms, excel, or a strptime format such as '%d/%m/%Y %H:%M'."
        )
    no_year = f"{column} has no year, so its dates are shown in {STAND_IN_YEAR}"
    return FormattedDate(
        format=spelled_out,
        has_time=not letters.isdisjoint(_TIMES),
        has_zone=has_offsets(date_format),
        clock_time=clock_time,
        notice=no_year if lacks_year(date_format) else "",
    )


@dataclass(frozen=True, kw_only=True)
class FormattedDate(dates.DateType):
    """Reads dates by a format of strptime, or as numbers since 1970 or in Excel's way."""

    format: str

    def _clock_time_of(self, cell: Cell) -> str:
        """Return SQL for the cell's clock time, which is NULL if it does not fit the format."""
        if to_micros := _NUMERIC_FORMATS.get(self.format):
            number = f"TRY_CAST(replace({cell.clean}, ',', '.') AS DOUBLE)"
            micros = f"if({cell.matches(_NUMBER)}, {to_micros.format(number)}, NULL)"
            return f"make_timestamp(CAST(TRY_CAST({micros} AS DECIMAL(18, 0)) AS BIGINT))"
        # strptime would move the time to UTC, so it is shown neither an offset nor a zone's name.
        pieces = _CODE.split(self.format)
        codes = "".join(piece for piece in pieces if piece not in _ZONE_PATTERNS)
        text = cell.clean if codes == self.format else self._cut(cell, offset=False)
        if lacks_year(self.format):
            text, codes = f"'{STAND_IN_YEAR} ' || {text}", f"%Y {codes}"
        return f"CAST(try_strptime({text}, {literal(codes)}) AS TIMESTAMP)"

    def _cut(self, cell: Cell, offset: bool) -> str:
        """Return SQL for a cell's `offset`, or else for all that stands around its zone.

        The format becomes a regular expression with one group for each zone, and one for each
        stretch of text before, between and after them. A cell that does not match gives NULL.
        """
        pattern, around, offsets = "", r"\1", ""
        groups = itertools.count(2)
        for piece in _CODE.split(self.format):
            if piece in _ZONE_PATTERNS:
                pattern += f")({_ZONE_PATTERNS[piece]})("
                zone, following = next(groups), next(groups)
                around += rf"\{following}"
                offsets = rf"\{zone}" if piece == "%z" else offsets
            else:
                pattern += ".+?" if piece.startswith("%") else pattern_of(piece)
        whole = literal(f"^({pattern})$")
        replaced = f"regexp_replace({cell.clean}, {whole}, '{offsets if offset else around}')"
        return f"if(regexp_matches({cell.clean}, {whole}), {replaced}, NULL)"

    def convert(self, cell: Cell, when_bad: str, when_missing: str) -> str:
        """Return SQL for the date of a cell in the format, and else read the cell as usual."""
        clock = "clock"
        if "%y" in self.format:  # strptime's own two-digit years end with 2068.
            clock = case({"year(clock) >= 2050": "clock - INTERVAL 100 YEAR"}, clock)
        value = f"CAST({clock} AS {self.clock_sql})"
        if self.is_moment:
            value = f"CAST({value} AS VARCHAR) || {dates.offset_in(self._cut(cell, offset=True))}"
        # %Y takes 19 for the year 19, and milliseconds taken for seconds give the year 55000.
        checked = case({"year(clock) BETWEEN 1000 AND 9999": f"CAST({value} AS {self.sql})"})
        # A lambda names the clock time, so that it is computed only once.
        in_format = f"list_transform([{self._clock_time_of(cell)}], lambda clock: {checked})[1]"
        return f"coalesce({in_format}, {super().convert(cell, when_bad, when_missing)})"

    def readings(self, cell: Cell, when_bad: str) -> dict[str, str]:
        """Accept ISO dates, since a workbook or a Parquet file among the inputs gives those."""
        if self.format.startswith("%Y-"):  # A format such as %Y-%d-%m could be mistaken for that.
            return {}
        stored = f"TRY_CAST({cell.clean} AS {'TIMESTAMPTZ' if self.is_moment else self.clock_sql})"
        return {cell.matches(dates.ISO): f"coalesce(CAST({stored} AS {self.sql}), {when_bad})"}

    def complaint(self, column: str, text: str) -> str:
        return f"{column} is not a date in the format {self.format}: {text[:60]}"
