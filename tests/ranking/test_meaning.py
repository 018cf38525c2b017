"""The filter comes first, there is one clock, missing is missing, and lists have items."""

import json
import os
from collections import Counter
from datetime import UTC, datetime

import duckdb
import pandas as pd
import pytest
from helpers import cli, ranked, summed, write

import sqltopn
from sqltopn import JobOptions, QueryError, Question, UsageError
from sqltopn.ranking.shortcuts import Shortcuts


def parquet(name, query):
    duckdb.execute(f"COPY ({query}) TO '{name}'")
    return name


def kept(paths, where, **reading):
    """The keys, in the column k, of the rows that the condition keeps."""
    found = ranked("table", paths, Question(by="k", where=where), **reading)
    return "".join(sorted(key for key, _ in found))


NOTES = "k,unit,n\n" + "a,kg,3 kg\nb,kg,4 kg\nb,note,see below\na,kg,2 kg\n" * 20
WEIGHT = "cast(split_part(n, ' ', 1) as int)"
GUARDED = summed(WEIGHT, by="k", where="unit = 'kg'")


@pytest.mark.parametrize(
    ("shortcuts", "step"),
    [
        (Shortcuts(after_grouping=["key_1", "filter", "value"]), "group first"),
        (Shortcuts(after_grouping=["key_1", "value"]), "group first"),
        (Shortcuts(after_grouping=["key_1", "filter"]), "group first"),
        (Shortcuts(after_grouping=["key_1"]), "group first"),
        (Shortcuts(keeps_records=True), "prune"),
        (Shortcuts(hot=()), "prune"),
    ],
)
def test_filter_guards_a_measure_under_every_shortcut(shortcuts, step, force_shortcuts, steps):
    force_shortcuts(lambda *_: shortcuts)
    assert ranked("table", write("t", NOTES), GUARDED) == [("a", 100), ("b", 80)]
    assert step in steps()


def test_filter_guards_keys_and_measures_in_every_strategy(fast_paths):
    question = summed(WEIGHT, by=f"{WEIGHT} > 2", with_=f"max({WEIGHT})", where="unit = 'kg'")
    job = JobOptions(split_size=300)
    comparison = sqltopn.compare("table", write("t", NOTES), question, job=job)
    assert comparison.exact == [(1, "true", 140, 4), (2, "false", 40, 2)]
    assert [verdict.matches for verdict in comparison.verdicts] == [True] * 4


@pytest.mark.parametrize(
    "where", [f"unit = 'kg' and {WEIGHT} > 3", ["unit = 'kg'", f"{WEIGHT} > 3"]]
)
def test_condition_guards_those_after_it(where):
    assert kept(write("t", NOTES), where) == "b"


@pytest.mark.parametrize(
    ("question", "named"),
    [
        (summed(WEIGHT, by="k"), f"--sum {WEIGHT}"),
        (Question(by=WEIGHT, where="k = 'b'"), f"--by {WEIGHT}"),
        (Question(by="k", with_=f"max({WEIGHT})"), f"--with {WEIGHT}"),
        (Question(by="k", where=f"{WEIGHT} > 1"), f"--where {WEIGHT} > 1"),
    ],
)
def test_failing_expression_names_its_file_and_line(question, named):
    write("in/1.csv", "k,n\na,1\n")
    write("in/2.csv", 'k,n\n"a\nb",1\n\nb,x1\nb,y1\n')
    with pytest.raises(QueryError) as failure:
        ranked("table", "in", question)
    assert str(failure.value).splitlines()[:2] == [
        f"in/2.csv:5: {named} fails: Could not convert string 'x1' to INT32",
        "  b,x1",
    ]


def test_failing_expression_is_placed_in_a_job_and_under_a_cache(runner, fast_paths):
    write("t", "k,n\n" + "a,1 kg\n" * 200 + "b,none\n")
    job = JobOptions(split_size=500, scheduler=runner.scheduler)
    with pytest.raises(QueryError, match=r"^t:202: --sum"):
        sqltopn.map_reduce("table", "t", summed(WEIGHT, by="k"), job=job, cache="kept")


def test_failure_that_cannot_be_repeated_shows_no_internal_name():
    with pytest.raises(QueryError, match=r"^an expression fails: Could not .* 'see' to INT32$"):
        ranked("table", write("t", NOTES), summed(WEIGHT, by="k", where="random() < 2"))


