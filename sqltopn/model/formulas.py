"""Parse measures: arithmetic over calls such as sum(COL), each with an optional filter.

What stands inside a call's brackets is only cut out here. It is read once the columns are known.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from sqltopn.errors import UsageError


class Measure(StrEnum):
    """The functions that a ranking can be by, apart from percentiles."""

    COUNT = "count"
    SUM = "sum"
    AVG = "avg"
    MIN = "min"
    MAX = "max"
    DISTINCT = "distinct"
    MEDIAN = "median"


class Call(NamedTuple):
    """One function of a group's rows, such as sum(qty), with the `condition` of its filter.

    `function` is a Measure, or a percentile such as p95.
    """

    function: str
    argument: str | None = None
    condition: str | None = None


class Operation(NamedTuple):
    """Two formulas joined by +, -, * or /."""

    operator: str
    left: "Formula"
    right: "Formula"


Formula = Call | Operation | Decimal

# The `as NAME` after a measure or a key. Its groups are a quoted name and a bare one.
ALIAS = r"""as\s+(?:"((?:[^"]|"")+)"|([^()'"]*[^()'"\s]))\s*"""
_PERCENTILE = r"p(?:100|\d?\d(?:\.\d{1,4})?)"
_FUNCTION = "|".join([*Measure, _PERCENTILE])
QUOTED = r"""'[^']*'|"[^"]*\""""
_NESTING = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
# A longer formula could exhaust the stack, ours or DuckDB's.
_MOST_OPERANDS = 40
GRAMMAR = (
    "A measure is arithmetic over count, sum(COL), avg(COL), min(COL), max(COL), distinct(COL), "
    "median(COL) and p95(COL), as in 'sum(profit)/sum(sales) as margin'."
)
_FILTER = "A filter is written count filter (where status = 'late')."
# Patterns for functions that users know from other tools, each with what to write here.
_INSTEAD = {
    "mean|average": "Write avg(COL).",
    "total": "Write sum(COL).",
    r"p[\d.]*|\w*(percentile|quantile)\w*": "Percentiles go from p0(COL) to p100(COL), as in "
    "p95(COL) or p99.9(COL).",
    r"n?unique|\w*distinct\w*": "Write distinct(COL).",
    r"(count|sum|avg|average)_?ifs?": _FILTER,
    "round": "--round N sets the places.",
    "nullif": "Just divide: a quotient is missing if its divisor is 0.",
}


def is_function(name: str) -> bool:
    """Tell whether the name is that of a Measure, or of a percentile such as p95."""
    return re.fullmatch(_FUNCTION, name) is not None


def calls_in(formula: Formula) -> Iterator[Call]:
    """Yield the calls of a formula, from left to right."""
    if isinstance(formula, Operation):
        yield from calls_in(formula.left)
        yield from calls_in(formula.right)
    elif isinstance(formula, Call):
        yield formula


def has_call(text: str) -> bool:
    """Tell whether the text is meant as a measure, rather than as an expression on one row.

    Calls do not count inside quotes, or if the text has a subquery.
    """
    bare = re.sub(QUOTED, "", text).lower()
    call = re.search(rf"\b({_FUNCTION})\s*\(|\bcount\s+(filter|where)\b", bare)
    return bool(call) and not re.search(r"\(\s*(select|from)\b", bare)


def split_at_commas(text: str) -> list[str]:
    """Split a text at the commas that are outside quotes and brackets."""
    commas = [at for at, mark, depth in _punctuation(text) if mark == "," and not depth]
    return [text[start + 1 : end] for start, end in pairwise([-1, *commas, len(text)])]


def _punctuation(text: str) -> Iterator[tuple[int, str, int]]:
    """Yield each quoted text, bracket and comma, with its position and the brackets left open."""
    depth = 0
    for found in re.finditer(rf"{QUOTED}|[][(){{}},]", text):
        depth += _NESTING.get(found[0], 0)
        yield found.start(), found[0], depth


def alias_in(found: re.Match[str]) -> str:
    """Return the name from a match that ends with ALIAS, without its quotes."""
    quoted, bare = found.groups()[-2:]
    return " ".join((quoted or bare).replace('""', '"').split())


class WrittenFormula(NamedTuple):
    """A parsed formula, with its text and any name that the user gave it."""

    formula: Formula
    # As the user wrote it, without its `as NAME`.
    text: str
    alias: str | None = None


def parse(option: str, text: str) -> WrittenFormula:
    """Parse a measure. The UsageError for a wrong one names the `option` that it came from."""
    return _Parser(option, text).whole()


class _Parser:
    """Reads one measure by recursive descent. Each method moves past the text that it reads."""

    def __init__(self, option: str, text: str) -> None:
        self._option, self._text = option, text
        self._position = self._operands = 0

    def whole(self) -> WrittenFormula:
        """Read a formula and any `as NAME`, and refuse whatever is left over."""
        formula = self._sum()
        body, named = self._text[: self._position], self._take(ALIAS + "$")
        if rest := self._rest:
            is_filter = re.match(r"(?i)(filter|where|if)\b", rest)
            raise self._error(f"cannot read on from {rest}", _FILTER if is_filter else GRAMMAR)
        if not any(calls_in(formula)):
            raise self._error("it measures nothing", GRAMMAR)
        return WrittenFormula(formula, " ".join(body.split()), alias_in(named) if named else None)

    def _sum(self) -> Formula:
        """Read products joined by + and -."""
        formula = self._product()
        while sign := self._take("([-+])"):
            formula = Operation(sign[1], formula, self._product())
        return formula

    def _product(self) -> Formula:
        """Read operands joined by * and /."""
        formula = self._operand()
        while sign := self._take("([*/])"):
            formula = Operation(sign[1], formula, self._operand())
        return formula

    def _operand(self) -> Formula:
        """Read a number, a negated operand, a formula in brackets or a call."""
        self._operands += 1
        if self._operands > _MOST_OPERANDS:
            raise self._error(f"a measure may have {_MOST_OPERANDS} parts")
        if number := self._take(r"((?:\d{1,18}(?:\.\d{0,18})?|\.\d{1,18})(?:e-?\d)?)(?![\w.])"):
            return Decimal(number[1])
        if self._take("-"):
            return Operation("-", Decimal(0), self._operand())
        if not self._take(r"\("):
            return self._call()
        formula = self._sum()
        if not self._take(r"\)"):
            raise self._error("a bracket is not closed", GRAMMAR)
        return formula

    def _call(self) -> Call:
        """Read a function with its argument and filter, and explain the usual mistakes."""
        if not (word := self._take(r'([^\W\d][\w.]*|"[^"]*")')):
            problem = f"cannot read on from {self._rest}" if self._rest else "it ends too soon"
            raise self._error(problem, GRAMMAR)
        name, argument = word[1].lower(), self._bracketed()
        if name == Measure.COUNT and (
            column := re.match(r"(?is)distinct\b\s*(.+)", argument or "")
        ):
            name, argument = Measure.DISTINCT, column[1]
        elif name == Measure.COUNT:
            self._refuse_counted_column(argument)
            argument = None
        elif is_function(name) and not argument:
            raise self._error(f"{name} needs a column", f"Write {name}(COL).")
        elif argument is None:
            problem = f"{word[1]} has a value in each row, so it needs a measure around it"
            raise self._error(problem, f"Write sum({word[1]}), say. {GRAMMAR}")
        elif not is_function(name):
            hints = (hint for names, hint in _INSTEAD.items() if re.fullmatch(names, name))
            raise self._error(f"{word[1]} is no measure", next(hints, GRAMMAR))
        return Call(name, argument, self._condition())

    def _refuse_counted_column(self, argument: str | None) -> None:
        """Refuse count(COL), which could mean its filled cells or its different values."""
        if argument and argument not in ("*", "1"):
            raise self._error(
                "count takes no column",
                f"Write distinct({argument}) for its different values, or "
                f"count filter (where {argument} is not null) for its filled cells.",
            )

    def _condition(self) -> str | None:
        """Read `filter (where ...)` if that comes next, and return its condition."""
        if not self._take(r"filter\b"):
            return None
        if not (found := re.fullmatch(r"(?is)where\b\s*(.+)", self._bracketed() or "")):
            raise self._error("filter needs (where ...)", _FILTER)
        return found[1]

    def _bracketed(self) -> str | None:
        """Read a pair of brackets if one comes next, and return the text between them."""
        if not self._take(r"(?=\()"):
            return None
        rest = self._text[self._position :]
        for at, _, depth in _punctuation(rest):
            if not depth:
                self._position += at + 1
                return rest[1:at].strip()
        raise self._error("a bracket is not closed")

    @property
    def _rest(self) -> str:
        return self._text[self._position :].strip()

    def _take(self, pattern: str) -> re.Match[str] | None:
        """Match the pattern after any spaces, and move past it if it is there."""
        found = re.compile(rf"(?is)\s*{pattern}").match(self._text, self._position)
        self._position = found.end() if found else self._position
        return found

    def _error(self, problem: str, hint: str = "") -> UsageError:
        return UsageError(f"{self._option} {self._text[:200]}: {problem[:200]}\n{hint}".strip())
