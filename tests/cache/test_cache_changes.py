"""Whatever changes between two runs, the one with a cache shows what one without it does."""

import gzip
import io
import json
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import duckdb
import openpyxl
import oracle
import pytest
import question_oracle
from caching import entries, opened, outcome, reused, rewrite_in_disguise, settled  # noqa: F401
from helpers import write

import sqltopn
from sqltopn import JobOptions, Question, ReadOptions

pytestmark = pytest.mark.usefixtures("settled")

QUESTIONS = [
    Question(by="item"),
    Question(by="item", measure="sum", of="price", with_="file"),
    Question(by="item", measure="sum", of="qty*price", where="note is not null"),
    Question(by="item", per="day:month", measure="avg", of="price"),
    Question(by="qty", measure="max", of="day", with_="distinct(item)"),
    Question(by="file", measure="min", of="price", where="qty = 2 or item = 'a'"),
]
STATEMENTS = ["select * from t", "select max(qty), min(day) from t; from rejects"]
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
    change = chance.choice(["add", "add", "append", "rewrite", "disguise", "rename", "remove"])
    if change == "rewrite":
        write(path, sales(chance))
    elif change == "disguise" and (content := path.read_bytes()).startswith(b"item"):
        rewrite_in_disguise(path, content.replace(b"\na", b"\nb").replace(b"25", b"15"))
    elif change == "append" and (content := path.read_bytes()).startswith(HEADER.encode()):
        write(path, content + chance.choice([b"d,3,7.75,28/03/2026,\n", b"d,X1,0.001,,\n"]))
    elif change == "rename":
        path.rename(fresh_name)
    elif change == "remove" and len(paths) > 2:
        path.unlink()
    else:
        write(fresh_name, sales(chance))


def random_run(chance):
    """A function and its arguments."""
    rejecting = ReadOptions(rejects=Path("rejects.csv"))
    reading = chance.choice([rejecting, ReadOptions(skip_bad=True), ReadOptions()])
    asked = replace(chance.choice(QUESTIONS), n=chance.choice([1, 3, "all"]))
    job = JobOptions(split_size=chance.choice([900, 10**6]))
    return chance.choice(
        [
            (sqltopn.top, ["in", asked], {"reading": reading}),
            (sqltopn.top, ["in", asked], {"reading": reading}),
            (sqltopn.map_reduce, ["in", asked], {"reading": reading, "job": job}),
            (sqltopn.sql, [chance.choice(STATEMENTS)], {"reading": reading, "tables": {"t": "in"}}),
        ]
    )


@pytest.mark.seeds(1)
def test_every_cached_run_equals_an_uncached_one(chance):
    for name in "klm":
        write(f"in/{name}", HEADER + "a,1,1.25,25/03/2026,gift\nb,2,3.5,26/03/2026,\n")
    reuses = []
    for step in range(9):
        run, arguments, keywords = random_run(chance)
        cached, count = outcome(run, *arguments, **keywords, cache="cache")
        assert cached == outcome(run, *arguments, **keywords)[0], (step, arguments, keywords)
        reuses.append(count)
        if step > 2:
            change_a_file(chance, f"in/{chance.choice('az')}{step}")
    assert any(reuses)


@pytest.mark.seeds(3)
def test_kept_columns_answer_random_questions(chance, any_shortcuts):
    rows = question_oracle.write_sales(chance, "in")
    sqltopn.export("in", "all.csv", cache="cache")
    for _ in range(4):
        question = question_oracle.random_question(chance)
        result = sqltopn.top("in", question, cache="cache")
        assert oracle.exactly(result.rows) == question_oracle.answer(rows, question), question
        assert result.files_reused == len(os.listdir("in"))


def test_question_about_another_column_reads_the_file_once_more_and_keeps_both():
    write("in/a", HEADER + "a,1,1.25,25/03/2026,secret\n")
    questions = [{"by": "item"}, {"by": "item", "sum": "qty"}, {"by": "qty"}, {"by": "item"}]
    assert [reused("in", **question) for question in questions] == [0, 0, 1, 1]
    (entry,) = entries()
    assert b"secret" not in entry.read_bytes()


def test_only_the_file_with_a_bad_value_is_read_again_to_place_it(opened):  # noqa: F811
    write("in/a", "item,qty\na,1\n")
    write("in/b", "item,qty\n\nb,1\nitem,qty\ntorn\nb,2\nb,TBD\n")
    question = {"by": "item", "sum": "qty", "reading": ReadOptions(rejects=Path("rejects.csv"))}
    assert [reused("in", **question) for _ in range(2)] == [0, 1]
    opened.clear()
    sqltopn.top("in", cache="cache", **question)
    assert opened == {"b"}
    assert "in/b,7,qty is not a number: TBD" in Path("rejects.csv").read_text()


def test_other_columns_settle_a_decimal_mark_though_they_are_not_kept():
    write("in/a", "item,qty,price\na,1.125,2.5\n")
    for run in (sqltopn.top, sqltopn.top, sqltopn.map_reduce):
        assert run("in", by="item", sum="qty", cache="cache").rows == [(1, "a", 1.125)]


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


def test_archives_workbooks_and_json_are_reused_whole_and_parquet_needs_no_entry(opened):  # noqa: F811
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
    for paths, question in (("in", {"sum": "qty"}), ("in/b.jsonl", {"sum": "late"})):
        reading = ReadOptions(sheet="all" if paths == "in" else None, rejects=Path("rejects.csv"))
        question |= {"by": ["item", "file"], "reading": reading, "n": "all"}
        assert reused(paths, **question) == 0
        count = reused(paths, **question)
        opened.clear()
        outcome(sqltopn.top, paths, cache="cache", **question)
        assert (count, opened) == ((3, {"d.parquet"}) if paths == "in" else (1, set()))


def test_file_of_another_format_changes_how_kept_keys_are_spelled():
    write("in/a.csv", "paid,qty\nTRUE,1\n")
    assert reused("in", by="paid") == 0
    write("in/b.jsonl", '{"paid": true, "qty": 1}\n')
    assert [reused("in", by="paid") for _ in range(2)] == [1, 2]


def test_copy_of_a_kept_archives_member_is_still_refused():
    write("in/all.zip", zipped({"x.csv": "item,qty\na,1\n"}))
    assert reused("in", by="item") == 0
    write("in/x.csv", "item,qty\na,1\n")
    with pytest.raises(sqltopn.InputError, match="would count twice"):
        sqltopn.top("in", by="item", cache="cache")


def test_file_has_one_entry_however_its_path_is_spelled():
    write("in/shop=north/a.zip", zipped({"day=1/x.csv": "Title\n\nitem,qty\na,1\ntorn\nb,2\n"}))
    os.symlink("in", "link")
    question = {"by": ["shop", "day", "file"], "reading": ReadOptions(rejects=Path("rejects.csv"))}
    paths = ["in", "./in", "link", os.path.abspath("in")]
    assert [reused(path, **question) for path in paths] == [0, 1, 1, 1]
    assert len(entries()) == 1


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
