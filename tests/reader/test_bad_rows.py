"""Every line is counted or accounted for, wherever it falls."""

import csv
import io
from pathlib import Path

import pytest
from helpers import cli, ranked, summed, write
from hypothesis import given
from hypothesis import strategies as st

import sqltopn
from sqltopn import InputError, JobOptions, Limits, ReadOptions
from sqltopn.formats.delimited.quotes import in_quotes
from sqltopn.formats.delimited.records import Dialect
from sqltopn.formats.delimited.repairing import mending
from sqltopn.formats.span import ByteSpan
from sqltopn.ranking.shortcuts import Shortcuts
from sqltopn.runtime.engine import Engine
from sqltopn.stores.disk import private_copy

SKIPPING = ReadOptions(skip_bad=True)
LINE = "c13a009e-a950-42f6-8eab-8e28d1406fe0,U101020001390,1008, 2101018\n"


@pytest.mark.parametrize("before", [0, 3, 40_000])
@pytest.mark.parametrize(
    ("kind", "bad", "reason"),
    [
        ("orders", "o9,u9,1", "expected 4 fields, found 3"),
        ("orders", "o9,u9,1,250,B", "expected 4 fields, found 5"),
        ("orders", 'o9,"u9,1,B', "a quote is not closed"),
        ("orders", 'o9,u9,1,"B" C', "a quote is not closed"),
        ("orders", 'o9,"u "9" x",1', "a quote is not closed"),
        ("orders", 'o9,"u"9,1,"', "a quote is not closed"),
        ("orders", "o9,u9,1, ", "productid is empty"),
        ("words", "\t4", "word is empty"),
        ("words", "b\t", "count is empty"),
        ("words", "b\t4x", "count is not a number: 4x"),
    ],
)
def test_bad_row_is_named_or_skipped(kind, bad, reason, before):
    good = "o1,u1,1,A\n" if kind == "orders" else "A\t1\n"
    paths = [write("first", good), write("second", good * before + f"{bad}\n" + good * 5)]
    with pytest.raises(InputError) as failure:
        ranked(kind, paths)
    assert str(failure.value).startswith(f"second:{before + 1}: {reason}")
    assert f"\n  {bad}\n" in str(failure.value)
    assert "--skip-bad" in str(failure.value)
    result = sqltopn.top(kind, paths, reading=SKIPPING)
    assert (result.rows, result.bad_rows) == ([(1, "A", before + 6)], 1)


@pytest.mark.parametrize("odd", ["o,u,1\n", "\n"], ids=["bad", "blank"])
@pytest.mark.parametrize("boundary", [8_000_000, 32_000_000, 2**25])
def test_no_row_is_lost_at_the_boundaries_of_duckdbs_buffers(boundary, odd, tune):
    """A parallel read_csv returns only the rows before such a line, and raises nothing."""
    before, after = -(-boundary // len(LINE)), 16_923
    # The blank line falls exactly on the boundary; the bad one just after it.
    first = LINE[before * len(LINE) - boundary :] if odd == "\n" else LINE
    write("o", ("x" * (len(first) - 6) + ",u,1,A" if first.count(",") < 3 else first[:-1]) + "\n")
    with open("o", "a") as stream:
        stream.write(LINE * (before - 1) + odd + LINE * after)
    rows, bad = before + after, int(odd != "\n")

    for threads in (1, 2):
        tune(part_size=boundary // 2)
        result = sqltopn.top("orders", "o", reading=SKIPPING, limits=Limits(threads))
        assert (result.rows_read, result.bad_rows) == (rows, bad)
    result = sqltopn.map_reduce("orders", "o", job=JobOptions(boundary), reading=SKIPPING)
    assert (result.rows_read, result.bad_rows) == (rows, bad)
    assert sqltopn.sql("select count(*) from orders", orders="o", reading=SKIPPING).rows == [
        (rows,)
    ]
    if bad:
        with pytest.raises(InputError, match=f"o:{before + 1}: "):
            ranked("orders", "o")


@pytest.mark.parametrize("last", ["A", '5" nails', '""', '" "'])
def test_quote_left_open_long_before_the_end_loses_one_row(last):
    write("o", LINE + 'o,u,1,"B\n' + LINE * 49_999 + f"o,{last},1,A\n")
    result = sqltopn.top("orders", "o", reading=SKIPPING)
    assert (result.rows_read, result.bad_rows) == (50_001, 1)


def test_last_quote_that_looks_like_a_closing_one_may_open_a_field():
    result = sqltopn.top("words", write("w", 'a,1\nb,5,"\nc,1\n"d,",\ne,1\n'), reading=SKIPPING)
    assert ([word for _, word, _ in result.rows], result.bad_rows) == (["a", "c", "e"], 2)


def test_clean_files_need_no_mending(steps):
    write(
        "in/a", '\ufeffTitle\r\nOrder ID;userid;payment;productid\r\no;u;1.234,5;"x\r\ny"\r\n\r\n'
    )
    write("in/b", "o,u,1,P1\no,u,,苹果\no,u,2,zebra,\n" * 5000 + "o,u,0.125,P1\n")
    assert len(ranked("orders", "in", summed("payment"))) == 4
    assert ranked("words", write("w", '  12 new york\n\n 3 "a\n')) == [("new york", 12), ('"a', 3)]
    assert "mend" not in steps()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("last quote after a comma", "k,n,note\n" + 'a,1,"x,y,"\n' * 3000),
        ("bare separators", "k,n,note\n" + "a,1,x\n,,\n" * 3000),
        ("repeated headers", "k,n,note\na,1,x\n" * 3000),
        ("LF header", "k,n,note\n" + '"a","1","x"\r\n' * 3000),
        ("word among ids", "k,n,id\n" + "a,1.0,7\n" * 2999 + "a,1.0,POST\n"),
        ("late places", "k,n,note\n" + "a,1,x\n" * 2999 + "a,1.000,x\n"),
    ],
)
def test_ordinary_untidiness_stays_in_duckdb(name, text, steps):
    write("t", text)
    keys = ("k", "id") if "id" in name else "k"
    assert sum(row[-1] for row in ranked("table", "t", summed("n", by=keys), decimal=".")) == 3000
    reading = ReadOptions(decimal=".")
    assert sqltopn.sql("select sum(n) from t", tables={"t": "t"}, reading=reading).rows == [(3000,)]
    assert {"mend", "copy the good rows"}.isdisjoint(steps())


