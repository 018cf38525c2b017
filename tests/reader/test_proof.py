"""A sample may decide how fast an answer comes, and never what it is or whether the run stops."""

import csv
import json
import random
import re
import shutil
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from helpers import write

import sqltopn
from sqltopn import JobOptions, ReadOptions

# A column's usual cells, and those that it has a few of. Some are most of it, in a few files.
COLUMNS = {
    "whole": (["3", "12", "250"], ["2.5", "007", "C5", "TBD", "NA", "", "$4", "1e3", "12%"]),
    "money": (["$1.50", "$20.25"], ["£3.00", "($2.00)", "$0.125", "-", "free"]),
    "marks": (["1.125", "2.250"], ["1,5", "1,5", "0.5"]),
    "words": (["pending", "open"], ["3/18/2026", "3/18/2026", "7", "NA"]),
    "codes": (["C5", "17", "23"], ["$4", "2026-03-18"]),
    "dates": (["3/5/2026", "3/18/2026"], ["25/3/2026", "2026-03-18 10:00", "soon", "2/30/2026"]),
    "short": (["18.03.2026"], ["1.2.10", "18.03.26"]),
    "compact": (["20260105", "20260318"], ["20260231", "7"]),
}
QUESTIONS = [{"sum": "v"}, {"max": "v", "with_": "count"}, {"by": "v:month"}]
# These start from the column's own type, which Parquet states and the others leave to the values.
BY_OWN_TYPE = [
    {"avg": "v * 2"},
    {"where": "v > 5"},
    {"where": "v = 7"},
    {"where": "v < w"},
    {"where": "v = '2026-03-18'"},
    {"where": "v >= '2026-03-06'"},
    {"by": "v:month", "where": "v >= 20260101"},
    {"by": "typeof(v)"},
    "select max(v), count(v) from t",
]
CAUSES = "is not (?:a|written)|--decimal|--dates|mixes units|--type|needs numbers|Conversion"


def random_rows(chance):
    """Usual cells, with a few odd ones or a block of them that outnumbers the rest."""
    usual, odd = COLUMNS[name := chance.choice(list(COLUMNS))]
    rare = chance.sample(odd, chance.randint(1, 2))
    cells = chance.choices(usual, k=60) + chance.choices(rare, k=chance.choice([1, 2, 3, 70]))
    return name, [{"k": chance.choice("abc"), "v": cell, "w": "15"} for cell in cells]


def as_csv(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def as_json_lines(path, rows):
    write(path, "".join(json.dumps(row) + "\n" for row in rows))


def as_json_array(path, rows):
    write(path, json.dumps(rows, indent=1))


def as_parquet(path, rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)


def save(rows, writer, files=1):
    shutil.rmtree("in", ignore_errors=True)
    Path("in").mkdir()
    size = -(-len(rows) // files)
    for start in range(0, len(rows), size):
        writer(f"in/{start:04}", rows[start : start + size])


def outcome(question, reading, job=None):
    """The rows with their types and the counts of the account, or the cause of the refusal."""
    try:
        if isinstance(question, str):
            result = sqltopn.sql(question, tables={"t": "in"}, reading=reading)
        elif job:
            result = sqltopn.map_reduce("in", **{"by": "k"} | question, reading=reading, job=job)
        else:
            result = sqltopn.top("in", **{"by": "k"} | question, reading=reading)
    except sqltopn.SqltopnError as error:
        cause = re.search(CAUSES, str(error))
        return error.exit_status, cause[0][:6] if cause else str(error)
    missing = [notice for notice in result.notices if notice.startswith("read ")]
    return repr(result.rows), result.bad_values, missing


@pytest.mark.seeds(1)
def test_same_rows_give_the_same_outcome_in_any_order_file_and_format(chance, fast_paths):
    for _ in range(14):
        name, rows = random_rows(chance)
        question = chance.choice(QUESTIONS * 2 + BY_OWN_TYPE)
        reading = ReadOptions(skip_bad=chance.random() < 0.4, header=True)
        writers = [as_csv, as_json_lines, as_json_array, as_parquet]
        if question in BY_OWN_TYPE:
            writers = [as_parquet] if chance.random() < 0.15 else writers[:-1]
        save(rows, writers[0])
        with fast_paths.turned_off():
            expected = outcome(question, reading)
        for order in (rows, rows[::-1], chance.sample(rows, len(rows))):
            # Each file has a decimal mark of its own, so such cells must stay together.
            files = 1 if name == "marks" else chance.choice([1, 1, 3])
            save(order, writer := chance.choice(writers), files)
            job = chance.choice([None, None, JobOptions(split_size=700)])
            found = outcome(question, reading, job)
            assert found == expected, (name, question, writer.__name__, files, job, order)
    assert fast_paths.ran >= {"guess", "census", "survey beside the scan", "cut", "group first"}


@pytest.mark.parametrize("writer", [as_json_lines, as_json_array])
@pytest.mark.parametrize("early", [None, "x"])
@pytest.mark.parametrize(
    ("late", "question"),
    [
        (["red", "blue"], {"sum": "len(v)"}),
        (["red", "blue"], {"by": "v", "split": ","}),
        (7.0, {"by": "v"}),
        ("7.0", {"by": "v"}),
        (1.422, {"sum": "v"}),
    ],
)
def test_what_a_json_field_holds_may_first_show_late(writer, early, late, question, fast_paths):
    rows = [{"k": "a", "v": early}] * 40 + [{"k": "b", "v": late}, {"k": "c", "v": 7}]
    outcomes = []
    for order in (rows, rows[::-1]):
        save(order, writer)
        outcomes.append(outcome(question, ReadOptions(skip_bad=True)))
    assert outcomes[0] == outcomes[1]
    assert isinstance(outcomes[0][0], str)


def test_few_decimal_commas_do_not_turn_points_into_thousands_in_any_order(fast_paths):
    rows = [{"k": "a", "v": "1,5"}] * 60 + [{"k": "a", "v": "1.125"}] * 61
    for seed in range(6):
        random.Random(seed).shuffle(rows)
        save(rows, as_csv)
        assert outcome({"sum": "v"}, ReadOptions()) == (1, "--deci")


def test_other_columns_settle_a_decimal_mark_from_any_row(fast_paths):
    rows = [{"k": "a", "v": "1.125", "w": "2"}] * 5000 + [{"k": "a", "v": "1.125", "w": "2.5"}]
    for order in (rows, rows[::-1]):
        save(order, as_csv)
        assert sqltopn.top("in", by="k", sum="v").rows == [(1, "a", 5001 * 1.125)]
