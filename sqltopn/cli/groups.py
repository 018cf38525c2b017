"""Options that several commands share. Each group is a function from its options to one value."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sqltopn.errors import UsageError
from sqltopn.model.options import Files, JobOptions, ReadOptions, add_table
from sqltopn.model.question import Measure, Question
from sqltopn.model.schema import SCHEMAS, TABLE, Kind
from sqltopn.output.destination import Destination
from sqltopn.output.writers import WRITERS, choose_format
from sqltopn.ranking.aggregates import AGGREGATES
from sqltopn.runtime.engine import Limits

Command = Callable[..., Any]

KindArgument = Annotated[
    Kind, Argument(metavar="KIND", help=f"What the files hold: {', '.join(Kind)}.")
]
PathsArgument = Annotated[
    list[str], Argument(metavar="PATH...", help="Files, folders, globs, or - for standard input.")
]
Force = Annotated[bool, Option("--force", help="Replace output files that exist.")]
FormatOption = Annotated[
    str | None,
    Option(
        "-f",
        "--format",
        metavar="FORMAT",
        help=f"One of {', '.join(WRITERS)}.",
        autocompletion=lambda: list(WRITERS),
    ),
]
Raw = Annotated[
    bool, Option("--raw", help="In CSV, leave text that looks like a formula as it is.")
]
ShowSql = Annotated[
    bool, Option("--show-sql", help="Print SQL for plain DuckDB in place of the ranking.")
]


def parse_size(option: str, text: str) -> int:
    found = re.fullmatch(r"(?i)\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", text)
    if not found or not float(found[1]):
        raise UsageError(f"{option} takes a size such as 50000, 512MB or 2GiB, not {text!r}")
    unit = (1024 if found[3] else 1000) ** " kmgt".index((found[2] or " ").lower())
    return max(1, int(float(found[1]) * unit))


def _with_options(before: str, options: dict[str, object]) -> Callable[[Command], Command]:
    """Show Typer these options, which come from a registry, in place of a group's **keywords."""

    def add(group: Command) -> Command:
        *own, _ = inspect.signature(group).parameters.values()
        at = [parameter.name for parameter in own].index(before)
        own[at:at] = [own[at].replace(name=name, annotation=hint) for name, hint in options.items()]
        group.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
        return group

    return add


@_with_options(
    before="per",
    options={
        str(measure): Annotated[str | None, Option(metavar="COL", help=aggregate.help)]
        for measure, aggregate in AGGREGATES.items()
        if measure is not Measure.COUNT
    },
)
def question_options(
    n: Annotated[int, Option("-n", metavar="N", help="How many keys to show.")] = 10,
    by: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Rank the values of this column; repeat for several."),
    ] = None,
    per: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Give the top N within each value of this column."),
    ] = None,
    where: Annotated[
        str | None, Option(metavar="SQL", help="Count only the rows that meet this condition.")
    ] = None,
    bottom: Annotated[bool, Option("--bottom", help="Smallest values first.")] = False,
    ties: Annotated[bool, Option("--ties", help="Keep every key that ties with the Nth.")] = False,
    ignore_case: Annotated[bool, Option("--ignore-case", help="Treat keys as lower case.")] = False,
    share: Annotated[
        bool, Option("--share", help="Add the share of the total, and the running share.")
    ] = False,
    **measures: str | None,
) -> Question:
    given = [(Measure(name), column) for name, column in measures.items() if column is not None]
    if len(given) > 1:
        raise UsageError(f"give only one of {', '.join(f'--{name}' for name in measures)}")
    measure, of = given[0] if given else (None, None)
    return Question(
        n, tuple(by or ()), measure, of, tuple(per or ()), where, bottom, ties, ignore_case, share
    )


