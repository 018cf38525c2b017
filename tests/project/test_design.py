"""A new measure, strategy, input format or output format is one definition in a registry."""

import ast
import re
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from helpers import ORDERS, ROOT, ranked, summed, write

import sqltopn
from sqltopn.formats import FORMATS, Format
from sqltopn.formats.base import Cells, Part, Table
from sqltopn.mapreduce.method import Method
from sqltopn.mapreduce.strategies import METHODS
from sqltopn.output import writers
from sqltopn.output.writers.lines import LineWriter
from sqltopn.ranking.aggregates import AGGREGATES, Aggregate, State
from sqltopn.runtime.sql import file_list
from sqltopn.values.stored import Storage


def test_measure_that_is_defined_once_works_in_every_mode(monkeypatch):
    highest = State("value", "max({value})", "max({value})", "max({value})")
    lowest = State("low", "min({value})", "min({value})", "min({low})")
    spread = Aggregate("Rank by its range.", (highest, lowest), finish=lambda _: "{value} - {low}")
    monkeypatch.setitem(AGGREGATES, sqltopn.Measure.MAX, spread)
    question = sqltopn.Question(measure="max", of="payment")
    job = sqltopn.JobOptions(split_size=20)
    comparison = sqltopn.compare("orders", write("o", ORDERS), question, job=job)
    assert comparison.exact == [(1, "B", 99), (2, "A", 15), (3, "C", 0)]
    assert [verdict.matches for verdict in comparison.verdicts] == [True, True]


def test_strategy_that_is_defined_once_is_run_labelled_explained_and_given_a_budget(monkeypatch):
    def first_splits(job):
        return replace(job, mapped=job.mapped[: job.keep]).shuffle(combined=True)

    sampling = Method(
        "its subtotals, if it is one of the first {keep}",
        first_splits,
        weakness="it reads only {keep} splits",
        explain=lambda wrong: f"is in {wrong.ranks.holders} late splits",
        budgets=lambda job, _: range(1, len(job.mapped) + 1),
    )
    monkeypatch.setitem(METHODS, sqltopn.Strategy.REFINE, sampling)
    path, job = write("w", "a\t2\nb\t1\nb\t2\n"), sqltopn.JobOptions(splits=3)
    (verdict,) = sqltopn.compare("words", path, n=1, strategies="refine", job=job).verdicts
    assert verdict.differences[0].reason == "is 1st overall, but is in 2 late splits"
    assert (verdict.sends[-7:], verdict.budget.keep) == ("first 1", 3)
    assert "Not exact" in sqltopn.map_reduce("words", path, strategy="refine", job=job).caveat


@dataclass(frozen=True, kw_only=True)
class Pairs(Part):
    """Lines of {"k": ..., "n": ...}."""

    @classmethod
    def describe(cls, engine, file, expected):
        return cls(file=file, table=Table("pairs", ("k", "n"), (Storage(), Storage())))

    @classmethod
    def cells(cls, engine, parts, paths):
        source = f"read_json({file_list(paths)}, columns = {{k: 'VARCHAR', n: 'VARCHAR'}})"
        return Cells(f"SELECT file_index, k AS cell_1, n AS cell_2 FROM {source}")

    def sample(self, engine, positions, rows):
        return self


def test_format_that_is_defined_once_is_checked_and_mixes_with_others(monkeypatch):
    pairs = Format(__name__, "Pairs", lambda file, head, _: head.startswith(b'{"k"'))
    monkeypatch.setattr("sqltopn.formats.FORMATS", [pairs, *FORMATS])
    write("in/a", '{"k": " x", "n": 1.5}\n{"k": "y", "n": "many"}\n')
    write("in/b", "k,n\nx,2\n")
    question = summed("n", by="k")
    with pytest.raises(sqltopn.InputError, match="in/a:2: n is not a number: many"):
        ranked("table", "in", question)
    reading = sqltopn.ReadOptions(skip_bad=True)
    rows = sqltopn.map_reduce("table", "in", question, reading=reading).rows
    assert rows == [(1, "x", 3.5), (2, "y", None)]


def test_writer_that_is_defined_once_is_chosen_by_its_suffix(monkeypatch):
    class Bars(LineWriter):
        name, suffixes, between = "bars", (".psv",), "|"

    monkeypatch.setitem(writers.WRITERS, "bars", Bars())
    monkeypatch.setitem(writers.BY_SUFFIX, ".psv", Bars())
    sqltopn.export("words", write("w", "a\t1\n"), "out.psv")
    assert Path("out.psv").read_text() == "word|count\na|1\n"


def files_whose_code_matches(pattern):
    """Docstrings and comments do not count."""
    found = set()
    for path in (ROOT / "sqltopn").rglob("*.py"):
        tree = ast.parse(path.read_text())
        for node in ast.walk(tree):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = ""
        if re.search(pattern, ast.unparse(tree)):
            found.add(path.relative_to(ROOT / "sqltopn").as_posix())
    return found


def test_parquet_is_known_only_to_its_format_its_writer_the_cache_and_partitions():
    assert files_whose_code_matches("(?i)parquet") == {
        "cache/__init__.py",
        "cache/entries.py",
        "formats/__init__.py",
        "formats/parquet.py",
        "output/writers/__init__.py",
        "output/writers/parquet.py",
        "runtime/partitions.py",
    }


def test_shortcuts_are_named_only_in_the_registry():
    pattern = r"Strategy\.(REFINE|SPACE_SAVING|COUNT_MIN)"
    assert files_whose_code_matches(pattern) == {"mapreduce/strategies.py"}


def test_kinds_are_known_only_to_their_schemas_the_original_jobs_and_the_generator():
    assert files_whose_code_matches(
        r"Kind\.[A-Z]|\b(ORDERS|WORDS)\b|'(orders|words|productid)'"
    ) == {
        "generator.py",
        "mapreduce/article/job.py",
        "mapreduce/article/tasks.py",
        "model/schema.py",
        "ranking/terms.py",  # It has the words of COL:words.
    }
