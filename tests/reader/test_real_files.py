"""Public data files. They are not part of the project: set SQLTOPN_REAL_DATA to their folder."""

import csv
import json
import os
from collections import Counter, defaultdict
from fractions import Fraction
from pathlib import Path

import oracle
import pytest
from helpers import ROOT, cli_json, ranked, summed

import sqltopn

REAL = Path(os.environ.get("SQLTOPN_REAL_DATA") or ROOT.parent / "shared" / "real")
REVENUE = "Quantity*UnitPrice as revenue"
pytestmark = pytest.mark.skipif(not REAL.is_dir(), reason="the public data files are absent")


def leaders(counts):
    return sorted(counts.items(), key=lambda entry: (-entry[1], entry[0].encode()))[:10]


def test_shop_sales_with_returns():
    sold = Counter()
    for path in (REAL / "retail").iterdir():
        for row in csv.DictReader(path.read_text().splitlines()):
            sold[row["StockCode"]] += int(row["Quantity"])
    assert ranked("table", REAL / "retail", summed("Quantity", by=("StockCode",))) == leaders(sold)


def sales(pattern="*"):
    paths = (REAL / "retail").glob(pattern)
    return [row for path in paths for row in csv.DictReader(path.read_text().splitlines())]


def revenues(rows):
    earned = Counter()
    for row in rows:
        earned[row["StockCode"]] += int(row["Quantity"]) * Fraction(row["UnitPrice"])
    return earned


def rank_among(values, value):
    return 1 + sum(other > value for other in values.values())


def top_products(path, *options):
    rows = cli_json("top", path, "--by", "StockCode", *options)
    return oracle.exactly(row.values() for row in rows)


def test_revenue_by_product_with_names():
    rows, names = sales(), defaultdict(Counter)
    for row in rows:
        if name := row["Description"].strip():
            names[row["StockCode"]][name] += 1
    earned = revenues(rows)
    assert top_products(REAL / "retail", "--sum", REVENUE, "--with", "Description") == [
        (rank_among(earned, revenue), code, revenue, leaders(names[code])[0][0])
        for code, revenue in leaders(earned)
    ]


def test_top_three_of_each_day():
    days = defaultdict(Counter)
    for row in sales():
        days[row["InvoiceDate"][:10]][row["StockCode"]] += int(row["Quantity"])
    options = "--sum", "Quantity", "--per", "InvoiceDate:day", "-n", 3
    assert top_products(REAL / "retail", *options) == [
        (rank_among(days[day], sold), day, code, sold)
        for day in sorted(days)
        for code, sold in leaders(days[day])[:3]
    ]


def test_best_average_price_among_products_with_twenty_rows():
    prices = defaultdict(list)
    for row in sales():
        prices[row["StockCode"]].append(Fraction(row["UnitPrice"]))
    averages = {code: sum(paid) / len(paid) for code, paid in prices.items() if len(paid) >= 20}
    assert top_products(REAL / "retail", "--avg", "UnitPrice", "--min-rows", 20) == [
        (rank_among(averages, average), code, oracle.Rounded(average))
        for code, average in leaders(averages)
    ]


def test_largest_falls_from_the_first_day_to_the_second():
    first, second = "2010-12-01.csv", "2010-12-02.csv"
    before, now = revenues(sales(first)), revenues(sales(second))
    falls = {code: before[code] - now[code] for code in {*before, *now}}
    options = "--sum", REVENUE, "--against", REAL / "retail" / first, "--movers", "--bottom"
    expected = []
    for code, fall in leaders(falls):
        earlier_rank = rank_among(before, before[code])
        expected.append(
            (rank_among(falls, fall), code, now[code], before[code], -fall, earlier_rank)
        )
    assert top_products(REAL / "retail" / second, *options) == expected


@pytest.mark.parametrize("name", ["THUOCL_IT.txt", "THUOCL_food.txt", "symspell_en_82_765.txt"])
def test_word_lists(name):
    counts = Counter()
    for line in (REAL / name).read_text(encoding="utf-8-sig").splitlines():
        word, count = line.rsplit(maxsplit=1)
        counts[word.strip()] += int(count) if count.isdigit() else 0
    assert ranked("words", REAL / name, skip_bad=True) == leaders(counts)


def test_csv_spectrum():
    paths = list((REAL / "csv-spectrum" / "csvs").iterdir())
    assert paths
    for path in paths:
        # One file has a line of a story among its numbers.
        reading = sqltopn.ReadOptions(types={"a": "text"} if "newlines" in path.name else {})
        rows = sqltopn.sql("select * from t", tables={"t": path}, reading=reading).dicts()
        texts = [
            {name: "" if cell is None else str(cell) for name, cell in row.items()} for row in rows
        ]
        assert texts == json.loads(
            (REAL / "csv-spectrum" / "json" / f"{path.stem}.json").read_text()
        )
