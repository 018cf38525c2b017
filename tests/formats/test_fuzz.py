"""Damaged text, logs and JSON end in an answer or in a message, whatever the options.

Each seed makes a few inputs. `pytest --rounds N` runs N times as many seeds, and a failure shows
its seed, its call and its bytes.
"""

import csv
import gzip
import io
import json
import re
import signal
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import pytest
from helpers import write

import sqltopn
from sqltopn import ReadOptions, SqltopnError

INPUTS_A_SEED = 8
MOST_SECONDS = 30
# What only our own SQL and markers have, and DuckDB's words for its errors.
LEAK = re.compile(
    r"cell_\d|file_index|read_(csv|json)|SELECT |/dev/fd|sqltopn[-:_]|\w Error:|LINE \d|Traceback"
)

NAMES = ["tea", "mug", "Total", "a b", "a,b", 'a "b"', "café", "茶杯", "two\nlines", "", "NA", "-"]
NUMBERS = ["1", "2", "30", "2.5", "-4", "1,000", "$7", "1e3", "007", "", "many"]
DAYS = ["2026-03-01", "2026-03-02 10:00:01", "1/3/2026", "01/Mar/2026"]
MARKS = [b'"', b'""', b"'", b"\\", b",", b"\t", b" ", b"#", b"{", b"}", b"[", b"]", b"\r", b"\n"]
ODD_BYTES = [b"\0", b"\xff", b"\xc3", b"\x1a", b"\x0b", "\ufeff".encode(), "\u2028".encode()]
ODD_BYTES += [b"\\ud83d", b"\\u0000", b"null", b"nan", b"[" * 1200, b"\n#Fields:", b"\n#types\t"]
PATTERNS = [
    r"(?P<k>\w+) took (?P<n>\d+)",
    r"\b(?P<k>\w+)\b",
    "(?P<k>.*)",
    r"^(?P<k>\S*) ?(?P<n>.)?",
]


def rows(chance):
    """Give rows of a name, a number and a day. Half of the tables have only tidy cells."""
    most = chance.choice([2, None])
    cells = NAMES[:most], NUMBERS[:most], DAYS[:most]
    return [[chance.choice(own) for own in cells] for _ in range(chance.choice([1, 3, 8, 45]))]


def table(chance):
    text = io.StringIO()
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=chance.choice(",,\t\t;|"), quoting=quoting)
    writer.writerows([["k", "n", "day"], *rows(chance)])
    return text.getvalue().replace("\r\n", "\n")


def word_list(chance):
    line = chance.choice(["{0}\t{1}\n", "{0} {1}\n", "  {1} {0}\n", "{0},{1}\n"])
    return "".join(line.format(*row) for row in rows(chance))


def prose(chance):
    return "".join(f"The {k} didn’t cost {n}. Mend it,\nor go.\n\n" for k, n, _ in rows(chance))


def access_log(chance):
    host = chance.choice(["", "", "shop.example:80 ", "10.0.0.9, 10.0.0.8 "])
    end = chance.choice(["", ' "-" "curl/8.1"', ' "-" "curl/8.1" "10.0.0.7" 0.25'])
    return "".join(
        f'{host}10.0.0.1 - - [01/Mar/2026:10:00:01 +0000] "GET /{k}?q HTTP/1.1" 200 {n}{end}\n'
        for k, n, _ in rows(chance)
    )


def w3c_log(chance):
    mark, log = chance.choice(" \t,"), "#Version: 1.0\n"
    for names in chance.choice([["k n day"], ["k n day", "n k Day"]]):
        log += f"#Fields: {names}\n" + "".join(mark.join(row) + "\n" for row in rows(chance))
    return log


def zeek_log(chance):
    start = "#separator \\x09\n#fields\tk\tn\tday\n#types\tset[string]\tcount\tstring\n"
    return start + "".join("\t".join(row) + "\n" for row in rows(chance)) + "#close\tnow\n"


def syslog(chance):
    line = "Mar  1 10:00:01 web app[{1}]: {0} took {1} ms, [ok] {{id}}\n"
    return "".join(line.format(*row) for row in rows(chance))


def records(chance):
    def record(k, n, day):
        others = [{}, {}, {"K": k}, {"in": {"a": [n, {"b": None}]}}, {"in": 1.5}, {"": {}, k: 1}]
        own = {"k": k, "n": int(n) if n.isdigit() else n, "day": day} | chance.choice(others)
        return own if chance.random() < 0.97 else chance.choice([{}, None, [own], 7])

    return [record(*row) for row in rows(chance)]


def json_lines(chance):
    return "".join(json.dumps(record) + "\n" for record in records(chance))


def json_array(chance):
    return json.dumps(records(chance), indent=chance.choice([None, 1]), ensure_ascii=False)


def json_spread(chance):
    return "".join(json.dumps(record, indent=2) + "\n" for record in records(chance))


def json_reply(chance):
    return json.dumps({"page": 1, "items": records(chance)}, indent=chance.choice([None, 1]))


def container_log(chance):
    """Give another format's lines as Docker or Kubernetes store them, or as Compose prints them."""
    lines = chance.choice([access_log, syslog, json_lines])(chance).splitlines(keepends=True)
    if chance.random() < 0.3:
        return "".join(json.dumps({"log": line, "stream": "stdout"}) + "\n" for line in lines)
    prefix = chance.choice(["2026-03-01T10:00:01.5Z stdout F ", "web-1  | ", ""])
    return "/entrypoint.sh: ready for start up\n" + "".join(prefix + line for line in lines)


