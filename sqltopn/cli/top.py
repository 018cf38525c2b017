"""sqltopn top"""

from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.model.options import ReadOptions
from sqltopn.model.question import Question
from sqltopn.output.destination import Destination, send_rejects
from sqltopn.output.status import status
from sqltopn.runtime.engine import Engine, Limits


@groups.with_groups
def top(
    kind: groups.KindArgument,
    paths: groups.PathsArgument,
    question: Question,
    reading: ReadOptions,
    output: Destination,
    limits: Limits,
    show_sql: groups.ShowSql = False,
) -> None:
    """Print the exact top N.

    Orders rank products by their number of orders, and words by the sum of their counts.
    A table needs --by.

    \b
    Examples:
      sqltopn top orders exports/
      sqltopn top orders exports/ --by userid --sum payment -n 5
      sqltopn top words 'lists/*.tsv' --ignore-case -o top.csv
      sqltopn top table sales.csv --by product --per country -n 3
    """

    def work(engine: Engine) -> None:
        # Loaded only now, while DuckDB is starting on another core.
        from sqltopn.cli.show_sql import print_sql
        from sqltopn.output.rankings import send_ranking
        from sqltopn.ranking.top import top as rank
        from sqltopn.sources import find_source

        source = find_source(engine, kind, paths, reading, output)
        if show_sql:
            return print_sql(engine, source, question)
        ranking = rank(engine, source, question)
        notices = send_rejects(ranking.account, reading.rejects, output)
        notices += send_ranking(ranking, output)
        return status.note([*ranking.notices, *notices])

    run(limits, work)
