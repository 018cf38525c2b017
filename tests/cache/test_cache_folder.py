"""The cache's folder: private, disposable, and safe from damage and from other runs."""

import errno
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from caching import OLD, entries, reused, settled  # noqa: F401
from helpers import COMMAND, ORDERS, cli, write

import sqltopn
from sqltopn import cache
from sqltopn.cache import folder

LEADERS = [(1, "21010132", 80), (2, "21010178", 79)]
at_once = pytest.mark.usefixtures("settled")


def leaders(given="cache"):
    result = sqltopn.top("orders", OLD, n=2, cache=given)
    assert result.rows == LEADERS
    return result.files_reused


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
    monkeypatch.setattr(folder, "_rules", lambda: "other")
    assert leaders() == 0
    assert len(entries()) == 10
    assert set(old).isdisjoint(entries())


def test_change_to_the_code_or_sql_of_any_layer_gives_other_entries():
    """The command runs from a copy of the package, since that is in the working folder."""
    shutil.copytree(sqltopn.__path__[0], "sqltopn")

    def names():
        cli("top", "orders", min(OLD.iterdir()), "--cache", "cache")
        return entries()

    earlier = names()
    assert names() == earlier
    for changed in ("formats/delimited/records.py", "values/labels.py", "queries/read/csv.sql"):
        with Path("sqltopn", changed).open("a") as code:
            code.write("\n")
        later = names()
        assert later != earlier
        earlier = later


@at_once
def test_entries_of_changed_and_removed_files_go_and_nothing_else_does():
    own = [write(name, "mine") for name in ("cache/notes.txt", "cache/.sqltopn/notes.txt")]
    for name in ("in/a", "in/b", "in/c", "other/d"):
        write(name, ORDERS)
    reused("orders", "in", by="userid")
    reused("orders", ["in", "other"])
    assert len(entries()) == 1 + 4
    write("in/a", ORDERS * 2)
    os.remove("in/b")
    assert reused("orders", "in") == 1
    assert len(entries()) == 1 + 3
    assert [Path(name).read_text() for name in own] == ["mine", "mine"]
    assert reused("orders", "other") == 1


def test_entries_that_are_long_unused_go():
    leaders()
    month_ago = time.time() - 31 * 24 * 3600
    for path in entries():
        os.utime(path, (month_ago, month_ago))
    assert sqltopn.top("orders", OLD / "order.data1", cache="cache").files_reused == 1
    assert len(entries()) == 1


def test_folder_is_private_and_may_be_deleted_during_a_run(monkeypatch):
    def read_cells(*arguments, real=cache.read_cells):
        shutil.rmtree("cache", ignore_errors=True)
        return real(*arguments)

    leaders()
    made = [Path("cache"), Path("cache/.sqltopn"), entries()[0]]
    assert [stat.S_IMODE(path.stat().st_mode) for path in made] == [0o700, 0o700, 0o600]
    entries()[0].unlink()
    monkeypatch.setattr(cache, "read_cells", read_cells)
    assert leaders() == 9


@at_once
def test_cache_among_the_input_is_passed_over():
    write("in/a", ORDERS)
    for given in ("in", "in/cache"):
        results = [sqltopn.top("orders", "in", cache=given) for _ in range(2)]
        assert results == [sqltopn.top("orders", "in")] * 2
        assert (results[1].rows_read, results[1].notices, results[1].files_reused) == (6, (), 1)
    with pytest.raises(sqltopn.OutputError, match="is part of the cache"):
        sqltopn.top("orders", "in/.*", cache="in")


def test_unfit_folder_is_refused():
    Path("linked").mkdir()
    Path("linked/.sqltopn").symlink_to(".")
    for given, message in ((write("file", ""), "no folder"), ("linked", "a link"), ("", "empty")):
        with pytest.raises(sqltopn.SqltopnError, match=message):
            leaders(given)


def test_full_disk_costs_only_a_notice(monkeypatch):
    def write_entry(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(folder, "write_entry", write_entry)
    result = sqltopn.top("orders", OLD, n=2, cache="cache")
    assert result.rows == LEADERS
    assert result.notices == ("cache: cannot write to the cache: No space left on device",)
    assert entries() == []


STOP_IN_THE_THIRD_WRITE = f"""
import os, signal, sqltopn, time
from sqltopn.cache import folder
writes, real = [], folder.write_entry
def write_entry(stream, *others):
    real(stream, *others)
    writes.append(stream.truncate(stream.tell() // 2) if len(writes) == 2 else 0)
    if writes[-1]:
        os.kill(os.getpid(), signal.SIGSTOP)
        time.sleep(60)  # The signal may take a moment to reach this thread.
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
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=-2) for _ in range(2)]
    shown = {run.communicate()[0] for run in runs}
    assert shown == {b"rank,productid,count\n1,21010132,80\n2,21010178,79\n"}
    assert (len(entries()), leaders()) == (10, 10)
