"""Time whole processes, in turn, and check that they give one answer."""

import csv
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple


class Run(NamedTuple):
    """`before` is not timed. `answer` makes rows of what the command printed or wrote."""

    command: list
    answer: Callable[[str], list] = lambda printed: rows_of(printed)
    before: Callable[[], object] = lambda: None
    stdin: str = ""


class Figures(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def rows_of(printed):
    """Without what the tools differ in by right: padding, and how they spell numbers."""

    def plain(cell):
        try:
            return f"{float(cell):.9g}"
        except ValueError:
            return "" if cell == "None" else cell.strip()

    return [list(map(plain, row)) for row in csv.reader(io.StringIO(printed))]


def run_once(run):
    """Its figures, and what it printed."""
    run.before()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, run.command)),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            env=os.environ | {"LC_ALL": "C"},
        )
        process.stdin.write(run.stdin.encode())
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        for stream in (output, errors):
            stream.seek(0)
        if process.returncode:
            sys.exit(f"{run.command} failed: {errors.read().decode()}")
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Figures(seconds, usage.ru_utime + usage.ru_stime, peak), output.read().decode()


def race(title, runs, repeat, same_answer=True):
    """Medians of `repeat` rounds. One before them warms the cache, and has its answers checked."""
    answers = {name: run.answer(run_once(run)[1]) for name, run in runs.items()}
    expected = next(iter(answers.values()))
    for name, answer in answers.items():
        if same_answer and (answer != expected or not expected):
            sys.exit(f"{title}: {name} gave {answer[:12]}, not {expected[:12]}")
    rounds = [{name: run_once(run)[0] for name, run in runs.items()} for _ in range(repeat)]
    return {
        name: Figures(*map(statistics.median, zip(*(each[name] for each in rounds), strict=True)))
        for name in runs
    }
