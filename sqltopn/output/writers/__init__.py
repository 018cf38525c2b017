"""The output formats."""

from dataclasses import replace
from pathlib import Path

from sqltopn.errors import UsageError
from sqltopn.model.options import refuse_url
from sqltopn.model.results import Ranking, Rows
from sqltopn.output.destination import Destination, Sink
from sqltopn.output.documents import AnyResult
from sqltopn.output.writers.base import Writer
from sqltopn.output.writers.json import JsonLinesWriter, JsonWriter
from sqltopn.output.writers.lines import CsvWriter, HadoopWriter, TsvWriter
from sqltopn.output.writers.parquet import ParquetWriter
from sqltopn.output.writers.people import (
    HtmlWriter,
    MarkdownWriter,
    PictureWriter,
    TableWriter,
    XlsxWriter,
)
from sqltopn.runtime.engine import Engine

WRITERS: dict[str, Writer] = {
    writer.name: writer
    for writer in (
        TableWriter(),
        CsvWriter(),
        TsvWriter(),
        JsonWriter(),
        JsonLinesWriter(),
        MarkdownWriter(),
        HtmlWriter(),
        HadoopWriter(),
        ParquetWriter(),
        XlsxWriter(),
        PictureWriter("svg"),
        PictureWriter("png"),
        PictureWriter("pdf"),
    )
}
BY_SUFFIX = {suffix: writer for writer in WRITERS.values() for suffix in writer.suffixes}


def choose_format(name: str | None, path: Path | None) -> str:
    """The one asked for, or else the one that the path's suffix names."""
    refuse_url(path)
    if name is not None and name not in WRITERS:
        raise UsageError(f"--format takes {', '.join(WRITERS)}, but not {name!r}")
    by_suffix = BY_SUFFIX.get(path.suffix.lower()) if path else WRITERS[TableWriter.name]
    writer = WRITERS[name] if name else by_suffix
    if writer is None:
        raise UsageError(f"{path}: end the name in {', '.join(BY_SUFFIX)}, or give --format")
    if by_suffix and by_suffix.needs_file and writer is not by_suffix:
        raise UsageError(f"{path} is named as {by_suffix.name}, but the format is {writer.name}")
    if writer.needs_file and not path:
        raise UsageError(f"{writer.name} needs a file: -o NAME{writer.suffixes[0]}")
    return writer.name


def send(engine: Engine, result: AnyResult, to: Destination) -> list[str]:
    """Write the result, and return what the user should be told about that."""
    writer, sink = WRITERS[to.format], Sink(engine, to)
    engine.begin("Writing")
    if isinstance(result, Rows | Ranking) and to.row_limit is not None and not to.path:
        result = replace(result, relation=result.relation.first(to.row_limit))
    writer.write(result, sink)
    is_printed_for_people = writer.for_people and not to.path  # Then warnings are its heading.
    if isinstance(result, Ranking) and not is_printed_for_people:
        sink.notices.extend(result.warnings)
    return sink.notices
