"""Declare the options that make a question."""

from typing import Annotated

from typer import Option

from sqltopn.cli.command import group, with_options
from sqltopn.errors import UsageError
from sqltopn.model.formulas import Measure
from sqltopn.model.lookups import lookups_of
from sqltopn.model.question import Question
from sqltopn.ranking.aggregates import AGGREGATES

Repeated = list[str] | None
# --sum, --avg and the others: an option for each measure that takes a column.
_MEASURES = {
    str(measure): Annotated[str | None, Option(metavar="COL", help=aggregate.help)]
    for measure, aggregate in AGGREGATES.items()
    if measure is not Measure.COUNT
}


@group(
    "What to rank",
    **{next(iter(_MEASURES)): "What to rank by, if not the number of rows"},
    where="Which rows and keys",
    n="What to show",
)
@with_options(before="measure", options=_MEASURES)
def question_options(
    by: Annotated[
        Repeated,
        Option(
            metavar="COL",
            help="A column, file, an expression, COL:words, or COL:PERIOD with year, quarter, "
            "month, week, day, hour or minute; repeatable. For the hour of any day: 'hour(COL)'.",
        ),
    ] = None,
    per: Annotated[
        Repeated,
        Option(metavar="COL", help="Give the top N within each of these, such as date:month."),
    ] = None,
    lookup: Annotated[
        Repeated,
        Option(
            metavar="'PATH on COL'",
            help="Add the columns of the row in PATH that has the same COL, or COL=THEIRS if the "
            "names differ; repeatable.",
        ),
    ] = None,
    split: Annotated[
        str | None, Option(metavar="SEP", help="Count each SEP-separated item of the --by cell.")
    ] = None,
    ignore_case: Annotated[
        bool, Option("--ignore-case", help="Ignore the case of keys, also in --where.")
    ] = False,
    measure: Annotated[
        str | None,
        Option(
            metavar="X",
            help="Rank by arithmetic over measures, such as 'sum(profit)/sum(sales) as margin', "
            "'p95(seconds)' or 'count filter (where status >= 500) / count'.",
        ),
    ] = None,
    where: Annotated[
        Repeated,
        Option(metavar="SQL", help="Count only rows that meet this condition; repeatable."),
    ] = None,
    last: Annotated[
        str | None,
        Option(
            metavar="COL:SPAN",
            help="In top, count only the latest periods, such as date:month or date:30days.",
        ),
    ] = None,
    min_rows: Annotated[
        int | None, Option(metavar="N", help="Rank only keys with at least N rows.")
    ] = None,
    n: Annotated[str, Option("-n", metavar="N", help="How many keys to show, or all.")] = "10",
    groups: Annotated[
        int | None, Option(metavar="N", help="With --per, show only the N largest groups.")
    ] = None,
    bottom: Annotated[bool, Option("--bottom", help="Smallest values first.")] = False,
    ties: Annotated[bool, Option("--ties", help="Keep every key that ties with the Nth.")] = False,
    with_: Annotated[
        Repeated,
        Option(
            "--with",
            metavar="X",
            help="One more column: anything that --measure takes, or a column for its "
            "commonest value, such as a name; repeatable.",
        ),
    ] = None,
    share: Annotated[
        bool, Option("--share", help="Add the share of the total, and the running share.")
    ] = False,
    against: Annotated[
        Repeated,
        Option(
            metavar="PATH|previous",
            help="In top, add the value and rank in these earlier files, or in the previous "
            "periods of --last, --per or --by.",
        ),
    ] = None,
    movers: Annotated[
        bool, Option("--movers", help="With --against, rank by the change; --bottom gives falls.")
    ] = False,
    places: Annotated[
        int | None, Option("--round", metavar="N", help="Show values to N decimal places.")
    ] = None,
    **measures: str | None,
) -> Question:
    """Build the question, and refuse more than one option that says what to rank by."""
    given = [(name, column) for name, column in measures.items() if column is not None]
    if given and (len(given) > 1 or measure is not None):
        first = "measure" if measure else given[0][0]
        second, column = given[-1]
        raise UsageError(
            f"give only one of --{first} and --{second} to rank by. "
            f"To show the other too, add --with '{second}({column})'."
        )
    measure, of = given[0] if given else (measure, None)
    # Any other text becomes 0, which Question refuses with the range that -n takes.
    number = int(n) if n.isdecimal() and len(n) < 20 else 0
    return Question(
        n="all" if n.lower() == "all" else number,
        by=by or (),
        measure=measure,
        of=of,
        per=per or (),
        where=where,
        bottom=bottom,
        ties=ties,
        ignore_case=ignore_case,
        share=share,
        with_=with_ or (),
        min_rows=min_rows,
        split=split,
        against=against or (),
        movers=movers,
        round=places,
        last=last,
        groups=groups,
        lookup=lookups_of(lookup or ()),
    )
