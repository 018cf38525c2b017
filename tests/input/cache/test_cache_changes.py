"""Whatever changes between two runs, the one with a cache shows what one without it does."""

import gzip
import inspect
import io
import json
import os
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import duckdb
import openpyxl
import oracle
import pytest
import question_oracle
from caching import opened, outcome, reused, rewrite_in_disguise, settled  # noqa: F401
from helpers import write

import sqltopn
from sqltopn import JobOptions, Limits, Question, ReadOptions
from sqltopn.input import dataset, evidence, opening
from sqltopn.mapreduce import stages
from sqltopn.mapreduce.cache import merging
from sqltopn.mapreduce.cache.outlines import Outline, StandIn
from sqltopn.ranking import bind

pytestmark = pytest.mark.usefixtures("settled")

QUESTIONS = [
    Question(by="item"),
    Question(by="item", measure="sum", of="price", with_="file"),
    Question(by="item", measure="sum", of="qty*price", where="note is not null"),
    Question(by="item", per="day:month", measure="avg", of="price"),
    Question(by="qty", measure="max", of="day", with_="distinct(item)"),
    Question(by="file", measure="min", of="price", where="qty = 2 or item = 'a'"),
]
HEADER = "item,qty,price,day,note\n"


def sales(chance):
    """Mostly an ordinary file. The others change a type, or have something to account for."""

    def rarely(*unusual, usual):
        return chance.choice(unusual) if chance.random() < 0.15 else usual

    prices = rarely(["0.0625", "1.5"], ["3", "4"], ["$2.50"], ["1.125", "2"], usual=["1.25", "3.5"])
    days = rarely(["03/04/2026"], ["04/25/2026"], usual=["25/03/2026", "03/04/2026"])
    counts = rarely(["1.0", "2.0"], ["1", "many"], ["2", "NA"], ["9" * 20], usual=["1", "2", "30"])
    cells = ["a", "b", "c ", "é"], counts, prices, days, ["", "gift", "left at the door"]
    rows = [list(map(chance.choice, cells)) for _ in range(chance.choice([1, 8, 70]))]
    lines = [",".join(row) + "\n" for row in rows]
    lines.insert(1, rarely("torn line\n", HEADER, ",,,,\n", usual=""))
    text = HEADER + "".join(lines)
    named = [dict(zip(HEADER.strip().split(","), row, strict=True)) for row in rows]
    return rarely(
        gzip.compress(text.encode()),
        zipped({"one.csv": text, "two.csv": text, "_hidden.csv": text}),
        text.replace(",", ";").replace(".", ",").encode(),
        f"Sales of the day\n\n{text}".encode(),
        "".join(json.dumps(row) + "\n" for row in named).encode(),
        b"",
        usual=text.encode(),
    )


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def change_a_file(chance, fresh_name):
    path = chance.choice(paths := sorted(Path("in").iterdir()))
    change = chance.choice(["add", "add", "rewrite", "disguise", "rename", "remove"])
    if change == "rewrite":
        write(path, sales(chance))
    elif change == "disguise" and (content := path.read_bytes()).startswith(b"item"):
        rewrite_in_disguise(path, content.replace(b"\na", b"\nb").replace(b"25", b"15"))
    elif change == "rename":
        path.rename(fresh_name)
    elif change == "remove" and len(paths) > 2:
        path.unlink()
    else:
        write(fresh_name, sales(chance))


@pytest.mark.seeds(3)
def test_every_cached_run_equals_an_uncached_one(chance):
    for name in "klm":
        write(f"in/{name}", HEADER + "a,1,1.25,25/03/2026,gift\nb,2,3.5,26/03/2026,\n")
    question, reuses = chance.choice(QUESTIONS), []
    rejecting = ReadOptions(rejects=Path("rejects.csv"))
    reading = chance.choice([rejecting, rejecting, ReadOptions(skip_bad=True), ReadOptions()])
    run, job = sqltopn.top, {}
    if chance.random() < 0.3:
        run, job = sqltopn.map_reduce, {"job": JobOptions(split_size=chance.choice([900, 10**6]))}
    for step in range(7):
        asked = replace(question, n=chance.choice([1, 3, "all"]), ties=chance.random() < 0.5)
        cached, count = outcome(run, "in", asked, reading=reading, cache="cache", **job)
        assert cached == outcome(run, "in", asked, reading=reading, **job)[0], (step, asked)
        reuses.append(count)
        if not step:  # The first change is an ordinary file, so that one run has to reuse.
            write("in/n", HEADER + "c,5,9.75,27/03/2026,late\n")
            continue
        change_a_file(chance, f"in/{chance.choice('az')}{step}")
        if chance.random() < 0.15:
            question = chance.choice(QUESTIONS)
    assert reuses[:2] == [0, 3]


