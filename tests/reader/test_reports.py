"""Totals, footers, titles and other things that reports hold beside their rows."""

import gzip

import pytest
from helpers import cli, ranked, summed, write

import sqltopn
from sqltopn import InputError, JobOptions, Question, ReadOptions

SUMS = summed("n", by="k")
ROWS = "a,5\nb,7\n"


def read(text, question=SUMS, kind="table", **reading):
    """The ranking and its notices, which a job must agree with."""
    write("f", text)
    result = sqltopn.top(kind, "f", question, reading=ReadOptions(**reading))
    job = JobOptions(split_size=max(len(text) // 3, 1))
    assert (
        sqltopn.map_reduce(kind, "f", question, job=job, reading=ReadOptions(**reading)).rows
        == result.rows
    )
    return dict(row[1:] for row in result.rows), " ".join(result.notices)


@pytest.mark.parametrize(
    "text",
    [
        f"k,n\n{ROWS}Total,12\n",
        f"k,n\nAll Total,12\n{ROWS}",
        f"k,n\nTOTAL,12\n{ROWS}Total: all shops,12\n\n(3 rows)\n",
        "k,n\na,5\na Total,5\nb,7\nb Total,7\n",
        "k,n\na,5\nb,3\nTotal,8\nk,n\nb,2\nb,2\nTotal,4\n",
        "k,n,rate\na,$5.00,10%\nb,$7.00,20%\n总计,$12.00,15%\n",
        gzip.compress(f"k,n\n{ROWS}Total,12\n".encode()),
    ],
    ids=["last", "first", "both", "subtotals", "joined", "money", "gzip"],
)
def test_totals_that_add_up_are_left_out_with_a_notice(text):
    sums, notices = read(text)
    assert sums == {"a": 5, "b": 7}
    assert "of totals" in notices
    assert len(read(text, keep_totals=True)[0]) > 2


def test_totals_in_orders_and_in_a_question_that_reads_no_number():
    text = "o1,u,5,a\no2,u,7,b\nTotal,,12,\n"
    assert read(text, Question(), "orders")[0] == {"a": 1, "b": 1}


@pytest.mark.parametrize(
    "rows", [f"{ROWS}Total,12.5", f"{ROWS}Total,90", f"{ROWS}Total,7", "a,5\nSubtotal,4\nb,7"]
)
def test_total_that_only_may_be_one_stops_the_run(rows):
    with pytest.raises(InputError, match=r"(?s)f:\d: .*--skip-bad.*--keep-totals"):
        read(f"k,n\n{rows}\n")
    assert read(f"k,n\n{rows}\n", skip_bad=True)[0] == {"a": 5, "b": 7}
    assert len(read(f"k,n\n{rows}\n", keep_totals=True)[0]) == 3


@pytest.mark.parametrize(
    "text",
    [
        "k,n\nTotal,9\na,5\nb,17\n",
        "day,k,n\n2026-01-01,a,5\n2026-01-01,b,7\n2026-01-02,Total,9\n",
        "k,n\na,5\nTotal,5\nb,3\nTotal,4\nc,1\n",
    ],
)
def test_total_that_does_not_add_up_is_data(text):
    sums, notices = read(text)
    assert (sums["Total"], notices) == (9, "")


def test_brand_called_total_stays_in_a_report_with_a_total():
    assert read("k,n\na,5\nTotal,5\nb,7\nGrand Total,17\n")[0] == {"a": 5, "Total": 5, "b": 7}


@pytest.mark.parametrize(
    "text",
    [
        f"k,n\n{ROWS}\nSource: the shop,\nPage 1 of 1,\n",
        f"k,n\n{ROWS}All rights reserved\n",
        " k | n\n---+---\n a | 5\n b | 7\n(2 rows)\n",
        "+---+---+\n| k | n |\n+---+---+\n| a | 5 |\n| b | 7 |\n+---+---+\n2 rows in set\n",
        "| k | n |\n|---|---:|\n| a | 5 |\n| b | 7 |\n",
        "k\x01n\na\x015\nb\x017\n",
        'k\t,n\t\n"a"\t,5\t\n\t"b",7\n',
        f"k,n\r\n{ROWS}\x1a",
        "k,n\na,5\nb,7" + "\0" * 600_000,
        "sep=,\nk,n\na,5\nsep=,\nk,n\nb,7\n",
        "".join(f"Note {at},x\n" for at in range(9)) + "k,note,more,n\na,,,5\nb,,,7\n",
        "k,n\na,5\n\nk,n\nb,7\n",
    ],
    ids=lambda text: text[:25].encode().hex()[:12],
)
def test_what_surrounds_the_rows_changes_nothing(text):
    assert read(text)[0] == {"a": 5, "b": 7}


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("k,n\nAnna Berg,1\nBo Li,2\nCy Twombly Jr. the Second,\n", "Cy Twombly Jr. the Second"),
        ("k,n\nmug,1\npen,2\ntea pot,\n", "tea pot"),
        ('n,k\n1,a\n2,"see\nPage 1 of 1"\n', "see\nPage 1 of 1"),
        ("k\na\nk\n", "k"),
        ("k\nAnna Berg\n---\n", "---"),
    ],
)
def test_last_line_that_could_be_a_row_is_one(text, last):
    counts, notices = read(text, Question(by="k"))
    assert last in counts
    assert "skipped" not in notices


