"""--last and --against previous. Random questions with them are in test_questions.py."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest
from helpers import cli, write

import sqltopn
from sqltopn import UsageError

SALES = """day,item,sales
2026-01-05,binder,1
2026-02-03,binder,20
2026-02-27,pen,30
2026-03-02,pen,60
2026-03-15,mug,8
,mug,100
"""


def top(text=SALES, **question):
    return sqltopn.top(write("t.csv", text), by="item", **question)


def footer(result):
    result.write("out.txt")
    return Path("out.txt").read_text().partition("\n\n")[2]


def test_span_ends_with_the_latest_of_all_rows_whatever_the_filter_keeps():
    assert top(last="day:month", where="item = 'binder'").rows == []


def test_only_counts_and_sums_are_zero_where_a_key_has_no_rows():
    asked = {"last": "day:month", "against": "previous"}
    assert top(distinct="sales", **asked).rows == [
        (1, "mug", 1, 0, 1, None),
        (1, "pen", 1, 1, 0, 1),
    ]
    assert top(avg="sales", movers=True, **asked).rows == [
        (1, "pen", 60, 30, 30, 1),
        (2, "binder", None, 20, None, 2),
        (2, "mug", 8, None, None, None),
    ]


def test_period_without_rows_is_still_the_one_before():
    found = top("day,item\n2025-12-31,a\n2026-02-01,a\n", per="day:month", against="previous")
    assert found.rows == [
        (1, "2025-12", "a", 1, None, None, None),
        (1, "2026-02", "a", 1, 0, 1, None),
    ]


def test_sampled_date_that_is_in_no_row_changes_nothing(monkeypatch, steps):
    def misled(sample, plan):
        return replace(plan, recent=plan.recent._replace(assumed=datetime(2030, 1, 1)))

    monkeypatch.setattr("sqltopn.ranking.top.with_sampled_dates", misled)
    assert top(last="day:month", sum="sales").rows == [(1, "pen", 60), (2, "mug", 8)]
    assert "sampled dates failed" in steps()


def test_previous_is_a_path_where_there_are_no_periods():
    write("previous/old.csv", "day,item,sales\n2025-03-01,pen,1\n")
    expected = [(1, "pen", 60, 1, 59, 1)]
    assert (
        top(sum="sales", n=1, where="sales = 60 or sales = 1", against="previous").rows == expected
    )
    for path in "./previous", Path("previous"):
        assert top(sum="sales", n=1, last="day:month", against=path).rows == expected


@pytest.mark.parametrize(
    ("question", "spelling"),
    [
        ({"last": "30days"}, "date:30days"),
        ({"last": "day:fortnight"}, "year, quarter, month, week, day, hour, minute"),
        ({"last": "day:0days"}, "1 to 100,000"),
        ({"last": "dy:month"}, "Did you mean day?"),
        ({"against": "previous"}, "--last date:month"),
        ({"last": "day:month", "against": ["previous", "t.csv"]}, "not both"),
        ({"per": ["day:year", "day:month"], "against": "previous"}, "one period"),
    ],
)
def test_mistake_gets_the_right_spelling(question, spelling):
    with pytest.raises(UsageError) as refusal:
        top(**question)
    assert spelling in str(refusal.value)


@pytest.mark.parametrize("job", [sqltopn.map_reduce, sqltopn.compare])
def test_jobs_refuse_last(job):
    with pytest.raises(UsageError, match="--last is for top"):
        job(write("t.csv", SALES), by="item", last="day:month")


def test_periods_that_are_compared_must_be_whole():
    with pytest.raises(UsageError, match="as in --last day:3months"):
        top(last="day:20days", per="day:month", against="previous")
    found = top(last="day:3months", per="day:month", against="previous", sum="sales", n=1)
    assert found.rows[-1] == (1, "2026-03", "pen", 60, 30, 30, 1)


@pytest.mark.parametrize("form", ["table", "csv", "markdown"])
def test_comparison_with_an_incomplete_period_says_so_once(form):
    options = "--by", "item", "--last", "day:month", "--against", "previous", "-f", form
    done = cli("top", write("t.csv", SALES), *options)
    assert (done.stdout + done.stderr).count("the last month is incomplete") == 1


def test_changes_that_are_equal_tie_though_their_averages_are_rounded():
    cells = {"01-01,x": "000", "02-01,x": "100", "01-01,y": "100", "02-01,y": "110"}
    text = "day,item,n\n" + "".join(f"2026-{at},{n}\n" for at in cells for n in cells[at])
    found = top(text, avg="n", last="day:month", against="previous", movers=True)
    assert [row[0] for row in found.rows] == [1, 1]
    assert top(text, measure="sum(n)/3*3").rows == [(1, "y", 3), (2, "x", 1)]


@pytest.mark.parametrize(
    ("asked", "subtitle"),
    [
        ({"last": "day:2months"}, "The last 2 months against the 2 months before"),
        ({"per": "day:month"}, "Each period against the one before"),
        (
            {"last": "day:2months", "per": "day:month"},
            "The last 2 months; each period against the one before",
        ),
    ],
)
def test_page_says_what_is_compared(asked, subtitle):
    top(against="previous", **asked).write("top.html")
    assert f">{subtitle}<" in Path("top.html").read_text()
