"""Files over HTTP and on other file systems of fsspec, and the secrets in URLs."""

import gzip
import os
import pickle
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
import zipfile
import zlib
from base64 import b64encode
from email.utils import formatdate
from itertools import count
from pathlib import Path
from zlib import crc32

import fsspec
import pytest
from contents import as_parquet
from dask_cluster import wait_until
from fsspec.implementations.arrow import ArrowFSWrapper
from helpers import COMMAND, WORDS, cli, ranked, summed, write
from pyarrow.fs import LocalFileSystem
from servers import cut_short, new_certificate, only, serving
from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response

import sqltopn
from sqltopn import InputError, JobOptions, OutputError, Question
from sqltopn.runtime.engine import Engine
from sqltopn.stores.finding import find_files
from sqltopn.stores.remote import failures

LARGE = "k,n\n" + "a,1\nb,2\n" * 100_000
TOTALS, BY_K = [("b", 200_000), ("a", 100_000)], summed("n", by="k")
DATE = "Thu, 01 Jan 2026 00:00:00 GMT"


@pytest.fixture
def web(monkeypatch):
    """It serves its `content` under any name, by range, with the headers from `validators`."""

    @Request.application
    def app(request):
        content = server.content.encode() if type(server.content) is str else server.content
        response = Response(content, headers=server.validators(content))
        return response.make_conditional(request, server.has_ranges, len(content))

    monkeypatch.setattr(failures, "PAUSES", (0, 0))
    with only({"NETRC": os.devnull}), serving(app) as server:
        server.content, server.has_ranges = LARGE, True
        server.validators = lambda content: {"ETag": f'"{crc32(content)}"'}
        yield server


def file_at(url):
    with Engine() as engine:
        return find_files(engine, [url])[0][0]


@pytest.mark.parametrize(
    ("validators", "version"),
    [({"ETag": '"1"'}, '"1"'), ({"ETag": 'W/"1"'}, None), ({"Last-Modified": DATE}, None)],
)
def test_file_travels_once_by_range_and_only_a_strong_tag_is_a_version(web, validators, version):
    web.validators = lambda _: validators
    assert ranked("table", f"{web.url}/t", BY_K) == TOTALS
    assert 2 < len(web.downloads) < 6
    assert web.bytes_sent == len(LARGE) + 1
    assert file_at(f"{web.url}/t").fingerprint == (len(LARGE), version)


@pytest.mark.parametrize("lacks", ["ranges", "sizes", "validators"])
def test_server_that_lacks_something_is_read_in_one_response(web, lacks, runner):
    web.has_ranges = lacks == "validators"
    if lacks == "sizes":
        web.meddle = lambda _, response: Response(iter([response.get_data()]))
    if lacks == "validators":
        web.validators = lambda _: {}
    result = sqltopn.map_reduce("table", f"{web.url}/t", BY_K, job=runner)
    assert [row[1:] for row in result.rows] == TOTALS
    assert len(web.log) == 1 + (lacks == "validators")
    assert file_at(f"{web.url}/t").fingerprint.version is None


def test_empty_and_compressed_responses_are_files_like_any(web):
    web.content = ""
    assert ranked("words", [f"{web.url}/w", write("w", "a\t1\n")]) == [("a", 1)]
    web.content = gzip.compress(b"a\t1\n")
    web.validators = lambda _: {"ETag": '"1"', "Content-Encoding": "gzip"}
    assert ranked("words", f"{web.url}/w") == [("a", 1)]


@pytest.mark.parametrize("window", [zlib.MAX_WBITS, -zlib.MAX_WBITS], ids=["zlib", "bare"])
@pytest.mark.parametrize("has_ranges", [True, False])
def test_deflate_is_undone_and_must_be_complete(web, window, has_ranges):
    web.content, web.has_ranges = zlib.compress(LARGE.encode(), wbits=window), has_ranges
    web.validators = lambda _: {"ETag": '"1"', "Content-Encoding": "deflate"}
    assert ranked("table", f"{web.url}/t", BY_K) == TOTALS
    web.content = web.content[:-9]
    with pytest.raises(InputError, match="cut short"):
        ranked("table", f"{web.url}/t", BY_K)


def test_coding_that_cannot_be_read_is_named(web):
    web.validators = lambda _: {"ETag": '"1"', "Content-Encoding": "br"}
    with pytest.raises(InputError, match="content coding br"):
        ranked("table", f"{web.url}/t", BY_K)


