"""Say why DuckDB could not bind a user's expression, in the user's own terms."""

import re
from collections.abc import Mapping
from contextlib import suppress

from sqltopn.errors import UsageError, shell_word
from sqltopn.model import formulas
from sqltopn.ranking.expressions import quoting_hint
from sqltopn.ranking.terms import Term
from sqltopn.reader.dataset import Dataset
from sqltopn.runtime.database import duckdb


def refusal(
    term: Term, error: duckdb.Error, dataset: Dataset, types: Mapping[str, str]
) -> Exception:
    """Say why DuckDB refused the expression, and name the way out."""
    cause = str(error).splitlines()[0].partition("Error: ")[2]
    if "extension" in cause:
        return error
    if re.search("aggregate|UNNEST", cause) or formulas.has_call(term.text):
        return _aggregate_in_a_row(term.option, term.text)
    if unknown := re.search(r'[Cc]olumn "?(.+?)"? (was )?not found', cause):
        hint = "" if dataset.nearest(unknown[1]) else quoting_hint(term.text)
        return UsageError(f"{term.option}: {dataset.unknown_column(unknown[1])}{hint}")
    known = ", ".join(f"{name} is {kind}" for name, kind in types.items())
    hint = f"\nHere {known}. --type COL=number, COL=date or COL=text changes a column's type."
    return UsageError(f"{term.option}: {cause}{hint if types else ''}")


def _aggregate_in_a_row(option: str, text: str) -> UsageError:
    """Return the error for an aggregate in an expression that sees only one row."""
    if option in ("--measure", "--with"):
        return UsageError(f"{option}: {text} cannot be measured here.\n{formulas.GRAMMAR}")
    hint = "See --measure, --with and --min-rows for totals, and --split for lists."
    if formulas.is_function(option.removeprefix("--")):
        with suppress(UsageError):
            formulas.parse(option, text)
            hint = f"To rank by that, write --measure {shell_word(text)}."
    return UsageError(
        f"{option} looks at one row at a time, so it takes no aggregate or UNNEST.\n{hint}"
    )
