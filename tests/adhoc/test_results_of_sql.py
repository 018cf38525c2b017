"""Results that need care on their way out: pivots, nested values, and files that a glob takes."""

import json
from pathlib import Path

import pytest
from helpers import cli, write

import sqltopn
from sqltopn import OutputError

SALES = "item,month,amount\nmug,jan,1\nmug,feb,2\npen,jan,3\npen,feb,4\n"
PIVOT = "pivot t on month using sum(amount) order by item"
PIVOTED = "item,feb,jan\nmug,2,1\npen,4,3\n"


def test_pivot_is_written_by_the_command_the_shell_and_python():
    write("t.csv", SALES)
    cli("sql", PIVOT, "--table", "t=t.csv", "-o", "a.csv")
    script = f"{PIVOT};\nwith p as ({PIVOT}) from p;\n.export b.csv\n"
    assert cli("shell", "--table", "t=t.csv", "-f", "csv", stdin=script).stdout == PIVOTED * 2
    sqltopn.sql(f"{PIVOT}; {PIVOT}", tables={"t": "t.csv"}).write("c.csv")
    assert {Path(f"{name}.csv").read_text() for name in "abc"} == {PIVOTED}


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("'in/*.csv'", "in/_all.csv"),
        ("'**/*.csv'", "other/all.csv"),
        ("read_csv('in/**')", "in/all.json"),
        ("read_csv(['sales*'])", "sales-all.csv"),
    ],
)
def test_output_that_a_glob_of_the_statement_would_read_is_refused(source, output):
    for path in ("in/a.csv", "other/a.csv", "sales-1.csv"):
        write(path, SALES)
    with pytest.raises(OutputError, match="would be read as input"):
        sqltopn.sql(f"from {source}").write(output)


def test_command_refuses_it_too_but_not_what_no_glob_reads():
    write("in/a.csv", SALES)
    cli("sql", "from 'in/*.csv'", "-o", "in/all.csv", status=1)
    result = sqltopn.sql("select *, '*' from 'in/*.csv' where item not glob '*.csv'")
    for output in ("all.csv", "in/all.json"):
        result.write(output)


def test_tuples_and_arrays_of_fixed_size_can_hold_each_other():
    result = sqltopn.sql(
        "select ([1, 2]::int[2], 'a') as a, [(1, 'x')]::tuple(int, varchar)[1] as b, "
        "{'c': (1, 'y'), 'd': [3]::int[1]} as c, map {(1, 2): (3, 'z')} as d"
    )
    result.write("out.json")
    assert json.loads(Path("out.json").read_text()) == [
        {
            "a": [[1, 2], "a"],
            "b": [[1, "x"]],
            "c": {"c": [1, "y"], "d": [3]},
            "d": {"(1, 2)": [3, "z"]},
        }
    ]
    assert result.to_arrow()["a"].to_pylist() == [{"element1": [1, 2], "element2": "a"}]
    assert result.to_polars()["b"].to_list() == [[{"element1": 1, "element2": "x"}]]