def test_failing_expression_is_not_told_to_drop_its_rows():
    with pytest.raises(QueryError, match="t:4: ") as stop:
        ranked("table", write("t", NOTES), summed(WEIGHT, by="k"))
    assert "try" not in str(stop.value)


TIMES = (
    "k,ts,other\n"
    "a,2024-03-24T23:30:00-05:00,2024-03-25T01:00:00Z\n"
    "b,2024-03-25T00:30:00+09:00,2024-03-24T20:00:00Z\n"
)


@pytest.mark.parametrize(
    ("where", "keys"),
    [
        ("ts >= '2024-03-24' and ts < '2024-03-25'", "a"),
        ("ts::date = '2024-03-25'", "b"),
        ("hour(ts) = 23", "a"),
        ("ts + interval 1 hour < '2024-03-25 01:00'", "a"),
        ("ts >= '2024-03-25T00:00:00Z'", "a"),
        ("ts < '2024-03-25 01:00 GMT+9'", "b"),
        ("ts + interval 1 hour < timestamptz '2024-03-25 00:00:00+00'", "b"),
        ("ts between '2024-03-25' and '2024-03-24T16:00:00Z'", "b"),
        ("ts > other", "a"),
        ("ts - other = interval 210 minute", "a"),
        ("date_diff('minute', other, ts) = 210", "a"),
        ("hour(ts at time zone 'Europe/Paris') = 5", "a"),
        ("epoch(ts) = 1711341000", "a"),
    ],
)
def test_zoned_time_is_its_clock_time_unless_it_meets_a_moment(where, keys):
    assert kept(write("t", TIMES), where) == keys


def test_times_with_and_without_a_zone_are_filtered_as_written(fast_paths):
    write("t", "k,ts\n" + "a,2024-03-24 10:00:00\n" * 99 + "b,2024-03-24T23:30:00-05:00\n")
    assert kept("t", "ts < '2024-03-25'") == "ab"


def test_frame_is_filtered_by_the_clock_of_its_own_zone():
    times = pd.to_datetime(["2026-01-31 18:45"], utc=True).tz_convert("Asia/Kolkata")
    frame = pd.DataFrame({"ts": times})
    question = Question(by="ts:day", where="ts >= '2026-02-01'")
    assert ranked("table", frame, question) == [("2026-02-01", 1)]


def test_machines_zone_plays_no_part_in_a_question():
    parquet("t.parquet", "SELECT TIMESTAMPTZ '2024-03-24 17:15:00+00' ts, 1711300500 n")
    question = ["--by", "ts:day", "--by", "to_timestamp(n):hour", "--max", "ts", "-f", "csv"]
    tokyo = os.environ | {"TZ": "Asia/Tokyo"}
    done = cli("top", "t.parquet", *question, "--where", "ts < '2024-03-25'", env=tokyo)
    assert done.stdout.splitlines()[1] == "1,2024-03-24,2024-03-24 17,2024-03-24 17:15:00+00"


def test_shell_has_its_own_zone_again_after_a_question():
    write("t", TIMES)
    lines = "SET TimeZone = 'Asia/Tokyo';\n.top t --by k\nSELECT current_setting('TimeZone');\n"
    assert "Asia/Tokyo" in cli("shell", "--table", "t=t", stdin=lines).stdout


def test_export_to_parquet_says_that_it_stores_utc():
    assert "stores ts, other in UTC" in cli("export", write("t", TIMES), "-o", "t.parquet").stderr
    latest = datetime(2024, 3, 25, 4, 30, tzinfo=UTC)
    question = Question(1, by="ts:day", measure="max", of="ts")
    assert ranked("table", "t.parquet", question) == [("2024-03-25", latest)]


FLOATS = "FROM (VALUES ('a', 4::DOUBLE), ('b', 'nan'), ('c', 0), ('d', -1)) t(k, x)"


@pytest.mark.parametrize(
    ("where", "keys"),
    [
        ("x > 1", "a"),
        ("x <> 4", "cd"),
        ("x is null", "b"),
        ("isnan(x)", "b"),
        ("1 / x > 0", "a"),
        ("1 // x is null", "bc"),
        ("5 % x is null", "bc"),
        ("sqrt(x) > 1", "a"),
        ("ln(x) is null", "bcd"),
        ("cast(if(k = 'a', '2', 'nan') as double) > 1", "a"),
        ("list_transform([x], lambda each: 1 / each)[1] > 0", "a"),
    ],
)
def test_nan_and_division_by_zero_are_missing_in_a_filter(where, keys):
    assert kept(parquet("t.parquet", FLOATS), where) == keys


