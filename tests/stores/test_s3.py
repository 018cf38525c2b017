"""Objects in S3, as served by moto on loopback."""

import gzip
import inspect
import json
import os
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from contents import as_parquet, large_table, zipped
from helpers import FIXTURES, ORDERS, cli, ranked, summed, write
from servers import KEY, SECRET, use_only

import sqltopn
from sqltopn import InputError, JobOptions, Question
from sqltopn.runtime.engine import Engine
from sqltopn.stores.finding import find_files
from sqltopn.stores.remote import download

TABLE = "k,n\na,1\nb,2\na,4\n"
BY_K = summed("n", by="k")


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(download, "LARGEST_PIECE", 2**18)


def test_every_format_gives_what_a_local_folder_does(s3):
    records = [{"k": "a", "n": 1}, {"k": "c", "n": 10}]
    files = {
        "day=1/plain.csv": TABLE,
        "day=1/packed.gz": gzip.compress(TABLE.encode()),
        "day=2/columns": as_parquet(TABLE),
        "day=2/archive.zip": zipped({"x.csv": TABLE, "y.parquet": as_parquet(TABLE)}),
        "day=3/array.json": json.dumps(records),
        "day=3/lines.json": "\n".join(map(json.dumps, records)),
        "day=3/empty": "",
    }
    for name, content in files.items():
        s3.put(write(f"in/{name}", content), content)
    question = summed("n", by=["day", "k"])
    assert ranked("table", "s3://bucket/in", question) == ranked("table", "in", question)
    assert len(s3.downloads) == len(files) - 1
    for book in (FIXTURES / "workbooks").glob("sales.*"):
        remote = s3.put(book.name, book.read_bytes())
        sqltopn.export("table", remote, f"{book.name}.remote.csv")
        sqltopn.export("table", book, f"{book.name}.local.csv")
        assert Path(f"{book.name}.remote.csv").read_text() == (
            Path(f"{book.name}.local.csv").read_text()
        )


@pytest.mark.parametrize(
    ("kind", "folder"),
    [("orders", "orders"), ("words", "words"), ("text", "prose"), ("lines", "prose")],
)
def test_every_kind_and_strategy_gives_what_a_local_folder_does(s3, kind, folder):
    paths = sorted(path for path in (FIXTURES / folder).rglob("*") if path.is_file())[:2]
    for path in paths:
        s3.put(f"in/{path.name}", path.read_bytes())
    assert ranked(kind, "s3://bucket/in/") == ranked(kind, paths)
    comparison = sqltopn.compare(kind, "s3://bucket/in", job=JobOptions(split_size=10_000))
    assert comparison.exact == sqltopn.top(kind, paths).rows
    assert len(s3.downloads) == 2 * len(paths)


def test_cache_spares_the_objects_whose_version_is_the_same(s3):
    def totals():
        result = sqltopn.top("s3://bucket/in", BY_K, cache="cache")
        return [row[1:] for row in result.rows], result.files_reused, len(s3.downloads)

    for name in "ab":
        s3.put(f"in/{name}", TABLE)
    assert totals() == ([("a", 10), ("b", 4)], 0, 2)
    s3.put("in/b", TABLE.replace("2", "9"))
    assert totals() == ([("b", 11), ("a", 10)], 1, 2 + 1)
    kept = [path.read_bytes() for path in Path("cache/.sqltopn").iterdir()]
    assert [SECRET.encode() in entry for entry in kept] == [False, False]


NAMES = ["a.csv", "b.tsv", "_c.csv", "_SUCCESS", ".d/a.csv", "x/a.csv", "x/y/[e].csv", "z=1/a.csv"]


@pytest.mark.parametrize(
    "given", ["", "/", "//*.csv", "/*/a.csv", "/**/*.csv", "/?", "/_*", "/x/y/[e].csv", "/z=*"]
)
def test_globs_and_hidden_names_follow_the_rules_of_folders(s3, given):
    for name in NAMES:
        s3.put(write(f"in/{name}", TABLE), TABLE)
    for marker in ("in", "in/x/", "in/x/y"):  # As various tools make folders.
        s3.put(marker, "")
    s3.put("in2/a.csv", TABLE)

    def found(path):
        with Engine() as engine:
            files, remarks = find_files(engine, [path])
        return repr(([(file.name, file.folders) for file in files], remarks))

    assert found(f"s3://bucket/in{given}").replace("s3://bucket/", "") == found(f"in{given}")


@pytest.mark.parametrize(
    ("other", "given", "message"),
    [
        ("t/_delta_log/0.json", "t/data", "s3://bucket/t is a Delta table"),
        ("t/metadata/v1.metadata.json", "t/*/*", "s3://bucket/t is an Iceberg table"),
        ("t/data/a.gz", "t", "look like copies"),
        ("t/data", "t", "both an object and a folder"),
        ("other", "t/none/", "s3://bucket/t/none/: no files found"),
        ("other", "t/*.csv", "no files found"),
    ],
)
def test_prefix_that_would_count_wrong_is_refused(s3, other, given, message):
    s3.put("t/data/a", TABLE)
    s3.put(other, "{}")
    with pytest.raises(InputError, match=message):
        ranked("table", f"s3://bucket/{given}", BY_K)


