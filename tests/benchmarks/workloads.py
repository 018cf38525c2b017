"""The benchmark's data. Each workload is made on first use, and kept for later runs."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

from shop import write_shop

SQLTOPN = str(Path(sys.executable).with_name("sqltopn"))
ROWS = 10_000_000
# Arguments of `sqltopn generate`. The wide and words workloads have 2.8 and 4.3 million keys.
RECIPES = {
    "orders": ("orders", ROWS, 10_000, 1),
    "wide": ("orders", ROWS, 50_000_000, 1),
    "words": ("words", ROWS, 5_000_000, 0),
    "small": ("orders", 66_000, 100, 0),
    "flat": ("orders", ROWS, 3_000_000, 0),
    "orders-100m": ("orders", 10 * ROWS, 10_000, 1),
    "wide-100m": ("orders", 10 * ROWS, 500_000_000, 1),
    "words-100m": ("words", 10 * ROWS, 50_000_000, 0),
}
# Data that defeats pruning: its source, and the query that makes it.
RESHAPED = {
    "sorted": ("wide", "SELECT * FROM orders ORDER BY productid"),
    "heavy-last": (
        "wide",
        "SELECT * FROM orders ORDER BY count(*) OVER (PARTITION BY productid) > 5000, orderid",
    ),
    "negative": ("words", "SELECT word, if(hash(word, count) % 2 = 0, count, -count) FROM words"),
}


class Workloads:
    def __init__(self, root):
        self.root = root

    def __getitem__(self, name):
        folder, draft = self.root / name, self.root / "draft"
        if not folder.exists():
            source = self._source(name)
            print(f"making {name} ...", file=sys.stderr)
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            self._make(name, source, draft)
            draft.rename(folder)
        return folder

    def _source(self, name):
        if name in RECIPES or name == "shop" or name.startswith("files-"):
            return None
        return self[RESHAPED[name][0] if name in RESHAPED else "orders"]

    def _make(self, name, source, folder):
        if name in RECIPES:
            kind, rows, keys, skew = RECIPES[name]
            sqltopn("generate", kind, folder, "--rows", rows, "--keys", keys, "--skew", skew)
        elif name.startswith("files-"):
            files = int(name.removeprefix("files-"))
            sqltopn("generate", "orders", folder, "--files", files, "--rows", 20 * files)
        elif name in RESHAPED:
            kind = RECIPES[RESHAPED[name][0]][0]
            whole = folder / "whole"
            sqltopn("sql", RESHAPED[name][1], f"--{kind}", source, "-f", "hadoop", "-o", whole)
            _deal(whole, folder, "\t" if kind == "words" else ",")
        elif name == "shop":
            write_shop(folder)
        elif name == "parquet":
            sqltopn("export", "orders", source, "-o", folder / "orders.parquet")
        elif name == "one-file":
            with (folder / "orders.csv").open("wb") as whole:
                for path in sorted(source.iterdir()):
                    with path.open("rb") as part:
                        shutil.copyfileobj(part, whole)
        else:
            _spoil(source, folder, only_bad=name == "all-bad")


def sqltopn(*arguments):
    subprocess.run([SQLTOPN, *map(str, arguments)], check=True, capture_output=True)


def _deal(whole, folder, separator):
    """Cut a tab-separated file into ten, in order."""
    with whole.open() as lines:
        for number in range(10):
            with (folder / f"part{number}").open("w") as part:
                for _ in range(ROWS // 10):
                    part.write(next(lines).replace("\t", separator))
    whole.unlink()


def _spoil(source, folder, only_bad):
    """Add two bad lines to every file, or make one file with only one good row."""
    chance = random.Random(0)
    for path in sorted(source.iterdir())[: 1 if only_bad else None]:
        bad = set(chance.sample(range(ROWS // 10), 2))
        with path.open() as lines, (folder / path.name).open("w") as spoiled:
            for number, line in enumerate(lines):
                if number in bad:
                    spoiled.write("export resumed\n")
                spoiled.write(line.replace(",", " ", 1) if only_bad and number else line)
