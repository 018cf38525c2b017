"""FILE[NAME], wherever a path can stand."""

import gzip
import io
import json
import re
import shlex
import zipfile
from pathlib import Path

import openpyxl
import pytest
from contents import as_parquet
from helpers import cli, ranked, summed, write
from servers import only, serving
from werkzeug.wrappers import Request, Response

import sqltopn
from sqltopn import InputError, OutputError, Question, ReadOptions, UsageError

QUANTITIES, BY_K = summed("qty", by="item"), Question(by="k")
REPLY = json.dumps(
    {"n": [1], "data": {"items": [{"k": "a"}, {"k": "]"}, {"k": "a"}]}, "more": [{"k": "z"}]},
    indent=1,
)
ITEMS = [("a", 2), ("]", 1)]


def book():
    made, content = openpyxl.Workbook(), io.BytesIO()
    for name, quantity in {"Orders": 5, "Returns": 1, "2026": 20}.items():
        sheet = made.create_sheet(name)
        sheet.append(["item", "qty"]), sheet.append(["mug", quantity])
    made.save(content)
    return content.getvalue()


BOOK = book()


@pytest.fixture
def books():
    write("d/a.xlsx", BOOK), write("d/b.xls", BOOK)
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("x/a.xlsx", BOOK), archive.writestr("x/b.xlsx", BOOK)


@pytest.mark.parametrize(
    ("paths", "total"),
    [
        ("d/a.xlsx[Orders]", 5),
        (Path("d/a.xlsx[2026]"), 20),
        ("d[Orders]", 10),
        ("d/*[Orders]", 10),  # As a glob, it would match only b.xls.
        ("d/[ab].xls*[returns]", 2),
        ("t.zip[Orders]", 10),
        ("t.zip/x/*.xlsx[Returns]", 2),
        (["t.zip/x/a.xlsx[Returns]", "t.zip[Orders]", "t.zip/x/b.xlsx[Orders]"], 11),
        (["d/a.xlsx[Orders]", "d/a.xlsx[Returns]", "./d/a.xlsx[orders]"], 6),
    ],
)
def test_sheet_is_picked_in_files_folders_globs_and_archives(books, paths, total):
    assert ranked("table", paths, QUANTITIES) == [("mug", total)]


def test_pick_overrules_the_sheet_of_the_other_workbooks(books):
    paths = ["d/a.xlsx[Orders]", "t.zip/x/b.xlsx"]
    assert ranked("table", paths, QUANTITIES, sheet="2026") == [("mug", 25)]


def test_two_picks_of_one_file_are_two_inputs_also_in_the_cache_and_in_a_job(books):
    paths, question = ["d/a.xlsx[Orders]", "d/a.xlsx[Returns]"], summed("qty", by="file")
    expected = [(1, paths[0], 5), (2, paths[1], 1)]
    assert sqltopn.map_reduce(paths, question).rows == expected
    for _ in range(2):
        assert sqltopn.top(paths, question, cache="kept").rows == expected
    compared = sqltopn.top(paths[0], summed("qty", by="item", against=paths[1]))
    assert compared.rows[0][:4] == (1, "mug", 5, 1)


def test_pick_in_the_shell_and_of_a_pipe(books):
    script = ".attach r=d/a.xlsx[Returns]\nselect o.qty - r.qty as kept from o, r;\n"
    done = cli("shell", "--table", "o=d/a.xlsx[Orders]", "-f", "csv", stdin=script)
    assert done.stdout.split()[-2:] == ["kept", "4"]
    picks = ["/dev/stdin[data.items]", "/dev/stdin[more]"]
    done = cli("top", *picks, "--by", "k", "-f", "csv", stdin=REPLY)
    assert done.stdout.split()[1:] == ["1,a,2", "2,],1", "2,z,1"]


def test_path_that_exists_and_a_glob_that_matches_win():
    write("r.json", REPLY), write("r.json[more]", "k\nown\n")
    assert ranked("table", "r.json[more]", BY_K) == [("own", 1)]
    for name in ("part", "part1", "part2", "part3"):
        write(f"d/{name}", "k\na\n")
    assert ranked("table", "d/*[12]", BY_K) == ranked("table", "d/part[1-2]", BY_K) == [("a", 2)]


