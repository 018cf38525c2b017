"""The original jobs' mappers and reducers."""

import io

from sqltopn.errors import InputError
from sqltopn.formats.base import Table
from sqltopn.formats.delimited.layout import Layout
from sqltopn.formats.delimited.part import Delimited
from sqltopn.formats.delimited.records import Dialect
from sqltopn.formats.delimited.repairing.survey import survey
from sqltopn.formats.span import ByteSpan
from sqltopn.formats.text_file import TextFile
from sqltopn.mapreduce.stages import Mapped, Outcome, SplitReport, receive
from sqltopn.model.account import Account
from sqltopn.model.results import Coverage
from sqltopn.model.schema import Kind
from sqltopn.ranking.plan import Plan
from sqltopn.reader.cutting import fetch
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.partitions import pack
from sqltopn.runtime.pipes import piped
from sqltopn.runtime.sql import file_list, literal, render
from sqltopn.stores.base import CHUNK, File, check_unchanged
from sqltopn.stores.disk import private_copy


def raw_lines(file: File) -> Delimited:
    """Describe the file as plain lines, with no header and no quoting, as Hadoop reads it."""
    layout = Layout(1, Dialect("\n", quoted=False))
    return Delimited.of_text(TextFile.of(file), Table("raw lines", (), ()), 0, layout=layout)


def _map(engine: Engine, split: Delimited, separator: str, mapper: str) -> tuple[Stored, ByteSpan]:
    """Run the query `mapper` on the split's lines. Return its rows, and the bytes that it read."""
    check_unchanged([split.file])
    fetch(engine, [split])
    span = split.span
    if split.is_packed:
        copy = split.text.unpacked(engine)
        span = ByteSpan.of(copy)
    survey(engine, span, split.layout)
    with piped(span.chunks()) as path, open(path, "rb") as stream:
        # Hadoop drops a BOM only at a file's start, and ends lines at LF, CRLF or CR.
        text = io.TextIOWrapper(stream, "utf-8" if span.start else "utf-8-sig")
        blocks = iter(lambda: text.read(CHUNK) + text.readline(), "")
        # DuckDB would skip a blank line, so each line gets a mark, which the query takes off.
        marked = (">" + block.removesuffix("\n").replace("\n", "\n>") + "\n" for block in blocks)
        copy = private_copy(engine, split.file.name, map(str.encode, marked))
    lines = render("article/lines", paths=file_list([copy.address]), separator=literal(separator))
    return engine.store(render(mapper, lines=lines)), span


def map_orders(engine: Engine, split: Delimited, n: int) -> Mapped:
    """Count a split's products, and keep one product for each of its `n` largest counts."""
    mapped, _ = _map(engine, split, ",", "article/orders_map")
    lines, records = engine.row(
        f"SELECT sum(value), sum(value) FILTER (key_1 IS NOT NULL) FROM {mapped}"
    )
    combined = engine.store(render("article/orders_combine", mapped=mapped, n=n))
    report = _report(lines or 0, records or 0, combined.count)
    return Mapped(report, pack(engine, f"FROM {combined}"))


def map_words(engine: Engine, split: Delimited, _: int) -> Mapped:
    """Send each word of a split with its count. A count that Java cannot read fails the job."""
    mapped, span = _map(engine, split, "\t", "article/words_map")
    records = f"FROM {mapped} WHERE key_1 IS NOT NULL"
    first_failure = f"SELECT line, count {records} AND value IS NULL ORDER BY line LIMIT 1"
    for line, count in engine.rows(first_failure):
        raise InputError(
            f"{split.file.name}:{span.line_at(span.start) + line - 1}: the original job fails "
            f"here, since {count[:60]!r} is not a 32-bit integer"
        )
    report = _report(*engine.row(f"SELECT count(*), count(key_1), 0 FROM {mapped}"))
    return Mapped(report, pack(engine, f"SELECT key_1, value {records}"))


def _report(lines: int, records: int, combined: int) -> SplitReport:
    """Report the lines that a mapper read, those that it could split, and its combiner's output."""
    return SplitReport(Coverage(lines, records, None, records), combined, Account())


def reduce_article(engine: Engine, plan: Plan, kind: Kind, mapped: list[Mapped]) -> Outcome:
    """Reduce as the original job does. For orders, also list each product's partial counts."""
    received, traffic = receive(engine, [split.partials for split in mapped])
    leaders = render(f"article/{kind}_reduce", partitions=received, n=plan.question.limit)
    counts = f"SELECT trim(key_1), list(value) FROM {received} GROUP BY ALL"
    sent: dict[str, list[int]] = dict(engine.rows(counts)) if kind is Kind.ORDERS else {}
    return Outcome([pack(engine, leaders)], traffic, sent=sent)
