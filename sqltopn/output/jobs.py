"""A map-reduce job's ranking, with its label, bounds and counters."""

from dataclasses import asdict, replace

from sqltopn.model.jobs import Bounds, JobResult
from sqltopn.model.results import Relation, plain_number
from sqltopn.output.destination import Destination
from sqltopn.output.formats import Format
from sqltopn.output.rankings import send_ranking
from sqltopn.output.status import status
from sqltopn.runtime.sql import identifier, unique_names


def describe_bounds(bounds: Bounds) -> str:
    if bounds.error_bound is None:
        return "with negative values there are no bounds on its error"
    if bounds.proven:
        return "its bounds prove this result exact"
    return f"a key that no split sent may have up to {plain_number(bounds.error_bound, ',')}"


def upper_bound_name(columns: list[str]) -> str:
    return unique_names([*columns, "upper_bound"])[-1]


def send_job(result: JobResult, destination: Destination, with_bounds: bool = False) -> list[str]:
    """Write the ranking, and return what the user should know about it."""
    ranking, bounds = result.ranking, result.bounds
    notices, label = list(result.notes), ""
    if not result.strategy.exact:
        detail = describe_bounds(bounds) if bounds else "it has the original Hadoop job's faults"
        notices.append(f"{result.strategy} is not exact in general; {detail}")
        label = "" if bounds and bounds.proven else f"Not exact: computed by {result.strategy}."

    if label:  # Wrong values cannot say how much of the input they cover.
        ranking = replace(ranking, total=None, rows_shown=0)
    relation = ranking.relation
    if bounds and (with_bounds or destination.format is Format.TABLE):
        columns = ranking.question.columns
        numbers = ", ".join("NULL" if n is None else f"'{plain_number(n)}'" for n in bounds.upper)
        kind = relation.types()[columns[len(ranking.question.keys) + 1]]
        upper = (
            f"SELECT CAST(unnest([{numbers}]) AS {kind}) AS {identifier(upper_bound_name(columns))}"
        )
        relation = Relation(relation.engine, f"FROM ({relation.sql}) POSITIONAL JOIN ({upper})")
    notices += send_ranking(ranking, destination, label, relation)
    if destination.format is Format.TABLE:
        counters = asdict(result.counters).items()
        lines = (f"  {name:<24}{count:>14,}" for name, count in counters)
        status.say("\n".join([f"\nCounters of {result.strategy}:", *lines]))
    return notices
