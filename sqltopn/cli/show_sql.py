"""--show-sql, which three commands take."""

from sqltopn.engine import Engine
from sqltopn.output.destination import Destination, send_text
from sqltopn.output.formats import Format
from sqltopn.question import Question
from sqltopn.ranking.show_sql import show_sql
from sqltopn.tables.dataset import Source


def print_sql(engine: Engine, source: Source, question: Question) -> None:
    send_text(engine, [show_sql(engine, source, question) + "\n"], Destination(Format.TSV))
