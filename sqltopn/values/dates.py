"""Recognise dates and times as files write them, and write the SQL that reads them.

An order such as "dmy" says where the day, month and year stand; "b" is a month's name. A moment is
a time with an offset from UTC, and a clock time is one without.
"""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqltopn.runtime.sql import case, literal, literals
from sqltopn.values.base import Cell, Profile, ValueType, cells_of

_SPACE = "[ \xa0\u202f]"
_MONTH = (
    "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
)
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*\.?,? )?"
_TWO, _DAY = "([0-9][0-9]?)", "([0-9][0-9]?)(?:st|nd|rd|th)?"
_YEAR = "((?:1[5-9]|2[0-9]|99)?[0-9][0-9])"
_CLOCK = r"[0-9][0-9]?:[0-9][0-9](?::[0-9][0-9](?:\.[0-9]+)?)?"
_ANY_CLOCK = r"[0-9][0-9]?:[0-9][0-9](?::[0-9][0-9](?:[.,][0-9]+)?)?"
_BEFORE_TIME = f"(?:T|,?{_SPACE}+(?:at )?)"
_TIME = rf"{_ANY_CLOCK}(?:{_SPACE}?[AP]\.?M\.?)?"
_MINUTES = ":[0-5][0-9](?::[0-5][0-9])?"
_PLAIN_CLOCK = f"(?:[01]?[0-9]|2[0-3]){_MINUTES}|(?:0?[1-9]|1[0-2]){_MINUTES} [AP]M"
_OFFSET = "[-+][0-9][0-9](?::?[0-9][0-9])?"
_SHORT_OFFSET = "[-+][0-9](?::[0-9][0-9])?"
ZONE = f"Z|{_OFFSET}|(?:UTC|GMT)(?:{_OFFSET}|{_SHORT_OFFSET})?"
# JavaScript adds the zone's name in brackets.
_ZONE = rf" ?(?:{ZONE})(?: \([A-Z ]+\))?"
# Names of zones tell no offset: CST is in Chicago and in China. They are listed, since a pattern
# for any capitals would also match words such as INFO or OUT after a time.
_ZONE_NAME = (
    " (?:(?:[ECMPAHN]|AK|A[ECW]|NZ)[SD]?T|[CEWM]ES?T|MES?Z|MSK|[BGIJK]ST|IDT|SAST|[CEW]AT|WIB"
    "|(?:SG|HK|PH|PK|IC|MY|BR|AR|TR)T|(?:[A-Z]+ )+Time"
    "|(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)/[-A-Z_/]+)"
)
_ANY_TIME = f"{_TIME}(?:{_ZONE}|{_ZONE_NAME})?"
ISO = rf"[0-9]{{4}}-[0-9][0-9]-[0-9][0-9](?:[T ]{_CLOCK}(?:Z|{_OFFSET})?)?"
# As users write a date in SQL.
LOOSE_ISO = rf"[0-9]{{4}}[-/][0-9][0-9]?[-/][0-9][0-9]?(?:[T ]{_CLOCK}(?: ?(?:{ZONE}))?)?"
# Every date has this in it, and a search for it is far quicker to compile than all the spellings.
SIGN_OF_A_DATE = "[0-9][-/.年,A-Za-z ]+[0-9]"
TRAITS = {
    "+time": ".*[0-9]:[0-9].*",
    "+zone": f"(?i).*[^0-9]{_TIME}{_ZONE}",
    "+named zone": f"(?i).*[^0-9]{_TIME}{_ZONE_NAME}",
    # 24/01/31 may be a day of 2031 or of 2024.
    "+year may lead": "[0-9][0-9][-/][0-9][0-9][-/][0-9][0-9](?:[^0-9].*)?",
    # A version looks like this too, so it does not show that a column holds dates.
    "+short": "[0-9][0-9]?[-.][0-9][0-9]?[-.][0-9][0-9]",
    "+short but padded": r"[0-9][0-9]\.[0-9][0-9]\.[0-9][0-9]|[0-9][0-9]?-[0-9][0-9]?-[0-9][0-9]",
}


