"""Say why DuckDB refused a user's expression, and name the way out."""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress

from sqltopn.errors import UsageError
from sqltopn.model import formulas
from sqltopn.ranking import expressions
from sqltopn.ranking.terms import Term
from sqltopn.reader.dataset import Dataset
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.sql import identifier


def refusal(
    term: Term, error: duckdb.Error, dataset: Dataset, types: Mapping[str, str]
) -> Exception:
    cause, columns = (
        str(error).splitlines()[0].partition("Error: ")[2],
        list(dataset.columns),
    )
    if "extension" in cause:
        return error
    if re.search("aggregate|UNNEST", cause) or formulas.has_call(term.text):
        return _aggregate_in_a_row(term.option, term.text)
    if unknown := re.search(r'[Cc]olumn "?(.+?)"? (was )?not found', cause):
        nearest = dataset.nearest(unknown[1])
        hint = expressions.quoting_hint(term.text, columns)
        if nearest and "double quotes:" not in hint:
            hint = f"\nDid you mean {nearest if nearest.isidentifier() else identifier(nearest)}?"
        known = f"the columns are {', '.join(columns)[:1000]}"
        return UsageError(f"{term.option}: no column is called {unknown[1]}; {known}{hint}")
    known = ", ".join(f"{name} is {kind}" for name, kind in types.items())
    hint = f"\nHere {known}. --type COL=number, COL=date or COL=text changes a column's type."
    return UsageError(f"{term.option}: {cause}{hint if types else ''}")


def _aggregate_in_a_row(option: str, text: str) -> UsageError:
    if option in ("--measure", "--with"):
        return UsageError(f"{option}: {text} cannot be measured here.\n{formulas.GRAMMAR}")
    hint = "See --measure, --with and --min-rows for totals, and --split for lists."
    if formulas.is_function(option.removeprefix("--")):
        with suppress(UsageError):
            formulas.parse(option, text)
            hint = f"To rank by that, write --measure {shlex.quote(text)}."
    return UsageError(
        f"{option} looks at one row at a time, so it takes no aggregate or UNNEST.\n{hint}"
    )
