"""Equal values are one key, however each file writes them."""

import datetime
import json
from collections import Counter
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from caching import reused, settled  # noqa: F401
from helpers import write

import sqltopn
from sqltopn import InputError, JobOptions, ReadOptions

DAY = datetime.date(2026, 3, 18)


def as_workbook(keys):
    book = openpyxl.Workbook()
    for row in [("k", "n"), *((key, 1) for key in keys)]:
        book.active.append(row)
    book.save("in/a.xlsx")


def as_parquet(keys):
    pyarrow.parquet.write_table(pyarrow.table({"k": keys, "n": [1] * len(keys)}), "in/a.parquet")


def as_json(keys):
    write("in/a.jsonl", "".join(json.dumps({"k": key, "n": 1}) + "\n" for key in keys))


def as_csv(keys):
    write("in/b.csv", "k,n\n" + "".join(f'"{key}",1\n' for key in keys))


def counts(run=sqltopn.top, job=None, **reading):
    found = run("in", by="k", n="all", reading=ReadOptions(**reading), **job or {})
    return {key: count for _, key, count in found.rows}


def counts_in_splits():
    return counts(sqltopn.map_reduce, {"job": JobOptions(split_size=200)})


@pytest.mark.parametrize("store", [as_workbook, as_parquet])
def test_stored_date_is_one_key_with_its_spellings(store, fast_paths):
    as_csv(["2026-03-18"] * 40 + ["3/18/2026", "18 Mar 2026", "3/18/2026 0:00", "soon", "NA"])
    store([DAY])
    assert counts() == counts_in_splits() == {"2026-03-18": 44, "soon": 1, "NA": 1}
    assert counts(types={"k": "text"})["3/18/2026"] == 1


def test_moments_in_two_zones_are_one_key():
    as_csv(["2026-03-18T11:00:00+01:00", "2026-03-18T10:00:00Z"])
    as_parquet([datetime.datetime(2026, 3, 18, 10, tzinfo=datetime.UTC)])
    assert counts() == {"2026-03-18 10:00:00+00": 3}


@pytest.mark.parametrize("store", [as_workbook, as_parquet, as_json])
def test_stored_number_is_one_key_with_its_spellings(store, fast_paths):
    others = ["007", "$7", "7e0", "A7.0"]
    as_csv(["7"] * 40 + ["7.0", "1,234.50", "70", *others])
    store([7.0, 1234.5])
    expected = {"7": 42, "1234.5": 2, "70": 1} | dict.fromkeys(others, 1)
    assert counts() == counts_in_splits() == expected


def test_workbook_alone_joins_its_typed_dates_but_not_its_versions():
    write("in/_", "")
    as_workbook([DAY, DAY, "3/18/2026"])
    assert counts() == {"2026-03-18": 3}
    as_workbook([1.1, 1.1, "1.10"])
    assert counts() == {"1.1": 2, "1.10": 1}


@pytest.mark.parametrize(
    ("stored", "written", "option", "choice"),
    [(datetime.date(2026, 3, 4), "4/3/2026", "dates", "dmy"), (1234, "1,234", "decimal", ".")],
)
def test_key_with_two_readings_stops_for_the_option(stored, written, option, choice):
    as_csv([written])
    as_parquet([stored])
    with pytest.raises(InputError, match=f"--{option}"):
        counts()
    assert counts(**{option: choice}) == {str(stored): 2}


def test_our_own_csv_reads_back_with_the_same_keys(fast_paths):
    keys = ["a"] * 100 + ["=1+1", "+44 20 7946", "@a b", "-ing", "=A1&'x'", "'tis", "＝1", "-a,b"]
    as_json(keys)
    sqltopn.export("in", "_all.csv")
    write("in/b.csv", Path("_all.csv").read_bytes())
    assert counts() == counts_in_splits() == Counter(keys * 2)


@pytest.mark.usefixtures("settled")
def test_defused_numbers_and_names_are_read_from_the_cache_too():
    write("t.csv", "k,'+/- n\n'=a,5\n'=a,'-70\nk,'+/- n\n'-',2\n")
    question = {"by": "k", "sum": "+/- n"}
    assert sqltopn.top("t.csv", **question).rows == [(1, "'-'", 2), (2, "=a", -65)]
    assert [reused("t.csv", **question) for _ in range(2)] == [0, 1]


def test_exact_formats_keep_the_quote():
    write("in/b.tsv", "k\tn\n'=a\t1\n")
    as_json(["'=a"])
    assert counts() == {"'=a": 2}


@pytest.mark.parametrize("order", [1, -1])
def test_json_may_first_store_a_number_late(order, fast_paths):
    as_csv(["7.50"])
    as_json((["x"] * 60 + [7.5])[::order])
    assert counts() == counts_in_splits() == {"x": 60, "7.5": 2}
