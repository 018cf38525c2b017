"""Let callers give a question as keywords, such as by="product" and sum="qty"."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict

from sqltopn.errors import UsageError
from sqltopn.model.formulas import is_function
from sqltopn.model.lookups import OneLookup
from sqltopn.model.options import Input
from sqltopn.model.question import Measure, Question


class Keywords(TypedDict, total=False):
    """The fields of a Question, and a short form for each measure."""

    n: int | Literal["all"]
    by: str | Sequence[str]
    measure: Measure | str | None
    of: str | None
    per: str | Sequence[str]
    where: str | Sequence[str] | None
    bottom: bool
    ties: bool
    ignore_case: bool
    share: bool
    label: str | None
    with_: str | Sequence[str]
    min_rows: int | None
    split: str | None
    against: Input | os.PathLike[str] | Sequence[Input | os.PathLike[str]]
    movers: bool
    round: int | None
    last: str | None
    groups: int | None
    lookup: OneLookup | Sequence[OneLookup]
    # sum="qty" is short for measure="sum", of="qty".
    sum: str | None
    avg: str | None
    min: str | None
    max: str | None
    distinct: str | None
    median: str | None


def with_keywords(question: Question, keywords: Keywords) -> Question:
    """Return the question with the keywords in place of its own fields."""
    known = Keywords.__annotations__
    if unknown := [name for name in keywords if name not in known]:
        raise TypeError(
            f"unexpected keyword {unknown[0]!r}; a question has {', '.join(known)}. "
            "Options for reading go in reading=ReadOptions(...)."
        )
    fields: dict[str, Any] = dict(keywords)
    measured = {m: column for m in Measure if (column := fields.pop(m, None)) is not None}
    given = [*measured, "measure"] if "measure" in fields or "of" in fields else [*measured]
    if len(given) > 1:
        raise UsageError(
            f"give only one of {given[0]}= and {given[1]}= to rank by. "
            "Give the other as with_='sum(COL)' or the like."
        )
    for measure, column in measured.items():
        fields |= {"measure": measure, "of": column}
    # A formula names its own columns, so it does not inherit the question's `of`.
    if "measure" in fields and not is_function(fields["measure"] or ""):
        fields.setdefault("of", None)
    return replace(question, **fields)
