"""Access logs, #Fields logs and --pattern, in every command."""

import gzip
from collections import Counter
from datetime import datetime, timedelta
from operator import itemgetter
from pathlib import Path

import duckdb
import pytest
from helpers import write

import sqltopn
from sqltopn import InputError, JobOptions, ReadOptions, UsageError

TIME = "[01/Mar/2026:10:00:01 +0100]"
LINE = f'192.0.2.1 - - {TIME} "GET /a?x=1 HTTP/1.1" 200 10 "-" "curl/8"\n'
COLUMNS = "client user time method path query protocol status bytes referrer agent"


def top(paths, by, reading=None, **question):
    found = sqltopn.top(paths, by=by, reading=ReadOptions(**reading or {}), **question)
    return [row[1:] for row in found.rows]


def table(path, columns="*", **reading):
    query = f"select {columns} from t"
    return sqltopn.sql(query, tables={"t": path}, reading=ReadOptions(**reading)).dicts()


def random_request(chance, at):
    """Its fields, and its line as Apache or nginx escapes it."""

    def quoted(text):
        escapes = chance.choice([("\\\\", '\\"'), ("\\x5C", "\\x22")])
        return '"' + (text or "-").replace("\\", escapes[0]).replace('"', escapes[1]) + '"'

    moment = datetime(2026, 2, 28, 23, 58) + timedelta(seconds=3 * at)
    row = {
        "client": chance.choice(["192.0.2.1", "192.0.2.22", "2001:db8::1", "host.example"]),
        "user": chance.choice([None, None, None, "ann", "b c"]),
        "method": chance.choice(["GET", "GET", "POST"]),
        "path": chance.choice(["/", "/a", "/a", "/b%20c", '/say"hi"', "/café", "/a\\b"]),
        "query": chance.choice([None, None, "x=1", "q=a?b"]),
        "protocol": chance.choice(["HTTP/1.1", "HTTP/2.0"]),
        "status": chance.choice([200, 200, 404, 503]),
        "bytes": chance.choice([0, 0, 17, 123456]),
        "referrer": chance.choice([None, "https://example.com/?a=b c"]),
        "agent": chance.choice([None, "curl/8", 'A "quoted" bot', "Browser (X11; Linux)", "end\\"]),
    }
    target = "?".join(filter(None, [row["path"], row["query"]]))
    request = quoted(f"{row['method']} {target} {row['protocol']}")
    if chance.random() < 0.1:
        row |= dict.fromkeys(["method", "path", "query", "protocol"])
        request = chance.choice(['"-"', '""', r'"\x16\x03\x01"', '"hello there"'])
    no_user = chance.choice(["-", "-", "", '""'])
    line = (
        f"{row['client']} - {row['user'] or no_user} [{moment:%d/%b/%Y:%H:%M:%S} -0500] {request} "
        f"{row['status']} {row['bytes'] or chance.choice('-0')} "
        f"{quoted(row['referrer'])} {quoted(row['agent'])}\n"
    )
    return row | {"minute": f"{moment:%Y-%m-%d %H:%M}"}, line


def rotated_logs(chance):
    rows, lines = zip(*(random_request(chance, at) for at in range(120)), strict=True)
    write("logs/access.log.2.gz", gzip.compress("".join(lines[:40]).encode()))
    write("logs/access.log.1", "".join(lines[40:80]).replace("\n", chance.choice(["\n", "\r\n"])))
    write("logs/access.log", "\0" * chance.choice([0, 5000]) + "".join(lines[80:]))
    return rows


@pytest.mark.seeds(2)
def test_every_field_is_what_the_server_was_given(chance, fast_paths):
    rows = rotated_logs(chance)
    names = [name for name in COLUMNS.split() if name != "time"]
    found = table("logs")
    assert list(found[0]) == COLUMNS.split()
    assert Counter(map(itemgetter(*names), found)) == Counter(map(itemgetter(*names), rows))
    errors = Counter(row["minute"] for row in rows if row["status"] >= 500)
    assert dict(top("logs", "time:minute", where="status >= 500", n="all")) == errors


@pytest.mark.seeds(1)
def test_jobs_agree_with_plain_python(chance, runner):
    sizes = Counter()
    for row in rotated_logs(chance):
        sizes[row["path"]] += row["bytes"]
    job = JobOptions(split_size=1500, scheduler=runner.scheduler)
    result = sqltopn.map_reduce("logs", by="path", sum="bytes", job=job)
    assert {path: size for _, path, size in result.rows} == sizes
    assert result.counters.splits > 3


def test_common_format_has_no_referrer_or_agent():
    path = write("a.log", f'192.0.2.1 - ann {TIME} "GET /a HTTP/1.0" 200 -\n')
    assert table(path, "user, path, bytes, agent") == [
        {"user": "ann", "path": "/a", "bytes": 0, "agent": None}
    ]


