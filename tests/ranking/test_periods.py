"""Periods as keys, in --last and in --against. Random questions are in test_questions.py."""

import shlex
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import openpyxl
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


# From a Monday to the Wednesday of the next week.
TEN_DAYS = "day,item,sales\n" + "".join(f"2026-01-{day:02},mug,100\n" for day in range(5, 15))


def top(text=SALES, by="item", **question):
    return sqltopn.top(write("t.csv", text), by=by, **question)


def written(result, name="out.txt"):
    notices = result.write(name)
    return Path(name).read_text(), notices


def test_span_ends_where_the_conditions_on_the_dates_alone_do():
    assert top(last="day:month", where="item = 'binder'").rows == []
    found = top(last="day:month", where="item = 'binder' and day < '2026-03-01'", sum="sales")
    assert found.rows == [(1, "binder", 20)]
    assert found.spans == (("2026-02-01", "2026-02-28", None),)  # Nothing was sold on the 28th.
    found = top(last="day:month", where="day < '2026-02-10'")
    assert found.spans == (("2026-02-01", "2026-02-03", "month"),)


def test_condition_guards_a_period_that_is_compared():
    text = "day,item\n20260131,a\nsoon,b\n"
    found = top(text, by="strptime(day, '%Y%m%d'):day", where="item = 'a'", against="previous")
    assert found.rows == [(1, "2026-01-31", 1, None, None, None)]


def test_time_before_the_input_is_no_fall_from_zero():
    result = top(TEN_DAYS, last="day:month", against="previous")
    assert result.rows == [(1, "mug", 10, None, None, None)]
    assert "the month 2025-12 is incomplete: 0 of 31 days" in result.notices
    assert "new" not in written(result)[0]


def test_incomplete_period_says_if_the_filter_made_it_so():
    text = "day,item\n2026-01-01,a\n2026-01-31,a\n2026-02-01,a\n2026-02-09,a\n"
    found = top(text, last="day:month", against="previous", where="day >= '2026-02-01'")
    assert found.notices == (
        "the month 2026-02 is incomplete: 9 of 28 days",
        "the month 2026-01 is incomplete: 0 of 31 days, since the filter leaves out dates in it",
    )


def test_figures_that_are_all_dated_the_first_stand_for_whole_months():
    monthly = "day,item\n2026-01-01,a\n2026-02-01,a\n"
    assert top(monthly, last="day:month", against="previous").notices == ()
    found = top(monthly, by="day:quarter", against="previous")
    assert found.notices == ("the quarter 2026-Q1 is incomplete: 2 of 3 months",)
    assert top(monthly + "2026-03-01,a\n", by="day:quarter", against="previous").notices == ()
    quarterly = "day,item\n2026-01-01,a\n2026-10-01,a\n"
    assert top(quarterly, by="day:year", against="previous").notices == ()


def test_earlier_files_need_a_shared_period_and_say_if_it_is_incomplete():
    write("old.csv", "day,item\n2025-01-01,mug\n2025-01-31,mug\n")
    with pytest.raises(UsageError, match=r"share no month(.|\n)*--per 'month\(day\)'"):
        top(TEN_DAYS, per="day:month", against="old.csv")
    assert top(TEN_DAYS, per="month(day)", against="old.csv").rows == [(1, "1", "mug", 10, 2, 8, 1)]
    write("old.csv", "day,item\n2026-01-05,mug\n2026-01-06,mug\n")
    assert top(TEN_DAYS, per="day:week", against="old.csv").notices == (
        "the week 2026-W03 is incomplete: 3 of 7 days",
        "the week 2026-W02 is incomplete in the earlier files: 2 of 7 days",
    )


@pytest.mark.parametrize(
    "asked", [{"by": "day:hour"}, {"by": "hour(day)"}, {"last": "day:5minutes"}]
)
def test_hours_need_a_time_of_day_which_can_be_joined(asked):
    text = "day,time,item\n31/01/2026,23:30,a\n"
    with pytest.raises(UsageError, match="day has no time of day") as refusal:
        top(text, **asked)
    joined = shlex.split(str(refusal.value).splitlines()[-1])[-1]
    assert top(text, by=joined).rows[0][1].startswith("2026-01-31 23")


def test_change_in_percent_is_that_of_the_exact_values():
    text = "day,item,n\n2025-12-31,a,0.19\n2026-12-31,a,0.16\n"
    result = top(text, sum="n", last="day:year", against="previous", round=1)
    assert "-15.8%" in written(result)[0].splitlines()[-6]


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
        return replace(plan, timeline=plan.timeline._replace(assumed=datetime(2030, 1, 1)))

    monkeypatch.setattr("sqltopn.ranking.top.with_sampled_dates", misled)
    assert top(last="day:month", sum="sales").rows == [(1, "pen", 60), (2, "mug", 8)]
    assert "sampled dates failed" in steps()


def test_path_called_previous_needs_its_folder():
    write("previous/old.csv", "day,item,sales\n2025-03-01,pen,1\n")
    expected = [(1, "pen", 60, 1, 59, 1)]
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
        ({"per": "day:year", "by": "day:month", "against": "previous"}, "one period"),
        ({"last": "day:week", "by": "day", "against": "previous"}, "write day:day"),
        ({"last": "day:year", "by": "day + 9:month", "against": "previous"}, "could cut a month"),
        ({"last": "day:month:2days"}, "one period"),
        ({"by": "day:month", "split": "-"}, "--split is for lists"),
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


@pytest.mark.parametrize("period", [{"last": "day:week"}, {"per": "day:week"}, {"by": "day:week"}])
def test_incomplete_week_heads_every_format_for_people(period):
    said = "he week 2026-W03 is incomplete: 3 of 7 days"
    result = top(TEN_DAYS, sum="sales", against="previous", **period)
    assert result.notices == (f"t{said}",)
    for name, end_of_heading in ("a.txt", "rank"), ("a.md", "| rank"), ("a.html", "<table"):
        text, notices = written(result, name)
        assert said in text.partition(end_of_heading)[0] and notices == result.notices
        assert ("2026-W03 (3 of 7 days)" in text) == ("last" not in period)
    result.write("a.xlsx")
    assert said in openpyxl.load_workbook("a.xlsx").worksheets[0][1][-1].value
    assert sqltopn.top("a.xlsx", by="rank", sum="change").rows[0][2] in (-400, None)


def test_incomplete_period_is_on_standard_error_only_if_the_output_does_not_show_it():
    asked = "top", write("t.csv", TEN_DAYS), "--by=item", "--last=day:week", "--against=previous"
    assert not cli(*asked).stderr
    assert "3 of 7 days" in cli(*asked, "-f", "csv").stderr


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
