"""Spellings of dates and times, and the options that name them."""

import re
from datetime import UTC, date, datetime
from pathlib import Path

import duckdb
import pytest
from helpers import cli, ranked, write

import sqltopn
from sqltopn import InputError, Question, ReadOptions, UsageError


def table(*cells):
    return write("t.csv", "k,d\n" + "".join(f'{at},"{cell}"\n' for at, cell in enumerate(cells)))


def read(*cells, **reading):
    question = Question(by="k", measure="max", of="d")
    return [value for _, value in sorted(ranked("table", table(*cells), question, **reading))]


def hours(*cells, **reading):
    return sorted(
        hour for hour, _ in ranked("table", table(*cells), Question(by="d:hour"), **reading)
    )


@pytest.mark.parametrize("mark", "./-")
@pytest.mark.parametrize(
    ("order", "day"), [("dmy", (2003, 2, 1)), ("mdy", (2003, 1, 2)), ("ymd", (2001, 2, 3))]
)
def test_given_order_holds_for_every_separator(mark, order, day):
    assert read(f"01{mark}02{mark}03", dates=order) == [date(*day)]


def test_years_that_cannot_be_days_ask_for_the_order():
    with pytest.raises(InputError, match="add --dates ymd"):
        read("99/12/31", "98/01/15")
    assert read("99/12/31", "98/01/15", dates="ymd") == [date(1999, 12, 31), date(1998, 1, 15)]


def test_two_digit_years_are_1950_to_2049():
    years = [day.year for day in read("13/1/49", "13/1/50", "5-Mar-68", "13/1/69", "13/1/2055")]
    assert years == [2049, 1950, 1968, 1969, 2055]
    assert read("5-68", "5-49", types={"d": "date:%m-%y"}) == [date(1968, 5, 1), date(2049, 5, 1)]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("2019.04.19.", date(2019, 4, 19)),
        ("2019. 04. 19. 10:05", datetime(2019, 4, 19, 10, 5)),
        ("2024-01-05 10:00:00,123", datetime(2024, 1, 5, 10, 0, 0, 123000)),
        ("2024-01-05 10:00:00 PST", datetime(2024, 1, 5, 10)),
        ("Dec 31, 2025 11:38:23 PM PST", datetime(2025, 12, 31, 23, 38, 23)),
        ("2024-01-05 12:30 America/New_York", datetime(2024, 1, 5, 12, 30)),
        ("2024-01-05 9:30 Pacific Standard Time", datetime(2024, 1, 5, 9, 30)),
        ("2024/01/05 1:00:00 PM GMT+11", datetime(2024, 1, 5, 2, tzinfo=UTC)),
        ("2024-01-05 10:00 UTC-3", datetime(2024, 1, 5, 13, tzinfo=UTC)),
        ("2024-01-05 10:00 GMT+5:30", datetime(2024, 1, 5, 4, 30, tzinfo=UTC)),
        ("Fri Jan 05 2024 10:00:00 GMT+0100 (CET)", datetime(2024, 1, 5, 9, tzinfo=UTC)),
    ],
)
def test_spellings_of_times(cell, value):
    assert read(cell) == [value]


def test_one_zone_name_far_past_the_sample_makes_all_times_clock_times(fast_paths):
    table(*["2024-01-05 10:00 GMT"] * 99, "2024-07-05 10:00 BST")
    assert ranked("table", "t.csv", Question(1, by="k", measure="max", of="d")) == [
        ("99", datetime(2024, 7, 5, 10))
    ]


def test_export_says_that_it_drops_the_names_of_zones():
    done = cli("export", table("2024-01-05 10:00 PST"), "-f", "csv")
    assert done.stdout == "k,d\n0,2024-01-05 10:00:00\n"
    assert "without the names of their zones" in done.stderr


@pytest.mark.parametrize(
    ("form", "cell", "value"),
    [
        ("%Y%j", "2026032", date(2026, 2, 1)),
        ("%b %Y", " Mar 2026", date(2026, 3, 1)),
        ("%F_%T", "2026-03-05_10:00:01", datetime(2026, 3, 5, 10, 0, 1)),
        ("%d|%m|%Y %H:%M %Z", "05|03|2026 23:00 PST", datetime(2026, 3, 5, 23)),
        ("epoch", "1700000000.123", datetime(2023, 11, 14, 22, 13, 20, 123000)),
        ("epoch", "-86400", datetime(1969, 12, 31)),
        ("epoch-ms", "1700000000123", datetime(2023, 11, 14, 22, 13, 20, 123000)),
        ("excel", "45000.3333333333", datetime(2023, 3, 15, 8)),
        ("excel", "45000,5", datetime(2023, 3, 15, 12)),
        ("excel", "1", datetime(1900, 1, 1)),
        ("%b %e %T", "Feb 29 10:00:01", datetime(1904, 2, 29, 10, 0, 1)),
        ("%b %e %T", "Mar  1 10:00:01", datetime(1904, 3, 1, 10, 0, 1)),
        ("excel", "2023-03-15", datetime(2023, 3, 15)),
    ],
)
def test_named_format(form, cell, value):
    assert read(cell, "", "NA", types={"d": f"date:{form}"}) == [value, None, None]


