"""The exact ranking."""

import random
from decimal import Decimal

import duckdb
import oracle
import pytest
from helpers import ORDERS, WORDS, cli, cli_json, ranked, summed, write

import sqltopn
from sqltopn import Measure, Question
from sqltopn.model.options import Files
from sqltopn.runtime.engine import Engine
from sqltopn.workspace import Workspace


@pytest.mark.seeds(4)
def test_every_question_agrees_with_plain_python(chance, any_shortcuts):
    for attempt in range(12):
        case = oracle.Case(chance, folder=f"in{attempt}")
        result = sqltopn.top(*case.arguments)
        assert oracle.exactly(result.rows) == case.answer, case.arguments
        assert result.rows_read == len(case.rows)
    assert {bool(outlook.after_grouping) for outlook in any_shortcuts} == {True, False}


@pytest.mark.seeds(15)
def test_shown_sql_gives_the_same_rows_in_plain_duckdb(chance):
    case = oracle.Case(chance)
    if chance.random() < 0.3:  # A line that plain DuckDB cannot take.
        with open(f"{case.folder}/part0", "a") as stream:
            stream.write("  \n")
    shown = duckdb.connect().execute(sqltopn.top_sql(*case.arguments)).fetchall()
    assert oracle.exactly(shown) == case.answer


def test_article_totals_print_the_article_table():
    totals = {21010129: 871, 21010182: 852, 21010153: 839, 21010131: 837, 21010142: 835}
    totals |= {21010159: 833, 21010117: 830, 21010110: 828, 21010141: 824, 21010198: 823}
    products = [p for p in range(21010100, 21010200) for _ in range(totals.get(p, 700 + p % 100))]
    random.Random(0).shuffle(products)
    for number in range(10):
        write(f"in/order.data{number + 1}", "".join(f"o,U1,9, {p}\n" for p in products[number::10]))
    table = "".join(f"{product}\t{count}\n" for product, count in totals.items())
    assert (
        cli("top", "orders", "in", "-f", "hadoop").stdout
        == f"热销商品排行Top10\t\n商品ID\t销售数量\n{table}"
    )


def test_tie_at_the_cut_keeps_the_smaller_key_and_says_so():
    write("w", WORDS)
    result = sqltopn.top("words", "w", Question(n=2))
    assert result.rows == [(1, "goog", 10), (2, "bye", 5)]
    assert "--ties" in result.notices[0]
    assert sqltopn.top("words", "w", Question(n=3)).notices == ()


def test_sums_are_exact_past_64_bits_and_below_a_cent():
    write("o", f"o,u,{2**70},A\no,u,1,A\no,u,0.1,B\no,u,0.2,B\n")
    assert ranked("orders", "o", summed("payment")) == [("A", 2**70 + 1), ("B", Decimal("0.3"))]


def test_average_is_rounded_only_at_18_places():
    write("o", "o,u,1,A\no,u,1,A\no,u,0,A\no,u,-2,B\no,u,0,B\no,u,0,B\n")
    two_thirds = Decimal("0.666666666666666667")
    assert ranked("orders", "o", Question(measure=Measure.AVG, of="payment")) == [
        ("A", two_thirds),
        ("B", -two_thirds),
    ]


def test_columns_may_be_named_like_our_own():
    write("t", "rank,count,value,key_1,rows,kept,file_index\nx,y,5,k,r,t,1\nx,y,1,k,r,t,2\n")
    question = summed(
        "value",
        by=("rank", "count"),
        where="value > 2 and key_1 = 'k' and kept = 't' and file_index = 1",
    )
    assert sqltopn.top("table", "t", question).dicts() == [
        {"rank_2": 1, "rank": "x", "count": "y", "sum_value": 5}
    ]
    assert sqltopn.top("table", "t", Question(by=("count",), share=True)).rows == [
        (1, "y", 2, 1.0, 1.0)
    ]


def test_file_and_column_names_are_never_read_as_sql():
    name = write('it\'s "a" $file; --.csv', '"x""); drop $y",n\na,1\n')
    assert ranked("table", name, Question(by=('x"); drop $y',))) == [("a", 1)]


def test_filter_may_read_other_files_and_tables_of_its_own():
    write("wanted.csv", "id\nU2\n")
    own = "(with input as (select 1 as value) select max(value) from input)"
    question = Question(where=f"userid in (from 'wanted.csv') and payment > {own}")
    assert ranked("orders", write("o", ORDERS), question) == [("A", 1), ("B", 1)]
    assert sqltopn.map_reduce("orders", "o", question).rows == [(1, "A", 1), (1, "B", 1)]


def test_second_ranking_leaves_the_first_as_it_was():
    files = Files(sqltopn.Kind.ORDERS, [write("o", ORDERS)])
    with Engine() as engine:
        workspace = Workspace(engine, list)
        first = workspace.top(files, Question(n=1))
        second = workspace.top(files, summed("payment", n=1))
        assert (first.relation.rows(), second.relation.rows()) == ([(1, "A", 3)], [(1, "B", 101)])


def test_a_filter_cannot_hide_a_bad_row():
    write("o", ORDERS + "o7,U9,1,\n")
    with pytest.raises(sqltopn.InputError, match="o:7: productid is empty"):
        ranked("orders", "o", Question(where="userid = 'U1'"))


def test_filter_sees_numbers_and_dates_while_the_key_stays_text():
    write("t", "day,n\n2024-01-09,9.0\n2024-01-10,10.0\n2024-02-01,10\n")
    question = Question(by=("n",), where="n > 9.5 and month(day) = 1")
    assert ranked("table", "t", question) == [("10.0", 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "product"], "productid"),
        (["--sum", "payment", "--avg", "payment"], "only one"),
        (["--where", "nope > 1"], "nope"),
        (["--where", "true); select (1"], "one SQL condition"),
        (["--where", "row_number() over () < 3"], "window"),
        (["--sum", "payment", "--where", "value > 30"], "value"),
        (["--where", "key_1 = 'A'"], "key_1"),
        (["--where", "payment > (select avg(payment) from input)"], "input"),
        (["--where", "unnest([1, 2]) > 0"], "UNNEST"),
        (["--where", "sum(payment) > 0"], "aggregate"),
        (["--where", "columns(*) is not null"], "COLUMNS"),
        (["--where", "#1 = 'A'"], "name its columns"),
        (["--skip-lines", "9" * 20], "--skip-lines"),
        (["--avg", "payment", "--share"], "--share"),
        (["--by", "userid", "--per", "userid"], "only once"),
        (["-n", "0"], "-n"),
        (["--memory-limit", "lots"], "--memory-limit"),
        (["--encoding", "nope"], "nope"),
        (["-o", "top.docx"], "--format"),
    ],
)
def test_bad_usage_exits_2_and_names_the_cause(options, message):
    done = cli("top", "orders", write("o", ORDERS), *options, status=2)
    assert message in done.stderr
    assert not done.stdout


def test_json_has_the_documented_columns_in_order():
    rows = cli_json(
        "top", "orders", write("o", ORDERS), "--per", "userid", "--sum", "payment", "--share"
    )
    assert list(rows[0]) == ["rank", "userid", "productid", "sum_payment", "share", "running_share"]
    assert list(rows[0].values()) == [1, "U1", "A", 30, 1, 1]


def test_memory_limit_may_be_as_large_as_one_likes():
    limits = sqltopn.Limits(memory=2**60)
    assert sqltopn.top("orders", write("o", ORDERS), n=1, limits=limits).rows == [(1, "A", 3)]
