"""Parquet files from several programs, in one run."""

from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import cli, ranked, summed, write

import sqltopn
from sqltopn import InputError, Question
from sqltopn.formats.parquet import Parquet


def save(name, query):
    write(name, "")
    duckdb.connect().execute(f"copy ({query}) to '{name}' (format parquet)")


@pytest.mark.parametrize(
    ("one", "other", "key"),
    [
        ("7", "7::double", "7"),
        ("10000000000000000", "1e16", "10000000000000000"),
        ("1.5", "1.50", "1.5"),
        ("100.0", "100", "100"),
        ("'café'", "encode('café')", "café"),
        (
            "'2024-01-01 10:00:00.5'::timestamp_ms",
            "'2024-01-01 10:00:00.5'::timestamp_ns",
            "2024-01-01 10:00:00.5",
        ),
        ("date '2024-01-01'", "timestamp '2024-01-01'", "2024-01-01 00:00:00"),
    ],
)
def test_one_value_in_two_types_is_one_key(one, other, key):
    save("in/a", f"select {one} k")
    save("in/b", f"select {other} k")
    assert ranked("table", "in", Question(by="k")) == [(key, 2)]
    assert sqltopn.map_reduce("table", "in", Question(by="k")).rows == [(1, key, 2)]
    assert sqltopn.sql("select count(distinct k) from t", tables={"t": "in"}).rows == [(1,)]


def test_doubles_beside_whole_numbers_in_text_are_one_key():
    save("in/a", "select 7::double k")
    write("in/b", "k\n7\n")
    assert ranked("table", "in", Question(by="k")) == [("7", 2)]


def test_filter_sees_nan_that_the_statistics_leave_out():
    pq.write_table(pa.table({"k": ["a", "b", "c"], "v": [1.0, float("nan"), 1.0]}), "p")
    assert ranked("table", "p", Question(by="k", where="v is null")) == [("b", 1)]


def test_decimal_that_would_be_rounded_is_refused_only_if_it_is_used():
    wide = pa.array([Decimal(10**45 + 1)], pa.decimal256(50, 0))
    pq.write_table(pa.table({"k": ["a"], "v": wide}), "p")
    assert ranked("table", "p", Question(by="k")) == [("a", 1)]
    for question in (summed("v", by="k"), Question(by="v")):
        with pytest.raises(InputError, match="p: v is a decimal of 50 digits"):
            ranked("table", "p", question)


@pytest.mark.parametrize(("count", "kind"), [(2**62, "int64"), (2**63, "decimal128(38, 0)")])
def test_whole_sums_are_bigint_where_they_fit(count, kind):
    cli("top", "words", write("w", f"a\t{count}\n"), "-o", "top.parquet")
    table = pq.read_table("top.parquet")
    assert (str(table["count"].type), table["count"].to_pylist()) == (kind, [count])


def test_files_with_the_schema_of_the_first_are_not_opened_one_by_one(monkeypatch):
    described, describe = [], Parquet.describe.__func__
    spy = classmethod(lambda *given: described.append(given[2].name) or describe(*given))
    monkeypatch.setattr(Parquet, "describe", spy)
    Path("in").mkdir()
    for number in range(8):
        row = {3: "1.5 AS n, 'b' AS k", 5: "'b' AS k, 1.5 AS n"}.get(number, "'a' AS k, 1 AS n")
        duckdb.execute(f"COPY (SELECT {row}) TO 'in/{number}[x].parquet'")
    assert sqltopn.top("in", by="k", sum="n").rows == [(1, "a", 6), (2, "b", 3)]
    assert described == ["in/0[x].parquet", "in/3[x].parquet", "in/5[x].parquet"]
    Path("in/6[x].parquet").write_bytes(Path("in/6[x].parquet").read_bytes()[:-9])
    with pytest.raises(sqltopn.InputError, match=r"6.x..parquet: the Parquet file is cut short"):
        sqltopn.top("in", by="k")


@pytest.mark.parametrize("command", [sqltopn.top, sqltopn.map_reduce])
def test_damage_inside_a_file_is_reported_with_its_name(command):
    for name in "abc":
        save(f"t/{name}.parquet", "select 'key' || range % 50 as k from range(1000)")
    content = Path("t/b.parquet").read_bytes()
    write("t/b.parquet", content[:4] + b"\xff" * 8 + content[12:])  # The first page's header.
    with pytest.raises(InputError, match=r"t/b\.parquet: the file is corrupt"):
        command("t", by="k")