@pytest.mark.parametrize(
    ("form", "cell"),
    [
        ("%d/%b/%Y:%H:%M:%S %z", "10/Oct/2000:23:55:36 -0700"),
        ("%a %b %d %H:%M:%S %z %Y", "Tue Oct 10 23:55:36 -0700 2000"),
        ("%Y-%m-%d_%H%M%S%z", "2000-10-10_235536-07:00"),
    ],
)
def test_format_with_an_offset_has_a_clock_time_and_a_moment(form, cell):
    types = {"d": f"date:{form}"}
    assert hours(cell, types=types) == ["2000-10-10 23"]
    assert read(cell, types=types) == [datetime(2000, 10, 11, 6, 55, 36, tzinfo=UTC)]
    where = ["d < '2000-10-11'", "d > '2000-10-11T06:00:00Z'"]
    assert ranked("table", "t.csv", Question(by="k", where=where), types=types) == [("0", 1)]


@pytest.mark.parametrize(
    ("form", "cell"),
    [("%d/%m/%Y", "31/1/19"), ("%Y%j", "infinity"), ("epoch", "1700000000123"), ("excel", "0x10")],
)
def test_cell_that_lacks_the_format_is_a_bad_value(form, cell):
    with pytest.raises(InputError, match=f"t.csv:2: d is not a date in the format {form}: {cell}"):
        read(cell, types={"d": f"date:{form}"})
    assert read(cell, types={"d": f"date:{form}"}, skip_bad=True) == [None]


@pytest.mark.parametrize("form", ["YYYY-MM-DD", "%Y-%Q", "%H:%M", "%Y%", "epoch-s"])
def test_unknown_format_is_refused(form):
    with pytest.raises(UsageError, match="FORMAT is epoch, epoch-ms, excel, or a strptime"):
        read("2026", types={"d": f"date:{form}"})


@pytest.mark.parametrize(
    ("cell", "form"), [("1700000000", "epoch"), ("14|11|2023 22h", "%d|%m|%Y %Hh")]
)
def test_unread_date_suggests_a_format(cell, form):
    with pytest.raises(InputError, match=r"--type d=date:(FORMAT|epoch)"):
        hours(cell)
    assert hours(cell, types={"d": f"date:{form}"}) == ["2023-11-14 22"]


def test_named_format_holds_for_stored_numbers_in_sql_and_in_an_export():
    duckdb.execute("COPY (SELECT 1700000000 d) TO 't.parquet'")
    sqltopn.export("table", "t.parquet", "out.csv", reading=ReadOptions(types={"d": "date:epoch"}))
    assert Path("out.csv").read_text() == "d\n2023-11-14 22:13:20\n"
    done = cli(
        "sql",
        "select year(d) y from t",
        "--table",
        "t=t.parquet",
        "--type",
        "d=date:epoch",
        "-f",
        "csv",
    )
    assert done.stdout == "y\n2023\n"


@pytest.mark.parametrize("question", [{"last": "d:day"}, {"max": "d"}])
def test_dates_without_a_year_have_no_order_across_new_year(question):
    def latest(*days, **asked):
        path = write("t.csv", "k,d\n" + "".join(f"{day},{day}\n" for day in days))
        reading = ReadOptions(types={"d": "date:%b %e"}, header=True)
        return sqltopn.top(path, by="k", reading=reading, **asked).rows[0][1]

    assert latest("Jan 31", "Feb 29", "Feb 2", **question) == "Feb 29"
    with pytest.raises(InputError, match="across New Year") as stop:
        latest("Dec 31", "Jan 1", **question)
    advice = re.search("use '(.*)' in its place", str(stop.value))[1]
    in_order = {option: text.replace("d", advice, 1) for option, text in question.items()}
    assert latest("Dec 31", "Jan 1", **in_order) == "Jan 1"
