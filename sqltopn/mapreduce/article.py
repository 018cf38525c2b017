"""The two original Hadoop jobs, faults included. They read raw lines, by their own rules."""

import io
import time
from dataclasses import replace
from typing import NamedTuple

from sqltopn.errors import InputError
from sqltopn.mapreduce.parcels import Parcel, pack, receive, unpack
from sqltopn.mapreduce.runner import Runner
from sqltopn.mapreduce.splits import split_dataset
from sqltopn.mapreduce.stages import Reduced
from sqltopn.model.jobs import Counters, JobResult
from sqltopn.model.options import JobOptions, Kind, ReadOptions, Strategy
from sqltopn.model.question import Measure, Question
from sqltopn.model.results import Account, plural
from sqltopn.ranking.query import Query
from sqltopn.ranking.top import Summary, rank_leaders
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import chain, file_pattern, literal, render
from sqltopn.tables.dataset import Dataset, Source
from sqltopn.tables.files import CHUNK
from sqltopn.tables.layout import Layout
from sqltopn.tables.names import KEY, loose
from sqltopn.tables.pieces import Piece, count_lines, opened
from sqltopn.tables.records import Dialect
from sqltopn.tables.table import Table

_RAW_LINES = Layout(("line",), Dialect("\x1f", quoted=False))


class MapCounts(NamedTuple):
    lines: int
    records: int
    combined: int


def article_obstacle(source: Source, question: Question) -> str | None:
    """Why the original jobs cannot answer this, if they cannot."""
    kind = source.kind
    if kind is Kind.TABLE:
        return "the original jobs read only orders and words"
    own = {Kind.ORDERS: (Measure.COUNT, None), Kind.WORDS: (Measure.SUM, "count")}[kind]
    rest = replace(question, by=(), measure=None, of=None, label=None)
    if (
        rest != Question(n=question.n)
        or list(map(loose, question.by)) not in ([], [KEY[kind]])
        or (question.measure, question.of) not in ((None, None), own)
    ):
        return "the original jobs answer only the default question, with -n"
    if any(file.parquet for file in source.files):
        return "the original jobs read only text"
    if replace(source.options, skip_bad=False, rejects=None) != ReadOptions():
        return "the original jobs have no options for reading"
    return None


def article(
    engine: Engine, runner: Runner, source: Source, n: int, options: JobOptions
) -> JobResult:
    started, kind = time.perf_counter(), source.kind
    pieces = tuple(Piece(file, _RAW_LINES, file.path, 0) for file in source.files)
    dataset = Dataset(Kind.TABLE, ReadOptions(), pieces, _RAW_LINES.columns)
    mapper = map_orders if kind is Kind.ORDERS else map_words
    mapped = [
        runner.submit(mapper, s, n) for s in split_dataset(engine, dataset, options.split_size)
    ]
    counts: list[MapCounts] = runner.gather("Mapping splits", [runner.part(m, 0) for m in mapped])
    parcels = [runner.part(handle, 1) for handle in mapped]
    ((reduced, sent),) = runner.gather(
        "Reducing", [runner.submit(reduce_article, kind, parcels, n)]
    )
    dataset.check_unchanged()

    lines, records, combined = map(sum, zip(*counts, strict=True))
    printed = engine.store("leaders", f"FROM {unpack(engine, [reduced.leaders])}")
    query = Query(Question(n, (KEY[kind],), Measure.COUNT, label="count"))
    summary = Summary(lines, records, None)
    ranking = rank_leaders(engine, replace(dataset, kind=kind), query, summary, Account())
    traffic = reduced.received
    counters = Counters(
        len(counts), 1, lines, records, combined, traffic.records, traffic.bytes, printed
    )
    skipped = f"the job skipped {plural(lines - records, 'line')} for the number of fields"
    notes = (skipped,) if lines > records else ()
    return JobResult(
        Strategy.ARTICLE, ranking, counters, time.perf_counter() - started, notes, sent=sent
    )


def _store_mapped(engine: Engine, split: Dataset, separator: str, mapper: str) -> Piece:
    """Run the mapper's SQL over the split's lines, into the table `mapped`."""
    table = Table(engine, split)
    table.survey()
    (piece,) = table.pieces
    marked = engine.new_path()
    with (
        opened([piece]) as (path,),
        open(path, "rb") as stream,
        marked.open("w", encoding="utf-8", newline="") as target,
    ):
        # Hadoop drops a BOM only at a file's start, and ends lines at LF, CRLF or CR.
        source = io.TextIOWrapper(stream, "utf-8" if piece.start else "utf-8-sig")
        while text := source.read(CHUNK) + source.readline():
            engine.check()
            target.write(">" + text.removesuffix("\n").replace("\n", "\n>") + "\n")
    lines = render(
        "mapreduce/article_lines",
        path=literal(file_pattern(str(marked))),
        separator=literal(separator),
    )
    engine.store("mapped", chain(lines=lines, mapped=render(mapper)))
    split.check_unchanged()
    return piece


def map_orders(engine: Engine, split: Dataset, n: int) -> tuple[MapCounts, Parcel]:
    _store_mapped(engine, split, ",", "mapreduce/article_orders_map")
    lines, records = engine.row(
        "SELECT sum(value), sum(value) FILTER (key_1 IS NOT NULL) FROM mapped"
    )
    combined = engine.store("combined", render("mapreduce/article_orders_combine", n=n))
    return MapCounts(lines or 0, records or 0, combined), pack(engine, "FROM combined")


def map_words(engine: Engine, split: Dataset, _: int) -> tuple[MapCounts, Parcel]:
    piece = _store_mapped(engine, split, "\t", "mapreduce/article_words_map")
    records = "FROM mapped WHERE key_1 IS NOT NULL"
    for line, count in engine.rows(
        f"SELECT line, count {records} AND value IS NULL ORDER BY line LIMIT 1"
    ):
        raise InputError(
            f"{piece.file.name}:{count_lines(piece.part(0, piece.start)) + line}: the original job "
            f"fails here, since {count[:60]!r} is not a 32-bit integer"
        )
    counts = MapCounts(*engine.row("SELECT count(*), count(key_1), 0 FROM mapped"))
    return counts, pack(engine, f"SELECT key_1, value {records}")


def reduce_article(
    engine: Engine, kind: Kind, parcels: list[Parcel], n: int
) -> tuple[Reduced, dict[str, list[int]]]:
    received, traffic = receive(engine, parcels)
    leaders = pack(engine, render(f"mapreduce/article_{kind}_reduce", parcels=received, n=n))
    sent = f"SELECT trim(key_1), list(value) FROM {received} GROUP BY ALL"
    return Reduced(leaders, traffic), dict(engine.rows(sent)) if kind is Kind.ORDERS else {}
