"""sqltopn top"""

from sqltopn.cli import groups
from sqltopn.cli.running import run
from sqltopn.errors import UsageError
from sqltopn.model.options import Files
from sqltopn.model.question import Question
from sqltopn.output.destination import Destination
from sqltopn.output.writers.people import TableWriter
from sqltopn.runtime.engine import Limits


@groups.with_groups
def top(
    question: Question,
    files: Files,
    output: Destination,
    limits: Limits,
    cache: groups.Cache = None,
    show_sql: groups.ShowSql = False,
) -> None:
    """Print the exact top N.

    A table needs --by. Orders rank products by their number of orders, and words by the sum of
    their counts. The kind `text` counts the words of prose, and `lines` whole lines.

    \b
    Examples:
      sqltopn top sales/ --by product --sum 'qty*price as revenue' --with name
      sqltopn top sales/ --by product --per 'Order Date:month' -n 3
      sqltopn top sales/ --by product --measure 'sum(profit)/sum(sales) as margin'
      sqltopn top sales/ --lookup 'products.csv on code' --by category
      sqltopn top sales/ --by product --last date:30days --against previous --movers
      sqltopn top access.log --by path --where 'status = 404'
      sqltopn top reviews.csv --by text:words --per shop --stop-words en
      sqltopn top orders exports/ --by userid --sum payment -n 5
      sqltopn top orders daily/ --cache ~/.cache/orders
      sqltopn top words 'lists/*.tsv' --ignore-case -o top.csv
      sqltopn top text novels/ --ngram 2 --stop-words en
      git log --format=%an | sqltopn top lines
    """
    if show_sql and (cache or (output.format != TableWriter.name and not output.path)):
        raise UsageError("--show-sql prints SQL over the files, so it takes neither -f nor --cache")
    if show_sql:
        run(limits, output, lambda work: work.top_sql(files, question))
    else:
        run(limits, output, lambda work: work.top(files, question), cache)
