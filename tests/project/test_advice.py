"""Each message that names an option or shows a command is triggered, and followed literally."""

import ast
import re
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest
import xlsxwriter
from helpers import ROOT, write

import sqltopn
from sqltopn.cli import running
from sqltopn.cli.app import build_app, run_app


class Advice(NamedTuple):
    """A `command` whose message has the words `cue`, and advises what is `typed` next.

    That is added to the command, unless it `replaces` a part. The user fills in the placeholders,
    which are the keys of `filled`. The `answer` has the rows of CSV, with a space between them.
    """

    cue: str
    command: str
    typed: str
    answer: str
    replaces: str = ""
    filled: dict = {}  # noqa: RUF012


SALES = "day,item,qty\n2026-01-05,mug,2\n2026-02-05,mug,3\n2026-02-06,pen,4\n"
LOG = "Jan  5 10:00:01 web sshd: failed, twice\nJan  5 10:00:02 web cron: ran\n"
ACCESS = '1.2.3.4 - - [05/Jan/2026:10:00:00 +0000] "GET /a HTTP/1.1" 200 5\n'
FILES = {
    "sales.csv": SALES,
    "earlier.csv": SALES.replace("2026", "2025"),
    "renamed.csv": SALES.replace("item", "product"),
    "german.csv": SALES.replace("day,item,qty", "Tag,Ware,Menge"),
    "kinds.csv": "item,kind\nmug,home\npen,office\n",
    "stock.csv": "item,qty,kind\nmug,70,home\npen,80,office\n",
    "bare.csv": "mug,2\npen,4\nmug,3\n",
    "words-only.csv": "mug,red\npen,red\nmug,blue\n",
    "two-ways.csv": "a,b;c\n1,2;x\n3,4;x\n",
    "short.csv": "item,qty,note\nmug,2\npen,4\nmug,3,gift\n",
    "ragged.csv": "item,qty\nmug,2\npen,4,5\nmug,3\n",
    "stray-quote.csv": 'item,qty\n"mug,2\npen,4\n',
    "backslash.csv": 'item,qty\n"a \\"b\\", c",2\npen,1\n',
    "ditto.csv": 'item,qty\nmug,2\n",3\n",4\n',
    "titled.orders": "Orders\no1,u1,10,7\no2,u1,10,7\n",
    "named.orders": "a,b,c,d\no1,u1,10,7\no2,u1,10,7\n",
    "survey.csv": "item,qty,cost\nWhat?,How many?,How much?\nmug,2,1.5\npen,4,2.5\n",
    "one-header.csv": "item,1,2\nmug,5,6\npen,7,8\n",
    "two-headers.csv": "item,a,b\nname,1,2\nmug,5,6\npen,7,8\n",
    "two-tables.csv": "item,qty\nmug,2\npen,4\n\nshop,staff\nA,5\nB,6\n",
    "one-column.csv": "item\nmug\nmug\n",
    "wide.words": "5 the 90 70\n9 of 80 60\n7 to 20 10\n",
    "many.words": "".join(f"w{n}\t{n}\n" for n in range(1, 7)),
    "novel.txt": "It was a bright day\nand it was closed\n",
    "names.txt": "Ash\nFir\nYew\nElm, Jr.\nAsh\nAsh\nElm, Jr.\nOak\nBox\nBay\nFig\n",
    "sys.log": LOG,
    "addresses.csv": "12345 North Main Street,2\n54321 South Main Street,3\n",
    "broken.log": ACCESS + "GET /b\n",
    "accents.txt": "écat\ncat\n",
    "latin.csv": "item\ncafé\n".encode("cp1252"),
    "wide.csv": "item\nmug\n".encode("utf-16"),
    "pending.csv": "item,qty\nmug,2\npen,4\ncap,TBD\nmug,3\n",
    "weights.csv": "item,mass\nmug,2 kg\npen,1.5 kg\nmug,1 kg\n",
    "points.csv": "item,qty\nmug,1.250\n",
    "units.csv": "item,cost\nmug,$5\npen,€4\n",
    "slashes.csv": "day\n03/05/2026\n",
    "year-first.csv": "day\n99/01/31\n98/02/28\n",
    "may-lead.csv": "day\n24/01/31\n25/02/28\n",
    "dotted.csv": "day\n01.02.24\n03.04.24\n",
    "zones.csv": "at\n2026-01-05T10:00:00Z\n2026-01-05T11:00:00\n",
    "underscores.csv": "day\n2026_03_18\n2026_03_19\n",
    "odd-day.csv": "day\n2026_03_18\nsoon\n2026_03_19\n",
    "millis.csv": "at\n1767225600000\n1767225600001\n",
    "clock.csv": "day,time\n2026-01-05,11:38:36\n2026-01-05,11:40:00\n2026-01-05,15:00:00\n",
    "twelve.csv": "time\n3:05 PM\n3:10 PM\n12:05 AM\n",
    "us.csv": "day,item\n01/25/2026,mug\n02/25/2026,pen\n",
    "new-year.csv": "at,item\nDec 30,mug\nJan 02,pen\n",
    "spaced.csv": "Order Date,item\n2026-01-05,mug\n2025-01-05,pen\n",
    "total.csv": "item,qty\nmug,20\npen,40\nTotal,60\n",
    "stale.csv": "item,qty\nmug,20\npen,40\nTotal,50\n",
    "summary.csv": "item,qty\nmug,20\npen,40\nTotal,60\nAverage,30\n",
    "pivot.csv": "item,qty\nHome,50\nmug,20\njug,30\nOffice,90\npen,40\nink,50\nGrand Total,140\n",
    "ports.log": "#fields\tid\tports\n#types\tstring\tset[port]\na\t443,80\nb\t80\nc\t8080\n",
    "page.json": '{"next": 2, "rows": [{"item": "mug"}, {"item": "mug"}]}',
    "formula.csv": "item\n=1+1\n",
    "exists.csv": "old",
    "folder/a.csv": SALES,
    "orders": "item\nmug\n",
    "groups.csv": "n\n" + "".join(f"{n}\n" for n in range(101)),
    "long.csv": "item,n\nmug,12345678901234.25\n",
}
QTY = "--by item --sum qty"
BY_QTY = "1,mug,5 2,pen,4"
BY_ROWS = "1,mug,2 2,pen,1"
ADVICE = [
    # Files
    Advice("Say which with --delimiter", "top two-ways.csv --by c", "--delimiter", "1,x,2",
           filled={"--delimiter": "--delimiter ';'"}),
    Advice("Say whether it is a header", "top bare.csv --by c1 --sum c2", "--no-header", BY_QTY),
    Advice("--columns can name the columns", "top bare.csv --by item --sum qty", "--columns",
           BY_QTY, filled={"--columns": "--columns item,qty"}),
    Advice("Capital and small letters differ",
           "top sales.csv --by item --where \"item = 'MUG'\" -f table", "--ignore-case", "1,mug,2",
           "-f table"),
    Advice("the kind `text` or --by", "top words many.words --stop-words en -n 1",
           "--by COL:words", "1,w6,6", filled={"COL": "word"}),
    Advice("its first row may be a header or data", "top words-only.csv --columns a,b --by a",
           "--no-header", BY_ROWS),
    Advice("If that is not the header, see", "top one-column.csv --by c1", "--no-header",
           "1,mug,2 2,item,1"),
    Advice("If their last cells are empty", f"top short.csv {QTY}", "--pad-rows", BY_QTY),
    Advice("Fix it, or add --skip-bad", f"top ragged.csv {QTY}", "--skip-bad", "1,mug,5"),
    Advice("quotes are ordinary characters", f"top stray-quote.csv {QTY}", "--no-quotes",
           '1,pen,4 2,"""mug",2'),
    Advice("If quotes are written as", f"top backslash.csv {QTY} -n 1", "--escape '\\'",
           '1,"a ""b"", c",2'),
    Advice("If it is a ditto mark", f"top ditto.csv {QTY}", "--no-quotes", '1,"""",7 2,mug,2'),
    Advice("If it is a title", "top orders titled.orders", "--skip-lines", "1,7,2",
           filled={"--skip-lines": "--skip-lines 1"}),
    Advice("does not name the columns", "top orders named.orders", "--columns", "1,7,2",
           filled={"--columns": "--columns orderid,userid,payment,productid"}),
    Advice("but in another order", f"top sales.csv {QTY} --columns day,qty,item",
           "Leave --columns out", BY_QTY, "--columns day,qty,item", {"Leave --columns out": ""}),
    Advice("the row below the header", f"top survey.csv {QTY}", "--header-rows 2",
           "1,pen,4 2,mug,2"),
    Advice("would drop a row", "top one-header.csv --by item --sum 1 --header-rows 1",
           "--header", "1,pen,7 2,mug,5"),
    Advice("--no-header and --columns in its place",
           "top two-headers.csv --by item --sum a --header-rows 2",
           "--skip-lines, --no-header and --columns", "1,pen,7 2,mug,5", "--header-rows 2",
           {", --no-header and --columns": " 2 --no-header --columns item,a,b"}),
    Advice("a second table seems to", "export two-tables.csv", "'two-tables.csv[2]'", "A,5 B,6",
           "two-tables.csv"),
    Advice("Pick one by its number", "top two-tables.csv --by qty", "'two-tables.csv[2]'",
           "1,5,1 1,6,1", "two-tables.csv --by qty", {"]'": "]' --by staff"}),
    Advice("Name them in order with --columns", "top words wide.words -n 1",
           "--columns rank,word,count", "1,the,90", filled={"count": "count,files"}),
    Advice("If it calls that column something else", f"top sales.csv renamed.csv {QTY}",
           "--columns", "1,mug,10 2,pen,8", filled={"--columns": "--columns day,item,qty"}),
    Advice("If it only calls them something else", f"top sales.csv german.csv {QTY}",
           "--columns", "1,mug,10 2,pen,8", filled={"--columns": "--columns day,item,qty"}),
    Advice("Name the file's columns in order", "top words sales.parquet", "--columns", BY_QTY,
           filled={"--columns": "--columns day,word,count"}),
    Advice("Name the file's encoding", "top latin.csv --by item", "--encoding cp1252", "1,café,1"),
    Advice("If the file has another encoding", "top lines latin.csv", "--encoding cp1252",
           "1,café,1 1,item,1"),
    Advice("If it is text, name the encoding", "top wide.csv --by item", "--encoding utf-16",
           "1,mug,1"),
    Advice("it has several filled sheets", "top book.xlsx --by item", "'book.xlsx[Jan]'",
           "1,mug,1", "book.xlsx"),
    Advice("it has several filled sheets", "top book.xlsx --by item", "--sheet all", "1,mug,2"),
    Advice("If the rows are a list inside", "top page.json --by item", "'page.json[rows]'",
           "1,mug,2", "page.json"),
    Advice("For a path, write", "top orders", "./orders", "1,mug,1", "orders",
           {"./orders": "./orders --by item"}),
    # Text that is no table
    Advice("this looks like a log", "top sys.log --by program", "--pattern", "1,cron,1 1,sshd,1",
           filled={"--pattern": r"--pattern '(?P<program>\w+): '"}),
    Advice("say whether that line is its header", "top addresses.csv --by c2", "--no-header",
           "1,2,1 1,3,1"),
    Advice("For a log, name its fields", "look names.txt", "top lines",
           '1,Ash,3 2,"Elm, Jr.",2', "look", {"lines": "lines -n 2"}),
    Advice("For a log, name its fields", "top words novel.txt -n 2", "top text",
           "1,it,2 1,was,2", "top words"),
    Advice("Many rows do not fit the kind", "top orders words-only.csv --no-header",
           "top table", BY_ROWS, "top orders", {"table": "table --by c1"}),
    Advice("looks like a list of words and counts", "top text many.words -n 1", "top words",
           "1,w6,6", "top text"),
    Advice("this is a Parquet file", "top lines sales.parquet --by item", "top table", BY_ROWS,
           "top lines"),
    Advice("this is a workbook", "top lines 'book.xlsx[Jan]' --by item", "top table", "1,mug,1",
           "top lines"),
    Advice("For a log of another format", "top broken.log --by path", "--pattern", "1,/a,1 1,/b,1",
           filled={"--pattern": r"--pattern 'GET (?P<path>\S+)'"}),
    Advice("knows only ASCII letters", r"top accents.txt --pattern '\b(?P<w>cat)' --by w",
           r"(?:^|\W)", "1,cat,1", r"\b"),
    # Totals
    Advice("--keep-totals counts them", f"top total.csv {QTY} -n 1", "--keep-totals", "1,Total,60"),
    Advice("If it is a total, add", f"top stale.csv {QTY}", "--skip-bad", "1,pen,40 2,mug,20"),
    Advice("If it is a total, add", f"top stale.csv {QTY} -n 1", "--keep-totals", "1,Total,50"),
    Advice("If so, add --skip-bad", f"top summary.csv {QTY}", "--skip-bad", "1,pen,40 2,mug,20"),
    Advice("Save the table without the sums", f"top pivot.csv {QTY} -n 1", "--keep-totals",
           "1,ink,50", filled={"totals": "totals --where 'item = lower(item)'"}),
    # Values
    Advice("Fix it, or add --skip-bad", f"top pending.csv {QTY} -n 2", "--skip-bad", BY_QTY),
    Advice("is a column of text", "top pending.csv --by item --where \"qty || '' = qty\" -n 1",
           "--type qty=text", "1,mug,2"),
    Advice("--skip-bad treats such cells as missing", "look pending.csv", "--skip-bad", BY_QTY,
           "look pending.csv", {"--skip-bad": f"top pending.csv {QTY} -n 2 --skip-bad"}),
    Advice("makes such cells bad values", "export pending.csv", "--type qty=number",
           "mug,2 pen,4 cap, mug,3", filled={"number": "number --skip-bad"}),
    Advice("use this expression", "top weights.csv --by item --sum mass",
           "\"CAST(replace(mass, ' kg', '') AS DECIMAL(28, 8))\"", "1,mug,3 2,pen,1.5", "mass"),
    Advice("Say which mark it uses", f"top points.csv {QTY}", "--decimal ,", "1,mug,1250"),
    Advice("or read the column as text", "export units.csv", "--type cost=text", "mug,$5 pen,€4"),
    Advice("To find one of them", "top ports.log --by id --where 'ports = 80'",
           "list_contains(regexp_extract_all(ports, '[0-9.]+'), '80')", "1,a,1 1,b,1",
           "'ports = 80'", {"list_": '"list_', "'80')": "'80')\""}),
    # Dates
    Advice("Say which comes first", "top slashes.csv --by day:month", "--dates mdy", "1,2026-03,1"),
    Advice("If the year comes first", "top year-first.csv --by day:year", "--dates ymd",
           "1,1998,1 1,1999,1"),
    Advice("for year/month/day", "top may-lead.csv --by day:year", "--dates ymd",
           "1,2024,1 1,2025,1"),
    Advice("may be dates or codes", "export dotted.csv", "--type day=date",
           "2024-02-01 2024-04-03"),
    Advice("Give them all a zone", "sql 'select max(\"at\") from zones' --table zones.csv",
           "--type at=text", "2026-01-05T11:00:00"),
    Advice("Name their format", "top underscores.csv --by day:month", "--type day=date:FORMAT",
           "1,2026-03,2", filled={"FORMAT": "%Y_%m_%d"}),
    Advice("If the format is right", "top odd-day.csv --by day:month --type day=date:%Y_%m_%d -n 1",
           "--skip-bad", "1,2026-03,2"),
    Advice("If such numbers are dates", "top millis.csv --by at:year", "--type at=date:epoch-ms",
           "1,2026,2"),
    Advice("If such numbers are dates", "top millis.csv --by at:year --type at=date:epoch",
           "--type at=date:epoch-ms", "1,2026,2", "--type at=date:epoch"),
    Advice("For their hour, write", "top clock.csv --by time:hour", "'hour(time::time)'",
           "1,11,2 2,15,1", "time:hour"),
    Advice("For their hour, write", "top twelve.csv --by time:hour",
           "\"hour(strptime(time, ['%I:%M %p', '%I:%M:%S %p']))\"", "1,15,2 2,0,1", "time:hour"),
    Advice("has no time of day", "top clock.csv --by day:hour -n 1", "--by 'day + time::time:hour'",
           "1,2026-01-05 11,2", "--by day:hour"),
    Advice("of a date, write", "top sales.csv --by item --per month -n 1 --sum qty",
           "--per day:month", "1,2026-01,mug,2 1,2026-02,pen,4", "--per month"),
    Advice("may run across New Year",
           "top new-year.csv --by item --type 'at=date:%b %d' --last at:day",
           """'("at" - to_years((month("at") >= 7)::int))'""", "1,pen,1", "at:day",
           {"))'": "))':day"}),
    # Questions
    Advice("a table needs --by", "top sales.csv", "--by COLUMN", BY_ROWS, "", {"COLUMN": "item"}),
    Advice("To show the other too", f"top sales.csv {QTY} --max qty", "--with 'max(qty)'",
           "1,mug,5,3 2,pen,4,4", "--max qty"),
    Advice("Give the others as", f"top sales.csv {QTY} --sum 2*qty", "--with 'sum(COL)'",
           "1,mug,5,10 2,pen,4,8", "--sum 2*qty", {"COL": "2*qty"}),
    Advice("a percentile is a measure", "top sales.csv --by item --p50 qty", "--measure 'p50(COL)'",
           "1,pen,4 2,mug,2.5", "--p50 qty", {"COL": "qty"}),
    Advice("for its different values", "top sales.csv --by item --measure 'count(day)'",
           "distinct(day)", BY_ROWS, "count(day)"),
    Advice("), say. ", "top sales.csv --by item --measure 'qty'", "sum(qty)", BY_QTY, "qty"),
    Advice("To rank by that", "top sales.csv --by item --sum 'sum(qty)/count'",
           "--measure 'sum(qty)/count'", "1,pen,4 2,mug,2.5", "--sum 'sum(qty)/count'"),
    Advice("See --measure, --with and --min-rows", "top sales.csv --by item --where 'count(*) > 1'",
           "--min-rows", "1,mug,2", "--where 'count(*) > 1'", {"rows": "rows 2"}),
    Advice("changes a column's type", "top sales.csv --by item --where \"reverse(qty) = '4'\"",
           "--type COL=number, COL=date or COL=text", "1,pen,1",
           filled={"COL=number, COL=date or COL": "qty"}),
    Advice("To rank dates, use", "top sales.csv --by item --sum day", "--max",
           "1,pen,2026-02-06 2,mug,2026-02-05", "--sum"),
    Advice("Say which to show", "top sales.csv --by item --with qty", "--with 'sum(qty)'",
           "1,mug,2,5 2,pen,1,4", "--with qty"),
    Advice("For the column, write",
           "top spaced.csv --by item --where \"'Order Date' > '2026-01-01'\"",
           '"Order Date"', "1,mug,1", "'Order Date'", {'"': '\\"'}),
    Advice("as a whole date, year first", "top us.csv --by item --where \"day > '01/31/2026'\"",
           "'2026-01-31'", "1,pen,1", "'01/31/2026'"),
    Advice("as a plain number", "top total.csv --by item --where \"qty < '$1,204.50'\" -n 1",
           "1204.50", "1,mug,1", "'$1,204.50'"),
    Advice("could be meant for either", "top us.csv --by item --where \"day like '2026-02%'\"",
           "day::text", "1,pen,1", "day"),
    Advice("--ties keeps every tied key", "top kinds.csv --by item -n 1", "--ties",
           "1,mug,1 1,pen,1"),
    # Periods
    Advice("needs periods to go back by", f"top sales.csv {QTY} --against previous",
           "--last date:month", "1,pen,4,0,4, 2,mug,3,2,1,1", filled={"date": "day"}),
    Advice("--movers ranks by the change, so", f"top sales.csv {QTY} --last day:month --movers",
           "--against previous", "1,pen,4,0,4, 2,mug,3,2,1,1"),
    Advice("Count in those",
           "top sales.csv --by day:month --last day:9days --against previous -n 1",
           "--last day:3months", "1,2026-02,2,1,1,1", "--last day:9days"),
    Advice("--last takes one period", "top sales.csv --by item --last day:week:month", "day:month",
           "1,mug,1 1,pen,1", "day:week:month"),
    Advice("To compare each day", "top sales.csv --by day --last day:day --against previous",
           "day:day", "1,2026-02-06,1,1,0,1", "--by day", {"day:day": "--by day:day"}),
    Advice("To match each", "top sales.csv --by day:month --against earlier.csv -n 1",
           "--by 'month(day)'", "1,2,2,2,0,1", "--by day:month"),
    # Lookups
    Advice("so put it in quotes", "top sales.csv --by kind --lookup kinds.csv on item",
           "--lookup 'PATH on COL'", "1,home,2 2,office,1", "--lookup kinds.csv on item",
           {"PATH": "kinds.csv", "COL": "item"}),
    Advice("Name the key on both sides", "top sales.csv --by kind --lookup 'stock.csv on qty'",
           "--lookup 'PATH on COL=THEIRS'", "1,home,2 2,office,1", "--lookup 'stock.csv on qty'",
           {"PATH": "stock.csv", "COL=THEIRS": "item=item"}),
    Advice("would apply to the rows", "top sales.csv --by kind --lookup 'book.xlsx on item' -n 1",
           "'book.xlsx[Jan]'", "1,home,2", "'book.xlsx on item'", {"]": "] on item"}),
    Advice("Name one column of each", "top sales.csv --by kind --lookup stock.csv",
           "--lookup 'stock.csv on COL=THEIRS'", "1,home,2 2,office,1", "--lookup stock.csv",
           {"COL=THEIRS": "item=item"}),
    # Jobs
    Advice("--splits N deals them", "compare sales.csv --by item -n 1 --strategy tput",
           "--splits N", "exact,1,mug,2,, tput,1,mug,2,,", filled={"N": "2"}),
    Advice("Raise --memory-limit", "top sales.csv --by item --memory-limit 1MB", "--memory-limit",
           BY_ROWS, "--memory-limit 1MB", {"limit": "limit 1GB"}),
    # Output
    Advice("a picture has room for", "top groups.csv --by n --per n+0 -o top.svg", "--groups",
           "1,0,0,1", "-o top.svg", {"--groups": "--groups 1"}),
    Advice("--round can shorten them", "top long.csv --by item --sum n -o top.xlsx --force",
           "--round", "1,mug,12345678901234", filled={"--round": "--round 0"}),
    Advice("needs a file: -o NAME", "top sales.csv --by item -f parquet", "-o NAME.parquet",
           BY_ROWS),
    Advice("--raw turns that off", "top formula.csv --by item", "--raw", "1,=1+1,1"),
    Advice("add --force to replace", "top sales.csv --by item -o exists.csv", "--force", BY_ROWS),
    Advice("which is passed over", "top folder --by item -o folder/top.csv", "folder/_top.csv",
           BY_ROWS, "folder/top.csv"),
    Advice("end the name in", "top sales.csv --by item -o top.data", "--format", BY_ROWS,
           filled={"--format": "--format csv"}),
    Advice("export needs -o FILE", "export kinds.csv -f table", "-f csv", "mug,home pen,office",
           "-f table"),
]  # fmt: skip


