"""Random questions about random tables, and their answers in plain Python."""

import csv
import re
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from statistics import mean, median

import pytest

from sqltopn import Measure, Question

KINDS = ["table", "orders", "words"]
# What each kind calls the columns of a random row. A kind lacks those that it does not name.
NAMES = {
    "table": {"shop": "shop", "item": "item", "buyer": "buyer", "amount": "amount"},
    "orders": {"shop": "orderid", "buyer": "userid", "amount": "payment", "item": "productid"},
    "words": {"item": "word", "amount": "count"},
}
FILTERS = {
    "amount > 1": lambda row: row["amount"] is not None and row["amount"] > 1,
    "item <> 'z'": lambda row: row["item"] not in (None, "z"),
    "shop <> 'north' -- not there": lambda row: row["shop"] not in (None, "north"),
    "amount IS NULL OR buyer = 'cy'": lambda row: row["amount"] is None or row["buyer"] == "cy",
}


class Rounded(Fraction):
    """An average, which keeps at least 17 places with the amounts used here."""

    def __eq__(self, other):
        return other is not None and abs(self - other) <= Fraction(1, 2 * 10**17)


def random_rows(chance, kind="table"):
    """Few different values, so that ties, zeros and missing cells are common."""
    items = ["a", "A", "é", "z", "007", "7", "null", "苹果", "x,y", 'q"', "two\nlines", None]
    items = chance.sample(items, chance.randint(1, len(items))) + [
        f"k{i}" for i in range(chance.choice([0, 25]))
    ]
    weights = [chance.random() ** chance.choice([0, 4]) for _ in items]
    amounts = chance.choice(
        [
            [0, 1, 2, 3],
            [0, 1, 5, 90],
            [10, Decimal("2.5"), Decimal("0.04")],
            [Decimal("0.1"), Decimal("0.25"), 2, 10**20],
        ]
    )
    if chance.random() < 0.3:
        amounts = [*amounts, -1, -5]
    rows = [
        {
            "shop": chance.choice(["north", "south", "South", None]),
            "item": chance.choices(items, weights)[0],
            "buyer": chance.choice(["ann", "Ann", "bo", "cy"]),
            "amount": None if chance.random() < 0.15 else chance.choice(amounts),
        }
        for _ in range(chance.choice([0, 3, 40, 150]))
    ]
    required = {"table": [], "orders": ["item"], "words": ["item", "amount"]}[kind]
    rows = [row for row in rows if all(row[column] is not None for column in required)]
    return [*rows, {"shop": "north", "item": "a", "buyer": "bo", "amount": 1}]


def write_files(chance, rows, folder="data", kind="table"):
    """Deal the rows over a few files, some of which may be empty."""
    Path(folder).mkdir()
    cuts = sorted(chance.randint(0, len(rows)) for _ in range(chance.randint(0, 4)))
    for number, (start, end) in enumerate(zip([0, *cuts], [*cuts, len(rows)], strict=True)):
        with open(f"{folder}/part{number}", "w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, NAMES[kind], extrasaction="ignore")
            if kind != "orders" or chance.random() < 0.5:
                writer.writerow(NAMES[kind])
            writer.writerows(rows[start:end])
    return folder


def random_question(chance, boundable=False, kind="table"):
    """In the names of a random row; `asked` puts it in those of the kind."""
    measure = chance.choice(
        [Measure.COUNT, Measure.SUM, Measure.SUM] if boundable else list(Measure)
    )
    wide = kind != "words"
    filters = [where for where in FILTERS if wide or not re.search("shop|buyer", where)]
    different = "buyer" if wide else "item"
    return Question(
        n=chance.choice([1, 2, 3, 5, 50]),
        by=("item", "buyer") if wide and chance.random() < 0.3 else ("item",),
        measure=measure,
        of={Measure.COUNT: None, Measure.DISTINCT: different}.get(measure, "amount"),
        per=("shop",) if wide and not boundable and chance.random() < 0.3 else (),
        where=chance.choice(filters) if chance.random() < 0.5 else None,
        bottom=not boundable and chance.random() < 0.3,
        ties=chance.random() < 0.3,
        ignore_case=chance.random() < 0.3,
        share=measure in (Measure.COUNT, Measure.SUM) and chance.random() < 0.3,
    )


def asked(question, kind):
    def renamed(text):
        return text and re.sub(r"\w+", lambda word: NAMES[kind].get(word[0], word[0]), text)

    return replace(
        question,
        by=list(map(renamed, question.by)),
        per=list(map(renamed, question.per)),
        of=renamed(question.of),
        where=renamed(question.where),
    )


class Case:
    """Files of a random kind, a random question about them, and its answer."""

    def __init__(self, chance, boundable=False, folder="data", **fixed):
        self.kind = chance.choice(KINDS)
        self.rows = random_rows(chance, self.kind)
        self.folder = write_files(chance, self.rows, folder, self.kind)
        question = replace(random_question(chance, boundable, self.kind), **fixed)
        self.question = asked(question, self.kind)
        self.totals, self.answer = totals(self.rows, question), answer(self.rows, question)
        self.arguments = self.kind, self.folder, self.question


def totals(rows, question):
    """Every key's exact value."""

    def text(cell):
        return cell.lower() if cell and question.ignore_case else cell

    groups = defaultdict(list)
    for row in filter(FILTERS.get(question.where, bool), rows):
        groups[tuple(text(row[column]) for column in question.keys)].append(row)
    found = {}
    for key, members in groups.items():
        cells = [
            row[question.of] for row in members if question.of and row[question.of] is not None
        ]
        if question.measure is Measure.COUNT:
            found[key] = len(members)
        elif question.measure is Measure.DISTINCT:
            found[key] = len(set(map(text, cells)))
        else:
            measure = {"sum": sum, "min": min, "max": max, "avg": mean, "median": median}
            found[key] = measure[question.measure](list(map(Fraction, cells))) if cells else None
    return found


def group_order(group):
    """Numbers by their size, then texts, and then the missing key."""

    def order(cell):
        is_number = cell and re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+", cell)
        return not is_number, float(cell) if is_number else 0, cell is None, (cell or "").encode()

    return list(map(order, group))


def answer(rows, question):
    def bytewise(key):
        return [(cell is None, (cell or "").encode()) for cell in key]

    def order(entry):
        key, value = entry
        return value is None, (value or 0) * (1 if question.bottom else -1), bytewise(key)

    groups = defaultdict(list)
    for key, value in sorted(totals(rows, question).items(), key=order):
        groups[key[: len(question.per)]].append((key, value))
    ranking = []
    for group in sorted(groups, key=group_order):
        values = [value for _, value in groups[group]]
        whole = sum(filter(None, values))
        for position, (key, value) in enumerate(groups[group], 1):
            rank = values.index(value) + 1
            if (rank if question.ties else position) > question.n:
                break
            running = sum(filter(None, values[:position])) if values[0] is not None else None
            shares = [
                None if part is None or not whole else float(part / whole)
                for part in (value, running)
            ]
            if question.measure in (Measure.AVG, Measure.MEDIAN) and value is not None:
                value = Rounded(value)
            ranking.append(
                (rank, *key, value, *(map(pytest.approx, shares) if question.share else ()))
            )
    return ranking


def exactly(rows):
    """The product's rows, with numbers that compare exactly with the answer's."""
    return [
        tuple(Fraction(cell) if isinstance(cell, Decimal) else cell for cell in row) for row in rows
    ]
