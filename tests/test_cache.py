"""The cache's folder and entries, and what is never kept."""

import errno
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import polars
import pytest
from caching import entries, opened, reused, rewrite_in_disguise, settled  # noqa: F401
from helpers import COMMAND, FIXTURES, ORDERS, cli, write

import sqltopn
from sqltopn import JobOptions, ReadOptions
from sqltopn.input import stores
from sqltopn.input.stores.base import File, Fingerprint, Place
from sqltopn.mapreduce import stages
from sqltopn.mapreduce.cache import folder, keys

# These files are older than two seconds, so a command can keep them.
OLD = FIXTURES / "orders"
LEADERS = [(1, "21010132", 80), (2, "21010178", 79)]
at_once = pytest.mark.usefixtures("settled")


def leaders(cache="cache"):
    result = sqltopn.top("orders", OLD, n=2, cache=cache)
    assert result.rows == LEADERS
    return result.files_reused


def test_commands_share_entries_and_say_what_they_reused():
    first = cli("top", "orders", OLD, "--cache", "cache")
    assert first.stdout.endswith("\nReused 0 of 10 files from the cache.\n")
    job = cli("mapreduce", "orders", OLD, "--cache", "cache", "-n", "3", "--share")
    assert "Reused 10 of 10 files from the cache." in job.stdout
    script = ".top orders --cache cache\n" + ".compare orders --strategy tput --cache cache\n" * 2
    shown = cli("shell", "--orders", OLD, "-f", "table", stdin=script).stdout.splitlines()
    assert [line.split()[1] for line in shown if line.startswith("Reused")] == ["10", "0", "10"]


def test_run_without_a_cache_loads_none_of_it():
    script = (
        f"import sqltopn, sys; assert sqltopn.compare('orders', {str(OLD)!r}).files_reused is None;"
        "assert not [name for name in sys.modules if 'mapreduce.cache' in name]"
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
    from sqltopn.cli.shell import parse_options
    from sqltopn.model.options import Files
    from sqltopn.output.destination import Destination
    from sqltopn.runtime.engine import Engine
    from sqltopn.shell.interpreter import run_lines
    from sqltopn.shell.state import Shell
    from sqltopn.workspace import Workspace

    tables = {"orders": Files(sqltopn.Kind.ORDERS, [write("o", "o1,u1,1,A\n")])}
    with Engine() as engine:
        session = Workspace(engine, list).open_session(tables, ReadOptions())
        shell = Shell(session, ReadOptions(), Destination("csv"), parse_options)
        for product in "AB":
            run_lines(shell, [".top orders --cache cache\n"], "script")
            assert capfd.readouterr().out.endswith(f"1,{product},1\n")
            rewrite_in_disguise("o", b"o1,u1,1,B\n")


@at_once
def test_new_link_or_mode_during_a_run_is_no_error_but_nothing_is_kept(monkeypatch):
    def map_split(*arguments, real=stages.map_split):
        os.chmod("o", 0o640)
        os.link("o", "link")
        return real(*arguments)

    write("o", ORDERS)
    monkeypatch.setattr(stages, "map_split", map_split)
    assert sqltopn.top("orders", "o", n=1, cache="cache").rows == [(1, "A", 3)]
    assert entries() == []


@at_once
@pytest.mark.parametrize(
    "where", ["random() < 2", "current_date > '2000-01-01'", "payment in (from 'wanted.csv')"]
)
def test_question_that_depends_on_time_chance_or_other_files_is_not_kept(where):
    write("o", ORDERS)
    for run, payment in ((sqltopn.top, 10), (sqltopn.top, 100), (sqltopn.map_reduce, 7)):
        write("wanted.csv", f"payment\n{payment}\n")
        assert reused("orders", "o", where=where, run=run) == 0
    assert entries() == []


def test_pipes_and_data_frames_are_read_but_not_kept():
    shown = cli("top", "orders", "-", OLD, "--cache", "cache", stdin=ORDERS).stdout
    assert "Reused 0 of 11 files from the cache; 1 could not be kept." in shown
    frame = polars.DataFrame({"word": ["a", "b", "a"]})
    assert [reused(kind, frame, by="word") for kind in ("table", "text")] == [0, 0]
    assert len(entries()) == 10


def test_time_zone_is_part_of_the_question():
    question = ["--by", "cast(to_timestamp(payment) as date)", "--cache", "cache", "-f", "csv"]
    for zone, day in (("UTC", "1970-01-01"), ("America/Lima", "1969-12-31")):
        assert day in cli("top", "orders", OLD, *question, env=os.environ | {"TZ": zone}).stdout


@at_once
@pytest.mark.parametrize("version", ['"etag"', None])
def test_object_elsewhere_is_kept_by_its_version_and_without_its_address(version, monkeypatch):
    class Bucket(Place):
        def holds(self, path):
            return path == "bucket"

        def find(self, engine, path, found, skipped):
            yield File(path, self, "bucket?secret", self.fingerprint(""))

        def fingerprint(self, address):
            return Fingerprint(len(ORDERS), version)

        def open(self, address):
            return open("o", "rb")

    monkeypatch.setattr(stores, "STORES", [Bucket(), *stores.STORES])
    write("o", ORDERS)
    assert [reused("orders", "bucket") for _ in range(2)] == [0, bool(version)]
    assert not any(b"secret" in entry.read_bytes() for entry in entries())
    write("o", ORDERS.replace("A", "Z"))
    version = version and '"next"'
    assert reused("orders", "bucket") == 0


def test_damaged_and_foreign_entries_are_ignored_and_replaced():
    leaders()
    paths = entries()
    contents = [path.read_bytes() for path in paths]

    def flipped(content, at):
        return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]

    payload = b"cos\nmkdir\n(S'executed'\ntR."
    damaged = [b"", contents[1][:-40], flipped(contents[2], 300), flipped(contents[3], -200)]
    for path, content in zip(paths, [*damaged, b"\xff" * 99, payload, contents[9]], strict=False):
        path.write_bytes(content)
    paths[7].unlink()
    os.mkfifo(paths[7])
    assert [leaders(), leaders()] == [2, 10]
    assert not Path("executed").exists()


