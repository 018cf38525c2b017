"""Steps that the commands which take KIND and PATH share."""

from pathlib import Path

from sqltopn.engine import Engine
from sqltopn.options import Kind, ReadOptions
from sqltopn.output.destination import Destination, check_targets, send_text
from sqltopn.output.formats import Format
from sqltopn.question import Question
from sqltopn.ranking.show_sql import show_sql
from sqltopn.tables.dataset import Source


def find_source(
    engine: Engine,
    kind: Kind,
    paths: list[str],
    reading: ReadOptions,
    output: Destination,
    *others: Path | None,
) -> Source:
    """Find the input, and make sure before any work that the outputs may be written."""
    source = Source.find(engine, kind, paths, reading)
    check_targets([output.path, reading.rejects, *others], source.paths, output.force)
    return source


def print_sql(engine: Engine, source: Source, question: Question) -> None:
    send_text(engine, [show_sql(engine, source, question) + "\n"], Destination(Format.TSV))