def reading_options(
    delimiter: Annotated[
        str | None, Option(metavar="C", help="The field separator: a character, tab or space.")
    ] = None,
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header", help="Whether the first row is a header.", show_default=False
        ),
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="A,B,...", help="Name the files' columns, in order.")
    ] = None,
    skip_lines: Annotated[
        int,
        Option(
            metavar="N", help="Skip this many lines at the top of each file.", show_default=False
        ),
    ] = 0,
    decimal: Annotated[str | None, Option(metavar="C", help="The decimal mark: . or ,")] = None,
    encoding: Annotated[
        str, Option(metavar="NAME", help="The files' encoding, such as gbk, cp1252 or utf-16.")
    ] = "utf-8",
    quotes: Annotated[
        bool | None,
        Option("--quotes/--no-quotes", help="Whether quotes enclose fields.", show_default=False),
    ] = None,
    escape: Annotated[
        str | None, Option(metavar="C", help="A backslash, if that is what stands before a quote.")
    ] = None,
    types: Annotated[
        list[str] | None,
        Option(
            "--type", metavar="COL=TYPE", help="Read a column as text, number or date; repeatable."
        ),
    ] = None,
    dates: Annotated[
        str | None, Option(metavar="ORDER", help="dmy or mdy: whether 3/5/2024 is in May or March.")
    ] = None,
    keep_totals: Annotated[
        bool, Option("--keep-totals", help="Count rows that are labelled as totals like any other.")
    ] = False,
    skip_bad: Annotated[
        bool, Option("--skip-bad", help="Leave out bad rows, and treat bad values as missing.")
    ] = False,
    rejects: Annotated[
        Path | None, Option(metavar="FILE", help="The same, and list them in this file.")
    ] = None,
) -> ReadOptions:
    named = [setting.rpartition("=") for setting in types or ()]
    if slip := next((kind for column, _, kind in named if not column), None):
        raise UsageError(f"--type takes COL=text, COL=number or COL=date, not {slip!r}")
    return ReadOptions(
        delimiter=delimiter,
        header=header,
        columns=columns or (),
        skip_lines=skip_lines,
        decimal=decimal,
        encoding=encoding,
        skip_bad=skip_bad,
        rejects=rejects,
        types={column: kind for column, _, kind in named},
        dates=dates,
        quotes=quotes,
        escape=escape,
        keep_totals=keep_totals,
    )


def output_options(
    form: FormatOption = None,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            help="Write to this file, in the format of its suffix.",
        ),
    ] = None,
    force: Force = False,
    raw: Raw = False,
) -> Destination:
    return Destination(choose_format(form, output), output, force, raw)


def engine_options(
    threads: Annotated[
        int | None, Option(metavar="N", help="Threads to use; all cores by default.")
    ] = None,
    memory_limit: Annotated[
        str | None,
        Option(metavar="SIZE", help="Past this, such as 1GB, work spills to a temporary folder."),
    ] = None,
) -> Limits:
    return Limits(
        threads, None if memory_limit is None else parse_size("--memory-limit", memory_limit)
    )


def job_options(
    split_size: Annotated[
        str, Option(metavar="SIZE", help="The size of an input split.")
    ] = "128MiB",
    reducers: Annotated[
        int | None,
        Option(
            metavar="R", help="Reducers for plain and combine; one per 512 MiB of input by default."
        ),
    ] = None,
    keep: Annotated[
        int | None,
        Option(metavar="K", help="The keys that each split sends in local-top; N by default."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at tcp://HOST:PORT.")
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Run on a local Dask cluster of N workers.")
    ] = None,
) -> JobOptions:
    return JobOptions(parse_size("--split-size", split_size), reducers, keep, scheduler, workers)


Tables = dict[str, Files]


@_with_options(
    before="table",
    options={
        str(kind): Annotated[
            list[str] | None, Option(metavar="PATH", help=f"Attach files as `{kind}`; repeatable.")
        ]
        for kind, schema in SCHEMAS.items()
        if schema.columns
    },
)
def table_options(
    table: Annotated[
        list[str] | None, Option(metavar="NAME=PATH", help="Attach any table as NAME; repeatable.")
    ] = None,
    **by_kind: list[str] | None,
) -> Tables:
    tables = {kind: Files(Kind(kind), paths) for kind, paths in by_kind.items() if paths}
    for setting in table or ():
        name, _, path = setting.partition("=")
        if not name or not path:
            raise UsageError(f"--table takes NAME=PATH, not {setting!r}")
        add_table(tables, name, Files(TABLE.kind, [path]))
    return tables


_GROUP_FOR: dict[object, Command] = {
    Question: question_options,
    ReadOptions: reading_options,
    Destination: output_options,
    Limits: engine_options,
    JobOptions: job_options,
    Tables: table_options,
}


def with_groups(command: Command) -> Command:
    """Show Typer a group's options in place of each parameter whose type that group makes."""
    own = inspect.signature(command).parameters.values()
    groups = {
        p.name: group for p in own for made, group in _GROUP_FOR.items() if p.annotation == made
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def expanded(**values: Any) -> Any:
        built = {
            name: group(**{option: values.pop(option) for option in members[name]})
            for name, group in groups.items()
        }
        return command(**values, **built)

    parameters = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in own
        for member in (
            members[parameter.name].values() if parameter.name in groups else [parameter]
        )
    ]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {member.name: member.annotation for member in parameters}
    return expanded
