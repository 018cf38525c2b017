"""As in Solr's facets: each split's top keys, and then the true totals of all those keys."""

from sqltopn.mapreduce import fetching, stages
from sqltopn.mapreduce.job import Job, Outcome
from sqltopn.mapreduce.method import Method, held_back, unless_bounded
from sqltopn.mapreduce.traffic import receive
from sqltopn.ranking.plan import Plan
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.partitions import Partition


def refine(job: Job) -> Outcome:
    offers = [job.runner.submit(stages.top_of, job.plan, m, job.keep) for m in job.mapped]
    candidates = job.runner.submit(all_offered, job.plan, offers)
    leaders, traffic = fetching.fetch_totals(job, candidates, offers)
    return Outcome([leaders], traffic, rounds=2)


def all_offered(engine: Engine, plan: Plan, offers: list[Partition]) -> fetching.Candidates:
    offered, traffic = receive(engine, offers)
    seen = fetching.reported(plan, offered)
    return fetching.candidates_of(engine, plan, seen, len(offers), traffic)


REFINE = Method(
    "its own top {keep:,}, then its subtotals for the keys that others sent",
    refine,
    obstacle=unless_bounded,
    by_default=False,
    weakness="its values are right, but it misses a key that no split has in its top {keep:,}",
    explain=lambda doubt: held_back(doubt.standing),
    budgets=lambda _, standings: [standings.keep_to_be_sent],
)
