"""What users write for a key or a measure: a column, `file`, a period or an expression."""

import re
import unicodedata
from typing import NamedTuple

from sqltopn.errors import UsageError
from sqltopn.input.dataset import Dataset
from sqltopn.model.question import Measure
from sqltopn.ranking import expressions
from sqltopn.runtime.engine import Engine

FILE_NAME = "file"
PERIODS = {
    "year": "strftime({0}, '%Y')",
    "quarter": "strftime({0}, '%Y-Q') || quarter({0})",
    "month": "strftime({0}, '%Y-%m')",
    "week": "strftime({0}, '%G-W%V')",
    "day": "strftime({0}, '%Y-%m-%d')",
    "hour": "strftime({0}, '%Y-%m-%d %H')",
    "minute": "strftime({0}, '%Y-%m-%d %H:%M')",
}
_ALIAS = re.compile(r"""(?is)(.*\S)\s+as\s+(?:"((?:[^"]|"")+)"|([^()'"]*[^()'"\s]))\s*""")
_CALL = re.compile(r"(?is)\s*(\w+)\s*\((.*)\)\s*")


class Term(NamedTuple):
    """Either a `column` or an expression's `tree`. With neither, it is the row's file."""

    option: str
    text: str
    column: str | None = None
    tree: expressions.Node | None = None
    period: str | None = None
    alias: str | None = None

    @property
    def name(self) -> str:
        return self.alias or self.period or self.column or " ".join(self.text.split())


class Measured(NamedTuple):
    """With no `measure`, it is the commonest value of the term."""

    measure: Measure | None
    term: Term | None
    alias: str | None = None

    @property
    def name(self) -> str:
        if not self.term:
            return self.alias or str(self.measure)
        prefix = f"{self.measure}_" if self.measure else ""
        return self.alias or self.term.alias or prefix + self.term.name


def read_term(engine: Engine, dataset: Dataset, option: str, text: str) -> Term:
    body, alias = _without_alias(dataset, text)
    if column := dataset.find(body):
        return Term(option, body, column, alias=alias)
    if body.strip().lower() == FILE_NAME:
        return Term(option, FILE_NAME, alias=alias)
    inner, colon, period = body.rpartition(":")
    period = period.strip().lower()
    if colon and not inner.endswith(":") and (period in PERIODS or dataset.find(inner)):
        if period not in PERIODS:
            raise UsageError(f"{option}: {period} is no period; there are {', '.join(PERIODS)}")
        return read_term(engine, dataset, option, inner)._replace(period=period, alias=alias)
    if re.fullmatch(r"[\w ]*", body) and not re.search(r"(?i)\b(case|is|not|and|or)\b", body):
        raise dataset.unknown_column(body.strip())
    body = unicodedata.normalize("NFC", body)
    tree = expressions.parse(engine, option, body, list(dataset.columns))
    names = tree.get("column_names", ())
    if len(names) == 1 and (column := dataset.find(names[0])):
        return Term(option, body, column, alias=alias)
    return Term(option, body, tree=tree, alias=alias)


def read_extra(engine: Engine, dataset: Dataset, text: str) -> Measured:
    """One --with."""
    body, alias = _without_alias(dataset, text)
    if re.fullmatch(r"(?i)\s*count\s*(\(\s*\*?\s*\))?\s*", body):
        return Measured(Measure.COUNT, None, alias)
    call = None if dataset.columns and dataset.find(body) else _CALL.fullmatch(body)
    if not call or call[1].lower() not in list(Measure):
        return Measured(None, read_term(engine, dataset, "--with", body), alias)
    if call[1].lower() == Measure.COUNT:
        raise UsageError(f"--with {body}: count takes no column; see distinct(COL) and --where")
    return Measured(Measure(call[1].lower()), read_term(engine, dataset, "--with", call[2]), alias)


def _without_alias(dataset: Dataset, text: str) -> tuple[str, str | None]:
    named = None if dataset.columns and dataset.find(text) else _ALIAS.fullmatch(text)
    if not named:
        return text, None
    return named[1], " ".join((named[2] or named[3]).replace('""', '"').split())
