"""Random questions with every option, and their answers in plain Python."""

import csv
import re
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import product
from operator import add, mul, sub
from pathlib import Path

import pytest
from oracle import group_order

from sqltopn import Measure, Question

CELLS = {
    "shop": ["north", "North", "south", None],
    "item": ["a", "A", "b", "é", "x,y", "苹果", *"cdefg", None],
    "review": ["Late, late again.", "don't  go", "great tea\nGreat cake", "tea.\n\nTea", "…", None],
    "tags": ["red", "Red; blue", "blue;;green ;", "red;red", ";", "a b;é", None],
    "qty": [0, 1, 1, 2, 3, 40, None],
    "price": [*map(Decimal, ["0.05", "0.1", "0.25", "0.285", "2.5", "19.99"]), 3, None],
    # Days on which the ISO week belongs to another year, and the edges of other periods.
    "sold on": [
        *map(datetime.fromisoformat, ["2024-12-30 00:00", "2025-12-31 23:59", "2026-01-01 00:00"]),
        *map(datetime.fromisoformat, ["2026-03-31 21:05", "2026-03-31 21:55", "2026-03-31 22:00"]),
        *map(datetime.fromisoformat, ["2026-04-01 09:30", "2027-01-01 12:00"]),
        *map(datetime.fromisoformat, ["2026-11-30 08:00", "2026-12-27 23:59", "2026-12-31 12:00"]),
        *map(datetime.fromisoformat, ["2026-12-21 00:00", "2026-12-30 23:00", "2026-12-31 11:59"]),
        None,
    ],
}


def of(*columns, make=lambda cell: cell):
    """A function of a row that, as in SQL, gives nothing if one of its cells is missing."""
    return lambda row: None if None in (cells := [row[c] for c in columns]) else make(*cells)


PERIODS = {
    "year": lambda at: str(at.year),
    "quarter": lambda at: f"{at.year}-Q{(at.month + 2) // 3}",
    "month": lambda at: at.isoformat()[:7],
    "week": lambda at: f"{at.isocalendar().year}-W{at.isocalendar().week:02}",
    "day": lambda at: at.isoformat()[:10],
    "hour": lambda at: at.isoformat(" ")[:13],
    "minute": lambda at: at.isoformat(" ")[:16],
}
# Periods that follow one another have numbers that do.
PERIOD_NUMBERS = {
    "year": lambda at: at.year,
    "quarter": lambda at: at.year * 4 + (at.month - 1) // 3,
    "month": lambda at: at.year * 12 + at.month,
    "week": lambda at: (at.toordinal() - 1) // 7,
    "day": lambda at: at.toordinal(),
    "hour": lambda at: at.toordinal() * 24 + at.hour,
    "minute": lambda at: (at.toordinal() * 24 + at.hour) * 60 + at.minute,
    "second": lambda at: int((at - datetime.min).total_seconds()),
}
SPANS = [
    (1, "year"),
    (2, "quarter"),
    (1, "month"),
    (9, "month"),
    (1, "week"),
    (5, "day"),
    (1, "day"),
    (24, "hour"),
    (90, "minute"),
]
WORDS = "review:words"
TEXTS = {
    **{column: of(column) for column in ("shop", "item", "tags", "file")},
    **{f"sold on:{name}": of("sold on", make=period) for name, period in PERIODS.items()},
    "upper(item) as loud": of("item", make=str.upper),
    "shop || ';' || item": of("shop", "item", make="{};{}".format),
    "qty % 2 as odd": of("qty", make=lambda qty: str(qty % 2 if qty >= 0 else -(-qty % 2))),
    "qty * 5 as fives": of("qty", make=lambda qty: str(qty * 5)),
    "case when price > 1 then 'Dear' else 'cheap' end": (
        lambda row: "Dear" if (row["price"] or 0) > 1 else "cheap"
    ),
}
NUMBERS = {
    "qty": of("qty"),
    "price": of("price"),
    "qty*price as revenue": of("qty", "price", make=lambda qty, price: qty * price),
    "price - 0.1 + qty": of("qty", "price", make=lambda qty, price: price - Decimal("0.1") + qty),
    "qty * 400000000000000000": of("qty", make=lambda qty: qty * 4 * 10**17),
    "price / qty": of("qty", "price", make=lambda qty, price: float(price) / qty if qty else None),
}
# What each condition says of the date alone. A bare date is its whole day.
ON_DATES = {
    "\"sold on\" >= '2026-01-01'": lambda at: at.year >= 2026,
    "\"sold on\" <= '2026-12-31'": lambda at: at.year <= 2026,
    "\"sold on\" between '2026-03-31 21:30' and '2026-12-27'": (
        lambda at: datetime(2026, 3, 31, 21, 30) <= at < datetime(2026, 12, 28)
    ),
    "\"sold on\" not in ('2027-01-01', '2024-12-30')": (
        lambda at: at.date() not in (date(2027, 1, 1), date(2024, 12, 30))
    ),
    (OF_TWO := "qty > 0 and not \"sold on\" > date '2026-03-31'"): (
        lambda at: at < datetime(2026, 4, 1)
    ),
}
# Each is given a row in which --ignore-case has lowered the key columns.
CONDITIONS = {
    "qty * price < 50": of("qty", "price", make=lambda qty, price: qty * price < 50),
    "shop = 'north'": lambda row: row["shop"] == "north",
    "item not in ('a', 'c')": of("item", make=lambda item: item not in ("a", "c")),
    "item <> 'e\u0301' -- decomposed": of("item", make=lambda item: item != "é"),
    "qty = 1 or price > 1": lambda row: row["qty"] == 1 or (row["price"] or 0) > 1,
    **{condition: of("sold on", make=test) for condition, test in ON_DATES.items()},
    OF_TWO: lambda row: (row["qty"] or 0) > 0 and of("sold on", make=ON_DATES[OF_TWO])(row),
    "file not like '%1.csv'": lambda row: not row["file"].endswith("1.csv"),
}


