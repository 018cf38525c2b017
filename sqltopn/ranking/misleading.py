"""Stop a ranking whose rows show that it would not mean what its asker thinks.

What the question alone shows is refused before any scan, in request.py and the planner.
"""

from dataclasses import replace
from itertools import pairwise

from sqltopn.errors import InputError, UsageError, shell_word
from sqltopn.lookups.dataset import JoinedDataset
from sqltopn.lookups.files import lookups_in
from sqltopn.lookups.reading import JoinedReader
from sqltopn.model.account import Account
from sqltopn.model.results import Coverage
from sqltopn.ranking.items import ListItems
from sqltopn.ranking.plan import Plan
from sqltopn.reader.scan import Scan
from sqltopn.reader.sources import Source
from sqltopn.runtime.engine import Engine, Stored
from sqltopn.runtime.sql import identifier, render
from sqltopn.values import amounts
from sqltopn.values.base import MISSING
from sqltopn.values.fields import Field, Form
from sqltopn.values.stored import Category, in_one_spelling
from sqltopn.values.text import quoted_pattern


def require_shared_periods(engine: Engine, plan: Plan, partials: Stored) -> None:
    """Stop if a key is a period, and earlier files have only other ones."""
    for key, term in plan.period_keys.items():
        is_shared, first, last, first_earlier, last_earlier = engine.row(
            render("rank/shared_periods", partials=partials, key=key, kept=plan.kept)
        )
        if first and first_earlier and not is_shared:
            by_number = shell_word(f"{term.period}({term.as_sql})")
            raise UsageError(
                f"--against: the two sides share no {term.period}, so every key would be new. "
                f"These files have {first} to {last}, and the earlier ones {first_earlier} to "
                f"{last_earlier}.\n"
                f"To match each {term.period} by its number, write {term.option} {by_number}. "
                "For the one before, rank all the files together with --against previous."
            )


def require_matches(source: Source, account: Account, rows: int) -> None:
    """Stop if a lookup matches none of the rows, since its key must then be the wrong one."""
    for lookup in lookups_in(source):
        lacked = [some for some in account.unmatched if some.name == lookup.name]
        if rows and sum(some.rows for some in lacked) == rows:
            ours, example = lacked[0].column, max(key for some in lacked for key in some.keys)
            raise InputError(
                f"{lookup.title}: its {lookup.on[1] if lookup.on else ours} matches no row's "
                f"{ours}, such as {example[:60] or 'a missing one'}.\n"
                "Name the key on both sides, as in --lookup 'PATH on COL=THEIRS'; "
                "`sqltopn look` shows what the columns hold."
            )


def require_field_of_items(plan: Plan, whole: Coverage) -> None:
    """Stop if a key such as makers.name is in no item of any row, since it must be misspelled."""
    field = plan.items.field if isinstance(plan.items, ListItems) else ""
    if field and 0 < whole.rows == whole.matched and not whole.records:
        raise UsageError(f"{field}: no item of the lists has that field; its case matters")


def refuse_varying_numbers(engine: Engine, plan: Plan, placed: Stored) -> None:
    """Refuse the commonest of a key's different numbers, which would be taken for their total."""
    for call in (call for call in plan.values if call.may_be_number):
        term, number = call.may_be_number, f"(?:{amounts.unsigned('.')}|{amounts.unsigned(',')})"
        varying = render(
            "rank/varying_number",
            placed=placed,
            keys=plan.key_list,
            cells=call.own("value"),
            shown=plan.shown,
            number=quoted_pattern(f"{amounts.amount(number)}|{amounts.percentage(number)}"),
            missing=quoted_pattern(MISSING),
            in_one_spelling=in_one_spelling("cell", Category.NUMBER),
        )
        for key in engine.rows(varying):
            name = " / ".join(cell or "a missing key" for cell in key)[:100]
            as_text = f"{term}::text" if term.isidentifier() else f"({term})::text"
            raise UsageError(
                f"--with {term} is a number, and {name} has several. Say which to show.\n"
                f"Write --with {shell_word(f'sum({term})')}, or likewise avg, min or max; "
                f"for the commonest, --with {shell_word(as_text)}."
            )


def require_one_year(engine: Engine, dataset: JoinedDataset, column: str) -> None:
    """Stop if dates without a year, as syslog writes them, may run across New Year.

    They are taken to be of one year if their longest gap, in months, is the one over New Year. To
    find that out takes a scan of its own.
    """
    fields = {"moment": Field(column, Form.CLOCK)}

    def find_months(scan: Scan) -> list[int]:
        with scan.rows(fields) as rows:
            months = engine.rows(f"SELECT DISTINCT month(moment) FROM ({rows})")
            return sorted(month for (month,) in months if month)

    reader = JoinedReader(engine, replace(dataset, options=dataset.options.without_rejects))
    months = reader.run(fields.values(), find_months).outcome
    if any(later - earlier >= months[0] + 12 - months[-1] for earlier, later in pairwise(months)):
        name = identifier(column)
        in_order = shell_word(f"({name} - to_years((month({name}) >= 7)::int))")
        raise InputError(
            f"{column} has no year, and its dates may run across New Year, so their order is "
            f"unknown.\nIf they start in July (7) or later, use {in_order} in its place; "
            "for another first month, change the 7."
        )
