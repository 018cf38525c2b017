"""Periods of the calendar as keys, in SQL."""

from sqltopn.model.periods import Period

_FORMATS = {
    Period.YEAR: "%Y",
    Period.MONTH: "%Y-%m",
    Period.WEEK: "%G-W%V",
    Period.DAY: "%Y-%m-%d",
    Period.HOUR: "%Y-%m-%d %H",
    Period.MINUTE: "%Y-%m-%d %H:%M",
}


def key_of(period: Period, moment: str) -> str:
    """The keys sort as the periods do."""
    if period is Period.QUARTER:
        return f"strftime({moment}, '%Y-Q') || quarter({moment})"
    return f"strftime({moment}, '{_FORMATS[period]}')"


def next_key(period: Period, key: str) -> str:
    return key_of(period, f"({_start_of(period, key)} + INTERVAL 1 {period})")


def _start_of(period: Period, key: str) -> str:
    if period is Period.QUARTER:
        year, quarter = (f"CAST({part} AS INTEGER)" for part in (f"{key}[:-4]", f"{key}[-1]"))
        return f"make_date({year}, 3 * {quarter} - 2, 1)"
    # --ignore-case has lowered the W of a week.
    return f"strptime(upper({key}), '{_FORMATS[period]}')"
