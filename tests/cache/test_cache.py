"""--cache in each command, and what is never kept."""

import os
import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import polars
import pytest
from caching import OLD, entries, opened, reused, rewrite_in_disguise, settled  # noqa: F401
from helpers import ORDERS, cli, write

import sqltopn
from sqltopn import JobOptions, ReadOptions, cache
from sqltopn.cli.dot_commands import run_command
from sqltopn.model.options import Files
from sqltopn.output.destination import Destination
from sqltopn.runtime.engine import Engine
from sqltopn.shell.interpreter import run_lines
from sqltopn.shell.state import Shell
from sqltopn.workspace import Workspace

at_once = pytest.mark.usefixtures("settled")


def test_commands_share_entries_and_say_what_they_reused():
    first = cli("top", "orders", OLD, "--cache", "cache")
    assert first.stdout.endswith("\nReused 0 of 10 files from the cache.\n")
    job = cli("mapreduce", "orders", OLD, "--cache", "cache", "--bottom", "--share")
    assert "Reused 10 of 10 files from the cache." in job.stdout
    query = "select sum(payment) from orders"
    assert "5950455" in cli("sql", query, "--orders", OLD, "--cache", "cache").stdout
    script = ".top orders --sum payment\n.compare orders --strategy combine --cache other\n"
    shown = cli("shell", "--orders", OLD, "--cache", "cache", "-f", "table", stdin=script).stdout
    assert re.findall(r"Reused (\d+)", shown) == ["10", "0"]
    assert sqltopn.sql(query, orders=OLD, cache="cache").files_reused == 10


def test_run_without_a_cache_loads_none_of_it():
    script = (
        "import sqltopn, sys;"
        f"assert sqltopn.map_reduce('orders', {str(OLD)!r}).files_reused is None;"
        "assert not [name for name in sys.modules if 'input.cache' in name]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert os.listdir() == []


def test_file_is_kept_only_once_it_is_two_seconds_old():
    os.utime(write("o", ORDERS), (0, 0))
    page = Path("top.html")
    sqltopn.top("orders", "o", cache="cache").write(page)
    assert "Reused 0 of 1 file from the cache; 1 could not be kept." in page.read_text()
    assert entries() == []
    time.sleep(2)
    assert [reused("orders", "o") for _ in range(2)] == [0, 1]


@at_once
def test_rewrite_with_the_same_size_and_time_is_seen_also_by_the_shell(capfd):
    tables = {"orders": Files(sqltopn.Kind.ORDERS, [write("o", "o1,u1,1,A\n")])}
    with Engine() as engine:
        workspace = Workspace(engine, list)
        session = workspace.open_session(tables, ReadOptions())
        shell = Shell(session, workspace, Destination("csv"), run_command)
        for product in "AB":
            run_lines(shell, [".top orders --cache cache\n"], "script")
            assert capfd.readouterr().out.endswith(f"1,{product},1\n")
            rewrite_in_disguise("o", b"o1,u1,1,B\n")


@at_once
def test_new_link_or_mode_during_a_run_is_no_error_but_nothing_is_kept(monkeypatch):
    def read_cells(*arguments, real=cache.read_cells):
        os.chmod("o", 0o640)
        os.link("o", "link")
        return real(*arguments)

    write("o", ORDERS)
    monkeypatch.setattr(cache, "read_cells", read_cells)
    assert sqltopn.top("orders", "o", n=1, cache="cache").rows == [(1, "A", 3)]
    assert entries() == []


@at_once
@pytest.mark.parametrize(
    "where", ["random() < 2", "current_date > '2000-01-01'", "payment in (from 'wanted.csv')"]
)
def test_question_may_depend_on_time_chance_or_other_files(where):
    write("o", ORDERS)
    for count, payment in enumerate((10, 100)):
        write("wanted.csv", f"payment\n{payment}\n")
        assert reused("orders", "o", where=where, with_="max(payment)") == count


def test_pipes_and_data_frames_are_read_but_not_kept():
    shown = cli("top", "orders", "-", OLD, "--cache", "cache", stdin=ORDERS).stdout
    assert "Reused 0 of 11 files from the cache; 1 could not be kept." in shown
    frame = polars.DataFrame({"word": ["a", "b", "a"]})
    assert [reused(kind, frame, by="word") for kind in ("table", "text")] == [0, 0]
    assert len(entries()) == 10


@at_once
def test_strategies_run_on_kept_cells_with_the_same_counters(runner, opened):  # noqa: F811
    write("in/a", ORDERS * 3 + "torn\n")
    job = replace(runner, split_size=150)
    strategies = ["plain", "tput"]

    def compared(**cache):
        found = sqltopn.compare(
            "orders",
            "in",
            strategies=strategies,
            job=job,
            reading=ReadOptions(skip_bad=True),
            **cache,
        )
        verdicts = [replace(verdict, seconds=0) for verdict in found.verdicts]
        return found.files_reused, found.exact, verdicts, found.notices

    compared(cache="cache")
    write("in/c", ORDERS)
    opened.clear()
    count, *shown = compared(cache="cache")
    assert (count, opened) == (1, {"c"})
    assert shown == list(compared()[1:])
    assert shown[0] == [(1, "A", 12), (2, "B", 8), (3, "C", 4)]


@at_once
def test_job_that_cuts_a_file_in_other_places_reads_it_again():
    write("o", ORDERS * 9)
    jobs = [JobOptions(split_size=size) for size in (200, 200, 300, 10**6, 10**7)]
    counts = [reused("orders", "o", run=sqltopn.map_reduce, job=job) for job in jobs]
    assert (counts, len(entries())) == ([0, 1, 0, 0, 1], 1)


@at_once
@pytest.mark.parametrize("kind", ["text", "lines", "words"])
def test_every_kind_is_kept_in_its_order(kind):
    write("in/a", "b\t2\na\t1\n\nb\t1,000\nc\t3.5\n")
    for count in range(2):
        found = sqltopn.sql(f"from {kind}", **{kind: "in"}, cache="cache")
        assert (found, found.files_reused) == (sqltopn.sql(f"from {kind}", **{kind: "in"}), count)
