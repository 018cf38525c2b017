"""What all formats for people share: decimal places, the change in percent, and names of bars."""

import re
from dataclasses import replace
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from itertools import pairwise
from pathlib import Path

import openpyxl
import pytest
from helpers import FIXTURES, write
from readers import cells_of, charts_of, notes_of, read_page, sheet_rows, svg_texts, table, text_of

import sqltopn
from sqltopn.model.results import Coverage, Role
from sqltopn.output.text import Screen


def lines_of(result, width=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sqltopn.output.destination.Sink.screen", Screen(width))
        result.write("top.txt", force=True)
    return Path("top.txt").read_text().splitlines()


def rows_of(result):
    """The cells of the terminal's table, without its bars."""
    lines = lines_of(result)
    return [re.split(r"  +", line.strip(" █░▏▎▍▌▋▊▉")) for line in lines[2 : lines.index("")]]


def ranking(values, name="t.csv", measure="sum", **options):
    path = table([("k", "n"), *((f"k{at}", value) for at, value in enumerate(values))], name)
    return sqltopn.top(path, by="k", **{measure: "n"}, **options)


def test_money_has_two_places_in_every_format_for_people_and_data_stays_exact():
    result = ranking(["55617.8248999999998", "8555", "2268.5", "1322.45"], n=3)
    shown, outside = ["55,617.82", "8,555.00", "2,268.50"], "1,322.45 of 67,763.77"
    for suffix in ("html", "svg", "xlsx", "md", "csv"):
        assert result.write(f"top.{suffix}") == ()
    assert [row[2] for row in rows_of(result)] == shown
    assert [row[2] for row in cells_of(read_page("top.html"))[1:]] == shown
    assert svg_texts("top.svg")[2:7:2] == shown
    assert re.findall(r"(\S+) \|\n", Path("top.md").read_text())[2:] == shown
    cell = openpyxl.load_workbook("top.xlsx")["Ranking"]["C2"]
    assert (cell.value, cell.number_format, len(charts_of("top.xlsx"))) == (
        55617.8249,
        "#,##0.00",
        1,
    )
    texts = [Path(f"top.{suffix}").read_text() for suffix in ("txt", "html", "svg")]
    assert all(outside in text for text in [*texts, notes_of("top.xlsx")])
    assert "1,k0,55617.8248999999998\n2,k1,8555\n" in Path("top.csv").read_text()


@pytest.mark.parametrize(
    ("measure", "values", "shown"),
    [
        ("sum", "8555 7.00 0.25", "8,555.00 7.00 0.25"),
        ("sum", "21.5 7", "21.5 7.0"),
        ("sum", "12.300000000000001 5", "12.30 5.00"),
        ("sum", "100.10000000000001 100.09999999999999", "100.10 100.10"),
        ("sum", "5.5 -0.00000000000000004", "5.50 ≈0.00"),
        ("sum", "1234.5 0.00042", "1,234.50000 0.00042"),
        ("sum", "5000.1242 5000.1231", "5,000.124 5,000.123"),
        ("sum", "9" * 30 + ".1251", f"{10**30 - 1:,}.13"),
        ("max", "1.08345 0.9", "1.08345 0.90000"),
        ("avg", "0.247933884297520661 -0.125", "0.248 -0.125"),
        ("avg", "0.000000000000421337", "0.000000000000421"),
        ("avg", "20 3", "20 3"),
        ("avg", "20.5 0", "20.50 0.00"),
    ],
)
def test_places_suit_the_numbers(measure, values, shown):
    result = ranking(values.split(), measure=measure)
    assert [row[2] for row in rows_of(result)] == shown.split()


@pytest.mark.seeds(4)
def test_rounding_is_right_and_hides_no_number_or_difference(chance):
    base = chance.choice([0, 1, 50_000])
    sizes = (Decimal(chance.randint(-999, 999)).scaleb(-chance.randint(0, 8)) for _ in range(8))
    values = sorted({base + size for size in sizes}, reverse=True)
    rows = rows_of(ranking([f"{value:f}" for value in values]))
    shown = [Decimal(row[2].replace(",", "")) for row in rows]
    assert shown == [value.quantize(shown[0], ROUND_HALF_UP) for value in values]
    assert list(map(bool, shown)) == list(map(bool, values))
    assert all(larger > smaller for larger, smaller in pairwise(shown))


def test_change_in_percent_needs_a_previous_value_above_zero():
    ranking(["400.5", "300.01", 0, -50, 20, 7], "before.csv")
    result = ranking([801, 300, 90, 25, 20, "0.5", "0.25"], against="before.csv")
    rows = [
        ["801.00", "400.50", "▲ +400.50", "+100.0%", "1"],
        ["300.00", "300.01", "▼ -0.01", "≈0.0%", "2"],
        ["90.00", "0.00", "▲ +90.00", "-", "5"],
        ["25.00", "-50.00", "▲ +75.00", "-", "6"],
        ["20.00", "20.00", "0.00", "0.0%", "3"],
        ["0.50", "7.00", "▼ -6.50", "-92.9%", "4"],
        ["0.25", "0.00", "▲ +0.25", "-", "new"],
    ]
    assert [row[2:] for row in rows_of(result)] == rows
    assert lines_of(result)[-1] == "All keys: 1,236.75, from 677.51 (▲ +559.24, +82.5%)."
    for suffix in ("html", "svg", "xlsx", "csv"):
        result.write(f"top.{suffix}")
    assert [row[2:] for row in cells_of(read_page("top.html"))[1:]] == rows
    assert "801.00, from 400.50 (▲ +400.50, +100.0%)" in svg_texts("top.svg")
    assert [row[5] for row in sheet_rows("top.xlsx")[:4:3]] == ["change %", None]
    assert sheet_rows("top.xlsx")[1][5] == 1
    assert Path("top.csv").read_text().startswith("rank,k,sum_n,previous,change,previous_rank\n")


def test_bars_give_way_before_names_on_a_narrow_screen():
    now, before = (FIXTURES / "shop" / f"2026-0{month}.csv" for month in (3, 2))
    asked = {"by": "code", "sum": "quantity*price as revenue", "with_": "name", "n": "all"}
    result = sqltopn.top(now, against=before, **asked)
    narrow, wide = ("\n".join(lines_of(result, width)) for width in (80, 120))
    assert max(map(len, narrow.splitlines())) <= 80
    assert "change %  was\n" in narrow and "…" not in narrow and "█" not in narrow
    assert "previous_rank" in wide and "█" in wide


def by_hand(kind, role, rows, earlier):
    """A ranking by month against earlier values of any type."""
    path = table([("g", "k", "n"), ("x", "a", 1)])
    result = sqltopn.top(path, by="k", per="g", sum="n", against=table([("g", "k", "n")], "b.csv"))
    roles = (Role.RANK, Role.TEXT, Role.TEXT, role, role, Role.CHANGE, Role.EARLIER_RANK)
    facts = replace(result._facts, roles=roles, whole=Coverage(1, 1, None, 1), earlier=earlier)
    if not earlier:
        facts = replace(
            facts, period_column="g", question=replace(facts.question, against="previous")
        )
    change = "BIGINT" if kind == "DATE" else kind
    types = ["BIGINT", "VARCHAR", "VARCHAR", kind, kind, change, "BIGINT"]
    return replace(
        result, rows=rows, _types=dict(zip(result.columns, types, strict=True)), _facts=facts
    )


def test_first_period_has_nothing_to_compare_and_groups_keep_their_order():
    margin, loss = Decimal("0.247933884297520661"), Decimal("-0.125")
    rows = [
        (1, "march", "a", loss, margin, loss - margin, 1),
        (2, "march", "b", None, loss, None, 2),
        (1, "february", "a", margin, None, None, None),
    ]
    result = by_hand("DECIMAL(38,18)", Role.AVERAGE, rows, earlier=None)
    assert [row[1:] for row in rows_of(result)] == [
        ["march", "a", "-0.125", "0.248", "▼ -0.373", "-150.4%", "1"],
        ["march", "b", "NULL", "-0.125", "-", "-", "2"],
        ["february", "a", "0.248", "-", "-", "-", "-"],
    ]
    for suffix in ("html", "svg", "xlsx"):
        result.write(f"top.{suffix}")
    assert re.findall("march|february", Path("top.html").read_text()) == ["march", "february"]
    assert "Each period against the one before" in svg_texts("top.svg")[:4]
    assert svg_texts("top.svg")[4:12] == [
        *("march", "a", "-0.125, from 0.248 (▼ -0.373, -150.4%)", "b", "NULL, from -0.125"),
        *("february", "a", "0.248"),
    ]
    assert [title.split()[-1] for title, _ in charts_of("top.xlsx")] == ["march", "february"]


def test_dates_against_dates_have_no_percent_and_no_totals():
    rows = [
        (1, "x", "a", date(2026, 3, 9), date(2026, 2, 27), 10, 1),
        (2, "x", "b", date(2026, 3, 1), None, None, None),
    ]
    result = by_hand("DATE", Role.TEXT, rows, earlier=Coverage(1, 1, None, 1))
    assert [row[3:] for row in rows_of(result)] == [
        ["2026-03-09", "2026-02-27", "▲ +10", "1"],
        ["2026-03-01", "-", "-", "new"],
    ]
    assert lines_of(result)[-1] == "1 row read from 1 file, against 1 earlier row."
    for suffix in ("html", "svg", "xlsx", "md"):
        result.write(f"top.{suffix}")
    assert "2026-03-09, from 2026-02-27 (▲ +10)" in svg_texts("top.svg")
    assert "| 2026-03-01 | - | - | new |" in Path("top.md").read_text()


def test_bars_are_labelled_with_the_first_column_of_names():
    rows = [
        ("code", "n", "day", "time", "price", "name", "kind"),
        ("A1", 9, "January 5, 2026", "2026-01-05T10:00:00Z", "12.50 EUR", "Mug 2", "cup"),
        ("B2", 5, "March 9, 2026", "2026-03-09T10:00:00Z", "7.00 EUR", "", "pot"),
        ("C3", 2, "May 1, 2026", "2026-05-01T10:00:00Z", "1.00 EUR", "May", "pot"),
    ]
    with_ = ["count", "max(time)", *(name for name in rows[0] if name != "n")]
    result = sqltopn.top(table(rows), by="code", sum="n", with_=with_)
    labels = ["Mug 2 (A1)", "B2", "May (C3)"]
    result.write("top.svg")
    assert svg_texts("top.svg")[1:7:2] == labels
    result.write("top.xlsx")
    assert charts_of("top.xlsx")[0][1][1] == "Labels!$A$2:$A$4"
    hidden = openpyxl.load_workbook("top.xlsx", data_only=True)["Labels"]
    assert (hidden.sheet_state, [cell.value for cell in hidden["A"][1:]]) == ("hidden", labels)
    assert sqltopn.top("top.xlsx", by="code", sum="sum_n").rows == [row[:3] for row in result.rows]


@pytest.mark.parametrize(
    ("by", "label"),
    [("code", "Anna (A1)"), ("region", "West (Anna)"), ("day:month", "2026-01 (Anna)")],
)
def test_bar_starts_with_its_key_unless_that_is_a_code(by, label):
    path = table([("code", "region", "day", "name"), ("A1", "West", "2026-01-05", "Anna")])
    sqltopn.top(path, by=by, with_="name").write("top.svg")
    assert svg_texts("top.svg")[1] == label


def test_empty_key_is_blank_for_people_and_missing_in_data():
    result = sqltopn.top(table([("k", "n"), ("", 2), ("a", 1)]), by="k", sum="n")
    for suffix in ("html", "svg", "xlsx", "json"):
        result.write(f"top.{suffix}")
    labels = openpyxl.load_workbook("top.xlsx", data_only=True)["Labels"]
    assert rows_of(result)[0] == cells_of(read_page("top.html"))[1] == ["1", "(blank)", "2"]
    assert svg_texts("top.svg")[1] == labels["A2"].value == "(blank)"
    assert '"k": null' in Path("top.json").read_text()


def test_title_of_a_percentile_spells_it_out():
    sqltopn.top(table([("k", "n"), ("a", 1)]), by="k", measure="p92(n)").write("top.html")
    assert "92nd percentile of n by k" in Path("top.html").read_text()


def results_with_advice():
    """Yield results, each with some facts that its files must still state."""
    report = write("r.csv", "k,day,n\na,13/01/26,5\nb,14/01/26,5\nc,15/01/26,5\nTotal,,15\n")
    yield (
        sqltopn.top(report, by="k", sum="n", n=1, where="n > 0", last="day:month"),
        ["1 row of totals", "inside a tie", "day/month/year", "match the filter"],
    )
    reading = sqltopn.ReadOptions(pattern=r"^(?P<k>\w+) (?P<n>\d+)$")
    log = write("a.log", f"a {2**60}\nnoise\n")
    yield sqltopn.top(log, by="k", sum="n", reading=reading), ["the pattern does not match"]
    words = write("w", "a\t3\nb\t2\n")
    yield sqltopn.compare("words", words, bottom=True, strategies="all"), ["left out", "one split"]
    yield sqltopn.compare("orders", FIXTURES / "orders", n=3, strategies="local-top"), ["budget"]


def test_files_for_other_people_state_the_facts_and_name_no_option():
    for result, facts in results_with_advice():
        for suffix in ("html", "svg", "xlsx"):
            result.write(f"top.{suffix}", force=True)
        book = openpyxl.load_workbook("top.xlsx")
        cells = [str(cell) for sheet in book for row in sheet.values for cell in row]
        texts = (
            text_of(read_page("top.html").find(".//main")),
            " ".join(svg_texts("top.svg")),
            " ".join([*cells, *(title for title, _ in charts_of("top.xlsx"))]),
        )
        for text in texts:
            assert re.findall(r"--[a-z]{2,}| -[nof]\b", text) == []
            assert [fact for fact in facts if fact not in text] == []