def test_answer_that_a_proxy_has_passed_on_is_a_success(web):
    web.meddle = lambda *_: Response(LARGE, 203)
    assert ranked("table", f"{web.url}/t", BY_K) == TOTALS


@pytest.mark.parametrize("login", ["zoë:pä€@", "zo%C3%AB:p%C3%A4%E2%82%AC@", ""])
def test_login_is_sent_in_utf8_and_that_of_the_url_comes_first(web, login):
    password = "other" if login else "pä€"
    os.environ["NETRC"] = write("netrc", f"machine 127.0.0.1 login zoë password {password}")
    assert ranked("table", f"{web.url}/t".replace("://", f"://{login}"), BY_K) == TOTALS
    expected = "Basic " + b64encode("zoë:pä€".encode()).decode()
    assert {seen.headers["Authorization"] for seen in web.log} == {expected}


@pytest.mark.parametrize("has_ranges", [True, False])
def test_cut_response_is_tried_again_and_is_then_an_error(web, has_ranges):
    web.has_ranges = has_ranges
    web.meddle = lambda _, response: cut_short(response) if len(web.log) == 1 else None
    assert ranked("table", f"{web.url}/t", BY_K) == TOTALS
    web.meddle = lambda _, response: cut_short(response)
    with pytest.raises(InputError, match="/t: the download was cut short"):
        ranked("table", f"{web.url}/t", BY_K)


def from_request(web, number, fault):
    """Let the fault meddle with each request from that one on, counting from 1."""

    def meddle(seen, response):
        is_due = not any(seen is earlier for earlier in web.log[: number - 1])
        return fault(web, seen, response) if is_due else None

    web.meddle = meddle


def sending(web, response, start, end, size=None):
    content = web.content.encode()
    response.set_data(content[start:end])
    response.headers["Content-Range"] = f"bytes {start}-{end - 1}/{size or len(content)}"


def ignoring_ranges(web, seen, response):
    return Response(web.content, headers=web.validators(web.content.encode()))


def with_wrong_start(web, seen, response):
    if response.status_code == 206:
        sending(web, response, 4, 12)


def with_unknown_size(web, seen, response):
    if response.status_code == 206:
        sending(web, response, response.content_range.start, response.content_range.stop, "*")


def with_whole_body(web, seen, response):
    response.set_data(web.content)


def with_new_tag(web, seen, response, tags=count()):  # noqa: B008
    response.headers["ETag"] = f'"{next(tags)}"'


def without_tag(web, seen, response):
    del response.headers["ETag"]


def refusing_ranges(web, seen, response):
    return Response("no", 501) if "Range" in seen.headers else None


def plain_gets(web):
    return len(web.log) - len(web.downloads)


@pytest.mark.parametrize("first", [1, 2, 3], ids=["at once", "at the end", "during the scan"])
@pytest.mark.parametrize(
    "fault",
    [
        ignoring_ranges,
        with_wrong_start,
        with_unknown_size,
        with_whole_body,
        with_new_tag,
        without_tag,
        refusing_ranges,
    ],
)
def test_server_that_gets_ranges_wrong_is_read_in_one_plain_get(web, fault, first):
    from_request(web, first, fault)
    assert ranked("table", f"{web.url}/t", BY_K) == TOTALS
    assert plain_gets(web) == (0 if (fault, first) == (ignoring_ranges, 1) else 1)


@pytest.mark.parametrize("first", [1, 3])
def test_small_file_whose_tag_always_differs_is_read(web, first):
    web.content = "a\t1\n"
    from_request(web, first, with_new_tag)
    assert (ranked("words", f"{web.url}/w"), plain_gets(web)) == ([("a", 1)], 1)


def test_short_ranges_are_followed_by_requests_for_the_rest(web):
    def at_most_60_kb(_, response):
        sent = response.content_range
        sending(web, response, sent.start, min(sent.stop, sent.start + 60_001))

    web.meddle = at_most_60_kb
    assert ranked("table", f"{web.url}/t", BY_K) == TOTALS
    assert (web.bytes_sent, plain_gets(web)) == (len(LARGE) + 1, 0)


