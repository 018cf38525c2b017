"""Workbooks and zip archives. LibreOffice saved fixtures/workbooks/sales.*"""

import io
import pickle
import zipfile
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
from helpers import FIXTURES, ranked, summed, write

import sqltopn
from sqltopn import InputError, Question, ReadOptions
from sqltopn.stores.held import Held

BOOKS = FIXTURES / "workbooks"
SUFFIXES = pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
TABLE = "item,qty\nmug,1\n"
LOCKED_ODS = {
    "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
    "META-INF/manifest.xml": "<manifest:manifest><manifest:file-entry><manifest:encryption-data>"
    "</manifest:encryption-data></manifest:file-entry></manifest:manifest>",
    "content.xml": b"\x8f\x03",
}
QUANTITIES = summed("qty", by="item")


def zipped(members, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def workbook(merges=(), **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merges:
            sheet.merge_cells(cells)
    book.save("in.xlsx")
    return "in.xlsx"


@SUFFIXES
def test_workbook_with_formulas_a_merged_title_dates_and_a_total(suffix):
    result = sqltopn.sql("from t", tables={"t": BOOKS / f"sales.{suffix}"})
    assert result.columns == ["day", "customer", "item", "qty", "price", "amount"]
    assert [(*row[:4], row[5]) for row in result.rows] == [
        (datetime(2026, 3, 5), "17850", "mug", 3, Decimal("0.3")),
        (datetime(2026, 3, 5), "007", "pen\nblue", 1, Decimal("1.422")),
        (datetime(2026, 3, 18, 14, 30), "17850", "mug", 2, 2409),
        (datetime(2026, 3, 20), "13047", "茶杯", -1, -25),
    ]
    for skipped in ("1 title line", "1 row of totals", "1 hidden sheet (Errors)"):
        assert skipped in " ".join(result.notices)


@SUFFIXES
def test_error_in_a_cell_is_placed_by_sheet_and_row(suffix):
    with pytest.raises(InputError, match=rf"{suffix}\[Errors\]:4: share is not a number: #DIV/0!"):
        ranked("table", BOOKS / f"sales.{suffix}", summed("share", by="item"), sheet="errors")


@SUFFIXES
def test_encrypted_and_damaged_workbooks_say_so(suffix):
    locked = BOOKS / f"locked.{suffix}" if suffix != "ods" else write("locked", zipped(LOCKED_ODS))
    with pytest.raises(InputError, match="the workbook is encrypted"):
        ranked("table", locked, QUANTITIES)
    with pytest.raises(InputError, match="cut short or corrupt"):
        ranked("table", write("cut", (BOOKS / f"sales.{suffix}").read_bytes()[:3000]), QUANTITIES)


def test_several_sheets_need_a_choice():
    book = workbook(Jan=[["item", "qty"], ["mug", 1]], Feb=[["Qty", "Item"], [2, "mug"]])
    with pytest.raises(InputError, match=r"(?s)filled sheets: Jan, Feb.*--sheet"):
        ranked("table", book, QUANTITIES)
    with pytest.raises(InputError, match="no sheet is called Mar; it has Sheet, Jan, Feb"):
        ranked("table", book, QUANTITIES, sheet="Mar")
    assert ranked("table", book, QUANTITIES, sheet="feb") == [("mug", 2)]
    by_sheet = ranked("table", book, summed("qty", by="file"), sheet="all")
    assert by_sheet == [("in.xlsx[Feb]", 2), ("in.xlsx[Jan]", 1)]


def test_label_that_is_merged_down_stands_for_each_row_and_an_amount_counts_once():
    rows = [["item", "qty", "fee"], ["mug", 1, 5], [None, 2, None], [None, 4, 1]]
    result = sqltopn.top(
        workbook(["A2:A3", "C2:C3"], S=rows), summed("qty", by="item", with_="sum(fee)")
    )
    assert result.rows == [(1, None, 4, 1), (2, "mug", 3, 5)]
    assert "cells are merged over rows" in result.notices[0]


def test_merged_numbers_on_the_left_are_labels_and_a_merged_title_stays_one_line():
    rows = [
        ["Sales"],
        [],
        ["order", "region", "town", "qty"],
        [7, "north", None, 1],
        [None] * 3 + [2],
    ]
    book = workbook(["A1:D2", "A4:A5", "B4:C5"], S=rows)
    assert ranked("table", book, summed("qty", by=["order", "region"])) == [("7", "north", 3)]


def test_label_that_is_merged_down_in_ods():
    assert ranked("table", BOOKS / "merged.ods", QUANTITIES) == [("mug", 3), ("pen", 1)]


def test_long_and_small_numbers_keep_their_digits():
    rows = [["item", "qty"], [4000123456789010, 1e-7], [4000123456789011, 2]]
    assert ranked("table", workbook(S=rows), QUANTITIES) == [
        ("4000123456789011", 2),
        ("4000123456789010", Decimal("0.0000001")),
    ]


def test_formula_without_a_result_stops_only_its_own_sheet():
    book = workbook(Data=[["item", "qty"], ["mug", 1]], Sums=[["item", "qty"], ["mug", "=1+1"]])
    assert ranked("table", book, QUANTITIES, sheet="Data") == [("mug", 1)]
    with pytest.raises(
        InputError, match=r"\[Sums\]: B2 has a formula whose result was never saved"
    ):
        ranked("table", book, QUANTITIES, sheet="Sums")


def test_what_was_taken_out_of_a_file_travels_to_a_worker_with_its_bytes():
    sent = pickle.dumps(Held(Path(write("scratch", "rows"))).file("sheet"))
    Path("scratch").unlink()
    assert pickle.loads(sent).read(0, 4) == b"rows"


def test_zip_is_a_folder_whose_names_never_reach_the_disk():
    inner = zipped({"day=2/b.csv": TABLE}, zipfile.ZIP_BZIP2)
    members = {
        "../../day=1/a.csv": TABLE,
        "/tmp/in.zip": inner,
        "_old.csv": TABLE,
        ".DS_Store": "x",
    }
    result = sqltopn.top(write("d/t.zip", zipped(members)), summed("qty", by=["day", "file"]))
    assert result.rows == [
        (1, "1", "d/t.zip/../../day=1/a.csv", 1),
        (1, "2", "d/t.zip//tmp/in.zip/day=2/b.csv", 1),
    ]
    assert result.notices[0].startswith("skipped d/t.zip/_old.csv: ")
    assert [str(path) for path in Path().rglob("*")] == ["d", "d/t.zip"]


def test_fault_in_a_zip_is_placed_by_member_and_line():
    write("t.zip", zipped({"a.csv": TABLE, "b/c.csv": TABLE + "pen,2\ncap\n"}))
    with pytest.raises(InputError, match=r"t\.zip/b/c\.csv:4: expected 2 fields"):
        ranked("table", "t.zip", QUANTITIES)
    assert sqltopn.top("t.zip", QUANTITIES, reading=ReadOptions(skip_bad=True)).bad_rows == 1
    assert ranked("text", "t.zip", Question(n=1)) == [("1", 2)]


def test_path_into_a_zip_chooses_members_and_takes_each_once():
    write(
        "t.zip", zipped({"README": "Hello, world", "d/a.csv": TABLE, "d/b.csv": TABLE, "_c": TABLE})
    )
    for paths, count in [
        ("t.zip/d/a.csv", 1),
        ("t.zip/d", 2),
        ("*.zip/*/?.csv", 2),
        ("t.zip/**/a.csv", 1),
        (["t.zip/d/", "./t.zip/d/b.csv", "t.zip/_c"], 3),
    ]:
        assert ranked("table", paths, QUANTITIES) == [("mug", count)]
    with pytest.raises(InputError, match=r"t\.zip/e: no files found"):
        ranked("table", "t.zip/e", QUANTITIES)


def changed(content, after, offset, data):
    at = content.index(after) + offset
    return content[:at] + data + content[at + len(data) :]


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)}) if depth else TABLE


