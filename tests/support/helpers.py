"""Write files and run the product."""

import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import sqltopn

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures"
COMMAND = [sys.executable, "-m", "sqltopn"]
ORDERS = "o1,U1,10, A\no2,U1,20, A\no3,U2,5, A\no4,U2,100, B\no5,U2,1, B\no6,U3,7, C\n"
WORDS = "hello\t3\nword\t4\na\t4\nmoring\t5\ngoog\t10\nbye\t5\n"
ENDLESS = "select count(*) from range(1000000000000) where hash(range) = 7"


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def cli(*arguments, status=0, stdin=b"", **options):
    """Run the command, check its exit status, and return it with its output as text."""
    data = stdin if isinstance(stdin, bytes) else stdin.encode()
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=data, capture_output=True, timeout=120, **options
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "-f", "json", **options).stdout, parse_float=Decimal)


def ranked(kind, paths, question=None, **reading):
    """The top rows, without their ranks."""
    found = sqltopn.top(
        kind, paths, question or sqltopn.Question(), reading=sqltopn.ReadOptions(**reading)
    )
    return [row[1:] for row in found.rows]


def summed(column, **question):
    return sqltopn.Question(measure=sqltopn.Measure.SUM, of=column, **question)
