"""sqltopn top"""

from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.model.options import Files, ReadOptions
from sqltopn.model.question import Question
from sqltopn.output.destination import Destination
from sqltopn.runtime.engine import Limits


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
    files = Files(kind, paths, reading)
    run(limits, output, lambda work: (work.top_sql if show_sql else work.top)(files, question))
