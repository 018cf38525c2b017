"""sqltopn export"""

from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.errors import UsageError
from sqltopn.model.options import Files
from sqltopn.output.destination import Destination
from sqltopn.output.writers.people import TableWriter
from sqltopn.runtime.engine import Limits


@groups.with_groups
def export(
    output: Destination,
    files: Files,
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
        raise UsageError("export needs -o FILE, or for standard output a format such as -f csv")
    run(limits, output, lambda workspace: workspace.export(files), cache)
