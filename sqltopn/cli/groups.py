"""Declare the options that several commands share. Each group builds one value of its options."""

import os
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sqltopn.cli.command import group, with_groups, with_options
from sqltopn.cli.question import question_options  # Importing it registers its group.
from sqltopn.errors import UsageError
from sqltopn.model.options import Files, JobOptions, ReadOptions, add_table
from sqltopn.model.schema import SCHEMAS, TABLE, Kind
from sqltopn.output.destination import Destination
from sqltopn.output.writers import WRITERS, choose_format
from sqltopn.runtime.engine import Limits

__all__ = ["question_options", "with_groups"]

Inputs = Annotated[
    list[str],
    Argument(
        metavar="[KIND] PATH...",
        help=f"Files, folders, globs, or - for standard input. KIND is one of {', '.join(Kind)}, "
        f"and {TABLE.kind} if it is left out.",
    ),
]
Cache = Annotated[
    str | None,
    Option(
        metavar="DIR",
        help="Keep the columns that are read in this folder, so that later questions are quicker.",
    ),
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


def files_of(arguments: list[str], reading: ReadOptions) -> Files:
    """Split the arguments [KIND] PATH... Text or lines with no path come from a pipe."""
    first, *paths = arguments
    if first not in list(Kind):
        return Files(TABLE.kind, arguments, reading)
    if not paths and SCHEMAS[Kind(first)].is_plain_text and not os.isatty(0):
        paths = ["-"]
    if not paths:
        raise UsageError(
            f"{first} is a kind, and needs a PATH after it. For a path, write ./{first}"
        )
    return Files(Kind(first), paths, reading)


def parse_size(option: str, text: str) -> int:
    """Return the bytes of a size such as 512MB, in powers of 1000, or 2GiB, in those of 1024."""
    found = re.fullmatch(r"(?i)\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", text)
    if not found or not float(found[1]):
        raise UsageError(f"{option} takes a size such as 50000, 512MB or 2GiB, not {text!r}")
    number, prefix, is_binary = found.groups()
    power = 1 + "kmgt".index(prefix.lower()) if prefix else 0
    return max(1, int(float(number) * (1024 if is_binary else 1000) ** power))


@group(
    "How to read the files",
    ngram="How to read text",
    types="How to read their values",
    keep_totals="Totals and bad rows",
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
    header_rows: Annotated[
        int | None, Option(metavar="N", help="The header has this many rows.")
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
    pad_rows: Annotated[
        bool, Option("--pad-rows", help="Let rows with too few fields end in empty cells.")
    ] = False,
    fill_down: Annotated[
        list[str] | None,
        Option(metavar="COL", help="An empty cell takes the value above it; repeatable."),
    ] = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet of each workbook to read, or all.")
    ] = None,
    pattern: Annotated[
        str | None,
        Option(metavar="REGEX", help="Read lines that match; its named groups are the columns."),
    ] = None,
    ngram: Annotated[
        int, Option(metavar="N", help="Count runs of N words.", show_default=False)
    ] = 1,
    stop_words: Annotated[
        list[str] | None,
        Option(
            metavar="FILE|LANGUAGE",
            help="Leave out the words of this file, or of a language such as en; repeatable.",
        ),
    ] = None,
    keep_case: Annotated[
        bool, Option("--keep-case", help="Count The and the as two words.")
    ] = False,
    types: Annotated[
        list[str] | None,
        Option(
            "--type",
            metavar="COL=TYPE",
            help="Read a column as text, number, date or date:FORMAT; repeatable.",
        ),
    ] = None,
    decimal: Annotated[str | None, Option(metavar="C", help="The decimal mark: . or ,")] = None,
    dates: Annotated[
        str | None, Option(metavar="ORDER", help="dmy, mdy or ymd: how to read 03/05/24.")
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
    if unnamed := next((kind for column, _, kind in named if not column), None):
        raise UsageError(f"--type takes COL=text, COL=number or COL=date, not {unnamed!r}")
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
        sheet=sheet,
        header_rows=header_rows,
        pad_rows=pad_rows,
        fill_down=fill_down or (),
        pattern=pattern,
        ngram=ngram,
        keep_case=keep_case,
        stop_words=stop_words or (),
    )


@group("Output")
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


@group("Engine")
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


@group("Job")
def job_options(
    split_size: Annotated[
        str, Option(metavar="SIZE", help="The size of an input split.")
    ] = "128MiB",
    splits: Annotated[
        int | None,
        Option(metavar="N", help="Deal the rows in turn to N splits, as shards get them."),
    ] = None,
    reducers: Annotated[
        int | None,
        Option(
            metavar="R", help="Reducers for plain and combine; one per 512 MiB of input by default."
        ),
    ] = None,
    keep: Annotated[
        int | None,
        Option(
            metavar="K",
            help="The budget of an inexact strategy: N by default, but 1.5 N + 10 for refine "
            "and 2,000 for count-min.",
        ),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at tcp://HOST:PORT.")
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Run on a local Dask cluster of N workers.")
    ] = None,
) -> JobOptions:
    size = parse_size("--split-size", split_size)
    return JobOptions(size, reducers, keep, scheduler, workers, splits)


Tables = dict[str, Files]


@group("Tables")
@with_options(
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
    """Collect the files of --table and of each kind's own option, by the table's name."""
    tables = {kind: Files(Kind(kind), paths) for kind, paths in by_kind.items() if paths}
    for setting in table or ():
        name, _, path = setting.partition("=")
        if not name or not path or "://" in name:
            raise UsageError(f"--table takes NAME=PATH, not {setting!r}")
        add_table(tables, name, Files(TABLE.kind, [path]))
    return tables
