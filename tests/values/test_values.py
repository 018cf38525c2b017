"""Types, dates, money and missing cells, wherever they first show."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from helpers import cli, ranked, summed, write

import sqltopn
from sqltopn import InputError, JobOptions, QueryError, Question, ReadOptions, UsageError

PAST_THE_SAMPLE = 20_000


def column(*cells, **reading):
    """The cells as `sql` sees them."""
    write("t", "k\tv\n" + "".join(f"a\t{cell}\n" for cell in cells))
    found = sqltopn.sql("select v from t", tables={"t": "t"}, reading=ReadOptions(**reading))
    return [value for (value,) in found.rows]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,204.50", "-$25.00", "$-1", "($70.00)", "$ (2)", "3"], "1204.5 -25 -1 -70 -2 3"),
        (["US$16", "USD 2.5", "3 USD"], "16 2.5 3"),
        (["1.204,50 €", "(2,00 €)", "−1 000 €"], "1204.5 -2 -1000"),
        (["¥28.16", "￥3"], "28.16 3"),
        (["12.5%", "-3 %", "0", "200%"], "0.125 -0.03 0 2"),
        (["12,5%", "1.000,0%"], "0.125 10"),
        (["1.234.200.100", "12,50"], "1234200100 12.5"),
    ],
)
def test_amounts(cells, values):
    assert column(*cells) == list(map(Decimal, values.split()))


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (
            ["5-Mar-2019", "Mar 5, 2019", "MARCH 5th 2019", "5 march 19", "2019年3月5日"],
            date(2019, 3, 5),
        ),
        (
            ["2019-3-5", "2019/03/05", "2019.03.05", "05.03.2019", "Tue, 5 Mar 2019"],
            date(2019, 3, 5),
        ),
        (
            ["1/13/19 9:05 PM", "1-13-19 21:05", "13.1.19 21:05:00.000"],
            datetime(2019, 1, 13, 21, 5),
        ),
        (["2019-01-13", "1/13/2019 12:00 am", "Jan 13 2019 0:00"], datetime(2019, 1, 13)),
        (["1/13/2019 12:30\u202fPM", "2019-01-13T12:30"], datetime(2019, 1, 13, 12, 30)),
    ],
)
def test_dates(cells, value):
    assert column(*cells) == [value] * len(cells)


def test_times_with_a_zone_are_moments_and_keep_it_in_an_export():
    moments = column(
        "2026-01-31 21:30:00 -0500", "2026-02-01T02:30:00Z", "1 Feb 2026 4:30 AM +02:00"
    )
    assert len(set(moments)) == 1
    sqltopn.export("table", "t", "out.csv")
    assert [line[2:] for line in Path("out.csv").read_text().splitlines()[1:]] == [
        "2026-01-31 21:30:00-0500",
        "2026-02-01T02:30:00Z",
        "2026-02-01 04:30:00+02:00",
    ]


@pytest.mark.parametrize(
    ("cells", "message", "reading", "first"),
    [
        (["3/5/2024", "4/5/2024"], "--dates", {"dates": "dmy"}, date(2024, 5, 3)),
        (
            ["3/25/2024", "25/3/2024"],
            "--dates",
            {"dates": "mdy", "skip_bad": True},
            date(2024, 3, 25),
        ),
        (["03.25.2024"], "--dates", {"dates": "mdy"}, date(2024, 3, 25)),
        (["05.03.24", "25.12.23"], "--type v=date", {"types": {"V": "date"}}, date(2024, 3, 5)),
        (
            ["2024-01-01", "2024-02-30", "2024-03-01"],
            "t:3: v is not a date",
            {"skip_bad": True},
            date(2024, 1, 1),
        ),
        (
            ["2024-01-01 10:00Z", "2024-01-01 10:00"],
            "zone",
            {"types": {"v": "text"}},
            "2024-01-01 10:00Z",
        ),
        (["$5", "€4"], r"\$5 in t, €4 in t", {"types": {"v": "text"}}, "$5"),
        (["$5", "$6", "N2"], "t:4: v is not a number", {"skip_bad": True}, 5),
        (["5", "6", "#REF!"], "(?s)t:4.*--skip-bad.*--type v=text", {"types": {"v": "text"}}, "5"),
        (["€1,204"], "--decimal", {"decimal": "."}, 1204),
    ],
)
def test_doubt_stops_the_query_until_an_option_settles_it(cells, message, reading, first):
    with pytest.raises(QueryError, match=message):
        column(*cells)
    assert column(*cells, **reading)[0] == first


def test_type_must_name_a_column():
    with pytest.raises(UsageError, match="no column is called w"):
        column("1", types={"w": "text"})
    assert column("007", "12E3", types={"v": "number"}) == [7, 12000]


def in_every_mode(question, paths="in", **reading):
    reading = ReadOptions(**reading)
    result = sqltopn.top("table", paths, question, reading=reading)
    job = sqltopn.map_reduce("table", paths, question, reading=reading, job=JobOptions(50_000))
    assert (job.rows, job.notices[: len(result.notices)]) == (result.rows, result.notices)
    return result


def far_apart(usual, odd, at):
    """`odd` is in the first line, far past the sample, or in the second file."""
    lines = [f"a,{usual}\n"] * PAST_THE_SAMPLE
    lines.insert({"first": 0, "late": len(lines) - 3, "second file": len(lines)}[at], f"b,{odd}\n")
    write("in/1", "k,v\n" + "".join(lines[:-1]))
    write("in/2", "k,v\n" + lines[-1])


@pytest.mark.parametrize("at", ["first", "late", "second file"])
class TestWhereverItFalls:
    def test_marker_is_missing_and_counted(self, at):
        far_apart("1", "#N/A", at)
        result = in_every_mode(summed("v", by="k", where="v is null or v > 0"))
        assert result.rows == [(1, "a", PAST_THE_SAMPLE), (2, "b", None)]
        assert result.notices == ("read 1 cell such as NA or - as missing",)

    def test_word_is_a_bad_value(self, at):
        far_apart("2024-01-01", "TBD", at)
        question = Question(by="k", where="v >= '2021-01-01'")
        for run in (sqltopn.top, sqltopn.map_reduce):
            with pytest.raises(InputError, match=r"in/\d:\d+: v is not a date: TBD"):
                run("table", "in", question)
        assert in_every_mode(question, skip_bad=True).bad_values == 1

    def test_one_value_settles_the_order_of_day_and_month(self, at):
        far_apart("3/5/2024", "25/1/2024", at)
        assert in_every_mode(Question(by="k", where="month(v) = 5")).rows == [
            (1, "a", PAST_THE_SAMPLE)
        ]

    def test_second_order_of_day_and_month_stops_the_run(self, at):
        far_apart("3/25/2024", "25/1/2024", at)
        with pytest.raises(InputError, match="--dates"):
            sqltopn.map_reduce("table", "in", Question(by="k", where="month(v) = 5"))

    def test_second_currency_stops_the_run(self, at):
        far_apart("$5.00", "£5.00", at)
        for run in (sqltopn.top, sqltopn.map_reduce):
            with pytest.raises(InputError, match="mixes units"):
                run("table", "in", summed("v", by="k"), reading=ReadOptions(skip_bad=True))

    @pytest.mark.parametrize("code", ["007", "12E3", "C5", "+4912345678", "192.168.100.200"])
    def test_code_makes_the_column_text(self, at, code):
        far_apart("12", code, at)
        assert sqltopn.sql("select v from t where k = 'b'", tables={"t": "in"}).rows == [(code,)]

    def test_percentage_is_announced(self, at):
        far_apart("0.5", "12.5%", at)
        result = in_every_mode(Question(by="k", measure="min", of="v"))
        assert result.rows[1] == (2, "b", Decimal("0.125"))
        assert "percentages" in result.notices[0]

    def test_noise_is_ranked_and_summed(self, at):
        far_apart("1500000.5", "5.551115123125783e-17", at)
        lowest = in_every_mode(Question(by="k", measure="min", of="v", bottom=True))
        assert lowest.rows[0] == (1, "b", 5.551115123125783e-17)
        sums = in_every_mode(summed("v", by="k"))
        assert [value for *_, value in sums.rows] == [
            1500000.5 * PAST_THE_SAMPLE,
            Decimal("5.5511e-17"),
        ]
        assert "keep 21 decimal places" in sums.notices[0]


def test_words_that_fill_the_start_do_not_make_numbers_text():
    assert column(*["pending"] * 9000, *["5"] * 90_000, skip_bad=True)[-1] == 5


@pytest.mark.parametrize(
    ("where", "keys"),
    [
        ("n = '2.4'", ""),
        ("n < '2.4'", "a"),
        ("n between '1.5' and 2", "a"),
        ("n <> 'POST'", "abc"),
        ("n like '1%'", "bc"),
        ("code = 7", "a"),
        ("code not in (7, 8)", "bc"),
        ("code = 7.2 or code = 'C9'", "bc"),
        ("code = n + 5", "a"),
        ("left(price, 3) = 2", ""),
        ("price = 2.4", "a"),
        ("day < '2024-03-05 12:00'", "ac"),
        ("day > date '2024-03-05'", "b"),
        ("day = '2024-03-05'", "a"),
        ("stamp >= '2024-03-06'", "b"),
        ("strptime(day, '%m/%d/%Y') < '2024-01-01'", "c"),
        ("state = '2024-03-05'", "a"),
        ("list_sum(list_transform([1], lambda n: n + 1)) = n", "a"),
    ],
)
def test_comparison_neither_rounds_nor_goes_by_the_alphabet(where, keys):
    write(
        "t",
        "k,n,code,price,day,stamp,state\n"
        "a,2,7,2.40,3/5/2024,20240305,5 Mar 2024\n"
        "b,10,7.2,1.5,11/18/2024,20241118,open\n"
        "c,100,C9,1,12/1/2023,20231201,lost\n",
    )
    assert "".join(key for key, _ in ranked("table", "t", Question(by="k", where=where))) == keys


@pytest.mark.parametrize(
    ("where", "failure", "message"),
    [
        ("day > '3/5/2024'", UsageError, "year first"),
        ("day > '2024-03'", UsageError, "year first"),
        ("n > '$1,000'", UsageError, "plain number"),
        ("code > 5", InputError, "t:3: code is not a number"),
        ("code > '5'", InputError, "--type code=text"),
    ],
)
def test_comparison_that_cannot_be_right_stops(where, failure, message):
    write("t", "k,n,code,day\na,2,7,3/25/2024\nb,3,C9,3/5/2024\nc,3,8,3/5/2024\n")
    with pytest.raises(failure, match=message):
        ranked("table", "t", Question(by="k", where=where))


def test_column_declared_as_text_compares_as_text():
    write("t", "code\n10\n9\nC1\n")
    question = Question(by="code", where="code > '5'")
    assert ranked("table", "t", question, types={"code": "text"}) == [("9", 1), ("C1", 1)]


@pytest.mark.parametrize(
    ("other", "keys"),
    [("17850\nC1", ["17850", "12", "C1"]), ("17850.0", ["17850.0", "12.0"]), ("17850\n1.5", None)],
)
def test_key_loses_its_point_zero_only_beside_a_file_of_whole_numbers(other, keys):
    write("in/a", "k\n17850.0\n12.0\n")
    write("in/b", f"k\n{other}\n")
    found = [key for _, key, _ in in_every_mode(Question(by="k")).rows]
    assert found == (keys or ["1.5", "12.0", "17850", "17850.0"])


def test_no_break_space_in_a_key_is_a_space_but_an_export_keeps_it():
    write("t", "k,n\nnew\xa0york,1\nnew york,2\n")
    assert ranked("table", "t", Question(by="k")) == [("new york", 2)]
    assert cli("export", "table", "t", "-f", "csv").stdout == Path("t").read_text()


def test_skipping_names_each_files_loss_and_fails_if_nothing_is_left():
    write("in/a", "k,v\nx,1\njunk\nx,1\nx,1\n")
    write("in/b", "k,v\n" + "x,1\n" * 19_999 + "junk\n")
    (notice,) = in_every_mode(Question(by="k"), skip_bad=True).notices
    assert notice.endswith("1 in 4 rows of in/a (25.0%), 1 in 20,000 rows of in/b (<0.1%)")
    write("o", "one\ntwo\n")
    for command in (
        ["top", "orders"],
        ["export", "-f", "csv", "orders"],
        ["sql", "from orders", "--orders"],
    ):
        assert "no row is left" in cli(*command, "o", "--skip-bad", status=1).stderr


@pytest.mark.parametrize(
    ("kind", "text", "advice"),
    [
        ("words", "It was a bright day\nand the shop was closed\n", "top text"),
        ("orders", "[INFO] started\n[INFO] stopped\n", "--pattern"),
        ("orders", "1,2,3,4,5,6\n7,8,9,1,2,3\n", "top table"),
    ],
)
def test_file_that_is_mostly_bad_is_described_and_not_offered_for_skipping(kind, text, advice):
    with pytest.raises(InputError, match=advice) as failure:
        ranked(kind, write("f", text))
    assert "--skip-bad" not in str(failure.value)


@pytest.mark.parametrize(
    ("where", "keys"),
    [
        ("v >= '05'", "bc"),
        ("v = '06'", "c"),
        ("v between '01' and '06'", "ac"),
        ("v in (2, 'POST')", "a"),
        ("v not in (2, 'POST')", "bc"),
    ],
)
def test_padded_numbers_and_mixed_lists_in_a_condition(where, keys):
    write("t", "k,v\na,2\nb,10\nc,6\n")
    assert "".join(key for key, _ in ranked("table", "t", Question(by="k", where=where))) == keys


def test_exponent_among_floats_is_no_code():
    assert column("1.5", "1E3", "4") == [1.5, 1000, 4]


def test_whole_dollars_have_thousands():
    assert column("$1,204", "$30") == [1204, 30]


def test_one_stray_comma_does_not_turn_decimals_into_thousands():
    with pytest.raises(QueryError, match="--decimal"):
        column("1.125", "2.250", "3.375", "1,5")


def test_short_year_comes_first_if_the_user_says_so():
    assert column("24/03/15", dates="ymd") == [date(2024, 3, 15)]
    assert "--dates ymd" in cli("export", "table", "t", "-f", "csv").stderr


def test_times_of_day_are_not_ordered_as_text():
    write("t", "k,v\na,9:30\nb,10:15\n")
    assert ranked("table", "t", Question(by="k", where="v >= '10:00'")) == [("b", 1)]


def test_text_made_from_dates_is_not_ordered_as_text():
    write("t", "k,v\na,2021/1/5 9:00\nb,2021/10/2 9:00\n")
    assert ranked("table", "t", Question(by="k", where="trim(v) < '2021-02-01'")) == [("a", 1)]


def test_indian_grouping():
    assert column("₹1,23,456.50", "₹7") == [Decimal("123456.5"), 7]


def test_one_column_of_words_and_numbers_is_read_back():
    cli("sql", "select unnest(['Route 66', 'Apollo 11']) as \"the name\"", "-o", "t.csv")
    assert ranked("table", "t.csv", Question(by="the name")) == [("Apollo 11", 1), ("Route 66", 1)]