def test_python_reads_only_the_odd_lines_of_a_file_that_needs_mending(monkeypatch):
    odd, records = [], mending.records
    monkeypatch.setattr(mending, "records", lambda *given: odd.append(1) or records(*given))
    rows = ('o,"u,1",1,A\r\n' + 'o,  "u",1,A\n') * 20_000
    result = sqltopn.top("orders", write("o", rows + "junk\n \n" + rows), reading=SKIPPING)
    assert (result.rows, result.bad_rows, len(odd)) == ([(1, "A", 80_000)], 1, 1)


@pytest.mark.parametrize("label", ["Total", "[TOTAL]", "合计"])
def test_total_row_is_judged_against_its_whole_file(label):
    rest = "a\t1\n" * 40_000
    write("w", f"{rest}{label}\t40000\n\n")
    assert sqltopn.map_reduce("words", "w", job=JobOptions(1000)).rows == [(1, "a", 40_000)]
    with pytest.raises(InputError, match=r"w:40001: .*total"):
        ranked("words", write("w", f"{rest}{label}\t39000\n"))
    assert ranked("words", write("w", f"{rest}{label}\t30000\n"))[1] == (label, 30_000)


@pytest.mark.parametrize("command", [["top"], ["mapreduce", "--split-size", "20"]])
def test_rejects_lists_rows_and_values_by_the_lines_an_editor_shows(command):
    write("o", 'o1,"two\r\nlines",1,A\r\n\r\n=junk\r\no2,u,TBD,A\ro3,u,2,A\n')
    done = cli(*command, "orders", "o", "--sum", "payment", "--rejects", "bad.csv", "-f", "csv")
    assert done.stdout == "rank,productid,sum_payment\n1,A,3\n"
    assert "skipped 1 bad row; treated 1 bad value as missing" in done.stderr
    assert list(csv.reader(io.StringIO(Path("bad.csv").read_text()))) == [
        ["file", "line", "reason", "text"],
        ["o", "4", "expected 4 fields, found 1", "'=junk"],
        ["o", "5", "payment is not a number: TBD", "o2,u,TBD,A"],
    ]


@given(
    st.lists(st.lists(st.text('a, "\n', max_size=4), min_size=2, max_size=3), max_size=4),
    st.sampled_from([0, 508]),
)
def test_cuts_can_tell_whether_a_line_end_is_inside_quotes(rows, padding):
    lines = []
    for row in rows:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerow([row[0], "x" * padding, *row[1:]])
        lines.append(text.getvalue())
    data = "".join(lines).encode()
    row_ends = {len("".join(lines[: count + 1])) for count in range(len(lines))}
    with Engine() as engine:
        file = private_copy(engine, "quoted", [data])
        for end in (at + 1 for at, byte in enumerate(data) if byte == ord("\n")):
            assert in_quotes(ByteSpan(file, 0, end), Dialect(",", True)) == (end not in row_ends)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("shift", [-1, 0, 1, 2])
