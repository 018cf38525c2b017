"""Write the words around a ranking, which the terminal, page, workbook and picture share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from sqltopn.model.formulas import Measure
from sqltopn.model.numbers import EXACT, Number, ordinal, percent, plural
from sqltopn.model.periods import Last, Period
from sqltopn.model.question import Question
from sqltopn.model.results import RankingFacts, Role
from sqltopn.output.columns import Columns, show_cell
from sqltopn.output.document import BLANK, Paragraph
from sqltopn.runtime.engine import Row

NO_KEYS = "There are no keys to rank."
OWN_SCALES = "Each group's bars have a scale of their own."
# What a title calls a measure, if not by its own name.
_MEASURE_WORDS: dict[str, str] = {
    Measure.SUM: "total",
    Measure.AVG: "average",
    Measure.MIN: "minimum",
    Measure.MAX: "maximum",
    Measure.DISTINCT: "number of different",
}
# A notice's advice: all from the first clause, after its opening one, that names an option.
_ADVICE = re.compile(r"(?s)[.;](?=\s)(?:(?![.;]\s).)*\s--[a-z].*")
# A code, such as H201 or 85123, is one word with a digit. A date is none.
_CODE = re.compile(r"(?!\d{4}-\d\d-\d\d$)\S*\d\S*")
# The words that a date or a number may have beside its digits.
_NOTATION = re.compile(
    r"(?i)jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
    r"|st|nd|rd|th|[ap]m|utc|gmt|[tzqwe年月日元円]|usd|eur|gbp|chf|jpy|cny|inr|cad|aud|kr|zł"
)


def header(ranking: RankingFacts) -> list[Paragraph]:
    """Return what heads a file, which is read away from the run: the question, and any alert."""
    return [
        Paragraph(title(ranking.question), "title"),
        Paragraph(_subtitle(ranking), "quiet"),
        Paragraph(alert(ranking), "caveat"),
    ]


def title(question: Question) -> str:
    """Return a title such as "Top 5 for each month: total payment by product".

    Movers are headed "change", since even the greatest rises may all be falls.
    """
    end = "Bottom" if question.bottom else "Top"
    extent = "Full ranking" if question.n == "all" else f"{end} {question.n:,}"
    groups = f" for each {' and '.join(question.per)}" if question.per else ""
    change = "change in " if question.movers else ""
    return f"{extent}{groups}: {change}{value_name(question)} by {' and '.join(question.by)}"


def value_name(question: Question) -> str:
    """Spell the ranked column's name for people, as "total payment" for sum_payment."""
    label = question.label or "count"
    measure, _, column = label.partition("_")
    if not column or measure != question.measure:
        return label
    if percentile := re.fullmatch(r"p([\d.]+)", measure):
        rank = percentile[1]
        return f"{ordinal(int(rank)) if rank.isdecimal() else rank + 'th'} percentile of {column}"
    return f"{_MEASURE_WORDS.get(measure, measure)} {column}"


def _subtitle(ranking: RankingFacts) -> str:
    """Say what the title leaves out of the question. It is empty if the title says it all."""
    question = ranking.question
    conditions = [" ".join(condition.split()) for condition in question.conditions]
    if len(conditions) > 1:
        conditions = [f"({condition})" for condition in conditions]
    is_by_period = question.is_against_previous and ranking.period_column
    parts = {
        _recent(question, question.is_against_previous and not is_by_period): question.last,
        "each period against the one before": is_by_period,
        f"only the {plural(question.groups or 0, 'largest group')}": question.groups,
        f"only rows where {' and '.join(conditions)}": conditions,
        f"only keys with at least {plural(question.min_rows or 0, 'row')}": question.min_rows,
        f"cells split at “{question.split}”": question.split,
        "case ignored": question.ignore_case,
        "ties kept": question.ties,
        "smallest first": question.bottom and question.n == "all",
    }
    text = "; ".join(part for part, applies in parts.items() if applies)
    return text[:1].upper() + text[1:]


def _recent(question: Question, with_previous: bool) -> str:
    """Spell --last, as in "the last 3 months against the 3 months before"."""
    if not question.last:
        return ""
    _, length, period = Last.parse(question.last)
    span = plural(length, period).removeprefix("1 ")
    return f"the last {span} against the {span} before" if with_previous else f"the last {span}"


def alert(ranking: RankingFacts) -> str:
    """Return what must stand out under a title: that the ranking is not exact, and its warnings."""
    return " ".join(filter(None, [ranking.caveat, *map(sentence, ranking.warnings)]))


def sentence(text: str) -> str:
    """Give a text a capital letter and a full stop."""
    return f"{text[:1].upper()}{text[1:]}."


def key_label(key: Row) -> str:
    """Join a key's cells with slashes, with a word for the empty ones."""
    return " / ".join(cell or BLANK for cell in key)


class BarLabels(NamedTuple):
    """How a chart labels its bars: by the key, and by any column that has a name for it."""

    key_at: slice
    name_at: int | None = None
    is_name_first: bool = False

    def of(self, row: Row) -> str:
        """Label a row's bar, as in "West (Anna)" or, for a code, "Wool blanket (H201)"."""
        key = key_label(row[self.key_at])
        if not (self.name_at and (name := row[self.name_at])):
            return key
        return f"{name} ({key})" if self.is_name_first else f"{key} ({name})"