STORED = zipped({"a.csv": TABLE}, zipfile.ZIP_STORED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (changed(STORED, b"PK\1\2", 8, b"\1"), r"t/a\.csv: it is encrypted"),
        (changed(STORED, b"PK\1\2", 10, b"\x09"), "Deflate64"),
        (changed(STORED, b"PK\1\2", 24, b"\0\0\0\xf0"), "more than the limit"),
        (changed(STORED, b"mug,1", 4, b"7"), r"t/a\.csv: the archive is cut short or corrupt"),
        (STORED[:-10], "cut short or corrupt"),
        (nested(5), "nested 4 deep"),
        (zipped({}), "no files found"),
        (zipped({"a.csv": TABLE, "a.csv.bak": TABLE}), "look like copies"),
        (zipped({"a.csv": TABLE, "./a.csv": TABLE}), "two members have this name"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "a document, not a table"),
        (zipped({"t/_delta_log/0.json": "{}", "t/a.csv": TABLE}), "Delta"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_zip_that_cannot_be_trusted_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        ranked("table", write("t", content), QUANTITIES, skip_bad=True)


def test_zip_beside_what_was_unpacked_from_it_would_count_twice():
    write("d/export.zip", zipped({"jan/a.csv": TABLE})), write("d/jan/a.csv", TABLE)
    with pytest.raises(InputError, match=r"d/jan/a\.csv is a copy of d/export\.zip/jan/a\.csv"):
        ranked("table", "d", QUANTITIES)
    assert ranked("table", ["d/export.zip", "d/jan"], QUANTITIES) == [("mug", 2)]
    write("d/jan/a.csv", TABLE.replace("1", "2"))
    assert ranked("table", "d", QUANTITIES) == [("mug", 3)]