@pytest.mark.parametrize(
    ("line", "column", "value"),
    [
        (f"shop.example:443 {LINE}", "host", "shop.example:443"),
        (f'{LINE[:-1]} "203.0.113.9"\n', "forwarded_for", "203.0.113.9"),
        (f"{LINE[:-1]} 0.042\n", "extra", "0.042"),
    ],
)
def test_usual_additions_are_more_columns(line, column, value):
    assert top(write("a.log", line * 2), ["client", "path", column]) == [
        ("192.0.2.1", "/a", value, 2)
    ]


def column_of(lines, column):
    return [row[column] for row in table(write("a.log", "".join(lines)), column)]


@pytest.mark.parametrize(
    "clients",
    [
        {"192.0.2.7, 10.0.0.1": "192.0.2.7", "::1,10.0.0.1": "::1", "-": None, "": None},
        {"unknown, 192.0.2.7": "192.0.2.7", "a.example": "a.example"},
        {"- 10.0.0.1": "10.0.0.1", " 10.0.0.1": "10.0.0.1", "192.0.2.7 10.0.0.1": "192.0.2.7"},
        {"192.0.2.7, 10.0.0.2 10.0.0.1": "192.0.2.7", "2001:db8::1 10.0.0.1": "2001:db8::1"},
        # These start with a virtual host, which a client may ask for by its address.
        {"10.0.0.1 192.0.2.7": "192.0.2.7", "a.example 192.0.2.8, 10.0.0.2": "192.0.2.8"},
        {"10.0.0.1:80 192.0.2.7": "192.0.2.7", "a.example:80 -": None},
    ],
)
def test_client_is_the_first_address_of_a_forwarded_list(clients):
    lines = [LINE.replace("192.0.2.1", start) for start in clients]
    assert column_of(lines, "client") == list(clients.values())


def test_host_below_lines_that_seemed_to_start_with_a_forwarded_address_is_a_bad_row():
    with pytest.raises(InputError, match=r"a\.log:51: the line does not fit"):
        column_of([f"10.0.0.1 {LINE}"] * 50 + [f"a.example {LINE}"], "client")


@pytest.mark.parametrize("field", ["0.010", "a.example 17", '"a.example"', '"-"'])
def test_field_before_the_referrer_is_extra(field):
    line = LINE.replace(' "-"', f' {field} "https://b.example/"')
    assert table(write("a.log", line), "referrer, agent, extra") == [
        {"referrer": "https://b.example/", "agent": "curl/8", "extra": field}
    ]
    with pytest.raises(InputError, match=r"a\.log:2: the line does not fit"):
        column_of([line, line[: line.index("b.example")]], "agent")


def test_two_numbers_after_the_agent_are_not_one():
    one, two = f"{LINE[:-1]} 1.250\n", f"{LINE[:-1]} 500 123\n"
    assert top(write("a.log", one * 2), "path", sum="extra") == [("/a", 2.5)]
    with pytest.raises(InputError, match=r"a\.log:51: extra is not a number"):
        top(write("a.log", one * 50 + two), "path", sum="extra")
    assert column_of([two], "extra") == ["500 123"]
    with pytest.raises(InputError, match="extra has several values"):
        top("a.log", "path", sum="extra")
    assert top("a.log", "path", sum="split_part(extra, ' ', 2)::int") == [("/a", 123)]


@pytest.mark.parametrize("odd", ["PHP Warning: oops", LINE[:50], LINE[:70] + LINE[:-1]])
def test_line_that_does_not_fit_is_a_bad_row_with_its_place(odd, fast_paths):
    path = write("a.log", f"{LINE * 60}\n{odd}\n{LINE * 5}")
    with pytest.raises(InputError, match=r"a\.log:62: the line does not fit the access log"):
        top(path, "path")
    assert top(path, "path", {"rejects": "bad.csv"}) == [("/a", 65)]
    assert "a.log,62," in Path("bad.csv").read_text()


def test_lines_above_a_log_can_be_skipped():
    assert top(write("a.log", f"A title\n{LINE}"), "path", {"skip_lines": 1}) == [("/a", 1)]


def test_shown_sql_reads_the_log_in_plain_duckdb():
    query = sqltopn.top_sql(write("a.log", LINE * 3), by=["path", "time:day"])
    assert duckdb.sql(query).fetchall() == [(1, "/a", "2026-03-01", 3)]


def test_cached_log_gives_the_same_answer(monkeypatch):
    monkeypatch.setattr("sqltopn.cache.folder.SECONDS_TO_SETTLE", 0)
    path = write("a.log", LINE * 3)
    runs = [sqltopn.top(path, by="query", sum="bytes", cache="cache") for _ in range(2)]
    assert [(run.rows, run.files_reused) for run in runs] == [([(1, "x=1", 30)], n) for n in (0, 1)]