def cells_of(rows, text):
    return [cell for cell in map((TEXTS | NUMBERS)[text], rows) if cell is not None]


def total(rows, text):
    cells = cells_of(rows, text)
    return sum(half_away(cell, 12) for cell in cells) if cells or not rows else None


def quotient(dividend, divisor):
    return None if dividend is None or not divisor else half_away(Fraction(dividend) / divisor, 18)


def percentile(rows, text, percent):
    cells = sorted(half_away(cell, 12) for cell in cells_of(rows, text))
    if not cells:
        return None
    whole, fraction = divmod((len(cells) - 1) * Fraction(percent) / 100, 1)
    return cells[whole] + (cells[whole + 1] - cells[whole]) * fraction if fraction else cells[whole]


def both(combine, one, other):
    return None if one is None or other is None else half_away(combine(one, other), 18)


def settled(number):
    """Of what is computed from rounded numbers."""
    return None if number is None else half_away(number, 15)


def dear(rows):
    return [row for row in rows if (row["price"] or 0) > 1]


def average(rows, text):
    return quotient(total(rows, text), len(cells_of(rows, text)))


def days_sold(rows):
    seconds = [
        int(row["sold on"].replace(tzinfo=UTC).timestamp()) for row in rows if row["sold on"]
    ]
    return (
        settled(quotient(max(seconds), 86400) - quotient(min(seconds), 86400)) if seconds else None
    )


