"""--last: the rows of the latest periods, in one scan.

Only the scan shows which periods those are, so partial results are kept for each period at first.
A sample shows which periods are surely too old, and those need no keys.
"""

from datetime import datetime
from typing import NamedTuple

from sqltopn.model.periods import Last, Period
from sqltopn.model.results import Span
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.sql import render

PERIOD = "period"
# A period is complete if the rows reach into the last of these.
_STEPS = {Period.DAY: "hour", Period.HOUR: "minute", Period.MINUTE: "minute"}


class Recent(NamedTuple):
    """`earliest` and `latest` are the states that have the range of the `moment` in all rows."""

    last: Last
    moment: str
    earliest: str
    latest: str
    # Whether the equally many periods before are wanted too, or the last ones of earlier files.
    with_previous: bool = False
    with_files: bool = False
    # The latest value of a sample. The answer holds only if no more than that is assumed.
    assumed: datetime | None = None

    @property
    def period(self) -> str:
        """When a row's period starts, unless it is too old."""
        start = f"date_trunc('{self.last.period}', {self.moment})"
        if not self.assumed:
            return start
        oldest = self._start(f"TIMESTAMP '{self.assumed}'", self._spans)
        return f"CASE WHEN {self.moment} >= {oldest} THEN {start} END"

    def select(self, partials: str) -> str:
        """Those of other periods are no longer kept, and those of the span before are `earlier`."""
        latest = f"max({self.latest}) OVER ({'PARTITION BY earlier' * self.with_files})"
        return render(
            "rank/recent",
            partials=partials,
            oldest=self._start(latest, self._spans),
            start=self._start(latest, 1),
            earlier=", kept AND period < start AS earlier" * self.with_previous,
        )

    def holds(self, engine: Engine, partials: Stored) -> bool:
        """A sample may have rows that do not count."""
        if not self.assumed:
            return True
        test = f"max({self.latest}) >= TIMESTAMP '{self.assumed}'"
        return bool(engine.row(f"SELECT {test} FROM {partials}")[0])

    def spans(self, engine: Engine, partials: Stored) -> tuple[Span, ...]:
        period, is_short = self.last.period, self.last.period in (Period.HOUR, Period.MINUTE)
        found = render(
            "rank/spans",
            partials=partials,
            side="earlier" if self.with_files else "false",
            earliest=self.earliest,
            latest=self.latest,
            start=self._start("latest", 1),
            oldest=self._start("latest", self._spans),
            period=period,
            step=_STEPS.get(period, "day"),
            shown="%Y-%m-%d %H:%M" if is_short else "%Y-%m-%d",
        )
        spans = []
        for first, last, is_complete, oldest, before, earliest in engine.rows(found):
            spans.append(Span(first, last, None if is_complete else str(period)))
            if self.with_previous:
                spans.append(Span(oldest, before))
            if earliest > oldest:
                spans[-1] = spans[-1]._replace(rows_start=earliest)
        return tuple(spans)

    @property
    def _spans(self) -> int:
        return 2 if self.with_previous else 1

    def _start(self, latest: str, spans: int) -> str:
        """That of the first period, if so many spans are counted back."""
        _, length, period = self.last
        return f"date_trunc('{period}', {latest}) - INTERVAL {length * spans - 1} {period}"