# Logs that name their fields

IIS = "#Software: IIS\r\n#Fields: date cs-uri-stem time-taken\r\n2026-03-01 /a 15\r\n"
ZEEK = "#separator \\x09\n#fields\tts\thost\ttags\n#types\ttime\tstring\tset\n"
ZEEK += "1.5\ta b\t(empty)\n#close\n"
CLOUDFRONT = "#Version: 1.0\n#Fields: date cs-uri-stem sc-bytes\n2026-03-01\t/a b\t-\n"


def test_fields_line_names_the_columns():
    assert top(write("a.log", IIS * 2), "cs-uri-stem", sum="time-taken") == [("/a", 30)]
    assert table(write("b.log", ZEEK), "host, tags") == [{"host": "a b", "tags": None}]
    assert top(write("c.log", CLOUDFRONT), ["cs-uri-stem", "sc-bytes"]) == [("/a b", None, 1)]


def test_w3c_fields_have_a_decimal_point_and_any_white_space_between_them(runner):
    rows = ["/a 1.250 x", "/a\t1.250\tx", ' /a  1.250 \t"x y" ', "/a 1.250\tx"]
    for first in rows:
        path = write("a.log", "#Fields: uri\ttaken by\n" + "\n".join([first] * 50 + rows))
        assert top(path, "uri", sum="taken") == [("/a", 67.5)]
    assert sqltopn.map_reduce(path, by="uri", max="taken", job=runner).rows == [(1, "/a", 1.25)]


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_quotes_count_only_around_a_whole_field(separator):
    rows = ["#Fields: a|b|c", '"x|y"|"say ""hi|"|""', 'q="1|2"|"z"']
    path = write("a.log", "\n".join(rows).replace("|", separator))
    assert [list(row.values()) for row in table(path)] == [
        [f"x{separator}y", f'say "hi{separator}'.strip(), None],
        ['q="1', '2"', "z"],
    ]


def test_lists_and_strings_of_zeek_are_no_numbers():
    head = "#fields\tports\tname\ttook\n#types\tvector[port]\tstring\tinterval\n"
    path = write("a.log", head + "80,443\t1,000\t1.250\n22\t7\t-\n")
    assert table(path)[0] == {"ports": "80,443", "name": "1,000", "took": 1.25}
    assert top(path, "ports", split=",") == [("22", 1), ("443", 1), ("80", 1)]
    assert top(path, "name", where="ports = '22'") == [("7", 1)]
    assert sqltopn.look(path).columns[0].type == "text"
    for question in ({"sum": "ports"}, {"where": "ports > 1000"}):
        with pytest.raises(InputError, match="ports has several values"):
            top(path, "name", **question)


def test_fields_may_change_within_a_file():
    later = "#Fields: time-taken cs-uri-stem c-ip\r\n7 /a 192.0.2.1\r\n"
    path = write("a.log", IIS + later + IIS)
    assert top(path, "c-ip", sum="time-taken") == [(None, 30), ("192.0.2.1", 7)]
    write(path, IIS + later + "7 /a\r\n")
    with pytest.raises(InputError, match=r"a\.log:6: .*#Fields"):
        top(path, "c-ip")


# --pattern

APP = "start\nGET /a took 12.5 ms\nGET /b took 3 ms\n  a trace\nGET /a took 1,200.0 ms\n"
TOOK = r"(GET|POST) (?P<route>\S+) took (?<ms>\S+)"


def test_named_groups_are_typed_columns_and_other_lines_are_counted(runner):
    paths, reading = [write("a.log", APP), write("b.log", APP)], ReadOptions(pattern=TOOK)
    job = JobOptions(split_size=40, scheduler=runner.scheduler)
    for result in (
        sqltopn.top(paths, by="route", sum="ms", reading=reading),
        sqltopn.map_reduce(paths, by="route", sum="ms", reading=reading, job=job),
    ):
        assert result.rows == [(1, "/a", 2425), (2, "/b", 6)]
        assert result.notices == (
            "a.log and 1 other file: skipped 4 lines that the pattern does not match",
        )


@pytest.mark.parametrize("word", [r"\w+", r"[\w.]+", r"[^\W\d]+"])
def test_word_characters_are_those_of_any_script(word):
    names = ["Miller", "Möller", "Müller", "Émile", "李雷"]
    path = write("a.log", "".join(f"by«{name}» \\w\n" for name in names))
    assert top(path, "n", {"pattern": rf"by\W(?P<n>{word})\W+\\w"}) == [(n, 1) for n in names]
    assert top(write("b.log", "by Ann.\n"), "n", {"pattern": rf"\W(?P<n>{word})\."}) == [("Ann", 1)]