FORMULAS = {
    "sum(price)/sum(qty) as unit": lambda rows: quotient(total(rows, "price"), total(rows, "qty")),
    "100 * count filter (where price > 1) / count": lambda r: quotient(100 * len(dear(r)), len(r)),
    "sum(qty) FILTER (WHERE price > 1)": lambda rows: total(dear(rows), "qty"),
    "avg(price) * avg(qty)": lambda rows: settled(
        both(mul, average(rows, "price"), average(rows, "qty"))
    ),
    "-(sum(qty*price) - 0.5 * count)": lambda rows: both(
        sub, Fraction(len(rows), 2), total(rows, "qty*price as revenue")
    ),
    "sum(price / qty) / sum(qty * 400000000000000000)": lambda rows: quotient(
        total(rows, "price / qty"), total(rows, "qty * 400000000000000000")
    ),
    "p90(price)": lambda rows: percentile(rows, "price", 90),
    "p99.9(price / qty)": lambda rows: percentile(rows, "price / qty", "99.9"),
    "p100(qty) - median(qty)": lambda rows: both(
        sub, percentile(rows, "qty", 100), percentile(rows, "qty", 50)
    ),
    "median(qty) filter (where price > 1)": lambda rows: percentile(dear(rows), "qty", 50),
    "p25(price) / distinct(file) + distinct(qty % 2)": lambda rows: both(
        add,
        quotient(percentile(rows, "price", 25), len(set(cells_of(rows, "file")))),
        len(set(cells_of(rows, "qty % 2 as odd"))),
    ),
    "max(sold on) - min(sold on)": days_sold,
}
# The difference of two rounded values has three places fewer than they have.
PLACES_OF_CHANGE = {
    Measure.AVG: 15,
    "sum(price)/sum(qty) as unit": 15,
    "100 * count filter (where price > 1) / count": 15,
    "avg(price) * avg(qty)": 12,
    "sum(price / qty) / sum(qty * 400000000000000000)": 15,
    "p25(price) / distinct(file) + distinct(qty % 2)": 15,
    "max(sold on) - min(sold on)": 12,
}
EXTRAS = {
    **{formula: (formula, None) for formula in FORMULAS},
    "count": (Measure.COUNT, None),
    "(qty * 5)::text": (None, "qty * 5 as fives"),
    **{text: (None, text) for text in ("shop", "item", "file", "sold on:month")},
    **{f"distinct({text})": (Measure.DISTINCT, text) for text in ("shop", "sold on:day")},
    **{
        f"{measure}({text.partition(' as ')[0]})": (Measure(measure), text)
        for measure in ("sum", "avg", "min", "max", "median")
        for text in ("qty", "qty*price as revenue", "price / qty")
    },
}


