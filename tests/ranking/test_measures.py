"""Formulas and percentiles. Random questions with them are in test_questions.py."""

from datetime import date
from decimal import Decimal
from fractions import Fraction

import pytest
from helpers import cli, write
from question_oracle import half_away

import sqltopn
from sqltopn import Question, UsageError

SALES = "item,day,Men's,sales,profit\npen,2026-01-05,1,1,-2\npen,2026-01-20,4,100,30\nmug,,0,0,1\n"


def values(**question):
    return [row[1:] for row in sqltopn.top(write("t.csv", SALES), by="item", **question).rows]


def test_margin_is_a_ratio_of_sums_and_missing_without_sales():
    margin = Decimal("0.277227722772277228")
    assert values(measure="sum(profit)/sum(sales)") == [("pen", margin), ("mug", None)]


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ({"measure": "SUM( sales )"}, "sum_sales"),
        ({"measure": "p99.9(sales)"}, "p99.9_sales"),
        ({"measure": "p95", "of": "sales"}, "p95_sales"),
        ({"median": "sales as usual"}, "usual"),
        ({"measure": "sum(profit) /\n count(*)"}, "sum(profit) / count(*)"),
        ({"measure": 'count filter (where sales > 1) as "Large orders"'}, "Large orders"),
        ({"with_": "median(Men's)"}, "median_Men's"),
    ],
)
def test_column_is_named_after_its_measure(question, name):
    assert sqltopn.top(write("t.csv", SALES), by="item", **question).columns[-1] == name


def test_short_option_and_its_formula_are_one_question():
    path = write("t.csv", SALES)
    short, long = (
        sqltopn.map_reduce(path, by="item", share=True, strategy="tput", **measure)
        for measure in ({"sum": "sales"}, {"measure": "sum(sales)"})
    )
    assert short == long


def test_formula_takes_the_place_of_a_questions_own_measure():
    question = Question(by="item", measure="sum", of="sales", n=1)
    assert sqltopn.top(write("t.csv", SALES), question, measure="count/4").rows == [(1, "pen", 0.5)]


def test_dates_are_taken_from_each_other_in_days():
    found = values(measure="max(day) - min(day)", with_="max(day)")
    assert found == [("pen", 15, date(2026, 1, 20)), ("mug", None, None)]


def test_column_called_count_stays_a_column_in_an_expression():
    words = write("w.tsv", "a\t5\na\t5\na\t5\n")
    found = sqltopn.top("words", words, measure="sum(count)/count", with_=["count", "count*2"])
    assert found.rows == [(1, "a", 5, 3, "10")]


@pytest.mark.seeds(3)
def test_arithmetic_is_exact_for_numbers_with_many_digits(chance):
    """Spreadsheets leave noise such as 55617.8248999999998, which takes up most of 38 digits."""

    def number(digits, places):
        return Decimal(
            chance.randrange(-(10 ** (digits + places)), 10 ** (digits + places))
        ).scaleb(-places)

    places = chance.choice([13, 15]), chance.choice([0, 2, 13, 17])
    rows = {
        f"k{n}": (number(9, places[0]), number(chance.choice([1, 9]), places[1])) for n in range(40)
    }
    path = write("t.csv", "k,a,b\n" + "".join(f"{k},{a:f},{b:f}\n" for k, (a, b) in rows.items()))
    extras = ["sum(b)/sum(a)", "sum(a)*sum(b)", "sum(a)-sum(b)"]
    found = sqltopn.top(path, by="k", measure="sum(a)/sum(b)", with_=extras, n="all").rows
    assert len(found) == len(rows)
    for _, key, *figures in found:
        a, b = map(Fraction, rows[key])
        expected = [b and half_away(a / b, 18), half_away(b / a, 18), half_away(a * b, 18), a - b]
        assert [Fraction(figure or 0) for figure in figures] == expected


def test_a_split_sends_each_value_once_with_its_count():
    for name in "ab":
        write(f"in/{name}.csv", "k,v\n" + "x,1\nx,1\nx,2\nx,10\n" * 25)
    found = sqltopn.map_reduce("in", by="k", median="v", with_="p90(v)")
    assert (found.rows, found.counters.shuffled_records) == ([(1, "x", 1.5, 10)], 6)


def test_failing_filter_is_placed_on_its_line():
    with pytest.raises(sqltopn.QueryError, match=r"t\.csv:2: --measure item::int > 0 fails"):
        values(measure="count filter (where item::int > 0)")


@pytest.mark.parametrize(
    ("question", "spelling"),
    [
        ({"sum": "sum(profit)/sum(sales)"}, "--measure 'sum(profit)/sum(sales)'"),
        ({"measure": "profit/sales"}, "sum(profit)"),
        ({"measure": "mean(sales)"}, "avg(COL)"),
        ({"with_": "mean(sales)"}, "avg(COL)"),
        ({"measure": "count(item)"}, "distinct(item)"),
        ({"measure": "count(sales)"}, "count filter (where sales is not null)"),
        ({"measure": "percentile(sales, 0.9)"}, "p95(COL)"),
        ({"measure": "p999(sales)"}, "p99.9(COL)"),
        ({"measure": "count where sales > 1"}, "count filter (where"),
        ({"measure": "count filter (sales > 1)"}, "count filter (where"),
        ({"with_": "round(avg(sales), 2)"}, "--round N"),
        ({"measure": "sum(sum(sales))"}, "sum(profit)/sum(sales)"),
        ({"measure": "max(day) + 1"}, "max(date) - min(date)"),
        ({"measure": "sum(sales"}, "not closed"),
        ({"measure": "(" * 500}, "40 parts"),
        ({"measure": "sum(sales); select 1"}, "cannot read on from ;"),
        ({"measure": "2 + 2"}, "measures nothing"),
        ({"measure": "sum(sales)/count", "share": True}, "one count or sum"),
        ({"median": "day"}, "--min or --max"),
        ({"groups": 2}, "--per COL"),
    ],
)
def test_mistake_gets_the_right_spelling(question, spelling):
    with pytest.raises(UsageError) as refusal:
        values(**question)
    assert spelling in str(refusal.value)


def test_measure_and_a_short_option_do_not_go_together():
    arguments = "top", write("t.csv", SALES), "--by=item", "--measure=count", "--median=sales"
    assert "--with 'median(sales)'" in cli(*arguments, status=2).stderr