def test_part_of_a_file_in_answer_to_a_plain_get_is_an_error(web):
    web.meddle = lambda *_: Response(LARGE[:12], 206, {"Content-Range": "bytes 0-11/800004"})
    with pytest.raises(InputError, match="cut short"):
        ranked("table", f"{web.url}/t", BY_K)


def replacing(web, after, content, fault=None):
    """The response of that number is the last one of the old file."""

    def replace(web, seen, response):
        response = fault(web, seen, response) if fault and len(web.log) > after else None
        web.content = content
        return response

    from_request(web, after, replace)


@pytest.mark.parametrize("fault", [None, ignoring_ranges, with_new_tag, without_tag])
@pytest.mark.parametrize(
    "content", [LARGE.replace("1", "3"), LARGE + "c,1\n"], ids=["same", "grown"]
)
def test_file_that_changes_between_ranges_is_an_error(web, content, fault):
    replacing(web, 2, content, fault)
    with pytest.raises(InputError, match="/t: changed during the run"):
        ranked("table", f"{web.url}/t", BY_K)


def test_change_to_bytes_not_yet_read_is_an_error_without_a_download(web):
    replacing(web, 2, LARGE[:400_004] + "c,9\n" + LARGE[400_008:])
    with pytest.raises(InputError, match="/t: changed during the run"):
        ranked("table", f"{web.url}/t", BY_K)
    assert plain_gets(web) == 0


def test_file_that_changes_before_any_byte_is_used_is_read_anew(web):
    replacing(web, 1, LARGE.replace("1", "3"))
    assert ranked("table", f"{web.url}/t", BY_K) == [("a", 300_000), ("b", 200_000)]


@pytest.mark.parametrize("fault", [ignoring_ranges, with_new_tag])
def test_worker_falls_back_only_to_a_copy_with_the_same_validator(web, fault):
    with Engine() as engine:
        (file,), _ = find_files(engine, [f"{web.url}/t"])
        sent = pickle.loads(pickle.dumps(file))
    from_request(web, 3, fault)
    if fault is ignoring_ranges:
        assert sent.read(400_004, 400_012) == b"a,1\nb,2\n"
    else:
        with pytest.raises(InputError, match="changed during the run"):
            sent.read(400_004, 400_012)


@pytest.mark.parametrize("first", [1, 3])
def test_cluster_reads_a_server_that_gets_ranges_wrong(web, cluster, first):
    from_request(web, first, with_new_tag if first == 1 else with_wrong_start)
    job = JobOptions(scheduler=cluster.address, split_size=300_000)
    result = sqltopn.map_reduce("table", f"{web.url}/t", BY_K, job=job)
    assert [row[1:] for row in result.rows] == TOTALS


def redirecting(location):
    return Response(status=302, headers={"Location": location})


def test_ten_redirects_are_followed_and_no_more(web):
    def count_down(seen, _):
        left = int(seen.path[1:])
        return redirect(str(left - 1), [301, 302, 303, 307, 308][left % 5]) if left else None

    web.meddle = count_down
    assert ranked("table", f"{web.url}/10", Question(by="file")) == [(f"{web.url}/10", 200_000)]
    with pytest.raises(InputError, match="/11: the server redirects more than 10 times"):
        file_at(f"{web.url}/11")


@pytest.mark.parametrize("kept_in", ["url", "netrc", "headers", "session"])
def test_credentials_follow_a_redirect_only_within_their_origin(web, kept_in):
    headers = {"Authorization": "Bearer hush", "Cookie": "id=hush", "X-Api-Key": "hush"}
    settings = {"headers": {"headers": headers}, "session": {"client_kwargs": {"headers": headers}}}
    fsspec.config.conf["http"] = settings.get(kept_in, {})
    if kept_in == "netrc":  # The two servers differ only in their port, so its entry fits both.
        os.environ["NETRC"] = write("netrc", "machine 127.0.0.1 login me password hush")
    with serving(web.app) as other:
        targets = {"/a": f"{web.url}/b", "/b": f"{other.url}/c?sig=a%2Fb%3D"}
        web.meddle = lambda seen, _: redirecting(targets[seen.path])
        url = web.url.replace("://", "://me:hush@") if kept_in == "url" else web.url
        assert ranked("table", f"{url}/a?key=hush", BY_K) == TOTALS
    assert all("Authorization" in seen.headers for seen in web.log)
    assert {seen.query for seen in other.log} == {"sig=a%2Fb%3D"}
    assert not any(headers.keys() & seen.headers.keys() for seen in other.log)
    assert "hush" not in repr(other.log)


