"""The bytes of files, for tests that put them on a server."""

import io
import random
import zipfile
from collections import Counter
from functools import cache
from pathlib import Path

import duckdb
from helpers import write


@cache
def large_table():
    """A table of 3 MB, and its ranking."""
    chance, totals, rows = random.Random(1), Counter(), ["k,n,note\n"]
    for _ in range(30_000):
        key, number = f"k{chance.randrange(50)}", chance.randrange(1000)
        totals[key] += number
        rows.append(f'{key},{number},"{chance.randbytes(45).hex()}\n"\n')
    return "".join(rows), totals.most_common(10)


def as_parquet(text):
    rows = f"FROM read_csv('{write('rows.csv', text)}')"
    duckdb.connect().execute(f"COPY ({rows}) TO 'rows.parquet' (ROW_GROUP_SIZE 8192)")
    return Path("rows.parquet").read_bytes()


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()
