"""sqltopn export"""

from sqltopn.adhoc.views import clean_rows
from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.errors import UsageError
from sqltopn.model.options import Kind, ReadOptions
from sqltopn.model.results import Relation
from sqltopn.output.destination import Destination, send, send_rejects
from sqltopn.output.formats import Format
from sqltopn.output.status import status
from sqltopn.runtime.engine import Engine, Limits
from sqltopn.sources import find_source


@groups.with_groups
def export(
    kind: groups.KindArgument,
    paths: groups.PathsArgument,
    output: Destination,
    reading: ReadOptions,
    limits: Limits,
) -> None:
    """Write every row, clean and typed, to one file.

    \b
    Examples:
      sqltopn export orders exports/ -o orders.parquet
      sqltopn export table messy.csv --rejects bad.csv -o clean.csv
    """
    if not output.path and output.format is Format.TABLE:
        raise UsageError("export needs -o FILE, or a --format for standard output")

    def work(engine: Engine) -> None:
        view = clean_rows(engine, find_source(engine, kind, paths, reading, output))
        notices = send_rejects(view.account, reading.rejects, output)
        notices += send(Relation(engine, view.sql), output, plain_quotes=kind is Kind.WORDS)
        status.note([*view.account.notices, *notices])

    run(limits, work)
