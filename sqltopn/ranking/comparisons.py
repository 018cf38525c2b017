"""Read each column of a filter in the form that its comparisons need.

Left to itself, DuckDB compares dates that are text alphabetically, and rounds '2.4' to compare it
with 2.
"""

import re
from collections.abc import Mapping
from copy import deepcopy
from enum import Enum, auto

import duckdb

from sqltopn.errors import UsageError
from sqltopn.input.columns import Field, Form, Use
from sqltopn.input.dataset import Dataset
from sqltopn.input.values import amounts, dates, stored
from sqltopn.input.values.base import cells_of
from sqltopn.ranking import expressions
from sqltopn.ranking.expressions import Node
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier, is_numeric, literal

_EQUALITIES = re.compile(r"COMPARE_(NOT_?)?(EQUAL|IN|DISTINCT_FROM)")
_TAKES_TEXT = re.compile(
    r"!?~~.?|\|\||regexp_\w+|(starts|ends)_with|prefix|suffix|contains|(try_)?strptime|length|len"
    r"|left|right|substr(ing)?|lower|upper|[lr]?trim|[lr]pad|replace|split_part|string_split|like_escape"
)
_PLAIN_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]*)?(\.[0-9]+)?(?<=[0-9])")


class Sort(Enum):
    NUMBER = auto()
    DATE = auto()
    TEXT = auto()
    OTHER = auto()


_FORMS = {Sort.NUMBER: Form.NUMBER, Sort.DATE: Form.DATE, Sort.TEXT: Form.TEXT}


def _sort_of(sql_type: str) -> Sort:
    if is_numeric(sql_type):
        return Sort.NUMBER
    if stored.is_temporal(sql_type):
        return Sort.DATE
    return Sort.TEXT if sql_type == "VARCHAR" else Sort.OTHER


