"""Workbooks, read back with openpyxl."""

import os
from datetime import datetime, time

import openpyxl
import pytest
from helpers import FIXTURES, WORDS, write
from readers import HOSTILE_NAME, charts_of, hostile_ranking, notes_of, sheet_rows, table

import sqltopn


def test_ranking_reads_back_with_keys_as_text_and_a_chart():
    result = hostile_ranking()
    result.write("top.xlsx")
    assert sheet_rows("top.xlsx") == [tuple(result.columns), *result.rows]
    sheet = openpyxl.load_workbook("top.xlsx")["Ranking"]
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["B"]} == {("s", None)}
    assert (sheet.freeze_panes, sheet["C2"].number_format) == ("A2", "#,##0.00")
    assert sheet.column_dimensions["B"].width > len("<script>alert(1)</script>")
    ((title, ranges),) = charts_of("top.xlsx")
    assert HOSTILE_NAME in title.replace("\u200b", "")
    assert "skipped" in title
    assert ranges == ["Ranking!$C$1", "Labels!$A$2:$A$11", "Ranking!$C$2:$C$11"]
    assert "skipped 1 bad row" in notes_of("top.xlsx")


def test_values_keep_their_types_unless_excel_would_change_them():
    cells = {
        "999999999999999": 999999999999999,
        "9007199254740993": "9007199254740993",
        "-0.123456789012345": -0.123456789012345,
        "0.1234567890123456": "0.1234567890123456",
        "0.25::double": 0.25,
        "'nan'::double": "nan",
        "false": False,
        "date '2026-01-31'": datetime(2026, 1, 31),
        "date '1900-02-28'": "1900-02-28",
        "timestamp '2026-01-31 21:30:05'": datetime(2026, 1, 31, 21, 30, 5),
        "timestamptz '2026-01-31 21:30:00+02'": datetime(2026, 1, 31, 19, 30),
        "time '06:15'": time(6, 15),
        "null": None,
        "[1, 2]": "[1, 2]",
    }
    (notice,) = sqltopn.sql(f"select {', '.join(cells)}").write("all.xlsx")
    assert sheet_rows("all.xlsx")[1] == tuple(cells.values())
    assert "wrote 2 numbers as text" in notice
    assert notice.partition("; --round")[0] in notes_of("all.xlsx")


def test_average_is_a_number_and_a_sum_that_must_be_text_gets_no_chart():
    path = table([("k", "n", "big"), ("a", 1, 2**60), ("a", 0, 1), ("a", 0, 1)])
    sqltopn.top(path, by="k", avg="n").write("avg.xlsx")
    assert sheet_rows("avg.xlsx")[1] == (1, "a", pytest.approx(1 / 3))
    assert [ranges[1] for _, ranges in charts_of("avg.xlsx")] == ["Ranking!$B$2"]
    sqltopn.top(path, by="k", sum="big").write("sum.xlsx")
    assert (sheet_rows("sum.xlsx")[1], charts_of("sum.xlsx")) == ((1, "a", str(2**60 + 2)), [])


def test_round_sets_the_places_of_fractions_but_not_of_counts():
    path = table([("k", "n"), ("a", "1.5")])
    sqltopn.top(path, by="k", sum="n", with_="count", share=True, round=3).write("top.xlsx")
    formats = [cell.number_format for cell in openpyxl.load_workbook("top.xlsx")["Ranking"][2]]
    assert formats == ["0", "@", "#,##0.000", "#,##0", "0.0%", "0.0%"]


def test_each_group_has_a_chart_of_its_first_rows():
    path = table([("g", "k"), *(("x", f"k{n}") for n in range(60)), ("y", "long " * 30)])
    sqltopn.top(path, by="k", per="g", n="all", reading=sqltopn.ReadOptions(header=True)).write(
        "g.xlsx"
    )
    (first, first_ranges), (_, second_ranges) = charts_of("g.xlsx")
    assert first.endswith("\nx\nThe first 50 of 60 rows")
    assert first_ranges[1:] == ["Labels!$A$2:$A$51", "Ranking!$D$2:$D$51"]
    assert second_ranges[1:] == ["Labels!$A$62", "Ranking!$D$62"]
    label = openpyxl.load_workbook("g.xlsx", data_only=True)["Labels"]["A62"].value
    assert (len(label), label.count("…")) == (60, 1)


def test_inexact_ranking_says_so_on_its_tab_and_chart():
    sqltopn.map_reduce("orders", FIXTURES / "orders", n=3, strategy="local-top").write("j.xlsx")
    assert sheet_rows("j.xlsx", "Ranking (not exact)")[1] == (1, "21010102", 26, 118)
    assert "Not exact" in charts_of("j.xlsx")[0][0]


def test_export_has_one_sheet_unless_rows_were_skipped():
    sqltopn.export("words", write("w", WORDS), "clean.xlsx")
    assert openpyxl.load_workbook("clean.xlsx").sheetnames == ["Rows"]
    skipping = sqltopn.ReadOptions(skip_bad=True)
    sqltopn.export("words", write("v", WORDS + "x\tmany\n"), "some.xlsx", reading=skipping)
    assert sheet_rows("some.xlsx") == sheet_rows("clean.xlsx")
    assert "skipped 1 bad row" in notes_of("some.xlsx")


def test_large_workbook_is_written_row_by_row_with_the_same_cells(monkeypatch):
    monkeypatch.setattr("sqltopn.output.workbook._MOST_CELLS_IN_MEMORY", 0)
    result = hostile_ranking()
    result.write("top.xlsx")
    assert sheet_rows("top.xlsx")[1:] == result.rows


def test_text_that_no_cell_holds_is_refused():
    with pytest.raises(sqltopn.OutputError, match="32,767 characters; face has more"):
        sqltopn.sql("select repeat('😀', 16384) as face").write("long.xlsx")
    assert os.listdir() == []
