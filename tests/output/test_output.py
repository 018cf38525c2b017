"""Formats, and files that appear whole or not at all."""

import csv
import io
import json
import os
import resource
import signal
import subprocess
from decimal import Decimal
from pathlib import Path

import duckdb
import pexpect
import pytest
from dask_cluster import wait_until
from helpers import COMMAND, ENDLESS, ORDERS, WORDS, cli, ranked, summed, write
from rich.cells import cell_len

import sqltopn

KEYS = [
    "=1+1",
    "@SUM(A1)",
    "@user",
    "-ing",
    "+1 2",
    "＝1",
    "a;b",
    "a|b*",
    'q"',
    "x,y",
    "\x1b[31m",
    "t\tab",
    "l\nf",
    "苹果",
]


@pytest.fixture
def awkward():
    with open("t", "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("k", "n"), *((key, 99 - at) for at, key in enumerate(KEYS))])
    return ["top", "table", "t", "--by", "k", "--sum", "n", "-n", "99"]


def test_csv_defuses_formulas_and_counts_them(awkward):
    done = cli(*awkward, "-f", "csv")
    keys = [row["k"] for row in csv.DictReader(io.StringIO(done.stdout))]
    assert keys == [
        f"'{key}" if key in ("=1+1", "@SUM(A1)", "+1 2", "＝1") else key for key in KEYS
    ]
    assert "4 cells" in done.stderr
    assert ',"a;b",' in done.stdout


def test_formats_for_programs_hold_the_exact_text(awkward):
    for options, delimiter in ((["-f", "csv", "--raw"], ","), (["-f", "tsv"], "\t")):
        rows = csv.DictReader(io.StringIO(cli(*awkward, *options).stdout), delimiter=delimiter)
        assert [row["k"] for row in rows] == KEYS
    assert [row["k"] for row in json.loads(cli(*awkward, "-f", "json").stdout)] == KEYS
    cli(*awkward, "-o", "top.parquet")
    assert [
        key for (key,) in duckdb.connect().execute("select k from 'top.parquet'").fetchall()
    ] == KEYS


def test_markdown_and_tables_show_keys_as_text(awkward):
    markdown = cli(*awkward, "-f", "markdown").stdout
    assert markdown.startswith("| rank | k | sum_n |\n| ---: | --- | ---: |\n")
    assert "| a\\|b\\* |" in markdown
    assert "| l<br>f |" in markdown
    table = cli(*awkward).stdout
    assert "\\x1b[31m" in table
    assert "\x1b" not in table + markdown
    assert (
        len({cell_len(line.partition("█")[0]) for line in table.splitlines() if "█" in line}) == 1
    )


def test_table_has_bars_and_a_footer():
    assert cli(
        "top", "orders", write("o", ORDERS + "o7,U3,0.5,C\n"), "--sum", "payment", "-n", "2"
    ).stdout == (
        "rank  productid  sum_payment\n"
        "────  ─────────  ───────────\n"
        f"   1  B                101.0  {'█' * 30}\n"
        f"   2  A                 35.0  {'█' * 10}▍\n"
        "\n"
        "7 rows read from 1 file.\n"
        "Outside the top 2: 7.5 of 143.5 (5.2%).\n"
    )


def test_long_key_is_cut_only_on_a_terminal():
    key = "长" * 100
    write("w", f"{key}\t1\n")
    assert key in cli("top", "words", "w").stdout
    shown = pexpect.run(
        " ".join([*COMMAND, "top words w"]), env=os.environ | {"NO_COLOR": "1"}
    ).decode()
    assert "…" in shown
    assert max(map(cell_len, shown.splitlines())) <= 80


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_exports_rank_the_same_again(suffix):
    write("o", f'o1,U1,0.10, 007\no2,U1,{2**64},"a,""b"\no3,U2,,"""c"\no4,U2,-1.5e-7,007\n')
    write("w", '"open\t5\nclose"\t4\nnull\t9007199254740993\n')
    for kind, path, question in (("orders", "o", summed("payment")), ("words", "w", None)):
        sqltopn.export(kind, path, f"{kind}.{suffix}")
        assert ranked(kind, f"{kind}.{suffix}", question) == ranked(kind, path, question)


def test_export_is_clean_typed_and_in_order():
    paths = [
        write("a", "o1,U1,10.50, A\n"),
        write("b", "productid;payment;userid;orderid\nB;;U2;o2\n"),
    ]
    cli("export", "orders", *paths, "-o", "out.json")
    assert json.loads(Path("out.json").read_text(), parse_float=Decimal) == [
        {"orderid": "o1", "userid": "U1", "payment": Decimal("10.5"), "productid": "A"},
        {"orderid": "o2", "userid": "U2", "payment": None, "productid": "B"},
    ]


def test_export_stops_at_a_bad_value_and_writes_nothing():
    assert (
        "o:7: payment"
        in cli(
            "export", "orders", write("o", ORDERS + "o7,U,TBD,A\n"), "-o", "x.csv", status=1
        ).stderr
    )
    assert os.listdir() == ["o"]


def test_existing_file_needs_force_and_an_input_is_always_refused():
    write("w.tsv", WORDS)
    Path(write("top.csv", "old")).chmod(0o600)
    os.symlink("w.tsv", "link.tsv")
    assert "--force" in cli("top", "words", "w.tsv", "-o", "top.csv", status=1).stderr
    for option in ("-o", "--rejects"):
        assert (
            "input" in cli("top", "words", "w.tsv", option, "link.tsv", "--force", status=1).stderr
        )
    assert (Path("w.tsv").read_text(), Path("top.csv").read_text()) == (WORDS, "old")
    cli("top", "words", "w.tsv", "-o", "top.csv", "--force")
    assert Path("top.csv").read_text().startswith("rank,word,count\n1,goog,10\n")
    assert Path("top.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_failed_write_leaves_the_old_file(name):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    write(name, "old")
    done = cli(
        "sql", "from range(100000)", "-o", name, "--force", status=1, preexec_fn=limit_file_size
    )
    assert f"{name}: cannot write it" in done.stderr
    assert (os.listdir(), Path(name).read_text()) == ([name], "old")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_a_write_leaves_the_old_file(stop, tmp_path, monkeypatch):
    if stop is signal.SIGKILL:  # Nothing can clean up after this one.
        monkeypatch.setenv("TMPDIR", str(tmp_path))
    write("out/x.csv", "old")
    with subprocess.Popen(
        [*COMMAND, "sql", "from range(1000000000000)", "-o", "out/x.csv", "--force"]
    ) as process:
        wait_until(lambda: any(path.stat().st_size > 100 for path in Path("out").iterdir()))
        process.send_signal(stop)
    assert Path("out/x.csv").read_text() == "old"
    if stop is not signal.SIGKILL:
        assert (process.returncode, os.listdir("out")) == (128 + stop, ["x.csv"])


def test_closed_pipe_ends_a_stream_quietly():
    command = [*COMMAND, "sql", "from range(1000000000000)", "-f", "csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"range\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_long_work_shows_progress_and_stops_on_ctrl_c():
    child = pexpect.spawn(COMMAND[0], [*COMMAND[1:], "sql", ENDLESS], encoding="utf-8", timeout=30)
    child.expect(r"[─━]{24}.* \d+ s")
    child.sendintr()
    child.expect(pexpect.EOF)
    assert child.wait() == 130


def test_past_the_memory_limit_work_spills_to_a_private_folder(workplace):
    query = "select count(*) from (select md5(range::varchar) from range(3000000) group by 1)"
    command = [*COMMAND, "sql", query, "--memory-limit", "100MB", "--threads", "1", "-f", "csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        spilled = wait_until(lambda: next(workplace.glob("sqltopn-*/*/duckdb_temp*"), None))
        assert spilled.parents[1].stat().st_mode & 0o777 == 0o700
        assert process.stdout.read().split()[-1] == b"3000000"
    assert os.listdir() == []


@pytest.mark.parametrize("query", ["from words", "select word as w, count + 0 as n from words"])
def test_word_list_written_from_sql_reads_back(query):
    words = ["--words", write("w", '"open\t5\nb"\t2\n')]
    cli("sql", query, *words, "-o", "sql.tsv")
    cli("shell", *words, stdin=f"{query};\n.export shell.tsv\n.top words\n.export top.tsv\n")
    for name in ("sql.tsv", "shell.tsv", "top.tsv"):
        assert ranked("words", name) == [('"open', 5), ('b"', 2)]


@pytest.mark.parametrize(
    "command",
    [["sql", "select word, count from words", "--words"], ["top", "-n", "20001", "words"]],
)
def test_table_stays_aligned_when_a_late_row_is_the_widest(command):
    write(
        "w",
        "".join(f"w{number}\t{90_000 - number}\n" for number in range(20_000))
        + "x" * 30
        + "\t10000\n",
    )
    lines = cli(*command, "w").stdout.splitlines()[:20_003]
    assert len({len(line.partition("█")[0].rstrip()) for line in lines}) == 1


def test_hadoop_layout_has_the_title_only_for_product_sales_and_takes_bounds():
    def lines(*arguments):
        return cli(*arguments, "orders", write("o", ORDERS), "-n", "1", "-f", "hadoop").stdout

    assert lines("top", "--by", "Product ID") == "热销商品排行Top1\t\n商品ID\t销售数量\nA\t3\n"
    assert lines("top", "--by", "userid") == "U2\t3\n"
    assert lines("top", "--sum", "payment") == "B\t101\n"
    bounded = lines("mapreduce", "--strategy", "local-top", "--bounds")
    assert bounded.endswith("销售数量\tupper_bound\nA\t3\t3\n")


def test_advice_for_an_existing_file_fits_the_interface():
    reading = sqltopn.ReadOptions(rejects=write("bad.csv", "old"))
    with pytest.raises(sqltopn.OutputError, match="exists already; remove it"):
        sqltopn.top("orders", write("o", ORDERS), reading=reading)
    with pytest.raises(sqltopn.OutputError, match="force=True"):
        sqltopn.export("orders", "o", "bad.csv")
    assert "remove it" in cli("shell", stdin=".attach orders o --rejects bad.csv", status=1).stderr


def test_closed_standard_streams_give_no_traceback():
    command = ["top", "orders", write("o", ORDERS)]
    assert "output is closed" in cli(*command, status=1, preexec_fn=lambda: os.close(1)).stderr
    cli(*command, "-n", "1", "-o", "top.csv", preexec_fn=lambda: os.closerange(0, 3))
    assert Path("top.csv").read_text() == "rank,productid,count\n1,A,3\n"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_standard_output_is_named_as_the_cause():
    def fill():
        os.dup2(os.open("/dev/full", os.O_WRONLY), 1)

    done = cli("top", "orders", write("o", ORDERS), status=1, preexec_fn=fill)
    assert done.stderr == "error: cannot write to standard output: No space left on device\n"


def test_temporary_folder_that_is_not_utf8_is_named_as_the_cause():
    os.mkdir(b"caf\xe9")
    environment = os.environ | {"TMPDIR": os.path.abspath(os.fsdecode(b"caf\xe9"))}
    done = cli("top", "orders", write("o", ORDERS), status=1, env=environment)
    assert "Name another folder in TMPDIR" in done.stderr


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
@pytest.mark.parametrize("keys", [["a,b", "c,d"], ["a|b", "c|d"], ["a;b", None], ["a 1", "b 2"]])
def test_one_column_reads_back(keys, suffix):
    values = ", ".join("NULL" if key is None else repr(key) for key in keys)
    cli("sql", f"select unnest([{values}]) as k", "-o", f"out.{suffix}")
    assert [key for key, _ in ranked("table", f"out.{suffix}", sqltopn.Question(by="k"))] == keys


def test_leading_tab_is_defused_and_a_number_is_not():
    done = cli("sql", "select chr(9) || '=1' a, '-1.5e+3' b", "-f", "csv")
    assert done.stdout == 'a,b\n"\'\t=1",-1.5e+3\n'


def test_export_keeps_the_order_of_many_files_of_which_every_other_has_a_footer():
    for number in range(70):
        write(
            f"in/{number:02}.csv",
            f"k,n\nrow,{number}\nrow,{number}\n" + "(2 rows)\n" * (number % 2),
        )
    printed = cli("export", "in", "-f", "csv").stdout.split()
    assert printed[1::2] == [f"row,{number}" for number in range(70)]


@pytest.mark.parametrize(
    ("name", "heading"),
    [("sum_a*b", "sum_a*b"), ("=a*b", "'=a*b"), ("2020 sales", '"2020 sales"'), ("a;b", '"a;b"')],
)
def test_heading_of_csv_is_quoted_and_defused_like_any_cell(name, heading):
    sqltopn.sql(f'select 1 as "{name}"').write("out.csv")
    assert Path("out.csv").read_text() == f"{heading}\n1\n"
