"""Dates and times: how files write them, and the SQL that reads them."""

import re
import shlex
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
_PLAIN_CLOCK = "(?:[01]?[0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9])?(?: [AP]M)?"
_OFFSET = "[-+][0-9][0-9](?::?[0-9][0-9])?"
_SHORT_OFFSET = "[-+][0-9](?::[0-9][0-9])?"
ZONE = f"Z|{_OFFSET}|(?:UTC|GMT)(?:{_OFFSET}|{_SHORT_OFFSET})?"
# JavaScript adds the zone's name in brackets.
_ZONE = rf" ?(?:{ZONE})(?: \([A-Z ]+\))?"
# These tell no offset: CST is in Chicago and in China. Any capitals would also take INFO or OUT.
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
_TRAITS = {
    "+time": ".*[0-9]:[0-9].*",
    "+zone": f"(?i).*[^0-9]{_TIME}{_ZONE}",
    "+named zone": f"(?i).*[^0-9]{_TIME}{_ZONE_NAME}",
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
        time = time and f"(?:{self.before_time}{time}){'' if needs_time else '?'}"
        return f"(?i:{_WEEKDAY}{self.pattern}{time})"

    def day(self, text: str, order: str) -> str:
        """SQL for the day of a cell that has this spelling, or NULL if there is no such day."""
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
# The same just as servers write it, which can be read much faster.
_LOG_TIME = r"[0-3]\d/\w+/20\d\d:[0-2]\d:[0-5]\d:[0-5]\d [-+](?:0\d|1[0-4])[0-5]\d"
# It is a number, unless a date is asked for.
_COMPACT = Spelling("([12][0-9]{3})([01][0-9])([0-3][0-9])", "ymd")


ANY_DATE = "|".join(spelling.whole() for spelling in _SPELLINGS.values())


def is_date(text: str) -> bool:
    """By its spelling alone."""
    may_be = 5 < len(text) < 80 and re.search(SIGN_OF_A_DATE, text)
    if not may_be or re.fullmatch(_TRAITS["+short"], text):
        return False
    return bool(re.fullmatch(ISO, text) or re.fullmatch(ANY_DATE, text))


def category(cell: Cell) -> str:
    """For a census: "date SPELLING:ORDER", with the orders that give a real day; else NULL."""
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


def traits(cell: Cell) -> dict[str, str]:
    return {name: cell.matches(pattern) for name, pattern in _TRAITS.items()}


def are_moments(profile: Profile) -> bool:
    """Whether its times have offsets. Beside a name such as BST, GMT is only a name too."""
    return "+zone" in profile and "+named zone" not in profile


def offset_in(zone: str) -> str:
    """SQL for the offset, as DuckDB reads it, of a text that is empty or one of the ZONEs."""
    padded = rf"regexp_replace({zone}, '([-+])([0-9](?::|$))', '\10\2')"
    return f"coalesce(nullif(regexp_extract({padded}, '{_OFFSET}'), ''), '+00')"


@dataclass(frozen=True, kw_only=True)
class DateType(ValueType):
    """`spellings` come with the order to read them in. With `clock_time`, zones are left aside.

    A guess fails on the `rivals`: a pattern for dates that would give it a notice, or be no dates.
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
        """`given` is the order that the user named. A date may be `asked` for, or only inferred."""
        spellings, problem = [(_COMPACT, "")] if asked and "+whole" in profile else [], ""
        for name, spelling in _SPELLINGS.items():
            if cells_of(profile, f"date {name}:"):
                order, doubt = _order(name, profile, guessed, given)
                spellings.append((spelling, order))
                problem = problem or (doubt and f"{column} {doubt}")
        notice, is_day_first = "", not given and (_SPELLINGS["slashes"], "dmy") in spellings
        if is_day_first and "+year may lead" in profile:
            notice = f"{column} is read as day/month/year; for year/month/day, add --dates ymd"
        rivals = [_TRAITS["+year may lead"]] if is_day_first and not notice else []
        rivals += [] if asked or given else [_TRAITS["+short"]]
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
        """To be compared, either all times have a zone or none does."""
        if self.problem or not self.has_zone or profile["+zone"].cells == cells_of(profile, "date"):
            return self
        zoned = profile["+zone"]
        return replace(
            self,
            problem=f"{zoned.file}: {column} has times with a zone, such as {zoned.example}, and "
            f"times without one.\nGive them all a zone, or add --type {column}=text.",
        )

    def noting_lost_zones(self, column: str) -> "DateType":
        """For a use that gives its values out."""
        notice = f"{column} is read as clock times, without the names of their zones"
        return replace(self, notice=self.notice or notice) if self.has_zone_names else self

    @property
    def sql(self) -> str:
        if self.plain:
            return "VARCHAR"
        zoned = self.has_zone and not self.clock_time
        return "TIMESTAMPTZ" if zoned else "TIMESTAMP" if self.has_time else "DATE"

    @property
    def unequal(self) -> str:
        return f"CAST('infinity' AS {self.sql})"

    @property
    def _is_iso(self) -> bool:
        return any(spelling == _SPELLINGS["year first"] for spelling, _ in self.spellings)

    @property
    def _is_from_logs(self) -> bool:
        return self.has_zone and (_SPELLINGS["access log"], "dby") in self.spellings

    def quick_cast(self, cell: Cell) -> str | None:
        if self._is_from_logs:
            return f"try_strptime(left({cell.text}, 20), '%d/%b/%Y:%H:%M:%S')"
        if self.has_zone or self.has_zone_names:
            return None
        if self._is_iso:
            return f"TRY_CAST({cell.text} AS {'TIMESTAMP' if self.has_time else 'DATE'})"
        marks = {_SPELLINGS["slashes"]: "/", _SPELLINGS["dots"]: "."}
        days = [
            marks[spelling].join(f"%{part}" for part in order).replace("y", "Y")
            for spelling, order in self.spellings
            if spelling in marks and order in ("dmy", "mdy")
        ]
        times = [" %H:%M", " %H:%M:%S", " %I:%M:%S %p", " %I:%M %p"] * self.has_time + [""]
        formats = [day + time for day in days for time in times]
        return f"try_strptime({cell.text}, {literals(formats)})" if formats else None

    def readings(self, cell: Cell, when_bad: str) -> dict[str, str]:
        readings = {}
        if cell.quick and self._is_from_logs:
            is_usual = f"{cell.quick} IS NOT NULL AND regexp_full_match({cell.text}, '{_LOG_TIME}')"
            written = f"CAST({cell.quick} AS VARCHAR) || right({cell.text}, 5)"
            readings[is_usual] = (
                cell.quick if self.sql == "TIMESTAMP" else f"CAST({written} AS {self.sql})"
            )
        elif cell.quick and self._is_iso:
            # A cell that DuckDB's own cast gives back as it was needs no pattern.
            same = f"CAST({cell.quick} AS VARCHAR) = {cell.text} AND {cell.text} < ':'"
            readings[f"{same} AND {cell.text} >= '0'"] = cell.text if self.plain else cell.quick
        elif cell.quick:  # strptime takes too much, such as 19 for a year.
            usual = f"[0-9][0-9]?[/.][0-9][0-9]?[/.](?:19|20)[0-9][0-9](?: {_PLAIN_CLOCK})?"
            kind = "TIMESTAMP" if self.has_time else "DATE"
            value = f"CAST({cell.quick} AS {kind})"
            value = f"CAST({value} AS VARCHAR)" if self.plain else value
            readings[f"{cell.quick} IS NOT NULL AND regexp_full_match({cell.text}, '{usual}')"] = (
                value
            )
        if self.rivals:
            readings[cell.matches(self.rivals)] = when_bad
        time, needs_zone = _TIME * self.has_time, self.sql == "TIMESTAMPTZ"
        if self.has_zone:
            time = _TIME + _ZONE if needs_zone else f"{_TIME}(?:{_ZONE})?"
        elif self.has_zone_names:
            time = _ANY_TIME
        for spelling, order in self.spellings:
            value = self._value(cell, spelling.day(cell.text, order))
            fits = cell.matches(spelling.whole(time, needs_time=needs_zone))
            readings[fits] = f"coalesce({value}, {when_bad})"
        return readings

    def _value(self, cell: Cell, day: str) -> str:
        text, value = cell.text, day
        if self.has_time:
            clock = f"replace(regexp_extract({text}, '[^0-9]({_ANY_CLOCK})', 1), ',', '.')"
            clock = f"if(contains({text}, ':'), {clock}, '0:00')"
            # PST is not PM, nor America AM.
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
                written += f" || if({cell.matches(_TRAITS['+zone'])}, {zone}, '')"
            return case({f"{cell.matches(ISO)} AND {value} IS NOT NULL": cell.clean}, written)
        if self.sql == "TIMESTAMPTZ":
            return f"TRY_CAST(CAST({value} AS VARCHAR) || {zone} AS TIMESTAMPTZ)"
        return value

    def complaint(self, column: str, text: str) -> str:
        complaint = f"{column} is not a date: {text[:60]}"
        if not re.search("[0-9]", text) or is_date(text):
            return complaint
        option = shlex.quote(f"{column}=date:FORMAT")
        return f"{complaint} (--type {option} reads other spellings)"


_NAME_THE_ORDER = "\nSay which comes first, the day or the month: --dates dmy or --dates mdy"


def _order(spelling: str, profile: Profile, guessed: bool, given: str | None) -> tuple[str, str]:
    """Whether the day or the month comes first, and why that is in doubt, if it is."""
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
