"""Which files are read, and how their bytes become text."""

import bz2
import gzip
import lzma
import os
import threading

import duckdb
import pytest
from helpers import ORDERS, cli, cli_json, ranked, summed, write

import sqltopn
from sqltopn import InputError, Question


def test_folder_is_read_at_any_depth_without_hidden_names():
    for name in ("in/part-r-00000", "in/count=9/b.data7", "in/_SUCCESS", "in/.a.crc", "in/_logs/x"):
        write(name, "a\t1\n")
    os.symlink("..", "in/count=9/loop")
    assert (
        ranked("words", "in") == ranked("words", "in/*") == ranked("words", "in/**") == [("a", 2)]
    )


@pytest.mark.parametrize(
    "name", ["a[1]", "a*", "a?", "it's", "a b", "a\\[1]", "a\n1", "a\udcff", "{a1}", "a.gz"]
)
def test_an_existing_path_is_that_file_and_no_other(name):
    write("a1", "wrong\t1\n")
    assert ranked("words", write(name, "right\t1\n")) == [("right", 1)]


def test_file_reached_twice_is_read_once():
    write("in/a", "a\t1\n")
    os.symlink("in/a", "link")
    assert ranked("words", ["in", "in/a", "./in/*", "link"]) == [("a", 1)]


@pytest.mark.parametrize("path", ["nowhere", "*.csv", "empty"])
def test_path_that_matches_nothing_is_named(path):
    os.mkdir("empty")
    with pytest.raises(InputError, match="no files found") as failure:
        ranked("words", [write("a", "a\t1\n"), path])
    assert path in str(failure.value)


@pytest.mark.parametrize(
    "content",
    ["", "\ufeff", "\n\n", "orderid,userid,payment,productid", gzip.compress(b"", mtime=0)],
)
def test_empty_and_header_only_files_have_no_rows(content):
    write("empty", content)
    assert ranked("orders", "empty") == ranked("table", "empty", Question(by=("userid",))) == []
    assert ranked("orders", ["empty", write("o", ORDERS)], summed("payment"))[0] == ("B", 101)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_archives_are_read_whole_or_refused(compress):
    lines = "".join(f"w{number}\t{number}\n" for number in range(20_000)).encode()
    archive = compress(lines)
    assert ranked("words", write("two", archive + archive))[0] == ("w19999", 39998)
    for damaged in (archive[:-9], archive[:-6] + bytes([archive[-6] ^ 1]) + archive[-5:]):
        with pytest.raises(InputError, match=r"damaged: .*cut short or corrupt"):
            ranked("words", write("damaged", damaged))


def test_standard_input_may_be_compressed():
    assert cli_json("top", "words", "-", stdin=gzip.compress(b"a\t1\na\t2\n"))[0]["count"] == 3
    assert "stdin:2" in cli("top", "words", "-", stdin="a\t1\nb\n", status=1).stderr


def test_named_pipe_is_read_once():
    os.mkfifo("pipe")
    threading.Thread(target=write, args=("pipe", "a\t1\n  \nb\t2\n")).start()
    assert ranked("words", "pipe") == [("b", 2), ("a", 1)]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-be", "utf-8-sig"])
def test_named_encoding_is_read(encoding):
    write("w", "苹果\t5\r\n香蕉\t7\r\n".encode(encoding))
    assert ranked("words", "w", encoding=encoding) == [("香蕉", 7), ("苹果", 5)]


def test_bad_bytes_are_an_error_even_late_and_in_a_column_that_is_not_read():
    write("o", b"o,u,1,A\n" * 50_000 + b"o,caf\xe9,1,A\n")
    with pytest.raises(InputError, match=r"(?s)o:50001: .*--encoding"):
        ranked("orders", "o", skip_bad=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04\x14\x00", "workbook"),
        (b"\x7fELF\x02\x01\x00\x00", "binary"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "binary"),
        ("a\t1\n".encode("utf-16"), "--encoding utf-16"),
        (b"PAR1\x15\x00\x15", "Parquet"),
        (b"x" * 2_100_000, "f:1: a line is over 2 MB"),
        (b"a\t1\n" * 50_000 + b"x" * 40_000_000, "f:50001: a line is over 2 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_table_is_called_what_it_is(content, message):
    with pytest.raises(InputError, match=message):
        ranked("words", write("f", content), skip_bad=True)


def test_line_just_under_the_limit_is_read():
    word = "x" * 1_999_000
    assert ranked("words", write("w", f"a\t1\n{word}\t2\n \n")) == [(word, 2), ("a", 1)]


def test_many_small_files_with_one_bad_line():
    for number in range(1500):
        write(f"in/{number:04}", "word\tcount\na\t1\n" if number % 2 else "a\t1\n")
    write("in/0777", "a\t1\nb\n")
    assert ranked("words", "in", skip_bad=True) == [("a", 1500)]


def test_parquet_follows_the_same_rules_and_mixes_with_text():
    rows = (
        "(1, 'u', 0.1::DOUBLE, ' A'), (2, 'u', 'nan', 'A'), (3, 'u', 1, NULL), (4, 'u', NULL, 'B')"
    )
    duckdb.connect().execute(
        f"COPY (FROM (VALUES {rows}) t(\"Order ID\", userid, payment, productid)) TO 'p.parquet'"
    )
    paths = ["p.parquet", write("o", "o,u,0.2,A\n")]
    with pytest.raises(InputError, match=r"p\.parquet:3: productid is empty"):
        ranked("orders", paths)
    result = sqltopn.top(
        "orders", paths, summed("payment"), reading=sqltopn.ReadOptions(skip_bad=True)
    )
    assert [(key, str(value)) for _, key, value in result.rows] == [("A", "0.3"), ("B", "None")]
    assert (result.rows_read, result.bad_rows, result.bad_values) == (4, 1, 0)
    assert "1 cell such as NA" in result.notices[0]
