"""A path in FROM is read like --table."""

from pathlib import Path

import pytest
from helpers import write

import sqltopn
from sqltopn import ReadOptions, UsageError


@pytest.mark.parametrize(
    ("statements", "total"),
    [
        ("select sum(qty) from 'in/sales.csv'", 15),
        ("select sum(sales.qty) from (select 1), \"in/sales.csv\" -- from 'none.csv'", 15),
        ("select sum(b.qty) from 'in/*.csv' a join 'in/' as b using (item)", 15),
        ("create view v as from 'in/sales.csv'; select sum(qty) from v", 15),
        ("select max::int from (summarize 'in/sales.csv') where column_name = 'qty'", 10),
        (
            "copy (select 1 n) to 'a.csv'; from a.csv; copy (select 2 n) to 'a.csv'; from a.csv",
            2,
        ),
        ("select sum(qty) from read_csv('in/sales.csv')", 30),
        ("create table t (k text, n int); copy t from 'in/sales.csv'; select sum(n) from t", 30),
        ("create view \"in/sales.csv\" as select 7; from 'in/sales.csv'", 7),
        ("select length(trim('i' from 'in/sales.csv'))", 11),
    ],
)
def test_only_a_path_that_stands_for_a_table_is_read_as_one(statements, total):
    write("in/sales.csv", "item,qty\nmug,10\npen,5\nTotal,15\n")
    assert sqltopn.sql(statements).rows == [(total,)]


def test_paths_that_differ_in_case_are_two_tables_and_take_the_reading_options():
    write("a.csv", "k,n\nx,1\n")
    write("A.csv", "k,n\nx,2\ny,3,4\n")
    found = sqltopn.sql("from 'a.csv' union all from 'A.csv'", reading=ReadOptions(rejects="r.csv"))
    assert (found.rows, found.bad_rows) == ([("x", 1), ("x", 2)], 1)
    assert "A.csv,3," in Path("r.csv").read_text()


def test_reading_options_that_reach_no_table_are_refused():
    with pytest.raises(UsageError, match="reading options are for --table"):
        sqltopn.sql("from read_csv('a.csv')", reading=ReadOptions(delimiter=";"))
