"""Handle periods of the calendar: as keys, as the span of --last, and as the sides of --against.

They all go by one timeline:

- It runs from the earliest to the latest date that the conditions on the dates alone keep.
- --last shows only the periods at its end.
- One step along it is the period of a key, or with no such key the whole span of --last.
- Under --against previous, a row also counts as an earlier one for the time one step later.
- A step that the timeline does not cover from start to end is incomplete.

Only the scan shows where the timeline ends, so partial results are at first kept for each period.
"""

from datetime import datetime
from typing import NamedTuple

from sqltopn.errors import UsageError, shell_word
from sqltopn.model.periods import Last, Period
from sqltopn.model.results import IncompletePeriod, Span
from sqltopn.ranking.aggregates import PlannedCall
from sqltopn.ranking.items import Fold
from sqltopn.ranking.terms import Term
from sqltopn.reader.dataset import Dataset
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.sql import case, render
from sqltopn.values.base import Tally

# The column of a record or a partial result that says when its period starts.
PERIOD = "period"
_KEY_FORMATS = {
    Period.YEAR: "%Y",
    Period.MONTH: "%Y-%m",
    Period.WEEK: "%G-W%V",
    Period.DAY: "%Y-%m-%d",
    Period.HOUR: "%Y-%m-%d %H",
    Period.MINUTE: "%Y-%m-%d %H:%M",
}
# What the covered part of a period can be counted in, from coarse to fine.
_TICKS = {
    Period.YEAR: ("year", "quarter", "month", "day"),
    Period.QUARTER: ("quarter", "month", "day"),
    Period.MONTH: ("month", "day"),
    Period.WEEK: ("week", "day"),
    Period.DAY: ("day", "hour"),
    Period.HOUR: ("hour", "minute"),
    Period.MINUTE: ("minute", "second"),
}


def key_of(period: Period, moment: str) -> str:
    """Return SQL for the name of a moment's period. Names sort as their periods do."""
    if period is Period.QUARTER:
        return f"strftime({moment}, '%Y-Q') || quarter({moment})"
    return f"strftime({moment}, '{_KEY_FORMATS[period]}')"


def fineness_of(period: Period, moment: str) -> str:
    """Return SQL for the index in `_TICKS` of the coarsest unit that starts at the moment.

    If none does, it is that of the finest.
    """
    is_inside = (f"{moment} > date_trunc('{tick}', {moment})" for tick in _TICKS[period][:-1])
    return " + ".join(f"CAST({test} AS INTEGER)" for test in is_inside)


def require_time_of_day(dataset: Dataset, term: Term, sql_type: str) -> None:
    """Refuse the hours or minutes of dates that have no times."""
    if sql_type != "DATE" or term.period not in (Period.HOUR, Period.MINUTE):
        return
    if term.column:  # If its cells are no dates at all, the scan says so.
        column = dataset[term.column]
        is_compact = (column.profile or {}).get("+whole", Tally()).digits == len("20260131")
        if not (column.holds_dates or is_compact):
            return
    joined = shell_word(f"{term.as_sql} + time::time:{term.period}")
    raise UsageError(
        f"{term.option}: {term.source} has no time of day, so all its rows would be in "
        f"{term.period} 00.\n"
        f"If a column such as time has that, join the two, as in {term.option} {joined}"
    )


class _Ends(NamedTuple):
    """Where the timeline of one side of --against starts and ends, as SQL constants."""

    earliest: str
    latest: str
    # Which of `_TICKS` a date stands for. In figures that are all dated the 1st, it is a month.
    fineness: int
    # Whether a condition on the dates makes it start or end there, though the files go on.
    is_start_cut: bool
    is_end_cut: bool