@pytest.fixture
def run(capfd, monkeypatch):
    """A function that runs a command in this process. It gives the status, rows and all text."""
    monkeypatch.setattr(running, "_LEFT_OPEN", [])

    def run(command):
        words = shlex.split(command)
        is_shown = words[0] == "look" or {"-o", "-f"} & set(words)
        words += [] if is_shown else ["-f", "csv"]
        status = run_app(build_app(words), words)
        output, messages = capfd.readouterr()
        if "-o" in words and not status:
            sqltopn.export(words[words.index("-o") + 1], "written.csv", force=True)
            output = Path("written.csv").read_text()
        return status, " ".join(output.splitlines()[1:]), " ".join((output + messages).split())

    return run


def save(command):
    """Write the files that a command may read."""
    for name, content in FILES.items():
        if name in command or name in ("sales.csv", "folder/a.csv"):
            write(name, content)
    if "sales.parquet" in command:
        sqltopn.export("sales.csv", "sales.parquet")
    if "book.xlsx" in command:
        with xlsxwriter.Workbook("book.xlsx") as book:
            for name in ("Jan", "Feb"):
                sheet = book.add_worksheet(name)
                sheet.write_row(0, 0, ["item", "kind"])
                sheet.write_row(1, 0, ["mug", "home"])


