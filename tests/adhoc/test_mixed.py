"""Words among numbers survive whatever only passes them on."""

import json
from pathlib import Path

import pytest
from helpers import write

import sqltopn
from sqltopn import ReadOptions, SqltopnError

SOURCES = ["57", "9"] * 40 + ["web"]
ROWS = list(enumerate(SOURCES))
SKIPPING = ReadOptions(skip_bad=True)


@pytest.fixture(autouse=True)
def table(workplace, fast_paths):
    write("t.csv", "id,source\n" + "".join(f"{at},{source}\n" for at, source in ROWS))


def run(statements, reading=ReadOptions()):  # noqa: B008
    return sqltopn.sql(statements, tables={"t": "t.csv"}, reading=reading)


def exported(**reading):
    notices = sqltopn.export("t.csv", "out.json", force=True, reading=ReadOptions(**reading))
    return [row["source"] for row in json.loads(Path("out.json").read_text())], notices


@pytest.mark.parametrize("skip_bad", [False, True])
def test_export_keeps_them_as_text_with_a_notice(skip_bad):
    sources, (notice,) = exported(skip_bad=skip_bad)
    assert sources == SOURCES
    assert "--type source=number" in notice


def test_export_of_declared_numbers_has_bad_values():
    assert exported(skip_bad=True, types={"source": "number"})[0] == [57, 9] * 40 + [None]


def test_sorting_is_seen_through_the_spaces_of_a_web_page():
    rows = run("select *, 'a\xa0b' from t order\xa0by\u20032 limit 1", SKIPPING).rows
    assert rows[0][1:] == (9, "a\xa0b")


def test_export_keeps_words_among_dates():
    write("t.csv", "id,source\n1,3/18/2026\n2,3/19/2026\n3,pending\n")
    assert exported()[0] == ["3/18/2026", "3/19/2026", "pending"]


@pytest.mark.parametrize(
    "statements", ["select * from t order by 1", "create table copied as from t; from copied"]
)
@pytest.mark.parametrize("reading", [ReadOptions(), SKIPPING])
def test_statement_that_only_shows_them_gets_text(statements, reading):
    result = run(statements, reading)
    assert (result.rows, result.bad_values) == (ROWS, 0)
    assert ["kept as text" in notice for notice in result.notices] == [True]


@pytest.mark.parametrize(
    "statements",
    [
        "select source from t",
        "select -- it's used\n max(source), 'x' from t",
        "select max(t.source) from t",
        "from t order by 1, 2",
        "from t order by all",
        "select max(columns(*)) from t",
        "select max(#2) from t",
        "select max(b) from t u(a, b)",
        "with u(a, b) as (from t) select max(b) from u",
        "create view v as select max(source) as most from t; from v",
        "create view v as from t order by 2; from v",
    ],
)
def test_statement_that_uses_them_needs_numbers(statements):
    with pytest.raises(SqltopnError, match="source is not a number: web"):
        run(statements)


def test_each_statement_of_a_script_gets_its_own_reading():
    most = "select max(source) from t;"
    assert run(f"{most} from t", SKIPPING).rows == ROWS
    assert run(f"from t; {most}", SKIPPING).rows == [(57,)]
    assert run("from t; select line from rejects", SKIPPING).rows == [(82,)]
