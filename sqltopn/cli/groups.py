"""Declare the options that several commands share. Each group builds one value of its options."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sqltopn.cli.command import group, with_groups, with_options
from sqltopn.cli.question import question_options  # Importing it registers its group.
from sqltopn.errors import UsageError, without_credentials
from sqltopn.model.options import Files, JobOptions, ReadOptions, add_table
from sqltopn.model.schema import SCHEMAS, TABLE, Kind
from sqltopn.output.destination import Destination
from sqltopn.output.writers import WRITERS, choose_format
from sqltopn.runtime.engine import Limits

__all__ = ["question_options", "with_groups"]

# The options of a question that a job does not take.
ONLY_FOR_TOP = "last", "against", "movers"
# Only the reading options that were given, by their fields in ReadOptions.
GivenReading = dict[str, Any]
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


def files_of(arguments: list[str], reading: ReadOptions, is_piped: bool = False) -> Files:
    """Split the arguments [KIND] PATH... If input `is_piped`, no path means standard input."""
    kind, paths = TABLE.kind, arguments
    if arguments and arguments[0] in list(Kind):
        kind, paths = Kind(arguments[0]), arguments[1:]
        if not paths and os.path.lexists(kind) and not SCHEMAS[kind].is_plain_text:
            raise UsageError(
                f"{kind} is a kind, and needs a PATH after it. For a path, write ./{kind}"
            )
    if not paths and not is_piped:
        raise UsageError("give a PATH to read")
    return Files(kind, paths or ["-"], reading)


def named_table(files: Files) -> tuple[str, Files]:
    """Take the NAME= off the first path, and return the table's name with its files.

    Without one, the table is called after its kind, or else after its sheet, file or folder.
    """
    from sqltopn.stores.picks import split_pick  # Most commands load the stores later.

    first, *others = map(str, files.paths)
    name, _, path = first.partition("=")
    if name and path and "/" not in name and not os.path.exists(first):
        return name, files._replace(paths=[path, *others])
    if SCHEMAS[files.kind].columns:
        return str(files.kind), files
    whole, pick = split_pick(without_credentials(first))
    parts = Path(pick if pick and pick[0].isalpha() else whole).parts
    stems = ("_".join(re.findall(r"\w+", part.partition(".")[0])) for part in reversed(parts))
    return next(filter(None, stems), "input"), files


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
def given_reading_options(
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
        int | None,
        Option(metavar="N", help="Skip this many lines at the top of each file."),
    ] = None,
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="The files' encoding if it is not utf-8, such as gbk."),
    ] = None,
    quotes: Annotated[
        bool | None,
        Option("--quotes/--no-quotes", help="Whether quotes enclose fields.", show_default=False),
    ] = None,
    escape: Annotated[
        str | None, Option(metavar="C", help="A backslash, if that is what stands before a quote.")
    ] = None,
    pad_rows: Annotated[
        bool | None, Option("--pad-rows", help="Let rows with too few fields end in empty cells.")
    ] = None,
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
    ngram: Annotated[int | None, Option(metavar="N", help="Count runs of N words.")] = None,
    stop_words: Annotated[
        list[str] | None,
        Option(
            metavar="FILE|LANGUAGE",
            help="Leave out the words of this file, or of a language such as en; repeatable.",
        ),
    ] = None,
    keep_case: Annotated[
        bool | None, Option("--keep-case", help="Count The and the as two words.")
    ] = None,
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
        bool | None,
        Option("--keep-totals", help="Count rows that are labelled as totals like any other."),
    ] = None,
    skip_bad: Annotated[
        bool | None,
        Option("--skip-bad", help="Leave out bad rows, and treat bad values as missing."),
    ] = None,
    rejects: Annotated[
        Path | None, Option(metavar="FILE", help="The same, and list them in this file.")
    ] = None,
) -> GivenReading:
    """Collect the options that were given. Each parameter is named after a field of ReadOptions."""
    given = {name: value for name, value in locals().items() if value is not None}
    named = [setting.rpartition("=") for setting in types or ()]
    if unnamed := next((kind for column, _, kind in named if not column), None):
        raise UsageError(f"--type takes COL=text, COL=number or COL=date, not {unnamed!r}")
    return given | {"types": {column: kind for column, _, kind in named}}


@group("")
@with_groups
def reading_options(given: GivenReading) -> ReadOptions:
    return ReadOptions(**given)


@group("Arguments")
@with_groups
def input_options(
    inputs: Annotated[
        list[str] | None,
        Argument(
            metavar="[KIND] PATH...",
            help="Files, folders, globs, or - for standard input, which a pipe implies. "
            f"KIND is one of {', '.join(Kind)}, and {TABLE.kind} if it is left out.",
        ),
    ] = None,
    *,
    reading: ReadOptions,
) -> Files:
    # A terminal is such a device. So is /dev/null, which a script whose paths are unset may have.
    return files_of(inputs or [], reading, is_piped=not Path("/dev/stdin").is_char_device())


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
        list[str] | None,
        Option(
            metavar="[NAME=]PATH",
            help="Attach any table, by default under its file's name; repeatable.",
        ),
    ] = None,
    **by_kind: list[str] | None,
) -> Tables:
    """Collect the files of --table and of each kind's own option, by the table's name."""
    tables = {kind: Files(Kind(kind), paths) for kind, paths in by_kind.items() if paths}
    add_tables(tables, table or [])
    return tables


def add_tables(tables: Tables, arguments: list[str]) -> None:
    """Add a table for each argument [NAME=]PATH, or add its files to the table of that name."""
    for argument in arguments:
        add_table(tables, *named_table(Files(TABLE.kind, [argument])))