class Spelling(NamedTuple):
    """A pattern that captures three parts of a date, and their order if that is certain."""

    pattern: str
    order: str | None = None
    before_time: str = _BEFORE_TIME

    def whole(self, time: str = _ANY_TIME, needs_time: bool = False) -> str:
        """Return a pattern for a whole cell: any weekday, the date, and then the `time`.

        The time may be absent, unless it `needs_time`. If `time` is empty, none is allowed.
        """
        if time:
            time = f"(?:{self.before_time}{time}){'' if needs_time else '?'}"
        return f"(?i:{_WEEKDAY}{self.pattern}{time})"

    def day(self, text: str, order: str) -> str:
        """Return SQL for the day of a cell in this spelling, or NULL if there is no such day.

        It rewrites the cell as its three parts, with the year first, and gives those to strptime.
        """
        start = literal(f"(?is)^[^0-9]*?{self.pattern}(?:[^0-9].*)?$")
        order = self.order or order
        others = order.replace("y", "")
        groups = " ".join(f"\\{order.index(part) + 1}" for part in "y" + others)
        parts = f"regexp_replace({text}, {start}, '{groups}')"
        # strptime's own two-digit years end with 2068.
        parts = rf"regexp_replace({parts}, '^[56][0-9] ', '19\0')"
        # Two-digit years first, since %Y would take 19 for the year 19.
        formats = literals(f"%{year} %{others[0]} %{others[1]}" for year in "yY")
        return f"CAST(try_strptime({parts}, {formats}) AS DATE)"


_SPELLINGS = {
    "year first": Spelling(f"([0-9]{{4}})[-/.年] ?{_TWO}[-/.月] ?{_TWO}[日.]?", "ymd"),
    "slashes": Spelling(f"{_TWO}[-/]{_TWO}[-/]{_YEAR}"),
    "dots": Spelling(rf"{_TWO}\. ?{_TWO}\. ?{_YEAR}"),
    "day, name": Spelling(rf"{_DAY}\.?[-/ ]?{_MONTH},?[-/ ]?{_YEAR}", "dby"),
    "name, day": Spelling(f"{_MONTH}[-/ ] ?{_DAY}(?:, ?|[-/ ]){_YEAR}", "bdy"),
    "access log": Spelling(f"{_TWO}/{_MONTH}/([0-9]{{4}})", "dby", before_time=":"),
}
# The time in an access log exactly as servers write it, which can be read much faster.
_LOG_TIME = r"\d\d/[A-Z]../20\d\d:(?:[01]\d|2[0-3])(?::[0-5]\d){2} [-+](?:0\d|1[0-4])[0-5]\d"
# 20260131 is a number, unless a date is asked for.
_COMPACT = Spelling("([12][0-9]{3})([01][0-9])([0-3][0-9])", "ymd")


ANY_DATE = "|".join(spelling.whole() for spelling in _SPELLINGS.values())


def is_date(text: str) -> bool:
    """Tell whether the text is spelled as a date, whether or not there is such a day."""
    may_be = 5 < len(text) < 80 and re.search(SIGN_OF_A_DATE, text)
    if not may_be or re.fullmatch(TRAITS["+short"], text):
        return False
    return bool(re.fullmatch(ISO, text) or re.fullmatch(ANY_DATE, text))


def category(cell: Cell) -> str:
    """Return SQL for a cell's category in a census: "date SPELLING:ORDER", or NULL.

    ORDER is the one that gives a real day. It is "either" if dmy and mdy give different days, and
    "any" if the order makes no difference.
    """
    categories = {}
    for name, spelling in _SPELLINGS.items():
        dmy, mdy, ymd = (spelling.day(cell.text, order) for order in ("dmy", "mdy", "ymd"))
        orders = {f"{dmy} IS NOT NULL": "'any'"}
        if not spelling.order:
            orders = {f"{dmy} = {mdy}": "'any'", f"{dmy} <> {mdy}": "'either'"}
            orders |= {f"{dmy} IS NOT NULL": "'dmy'", f"{mdy} IS NOT NULL": "'mdy'"}
            orders |= {f"{ymd} IS NOT NULL": "'ymd'"}
        categories[cell.matches(spelling.whole())] = f"'date {name}:' || {case(orders)}"
    return case(categories)


def are_moments(profile: Profile) -> bool:
    """Tell whether the times have offsets. Beside a name such as BST, GMT is only a name too."""
    return "+zone" in profile and "+named zone" not in profile


def offset_in(zone: str) -> str:
    """Return SQL that spells a ZONE as an offset that DuckDB reads: GMT+2 becomes +02.

    An empty text gives +00.
    """
    padded = rf"regexp_replace({zone}, '([-+])([0-9](?::|$))', '\10\2')"
    return f"coalesce(nullif(regexp_extract({padded}, '{_OFFSET}'), ''), '+00')"


