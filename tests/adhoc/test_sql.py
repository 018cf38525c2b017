"""Users' own SQL, and the ready-made reports."""

import http.server
import threading
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
from helpers import ORDERS, WORDS, cli, cli_json, write

import sqltopn
from sqltopn.adhoc.reports import REPORTS
from sqltopn.adhoc.statements import split_statements

ANSWERS = {
    "revenue-by-product": [["B", 2, 101, "70.63"], ["A", 3, 35, "24.48"], ["C", 1, 7, "4.9"]],
    "top-spenders": [["U2", 106, 3, 2], ["U1", 30, 2, 1], ["U3", 7, 1, 1]],
    "favourite-products": [["U1", "A", 2, 2], ["U2", "B", 2, 3], ["U3", "C", 1, 1]],
    "sales-concentration": [[1, "50.0", "24.48"]],
    "word-coverage": [[50, 3, 6], [90, 5, 6], [99, 6, 6]],
}


@pytest.mark.parametrize("report", sorted(REPORTS))
def test_report_gives_its_known_answer(report):
    rows = cli_json(
        "sql", "--report", report, "--orders", write("o", ORDERS), "--words", write("w", WORDS)
    )
    assert [
        [str(v) if isinstance(v, Decimal) else v for v in row.values()] for row in rows
    ] == ANSWERS[report]


def test_help_describes_the_reports():
    assert "top-spenders\n        The 20 users" in cli("sql", "--help").stdout


def test_report_without_its_table_says_what_to_attach():
    assert "--orders" in cli("sql", "--report", "top-spenders", status=2).stderr


def test_statements_come_from_an_argument_a_file_or_standard_input():
    script = "create table t as select ';' as mark; -- a; b\nselect * from t;\nselect 2 as two"
    write("q.sql", "\ufeff" + script.replace("\n", "\r\n"))
    for arguments, stdin in (([script], ""), (["--file", "q.sql"], ""), ([], script)):
        assert cli("sql", *arguments, "-f", "csv", stdin=stdin).stdout == 'mark\n";"\ntwo\n2\n'


@pytest.mark.parametrize(
    ("text", "statements", "rest"),
    [
        ("select 'é;'; select", ["select 'é;'"], " select"),
        ("select $$;$$ /* ; */;; -- ;", ["select $$;$$ /* ; */"], ""),
        ("select 'open;", [], "select 'open;"),
        ("/* open;", [], "/* open;"),
        ("-- /* only a comment", [], ""),
    ],
)
def test_semicolons_in_strings_and_comments_end_nothing(text, statements, rest):
    assert split_statements(text) == (statements, rest)


@pytest.mark.parametrize(
    ("statement", "shown"),
    [
        ("describe words", "count,BIGINT"),
        ("explain select 1", "Projection"),
        ("pivot words on count using first(word)", "goog"),
        ("create table t (n int); insert into t values (7) returning n", "n\n7\n"),
    ],
)
def test_every_sort_of_statement_shows_its_result(statement, shown):
    assert shown in cli("sql", statement, "--words", write("w", WORDS), "-f", "csv").stdout


def test_json_is_valid_for_every_type():
    query = (
        "select 1.50::decimal(9,2) d, 0::decimal(9,2) z, 'nan'::double f, null n, [1] l, "
        "date '2024-01-02' t, true b"
    )
    assert cli_json("sql", query) == [
        {"d": Decimal("1.5"), "z": 0, "f": "nan", "n": None, "l": [1], "t": "2024-01-02", "b": True}
    ]


def test_integer_sums_stay_exact_in_parquet():
    cli(
        "sql",
        "select sum(count) n from words",
        "--words",
        write("w", f"a\t{2**53}\na\t1\n"),
        "-o",
        "s.parquet",
    )
    assert duckdb.connect().execute("from 's.parquet'").fetchall() == [(2**53 + 1,)]


def test_each_rows_file_can_be_queried_even_from_a_private_copy():
    paths = [
        write("a", "x\t1\n"),
        write("b", "y\t2\n  \n"),
        write("c", "z 3\n"),
        write("d", "w\t4\n"),
    ]
    found = sqltopn.sql("select word, file from with_file.words", words=paths).rows
    assert found == [("x", "a"), ("y", "b"), ("z", "c"), ("w", "d")]


def test_bad_payment_stops_only_the_queries_that_read_it():
    orders = ["--orders", write("o", ORDERS + "o7,U1,TBD,A\n")]
    assert cli_json("sql", "select count(*) n from orders", *orders) == [{"n": 7}]
    assert (
        "o:7: payment is not a number"
        in cli("sql", "select sum(payment) from orders", *orders, status=1).stderr
    )
    query = "select count(*) n, sum(payment) paid, (select line from rejects) line from orders"
    assert cli_json("sql", query, *orders, "--skip-bad") == [{"n": 7, "paid": 143, "line": 7}]


def test_table_with_a_column_in_only_some_files_says_so():
    result = sqltopn.sql("from t", tables={"t": [write("a", "k,n\nx,1\n"), write("b", "k\ny\n")]})
    assert (result.rows, result.notices) == (
        [("x", 1), ("y", None)],
        ("b lacks n; those cells are empty",),
    )


def test_output_never_replaces_an_input_or_the_query():
    write("t.csv", "k\na\n")
    write("q.txt", "from t")
    for name in ("t.csv", "q.txt"):
        assert (
            "input"
            in cli(
                "sql", "--file", "q.txt", "--table", "t=t.csv", "-o", name, "--force", status=1
            ).stderr
        )
    assert Path("t.csv").read_text() == "k\na\n"


