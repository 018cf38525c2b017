"""The Python API's keywords, data frames, notebook view and files."""

import pickle
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from helpers import FIXTURES, ORDERS, WORDS, cli, write
from matplotlib.figure import Figure
from readers import SPELLED, cells_of, hostile_ranking, parse_html, table, text_of, with_class

import sqltopn

SHOP = FIXTURES / "shop"
TYPED = """select * from (values
    ('007', 1.50, 2::hugeint, 2::hugeint << 100, date '2026-01-31'), (null, null, null, null, null)
) as t(key, money, whole, huge, day)"""


def test_keywords_ask_what_a_question_does_in_every_function():
    path, asked = write("o", ORDERS), {"by": "userid", "sum": "payment", "n": 2}
    rows = [(1, "U2", 106), (2, "U1", 30)]
    assert sqltopn.top("orders", path, **asked).rows == rows
    assert sqltopn.map_reduce("orders", path, **asked).rows == rows
    assert sqltopn.compare("orders", path, strategies="combine", **asked).exact == rows
    assert sqltopn.sql(sqltopn.top_sql("orders", path, **asked)).rows == rows
    question = sqltopn.Question(by="userid", measure="max", of="payment", n=9)
    assert sqltopn.top("orders", path, question, sum="payment", n=2).rows == rows


def test_unknown_keywords_and_two_measures_are_refused():
    with pytest.raises(TypeError, match=r"'skip_bad'.*reading="):
        sqltopn.top(SHOP, by="name", skip_bad=True)
    for other in ({"avg": "price"}, {"measure": "count"}):
        with pytest.raises(sqltopn.UsageError, match="only one of sum= and"):
            sqltopn.top(SHOP, by="name", sum="price", **other)


def test_name_of_the_command_leads_to_the_function():
    with pytest.raises(TypeError, match=r"call sqltopn\.map_reduce"):
        sqltopn.mapreduce(SHOP, by="name")


def test_pandas_frame_can_be_multiplied_and_plotted():
    result = sqltopn.top(SHOP, by="name", sum="quantity*price as revenue", n=2)
    frame = result.to_pandas().set_index("name")
    axes = (frame["revenue"] * 1.2).plot.barh(ax=Figure().add_subplot())
    assert [bar.get_width() for bar in axes.patches] == pytest.approx([10266, 3729.6])


def test_frames_have_plain_types_with_missing_values_and_with_no_rows():
    for query in (TYPED + " limit 0", TYPED):
        result = sqltopn.sql(query)
        pandas, polars, arrow = result.to_pandas(), result.to_polars(), result.to_arrow()
        assert [dtype.kind for dtype in pandas[["money", "whole", "day"]].dtypes] == list("fiM")
        assert list(map(str, polars.dtypes[:3])) == ["String", "Float64", "Int64"]
        assert list(map(str, arrow.schema.types[:3])) == ["string", "double", "int64"]
    rows = [("007", 1.5, 2, 2.0**101, date(2026, 1, 31)), (None,) * 5]
    assert polars.rows() == rows
    assert [tuple(row.values()) for row in arrow.to_pylist()] == rows
    assert (pandas.iloc[0].tolist()[:4], pandas.iloc[1].isna().all()) == (list(rows[0][:4]), True)


def test_inexact_ranking_carries_its_caveat_into_frames():
    result = sqltopn.map_reduce("orders", FIXTURES / "orders", n=3, strategy="local-top")
    assert result.caveat == "Not exact: computed by local-top."
    assert result.caveat in result.to_pandas().attrs["notes"]
    assert result.caveat in result.to_arrow().schema.metadata[b"notes"].decode()


def test_each_library_is_loaded_only_by_the_work_that_needs_it():
    script = """
import sys, sqltopn
libraries = {"matplotlib", "xlsxwriter", "pandas", "polars", "pyarrow", "sqltopn.output.page"}
result = sqltopn.top("words", "w")
result.write("top.csv")
print(*libraries & set(sys.modules))
sys.modules.update(pandas=None, pyarrow=None, numpy=None)
print(result.to_polars()["count"].sum())
try:
    result.to_pandas()
except sqltopn.OutputError as error:
    print(str(error).rpartition("; ")[2])
"""
    write("w", WORDS)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("\n31\npip install pandas\n", "")


def test_notebook_shows_a_table_with_bars_and_cuts_a_long_one():
    cell = parse_html(hostile_ranking()._repr_html_())
    assert [row[1] for row in cells_of(cell)[1:]] == SPELLED
    assert len(with_class(cell, "bar")) == len(SPELLED)
    assert "mathjax_ignore" in cell.get("class")
    long = parse_html(sqltopn.sql("from range(250)")._repr_html_())
    assert len(cells_of(long)) == 101
    assert "150 more rows not shown" in text_of(long)


def test_result_writes_what_the_command_does_even_after_pickling():
    result = pickle.loads(pickle.dumps(sqltopn.top(SHOP, by="name", avg="price", round=2)))
    result.write("api.html")
    shown = cli("top", SHOP, "--by", "name", "--avg", "price", "--round", "2", "-f", "html").stdout
    assert Path("api.html").read_text() == shown


def test_write_needs_force_and_never_replaces_an_input():
    path = table([("k", "n"), ("a", 1)])
    result = sqltopn.top(path, by="k")
    with pytest.raises(sqltopn.OutputError, match="force=True"):
        result.write(write("old.csv", "old"))
    result.write("old.csv", force=True)
    assert Path("old.csv").read_text() == "rank,k,count\n1,a,1\n"
    comparison = sqltopn.compare(path, by="k", strategies="combine")
    for reader in (result, comparison, sqltopn.sql(f"from '{path}'")):
        with pytest.raises(sqltopn.OutputError, match="one of the inputs"):
            reader.write(path, force=True)


def test_tuples_of_sql_can_be_written_and_become_structs_in_frames():
    result = sqltopn.sql("select (1, 'a') as pair, [(2, 'b')] as pairs")
    result.write("out.csv")
    assert Path("out.csv").read_text() == 'pair,pairs\n"(1, a)","[(2, b)]"\n'
    structs = [
        {"pair": {"element1": 1, "element2": "a"}, "pairs": [{"element1": 2, "element2": "b"}]}
    ]
    assert result.to_arrow().to_pylist() == result.to_polars().to_dicts() == structs
    assert result.to_pandas()["pair"][0] == (1, "a")
