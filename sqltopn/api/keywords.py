"""Let callers give a question as keywords, such as by="product" and sum="qty"."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqltopn.errors import UsageError
from sqltopn.model.formulas import Measure, is_function
from sqltopn.model.question import Question

# The fields of a Question, and the measures: sum="qty" is short for measure="sum", of="qty".
_KEYWORDS = [*Question.__dataclass_fields__, *(name for name in Measure if name != Measure.COUNT)]


def with_keywords(question: Question, keywords: Mapping[str, Any]) -> Question:
    """Return the question with the keywords in place of its own fields."""
    if unknown := [name for name in keywords if name not in _KEYWORDS]:
        raise TypeError(
            f"unexpected keyword {unknown[0]!r}; a question has {', '.join(_KEYWORDS)}. "
            "Options for reading go in reading=ReadOptions(...)."
        )
    fields = dict(keywords)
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