def test_nan_and_division_by_zero_are_missing_in_keys_and_measures():
    parquet("t.parquet", FLOATS)
    assert (None, 1) in ranked("table", "t.parquet", Question(by="x"))
    assert ranked("table", "t.parquet", Question(1, by="8 / x")) == [(None, 2)]
    assert ranked("table", "t.parquet", Question(by="k > ''", measure="distinct", of="x")) == [
        ("true", 3)
    ]
    write("t", "k,a,b\nx,10,2\nx,5,0\n")
    assert ranked("table", "t", summed("a // b + a % b", by="k")) == [("x", 5)]


STOCK = [("a", "9", "10"), ("b", "100", "20"), ("c", "05", "08"), ("d", "07", "7")]


@pytest.mark.parametrize(
    ("where", "keys"), [("qty < low", "ac"), ("qty = low", "d"), ("least(qty, low) = 20", "b")]
)
def test_two_columns_of_numerals_compare_as_numbers(where, keys):
    write("t.csv", "k,qty,low\n" + "".join(",".join(row) + "\n" for row in STOCK))
    parquet("t.parquet", f"FROM (VALUES {str(STOCK)[1:-1]}) t(k, qty, low)")
    assert kept("t.csv", where) == kept("t.parquet", where) == keys


def test_one_code_far_past_the_sample_keeps_numerals_text(fast_paths):
    write("t", "k,x,y\n" + "a,07,7\nb,01,01\n" * 99 + "c,A1,A1\n")
    assert kept("t", "x = y") == "bc"


def test_columns_that_are_said_to_be_text_compare_as_text():
    write("t", "k,x,y\na,07,7\nb,01,01\n")
    assert kept("t", "x = y", types={"x": "text", "y": "text"}) == "b"


@pytest.mark.parametrize(
    ("where", "shown"),
    [
        ("d = '3/18/2026'", "'2026-01-31'"),
        ("d in ('Mar 18, 2026')", "'2026-01-31'"),
        ("d = '2026-03'", "'2026-01-31'"),
        ("d > date '05/03/26'", "'2026-01-31'"),
        ("d > '3/18/2026'", "'2026-01-31'"),
        ("d = 2026-03-18", "'2026-01-31'"),
        ("d >= 3/18/2026", "'2026-01-31'"),
        ("d >= 20260318", "'2026-01-31'"),
        ("d >= 18.03.2026", "'2026-01-31'"),
    ],
)
def test_date_that_is_not_year_first_or_not_quoted_is_refused(where, shown):
    write("t.csv", "k,d\na,03/18/2026\nb,03/01/2026\n")
    parquet("t.parquet", "SELECT 'a' k, DATE '2026-03-18' d")
    for path in ("t.csv", "t.parquet"):
        with pytest.raises(UsageError, match=f"year first, as in {shown}"):
            kept(path, where)
        assert kept(path, "d = '2026-03-18'") == "a"


TAGS = [["late, again", "É"], ["[x]", 'say "hi"', "it's", "null", None], [], ["late, again"], None]


@pytest.mark.parametrize("ignore_case", [False, True])
@pytest.mark.parametrize("key", ["tags", "list_reverse(tags)", "json"])
def test_split_gives_the_whole_items_of_a_list(key, ignore_case):
    write("t.jsonl", "".join(json.dumps({"id": 1, "tags": tags}) + "\n" for tags in TAGS))
    path = "t.jsonl" if key == "json" else parquet("t.parquet", "FROM 't.jsonl'")
    question = Question(by=key.replace("json", "tags"), split=",", ignore_case=ignore_case)
    items = (item.lower() if ignore_case else item for tags in TAGS for item in tags or () if item)
    assert dict(ranked("table", path, question)) == Counter(items)


def test_split_finds_lists_that_come_after_the_start_of_a_file(fast_paths):
    write("t.jsonl", '{"tags": "a,[b]"}\n' * 50 + '{"tags": ["a", "c,d"]}\n{"tags": "[b]"}\n')
    question, expected = Question(by="tags", split=","), [("[b]", 51), ("a", 51), ("c,d", 1)]
    assert ranked("table", "t.jsonl", question) == expected
    job = JobOptions(split_size=400)
    found = sqltopn.map_reduce("table", "t.jsonl", question, job=job, strategy="plain")
    assert [row[1:] for row in found.rows] == expected