def test_proxy_serves_the_target_of_a_redirect_too(web, monkeypatch):
    with serving(web.app) as proxy, serving(web.app) as other:
        monkeypatch.setenv("http_proxy", proxy.url)
        proxy.meddle = lambda seen, _: redirecting(f"{other.url}/b") if seen.path == "/a" else None
        assert file_at(f"{web.url}/a").size == len(LARGE)
    assert (web.log, other.log) == ([], [])


def test_redirect_may_go_from_http_to_https_but_not_back(web):
    certificate = new_certificate()
    fsspec.config.conf["https"] = {"ssl": ssl.create_default_context(cafile=certificate[0])}
    with serving(web.app, certificate) as secure:
        web.meddle = lambda *_: redirecting(f"{secure.url}/t")
        assert ranked("table", f"{web.url}/t", BY_K) == TOTALS
        web.log.clear()
        secure.meddle = lambda *_: redirecting(f"{web.url}/back")
        for server in (secure, web):
            with pytest.raises(InputError, match="/t: the server redirects from https to http"):
                file_at(f"{server.url}/t")
    assert [seen.path for seen in web.log] == ["/t"]


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("ftp://me:hush@{}/t?sig=hush", "not an http or https URL"),
        ("file:///hush", "not an http or https URL"),
        ("http://me:hush@{}/t?sig=hush", "access is refused"),
    ],
)
def test_failed_redirect_does_not_show_its_target(web, location, message):
    with serving(Response("hush", 403)) as other:
        web.meddle = lambda *_: redirecting(location.format(other.url.removeprefix("http://")))
        with pytest.raises(InputError, match=message) as raised:
            file_at(f"{web.url}/t")
    assert "hush" not in str(raised.value)
    assert raised.value.__context__ is None


PAGE = "\ufeff\n<!-- hello -->\n<!DOCTYPE html>\n<p>Sign in</p>\n"


@pytest.mark.parametrize("kind", ["table", "words", "text", "lines"])
@pytest.mark.parametrize("has_ranges", [True, False])
def test_page_in_place_of_a_data_file_is_an_error(web, kind, has_ranges):
    web.content, web.has_ranges = PAGE, has_ranges
    with pytest.raises(InputError, match=r"/t\.csv: the server sends an HTML page"):
        ranked(kind, f"{web.url}/t.csv")


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_fragment_is_a_page_if_it_is_labelled_so_and_its_links_are_not_followed(web, encoding):
    page = b"<a href='/w'>w</a>"
    page = gzip.compress(page) if encoding == "gzip" else page
    web.meddle = lambda *_: Response(page, 200, {"Content-Encoding": encoding}, "text/html")
    with pytest.raises(InputError, match="HTTP has no folders"):
        ranked("words", f"{web.url}/")
    assert len(web.log) == 1


def test_table_that_is_labelled_as_html_is_read(web):
    web.meddle = lambda *_: Response("<TICKER>,n\na,1\n", content_type="text/html")
    assert ranked("table", f"{web.url}/t", summed("n", by="<TICKER>")) == [("a", 1)]


def test_page_that_is_named_is_read_unless_another_comes_in_its_place(web):
    web.content = "<html>\nhello\nhello\n"
    assert ranked("lines", f"{web.url}/a.html")[0] == ("hello", 2)
    web.meddle = lambda seen, _: redirecting("login.html") if seen.path == "/a.html" else None
    with pytest.raises(InputError, match="sends an HTML page"):
        ranked("lines", f"{web.url}/a.html")


def test_login_page_in_the_middle_of_a_run_is_an_error(web):
    from_request(web, 3, lambda *_: Response(PAGE))
    with pytest.raises(InputError, match="sends an HTML page"):
        ranked("table", f"{web.url}/t", BY_K)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("simplecache::{}/w", "chained, caching or local"),
        ("zip://w::{}/w.zip", "chained, caching or local"),
        ("filecache://w", "chained, caching or local"),
        ("memory://h*/w", "cannot be a glob"),
        ("file:///w", "chained, caching or local"),
        ("nothing://u:hush@host/w", "knows no protocol called nothing"),
        ("memory://u:hu/sh@host/w", "takes no credentials in the URL"),
        ("memory://host/w?sig=hush", "only an http or https URL can have a query"),
    ],
)
def test_url_that_cannot_be_read_as_it_is_contacts_nothing(web, url, message):
    with pytest.raises(InputError, match=message) as raised:
        ranked("words", url.format(web.url))
    assert web.log == []
    assert "sh@" not in str(raised.value)
    assert "hush" not in str(raised.value)


