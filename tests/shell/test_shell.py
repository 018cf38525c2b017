"""The real shell, in a pseudo-terminal and as a script runner."""

import json
import os
from pathlib import Path

import duckdb
import openpyxl
import pexpect
import pytest
from helpers import COMMAND, ENDLESS, ORDERS, WORDS, cli, write

import sqltopn
from sqltopn.cli.dot_commands import DOT_COMMANDS


class Terminal:
    def __init__(self):
        arguments = ["shell", "--orders", write("o", ORDERS), "--words", write("w", WORDS)]
        environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "NO_COLOR": "1"}
        self.child = pexpect.spawn(
            COMMAND[0], COMMAND[1:] + arguments, env=environment, encoding="utf-8", timeout=30
        )
        self.banner = self.until_prompt()

    def until_prompt(self):
        self.child.expect_exact("\x1b[?2004h")  # Each new prompt turns on bracketed paste.
        return self.child.before.rpartition("\x1b[?2004l")[2]

    def enter(self, text):
        self.child.send(text + "\r")
        return self.until_prompt()


@pytest.fixture
def terminal():
    opened = Terminal()
    yield opened
    opened.child.sendeof()
    opened.child.expect(pexpect.EOF)
    assert opened.child.wait() == 0


def test_kind_before_the_paths_makes_them_its_table():
    paths = write("a", "x\t1\n"), write("b", "x\t2\n")
    done = cli("shell", "words", *paths, "-f", "csv", stdin="select sum(count) as n from words;")
    assert done.stdout == "n\n3\n"


def test_shell_opens_by_listing_the_tables(terminal):
    assert "orderid, userid, payment, productid" in terminal.banner
    assert "word, count" in terminal.banner


def test_tab_completes_keywords_tables_columns_functions_and_commands(terminal):
    for typed, completed in (
        ("SELE", "CT"),
        (" string_ag", "g"),
        ("(producti", "d"),
        (", '+') from ord", "ers"),
    ):
        terminal.child.send(typed + "\t")
        terminal.child.expect_exact(completed)
    assert "A+A+A+B+B+C" in terminal.enter(";")
    terminal.child.send(".sch\t")
    terminal.child.expect_exact("ema")
    assert "BIGINT" in terminal.enter("")


def test_statement_goes_on_past_a_semicolon_in_a_string(terminal):
    assert "A;\\nB" in terminal.enter("select upper('a;\rb')\ras text;")


def test_error_ends_the_statement_and_not_the_shell(terminal):
    assert "nope" in terminal.enter("select nope from words;")
    assert ".help" in terminal.enter(".nope")
    assert "--nope" in terminal.enter(".top orders --nope")
    assert "42" in terminal.enter("select 6 * 7;")


def test_ctrl_c_ends_a_long_query_and_not_the_shell(terminal):
    terminal.child.send(ENDLESS + ";\r")
    terminal.child.expect("Running")
    terminal.child.sendintr()
    assert "Interrupted" in terminal.until_prompt()
    assert "42" in terminal.enter("select 6 * 7;")


def test_export_writes_the_whole_of_a_result_that_was_shown_in_part(terminal):
    shown = terminal.enter("select range n, random() r from range(5000);")
    assert "40 of 5,000 rows" in shown
    assert len(shown.splitlines()) < 50
    assert "Wrote 5,000 rows" in terminal.enter(".export all.csv")
    terminal.enter(".export all.parquet")
    both = "select count(*) from 'all.csv' join 'all.parquet' using (n, r)"
    assert duckdb.connect().execute(both).fetchall() == [(5000,)]
    assert "--force" in terminal.enter(".export all.csv")


def test_history_is_private_and_searchable_in_the_next_shell(terminal):
    terminal.enter("select 111 * 3;")
    terminal.enter("select 1;")
    assert Path("state/sqltopn/history").stat().st_mode & 0o777 == 0o600
    later = Terminal()
    later.child.send("\x12")
    later.child.expect("search")
    later.child.send("111")
    later.child.expect_exact("*")
    assert "333" in later.enter("\r")
    later.child.sendline(".quit")
    later.child.expect(pexpect.EOF)


