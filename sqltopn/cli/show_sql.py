"""--show-sql, which three commands take."""

from sqltopn.model.question import Question
from sqltopn.output.destination import Destination, send_text
from sqltopn.output.formats import Format
from sqltopn.ranking.show_sql import show_sql
from sqltopn.runtime.engine import Engine
from sqltopn.tables.dataset import Source


def print_sql(engine: Engine, source: Source, question: Question) -> None:
    send_text(engine, [show_sql(engine, source, question) + "\n"], Destination(Format.TSV))