@dataclass(frozen=True, kw_only=True)
class DateType(ValueType):
    """Reads dates in any of its `spellings`, each with its order of day, month and year.

    With `clock_time`, zones are ignored. A guessed type fails on its `rivals`: a pattern for cells
    that the sample lacked, and that would call for a notice or may be no dates.
    """

    spellings: tuple[tuple[Spelling, str], ...] = ()
    has_time: bool = False
    has_zone: bool = False
    has_zone_names: bool = False
    clock_time: bool = False
    rivals: str = ""

    @classmethod
    def of(
        cls, column: str, profile: Profile, guessed: bool, given: str | None, asked: bool
    ) -> "DateType":
        """Choose the type that reads all dates of the profile, with a `problem` if in doubt.

        It is `guessed` if the profile is of a sample. `given` is the order from --dates. If a date
        was `asked` for, and not only inferred, 20260131 is one too.
        """
        spellings = [(_COMPACT, "")] if asked and "+whole" in profile else []
        problem = ""
        for name, spelling in _SPELLINGS.items():
            if cells_of(profile, f"date {name}:"):
                order, doubt = _order(name, profile, guessed, given)
                spellings.append((spelling, order))
                if doubt and not problem:
                    problem = f"{column} {doubt}"
        notice, is_day_first = "", not given and (_SPELLINGS["slashes"], "dmy") in spellings
        if is_day_first and "+year may lead" in profile:
            notice = f"{column} is read as day/month/year; for year/month/day, add --dates ymd"
        rivals = [TRAITS["+year may lead"]] if is_day_first and not notice else []
        if not asked and not given:
            rivals.append(TRAITS["+short"])
        return cls(
            guessed=guessed,
            notice=notice,
            problem=problem,
            spellings=tuple(spellings),
            has_time="+time" in profile,
            has_zone=are_moments(profile),
            has_zone_names="+named zone" in profile,
            rivals="|".join(rivals) if guessed else "",
        )

    def as_moments(self, column: str, profile: Profile) -> "DateType":
        """Return the type, with a problem if some times have a zone and others have none."""
        if self.problem or not self.has_zone or profile["+zone"].cells == cells_of(profile, "date"):
            return self
        zoned = profile["+zone"]
        return replace(
            self,
            problem=f"{zoned.file}: {column} has times with a zone, such as {zoned.example}, and "
            f"times without one.\nGive them all a zone, or add --type {column}=text.",
        )

    def noting_lost_zones(self, column: str) -> "DateType":
        """Return the type, with a notice if the names of zones, such as CST, are dropped."""
        notice = f"{column} is read as clock times, without the names of their zones"
        return replace(self, notice=self.notice or notice) if self.has_zone_names else self

    @property
    def sql(self) -> str:
        if self.plain:
            return "VARCHAR"
        return "TIMESTAMPTZ" if self.is_moment else self.clock_sql

    @property
    def is_moment(self) -> bool:
        """Tell whether each cell's offset is applied."""
        return self.has_zone and not self.clock_time

    @property
    def clock_sql(self) -> str:
        """Return the SQL type of the date and time as written, before any offset."""
        return "TIMESTAMP" if self.has_time or self.is_moment else "DATE"

    def readings(self, cell: Cell, when_bad: str) -> dict[str, str]:
        """Map tests of a cell to SQL for its date: the usual cells first, then each spelling."""
        readings = self._usual_reading(cell.text, when_bad)
        if self.rivals:
            readings[cell.matches(self.rivals)] = when_bad
        time = _TIME if self.has_time else ""
        needs_zone = self.sql == "TIMESTAMPTZ"
        if self.has_zone:
            time = _TIME + _ZONE if needs_zone else f"{_TIME}(?:{_ZONE})?"
        elif self.has_zone_names:
            time = _ANY_TIME
        for spelling, order in self.spellings:
            value = self._value(cell, spelling.day(cell.text, order))
            fits = cell.matches(spelling.whole(time, needs_time=needs_zone))
            readings[fits] = f"coalesce({value}, {when_bad})"
        return readings

    def _usual_reading(self, text: str, when_bad: str) -> dict[str, str]:
        """Map a test for one of the commonest spellings to SQL that reads it several times as fast.

        Those are the times of access logs, ISO dates, and the likes of 31/01/2026.
        """
        orders = dict(self.spellings)
        if self.has_zone and _SPELLINGS["access log"] in orders:
            time = f"try_strptime(left({text}, 20), '%d/%b/%Y:%H:%M:%S')"
            if self.sql != "TIMESTAMP":
                time = f"CAST(CAST({time} AS VARCHAR) || right({text}, 5) AS {self.sql})"
            return {f"regexp_full_match({text}, '{_LOG_TIME}')": f"coalesce({time}, {when_bad})"}
        if self.has_zone or self.has_zone_names:
            return {}
        if _SPELLINGS["year first"] in orders:
            # The cast gives the cell back, and that starts with a digit, unlike "infinity".
            cast = f"TRY_CAST({text} AS {self.clock_sql})"
            is_exact = f"CAST({cast} AS VARCHAR) = {text} AND {text} < ':' AND {text} >= '0'"
            return {is_exact: text if self.plain else cast}
        mark = "/" if _SPELLINGS["slashes"] in orders else "."
        order = orders.get(_SPELLINGS["slashes"]) or orders.get(_SPELLINGS["dots"])
        if order not in ("dmy", "mdy"):
            return {}
        # strptime accepts too much, such as 19 for a year, so a pattern checks the cell first.
        usual = f"[0-9][0-9]?[{mark}][0-9][0-9]?[{mark}](?:19|20)[0-9][0-9](?: (?:{_PLAIN_CLOCK}))?"
        times = [" %H:%M", " %H:%M:%S", " %I:%M:%S %p", " %I:%M %p", ""] if self.has_time else [""]
        formats = literals(f"%{order[0]}{mark}%{order[1]}{mark}%Y{time}" for time in times)
        value = f"CAST(CAST(try_strptime({text}, {formats}) AS {self.clock_sql}) AS {self.sql})"
        return {f"regexp_full_match({text}, '{usual}')": f"coalesce({value}, {when_bad})"}

    def _value(self, cell: Cell, day: str) -> str:
        """Return SQL that adds the cell's time and offset to its `day`, as far as needed."""
        text, value = cell.text, day
        if self.has_time:
            clock = f"replace(regexp_extract({text}, '[^0-9]({_ANY_CLOCK})', 1), ',', '.')"
            clock = f"if(contains({text}, ':'), {clock}, '0:00')"
            # Move the hours of a 12-hour clock. The "Am" of the zone America/Lima is no AM.
            am, pm = (rf":[0-9:.,]+{_SPACE}?{half}\.?M(?:[^E]|$)" for half in "AP")
            shift = {
                f"regexp_matches({text}, {literal(f'(?i)[^0-9:](0?[0-9]|1[01]){pm}')})": "12",
                f"regexp_matches({text}, {literal(f'(?i)[^0-9:]12{am}')})": "-12",
            }
            value = f"{day} + TRY_CAST({clock} AS TIME) + to_hours({case(shift, '0')})"
        zone = offset_in(f"regexp_extract({text}, ':[0-9][0-9][^-+]*([-+][0-9:]+)', 1)")
        if self.plain:
            written = f"CAST({value} AS VARCHAR)"
            if self.has_zone:
                written += f" || if({cell.matches(TRAITS['+zone'])}, {zone}, '')"
            return case({f"{cell.matches(ISO)} AND {value} IS NOT NULL": cell.clean}, written)
        if self.sql == "TIMESTAMPTZ":
            return f"TRY_CAST(CAST({value} AS VARCHAR) || {zone} AS TIMESTAMPTZ)"
        return value

    def complaint(self, column: str, text: str) -> str:
        return f"{column} is not a date: {text[:60]}"


