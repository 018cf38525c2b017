"""The top N of anything in your files. docs/python.md describes these names."""

from typing import TYPE_CHECKING, Any

from sqltopn import mapreduce  # noqa: F401 - if called, it says to call map_reduce
from sqltopn.errors import InputError, JobError, OutputError, QueryError, SqltopnError, UsageError
from sqltopn.version import __version__

if TYPE_CHECKING:
    from sqltopn.api import compare, export, generate, look, map_reduce, sql, top, top_sql
    from sqltopn.api.results import Comparison, Look, Result
    from sqltopn.generator import Recipe
    from sqltopn.model.formulas import Measure
    from sqltopn.model.lookups import Lookup
    from sqltopn.model.options import JobOptions, ReadOptions, Strategy
    from sqltopn.model.question import Question
    from sqltopn.model.schema import Kind
    from sqltopn.runtime.engine import Limits

__all__ = [
    "Comparison",
    "InputError",
    "JobError",
    "JobOptions",
    "Kind",
    "Limits",
    "Look",
    "Lookup",
    "Measure",
    "OutputError",
    "QueryError",
    "Question",
    "ReadOptions",
    "Recipe",
    "Result",
    "SqltopnError",
    "Strategy",
    "UsageError",
    "__version__",
    "compare",
    "export",
    "generate",
    "look",
    "map_reduce",
    "sql",
    "top",
    "top_sql",
]


def __getattr__(name: str) -> Any:
    """Load the API on first use, so that a command loads only what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'sqltopn' has no attribute {name!r}")
    from sqltopn import api
    from sqltopn.model import question

    return getattr(api if hasattr(api, name) else question, name)
