"""Questions that are legal SQL, but would not mean what their askers think."""

import shlex
from collections import Counter

import pytest
from helpers import FIXTURES, write

import sqltopn
from sqltopn import JobOptions, ReadOptions, UsageError
from sqltopn.ranking.shortcuts import Shortcuts

MODES = [sqltopn.top, sqltopn.map_reduce]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("extra", ["net profit", '"net profit" * 2'])
def test_commonest_of_different_numbers_is_refused_with_advice_that_works(mode, extra):
    path = write("t.csv", "k,net profit\nWest,$0\nWest,$0\nWest,$500\nWest,NA\nEast,$30\n")
    with pytest.raises(UsageError, match="West has several") as refusal:
        mode(path, by="k", with_=extra)
    words = shlex.split(str(refusal.value).splitlines()[1].rstrip("."))
    advised = [words[2].rstrip(","), words[-1]]
    assert mode(path, by="k", with_=advised).rows[0][3:] in [(500, "0"), (1000, "0")]


@pytest.mark.parametrize(
    "cells", ["7 7.0 7", "007 007 8", "A7 7 7", "10.0.0.1 10.0.0.2 10.0.0.1", "7 NA 7"]
)
def test_commonest_is_shown_of_codes_and_of_one_number(cells):
    rows = "".join(f"a,{cell}\n" for cell in cells.split())
    found = sqltopn.top(write("t.csv", f"k,v\n{rows}z,1\nz,2\n"), by="k", with_="v", n=1)
    assert found.rows == [(1, "a", 3, Counter(cells.split()).most_common()[0][0])]


@pytest.mark.parametrize(
    ("where", "keys"),
    [
        ("ts = '2026-01-31'", "bc"),
        ("ts <> '2026-01-31'", "ad"),
        ("'2026-01-31' >= ts", "abc"),
        ("ts not between '2026-01-31 05:00' and '2026-01-31'", "abd"),
        ("ts in ('2026-01-30', '2026-01-31 00:00')", "ab"),
        ("ts <= due", "abc"),
        ("ts + interval 1 hour > date '2026-01-31'", "cd"),
        ("ts <= '2026-01-31 00:00'", "ab"),
    ],
)
def test_bare_date_is_its_whole_day(where, keys):
    times = {"a": "01-30 09:00", "b": "01-31 00:00", "c": "01-31 23:59", "d": "02-01 00:00"}
    rows = "".join(f"{key},2026-{time}-05:00,2026-01-31\n" for key, time in times.items())
    found = sqltopn.top(write("t.csv", f"k,ts,due\n{rows}"), by="k", where=where)
    assert "".join(row[1] for row in found.rows) == keys


STATES = "k,state,n\n" + "a,sold,1\nb,,1\nb,,\nc,back,\nd,sold,\n" * 9
LACKING = ["left out 9 rows in which n", "left out 18 rows in which state"]


def lacking(notices):
    return [notice.partition(" is missing")[0] for notice in notices if "missing" in notice]


@pytest.mark.parametrize(
    "shortcuts",
    [Shortcuts(), Shortcuts(["key_1"]), Shortcuts(hot=[1]), Shortcuts(keeps_records=True)],
)
def test_rows_that_a_condition_cannot_judge_are_counted_by_column(shortcuts, force_shortcuts):
    force_shortcuts(lambda *_: shortcuts)
    found = sqltopn.top(write("t.csv", STATES), by="k", where="state != 'back' and n > 0")
    assert (found.rows, lacking(found.notices)) == ([(1, "a", 9)], LACKING)


def test_job_counts_those_rows_too(runner):
    job = JobOptions(splits=3, scheduler=runner.scheduler)
    found = sqltopn.compare(
        write("t.csv", STATES), by="k", where=["state != 'back'", "n > 0"], job=job
    )
    assert found.matches and lacking(found.notices) == LACKING


def test_condition_that_decides_on_missing_values_gets_no_notice():
    found = sqltopn.top(write("t.csv", STATES), by="k", where="state is null or state = 'sold'")
    assert not lacking(found.notices)