def bar_labels(question: Question, rows: Sequence[Row]) -> BarLabels:
    """Choose the labels of some rows. A name comes first only if most keys are codes.

    Names are in the first column of --with that holds mostly names, and does not repeat a key.
    """
    by = question.layout.by
    codes = sum(bool(_CODE.fullmatch(row[by][0] or "")) for row in rows)
    has_codes = codes * 2 > len(rows) and question.by[0] not in list(Period)
    for at in question.layout.extras:
        names = [_is_name(row[at]) for row in rows if row[at]]
        if sum(names) * 2 > len(names) and any(row[at] not in row[by] for row in rows):
            return BarLabels(by, at, is_name_first=has_codes)
    return BarLabels(by)


def _is_name(cell: object) -> bool:
    """Tell a name from a date or a number, which as a commonest value is text too."""
    if not isinstance(cell, str):
        return False
    words = re.findall(r"[^\W\d_]+", cell)
    return not all(map(_NOTATION.fullmatch, words)) if re.search(r"\d", cell) else bool(words)


def without_advice(notice: str) -> str:
    """Return only the fact of a notice, for a reader who never saw the command.

    A notice is a fact, which names no option. Advice may follow it, after a semicolon or full stop.
    """
    return _ADVICE.sub("", notice).removesuffix(".")


def notes(notices: Iterable[str]) -> list[str]:
    """Turn notices into sentences for a file. One may start with a name, which keeps its case."""
    return [f"Note: {without_advice(notice)}." for notice in notices]


def account(columns: Columns) -> list[str]:
    """List the lines that a file has in place of the terminal's footer and notices."""
    return [*footer(columns), *notes(columns.facts.notices)]


def footer(columns: Columns) -> Iterator[str]:
    """Yield the sentences that account for the rows, without the caveat and the notices."""
    ranking = columns.facts
    yield from _rows_counted(ranking)
    yield from _coverage(ranking, columns.places[columns.value_at])
    if ranking.item and ranking.whole.total is not None and ranking.question.of:
        yield f"In these totals, a row counts once for each {ranking.item}."
    yield from reuse(ranking)


def _rows_counted(ranking: RankingFacts) -> Iterator[str]:
    """Say how many rows were read, and how many of them --where and --last kept."""
    question, whole, earlier = ranking.question, ranking.whole, ranking.earlier
    read = f"{plural(whole.rows, ranking.unit)} read from {plural(ranking.files, 'file')}"
    if earlier and not question.is_against_previous:
        read += f", against {plural(earlier.rows, f'earlier {ranking.unit}')}"
    if question.last:
        yield f"{read}."
        yield from _spans(ranking)
    else:
        matches = f"{whole.matched:,}" + (f" and {earlier.matched:,}" if earlier else "")
        yield read + (f"; {matches} match the filter." if question.conditions else ".")
    if not whole.matched and not question.ignore_case and "'" in "".join(question.conditions):
        yield "Capital and small letters differ in a filter, unless you add --ignore-case."


def _spans(ranking: RankingFacts) -> Iterator[str]:
    """Say what --last came to."""
    if not ranking.spans:
        yield "None has a date, so none is counted."
        return
    rows = f" {ranking.unit}s that match the filter" if ranking.question.conditions else ""
    sides = zip(
        ("Counted", "Against"), ranking.spans, (ranking.whole, ranking.earlier), strict=False
    )
    for label, span, side in sides:
        matched = side.matched if side else 0
        count = f"{matched:,}{rows}" if rows and matched != 1 else plural(matched, ranking.unit)
        dates = span.first if span.first == span.last else f"{span.first} to {span.last}"
        yield f"{label} {dates} ({count})."
    if not ranking.warnings:
        yield from (sentence(str(period)) for period in ranking.incomplete)


def reuse(ranking: RankingFacts) -> Iterator[str]:
    """Say what the cache did, if there was one."""
    if counts := ranking.reuse:
        lacking = f"; {counts.not_kept:,} could not be kept" if counts.not_kept else ""
        yield f"Reused {counts.reused:,} of {plural(counts.files, 'file')} from the cache{lacking}."


def _coverage(ranking: RankingFacts, places: int | None) -> Iterator[str]:
    """Say how the ranked keys stand to all keys, if the measure adds up."""
    question, whole, shown = ranking.question, ranking.whole, ranking.shown

    def amount(number: Number | None, role: Role = Role.NUMBER) -> str | None:
        return show_cell(Decimal(number or 0), role, places)

    leaders = f"the {'bottom' if question.bottom else 'top'} {question.limit:,}"
    leaders += " of each group" if question.per else ""
    rest = "Not shown" if question.groups else f"Outside {leaders}"
    if ranking.earlier and (whole.total, ranking.earlier.total) != (None, None):
        before = ranking.earlier.total or 0
        change = EXACT.subtract(whole.total or 0, before)
        growth = show_cell(float(change) / float(before), Role.GROWTH, None) if before > 0 else None
        changes = ", ".join(filter(None, [amount(change, Role.CHANGE), growth]))
        yield f"All keys: {amount(whole.total)}, from {amount(before)} ({changes})."
    elif (total := whole.total) is not None:
        outside = EXACT.subtract(total, shown.total or 0)
        if whole.records == shown.records:
            yield f"Total: {amount(total)}."
        elif question.n != "all" and 0 < outside <= total:
            share = percent(float(outside) / float(total))
            yield f"{rest}: {amount(outside)} of {amount(total)} ({share})."
        else:  # With negative values, a part can be larger than the whole.
            subtotal = amount(shown.total)
            yield f"The keys shown add up to {subtotal}, and all keys to {amount(total)}."
