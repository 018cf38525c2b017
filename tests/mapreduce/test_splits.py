"""--splits N makes the same splits of the same rows, however they are stored."""

import gzip
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import oracle
import pytest
import question_oracle
from helpers import ORDERS, cli, write

import sqltopn
from sqltopn import JobOptions, ReadOptions, UsageError

KEYS = [f"k{number // 7 + number * number % 5}" for number in range(100)]


def text_of(keys):
    return "k,v\n" + "".join(f"{key},1\n" for key in keys)


def exported(name):
    sqltopn.export(write("source.csv", text_of(KEYS)), name)
    return name


STORED = {
    "one file": lambda: write("in.csv", text_of(KEYS)),
    "many files": lambda: [
        write(f"{at:03}", text_of(KEYS[at : at + 9])) for at in range(0, 100, 9)
    ],
    "gzip": lambda: write("in.gz", gzip.compress(text_of(KEYS).encode())),
    "array": lambda: write("in.json", json.dumps([{"k": key} for key in KEYS])),
    "parquet": lambda: exported("in.parquet"),
    "workbook": lambda: exported("in.xlsx"),
}


def assert_four_equal_splits(paths, job, **options):
    job = replace(job, splits=4, keep=2)
    result = sqltopn.map_reduce(paths, by="k", n="all", strategy="local-top", job=job, **options)
    sent = Counter()
    for split in range(4):
        counts = Counter(KEYS[split::4])
        sent.update(dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:2]))
    assert (dict(row[1:] for row in result.rows), result.counters.splits) == (sent, 4)
    return result


@pytest.mark.parametrize("stored", STORED)
def test_rows_are_dealt_out_in_turn(stored):
    assert_four_equal_splits(STORED[stored](), JobOptions())


def test_turns_go_on_from_one_task_to_the_next(monkeypatch):
    monkeypatch.setattr("sqltopn.mapreduce.mapping._ROWS_TO_DEAL_AT_ONCE", 10)
    assert_four_equal_splits(STORED["many files"](), JobOptions())


@pytest.mark.parametrize(
    ("job", "said"),
    [
        (JobOptions(splits=4), "4 splits of rows dealt in turn"),
        (JobOptions(split_size=300), "2 splits of consecutive rows, cut from 1 file by size"),
    ],
)
def test_comparison_says_how_the_splits_were_made(job, said):
    comparison = sqltopn.compare(STORED["one file"](), by="k", strategies="combine", job=job)
    assert comparison.splits.startswith(said)


def test_cached_rows_are_dealt_out_alike(runner, monkeypatch):
    monkeypatch.setattr("sqltopn.cache.folder.SECONDS_TO_SETTLE", 0)
    paths = STORED["many files"]()
    runs = [assert_four_equal_splits(paths, runner, cache="cache") for _ in range(2)]
    assert [result.files_reused for result in runs] == [0, 12]


@pytest.mark.seeds(3)
def test_exact_strategies_answer_random_questions(chance):
    rows = question_oracle.write_sales(chance, "in")
    question, job = question_oracle.random_question(chance), JobOptions(splits=chance.randint(1, 5))
    comparison = sqltopn.compare("in", question, strategies=["plain", "combine"], job=job)
    for verdict in comparison.verdicts:
        assert oracle.exactly(verdict.rows) == question_oracle.answer(rows, question), question


def test_no_split_is_left_without_rows_and_bad_rows_are_counted():
    job, reading = JobOptions(splits=50), ReadOptions(skip_bad=True)
    result = sqltopn.map_reduce("orders", write("o", ORDERS + "bad\n"), job=job, reading=reading)
    assert (result.counters.splits, result.rows_read, result.bad_rows) == (6, 6, 1)
    assert sqltopn.map_reduce("orders", write("e", ""), job=job).rows == []


def test_original_job_says_if_hadoop_cuts_otherwise():
    job, packed = JobOptions(splits=3), write("o.gz", gzip.compress(ORDERS.encode()))
    cut = sqltopn.map_reduce("orders", write("o", ORDERS), strategy="article", job=job)
    whole = sqltopn.map_reduce("orders", packed, strategy="article", job=job)
    assert (cut.counters.splits, "so it has 1 split" in whole.notices[-1]) == (3, True)


@pytest.mark.parametrize(
    "options", [{"splits": 0}, {"splits": 10**6}, {"splits": 2, "split_size": 9}]
)
def test_impossible_splits_are_refused(options):
    with pytest.raises(UsageError, match="--splits"):
        JobOptions(**options)


def test_shell_cuts_a_table_of_its_own():
    script = "create table t as select range % 3 as k from range(9);\n"
    script += ".compare t --by k --splits 3 --strategy refine -f json\n"
    printed = cli("shell", stdin=script).stdout
    assert (
        json.loads(printed[printed.index("{") :])["strategies"]["refine"]["counters"]["splits"] == 3
    )


def test_check_needs_rows_that_count_in_several_splits():
    paths = write("a.csv", "k,m\nx,old\ny,old\n"), write("b.csv", "k,m\nx,new\ny,new\n")
    done = cli("compare", *paths, "--by", "k", "--where", "m = 'new'", "--check", status=2)
    assert "one split" in done.stderr
    packed = write("orders.gz", gzip.compress(ORDERS.encode()))
    done = cli("compare", "orders", packed, "--splits", "3", "--check", status=2)
    assert "article has only one split" in done.stderr


@pytest.mark.parametrize("suffix", ["md", "parquet", "txt", "html"])
def test_inexact_result_says_so_inside_its_file(suffix):
    result = sqltopn.map_reduce("orders", write("o", ORDERS), strategy="count-min")
    result.write(path := Path(f"top.{suffix}"))
    assert b"Not exact: computed by count-min." in path.read_bytes()