class Binder:
    """Rewrites an expression. `own` has the field that each column's bare name stands for."""

    def __init__(self, engine: Engine, dataset: Dataset, own: Mapping[str, Field]) -> None:
        self._engine, self._dataset = engine, dataset
        self._fields = {name.lower(): (name, wanted) for name, wanted in own.items()}

    def bind(self, option: str, text: str, tree: Node) -> tuple[str, dict[str, Field]]:
        """The expression as SQL, and the fields that it reads under their names in it."""
        bound = deepcopy(tree)
        found = list(expressions.nodes(bound, into_subqueries=False))
        lambdas = [node for node in found if node.get("class") == "LAMBDA"]
        shadowed = {id(inner) for node in lambdas for inner in expressions.nodes(node)}
        try:
            for node in found:
                if id(node) not in shadowed:
                    self._rewrite(option, node)
            sql = text if bound == tree else expressions.as_sql(self._engine, bound)
            expressions.type_alone(self._engine, "1", self._types(bound), f"(\n{sql}\n) IS NULL")
        except (duckdb.BinderException, duckdb.CatalogException) as error:
            columns = list(self._dataset.columns)
            raise expressions.refusal(option, error, self._types(tree), columns) from None
        return sql, self._fields_in(bound)

    def _fields_in(self, tree: Node) -> dict[str, Field]:
        names = expressions.names_in(tree)
        return {identifier(n): f for key, (n, f) in self._fields.items() if key in names}

    def _types(self, tree: Node) -> dict[str, str]:
        return {name: self._dataset.type_of(f).sql for name, f in self._fields_in(tree).items()}

    def _rewrite(self, option: str, node: Node) -> None:
        if node.get("class") == "FUNCTION" and _TAKES_TEXT.fullmatch(node["function_name"]):
            for argument in node["arguments"][:1]:
                column = self._column(argument["expression"])
                if column and not self._dataset[column].stored_type.endswith("]"):
                    self._read_as(argument["expression"], Form.TEXT)
        elif len(operands := _compared(node)) > 1:
            self._compare(option, operands, bool(_EQUALITIES.fullmatch(node["type"])))

    def _compare(self, option: str, operands: list[Node], is_equality: bool) -> None:
        quoted = [(node, text) for node in operands if (text := _quoted_text(node)) is not None]
        others = [node for node in operands if _quoted_text(node) is None]
        spelled = {_sort_of_text(text) for _, text in quoted}
        if is_equality and Sort.TEXT in spelled and all(map(self._is_written, others)):
            self._convert(others, Sort.TEXT, is_equality)  # Whatever their types may be.
            return
        sorts = [self._sort(node) for node in others]
        target = self._common_sort(others, sorts, spelled, is_equality)
        if not target:
            return
        for node, text in quoted:
            _require_plain(option, text, target, is_equality)
            if target is not Sort.TEXT and _sort_of_text(text) is target:
                self._replace(node, _constant(text, target))
        unlike = [node for node, sort in zip(others, sorts, strict=True) if sort is not target]
        self._convert(unlike, target, is_equality)

    def _common_sort(
        self, operands: list[Node], sorts: list[Sort], spelled: set[Sort], is_equality: bool
    ) -> Sort | None:
        """What to compare the operands as. Quoted texts beside them are `spelled` like these."""
        if Sort.OTHER in sorts:
            return None
        if Sort.DATE in sorts:
            return Sort.DATE
        if Sort.NUMBER in sorts:
            if spelled <= {Sort.NUMBER} or not all(map(self._column, operands)):
                return Sort.NUMBER
            return Sort.DATE if Sort.DATE in spelled else Sort.TEXT
        if len(spelled) != 1:
            return Sort.TEXT
        (sort,) = spelled
        return sort if all(self._may_be(node, sort, is_equality) for node in operands) else None

    def _convert(self, operands: list[Node], target: Sort, is_equality: bool) -> None:
        for node in operands:
            if self._column(node):
                lenient = is_equality and target is not Sort.TEXT
                self._read_as(node, _FORMS[target], Use.EQUALITY if lenient else Use.QUERY)
            elif target is Sort.NUMBER:
                self._replace(
                    node, f"CAST({expressions.as_sql(self._engine, node)} AS DECIMAL(38, 15))"
                )

    def _may_be(self, node: Node, sort: Sort, is_equality: bool) -> bool:
        """Whether a column of text is read as what a quoted number or date beside it looks like."""
        if not (name := self._column(node)) or self._dataset[name].declared_by_user:
            return False
        if not is_equality or sort is Sort.TEXT:
            return True
        evidence = self._dataset[name].evidence
        return sort is Sort.DATE and (evidence is None or cells_of(evidence, "date") > 0)

    def _is_written(self, node: Node) -> bool:
        """Whether it is a column whose text is what users see of it."""
        name = self._column(node)
        stored_type = self._dataset[name].stored_type if name else "none"
        return not stored_type or _sort_of(stored_type) in (Sort.TEXT, Sort.NUMBER)

    def _column(self, node: Node) -> str | None:
        names = node.get("column_names", ())
        found = self._fields.get(names[0].lower()) if len(names) == 1 else None
        return found[1].column if found and found[1].form is not Form.FILE else None

    def _sort(self, node: Node) -> Sort:
        if node["class"] == "CONSTANT" and node["literal"]["kind"] in ("INTEGER", "NUMERIC"):
            return Sort.NUMBER
        sql = expressions.as_sql(self._engine, node)
        return _sort_of(expressions.type_alone(self._engine, sql, self._types(node)))

    def _read_as(self, node: Node, form: Form, use: Use = Use.QUERY) -> None:
        wanted = Field(self._column(node) or "", form, use)
        # None of the user's columns starts with a space.
        name = f" {wanted.column} as {form.name} for {use.name}".lower()
        self._fields[name] = name, wanted
        self._replace(node, identifier(name))

    def _replace(self, node: Node, sql: str) -> None:
        other = expressions.snippet(self._engine, sql)
        node.clear()
        node.update(other)


def _compared(node: Node) -> list[Node]:
    if node.get("class") == "COMPARISON":
        return [node["left"], node["right"]]
    if node.get("class") == "BETWEEN":
        return [node["input"], node["lower"], node["upper"]]
    is_list = node.get("type") in ("COMPARE_IN", "COMPARE_NOT_IN")
    return list(node["children"]) if is_list else []


def _quoted_text(node: Node) -> str | None:
    is_text = node["class"] == "CONSTANT" and node["literal"]["kind"] == "STRING"
    return str(node["literal"].get("text", "")) if is_text else None


def _sort_of_text(text: str) -> Sort:
    if _PLAIN_NUMBER.fullmatch(text):
        return Sort.NUMBER
    return Sort.DATE if re.fullmatch(dates.LOOSE_ISO, text) else Sort.TEXT


def _constant(text: str, sort: Sort) -> str:
    if sort is Sort.NUMBER:
        return text
    kind = (
        "DATE" if ":" not in text else "TIMESTAMPTZ" if re.search(":.*[-+Z]", text) else "TIMESTAMP"
    )
    return f"CAST({literal(text)} AS {kind})"


def _require_plain(option: str, text: str, target: Sort, is_equality: bool) -> None:
    """A date or an amount in another notation would be ordered as text."""
    if is_equality or _sort_of_text(text) is target is not Sort.TEXT:
        return
    if dates.is_date(text) or (target is Sort.DATE and re.search("[0-9]", text)):
        raise UsageError(
            f"{option}: write {text!r} as a whole date, year first, as in '2026-01-31'"
        )
    if amounts.is_amount(text) and not text.isdigit():
        raise UsageError(f"{option}: write {text!r} as a plain number, as in 1204.50")