def test_pattern_on_dates_that_are_shown_otherwise_is_refused():
    log = FIXTURES / "logs" / "access.log"
    with pytest.raises(UsageError, match="write time::text"):
        sqltopn.top(log, by="method", where="time like '2026-03-01 10:01%'")
    minute = sqltopn.top(log, by="time:minute", where="time::text like '2026-03-01 10:01%'").rows
    as_text = ReadOptions(types={"time": "text"})
    written = sqltopn.top(log, by="(1)", where="time like '01/Mar/2026:10:01%'", reading=as_text)
    assert [row[2] for row in minute] == [written.rows[0][2]]
    with pytest.raises(UsageError, match="write time::text"):
        sqltopn.top(log, by="method", where="left(time, 7) = '2026-03'")
    iso = write("t.csv", "day,k\n2026-03-01,a\n2026-04-01,b\n")
    assert sqltopn.top(iso, by="k", where="day like '2026-03%'").rows == [(1, "a", 1)]


def test_filtered_sum_of_missing_values_is_missing_in_every_strategy():
    path = write("t.csv", "k,kind,v\na,x,\na,y,9\nb,y,9\nc,x,5\n")
    asked = {"by": "k", "measure": "sum(v) filter (where kind = 'x')"}
    job = JobOptions(splits=2, keep=100)
    found = sqltopn.compare(path, strategies="all", job=job, **asked)
    assert found.exact == [(1, "c", 5), (2, "b", 0), (3, "a", None)]
    assert [verdict.strategy for verdict in found.verdicts if not verdict.matches] == []


def test_words_of_a_list_are_those_of_its_items():
    path = write("t.jsonl", '{"t": ["one\\ntwo", "three"]}\n{"t": "[four five"}\n')
    pairs = sqltopn.top(path, by="t:words", reading=ReadOptions(ngram=2))
    assert [row[1] for row in pairs.rows] == ["four five", "one two"]


@pytest.mark.parametrize("zone", ["%z %Z", "%Z (%z)"])
def test_offset_beside_the_name_of_a_zone_counts_once(zone):
    cell = "2026-03-05 23:00 " + zone.replace("%z", "-0500").replace("%Z", "EST")
    reading = ReadOptions(types={"t": f"date:%Y-%m-%d %H:%M {zone}"})
    found = sqltopn.top(write("t.csv", f"k,t\na,{cell}\n"), by="t:hour", max="t", reading=reading)
    assert (found.rows[0][1], found.rows[0][2].hour) == ("2026-03-05 23", 4)


@pytest.mark.parametrize("mode", MODES)
def test_lookup_must_match_and_says_if_a_sum_repeats_its_rows(mode):
    lines = write("lines.csv", "id,item,qty\n1,mug,7\n1,pen,8\n2,mug,9\n5,a,7\n5,a,7\n5,a,7\n")
    write("orders.csv", "id,freight\n1,10\n2,25\n")

    def repeats(**asked):
        notices = mode(lines, by="item", lookup="orders.csv", **asked).notices
        return [notice.partition(", as ")[2] for notice in notices if "each match" in notice]

    assert repeats(sum="freight") == repeats(with_="sum(2 * freight)") == ["2 times for id 1"]
    assert repeats(sum="freight * qty") == repeats(sum="freight", where="item <> 'pen'") == []
    with pytest.raises(sqltopn.InputError, match="its id matches no row's qty, such as 9"):
        mode(lines, by="item", lookup="orders.csv on qty=id")


@pytest.mark.parametrize(
    ("path", "reading", "said"),
    [
        ("t.xlsx[Rows]", {"sheet": "all"}, "not both"),
        ("t.xlsx", {"delimiter": ";"}, "--delimiter is for delimited text"),
        ("t.parquet", {"header": False}, "--no-header is for"),
        ("t.jsonl", {"sheet": "Rows"}, "--sheet is for a workbook"),
    ],
)
def test_reading_option_that_could_have_no_effect_is_refused(path, reading, said):
    sqltopn.export(write("t.csv", "k,n\na,1\n"), path.removesuffix("[Rows]"))
    with pytest.raises(UsageError, match=said):
        sqltopn.top(path, by="k", reading=ReadOptions(**reading))
    with pytest.raises(UsageError, match=said):
        sqltopn.sql(f"from '{path}'", reading=ReadOptions(**reading))


def test_reducers_are_used_or_refused():
    path, job = write("t.csv", STATES), JobOptions(reducers=2, splits=2)
    assert sqltopn.map_reduce(path, by="k", job=job).counters.rounds == 1
    with pytest.raises(UsageError, match="--reducers is for"):
        sqltopn.map_reduce(path, by="k", job=job, strategy="tput")
