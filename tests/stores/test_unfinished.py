"""Files that are half written or superseded never count: on a disk, on a server or in a zip."""

import json
import zipfile

import pytest
from helpers import ranked, write

from sqltopn import InputError, Question

ROWS, BY_K = "k\na\n", Question(by="k")
OLD, NEW = "part-0-tid-1-x.csv", "part-0-tid-2-x.csv"


@pytest.fixture(params=["disk", "zip", "s3"])
def folder_of(request):
    def store(files):
        if request.param == "zip":
            with zipfile.ZipFile("t.zip", "w") as archive:
                for name, content in files.items():
                    archive.writestr(f"t/{name}", content)
            return "t.zip"
        put = write if request.param == "disk" else request.getfixturevalue("s3").put
        for name, content in files.items():
            put(f"t/{name}", content)
        return "t" if request.param == "disk" else "s3://bucket/t/"

    return store


def commit(added, removed=()):
    return json.dumps({"added": added, "removed": removed})


def batch(*names):
    entries = ({"path": f"hdfs://old/t/{name}", "action": "add"} for name in names)
    return "\n".join(["v1", *map(json.dumps, entries)])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({".hoodie/hoodie.properties": "x", "asia/india/a.csv": ROWS}, "is a Hudi table"),
        ({".hoodie_partition_metadata": "x", "a.csv": ROWS}, "is part of a Hudi table"),
        ({"a.csv": ROWS, "b.csv._COPYING_": ROWS}, r"b\.csv\._COPYING_: .* still being written"),
        ({"Unconfirmed 1.crdownload": ROWS}, "still being written"),
        ({"_spark_metadata/0": batch("d=1/a"), "d=1/a": ROWS, "d=1/b": ROWS}, "d=1/b was replaced"),
        ({"_committed_2": commit([NEW], [OLD]), OLD: ROWS, NEW: ROWS}, f"{OLD} was replaced"),
        ({"_committed_1": commit([OLD]), "_started_2": "", OLD: ROWS, NEW: ROWS}, f"{NEW} was"),
        ({"_committed_1": '{"added": ["par', OLD: ROWS}, "log of its files cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_folder_with_a_file_that_must_not_count_is_refused(folder_of, files, message):
    with pytest.raises(InputError, match=message):
        ranked("table", folder_of(files), BY_K, skip_bad=True)


@pytest.mark.parametrize(
    "files",
    [
        {"_spark_metadata/9.compact": batch("a%20b"), "_spark_metadata/10": batch("c")}
        | {"a b": ROWS, "c": ROWS},
        {"_started_2": "", "_committed_2": commit([NEW], ["gone"]), OLD: ROWS, NEW: ROWS},
    ],
    ids=["stream", "commits"],
)
def test_folder_whose_log_vouches_for_its_files_is_read(folder_of, files):
    assert ranked("table", folder_of(files), BY_K) == [("a", 2)]


def test_files_that_a_shell_names_one_by_one_are_checked_but_one_alone_is_read():
    write("t/_committed_2", commit([NEW], [OLD]))
    old, new, half = write(f"t/{OLD}", ROWS), write(f"t/{NEW}", ROWS), write("a.crdownload", ROWS)
    for first in (old, half):
        with pytest.raises(InputError, match="never finished"):
            ranked("table", [first, new], BY_K)
        assert ranked("table", first, BY_K) == [("a", 1)]
