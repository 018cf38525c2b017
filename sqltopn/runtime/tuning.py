"""The sizes that decide how fast an answer comes, and never what it is.

Tests make them tiny, so that small files take every fast path, and read the trace to see which ran.
"""

import logging
from types import SimpleNamespace


class Tuning(SimpleNamespace):
    """The sizes at which fast paths start. Keywords replace the defaults."""

    # From this many bytes, the survey runs beside the scan, and a sample chooses how to rank.
    large_input: int = 2**24
    # A sample has so many blocks of so many rows. Those of a small input are an eighth as long.
    sample_blocks: int = 16
    sample_rows: int = 2048
    # The bytes at the start of a JSON file whose records suggest its columns.
    json_start: int = 2**16
    # A large file is cut into parts of about this size, and never into parts below the least.
    part_size: int = 30_000_000
    least_part_size: int = 3_000_000
    # With fewer groups than this, rows are grouped before their cells are converted.
    many_groups: int = 60_000


TUNING = Tuning()


def trace(step: str) -> None:
    """Log that a fast path or a remedy was taken, for tests to see."""
    logging.getLogger("sqltopn").debug(step)
