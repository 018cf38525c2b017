"""Workbooks, archives, JSON and text as other programs write them, and absurd ones."""

import io
import os
import subprocess
import sys
import zipfile
from datetime import timedelta

import openpyxl
import pytest
import xlsxwriter
from helpers import COMMAND, FIXTURES, ranked, summed, write

import sqltopn
from sqltopn import InputError, JobOptions, Question, ReadOptions

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BY_K, SUMS = Question(by="k"), summed("n", by="k")
SHEET = "xl/worksheets/sheet1.xml"


def with_formulas(*results, **cells):
    """XlsxWriter saves 0 for a result of None."""
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["k", "n"])
        for row, result in enumerate(results, 1):
            sheet.write(row, 0, "a"), sheet.write_formula(row, 1, "=1+1", None, result or 0)
        for place, value in cells.items():
            sheet.write(place, value)
    return "in.xlsx"


def edited(path, **edits):
    """Each edit is a function of a part's text: the `sheet`, the `book` or an ods's `content`."""
    names = {SHEET: "sheet", "xl/workbook.xml": "book", "content.xml": "content"}
    with zipfile.ZipFile(path) as old, zipfile.ZipFile("edited", "w") as new:
        for name in old.namelist():
            edit = edits.get(names.get(name))
            new.writestr(name, edit(old.read(name).decode()) if edit else old.read(name))
    return "edited"


def calculated(book):
    return book.replace(' fullCalcOnLoad="1"', "")


def prefixed(sheet):
    sheet = sheet.replace("<", "<x:").replace("<x:/", "</x:").replace("<x:?", "<?")
    return sheet.replace("xmlns=", "xmlns:x=")


def test_zeros_in_place_of_results_stop_the_run_but_real_results_count():
    with pytest.raises(InputError, match="B2 has a formula whose result was never saved"):
        ranked("table", with_formulas(None, None), SUMS, skip_bad=True)
    assert ranked("table", edited("in.xlsx", book=calculated), SUMS) == [("a", 0)]
    assert ranked("table", with_formulas(0, 2, 3), SUMS) == [("a", 5)]
    with pytest.raises(InputError, match="C2 has a formula"):
        ranked("table", with_formulas(2, C1="m", C2="=B2"), SUMS)


@pytest.mark.parametrize("dress", [str, prefixed])
@pytest.mark.parametrize(
    ("cell", "book"),
    [
        ('<c r="B9001" t="str"><f>1+1</f></c>', calculated),
        ('<c s="0" r="B9001">\n <f t="shared" si="0"/>\n <v/>\n</c>', calculated),
        ('<c r="B9001"><f>1+1</f><v>2</v></c><c r="C9001" t="str"><f>1</f><v></v></c>', str),
    ],
)
def test_formula_without_a_result_stops_the_run_however_it_is_written(cell, book, dress):
    last = '<c r="B9001"><f>1+1</f><v>2</v></c>'
    path = with_formulas(*[2] * 9000)
    path = edited(path, book=book, sheet=lambda xml: dress(xml.replace(last, cell)))
    with pytest.raises(InputError, match=r"[BC]9001 has a formula"):
        ranked("table", path, SUMS)


def test_empty_text_is_a_result_in_a_workbook_that_was_calculated():
    def emptied(sheet):
        return sheet.replace('"B2"><f>1+1</f><v>2</v>', '"B2" t="str"><f>""</f><v></v>')

    path = edited(with_formulas(2), book=calculated, sheet=emptied)
    assert ranked("table", path, BY_K) == [("a", 1)]


def ods_with(rows):
    def add(content):
        return content.replace("</table:table>", f"{rows}</table:table>", 1)

    return edited(FIXTURES / "workbooks/merged.ods", content=add)


def test_formula_without_a_result_in_ods():
    cells = '<table:table-cell/><table:table-cell table:formula="of:=1+1"/>'
    with pytest.raises(InputError, match=r"B\d+ has a formula"):
        ranked("table", ods_with(f"<table:table-row>{cells}</table:table-row>"), BY_K)


def stray_in_ods():
    return ods_with(
        '<table:table-row table:number-rows-repeated="999000"><table:table-cell/></table:table-row>'
        '<table:table-row><table:table-cell table:number-columns-repeated="95"/>'
        '<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )


def nested(layout, depth):
    return write("deep", layout % ('{"k": "a", "d": %s}' % ("[" * depth + "]" * depth)))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: with_formulas(2, CR1000000="x"), "column CR and row 1,000,000, with only 5"),
        (stray_in_ods, "reaches to column CR"),
        (lambda: nested('{"k": "b"}\n%s\n', 100_000), "nested"),
        (lambda: nested('[{"k": "b"}, %s]', 100_000), "nested"),
        (lambda: nested('{"rows": [%s]}', 100_000) + "[rows]", "nested"),
    ],
)
def test_absurd_input_is_refused_within_1_gb_and_10_seconds(make, message):
    command = [*COMMAND, "export", make(), "-f", "csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        said = run.stderr.read()
        _, status, used = os.wait4(run.pid, 0)
    assert (os.waitstatus_to_exitcode(status), "Traceback" in said) == (1, False)
    assert message in said
    assert used.ru_utime + used.ru_stime < 10
    assert used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) < 10**9


def test_sheet_with_a_stray_cell_does_not_stop_another():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "k"
    good = book.create_sheet("Good")
    good.append(["k", "n"]), good.append(["a", 1])
    good["XFD1048576"].number_format = "0.0"
    book.save("in.xlsx")
    assert ranked("table", "in.xlsx[Good]", SUMS) == [("a", 1)]