def test_other_version_reuses_nothing_and_clears_the_old_entries(monkeypatch):
    leaders()
    old = entries()
    monkeypatch.setattr(keys, "VERSIONS", (*keys.VERSIONS[:-1], "9.9"))
    assert leaders() == 0
    assert len(entries()) == 10
    assert set(old).isdisjoint(entries())


@at_once
def test_entries_of_changed_and_removed_files_go_and_nothing_else_does():
    own = [write(name, "mine") for name in ("cache/notes.txt", "cache/.sqltopn/notes.txt")]
    for name in ("in/a", "in/b", "in/c", "other/d"):
        write(name, ORDERS)
    reused("orders", "in", by="userid")
    reused("orders", ["in", "other"])
    assert len(entries()) == 1 + 3 + 4
    write("in/a", ORDERS * 2)
    os.remove("in/b")
    assert reused("orders", "in") == 1
    assert len(entries()) == 1 + 1 + 3
    assert [Path(name).read_text() for name in own] == ["mine", "mine"]
    assert reused("orders", "other") == 1


def test_folder_is_private_and_may_be_deleted_during_a_run(monkeypatch):
    def map_split(*arguments, real=stages.map_split):
        shutil.rmtree("cache", ignore_errors=True)
        return real(*arguments)

    leaders()
    made = [Path("cache"), Path("cache/.sqltopn"), entries()[0]]
    assert [stat.S_IMODE(path.stat().st_mode) for path in made] == [0o700, 0o700, 0o600]
    entries()[0].unlink()
    monkeypatch.setattr(stages, "map_split", map_split)
    assert leaders() == 9


@at_once
def test_cache_among_the_input_is_passed_over():
    write("in/a", ORDERS)
    for cache in ("in", "in/cache"):
        results = [sqltopn.top("orders", "in", cache=cache) for _ in range(2)]
        assert results == [sqltopn.top("orders", "in")] * 2
        assert (results[1].rows_read, results[1].notices, results[1].files_reused) == (6, (), 1)
    with pytest.raises(sqltopn.OutputError, match="is part of the cache"):
        sqltopn.top("orders", "in/.*", cache="in")


def test_unfit_folder_is_refused():
    Path("linked").mkdir()
    Path("linked/.sqltopn").symlink_to(".")
    for cache, message in ((write("file", ""), "no folder"), ("linked", "a link"), ("", "empty")):
        with pytest.raises(sqltopn.SqltopnError, match=message):
            leaders(cache)


def test_full_disk_costs_only_a_notice(monkeypatch):
    def write_entry(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(folder, "write_entry", write_entry)
    result = sqltopn.top("orders", OLD, n=2, cache="cache")
    assert result.rows == LEADERS
    assert result.notices == ("cache: cannot write to the cache: No space left on device",)
    assert entries() == []


STOP_IN_THE_THIRD_WRITE = f"""
import os, signal, sqltopn
from sqltopn.mapreduce.cache import folder
writes, real = [], folder.write_entry
def write_entry(engine, stream, *others):
    real(engine, stream, *others)
    writes.append(stream.truncate(stream.tell() // 2) if len(writes) == 2 else 0)
    if writes[-1]:
        os.kill(os.getpid(), signal.SIGSTOP)
folder.write_entry = write_entry
sqltopn.top("orders", {str(OLD)!r}, cache="cache")
"""


def test_kill_during_a_write_leaves_a_draft_that_the_next_run_removes():
    def drafts():
        return [path for path in entries() if path.name.startswith("draft")]

    with subprocess.Popen([sys.executable, "-c", STOP_IN_THE_THIRD_WRITE]) as writer:
        try:
            assert os.WIFSTOPPED(os.waitpid(writer.pid, os.WUNTRACED)[1])
            assert (leaders(), len(drafts())) == (2, 1)  # Its writer is still alive.
        finally:
            writer.send_signal(signal.SIGKILL)
    assert (leaders(), drafts()) == (10, [])


def test_runs_side_by_side_are_all_right():
    command = [*COMMAND, "top", "orders", str(OLD), "-n", "2", "-f", "csv", "--cache", "cache"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=-2) for _ in range(3)]
    shown = {run.communicate()[0] for run in runs}
    assert shown == {b"rank,productid,count\n1,21010132,80\n2,21010178,79\n"}
    assert (len(entries()), leaders()) == (10, 10)


@at_once
def test_every_strategy_runs_on_kept_results_with_the_same_counters(runner, opened):  # noqa: F811
    for name in "ab":
        write(f"in/{name}", ORDERS * 3 + "torn\n")
    job = replace(runner, split_size=150, reducers=2)
    strategies = ["plain", "combine", "tput", "local-top"]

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
    assert (count, opened) == (2, {"c"})
    assert shown == list(compared()[1:])
    assert shown[0] == [(1, "A", 21), (2, "B", 14), (3, "C", 7)]


@at_once
def test_entries_of_a_file_that_is_cut_belong_to_their_split_size():
    write("o", ORDERS * 9)
    jobs = [JobOptions(split_size=size) for size in (200, 300, 200)]
    assert [reused("orders", "o", run=sqltopn.map_reduce, job=job) for job in jobs] == [0, 0, 1]