def signed(web, query="sig=hush%2Fa%3D&v=[1]"):
    return web.url.replace("://", "://me:hush@") + f"/data.csv?{query}"


def test_credentials_reach_the_server_and_nothing_else(web):
    web.content, url = "k,n\na,1\nb,2,3\n", signed(web)
    script = f"""
        .attach table '{url}' --rejects rejects.csv
        from with_file.data;
        from rejects;
        .top data --by file -o top.html
        .top data --by file --show-sql
        .attach table '{url}'
        from data_{0} '{url}';
    """
    done = cli("shell", "-f", "csv", stdin=script, status=1)
    written = Path("rejects.csv").read_text() + Path("top.html").read_text()
    assert f"{web.url}/data.csv#" in done.stdout
    assert "hush" not in done.stdout + done.stderr + written + repr(file_at(url))
    assert {(seen.query, seen.headers["Authorization"]) for seen in web.log} == {
        ("sig=hush%2Fa%3D&v=[1]", f"Basic {b64encode(b'me:hush').decode()}")
    }


@pytest.mark.parametrize(("tag", "is_kept"), [('"{}"', True), ('W/"{}"', False)])
def test_cache_keeps_a_file_by_its_version_and_without_its_address(web, tag, is_kept):
    def reused():
        return sqltopn.top(signed(web), BY_K, cache="cache").files_reused

    web.content = "k,n\na,1\n"
    web.validators = lambda content: {"ETag": tag.format(crc32(content))}
    assert [reused(), reused()] == [0, is_kept]
    assert not any(b"hush" in entry.read_bytes() for entry in Path("cache/.sqltopn").iterdir())
    web.content = "k,n\nb,1\n"
    assert reused() == 0


@pytest.mark.parametrize(
    ("status", "message", "tries"),
    [(403, "access is refused", 1), (404, "not found", 1), (502, "502 Bad Gateway; gave up", 3)],
)
def test_failure_is_explained_without_credentials(web, status, message, tries):
    web.meddle = lambda *_: Response("hush", status)
    with pytest.raises(InputError, match=message) as raised:
        ranked("words", signed(web))
    assert "hush" not in str(raised.value)
    assert (len(web.log), raised.value.__context__) == (tries, None)


@pytest.mark.parametrize(("asked", "least"), [("0.3", 0.3), ("soon", 0), ("-5", 0), (DATE, 0)])
def test_retry_after_is_waited_for(web, asked, least):
    def busy_at_first(*_):
        times.append(time.monotonic())
        return Response("", 429, {"Retry-After": asked}) if len(times) == 1 else None

    times, web.meddle = [], busy_at_first
    assert file_at(f"{web.url}/t").size == len(LARGE)
    assert times[1] - times[0] >= least


@pytest.mark.parametrize("as_date", [False, True])
def test_server_that_asks_for_a_long_wait_is_not_tried_again(web, as_date):
    asked = formatdate(time.time() + 505, usegmt=True) if as_date else "505"
    web.meddle = lambda *_: Response("", 503, {"Retry-After": asked})
    with pytest.raises(InputError, match=r"503 Service Unavailable; try again in 50\d seconds"):
        file_at(f"{web.url}/t")
    assert len(web.log) == 1


def test_server_that_cannot_be_reached_is_an_error(web):
    with socket.socket() as closed:  # Ours, and not listening.
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="/w: cannot reach the server"):
            ranked("words", f"http://127.0.0.1:{closed.getsockname()[1]}/w")


def test_urls_that_differ_only_in_their_query_are_two_files(web):
    web.content, urls = "k\na\n", [signed(web, f"month={month}") for month in (1, 2, 1)]
    assert [rows for _, rows in ranked("table", urls, Question(by="file"))] == [1, 1]