def test_file_that_changes_is_checked_again(terminal):
    write("w", WORDS + "late\t0.5\n")
    assert "31.5" in terminal.enter("select sum(count) from words;")


def script(text, **options):
    return cli("shell", "--orders", write("o", ORDERS), "-f", "csv", stdin=text, **options)


def test_script_prints_only_results_and_stops_at_the_first_error():
    done = script("select 1 a; select\n2 b;\nselect nope;\nselect 3 c;", status=1)
    assert done.stdout == "a\n1\nb\n2\n"
    assert done.stderr.startswith("error: stdin:3: ")
    assert len(script("from range(100)").stdout.split()) == 101
    assert script(".quit\nselect nope;").stdout == ""


def test_help_lists_every_command_and_each_has_its_own():
    listing = script(".help\n.export --help\n.compare -h").stdout
    assert all(f"{name} " in listing for name in DOT_COMMANDS)
    assert ".attach [KIND] [NAME=]PATH..." in listing
    assert ("--force" in listing, "--keep " in listing, "--last" in listing) == (True, True, False)


def test_tables_are_called_after_their_files_folders_or_sheets():
    for path in ("sales 1.csv", "in/a.csv", "year=2026/a.csv", "more/a.csv", "b.csv"):
        write(path, "k\nx\n")
    sqltopn.export("b.csv", "book.xlsx")
    (sheet,) = openpyxl.load_workbook("book.xlsx").sheetnames
    paths = ["sales 1.csv", "in/*.csv", "t=b.csv", f"book.xlsx[{sheet}]", "--table", "year=2026"]
    done = cli("shell", *paths, "-f", "csv", stdin=".attach more/\nshow tables")
    names = {"sales_1", "in", "t", sheet, "year_2026", "more", "rejects"}
    assert set(done.stdout.split()[1:]) == names


def test_reading_options_of_top_come_on_top_of_those_of_the_table():
    write("t.csv", "x|1\nx|junk\ny|2\n")
    attach = ".attach t.csv --columns k,n --no-header --type n=number"
    done = script(f"{attach}\n.top t --by k --sum n --skip-bad --type k=text")
    assert done.stdout == "rank,k,sum_n\n1,y,2\n2,x,1\n"


def test_top_takes_the_options_for_text_and_export_writes_a_whole_comparison():
    write("t.csv", "text\nthe Red parcel\nthe Red parcel\nthe red box\n")
    top = ".top t --by text:words -n 1 --stop-words en --ngram 2 --keep-case"
    done = script(f".attach t.csv\n{top}\n.compare orders --strategy combine\n.export c.json")
    assert "\n1,Red parcel,2\n" in done.stdout
    assert json.loads(Path("c.json").read_text())["strategies"]["combine"]["matches"]


def test_attach_read_mode_and_timer():
    write("my prices.csv", "id;price\nA;1,5\n")
    write(
        "more.sql", ".mode json\n.timer on\nselect price from my_prices join p using (id, price);\n"
    )
    done = script(
        ".attach table 'my prices.csv'\n.attach table 'p=my prices.csv'\n.read more.sql\n"
    )
    assert done.stdout == '[\n  {"price": 1.5}\n]\n'
    assert "Time: " in done.stderr
    assert "reads itself" in script(f".read {write('loop.sql', '.read loop.sql')}", status=1).stderr


def test_top_compare_and_report_give_results_that_can_be_exported():
    done = script(
        ".top orders --by userid --sum payment -n 1\n.export top.csv\n"
        ".compare orders -n 1 --strategy tput\n.export compared.csv\n.report top-spenders\n"
    )
    assert done.stdout.startswith(
        Path("top.csv").read_text() + Path("compared.csv").read_text() + "userid,spent"
    )
    assert done.stdout.startswith("rank,userid,sum_payment\n1,U2,106\nstrategy,rank")


def test_users_settings_do_not_change_a_ranking():
    done = script("set default_order = 'desc'; create macro trim(x) as 'x';\n.top orders -n 2")
    assert done.stdout == "rank,productid,count\n1,A,3\n2,B,2\n"


def test_file_that_goes_away_takes_only_its_own_table(terminal):
    os.remove("w")
    shown = terminal.enter("select count(*) * 7 from orders;")
    assert "words is no longer attached" in shown
    assert "42" in shown