def test_blank_lines_at_the_edge_of_a_small_buffer_change_no_key(end, shift):
    line = "a" * (2**16 - 2 - len(end)) + "\t1" + end
    write(
        "w", "b" * (len(line) - 2 - len(end) - shift) + "\t1" + end + line * 63 + end * 2 + line * 2
    )
    rows = sqltopn.top("words", "w", limits=Limits(memory=100_000_000)).rows
    assert [count for _, _, count in rows] == [65, 1]


@pytest.mark.parametrize("where", [None, "userid = 'u'"])
@pytest.mark.parametrize(
    ("odd", "bad_rows"), [("o,x,1, ", 1), (",,,", 0), ("Order ID,userid,payment,Product ID", 0)]
)
def test_rows_are_checked_when_keys_are_cleaned_after_grouping(
    odd, bad_rows, where, force_shortcuts
):
    force_shortcuts(lambda *_: Shortcuts(after_grouping=["key_1"]))
    write("o", "o,u,1,A\n" * 200 + f"{odd}\no,u,1, A\n")
    result = sqltopn.top("orders", "o", sqltopn.Question(where=where), reading=SKIPPING)
    assert (result.rows, result.rows_read, result.bad_rows) == ([(1, "A", 201)], 201, bad_rows)


def test_cells_that_are_read_once_for_a_group_are_accounted_for_by_row(force_shortcuts):
    force_shortcuts(lambda *_: Shortcuts(after_grouping=["key_1", "value"]))
    write("t", "k,n\n" + "a,2\na,NA\nb,1\n" * 3 + "b,TBD\n" * 2)
    result = sqltopn.top("t", by="k", avg="n", with_="count", reading=SKIPPING)
    assert (result.rows, result.bad_values) == ([(1, "a", 2, 6), (2, "b", 1, 5)], 2)
    assert "read 3 cells such as NA or - as missing" in result.notices


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        (b"b,1\n", [("a", 9000), ("b", 1)]),
        (b'  "b",1\n', [("a", 9000), ("b", 1)]),
        (b'"b,1\nc,1\n', "t:9002: a quote is not closed"),
        (b"b,\xff\n", "t:9002: not valid utf-8"),
    ],
)
def test_scan_that_runs_beside_the_survey_counts_only_if_that_agrees(
    last, outcome, tune, force_shortcuts, steps
):
    tune(large_input=0)
    force_shortcuts(lambda *_: Shortcuts(after_grouping=["key_1"]))
    write("t", b"k,note\n" + b"a,1234567890\n" * 9000 + last)
    if isinstance(outcome, str):
        with pytest.raises(sqltopn.InputError, match=outcome):
            sqltopn.top("t", by="k")
    else:
        assert [row[1:] for row in sqltopn.top("t", by="k").rows] == outcome
    assert "survey beside the scan" in steps()


def test_export_that_fails_late_or_has_to_start_again_leaves_no_part_of_a_file():
    write("t", "k,n\n" + "=a,1\n" * 50_000 + "b,1.5\nc\n")
    with pytest.raises(sqltopn.InputError, match="t:50003"):
        sqltopn.export("t", "out.csv")
    assert [path.name for path in Path().iterdir()] == ["t"]
    notices = sqltopn.export("t", "out.csv", reading=SKIPPING)
    assert Path("out.csv").read_text() == "k,n\n" + "'=a,1\n" * 50_000 + "b,1.5\n"
    assert "put ' before 50,000 cells" in notices[0]


@pytest.mark.seeds(4)
def test_file_that_is_cut_accounts_for_the_same_lines(chance, tune, steps):
    odd = ["junk", "a,1,2", '"a\nb",1', "k,n", ",", "b,TBD", '  "b",1', "b,2\r"]
    lines = [chance.choice(odd) if chance.random() < 0.01 else "a,1" for _ in range(900)]
    write("t", "\n".join(["k,n", *["a,1"] * 200, "junk", *lines, "a,1\n"]))

    def outcome(rejects):
        result = sqltopn.top("t", by="k", sum="n", reading=ReadOptions(rejects=rejects))
        return result, Path(rejects).read_text()

    whole = outcome("whole.csv")
    tune(large_input=0, part_size=300, least_part_size=300)
    assert outcome("cut.csv") == whole
    assert "cut" in steps()
    assert "t,202," in whole[1]


def test_survey_that_starts_while_sql_guesses_types_is_heeded(tune):
    tune(large_input=0)
    start, query = b"k,note\n" + b"a,1234567890\n" * 9000, "select count(*) from t where k = 'b'"
    assert sqltopn.sql(query, tables={"t": write("t", start + b'  "b",1\n')}).rows == [(1,)]
    with pytest.raises(sqltopn.InputError, match="t:9002: not valid utf-8"):
        sqltopn.sql(query, tables={"t": write("t", start + b"b,\xff\n")})