_NAME_THE_ORDER = "\nSay which comes first, the day or the month: --dates dmy or --dates mdy"


def _order(spelling: str, profile: Profile, guessed: bool, given: str | None) -> tuple[str, str]:
    """Choose the order of day, month and year for one spelling, from the dates that show it.

    The second text is empty, or else says why the order is in doubt, to follow the column's name.
    """
    dmy, mdy, ymd, either = (
        profile.get(f"date {spelling}:{order}") for order in ("dmy", "mdy", "ymd", "either")
    )
    if known := _SPELLINGS[spelling].order or given:
        return known, ""
    if ymd and 2 * ymd.cells > cells_of(profile, f"date {spelling}:"):
        return "dmy", f"has {ymd.example} in {ymd.file}.\nIf the year comes first, add --dates ymd"
    if spelling == "dots" and not mdy:
        return "dmy", ""
    if mdy and (dmy or spelling == "dots"):
        day_first = f"{dmy.example} in {dmy.file}" if dmy else "dots, which mean day first"
        return "dmy", f"has {mdy.example} in {mdy.file}, but also {day_first}.{_NAME_THE_ORDER}"
    if dmy or mdy:
        return ("dmy" if dmy else "mdy"), ""
    if either:
        doubt = f"has dates such as {either.example} in {either.file}, all with two readings."
        return "dmy", doubt + _NAME_THE_ORDER
    return "dmy", "may have dates with two readings." if guessed else ""