@pytest.mark.parametrize("name", ["José", "Émile", "李雷"])
def test_word_boundary_that_would_misread_a_line_stops(name):
    path = write("a.log", f"by Ann\nby {name}\n")
    with pytest.raises(InputError, match=r"(?s)a\.log:2: \\b in --pattern.*after one"):
        top(path, "n", {"pattern": r" \b(?P<n>\w+)\b"})
    assert top(path, "n", {"pattern": r" (?P<n>\w+)(?:\W|$)"}) == [("Ann", 1), (name, 1)]


def test_word_boundary_away_from_other_letters_is_trusted():
    path = write("a.log", "ERROR für José\nERRORS für Zoë\nERROR für Müller\n")
    pattern = r"\bERROR\b für (?P<n>\w+)"
    assert top(path, "n", {"pattern": pattern}) == [("José", 1), ("Müller", 1)]


def test_bad_value_in_a_group_has_its_line():
    path = write("a.log", APP + "GET /c took long\n")
    with pytest.raises(InputError, match=r"a\.log:6: ms is not a number: long"):
        top(path, "route", {"pattern": TOOK}, sum="ms")


@pytest.mark.parametrize(
    "pattern", ["(?P<a>", "no group", r"(?P<a>x)\1", "(?=x)(?P<a>x)", "(?P<a>x)(?P<A>y)"]
)
def test_bad_pattern_is_a_usage_error(pattern):
    with pytest.raises(UsageError, match="--pattern"):
        top(write("a.log", APP), "a", {"pattern": pattern})


def test_pattern_that_would_backtrack_for_ever_ends():
    path = write("a.log", "a" * 50_000 + "!\naa\n")
    assert top(path, "run", {"pattern": "^(?P<run>(a+)+)$"}) == [("aa", 1)]


# Files that grow


@pytest.fixture
def meddle(monkeypatch):
    """Takes a function, which is called whenever a stage of the work begins."""
    begin = sqltopn.runtime.engine.Engine.begin

    def install(action):
        def begin_after(self, *arguments):
            action()
            return begin(self, *arguments)

        monkeypatch.setattr("sqltopn.runtime.engine.Engine.begin", begin_after)

    return install


def append(path, text):
    with open(path, "a") as file:
        file.write(text)


RANKINGS = {
    "top": lambda path: sqltopn.top(path, by="path"),
    "job": lambda path: sqltopn.map_reduce(path, by="path", job=JobOptions(split_size=900)),
    "sql": lambda path: sqltopn.sql(
        "select 1, path, count(*) from t group by all", tables={"t": path}
    ),
}


@pytest.mark.parametrize("unfinished", ["", LINE[:40]])
@pytest.mark.parametrize("command", RANKINGS)
def test_growing_file_counts_up_to_its_last_line_end_at_the_start(
    command, unfinished, meddle, monkeypatch
):
    path, found = write("a.log", LINE * 30 + unfinished), []
    find = sqltopn.reader.sources.find_files
    monkeypatch.setattr(
        "sqltopn.reader.sources.find_files", lambda *given: found.append(find(*given)) or found[-1]
    )
    meddle(lambda: found and append(path, LINE[len(unfinished) :] + unfinished))
    result = RANKINGS[command](path)
    assert result.rows == [(1, "/a", 30)]
    assert any("a.log grew during the run" in notice for notice in result.notices)


@pytest.mark.parametrize("content", ["", LINE * 5, LINE.replace("/a", "/b") * 40])
def test_any_other_change_is_an_error(content, monkeypatch):
    path, leaders = write("a.log", LINE * 30), sqltopn.ranking.top._leaders
    monkeypatch.setattr(
        "sqltopn.ranking.top._leaders", lambda *given: (leaders(*given), write(path, content))[0]
    )
    with pytest.raises(InputError, match=r"a\.log: changed during the run"):
        top(path, "path")


def test_backslash_before_an_n_is_only_text():
    scanner = f'192.0.2.1 - - {TIME} "t3 12.1.2\\n" 400 0 "-" "C:\\\\new"\n'
    assert top(write("a.log", LINE + scanner), "agent") == [("C:\\new", 1), ("curl/8", 1)]
    path = write("t.txt", "a\\n\na\nC:\\new\n")
    assert [row[1] for row in sqltopn.top("lines", path).rows] == ["C:\\new", "a", "a\\n"]
    assert [row[1] for row in sqltopn.top("text", path).rows] == ["a", "c", "n", "new"]


def test_table_with_a_column_of_log_lines_is_a_table():
    assert top(write("t.csv", f"id,line\n1,{LINE}2,{LINE}"), "id") == [("1", 1), ("2", 1)]


def test_date_and_time_of_iis_can_be_joined():
    path = write("a.log", "#Fields: date time c-ip\n2026-03-01 10:00:01 192.0.2.1\n")
    assert top(path, "(date || ' ' || time)::timestamp:hour") == [("2026-03-01 10", 1)]
