"""Public data files. They are not part of the project: set SQLTOPN_REAL_DATA to their folder."""

import csv
import json
import os
from collections import Counter
from pathlib import Path

import pytest
from helpers import ROOT, ranked, summed

import sqltopn

REAL = Path(os.environ.get("SQLTOPN_REAL_DATA") or ROOT.parent / "shared" / "real")
pytestmark = pytest.mark.skipif(not REAL.is_dir(), reason="the public data files are absent")


def leaders(counts):
    return sorted(counts.items(), key=lambda entry: (-entry[1], entry[0].encode()))[:10]


def test_shop_sales_with_returns():
    sold = Counter()
    for path in (REAL / "retail").iterdir():
        for row in csv.DictReader(path.read_text().splitlines()):
            sold[row["StockCode"]] += int(row["Quantity"])
    assert ranked("table", REAL / "retail", summed("Quantity", by=("StockCode",))) == leaders(sold)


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