class Timeline(NamedTuple):
    """A question's dates, of which `moment` is SQL for a row's. One step is `length` periods."""

    moment: str
    period: Period
    length: int
    # The calls that find its `_Ends`.
    earliest: PlannedCall
    latest: PlannedCall
    fineness: PlannedCall
    is_cut: PlannedCall
    last: Last | None
    # The key that names each step, unless the span of --last is the only one.
    key: str | None
    is_against_previous: bool
    is_against_files: bool
    # The latest date of a sample. Periods that this rules out need no partial results.
    assumed: datetime | None = None

    @property
    def period_start(self) -> str:
        """Return SQL for when a row's period starts, which is missing if it is surely too old."""
        start = f"date_trunc('{self.period}', {self.moment})"
        if not self.assumed:
            return start
        oldest = self._first_shown(f"TIMESTAMP '{self.assumed}'")
        if self.is_against_previous:
            oldest += f" - {self._step}"
        return case({f"{self.moment} >= {oldest}": start})

    def assumption_holds(self, engine: Engine, partials: Stored) -> bool:
        """Tell whether the rows that count reach the latest date that the sample showed."""
        if not self.assumed:
            return True
        test = f"max({self.latest.name}) >= TIMESTAMP '{self.assumed}'"
        return bool(engine.row(f"SELECT {test} FROM {partials}")[0])

    def sides(self, partials: str, folded: Fold) -> str:
        """Keep only the periods that are shown, and add those before them as `earlier` ones."""
        side = "PARTITION BY earlier" if self.is_against_files else ""
        shown = render(
            "rank/shown_periods",
            partials=partials,
            earliest=f"min({self.earliest.name}) OVER ({side})",
            latest=f"max({self.latest.name}) OVER ({side})",
            first_shown=self._first_shown("timeline_end"),
            is_shown="coalesce(period >= first_shown, false)" if self.last else "true",
        )
        if not self.is_against_previous:
            return shown
        replaced = ["true AS kept"]
        if self.key:
            replaced.append(
                f"{folded(key_of(self.period, f'period + {self._step}'))} AS {self.key}"
            )
        return render(
            "rank/previous_periods",
            shown=shown,
            step=self._step,
            step_start=PERIOD if self.key else "first_shown",
            replaced=", ".join(replaced),
        )

    def describe(
        self, engine: Engine, partials: Stored
    ) -> tuple[tuple[Span, ...], tuple[IncompletePeriod, ...]]:
        """Return the dates that --last came to on each side, and the steps that are incomplete."""
        spans, incomplete = [], []
        for is_earlier, ends in enumerate(self._ends(engine, partials)):
            first_shown = self._first_shown(ends.latest)
            starts = [first_shown]
            if self.is_against_previous and not self.key:
                starts.append(f"{first_shown} - {self._step}")
            if self.last:
                _, length, period = self.last
                spans += [_measure(engine, ends, start, length, period)[0] for start in starts]
            if self.key:
                starts = [f"date_trunc('{self.period}', {ends.latest})"]
                first = f"date_trunc('{self.period}', {ends.earliest})"
                if engine.row(f"SELECT {first} + {self._step} >= {first_shown}")[0]:
                    starts.append(first)
            for start in starts:
                if found := _measure(engine, ends, start, self.length, self.period)[1]:
                    incomplete.append(found._replace(is_of_earlier_files=bool(is_earlier)))
        return tuple(spans), tuple(dict.fromkeys(incomplete))

    def _ends(self, engine: Engine, partials: Stored) -> list[_Ends]:
        """Find where the timeline starts and ends, for the present files and then any earlier."""
        found = render(
            "rank/timeline_ends",
            partials=partials,
            side="earlier" if self.is_against_files else "false",
            earliest=self.earliest.name,
            latest=self.latest.name,
            fineness=self.fineness.name,
            is_cut=self.is_cut.name,
            period=self.period,
        )
        return [
            _Ends(f"TIMESTAMP '{earliest}'", f"TIMESTAMP '{latest}'", *others)
            for earliest, latest, *others in engine.rows(found)
        ]

    @property
    def _step(self) -> str:
        return f"INTERVAL {self.length} {self.period}"

    def _first_shown(self, latest: str) -> str:
        """Return SQL for when the span of --last starts, on a timeline that ends at `latest`."""
        if not self.last:
            return "TIMESTAMP '-infinity'"
        _, length, period = self.last
        return f"date_trunc('{period}', {latest}) - INTERVAL {length - 1} {period}"


def _measure(
    engine: Engine, ends: _Ends, start: str, length: int, period: Period
) -> tuple[Span, IncompletePeriod | None]:
    """Return the dates of `length` periods from `start`, and how incomplete they are, if so."""
    tick = _TICKS[period][ends.fineness]
    first, last, first_key, last_key, ends_early, covered, whole = engine.row(
        render(
            "rank/span",
            start=start,
            length=f"INTERVAL {length} {period}",
            earliest=ends.earliest,
            latest=ends.latest,
            tick=tick,
            format="%Y-%m-%d %H:%M" if period in (Period.HOUR, Period.MINUTE) else "%Y-%m-%d",
            first_key=key_of(period, "first"),
            last_key=key_of(period, "last"),
        )
    )
    span = Span(first, last, str(period) if ends_early else None)
    if covered == whole:
        return span, None
    is_filtered = ends.is_end_cut if ends_early else ends.is_start_cut
    return span, IncompletePeriod(period, first_key, last_key, covered, whole, tick, is_filtered)