def write_sales(chance, folder):
    """Random files, some of which may be empty, and their rows."""
    cells = CELLS | {"qty": CELLS["qty"] + chance.choice([[], [], [-1, -7]])}
    # The dates start and end anywhere, and have gaps.
    cells["sold on"] = [*chance.sample(CELLS["sold on"][:-1], chance.choice([3, 8, 14])), None]
    Path(folder).mkdir()
    sales = []
    for number in range(chance.randint(1, 3)):
        size = chance.choice([0, 4, 30] if number else [4, 30, 60])
        rows = [{name: chance.choice(cells[name]) for name in cells} for _ in range(size)]
        if rows:  # Every column shows its type, and no first row looks like more of the header.
            rows.insert(0, {name: cells[name][0] for name in cells})
        with open(path := f"{folder}/{number}.csv", "w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, cells)
            writer.writeheader()
            writer.writerows(rows)
        sales += [row | {"file": path} for row in rows]
    return sales


def random_question(chance, adds=False, boundable=False):
    def sometimes(value, otherwise=None):
        return value if chance.random() < 0.35 else otherwise

    additive = [Measure.COUNT, Measure.SUM, Measure.SUM, "sum(qty) FILTER (WHERE price > 1)"]
    measure = chance.choice(additive if adds or boundable else [*Measure, *FORMULAS])
    measured = {Measure.COUNT: [None], Measure.DISTINCT: TEXTS}.get(measure, NUMBERS)
    split = sometimes(";")
    first = chance.choice(["tags", "shop || ';' || item"] if split else ["item", *TEXTS, "item"])
    keys = [first, *chance.sample([text for text in TEXTS if text != first], 2)]
    if not split and sometimes(True):
        keys[chance.choice([0, 0, 1, 2])] = WORDS
    first, second, group = keys
    question = Question(
        n=chance.choice([1, 2, 3, 5, "all"]),
        by=[first] if split else sometimes([first, second], [first]),
        measure=measure,
        of=None if measure in FORMULAS else chance.choice(list(measured)),
        where=chance.sample(list(CONDITIONS), chance.choice([0, 0, 1, 2, 3])),
        ties=sometimes(True, False),
        ignore_case=sometimes(True, False),
        share=measure in additive and sometimes(True, False),
        with_=chance.sample(list(EXTRAS), chance.choice([0, 1, 2, 4])),
        split=split,
        round=sometimes(chance.choice([0, 1, 2, 5])),
    )
    if boundable:
        return question
    per, threshold = sometimes([group], []), sometimes(chance.choice([1, 2, 4]))
    groups = chance.choice([None, 1, 2]) if per else None
    return replace(
        question, per=per, groups=groups, bottom=sometimes(True, False), min_rows=threshold
    )


def over_time(chance, question, against="previous"):
    """The question with a period in --last, --per or --by, or in several, and mostly `against`."""
    length, period = chance.choice(SPANS)
    last = f"sold on:{length}{period}s"
    if chance.random() < 0.15:
        return replace(question, last=last)
    per, by = (
        [k for k in keys if not k.startswith("sold on:")] for keys in (question.per, question.by)
    )
    place = chance.choice(["last", "per"] if question.split else ["last", "per", "by", "only by"])
    if place != "last":
        keys, at = (per if place == "per" else by), chance.randint(0, 1)
        keys[slice(None) if place == "only by" else slice(at, at)] = [f"sold on:{period}"]
        last = chance.choice(
            [None, last, "sold on:60weeks" if period == "week" else "sold on:year"]
        )
    return replace(
        question,
        per=per,
        by=by or ["shop" if "item" in per else "item"],
        groups=question.groups if per else None,
        last=last,
        against=against,
        movers=not question.share and chance.random() < 0.5,
    )


NOTHING_SHARED = "would be new"


def half_away(number, places):
    exact = Fraction(repr(number)) if isinstance(number, float) else Fraction(number)
    units = int(abs(exact) * 10**places + Fraction(1, 2))
    return Fraction(units if exact > 0 else -units, 10**places)


def rows_by_key(rows, question):
    def folded(text):
        return text.lower() if text and question.ignore_case else text

    found = defaultdict(list)
    for row in rows:
        seen = row | {name: folded(row[name]) for name in question.keys if name in row}
        if all(CONDITIONS[condition](seen) for condition in question.conditions):
            *others, last = (
                words_in(row["review"]) if text == WORDS else [folded(TEXTS[text](row))]
                for text in question.keys
            )
            if question.split:
                last = filter(None, map(str.strip, (last[0] or "").split(";")))
            for key in product(*others, last):
                found[key].append(row)
    return dict(found)


def words_in(review):
    return re.findall(r"\w+(?:'\w+)*", (review or "").lower())


def measure_rows(rows, measure, text, question):
    """With no measure, the commonest value."""
    if measure in FORMULAS:
        return FORMULAS[measure](rows)
    if measure is Measure.COUNT:
        return len(rows)
    cells = cells_of(rows, text)
    if measure is Measure.DISTINCT:
        return len({cell.lower() if question.ignore_case else cell for cell in cells})
    if measure is None:
        counts = Counter(cells).items()
        return min(counts, key=lambda entry: (-entry[1], entry[0]))[0] if cells else None
    if measure in (Measure.MIN, Measure.MAX):
        return (min if measure is Measure.MIN else max)(cells, default=None)
    if measure is Measure.MEDIAN:
        return percentile(rows, text, 50)
    return (total if measure is Measure.SUM else average)(rows, text)


def shown(value, measure, question):
    if value is None or measure is None or question.round is None:
        return value
    rounded = half_away(value, question.round)
    return float(rounded) if isinstance(value, float) else rounded


def places(values, question, bottom):
    """Each key's rank and position within its --per group, in the order of the result."""

    def order(key):
        value = Fraction(values[key] or 0) * (1 if bottom else -1)
        texts = [(cell is None, cell or "") for cell in key]
        return group_order(key[:size]), values[key] is None, value, texts

    size, ahead, found = len(question.per), defaultdict(list), {}
    for key in sorted(values, key=order):
        (group := ahead[key[:size]]).append(values[key])
        found[key] = group.index(values[key]) + 1, len(group)
    return found


def is_against_previous(question):
    return question.against == ("previous",)


def period_keys(question):
    return [at for at, text in enumerate(question.keys) if text.startswith("sold on:")]


def span_of(question):
    length, period = re.fullmatch(r"sold on:(\d*)(.*?)s?", question.last).groups()
    return int(length or 1), period


def timeline(rows, question):
    """The dates that the conditions on the dates alone keep."""
    tests = [ON_DATES[condition] for condition in question.conditions if condition in ON_DATES]
    dates = (row["sold on"] for row in rows if row["sold on"])
    return [at for at in dates if all(test(at) for test in tests)]


def start_of(period, number):
    """When the period with one of the PERIOD_NUMBERS starts."""
    if period in ("year", "quarter", "month"):
        months = {"year": number * 12, "quarter": number * 3, "month": number - 1}[period]
        return datetime(months // 12, months % 12 + 1, 1)
    minutes = {"week": (number * 7 + 1) * 1440, "day": number * 1440, "hour": number * 60}
    return datetime.min + timedelta(days=-1, minutes=minutes.get(period, number))


def span_start(dates, question, spans_back=0):
    if not question.last:
        return datetime.min
    length, period = span_of(question)
    latest = PERIOD_NUMBERS[period](max(dates, default=datetime(9000, 1, 1)))
    return start_of(period, latest + 1 - length * (1 + spans_back))


def shown_rows(rows, question, spans_back=0):
    if not question.last:
        return rows
    dates = timeline(rows, question)
    start, end = (span_start(dates, question, back) for back in (spans_back, spans_back - 1))
    return [row for row in rows if row["sold on"] and start <= row["sold on"] < end]


def sides(rows, question, earlier_rows):
    """The rows of each key now and before, and a test of whether a key has anything before it."""
    now, dates = rows_by_key(shown_rows(rows, question), question), timeline(rows, question)
    if not is_against_previous(question):
        return now, rows_by_key(shown_rows(earlier_rows, question), question), lambda key: True
    start = span_start(dates, question)
    if not period_keys(question):
        before = rows_by_key(shown_rows(rows, question, 1), question)
        return now, before, lambda key: min(dates) < start
    (at,) = period_keys(question)
    period, before = question.keys[at].removeprefix("sold on:"), {}

    def key_of(moment):
        return PERIODS[period](moment).lower() if question.ignore_case else PERIODS[period](moment)

    for key, members in rows_by_key(rows, question).items():
        if key[at] is not None:
            following = start_of(period, PERIOD_NUMBERS[period](members[0]["sold on"]) + 1)
            if start <= following <= max(dates):
                before[*key[:at], key_of(following), *key[at + 1 :]] = members
    return now, before, lambda key: key[at] is not None and key[at] > key_of(min(dates))


def incomplete_parts(rows, question):
    """Under --against previous: how much the rows cover of each period that they do not fill."""
    if not (dates := timeline(rows, question)):
        return []
    if keys := period_keys(question):
        length, period = 1, question.keys[keys[0]].removeprefix("sold on:")
        first, last = (PERIOD_NUMBERS[period](end(dates)) for end in (min, max))
        is_compared = start_of(period, first + 1) >= span_start(dates, question)
        numbers = {last, first} if is_compared else {last}
    else:
        length, period = span_of(question)
        numbers = {PERIOD_NUMBERS[period](span_start(dates, question, back)) for back in (0, 1)}
    tick = {"day": "hour", "hour": "minute", "minute": "second"}.get(period, "day")
    every_date = [row["sold on"] for row in rows if row["sold on"]]
    parts_of = {"year": ["month", "quarter"], "quarter": ["month"]}
    for unit in (*parts_of.get(period, []), period):
        if all(start_of(unit, PERIOD_NUMBERS[unit](at)) == at for at in every_date):
            tick = unit
    # A period at an end is whole if the files go on past it, and no condition cuts into it.
    start, end = min(dates), max(dates)
    cut = {PERIOD_NUMBERS[period](at) for at in every_date if at not in dates}
    first, last = PERIOD_NUMBERS[period](start), PERIOD_NUMBERS[period](end)
    if first not in cut and any(number < first for number in cut):
        start = start_of(period, first)
    if last not in cut and any(number > last for number in cut):
        end = start_of(period, last + 1) - timedelta(seconds=1)
    parts, number_of = [], PERIOD_NUMBERS[tick]
    for number in numbers:
        ticks = range(*(number_of(start_of(period, number + more)) for more in (0, length)))
        covered = sum(number_of(start) <= at <= number_of(end) for at in ticks)
        if covered < len(ticks):
            parts.append(f"{covered:,} of {len(ticks):,} {tick}{'s' if len(ticks) > 1 else ''}")
    return sorted(parts)


def in_largest_groups(keys, now, question):
    size, members = len(question.per), defaultdict(list)
    for key, rows in now.items():
        members[key[:size]] += rows
    values = {
        group: ranked_value(members[group], question) if group in members else None
        for group in (key[:size] for key in keys)
    }
    largest = sorted(
        values, key=lambda g: (values[g] is None, -Fraction(values[g] or 0), group_order(g))
    )
    return [key for group in largest[: question.groups] for key in keys if key[:size] == group]


def ranked_value(rows, question):
    value = measure_rows(rows, question.measure, question.of, question)
    # A floating value that is to be taken from another is made exact first.
    return half_away(value, 12) if question.against and isinstance(value, float) else value


def answer(rows, question, earlier_rows=()):
    now, before, has_previous = sides(rows, question, earlier_rows)
    if question.against and not is_against_previous(question):
        if "file" in question.keys:
            return NOTHING_SHARED
        for at in period_keys(question):
            periods, earlier = ({key[at] for key in side} - {None} for side in (now, before))
            if periods and earlier and periods.isdisjoint(earlier):
                return NOTHING_SHARED
    measure, least, size = question.measure, question.min_rows or 1, len(question.per)
    value = {key: ranked_value(now.get(key, []), question) for key in now | before}
    previous = {key: ranked_value(before.get(key, []), question) for key in now | before}
    change = {}
    for key in value:
        operands = [value[key], previous[key]]
        operands = [Fraction(x) for x in operands if x is not None]
        change[key] = sub(*operands) if len(operands) == 2 and has_previous(key) else None
        if change[key] and measure in PLACES_OF_CHANGE:
            change[key] = half_away(change[key], PLACES_OF_CHANGE[measure])
        previous[key] = previous[key] if has_previous(key) else None
    enough, enough_before = ([k for k in side if len(side[k]) >= least] for side in (now, before))
    ranked_by = {key: value[key] for key in enough}
    if question.movers:
        ranked_by = {key: change[key] for key in enough + enough_before}
    earlier_places = places(
        {key: previous[key] for key in enough_before},
        question,
        question.bottom and not question.movers,
    )

    ranking, running = [], {}
    placed = places(ranked_by, question, question.bottom)
    for key in in_largest_groups(placed, now, question) if question.groups else placed:
        rank, position = placed[key]
        if question.n != "all" and (rank if question.ties else position) > question.n:
            continue
        row = [rank, *key, shown(value[key], measure, question)]
        for extra, text in map(EXTRAS.get, question.with_):
            # A key that is gone keeps the name that it had.
            members = now.get(key, before[key] if key not in now and not extra else [])
            row.append(shown(measure_rows(members, extra, text, question), extra, question))
        if question.share:
            group = key[:size]
            whole = sum(value[other] or 0 for other in now if other[:size] == group)
            if value[key] is not None:
                running[group] = running.get(group, 0) + value[key]
            for part in (value[key], running.get(group)):
                row.append(
                    pytest.approx(float(part / whole)) if whole and part is not None else None
                )
        if question.against:
            row += [shown(number, measure, question) for number in (previous[key], change[key])]
            row.append(earlier_places.get(key, [None])[0])
        ranking.append(tuple(row))
    return ranking
