"""Where values repeat, group the rows by their cells as written, and read each group just once.

A term is a key, the filter or a measure. A late one is worked out for each group, and an early one
for each row: it then tells groups apart or, if it is a measure, is summed up in them.
"""

from collections.abc import Collection
from dataclasses import replace

from sqltopn.input.scans.grouping import WEIGHT, Grouping
from sqltopn.ranking.plan import FILTER, Plan, own_name


def grouped(plan: Plan, late: Collection[str]) -> tuple[Grouping, Plan]:
    """How the reader is to group the rows, and the plan for those groups."""
    early: dict[str, str] = {}

    def carried(name: str, sql: str) -> str:
        """SQL for the term once the rows are grouped."""
        if name in late or name not in plan.reads:
            return sql
        early[own_name(f"early {name}")] = sql
        return own_name(f"early {name}")

    keys = [carried(name, sql) for name, sql in zip(plan.keys, plan.key_texts, strict=True)]
    condition, values = carried(FILTER, plan.condition), []
    for value in plan.values:
        if value.aggregate.of_text or value.name in late or not value.sql:
            values.append(value._replace(sql=carried(value.name, value.sql)))
            continue
        states = {own_name(f"early {name}"): (name, sql) for name, sql in value.of_rows().items()}
        early |= {alias: sql for alias, (_, sql) in states.items()}
        values.append(value._replace(partial={name: alias for alias, (name, _) in states.items()}))
    early_terms = [name for name in plan.reads if name not in late]
    in_rows = plan.fields_of(early_terms)
    # A row's split and its side of --against belong to no term, and are the same for a whole file.
    others = {name: f for name, f in plan.fields.items() if name not in plan.fields_of(plan.reads)}
    grouping = Grouping(in_rows, early, plan.fields_of(late) | others)
    return grouping, replace(
        plan, key_texts=keys, values=values, condition=condition, weight=WEIGHT
    )