@pytest.mark.parametrize("question", QUESTIONS[1:4])
@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("strategy", [None, "plain"])
def test_files_that_share_a_task_keep_their_own_results_and_accounts(
    question, late, strategy, monkeypatch
):
    def map_splits(engine, splits, plan, advice, *more, real=stages.map_splits):
        sizes.append(len(splits.parts))
        return real(engine, splits, plan, advice._replace(late=tuple(plan.reads) * late), *more)

    sizes, row = [], "{},2,{},25/03/2026,gift\n".format
    oddities = [
        row("a", "NA") * 3,
        HEADER * 2,
        "torn line\n",
        row("b", "NA") + HEADER,
        row("c", "?"),
    ]
    for number, oddity in enumerate(oddities):
        write(f"in/{number}", HEADER + row(f"item {number}", 1.5) * 9 + oddity + row("a", 2.25))
    write("in/2-no-rows", HEADER)
    write("in/3-semicolons", (HEADER + row("d", 7) + row("d", "NA")).replace(",", ";"))
    monkeypatch.setattr(stages, "map_splits", map_splits)
    how = {"reading": ReadOptions(rejects=Path("rejects.csv")), "limits": Limits(threads=1)}
    if strategy:
        how |= {"run": sqltopn.map_reduce, "strategy": strategy}
    assert reused("in", question, **how) == 0
    assert set(sizes) == {7}
    for name in "0123":
        os.remove(f"in/{name}")
        assert reused("in", question, **how) == len(os.listdir("in"))


@pytest.mark.seeds(3)
def test_kept_results_answer_random_questions(chance):
    rows, earlier = (question_oracle.write_sales(chance, name) for name in ("now", "before"))
    question = question_oracle.random_question(chance, adds=chance.random() < 0.5)
    assert sqltopn.top("now", question, cache="cache").files_reused == 0
    files = len(os.listdir("now"))
    question = replace(question, n=4, bottom=not question.bottom, min_rows=2, round=None)
    for run in (sqltopn.top, sqltopn.map_reduce):
        result = run("now", question, cache="cache")
        assert oracle.exactly(result.rows) == question_oracle.answer(rows, question), question
        assert result.files_reused == files
    if question.measure in ("count", "sum"):
        question = replace(question, against="before", movers=not question.share)
        sqltopn.top("now", question, cache="cache")
        result = sqltopn.top("now", question, cache="cache")
        assert oracle.exactly(result.rows) == question_oracle.answer(rows, question, earlier)
        assert result.files_reused == files + len(os.listdir("before"))


@pytest.mark.seeds(6)
def test_bounded_merge_finds_the_leaders_or_gives_way(chance, monkeypatch):
    monkeypatch.setattr(merging, "MANY_KEYS", 0)
    monkeypatch.setattr(merging, "WORTH_LEAVING", 0)
    case = oracle.Case(chance, boundable=True)
    assert oracle.exactly(sqltopn.top(*case.arguments, cache="cache").rows) == case.answer


@pytest.mark.parametrize(("more", "leader", "is_bounded"), [(1, "big", True), (-99, "low", False)])
def test_bound_is_used_only_if_it_is_proven(more, leader, is_bounded, monkeypatch):
    outcomes, bounded = [], merging._bounded_leaders
    monkeypatch.setattr(merging, "MANY_KEYS", 0)
    monkeypatch.setattr(
        merging, "_bounded_leaders", lambda *given: outcomes.append(bounded(*given)) or outcomes[0]
    )
    others = "".join(f"w{number}\t1\n" for number in range(50))
    write("in/a", f"big\t100\nlow\t3\n{others}")
    write("in/b", f"big\t{more}\nlow\t3\n{others}")
    assert sqltopn.top("words", "in", n=1, cache="cache").rows[0][1] == leader
    assert bool(outcomes[0]) is is_bounded


@pytest.mark.parametrize("old", ["2.5", "oops"])
def test_ordinary_new_file_leaves_the_others_unopened(old, opened):  # noqa: F811
    question = {"by": "item", "per": "day:month", "sum": "qty*price", "where": "note <> 'x'"}
    question["reading"] = ReadOptions(skip_bad=True)
    rows = "a,1,1.25,25/03/2026,gift\n" * 20 + f"b,2,{old},26/03/2026,A1\n"
    for day in range(3):
        write(f"in/{day}.csv", HEADER + rows * 20)
    assert reused("in", **question) == 0
    write("in/new.csv", HEADER + "c,70000,123456.5,01/02/2026,late\n")
    opened.clear()
    result = sqltopn.top("in", cache="cache", **question)
    assert (result.files_reused, opened) == (3, {"new.csv"})
    assert result == sqltopn.top("in", **question)


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        ("1.5", "0.0625", {"sum": "cell"}),
        ("7", "2.5", {"avg": "cell"}),
        ("10", "A1", {"where": "cell < cell || '0'", "with_": "cell"}),
        ("9", "007", {"by": "least(cell, cell)"}),
        ("7.0", "7", {"by": "cell"}),
        ("2026-01-05", "2026-01-06 10:30", {"max": "cell"}),
        ("05/05/2026", "12/25/2026", {"per": "cell:month"}),
        ("25/03/2026", "25/03/26", {"per": "cell:month"}),
    ],
)
def test_file_that_changes_a_type_changes_it_for_all_while_it_is_there(old, new, question):
    question = {"by": "item"} | question
    write("in/old.csv", f"item,qty,cell\na,1,{old}\nb,2,{old}\n")
    sqltopn.top("in", cache="cache", **question)
    write("in/new.csv", f"item,qty,cell\na,1,{new}\n")
    reused("in", **question)
    assert sqltopn.top("in", cache="cache", **question).files_reused == 2
    os.remove("in/new.csv")
    reused("in", **question)