def test_durations_keep_their_fractions():
    book = openpyxl.Workbook()
    for cell in ["k", *(timedelta(seconds=s) for s in (61.25, 61.5, 90_000, -0.5))]:
        book.active.append([cell, "n"])
    book.save("in.xlsx")
    keys = {key for key, _ in ranked("table", "in.xlsx", BY_K)}
    assert keys == {"00:01:01.25", "00:01:01.5", "25:00:00", "-00:00:00.5"}


def test_our_own_workbook_reads_back_without_its_notes():
    sqltopn.top(write("f", "k,n\na,1\na,2\n"), SUMS).write("top.xlsx")
    result = sqltopn.top("top.xlsx", summed("sum_n", by="k"))
    assert result.rows == [(1, "a", 3)]
    assert "skipped the sheet Notes" in result.notices[0]


@pytest.mark.parametrize(
    ("content", "what"),
    [
        ('\ufeff\n<html xmlns:x="urn:x">\n<body><table>', "HTML"),
        ("<table border=1><tr><td>k</td></tr></table>".encode("utf-16"), "HTML"),
        ('<?xml version="1.0"?>\n<Workbook>', "XML"),
    ],
)
def test_markup_under_the_name_of_a_workbook_is_called_what_it_is(content, what):
    with pytest.raises(InputError, match=rf"in\.xls: this is {what}, and neither a workbook"):
        ranked("table", write("in.xls", content), BY_K, skip_bad=True)


def test_tags_can_still_be_data():
    assert ranked("words", write("w", "<html>\t5\n<table>\t7\n")) == [("<table>", 7), ("<html>", 5)]
    assert ranked("lines", write("page", "<html>\n<p>\n<p>\n"))[0] == ("<p>", 2)


@pytest.mark.parametrize(
    ("saved_as", "encoding"), [("utf-8", "utf-8"), ("utf-8", "gbk"), ("gbk", "gbk")]
)
def test_names_in_a_zip_without_the_flag_for_utf8_and_with_backslashes(saved_as, encoding):
    name, content = "市=北京\\销售.csv".encode(saved_as), io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("?" * len(name), "k\na\n")
    write("t.zip", content.getvalue().replace(b"?" * len(name), name))
    for path in ("t.zip", "t.zip/市=北京/销售.csv"):
        rows = ranked("table", path, Question(by=["市", "file"]), encoding=encoding)
        assert rows == [("北京", "t.zip/市=北京/销售.csv", 1)]


def test_zstd_with_the_longest_window():
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    write("f.zst", packer.compress(b"k\na\na\n") + packer.flush())
    assert ranked("table", "f.zst", BY_K) == [("a", 2)]


@pytest.mark.parametrize(
    "above", ["Starting on :8080\n", "[main] up, at last\n\n7\n", "  ____ banner ____\n" * 40]
)
def test_lines_of_text_above_and_among_json_lines_are_bad_rows(above, fast_paths):
    write("log", above + '{"k": "a"}\n' * 20 + "panic: oh\n" + '{"k": "b"}\n')
    with pytest.raises(InputError, match=r"(?s)log:1: not valid JSON.*--skip-bad"):
        ranked("table", "log", BY_K)
    reading, bad = ReadOptions(skip_bad=True), 1 + len(list(filter(None, above.splitlines())))
    for result in (
        sqltopn.top("log", BY_K, reading=reading),
        sqltopn.map_reduce("log", BY_K, reading=reading, job=JobOptions(split_size=100)),
    ):
        assert (result.rows, result.bad_rows) == ([(1, "a", 20), (2, "b", 1)], bad)


def test_table_with_stray_lines_of_json_stays_a_table():
    write("f", "k,n\n" + 'a,1\na,2\n{"error": "timeout"}\n' * 3)
    assert ranked("table", "f", SUMS, skip_bad=True) == [("a", 9)]


@pytest.mark.parametrize("above", [1, 9000])
@pytest.mark.parametrize("bad", ['{"x": 1, "x": 2}', '{"x": "\\ud83d"}'])
def test_fields_of_bad_records_are_no_columns(bad, above):
    write("f", '{"k": "a"}\n' * above + bad + '\n{"k": "b"}\n')
    result = sqltopn.sql("from t limit 0", tables={"t": "f"}, reading=ReadOptions(skip_bad=True))
    assert (result.columns, result.bad_rows) == (["k"], 1)


def test_deep_nesting_short_of_the_limit_is_read():
    assert ranked("table", nested("%s\n", 500), BY_K) == [("a", 1)]


def test_early_nul_does_not_make_a_log_binary():
    assert ranked("lines", write("f", "a\n\0\0\0b\na\n")) == [("a", 2), ("\0\0\0b", 1)]
    for text in ("a\nb\n", "Привет мир\n"):
        with pytest.raises(InputError, match="--encoding utf-16"):
            ranked("lines", write("f", text.encode("utf-16-le")))


def test_ligatures_are_their_letters():
    write("f", "ﬁrst first oﬃce Office ﬂy")
    assert ranked("text", "f", stop_words=write("stop", "ﬂy")) == [("first", 2), ("office", 2)]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_chinese_word_goes_on_past_a_margin_but_not_into_the_next_post(end):
    text = "我们喜欢在北京喝茶，朋友们也喜欢图书馆和博物馆" * 40
    write("f", end.join(text[at : at + 20] for at in range(0, len(text), 20)))
    whole = ranked("text", write("whole", text), Question(n="all"))
    result = sqltopn.map_reduce("text", "f", Question(n="all"), job=JobOptions(split_size=61))
    assert [row[1:] for row in result.rows] == whole == ranked("text", "f", Question(n="all"))
    write("posts", f"很好，我在北京{end}大学生活很有意思，我们都很喜欢这里{end}" * 3)
    assert ("北京", 3) in ranked("text", "posts", Question(n="all"))