@pytest.mark.parametrize("advice", ADVICE, ids=lambda advice: advice.cue)
def test_following_a_message_gives_the_right_answer(advice, run):
    save(advice.command)
    _, _, message = run(advice.command)
    assert advice.cue in message
    assert advice.typed in message
    typed = advice.typed
    for placeholder, text in advice.filled.items():
        typed = typed.replace(placeholder, text)
    followed = f"{advice.command} {typed}"
    if advice.replaces:
        followed = advice.command.replace(advice.replaces, typed)
    status, rows, message = run(followed)
    assert (status, rows) == (0, advice.answer), message
    assert advice.cue not in message


NAMES_A_WAY = re.compile(r"(?<=[ (\n])(--[a-z]|-[of] )|`sqltopn |`top |\bas in \{")
# These only say what an option takes, or what it cannot be given with.
ONLY_REFUSES = re.compile(r"^(\{\}: )?(give |--\S+ (--|is |takes |must |only |prints ))| is for ")
# These name an option without advising it, or lead to another program or to the same result.
NOT_FOLLOWED = (
    "--help", "as --table does", "text with --pattern", "any of --with", "it takes no --per",
    "Without --skip-bad", "--split needs a separator", "but --type makes", "options are for",
    "--keep sets it", "in -f json or -f html", "--show-sql on the export", "a folder of your own",
    "pip install", "With jq", "from curl",
)  # fmt: skip


def messages_in(path):
    """The texts of a module that are neither docstrings nor help, with {} for what is filled in."""
    tree = ast.parse(path.read_text())
    others = set()
    for node in ast.walk(tree):
        is_help = isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Option")
        if is_help or isinstance(node, ast.JoinedStr):
            others.update(inner for inner in ast.walk(node) if inner is not node)
        elif isinstance(node, ast.Expr):
            others.add(node.value)
    for node in (node for node in ast.walk(tree) if node not in others):
        if isinstance(node, ast.JoinedStr):
            yield "".join(v.value if isinstance(v, ast.Constant) else "{}" for v in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_every_message_that_names_a_way_out_is_in_the_table():
    texts = (text for path in (ROOT / "sqltopn").rglob("*.py") for text in messages_in(path))
    advising = [t for t in texts if NAMES_A_WAY.search(t) and not ONLY_REFUSES.search(t)]
    assert len(advising) > 50
    known = [*(advice.cue for advice in ADVICE), *NOT_FOLLOWED]
    assert [text for text in advising if not any(cue in text for cue in known)] == []
