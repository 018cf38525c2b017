"""sqltopn export"""

from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.errors import UsageError
from sqltopn.model.options import ReadOptions
from sqltopn.output.destination import Destination
from sqltopn.output.writers.people import TableWriter
from sqltopn.runtime.engine import Limits


@groups.with_groups
def export(
    inputs: groups.Inputs,
    output: Destination,
    reading: ReadOptions,
    limits: Limits,
    cache: groups.Cache = None,
) -> None:
    """Write every row, clean and typed, to one file.

    \b
    Examples:
      sqltopn export orders exports/ -o orders.parquet
      sqltopn export table messy.csv --rejects bad.csv -o clean.csv
    """
    if not output.path and output.format == TableWriter.name:
        raise UsageError("export needs -o FILE, or a --format for standard output")
    run(limits, output, lambda workspace: workspace.export(groups.files_of(inputs, reading)), cache)
