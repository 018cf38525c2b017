"""The exact ranking."""

from typing import NamedTuple

from sqltopn.input.dataset import Dataset, Source, open_dataset
from sqltopn.input.reader import Reader, Reading
from sqltopn.input.scan import Scan
from sqltopn.input.standalone import standalone_rows
from sqltopn.model.account import Account
from sqltopn.model.question import Question
from sqltopn.model.results import Coverage, Ranking
from sqltopn.ranking import pruning
from sqltopn.ranking.bind import Request, resolve
from sqltopn.ranking.plan import Plan, own_name
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.relation import Relation
from sqltopn.runtime.sql import chain, render


class Leaders(NamedTuple):
    """The keys that can be in the answer, and what all keys add up to."""

    plan: Plan
    keys: Stored
    whole: Coverage


def top(engine: Engine, source: Source, question: Question) -> Ranking:
    dataset = open_dataset(engine, source)
    reading = find_leaders(engine, dataset, resolve(engine, dataset, question))
    return rank(engine, source, reading.outcome, reading.account)


def find_leaders(engine: Engine, dataset: Dataset, request: Request) -> Reading[Leaders]:
    return Reader(engine, dataset).run(
        request.likely_fields, lambda scan: _leaders(scan, request.plan(engine, scan.dataset))
    )


def _leaders(scan: Scan, plan: Plan) -> Leaders:
    engine = scan.engine
    engine.begin("Ranking")
    outlook = pruning.look_ahead(scan, plan)
    buckets = pruning.proven_buckets(scan, plan, outlook)
    partials = buckets or store_partials(scan, plan, outlook.few_keys)
    whole = Coverage(*engine.row(plan.summary(partials.name)))
    keys = engine.store(
        plan.leaders_of(f"(FROM {buckets} WHERE hot)" if buckets else partials.name)
    )
    engine.drop(partials)
    return Leaders(plan, keys, whole)


def store_partials(scan: Scan, plan: Plan, few_keys: bool) -> Stored:
    """A partial result for every key."""
    if not few_keys:
        with scan.rows(plan.fields) as rows:
            steps = {"records": plan.records("input"), "partials": plan.combine("records")}
            return scan.engine.store(chain(input=rows, **steps))

    def combine(rows: str) -> str:
        records = plan.records("input", as_written=True)
        return chain(input=rows, records=records, groups=plan.combine("records", as_written=True))

    with scan.groups(plan.fields, list(map(own_name, plan.groups)), combine) as spellings:
        return scan.engine.store(plan.merge(f"(\n{spellings}\n)", as_written=True))


def rank(engine: Engine, source: Source, leaders: Leaders, account: Account) -> Ranking:
    plan, whole = leaders.plan, leaders.whole
    account.require_rows(whole.rows)
    placed = engine.store(plan.placed(leaders.keys.name))
    coverage = render(
        "rank/coverage",
        placed=placed,
        shown=plan.shown,
        total=plan.total(plan.shown),
        n=plan.question.n,
    )
    rows_shown, shown, cut_ties = engine.row(coverage)
    return Ranking(
        source.schema,
        plan.question,
        Relation(engine, plan.result(placed.name, f"CAST('{whole.total or 0}' AS DOUBLE)")),
        len(source.files),
        whole,
        Coverage(rows_shown, rows_shown, shown),
        cut_ties,
        account,
        is_rounded=plan.aggregate.is_rounded,
    )


def top_sql(engine: Engine, source: Source, question: Question) -> str:
    """The ranking as one statement for plain DuckDB. It depends on the files' layouts and types."""
    dataset = open_dataset(engine, source)
    request = resolve(engine, dataset, question)
    reader = Reader(engine, dataset, spread=False)
    view = reader.view(
        request.likely_fields, lambda typed: request.plan(engine, typed).fields
    ).outcome
    plan = request.plan(engine, view.dataset)
    return chain(
        input=standalone_rows(view, plan.fields),
        records=plan.records("input"),
        partials=plan.combine("records"),
        totals=plan.totals("partials"),
        leaders=plan.leaders("totals"),
        placed=plan.placed("leaders"),
        result=plan.result("placed", "(SELECT sum(value) FROM totals)") + ";",
    )
