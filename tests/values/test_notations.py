"""Any notation gives the plain answer, and data that only resembles one is left alone."""

import csv
import gzip
import io
from collections import Counter
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
from helpers import ranked, summed, write
from reports import Style, random_sales

import sqltopn
from sqltopn import JobOptions, Question


def totals(sales):
    sums = {}
    for sale in sales:
        known = [
            amount for amount in (sums.get(sale["item"]), sale["amount"]) if amount is not None
        ]
        sums[sale["item"]] = sum(known) if known else None
    return sums


@pytest.mark.seeds(4)
def test_every_command_agrees_with_plain_python_on_any_notation(chance):
    style, sales = Style(chance), []
    for number in range(chance.randint(1, 3)):
        some = random_sales(chance, chance.choice([7, 40, 40, 600]))
        style.save(f"in/{number}", some)
        if chance.random() < 0.2:
            write(f"in/{number}", gzip.compress(Path(f"in/{number}").read_bytes()))
        sales += map(style.as_read, some)
    recent = totals(sale for sale in sales if sale["day"] and sale["day"].year > 2020)

    question = summed("amount", by="item", where="day >= '2021-01-01'")
    assert dict(ranked("table", "in", question)) == recent
    job = JobOptions(split_size=chance.choice([900, 9000]))
    assert (
        dict(row[1:] for row in sqltopn.map_reduce("table", "in", question, job=job).rows) == recent
    )

    rows = [(sale["day"], sale["item"], sale["amount"]) for sale in sales]
    assert sqltopn.sql("from t", tables={"t": "in"}).rows == rows
    sqltopn.export("table", "in", "out.parquet")
    assert duckdb.connect().execute("from 'out.parquet'").fetchall() == rows
    sqltopn.export("table", "in", "out.csv")
    parse = (datetime if style.time else date).fromisoformat
    _, *exported = csv.reader(io.StringIO(Path("out.csv").read_text()))
    assert [(parse(d) if d else None, i, Decimal(a) if a else None) for d, i, a in exported] == rows


LOOKALIKES = {
    "brand": ["Total", "Shell", "BP", "Total Wine", "Paste Total"],
    "version": ["1.2.10", "1.10.1", "2.0.11", "10.11.12"],
    "release": ["1.10", "1.1", "2.0", "1.20"],
    "country": ["NA", "US", "None", "NA", "-"],
    "host": ["192.168.100.200", "172.217.168.110"],
    "id": ["12E3", "44", "007", "1e5"],
    "phone": ["+4912345678", "555-123-4567", "(555) 123-4567", "600 100 200"],
    "chart": ["TOP 10", "ALL 5", "INV 100"],
    "name": ["Anna Berg", "Page Turner", "Mission: Impossible", "sep=;"],
}


@pytest.mark.seeds(10)
def test_data_that_resembles_a_report_is_never_dropped_or_rewritten(chance):
    columns = [*chance.sample(list(LOOKALIKES)[:-1], 2), "name"]
    rows = [
        [*(chance.choice(LOOKALIKES[column]) for column in columns), str(chance.randint(20, 60))]
        for _ in range(chance.choice([8, 30, 3000]))
    ]
    rows[1:1] = [
        [*(LOOKALIKES[c][at % len(LOOKALIKES[c])] for c in columns), "9"] for at in range(5)
    ]
    if "brand" in columns:
        rows[chance.choice([0, -1])][columns.index("brand")] = "Total"
    if chance.random() < 0.5 and columns[0] != "phone":
        rows.append([chance.choice(LOOKALIKES[columns[0]]), "", "", ""])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([[*columns, "n"], *rows])
    write("t", text.getvalue())

    notices = sqltopn.export("table", "t", "out.csv", raw=True)
    assert list(csv.reader(io.StringIO(Path("out.csv").read_text())))[1:] == rows
    assert notices == ()
    for at, column in enumerate(columns):
        counts = Counter(row[at] or None for row in rows)
        assert dict(ranked("table", "t", Question(by=column))) == counts