def test_a_division_by_zero_advises_only_what_works():
    message = cli("sql", "select 1 // 0", status=1).stderr
    assert "TRY(...)" in message and "SET" not in message
    assert cli("sql", "select try(1 // 0) is null as x", "-f", "csv").stdout == "x\ntrue\n"


def test_no_statement_downloads_an_extension():
    requests = []

    class Repository(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with http.server.HTTPServer(("127.0.0.1", 0), Repository) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        write("dump/schema.sql", f"install excel from '{url}';")
        write("dump/load.sql", "")
        for statement, message in [
            (f"install excel from '{url}'", "does not download"),
            (f"/**/ explain analyze force install excel from '{url}'", "does not download"),
            (f"install\xa0excel from '{url}'", "does not download"),
            ("from read_xlsx('book.xlsx')", "needs the excel extension"),
            (f"from read_csv('{url}/orders.csv')", "needs the httpfs extension"),
            ("set autoinstall_known_extensions = true", "locked"),
            ("import database 'dump'", None),
        ]:
            with pytest.raises(sqltopn.QueryError, match=message):
                sqltopn.sql(statement)
        server.shutdown()
    assert requests == []
    assert sqltopn.sql("set threads = 1; select current_setting('threads')").rows == [(1,)]


def test_query_runs_once():
    assert sqltopn.sql("create sequence s; select nextval('s') from range(2)").rows == [(1,), (2,)]


def test_columns_with_different_decimal_places_mix_without_rounding():
    write("t", "a,b\n0.5,0.125\n,0.125\n")
    assert sqltopn.sql("select sum(coalesce(a, b)) from t", tables={"t": "t"}).rows == [(0.625,)]


LATE_SURPRISES = "k,n,code\n" + "a,1,7\n" * 30_000 + "b,0.25,C7\n" + "a,1,7\n" * 99


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize(
    ("statements", "rows"),
    [
        ("select sum(n) from t", [(30_099.25,)]),
        ("select k from t limit 1; select max(code) from t", [("C7",)]),
        ("select count(*) from t where code like 'C%'", [(1,)]),
        ("select typeof(code) from t limit 1", [("VARCHAR",)]),
        ("select max(t).code from t", [("C7",)]),
        ("select count(*) from t natural join (select 'C7' as code)", [(1,)]),
        ("create view v as from t; select min(n) from v", [(0.25,)]),
        ("begin; select count(n) from t; rollback; select min(n) from t", [(0.25,)]),
        ("prepare p as select min(n) from t; execute p", [(0.25,)]),
        ("select b from (pivot t on k using sum(n)) where b > 0", [(0.25,)]),
        ("show tables", [("rejects",), ("t",)]),
    ],
)
def test_statement_sees_the_types_of_all_rows(statements, rows, in_place, monkeypatch):
    if in_place:
        monkeypatch.setattr("sqltopn.adhoc.tables._MOST_LOADED", 0)
    assert sqltopn.sql(statements, tables={"t": write("t", LATE_SURPRISES)}).rows == rows


@pytest.mark.parametrize("query", ["select 1", "from orders limit 1"])
def test_bad_row_stops_even_a_query_that_would_not_reach_it(query):
    with pytest.raises(sqltopn.InputError, match="o:30001: expected 4 fields"):
        sqltopn.sql(query, orders=write("o", ORDERS * 5000 + "junk\n"))


def test_function_of_a_column_is_not_null_because_a_sample_left_its_type_open():
    write("few.csv", "k,n\na,1\nbc,2\n")
    assert sqltopn.sql("select length(k) from t", tables={"t": "few.csv"}).rows == [(1,), (2,)]
    write("rare.csv", "k,note\n" + "a,\n" * 300 + "b,hello\n" + "a,\n" * 30_000)
    found = sqltopn.sql("select max(upper(note)) from t", tables={"t": "rare.csv"})
    assert found.rows == [("HELLO",)]
    assert sqltopn.top("rare.csv", by="reverse(note)").rows[1] == (2, "olleh", 1)


def test_function_of_a_column_with_a_bad_value_reports_that_value():
    write("t.csv", "k,n\na,$1\nb,€2\n")
    assert (
        "mixes units" in cli("sql", "select abs(n) from t", "--table", "t=t.csv", status=1).stderr
    )


def test_result_with_no_rows_has_the_types_of_columns_that_it_does_not_name():
    write("t.csv", "k,n\na,1\nb,2\n")
    cli("sql", "from t limit 0", "--table", "t=t.csv", "-o", "out.parquet")
    assert duckdb.sql("describe from 'out.parquet'").fetchall()[1][:2] == ("n", "BIGINT")
    both = "from t where false union all select k, 9 from t union all select 'z', 10 order by 2"
    assert sqltopn.sql(both, tables={"t": "t.csv"}).rows[-1] == ("z", 10)


def test_sample_keeps_the_rows_whose_first_columns_are_empty():
    rows = ("p,q,r,s,pending\n" if at % 5 == 0 else f",,,,{at}\n" for at in range(1500))
    write("t.csv", "a,b,c,d,e\n" + "".join(rows))
    with pytest.raises(sqltopn.SqltopnError, match="e is not a number: pending"):
        sqltopn.sql("from t order by e", tables={"t": "t.csv"})