def test_misplaced_url_is_not_echoed_with_its_credentials(web):
    complaint = cli("sql", "select 1", signed(web), status=2).stderr
    assert f"{web.url}/data.csv" in complaint
    assert "hush" not in complaint


def test_url_is_no_output(web):
    with pytest.raises(OutputError, match=r"^http://: sqltopn writes to local files"):
        sqltopn.export("words", write("w", WORDS), signed(web, "name=w.csv"))


@pytest.mark.parametrize("how", ["in silence", "by Retry-After"])
def test_ctrl_c_ends_a_stalled_download_at_once(web, how):
    over = threading.Event()

    def stall(*_):
        if len(web.log) > 2 and how == "in silence":
            over.wait(60)
        return Response("", 429, {"Retry-After": "60"}) if len(web.log) > 2 else None

    web.meddle = stall
    command = [*COMMAND, "top", "table", f"{web.url}/t", "--by", "k"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        wait_until(lambda: len(web.log) > 2)
        process.send_signal(signal.SIGINT)
        started = time.monotonic()
        assert (process.stderr.read(), process.wait()) == (b"", 130)
        assert time.monotonic() - started < 20
    over.set()


def test_any_file_system_of_fsspec_has_folders_globs_and_checks(monkeypatch):
    memory = fsspec.filesystem("memory")
    for name in ("day=1/a.csv", "day=2/x/b.csv", "_skipped/c.csv"):
        memory.pipe(f"/host/in/{name}", LARGE.encode())
    job = JobOptions(split_size=300_000)
    result = sqltopn.map_reduce("table", "memory://host/in", Question(by="day"), job=job)
    assert [row[1:] for row in result.rows] == [("1", 200_000), ("2", 200_000)]
    assert ranked("table", "memory://host/in/*/*.csv", BY_K) == TOTALS
    cat_file = type(memory).cat_file

    def read_then_replace(self, path, **range):
        data = cat_file(self, path, **range)
        memory.pipe(path, LARGE.encode())
        return data

    monkeypatch.setattr(type(memory), "cat_file", read_then_replace)
    with pytest.raises(InputError, match=r"a\.csv: changed during the run"):
        ranked("table", "memory://host/in/day=1", BY_K)
    memory.rm("/host", recursive=True)


def test_file_system_of_arrow_is_read_as_hdfs_would_be():
    class Disk(ArrowFSWrapper):
        def __init__(self):
            super().__init__(LocalFileSystem())

    fsspec.register_implementation("arrowdisk", Disk, clobber=True)
    write("in/day=1/a.csv", LARGE)
    write("in/day=2/b #1.parquet", as_parquet(LARGE))
    folder = f"arrowdisk://host{Path.cwd()}/in"
    assert ranked("table", f"{folder}/day=1/a.csv", BY_K) == TOTALS
    assert ranked("table", folder, summed("n", by="day")) == [("1", 300_000), ("2", 300_000)]
    with pytest.raises(InputError, match="no files found"):
        ranked("table", f"{folder}/none", BY_K)


def test_fsspec_is_loaded_only_for_a_url_and_its_absence_is_explained(web):
    without = "import sys; sys.modules['fsspec'] = None\nfrom sqltopn.cli.main import main; main()"
    command = [sys.executable, "-c", without, "top", "words"]
    assert subprocess.run([*command, write("w", WORDS)], capture_output=True).returncode == 0
    done = subprocess.run([*command, f"{web.url}/w"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "pip install '.[remote]'" in done.stderr


def test_query_of_a_signed_url_is_neither_a_member_nor_a_folder(web):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("x.csv", "k,n\na,1\n")
        archive.writestr("README", "Hello")
    web.content = Path("a.zip").read_bytes()
    urls = [f"{web.url}/a.zip/x.csv?c=a.zip/SECRET/s3&sig={number}" for number in (1, 2)]
    result = sqltopn.top(urls, BY_K)
    assert (result.rows, result.notices) == ([(1, "a", 2)], ())


@pytest.mark.parametrize("option", ["-o", "--cache", "--rejects"])
def test_nothing_is_written_to_a_url(option):
    url = "http://me:SECRET@127.0.0.1:1/o.csv?sig=SECRET"
    error = cli("top", "words", write("w", WORDS), option, url, status=1).stderr
    assert "not to a URL" in error
    assert "SECRET" not in error
    assert [path.name for path in Path().iterdir()] == ["w"]