def test_new_file_can_turn_the_order_of_dates_in_the_old():
    write("in/old.csv", "item,day\na,03/04/2026\n")
    for new, month in (("25/12/2026", "2026-04"), ("12/25/2026", "2026-03")):
        write("in/new.csv", f"item,day\nb,{new}\n")
        result = sqltopn.top("in", by="day:month", cache="cache")
        assert [row[1] for row in result.rows] == [month, "2026-12"]


def test_small_files_of_words_do_not_outvote_a_large_one_of_numbers():
    question = {"by": "least(cell, cell)", "reading": ReadOptions(skip_bad=True)}
    write("in/old.csv", "qty,cell\n" + "1,word\n" * 3000)
    assert reused("in", **question) == 0
    write("in/new.csv", "qty,cell\n" + "1,5.50\n" * 30_000)
    assert sqltopn.top("in", cache="cache", **question).bad_values == 3000


def test_notice_on_dates_does_not_depend_on_the_sample():
    rows = ["a,25/03/2026\n"] * 40_000
    rows[40] = "a,25/03/26\n"
    (notice,) = sqltopn.top(write("in", "item,day\n" + "".join(rows)), by="day:year").notices
    assert "is read as day/month/year" in notice


def test_archives_workbooks_json_and_parquet_are_reused_whole(opened):  # noqa: F811
    text = "Report\n\nitem,qty\na,1\nb,2\nc,4\nTotal,7\n"
    write("in/a.zip", zipped({"x.csv": text, "y.csv": "item,qty\na,1\nb\n", "_z.csv": text}))
    write("in/b.jsonl", '{"item": "a", "qty": 1}\n' * 4000 + '{"item": "d", "late": 1}\n')
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet(), book.create_sheet()):
        for row in (["item", "qty"], ["a", 1.5], ["e", 3]):
            sheet.append(row)
    sheet.sheet_state = "hidden"
    book.save("in/c.xlsx")
    duckdb.execute("copy (select 'f' as item, 2.25 as qty) to 'in/d.parquet'")
    reading = ReadOptions(sheet="all", rejects=Path("rejects.csv"))
    for paths, question in (("in", {"sum": "qty"}), ("in/b.jsonl", {"sum": "late"})):
        question |= {"by": ["item", "file"], "reading": reading, "n": "all"}
        assert reused(paths, **question) == 0
        count = reused(paths, **question)
        opened.clear()
        outcome(sqltopn.top, paths, cache="cache", **question)
        assert (count, opened) == (4 if paths == "in" else 1, set())


def test_file_of_another_format_changes_how_kept_keys_are_spelled():
    write("in/a.csv", "paid,qty\nTRUE,1\n")
    assert reused("in", by="paid") == 0
    write("in/b.jsonl", '{"paid": true, "qty": 1}\n')
    assert [reused("in", by="paid") for _ in range(2)] == [0, 2]


def test_stand_in_answers_all_that_matching_the_columns_asks_of_a_part():
    """What it inherits instead would be a default, which could differ from the file's answer."""
    modules = opening, evidence, dataset, bind
    asked = {name for m in modules for name in re.findall(r"part\.(\w+)", inspect.getsource(m))}
    # These follow from the fields that it is given, or are asked only of a real part.
    others = {"file", "constants", "all_columns", "stored_type", "remarks"}
    assert asked - {*Outline._fields, *vars(StandIn)} == others


def test_copy_of_a_kept_archives_member_is_still_refused():
    write("in/all.zip", zipped({"x.csv": "item,qty\na,1\n"}))
    assert reused("in", by="item") == 0
    write("in/x.csv", "item,qty\na,1\n")
    with pytest.raises(sqltopn.InputError, match="would count twice"):
        sqltopn.top("in", by="item", cache="cache")


def test_file_under_another_name_shows_that_name():
    write("in/shop=north/a.csv", "item,qty\na,1\n")
    assert reused("in", by=["shop", "file"]) == 0
    os.rename("in/shop=north", "in/shop=south")  # It leaves the file's own times as they are.
    assert reused("in", by=["shop", "file"]) == 0
    assert reused("./in", by=["shop", "file"]) == 0
    assert reused("in", by=["shop", "file"]) == 1


def test_stop_words_count_by_their_content():
    write("in/a", "the cat and the hat\n")
    reading = ReadOptions(stop_words=write("stop", "the"))
    assert [reused("text", "in", reading=reading) for _ in range(2)] == [0, 1]
    write("stop", "cat")
    assert reused("text", "in", reading=reading) == 0


def test_yesterdays_files_are_reused_on_the_other_side():
    for day, item in enumerate("abb"):
        write(f"{day}/sales.csv", f"item,qty\n{item},1\n")
    assert reused("1", by="item", against="0") == 0
    assert reused("2", by="item", against="1", movers=True) == 1