@pytest.mark.parametrize(
    "text", ["apple,10\npear,5\n", "a,1/2/2024\nb,13/2/2024\n", "a,$5\nb,$6\n"]
)
def test_first_row_that_looks_like_data_needs_an_option(text):
    write("f", text)
    for command in (["top", "table", "f", "--by", "c1"], ["export", "table", "f", "-f", "csv"]):
        assert "--header or --no-header" in cli(*command, status=1).stderr
    assert len(ranked("table", "f", Question(by="c1"), header=False)) == 2


def test_question_that_names_a_cell_of_such_a_row_takes_it_for_the_header():
    write("f", "region,1,2\nnorth,5,6\n")
    assert ranked("table", "f", Question(by="region")) == [("north", 1)]
    assert sqltopn.sql("select region from t", tables={"t": "f"}).rows == [("north",)]


@pytest.mark.parametrize("filler", [1, 30_000])
@pytest.mark.parametrize(
    "second",
    ["\nCity,Sessions", ",\nCity,Sales 2024", "\nCities\nCity,Sessions", "\nCity,Users,Sessions"],
)
def test_second_table_stops_even_a_question_that_reads_none_of_its_numbers(second, filler):
    write("f", "k,n\n" + ROWS * filler + f"{second}\nParis,40\n")
    line = 2 + 2 * filler + second.count("\n")
    for options in ({}, {"job": JobOptions(split_size=4 + len(ROWS) * filler)}):
        run = sqltopn.map_reduce if options else sqltopn.top
        with pytest.raises(InputError, match=f"f:{line}: a second table"):
            run("table", "f", Question(by="k"), reading=ReadOptions(skip_bad=True), **options)


def test_word_among_numbers_with_no_blank_line_above_starts_no_table():
    assert read(f'k,n\n{ROWS}c,TBD\n"d\n\nCity,Users\n",1\n', Question(by="n"))[0]["TBD"] == 1


@pytest.mark.parametrize("product", ["A", "21"])
def test_order_with_no_digit_is_another_header(product):
    orders = f"o1,u,1,{product}\n" * 200
    with pytest.raises(InputError, match="f:201: this row has no digit"):
        read(orders + "id,client,sum,sku\n" + orders, Question(), "orders", skip_bad=True)


@pytest.mark.parametrize("filler", [0, 30_000])
def test_stray_quotes_stop_the_run_until_an_option_says_what_they_are(filler):
    text = "k,shop,n\n" + "a,x,1\n" * filler + 'b,",2\nc,",3\n'
    with pytest.raises(InputError, match=f"(?s)f:{filler + 2}: .*--no-quotes.*--quotes"):
        read(text, skip_bad=True)
    assert read(text, quotes=False)[0]["c"] == 3
    assert read(text, quotes=True)[0]["b"] == 3


def test_line_break_in_an_address_is_no_stray_quote():
    assert read('n,k\n1,"12 Main St\nParis, TX"\n')[0] == {"12 Main St\nParis, TX": 1}


