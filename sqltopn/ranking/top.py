"""The exact ranking."""

from dataclasses import dataclass

from sqltopn.model.question import Question
from sqltopn.model.results import Account, Number, Ranking, Relation
from sqltopn.ranking import pruning
from sqltopn.ranking.prepare import checked_filter, prepare
from sqltopn.ranking.query import Query
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import chain, render
from sqltopn.tables.dataset import Dataset, Source
from sqltopn.tables.table import Table


@dataclass(frozen=True)
class Summary:
    rows_read: int
    rows_matched: int
    total: Number | None


def top(engine: Engine, source: Source, question: Question) -> Ranking:
    dataset, query = prepare(engine, source, question)
    table = Table(engine, dataset, spread=True)
    summary = find_leaders(table, query)
    return rank_leaders(engine, table.dataset, query, summary, table.account())


def find_leaders(table: Table, query: Query) -> Summary:
    """Fill the temporary table `leaders` with the keys that can be in the answer."""
    engine = table.engine

    def aggregate() -> str:
        engine.begin("Ranking")
        with checked_filter(table.dataset, query):
            outlook = pruning.look_ahead(table, query)
            hot = outlook.hot
            if hot is not None and pruning.prove_leaders(table, query, hot, outlook.buckets):
                return "buckets"
            store_partials(table, query, outlook.few_keys)
            return "combined"

    filled = table.run(aggregate)
    summary = Summary(*engine.row(query.summary(filled)))
    partials = "FROM buckets WHERE hot" if filled == "buckets" else "FROM combined"
    totals = query.totals(table.dataset.types)
    engine.store("leaders", chain(partials=partials, totals=totals, leaders=query.leaders()))
    engine.rows(f"DROP TABLE {filled}")
    return summary


def store_partials(table: Table, query: Query, few_keys: bool) -> None:
    """Fill the temporary table `combined` with a partial result for every key."""
    fields = query.fields(raw=few_keys)
    with table.scan(fields) as source:
        table.engine.store("combined", chain(**query.partials(source, raw=few_keys)))
    table.check_groups("combined", fields)


def rank_leaders(
    engine: Engine, dataset: Dataset, query: Query, summary: Summary, account: Account
) -> Ranking:
    """Turn the temporary table `leaders` into the answer."""
    engine.store("placed", query.placed())
    coverage = render(
        "rank/coverage", shown=query.shown, total=query.total(query.shown), n=query.question.n
    )
    rows_shown, shown, cut_ties = engine.row(coverage)
    result = query.result(dataset.types, f"CAST('{summary.total or 0}' AS DOUBLE)")
    return Ranking(
        dataset.kind,
        query.question,
        Relation(engine, result),
        len(dataset.files),
        summary.rows_read,
        summary.rows_matched,
        rows_shown,
        summary.total,
        shown,
        cut_ties,
        account,
    )