def test_odd_keys_are_read_once_each(s3):
    names = [s3.put(key, TABLE) for key in ("in//a", "in/a", "in/b c+%20#é::http:x")]
    rows = ranked("table", ["s3://bucket", names[1]], Question(by="file"))
    assert rows == [(name, 3) for name in names]
    assert ranked("table", "s3://bucket/in/*", Question(by="file")) == rows
    assert ranked("table", names[0], Question(by="file")) == rows[:1]


def test_listing_of_over_1000_objects_is_paged_and_checked_by_listing(s3):
    for number in range(1050):
        s3.put(f"in/{number // 100:02}/{number:04}", "a\t1\n" if number % 10 == 9 else "")
    assert ranked("words", "s3://bucket/in") == [("a", 105)]
    assert sum("continuation-token" in seen.query for seen in s3.log) == 2
    assert len(s3.downloads) == 105
    assert len(s3.log) < 120


def test_small_objects_are_asked_for_together(s3):
    together = threading.Barrier(8, timeout=20)

    def meet():
        together.wait()

    s3.meddle = lambda seen, _: meet() if seen.path.endswith("b") else None
    for name in ["0a", *(f"{number}b" for number in range(8))]:
        s3.put(name, "a\t1\n")
    assert ranked("words", "s3://bucket") == [("a", 9)]
    assert (len(s3.downloads), together.broken) == (9, False)


def test_large_object_travels_once_in_ranges_that_are_asked_for_together(s3, small_pieces):
    together = threading.Barrier(4, timeout=20)

    def meet(seen, response):
        if seen.method == "GET" and response.content_length == 2**18 and len(met) < 4:
            met.append(seen)
            together.wait()

    met, s3.meddle = [], meet
    assert ranked("table", s3.put("t", large_table()[0]), BY_K) == large_table()[1]
    assert (len(met), together.broken) == (4, False)
    assert s3.bytes_sent == len(large_table()[0])


@pytest.mark.parametrize("pack", [str.encode, as_parquet, lambda t: gzip.compress(t.encode(), 1)])
def test_object_that_does_not_fit_on_disk_is_read_in_passing(s3, small_pieces, monkeypatch, pack):
    full = shutil.disk_usage(".")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert ranked("table", s3.put("t", pack(large_table()[0])), BY_K) == large_table()[1]
    assert len({seen.headers["Range"] for seen in s3.downloads}) < len(s3.downloads)
    assert max(seen.sent for seen in s3.downloads) <= 2**18


def test_of_parquet_only_the_columns_in_use_travel(s3):
    content = as_parquet(large_table()[0])
    assert ranked("table", s3.put("t", content), BY_K) == large_table()[1]
    assert s3.bytes_sent < len(content) / 7


def test_two_workers_fetch_their_own_ranges(s3, cluster):
    with cluster.client() as client:
        client.run(exec, f"{inspect.getsource(use_only)}\nuse_only({s3.settings})", {})
        names = client.run(os.getpid).values()
        client.run(lambda: os.environ.update(AWS_ACCESS_KEY_ID=f"worker-{os.getpid()}"))
    job = JobOptions(scheduler=cluster.address, split_size=500_000)
    result = sqltopn.map_reduce("table", s3.put("t", large_table()[0]), BY_K, job=job)
    assert [row[1:] for row in result.rows] == large_table()[1]
    shares = [
        sum(
            seen.sent for seen in s3.downloads if f"worker-{name}/" in seen.headers["Authorization"]
        )
        for name in names
    ]
    assert min(shares) > 0
    assert sum(shares) == pytest.approx(len(large_table()[0]), rel=0.01)

    inputs = [s3.put("p", as_parquet(large_table()[0])), s3.put("z", zipped({"a": "k,n\nz,0\n"}))]
    result = sqltopn.map_reduce("table", inputs, BY_K, job=replace(job, split_size=2**20))
    assert [row[1:] for row in result.rows] == large_table()[1]
    assert result.counters.splits > 2


def test_address_is_the_url_and_version_is_the_etag(s3):
    with Engine() as engine:
        (named,), _ = find_files(engine, [s3.put("in/t", TABLE)])
        (listed,), _ = find_files(engine, ["s3://bucket/in"])
    tag = s3.store.get_object("bucket", "in/t").etag
    assert named.address == listed.address == "s3://bucket/in/t"
    assert named.fingerprint == listed.fingerprint == (len(TABLE), tag)


def test_shell_reads_urls_and_its_sql_names_them(s3):
    s3.put("day=2/o", ORDERS)
    s3.put("t.parquet", as_parquet(TABLE))
    script = f"""
        .attach orders s3://bucket/day=2
        .attach table s3://bucket/t.parquet
        select sum(n) from t;
        .top orders -n 1 --against {s3.put("earlier", "o,u,1,A")} -f csv
        .top t --by k --show-sql
        .top orders --show-sql
    """
    shown = cli("shell", "-f", "csv", stdin=script).stdout
    assert "\n7\n" in shown
    assert "1,A,3,1,2,1" in shown
    assert "read_parquet(['s3://bucket/t.parquet']" in shown
    assert "['s3://bucket/day=2/o']" in shown
    assert not any(secret in shown for secret in (KEY, SECRET, "127.0.0.1", "sqltopn-"))