def test_backslashes_before_quotes_need_escape():
    text = 'k,n\n"5\\" nail, long",1\n"a\\\\b",2\n"c,d",3\n'
    with pytest.raises(InputError, match="--escape"):
        read(text, skip_bad=True)
    assert read(text, escape="\\")[0] == {'5" nail, long': 1, "a\\b": 2, "c,d": 3}


@pytest.mark.parametrize(
    "text",
    [
        "1\tthe\t90\n2\tof\t70\n",
        "1 the 90\n2 of 70\n",
        "the 90 0.43\nof 70 0.33\n",
        "the 90 DET\nof 70 ADP\n",
        "the,90,43%\nof,70,33%\n",
        "term;docs;frequency\nthe;12;90\nof;11;70\n",
        "rank,word,sum_count\n1,the,90\n2,of,70\n",
    ],
)
def test_word_list_with_more_columns(text):
    assert read(text, Question(), "words")[0] == {"the": 90, "of": 70}


@pytest.mark.parametrize(
    "text", ["the\t90\t12\nof\t70\t11\n", "the 90 12\nof 70 11\n", "in\tthe\t9\nof\tall\t7\n"]
)
def test_word_list_that_does_not_show_its_word_or_count_needs_columns(text):
    with pytest.raises(InputError, match="--columns"):
        read(text, Question(), "words")


def test_subtotals_above_their_groups_are_left_out():
    groups = "n Total,30\na,10\nb,20\ns Total,11\nc,5\nd,6\n"
    for above in ("", "Grand Total,41\n"):
        assert read(f"k,n\n{above}{groups}")[0] == {"a": 10, "b": 20, "c": 5, "d": 6}


def test_total_beside_a_file_that_writes_whole_numbers_as_floats():
    write("in/a", "item,qty\na,1\nb,2\nc,4\nTotal,7\n")
    write("in/b", "item,qty\na,1.0\n")
    assert sqltopn.top("in", by="item").rows == [(1, "a", 2), (2, "b", 1), (2, "c", 1)]


def test_total_of_percentages_is_left_out():
    assert set(read("k,n\na,30%\nb,70%\nTotal,100%\n")[0]) == {"a", "b"}


def test_narrow_first_table_is_no_title_of_a_wider_one():
    write("f", "k,n\na,1\nb,2\nc,3\n\nitem,q1,q2\nmug,10,1\npen,5,2\nink,1,1\ncup,2,2\n")
    assert "second table" in cli("export", "table", "f", "-f", "csv", status=1).stderr


def test_title_as_wide_as_its_table():
    assert read(f"Sales report,March 2026\n\nk,n\n{ROWS}")[0] == {"a": 5, "b": 7}


def test_long_name_in_a_sparse_last_row_is_no_footer():
    rows, _ = read("k,n\nRome,1\nOslo,2\nSantiago de los Caballeros,\n", Question(by="k"))
    assert len(rows) == 3


def test_backslash_is_placed_when_a_sample_meets_it_first():
    write("f", 'k,note,n\nz,ok,1\nz,ok,1\na,"he said \\"hi\\"",1\n')
    assert "f:4: a quote" in cli("export", "table", "f", "-f", "csv", status=1).stderr


def test_ctrl_a_can_be_named():
    for name in ("\\x01", "\\001"):
        assert read("k\x01n\na,b\x015\n", delimiter=name)[0] == {"a,b": 5}


@pytest.mark.parametrize(
    ("last", "rows"), [(",7", []), ("All,7", []), (",8", [(None, 8)]), ("all,7", [("all", 7)])]
)
def test_last_row_of_autosum_or_of_a_margin_is_a_total_if_it_adds_up(last, rows):
    found = ranked("table", write("t", f"k,n\na,4\nb,2\nc,1\n{last}\n"), summed("n", by="k"))
    assert found == [*rows, ("a", 4), ("b", 2), ("c", 1)]


def test_footer_is_skipped_though_an_end_mark_follows_it_at_once():
    write("z.csv", "k,v\n101,5\n102,6\nSource: our shop,\x1a")
    assert sqltopn.top("z.csv", by="k").rows == [(1, "101", 1), (1, "102", 1)]
