"""Folders, archives and outputs that would make a later run wrong."""

import bz2
import gzip
import lzma
import os
import subprocess
import zipfile
from pathlib import Path

import pytest
from dask_cluster import wait_until
from helpers import COMMAND, ENDLESS, WORDS, cli, ranked, summed, write

import sqltopn
from sqltopn import InputError, OutputError


@pytest.mark.parametrize(
    ("given", "output"),
    [
        ("in", "in/all.csv"),
        ("in", "in/sub/all.csv"),
        ("in/*.tsv", "in/all.tsv"),
        ("**/*", "all.csv"),
        ("in", "link/all.csv"),
    ],
)
def test_output_that_the_next_run_would_read_is_refused(given, output):
    write("in/a.tsv", WORDS)
    write("in/sub/b.tsv", WORDS)
    os.symlink("in", "link")
    with pytest.raises(OutputError, match=r"(?s)next time.*_all"):
        sqltopn.export("words", given, output)
    with pytest.raises(OutputError, match="next time"):
        ranked("words", given, rejects=output)
    sqltopn.export("words", given, output.replace("all", "_all"))


def test_output_beside_the_input_is_fine_if_no_path_leads_to_it():
    sqltopn.export("words", write("in/a.tsv", WORDS), "in/all.tsv")
    sqltopn.export("words", "in/*.tsv", "in/all.csv")
    assert sorted(os.listdir("in")) == ["a.tsv", "all.csv", "all.tsv"]


@pytest.mark.parametrize("query", ["from 'w.tsv'", "from read_csv('*.tsv')", "from w.tsv"])
def test_file_that_sql_reads_is_never_replaced(query):
    write("w.tsv", table := f"word\tcount\n{WORDS}")
    assert "inputs" in cli("sql", query, "-o", "w.tsv", "--force", status=1).stderr
    assert "inputs" in cli("shell", stdin=f"{query};\n.export w.tsv --force", status=1).stderr
    assert Path("w.tsv").read_text() == table


def test_standard_streams_count_as_inputs_and_outputs():
    def error(*arguments, **streams):
        return subprocess.run(
            [*COMMAND, "top", "words", *arguments], stderr=subprocess.PIPE, **streams
        ).stderr

    with open(write("in/w.tsv", WORDS)) as source:
        assert b"inputs" in error("-", "-o", "in/w.tsv", "--force", stdin=source)
    with open("in/top.txt", "w") as target:
        assert b"standard output" in error("in", stdout=target)
    assert Path("in/w.tsv").read_text() == WORDS


@pytest.mark.parametrize("copy", ["w.tsv~", "w.tsv.bak", "w.tsv.gz", "w.tsv.bak.xz"])
def test_copy_in_a_folder_stops_the_run_unless_both_are_named(copy):
    paths = [write("in/w.tsv", "a\t1\n"), write(f"in/{copy}", "a\t1\n")]
    for given in ("in", "in/*"):
        with pytest.raises(InputError, match=f"in/w.tsv and in/{copy} look like copies"):
            ranked("words", given)
    assert ranked("words", paths) == [("a", 2)]


def test_hard_link_that_is_named_like_a_copy_is_read_once():
    Path("in/w.tsv.bak").hardlink_to(write("in/w.tsv", "a\t1\n"))
    assert ranked("words", "in") == [("a", 1)]


def test_archive_may_be_named_with_a_slash_as_a_folder_is():
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("w.tsv", "a\t1\n")
    assert ranked("words", "in.zip/") == [("a", 1)]


def test_only_skipped_files_that_could_be_data_are_named():
    for name in (
        "w",
        "_feb.csv",
        "_SUCCESS",
        ".w.crc",
        ".DS_Store",
        "~$w.xlsx",
        "_old/w",
        ".git/x",
    ):
        write(f"in/{name}", "a\t1\n")
    result = sqltopn.top("words", "in")
    assert result.rows == [(1, "a", 1)]
    assert result.notices[0].startswith("skipped in/_feb.csv, in/_old:")


def test_unreadable_folder_is_an_error_under_a_glob_too(monkeypatch):
    write("in/a/w", WORDS)
    write("in/b/w", WORDS)
    listdir = os.listdir

    def as_for_other_users(path):  # Tests may run as root, who can read anything.
        if path == "in/b":
            raise PermissionError(13, "Permission denied", path)
        return listdir(path)

    monkeypatch.setattr(os, "listdir", as_for_other_users)
    for given in ("in", "in/*/*", "in/**/w*"):
        with pytest.raises(sqltopn.SqltopnError, match="in/b: Permission denied"):
            ranked("words", given)


def test_loops_of_links_end():
    write("in/w", "a\t1\n")
    for name in "xyz":
        os.symlink(".", f"in/{name}")
    assert ranked("words", "in/**/w") == ranked("words", "in") == [("a", 1)]


@pytest.mark.parametrize(
    ("marker", "data", "name"),
    [("_delta_log/0.json", "year=1", "Delta"), ("metadata/v1.metadata.json", "data", "Iceberg")],
)
def test_folder_that_keeps_deleted_rows_is_refused(marker, data, name):
    write(f"lake/t/{marker}", "{}")
    files = [write(f"lake/t/{data}/{part}", "a\t1\n") for part in "ab"]
    for given in ("lake", "lake/t", f"lake/t/{data}", "lake/t/*/*", files):
        with pytest.raises(InputError, match=f"lake/t is an? {name} table"):
            ranked("words", given)
    assert ranked("words", files[0]) == [("a", 1)]


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress, gzip.compress])
def test_every_stream_is_read_or_it_is_an_error(compress):
    stream = compress(b"a\t1\n")
    assert ranked("words", write("w", stream + b"\0" * 8 + stream + b"\0" * 4)) == [("a", 2)]
    with pytest.raises(InputError, match="cut short or corrupt"):
        ranked("words", write("w", stream + b"X" + stream[1:]))


def test_endless_line_in_an_archive_is_refused_before_the_rest_is_unpacked():
    cut_short = gzip.compress(b"a\t1\n" * 50_000 + b"x" * 9_000_000)[:-20]
    with pytest.raises(InputError, match="over 2 MB"):
        ranked("words", write("w", cut_short))


def test_next_run_removes_the_scratch_folder_of_a_killed_one_but_not_of_a_live_one(workplace):
    (workplace / "sqltopn_notes").mkdir()
    with subprocess.Popen([*COMMAND, "sql", ENDLESS]) as process:
        wait_until(lambda: list(workplace.glob("sqltopn-*/in-use")))
        ranked("words", write("w", WORDS))
        left = list(workplace.glob("sqltopn-*"))
        process.kill()
    assert len(left) == 1
    ranked("words", "w")
    assert os.listdir(workplace) == ["sqltopn_notes"]


@pytest.mark.parametrize("rows", ["{}k,n\na,1\nb,2\n", "k,n\na,1\n{}b,2\n", "k,n\na,1\nb,2\n{}"])
def test_millions_of_blank_lines_change_nothing(rows):
    write("t", gzip.compress(rows.format("\n" * 5_000_000).encode()))
    assert ranked("table", "t", summed("n", by="k")) == [("b", 2), ("a", 1)]
