"""What people type first, and mean plainly, works."""

import json
from decimal import Decimal

import pytest
from helpers import write

import sqltopn
from sqltopn import UsageError

FLIGHTS = """origin,dest,binary,sc-status,Order Date,shipped,ordered,note
A,B,PASS,200,2026-01-05,2026-01-03 12:00:00,2026-01-01 00:00:00,late again today
A,B,FAIL,404,2026-02-05,2026-01-02 00:00:00,2026-01-01 00:00:00,late but fine
A,C,PASS,500,2026-02-06,2026-01-01 06:00:00,2026-01-01 00:00:00,fine
"""


def top(**question):
    return [row[1:] for row in sqltopn.top(write("t.csv", FLIGHTS), **question).rows]


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ({"by": "origin,dest"}, [("A", "B", 2), ("A", "C", 1)]),
        ({"by": "Order Date:year, dest"}, [("2026", "B", 2), ("2026", "C", 1)]),
        ({"by": "dest, Order Date:year"}, [("B", "2026", 2), ("C", "2026", 1)]),
        ({"by": "lower(dest) as d, left(origin, 1)"}, [("b", "A", 2), ("c", "A", 1)]),
        ({"by": "origin", "measure": "count(distinct dest)"}, [("A", 2)]),
        ({"by": "origin", "with_": "COUNT(DISTINCT(dest))"}, [("A", 3, 2)]),
        ({"by": "origin", "with_": "count(distinct dest)"}, [("A", 3, 2)]),
        ({"by": "dest", "where": "binary = 'FAIL'"}, [("B", 1)]),
        ({"by": "origin", "where": "sc-status >= 400"}, [("A", 2)]),
        ({"by": "origin", "where": "order date > '2026-02-05' or note = 'binary'"}, [("A", 1)]),
        ({"by": "origin", "sum": "sc-status*2"}, [("A", 2208)]),
        ({"by": "dest", "avg": "shipped - ordered"}, [("B", Decimal("1.75")), ("C", 0.25)]),
        ({"by": "dest", "where": "shipped - ordered > 2"}, [("B", 1)]),
        ({"by": "dest", "where": "shipped - ordered < interval 1 day"}, [("C", 1)]),
        ({"by": "dest", "where": "shipped - ordered > '2'"}, [("B", 1)]),
        ({"by": "dest", "where": "abs(ordered - shipped) > 2"}, [("B", 1)]),
        ({"by": "note:words", "where": "word = 'Late'", "ignore_case": True}, [("late", 2)]),
        ({"by": "note:words", "where": "length(word) > 4"}, [("again", 1), ("today", 1)]),
        ({"by": "note:words", "where": "word like 'f%' and dest = 'B'"}, [("fine", 1)]),
    ],
)
def test_question_means_what_it_seems_to(question, rows):
    assert top(**question) == rows


def test_condition_on_words_holds_in_jobs_and_in_plain_sql():
    question = {"by": "note:words", "where": "word <> 'late'", "n": 2}
    rows = [(1, "fine", 2), (2, "again", 1)]
    path = write("t.csv", FLIGHTS)
    for strategy in ("plain", "combine", "tput"):
        assert sqltopn.map_reduce(path, strategy=strategy, **question).rows == rows
    assert sqltopn.sql(sqltopn.top_sql(path, **question)).rows == rows


def test_columns_that_exist_are_not_taken_for_one_name():
    write("t.csv", "k,a,b,a-b,2\nx,5,1,-9,0\n")
    assert sqltopn.top("t.csv", by="k", sum="a-b+2").rows == [(1, "x", 6)]


def test_field_of_a_list_counts_each_item():
    makers = [["Ash", "Elm"], ["Ash, Jr."], [], ["Elm"]]
    lines = (json.dumps({"n": 2, "makers": [{"name": m} for m in own]}) for own in makers)
    write("t.jsonl", "\n".join(lines))
    sqltopn.sql("copy (from read_json('t.jsonl')) to 't.parquet'")
    for path in ("t.jsonl", "t.parquet"):
        found = sqltopn.top(path, by="makers.name", sum="n")
        assert found.rows == [(1, "Elm", 4), (2, "Ash", 2), (2, "Ash, Jr.", 2)]
        assert found.columns[1] == "makers.name"
        with pytest.raises(UsageError, match="no item of the lists has that field"):
            sqltopn.top(path, by="makers.nmae")
        with pytest.raises(UsageError, match="can only be a key"):
            sqltopn.top(path, by="n", where="makers.name = 'Elm'")


@pytest.mark.parametrize(
    ("where", "cause"),
    [("word = 7", "word is text"), ("word = late", "single quotes"), ("max(word)", "aggregate")],
)
def test_mistake_in_a_condition_on_words_is_explained(where, cause):
    with pytest.raises(UsageError, match=cause):
        top(by="note:words", where=where)


def test_expression_is_named_as_it_was_typed():
    assert (
        sqltopn.top(write("t.csv", FLIGHTS), by="sc-status // 100").columns[1] == "sc-status // 100"
    )


@pytest.mark.parametrize(
    ("where", "hint"),
    [
        ("dest = C", "Text goes in single quotes"),
        ('dest = "C"', "Text goes in single quotes"),
        ("note = late again", "Text goes in single quotes"),
        ("dset = 'C'", "Did you mean dest?"),
        ("weight > 5", "shipped, ordered, note"),
        ("dest > 'A' origin", '"origin"'),
    ],
)
def test_mistake_gets_the_one_hint_that_fits(where, hint):
    with pytest.raises(UsageError) as stop:
        top(by="dest", where=where)
    assert hint in str(stop.value).splitlines()[-1]