def test_pick_beside_the_whole_file_could_count_twice(books):
    for paths in (["d", "d/a.xlsx[Orders]"], ["t.zip", "t.zip/x/a.xlsx[Orders]"]):
        with pytest.raises(InputError, match="could count twice"):
            ranked("table", paths, QUANTITIES, sheet="all")


def test_output_that_a_picked_folder_would_read_is_refused(books):
    with pytest.raises(OutputError, match="would be read as input"):
        sqltopn.export("table", "d[Orders]", "d/all.csv")


def test_pick_in_urls(s3):
    s3.put("d/r.json", REPLY)
    for path in ("d/r.json[data.items]", "d[data.items]", "d/*.json[data.items]"):
        assert ranked("table", f"s3://bucket/{path}", BY_K) == ITEMS
    with serving(Request.application(lambda _: Response(BOOK))) as web, only({}):
        for path in ("a.xlsx[Returns]", "get?id=7[Returns]", "a.xlsx[Returns]?id=7"):
            assert ranked("table", f"{web.url}/{path}", QUANTITIES) == [("mug", 1)]
    assert {(seen.path, seen.query) for seen in web.log} <= {
        ("/a.xlsx", ""),
        ("/get", "id=7"),
        ("/a.xlsx", "id=7"),
    }


@pytest.mark.parametrize(
    ("content", "reading"),
    [
        (REPLY, {}),
        (gzip.compress(("\ufeff" + REPLY).encode()), {}),
        (REPLY.encode("utf-16"), {"encoding": "utf-16"}),
        ("HTTP/1.1 200 OK\n" + REPLY, {"skip_lines": 1}),
        (
            "\n".join(
                json.dumps({"data": {"items": [{"k": k} for k in p]}}) for p in ["a]", "", "a"]
            ),
            {},
        ),
    ],
    ids=["plain", "gzip", "utf-16", "below a line", "pages"],
)
def test_list_inside_an_object(content, reading, runner):
    write("r", content)
    result = sqltopn.map_reduce("r[data.items]", BY_K, reading=ReadOptions(**reading), job=runner)
    assert [row[1:] for row in result.rows] == ITEMS


def test_faults_in_a_picked_list_are_placed_as_in_the_file():
    write("r", '{\n"a": {},\n"rows": [\n{"k": 0.1},\n7\n]}')
    with pytest.raises(InputError, match=r"r\[rows\]:5: not a JSON object"):
        ranked("table", "r[rows]", BY_K)
    assert ranked("table", "r[rows]", BY_K, skip_bad=True) == [("0.1", 1)]
    for cut in (REPLY[:-1], REPLY[:60], REPLY.replace('],\n "data"', ']\n "data"')):
        with pytest.raises(InputError, match=r"cut:\d+: the JSON is broken or cut short"):
            ranked("table", write("cut", cut) + "[data.items]", BY_K, skip_bad=True)


@pytest.mark.parametrize(
    ("path", "question", "rows"),
    [("my reply", BY_K, ITEMS), ("my reply[itmes]", BY_K, ITEMS), ("b", QUANTITIES, [("mug", 5)])],
)
def test_errors_show_a_pick_that_works(path, question, rows):
    write("my reply", REPLY.replace('"n": [\n  1\n ],', "")), write("b", BOOK)
    with pytest.raises((InputError, UsageError)) as failure:
        ranked("table", path, question)
    (advised,) = shlex.split(re.search(r"'[^'\n]*\]'", str(failure.value))[0])
    assert ranked("table", advised, question) == rows


@pytest.mark.parametrize(
    ("kind", "content"),
    [("table", "k\na\n"), ("table", None), ("lines", REPLY), ("text", "a cat")],
)
def test_format_that_has_nothing_to_pick_says_so(kind, content):
    write("f", content or as_parquet("k\na\n"))
    with pytest.raises(InputError, match=r"f: it has no \[more\] to pick"):
        ranked(kind, "f[more]", BY_K if kind == "table" else None)