TABLES = [table, table, json_lines, json_array, json_spread, json_reply]
LOGS = [access_log, w3c_log, zeek_log, syslog, container_log]
KINDS = dict.fromkeys(TABLES + LOGS, "table") | {word_list: "words", prose: "text"}


def damaged(chance, text):
    """Cut, quote, repeat and drop some lines, and mix in those of other formats."""
    lines = text.encode().splitlines(keepends=True)
    for _ in range(chance.choice([0, 1, 1, 2, 3, 6])):
        at = chance.choice([0, len(lines) - 1, chance.randrange(len(lines))])
        line = lines[at]
        cut = chance.randint(0, len(line))
        others = chance.choice(list(KINDS))(chance).encode().splitlines(keepends=True)
        changes = [
            line[:cut],
            line[cut:],
            line[:cut] + b"\n",
            line[:cut] + chance.choice(MARKS) + line[cut:],
            line[:cut] + chance.choice(ODD_BYTES) + line[cut:],
            line[:cut] + b'"' + line[cut:].rstrip() + b'"\n',
            b'"' + line.rstrip() + b'"\n',
            line + b"".join(others[: chance.choice([1, 3, 99])]),
            chance.choice(others) + line,
            line + line,
            b"\n",
            b"",
        ]
        lines[at] = chance.choice(changes)
    return b"".join(lines).replace(b"\n", chance.choice([b"\n"] * 6 + [b"\r\n", b"\r\n", b"\r"]))


def reading_options(chance, maker):
    choices = {
        "delimiter": [",", "tab", "space", ";"],
        "header": [True, False],
        "header_rows": [1, 2],
        "columns": ["k,n", "k,n,day", "word,count"],
        "skip_lines": [1, 2, 99],
        "decimal": [".", ","],
        "encoding": ["cp1252", "utf-16", "gbk"],
        "rejects": ["rejects.csv"],
        "types": [{"n": "number"}, {"n": "text"}, {"day": "date"}, {"k": "date:%Y"}],
        "quotes": [True, False],
        "escape": ["\\"],
        "keep_totals": [True],
        "pad_rows": [True],
        "fill_down": ["k"],
        "pattern": PATTERNS,
    }
    names = chance.sample(list(choices), chance.choice([0, 0, 1, 1, 2]))
    options = {name: chance.choice(choices[name]) for name in names}
    if maker in (syslog, container_log) and chance.random() < 0.5:
        options["pattern"] = chance.choice(PATTERNS)
    if maker is prose:
        options["ngram"] = chance.randint(1, 3)
    return options | {"skip_bad": chance.random() < 0.5}


def ask(command, kind, paths, options):
    """Run a command. `top` and `sum` rank by columns that most of the inputs have."""
    reading = ReadOptions(**options)
    Path("rejects.csv").unlink(missing_ok=True)
    if command == "look":
        return sqltopn.look(kind, paths, reading=reading)
    if command == "export":
        return sqltopn.export(kind, paths, "export.jsonl", reading=reading, force=True)
    if command == "sql" and kind == "table":
        return sqltopn.sql("from t", tables={"t": paths}, reading=reading)
    if command == "sql":
        return sqltopn.sql(f"from {kind}", reading=reading, **{kind: paths})
    if kind != "table":
        return sqltopn.top(kind, paths, reading=reading)
    questions = {
        "top": {"by": "k"},
        "sum": {"by": "day", "sum": "n"},
        "paths": {"by": "path", "per": "time:hour", "sum": "bytes"},
        "files": {"by": "file"},
    }
    return sqltopn.top(paths, reading=reading, **questions[command])


@contextmanager
def deadline():
    def give_up(*_):
        raise KeyboardInterrupt  # The engine stops its work on this.

    before = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(MOST_SECONDS)
    try:
        yield
    except KeyboardInterrupt:
        if signal.alarm(0):  # It was the user's.
            raise
        raise TimeoutError(f"no answer in {MOST_SECONDS} seconds") from None
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


@pytest.mark.seeds(8)
def test_damaged_input_ends_in_an_answer_or_a_message(chance, request, fast_paths):
    seed = request.node.callspec.params["chance"]
    for number in range(INPUTS_A_SEED):
        maker = chance.choice(list(KINDS))
        content, options = damaged(chance, maker(chance)), reading_options(chance, maker)
        kind = KINDS[maker] if chance.random() < 0.8 else chance.choice(["lines", *KINDS.values()])
        is_packed, is_as_if_large = chance.random() < 0.15, chance.random() < 0.3
        path = write(f"input{number}", gzip.compress(content) if is_packed else content)
        if maker is json_reply and chance.random() < 0.8:
            path += "[items]"
        paths = [path, f"input{number - 1}"] if number and chance.random() < 0.1 else path
        top = "paths" if maker is access_log else chance.choice(["top", "sum", "files"])
        command = chance.choice(["look", "export", "sql", top, top])
        call = partial(ask, command, kind, paths, options)
        try:
            with deadline(), nullcontext() if is_as_if_large else fast_paths.turned_off():
                call()
        except SqltopnError as error:
            failure = error if LEAK.search(str(error)) else None
        except Exception as error:
            failure = error
        else:
            failure = None
        if failure:
            case = f"seed {seed}: ask{call.args}, {is_packed=}, {is_as_if_large=}, {content=}"
            raise AssertionError(f"{failure!r}\n{case}") from failure


def test_short_line_of_a_spaced_list_is_bad_even_with_pad_rows():
    with deadline(), pytest.raises(sqltopn.InputError, match="list:2: "):
        ask("top", "words", write("list", "   3 tea\nb\n   7 mug\n"), {"pad_rows": True})
