"""Random questions with every option, and their answers in plain Python."""

import csv
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import oracle
import pytest

from sqltopn import Measure, Question

CELLS = {
    "shop": ["north", "North", "south", None],
    "item": ["a", "A", "b", "é", "x,y", "苹果", *"cdefg", None],
    "tags": ["red", "Red; blue", "blue;;green ;", "red;red", ";", "a b;é", None],
    "qty": [0, 1, 1, 2, 3, 40, None],
    "price": [*map(Decimal, ["0.05", "0.1", "0.25", "0.285", "2.5", "19.99"]), 3, None],
    # Days on which the ISO week belongs to another year, and the edges of other periods.
    "sold on": [
        *map(datetime.fromisoformat, ["2024-12-30 00:00", "2025-12-31 23:59", "2026-01-01 00:00"]),
        *map(datetime.fromisoformat, ["2026-03-31 21:05", "2026-03-31 21:55", "2026-03-31 22:00"]),
        *map(datetime.fromisoformat, ["2026-04-01 09:30", "2027-01-01 12:00"]),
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
}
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
EXTRAS = {
    "count": (Measure.COUNT, None),
    **{text: (None, text) for text in ("shop", "item", "file", "sold on:month")},
    **{f"distinct({text})": (Measure.DISTINCT, text) for text in ("shop", "sold on:day")},
    **{
        f"{measure}({text.partition(' as ')[0]})": (Measure(measure), text)
        for measure in ("sum", "avg", "min", "max")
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
        if not number:  # Every column shows its type at least once.
            rows.append({name: cells[name][0] for name in cells})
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
    measure = chance.choice(additive if adds or boundable else list(Measure))
    measured = {Measure.COUNT: [None], Measure.DISTINCT: TEXTS}.get(measure, NUMBERS)
    split = sometimes(";")
    first = chance.choice(["tags", "shop || ';' || item"] if split else ["item", *TEXTS, "item"])
    second, group = chance.sample([text for text in TEXTS if text != first], 2)
    question = Question(
        n=chance.choice([1, 2, 3, 5, "all"]),
        by=[first] if split else sometimes([first, second], [first]),
        measure=measure,
        of=chance.choice(list(measured)),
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
    threshold = sometimes(chance.choice([1, 2, 4]))
    return replace(
        question, per=sometimes([group], []), bottom=sometimes(True, False), min_rows=threshold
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
            *others, last = (folded(TEXTS[text](row)) for text in question.keys)
            items = filter(None, map(str.strip, (last or "").split(";")))
            for item in items if question.split else [last]:
                found[*others, item].append(row)
    return dict(found)


def measure_rows(rows, measure, text, question):
    """With no measure, the commonest value."""
    if measure is Measure.COUNT:
        return len(rows)
    cells = [cell for cell in map((TEXTS | NUMBERS)[text], rows) if cell is not None]
    if measure is Measure.DISTINCT:
        return len({cell.lower() if question.ignore_case else cell for cell in cells})
    if not cells:
        return 0 if measure is Measure.SUM and not rows else None
    if measure is None:
        return min(Counter(cells).items(), key=lambda entry: (-entry[1], entry[0]))[0]
    if measure in (Measure.MIN, Measure.MAX):
        return min(cells) if measure is Measure.MIN else max(cells)
    total = sum(half_away(cell, 12) for cell in cells)
    return total if measure is Measure.SUM else total / len(cells)


def shown(value, measure, question):
    if value is None or measure is None:
        return value
    if question.round is not None:
        rounded = half_away(value, question.round)
        return float(rounded) if isinstance(value, float) else rounded
    return oracle.Rounded(value) if measure is Measure.AVG else value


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


def answer(rows, question, earlier_rows=()):
    now, before = rows_by_key(rows, question), rows_by_key(earlier_rows, question)
    measure, least, size = question.measure, question.min_rows or 1, len(question.per)
    value, previous = (
        {
            key: measure_rows(side.get(key, []), measure, question.of, question)
            for key in now | before
        }
        for side in (now, before)
    )
    enough, enough_before = ([k for k in side if len(side[k]) >= least] for side in (now, before))
    ranked_by = {key: value[key] for key in enough}
    if question.movers:
        ranked_by = {k: (value[k] or 0) - (previous[k] or 0) for k in enough + enough_before}
    earlier_places = places(
        {key: previous[key] for key in enough_before},
        question,
        question.bottom and not question.movers,
    )

    ranking, running = [], {}
    for key, (rank, position) in places(ranked_by, question, question.bottom).items():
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
            change = (value[key] or 0) - (previous[key] or 0)
            row += [shown(number, measure, question) for number in (previous[key], change)]
            row.append(earlier_places.get(key, [None])[0])
        ranking.append(tuple(row))
    return ranking
