"""Random questions with every option, and their answers in plain Python."""

import csv
import re
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import product
from operator import add, mul, sub
from pathlib import Path

import pytest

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
}
SPANS = [
    (1, "year"),
    (2, "quarter"),
    (1, "month"),
    (9, "month"),
    (1, "week"),
    (5, "day"),
    (24, "hour"),
]
WORDS = "review:words"
TEXTS = {
    **{column: of(column) for column in ("shop", "item", "tags", "file")},
    **{f"sold on:{name}": of("sold on", make=period) for name, period in PERIODS.items()},
    "upper(item) as loud": of("item", make=str.upper),
    "shop || ';' || item": of("shop", "item", make="{};{}".format),
    "qty % 2 as odd": of("qty", make=lambda qty: str(qty % 2 if qty >= 0 else -(-qty % 2))),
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
# Each is given a row in which --ignore-case has lowered the key columns.
CONDITIONS = {
    "qty * price < 50": of("qty", "price", make=lambda qty, price: qty * price < 50),
    "shop = 'north'": lambda row: row["shop"] == "north",
    "item not in ('a', 'c')": of("item", make=lambda item: item not in ("a", "c")),
    "item <> 'e\u0301' -- decomposed": of("item", make=lambda item: item != "é"),
    "qty = 1 or price > 1": lambda row: row["qty"] == 1 or (row["price"] or 0) > 1,
    "\"sold on\" >= '2026-01-01'": of("sold on", make=lambda at: at.year >= 2026),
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
    "sum(qty) FILTER (WHERE price > 1)": lambda rows: (
        total(dear(rows), "qty") or 0 if len(dear(rows)) < len(rows) else total(rows, "qty")
    ),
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

    additive = [Measure.COUNT, Measure.SUM, Measure.SUM]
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


def over_time(chance, question):
    """The question with --last, --against previous, or both."""
    length, period = chance.choice(SPANS)
    last = f"sold on:{length}{period}s"
    others = [text for text in question.per if not text.startswith("sold on:")]
    if chance.random() < 0.4 and f"sold on:{period}" not in question.by:
        per = [*others, f"sold on:{period}"]
        whole = "sold on:60weeks" if "week" in per[-1] else "sold on:year"
        question = replace(question, per=per, last=chance.choice([None, whole]))
    elif chance.random() < 0.3:
        return replace(question, last=last)
    else:
        question = replace(
            question, per=others, groups=question.groups if others else None, last=last
        )
    return replace(
        question, against="previous", movers=not question.share and chance.random() < 0.5
    )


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

    def missing_last(cells):
        return [(cell is None, cell or "") for cell in cells]

    def order(key):
        value = Fraction(values[key] or 0) * (1 if bottom else -1)
        return missing_last(key[:size]), values[key] is None, value, missing_last(key)

    size, ahead, found = len(question.per), defaultdict(list), {}
    for key in sorted(values, key=order):
        (group := ahead[key[:size]]).append(values[key])
        found[key] = group.index(values[key]) + 1, len(group)
    return found


def in_last_periods(rows, last, spans_back=0):
    length, period = re.fullmatch(r"sold on:(\d*)(.*?)s?", last).groups()
    dated = [(PERIOD_NUMBERS[period](row["sold on"]), row) for row in rows if row["sold on"]]
    latest = max((number for number, _ in dated), default=0)
    return [row for number, row in dated if (latest - number) // int(length or 1) == spans_back]


def sides(rows, question, earlier_rows):
    """The rows of each key now and before, and a test of whether a key has anything before it."""
    last, at = question.last, len(question.per) - 1
    now = rows_by_key(in_last_periods(rows, last) if last else rows, question)
    if question.against != ("previous",):
        before = in_last_periods(earlier_rows, last) if last else earlier_rows
        return now, rows_by_key(before, question), lambda key: True
    if not (question.per and question.per[at].startswith("sold on:")):
        return now, rows_by_key(in_last_periods(rows, last, 1), question), lambda key: True
    period = question.per[at].removeprefix("sold on:")
    periods, before = sorted({key[at] for key in now} - {None}), {}
    for key, members in now.items():
        if key[at] is not None and key[at] < periods[-1]:
            moment = start = members[0]["sold on"]
            while PERIODS[period](moment) == PERIODS[period](start):
                moment += timedelta(hours=1 if period == "hour" else 24)
            following = PERIODS[period](moment)
            following = following.lower() if question.ignore_case else following
            before[*key[:at], following, *key[at + 1 :]] = members
    return now, before, lambda key: key[at] is not None and key[at] > periods[0]


def in_largest_groups(keys, now, question):
    size, members = len(question.per), defaultdict(list)
    for key, rows in now.items():
        members[key[:size]] += rows
    values = {
        group: ranked_value(members[group], question) if group in members else None
        for group in (key[:size] for key in keys)
    }
    largest = list(
        places(
            values, replace(question, per=(), groups=None, against=(), movers=False), bottom=False
        )
    )
    return [key for group in largest[: question.groups] for key in keys if key[:size] == group]


def ranked_value(rows, question):
    value = measure_rows(rows, question.measure, question.of, question)
    # A floating value that is to be taken from another is made exact first.
    return half_away(value, 12) if question.against and isinstance(value, float) else value


def answer(rows, question, earlier_rows=()):
    now, before, has_previous = sides(rows, question, earlier_rows)
    measure, least, size = question.measure, question.min_rows or 1, len(question.per)
    value = {key: ranked_value(now.get(key, []), question) for key in now | before}
    previous = {key: ranked_value(before.get(key, []), question) for key in now | before}
    adds_up = measure in (Measure.COUNT, Measure.SUM) or measure.startswith("sum(qty) FILTER")
    change = {}
    for key in value:
        operands = [value[key], previous[key]]
        operands = [Fraction(x or 0) for x in operands if adds_up or x is not None]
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
