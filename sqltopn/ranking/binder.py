"""Bind a user's expression: read each column in the form that its uses need, or say why not.

Left to itself, DuckDB compares dates that are text alphabetically, rounds '2.4' to compare it
with 2, and rounds a wide decimal that stands beside one with fewer places.

A time with a zone is read as its clock time, as its period is, and as a moment only where it
meets another moment. Arithmetic that has no answer gives a missing value, where DuckDB would
fail or give NaN, which is greater than every number.
"""

import re
from collections.abc import Collection, Mapping
from copy import deepcopy
from typing import NamedTuple

from sqltopn.errors import UsageError, shell_word
from sqltopn.model.periods import Period
from sqltopn.ranking import expressions
from sqltopn.ranking.expressions import (
    Node,
    as_sql,
    call_of,
    compared,
    outside_lambdas,
    snippet,
)
from sqltopn.ranking.literals import (
    CLOCK_TIME,
    category_of_text,
    constant,
    is_word,
    quoted_text,
    require_plain,
)
from sqltopn.ranking.periods import require_time_of_day
from sqltopn.ranking.refusals import refusal
from sqltopn.ranking.terms import Term, only_a_key
from sqltopn.reader.dataset import Dataset
from sqltopn.runtime.database import duckdb
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import identifier, in_expression, literal
from sqltopn.values import dates
from sqltopn.values.base import cells_of
from sqltopn.values.fields import Field, Form, Use
from sqltopn.values.stored import Category, category_of

_EQUALITIES = re.compile(r"COMPARE_(NOT_?)?(EQUAL|IN|DISTINCT_FROM)")
_TAKES_TEXT = re.compile(
    r"!?~~.?|\|\||regexp_\w+|(starts|ends)_with|prefix|suffix|contains|(try_)?strptime|length|len"
    r"|left|right|substr(ing)?|lower|upper|[lr]?trim|[lr]pad|replace|split_part|string_split|like_escape"
)
_MATCHES_A_PATTERN = re.compile(
    r"!?~~.?|regexp_(full_)?match(es)?|(starts|ends)_with|prefix|suffix|contains|like_escape"
)
_TAKES_NUMBERS = re.compile(r"[-+*/%]|//|\*\*|abs|round|floor|ceil|sign|sqrt|ln|log\d*")
_TAKES_A_DATE = re.compile(
    r"year|quarter|month(name)?|week(day)?|day(name|of\w+)?|hour|minute|strftime"
)
_READS_ONLY_TYPES = re.compile(r"\w*typeof|(get|vector)_type|can_cast_implicitly|cast_to_type")
_CHOOSES = re.compile("coalesce|if|ifnull|greatest|least")
_TAKES_A_MOMENT = re.compile(r"timezone\w*|epoch\w*|age")
_COUNTS_TIME = re.compile("date_?(diff|sub|part)")
_DIVIDES = re.compile("/|//|%|f?mod|fdiv|divide")
# Functions that have no answer for some numbers.
_HAS_GAPS = re.compile(r"sqrt|ln|log\d*|pow(er)?|\*\*|\^|a(sin|cos|cosh|tanh)")
_FLOATING = re.compile(r"double|float\d?|real", re.IGNORECASE)

_FORMS = {Category.NUMBER: Form.NUMBER, Category.DATE: Form.CLOCK, Category.TEXT: Form.TEXT}


def _items_in(text: str) -> str:
    """Return SQL for the length of a JSON list. Any other value counts as one item."""
    as_list = f"if(starts_with({text}, '['), json_array_length(TRY_CAST({text} AS JSON)), NULL)"
    return f"if({text} IS NULL, NULL, coalesce({as_list}, 1))"


class Bound(NamedTuple):
    """An expression as SQL in brackets, its type, and the fields that it reads by their names."""

    sql: str
    type: str
    fields: dict[str, Field]

    @property
    def columns(self) -> list[str]:
        return [wanted.column for wanted in self.fields.values()]


class Binder:
    """Rewrite the parsed tree of an expression in place, and give its SQL and type.

    `own` has the field that each bare name stands for. The `caseless` columns ignore case.
    """

    def __init__(
        self, engine: Engine, dataset: Dataset, own: Mapping[str, Field], caseless: Collection[str]
    ) -> None:
        self._engine, self._dataset, self._caseless = engine, dataset, caseless
        self._fields = {name.lower(): (name, wanted) for name, wanted in own.items()}

    def bind(self, term: Term, exact: bool) -> Bound:
        """Bind an expression. An `exact` one is measured: its +, - and * use no floats."""
        try:
            tree = self._rewritten(term, exact)
            sql = as_sql(self._engine, tree)
            kind = expressions.type_alone(self._engine, sql, self._types(tree))
        except (duckdb.BinderException, duckdb.CatalogException) as error:
            raise refusal(term, error, self._dataset, self._types(term.tree or {})) from None
        return Bound(f"({sql})", kind, self._fields_in(tree))

    def _rewritten(self, term: Term, exact: bool) -> Node:
        """Return a copy of the term's tree with all rules applied, the innermost nodes first."""
        tree = deepcopy(term.tree or {})
        for node in outside_lambdas(tree):
            self._join_dotted_name(term.option, node)
            self._split_mixed_list(node)
        for node in outside_lambdas(tree):
            self._rewrite(term.option, node, exact)
            self._find_moments(node)
        if self._caseless:
            for node in outside_lambdas(tree):
                self._ignore_case(node)
        for node in list(expressions.nodes(tree, into_subqueries=False)):
            if guarded := _missing_if_undefined(self._engine, node):
                self._replace(node, guarded)
        if exact:
            self._count_days(tree)
        return tree

    def _fields_in(self, tree: Node) -> dict[str, Field]:
        """Return the fields that a tree reads, by their quoted names in it."""
        names = expressions.names_in(tree)
        return {identifier(n): f for key, (n, f) in self._fields.items() if key in names}

    def _types(self, tree: Node) -> dict[str, str]:
        """Return the SQL type of each field that a tree reads."""
        return {name: self._dataset.type_of(f).sql for name, f in self._fields_in(tree).items()}

    def _join_dotted_name(self, option: str, node: Node) -> None:
        """Take item.sku for a column of that name, as JSON has them, and not for a field."""
        names = node.get("column_names", ())
        if len(names) < 2:
            return
        whole, first = ".".join(names), self._dataset[self._dataset.find(names[0]) or ""]
        if whole.lower() in self._fields:
            node["column_names"] = [whole]
        elif first.holds_lists:
            raise only_a_key(option, whole)
        elif not first.stored_type:
            raise self._dataset.unknown_column(whole)

    def _split_mixed_list(self, node: Node) -> None:
        """Split `code IN (7, 'POST')`, so that the column is read as a number and also as text."""
        is_list = node["type"] in ("COMPARE_IN", "COMPARE_NOT_IN")
        if is_list and len({quoted_text(item) is None for item in node["children"][1:]}) > 1:
            self._split(node)

    def _split(self, comparison: Node) -> None:
        """Turn a BETWEEN or an IN into comparisons of two operands each."""
        value, *others = (as_sql(self._engine, node) for node in compared(comparison))
        if comparison["class"] == "BETWEEN":
            tests = f"{value} >= {others[0]} AND {value} <= {others[1]}"
        else:
            tests = " OR ".join(f"{value} = {other}" for other in others)
        is_negated = comparison["type"] == "COMPARE_NOT_IN"
        self._replace(comparison, f"NOT ({tests})" if is_negated else tests)

    def _find_moments(self, node: Node) -> None:
        """Read a node's columns with zones as moments, if it needs more than clock times."""
        name, arguments = call_of(node)
        operands = arguments or compared(node) or [node.get("child") or {}]
        if not (columns := [column for each in operands for column in self._zoned_columns(each)]):
            return
        if node["class"] == "CAST":
            are_moments = self._is_moment(node)
        elif name == "-" or compared(node):
            are_moments = sum(map(self._is_moment, operands)) > 1
        elif _COUNTS_TIME.fullmatch(name):  # Days and months are those of the clock.
            units = "epoch|timezone" if "part" in name else "hour|minute|second"
            are_moments = bool(re.search(units, (quoted_text(operands[0]) or "").lower()))
        else:
            are_moments = bool(_TAKES_A_MOMENT.fullmatch(name))
        if are_moments:
            for column in columns:
                self._read_as(column, Form.DATE)

    def _zoned_columns(self, node: Node) -> list[Node]:
        """List the columns with zones whose time the node has, even if it shifts or chooses it."""
        if column := self._column(node):
            is_zoned = self._dataset[column].has_zones
            return [node] if is_zoned and self._category(node) is Category.DATE else []
        name, arguments = call_of(node) if node else ("", [])
        keeps_time = name in ("+", "-") or _CHOOSES.fullmatch(name)
        return [found for a in arguments for found in self._zoned_columns(a)] if keeps_time else []

    def _is_moment(self, node: Node) -> bool:
        """Tell whether the node is a time with a zone."""
        return bool(self._zoned_columns(node)) or self._type(node).endswith("WITH TIME ZONE")

    def _rewrite(self, option: str, node: Node, exact: bool) -> None:
        """Read a node's columns in the form that its function or comparison needs."""
        name, arguments = call_of(node)
        if _TAKES_TEXT.fullmatch(name):
            column = self._column(arguments[0]) if arguments else None
            if column and not self._dataset[column].stored_type.endswith("]"):
                if _MATCHES_A_PATTERN.fullmatch(name):
                    self._require_dates_as_shown(option, column, quoted_text(arguments[-1]) or "")
                self._read_as(arguments[0], Form.TEXT)
                if name in ("len", "length") and self._dataset[column].holds_lists:
                    self._replace(node, _items_in(as_sql(self._engine, arguments[0])))
        elif _TAKES_NUMBERS.fullmatch(name):
            self._compute(name, arguments, exact)
        elif _TAKES_A_DATE.fullmatch(name) and arguments and self._column(arguments[0]):
            if self._category(arguments[0]) is not Category.DATE:
                self._reinterpret(arguments[0], Form.CLOCK)
            if name in (Period.HOUR, Period.MINUTE):
                hours = Term(option, name, self._column(arguments[0]), period=Period(name))
                require_time_of_day(self._dataset, hours, self._type(arguments[0]))
        elif _READS_ONLY_TYPES.fullmatch(name):
            for wanted in self._fields_in(node).values():
                self._dataset[wanted.column].require_census(wanted.form)
        elif name in ("isnan", "isinf", "isfinite") and arguments and self._column(arguments[0]):
            self._read_as(arguments[0], Form.TYPED)  # As it is stored, with any NaN.
        elif _CHOOSES.fullmatch(name):
            if name in ("greatest", "least") and self._are_numerals(arguments, is_equality=False):
                self._convert(arguments, Category.NUMBER, is_equality=False)
            self._align_places(arguments)
        elif node["class"] == "CAST" and (text := quoted_text(node["child"])):
            # DuckDB would take 05/03/24 for a day of the year 5.
            if (
                dates.is_date(text)
                and not text[:4].isdigit()
                and self._category(node) is Category.DATE
            ):
                require_plain(option, text, Category.DATE, is_equality=False)
        elif len(operands := compared(node)) > 1:
            self._compare(option, node)
            self._align_places(operands)

    def _require_dates_as_shown(self, option: str, name: str, pattern: str) -> None:
        """Refuse a pattern on dates that the files write otherwise than `look` shows them.

        It could be meant for either spelling, and on the other it would silently match nothing.
        """
        column = self._dataset[name]
        # A census takes a scan, so it is only for a column or a pattern that suggests dates.
        if column.holds_dates or re.search(r"(19|20)\d\d", pattern):
            column.require_census()
        tallies = (column.profile or {}).items()
        cells = [tally.example for category, tally in tallies if category.startswith("date")]
        is_iso = all(re.fullmatch(dates.ISO, cell) for cell in cells)
        if column.date_format:
            is_iso = column.date_format.startswith(("%Y-%m-%d", "%F"))
        if column.holds_dates and not is_iso:
            raise UsageError(
                f"{option}: the files do not write {name} as it is shown, so a pattern could be "
                "meant for either spelling.\n"
                f"For dates such as 2026-01-31, write {in_expression(name)}::text in its place. "
                f"For the cells as written, add --type {shell_word(f'{name}=text')}."
            )

    def _compare_dates(self, comparison: Node) -> None:
        """Let a bare date stand for its whole day, where SQL would take it for midnight."""
        operands = compared(comparison)
        types = list(map(self._type, operands))
        if len(operands) > 2 and len(set(types)) > 1:
            # Only some of the bounds may be bare dates or have zones, so each is tested on its own.
            self._split(comparison)
            for pair in filter(compared, outside_lambdas(comparison)):
                self._compare_dates(pair)
                self._find_moments(pair)
        elif "DATE" in types:
            for node, kind in zip(operands, types, strict=True):
                if kind.startswith("TIMESTAMP") and self._fields_in(node):
                    self._cast(node, "DATE")

    def _compute(self, name: str, operands: list[Node], exact: bool) -> None:
        """Read the columns in a calculation as numbers. Their other cells are bad values."""
        if name.isalpha():  # Operators work on a length of time as it is, but round() does not.
            for node in operands:
                self._count_days(node)
        categories = [self._category(node) for node in operands]
        if not {Category.NUMBER, Category.TEXT}.issuperset(categories):
            return
        exact = exact and name in "+-*"
        for node, category in zip(operands, categories, strict=True):
            if self._column(node) and category is Category.TEXT:
                self._reinterpret(node, Form.NUMBER)
            elif self._column(node) and exact:
                self._read_as(node, Form.NUMBER)
        if exact and name == "*" and all("INT" in self._type(node) for node in operands):
            self._cast(operands[0], "HUGEINT")

    def _count_days(self, node: Node) -> None:
        """Turn the time between two timestamps into a number of days, as that between dates is."""
        if self._type(node) == "INTERVAL":
            self._replace(node, f"epoch({as_sql(self._engine, node)}) / 86400")

    def _align_places(self, operands: list[Node]) -> None:
        """Give decimals the same places where DuckDB would round one to make them alike."""
        if all(node["class"] == "CONSTANT" or self._column(node) for node in operands):
            return  # Columns and constants seldom have all 38 digits, which is when DuckDB rounds.
        types = [re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", self._type(node)) for node in operands]
        decimals = [(node, found) for node, found in zip(operands, types, strict=True) if found]
        scales = {int(found[2]) for _, found in decimals}
        if len(scales) > 1 and any(found[1] == "38" for _, found in decimals):
            for node, _ in decimals:
                self._cast(node, f"DECIMAL(38, {max(scales)})")

    def _ignore_case(self, node: Node) -> None:
        """Make a caseless column, or the texts that it is compared with, ignore case.

        It folds the Greek final sigma itself, since the collation does not.
        """
        name, arguments = call_of(node)
        operands = arguments or compared(node)
        if any(operand.get("collation") == "nocase" for operand in operands):
            for operand in operands:
                if (text := quoted_text(operand)) is not None:
                    folded = text.replace("ς", "σ")
                    is_pattern = name.startswith("regexp_") and operand is operands[1]
                    self._replace(operand, literal(f"(?i){folded}" if is_pattern else folded))
        elif self._column(node) in self._caseless and self._category(node) is Category.TEXT:
            column = as_sql(self._engine, node)
            self._replace(node, f"replace({column}, 'ς', 'σ') COLLATE nocase")

    def _compare(self, option: str, comparison: Node) -> None:
        """Give the operands of a comparison one type, unless they are best left as written."""
        operands = compared(comparison)
        is_equality = bool(_EQUALITIES.fullmatch(comparison["type"]))
        quoted = [(node, text) for node in operands if (text := quoted_text(node)) is not None]
        others = [node for node in operands if quoted_text(node) is None]
        if not any(map(expressions.names_in, others)):
            self._refuse_quoted_names(option, [text for _, text in quoted])
        for text in (text for _, text in quoted if re.match(r"\d{4}-\d\d", text)):
            for name, arguments in map(call_of, others):
                if name in ("left", "substr", "substring") and (cut := self._column(arguments[0])):
                    self._require_dates_as_shown(option, cut, text)
        spelled = {category_of_text(text) for _, text in quoted}
        has_word = any(is_word(text) for _, text in quoted)
        if is_equality and has_word and all(map(self._is_written, others)):
            for node in others:
                self._read_as(node, Form.TEXT)  # Whatever its type may be.
            return
        categories = [self._category(node) for node in others]
        if Category.OTHER in categories and Category.NUMBER in [*categories, *spelled]:
            for node in others:
                self._count_days(node)
        are_times = all(CLOCK_TIME.fullmatch(text) for _, text in quoted)
        if quoted and are_times and not is_equality and set(categories) == {Category.TEXT}:
            for node in operands:  # As text, 9:30 would come after 10:00.
                self._cast(node, "INTERVAL")
            return
        if not quoted and self._are_numerals(others, is_equality):
            self._convert(others, Category.NUMBER, is_equality=False)
            return
        target = self._common_category(others, categories, spelled, is_equality)
        if not target:
            return
        for node, category in zip(others, categories, strict=True):
            is_bare = category is Category.NUMBER and not expressions.names_in(node)
            if target is Category.DATE and is_bare:
                raise UsageError(f"{option}: a number is no date.\n{expressions.DATES}")
        for node, text in quoted:
            require_plain(option, text, target, is_equality)
            if target is not Category.TEXT and category_of_text(text) is target:
                self._replace(node, constant(text, target))
        unlike = [
            node
            for node, category in zip(others, categories, strict=True)
            if category is not target
        ]
        self._convert(unlike, target, is_equality)
        if target is Category.DATE:
            self._compare_dates(comparison)

    def _are_numerals(self, operands: list[Node], is_equality: bool) -> bool:
        """Tell whether all are columns of numbers that are text, as for a leading zero."""
        names = [self._column(node) or "" for node in operands]
        if not all(names) or any(self._category(node) is not Category.TEXT for node in operands):
            return False
        return all(self._dataset[name].holds_numerals(only=is_equality) for name in names)

    def _refuse_quoted_names(self, option: str, texts: list[str]) -> None:
        """Refuse a column's name in single quotes.

        'Order Date' > '2026' compares two texts, and so would hold for every row.
        """
        for column in filter(None, map(self._dataset.find, texts)):
            raise UsageError(
                f"{option}: in single quotes, {literal(column)} is only a text. "
                f"For the column, write {identifier(column)}."
            )

    def _common_category(
        self,
        operands: list[Node],
        categories: list[Category],
        spelled: set[Category],
        is_equality: bool,
    ) -> Category | None:
        """Choose what to compare the operands as, or None to leave them as they are.

        `spelled` has the categories that the quoted texts beside them look like.
        """
        if not _FORMS.keys() >= set(categories):
            return None
        if Category.DATE in categories:
            return Category.DATE
        if Category.NUMBER in categories:
            if spelled <= {Category.NUMBER} or not all(map(self._column, operands)):
                return Category.NUMBER
            return Category.DATE if Category.DATE in spelled else Category.TEXT
        if len(spelled) != 1:
            return Category.TEXT
        (category,) = spelled
        all_fit = all(self._may_be(node, category, is_equality) for node in operands)
        return category if all_fit else None

    def _convert(self, operands: list[Node], target: Category, is_equality: bool) -> None:
        """Read columns in the target category, and cast other operands to it."""
        for node in operands:
            if self._column(node):
                lenient = is_equality and target is not Category.TEXT
                self._reinterpret(node, _FORMS[target], Use.EQUALITY if lenient else Use.QUERY)
            elif target is Category.NUMBER:
                self._cast(node, "DECIMAL(38, 15)")
            elif target is Category.DATE:
                self._cast(node, "TIMESTAMP")

    def _may_be(self, node: Node, category: Category, is_equality: bool) -> bool:
        """Tell whether a text is to be read like the quoted number or date beside it."""
        if not (name := self._column(node)):
            return category is Category.DATE and not is_equality and node["class"] == "FUNCTION"
        if self._dataset[name].declared_by_user:
            return False
        if not is_equality or category is Category.TEXT:
            return True
        # If a sample showed no date, the scan stops at the first one, and this is planned again.
        profile = self._dataset[name].profile
        return category is Category.DATE and (profile is None or cells_of(profile, "date") > 0)

    def _is_written(self, node: Node) -> bool:
        """Tell whether the node is a column whose text is what users see of it."""
        name = self._column(node)
        stored_type = self._dataset[name].stored_type if name else "none"
        return not stored_type or category_of(stored_type) in (Category.TEXT, Category.NUMBER)

    def _column(self, node: Node) -> str | None:
        """Return the dataset's column that the node names, if it is just such a name."""
        names = node.get("column_names", ())
        found = self._fields.get(names[0].lower()) if len(names) == 1 else None
        return found[1].column if found and found[1].form is not Form.FILE else None

    def _category(self, node: Node) -> Category:
        if node["class"] == "CONSTANT" and node["literal"]["kind"] in ("INTEGER", "NUMERIC"):
            return Category.NUMBER
        return category_of(self._type(node))

    def _type(self, node: Node) -> str:
        """Return the node's SQL type."""
        if self._column(node):
            return next(iter(self._types(node).values()))
        sql = as_sql(self._engine, node)
        return expressions.type_alone(self._engine, sql, self._types(node))

    def _cast(self, node: Node, kind: str) -> None:
        self._replace(node, f"CAST({as_sql(self._engine, node)} AS {kind})")

    def _reinterpret(self, node: Node, form: Form, use: Use = Use.QUERY) -> None:
        """Read a column in another form than its own. No scan would then prove its guessed type."""
        self._dataset[self._column(node) or ""].require_census()
        self._read_as(node, form, use)

    def _read_as(self, node: Node, form: Form, use: Use = Use.QUERY) -> None:
        """Make a node that names a column read it in this form, as a field of its own."""
        wanted = Field(self._column(node) or "", form, use)
        # None of the user's columns starts with a space.
        name = f" {wanted.column} as {form.name} for {use.name}".lower()
        self._fields[name] = name, wanted
        self._replace(node, identifier(name))

    def _replace(self, node: Node, sql: str) -> None:
        """Turn the node into the parsed SQL, in place."""
        other = expressions.snippet(self._engine, sql)
        node.clear()
        node.update(other)


def _missing_if_undefined(engine: Engine, node: Node) -> str | None:
    """Return SQL to take the place of a node that may have no answer, such as a division."""
    if node.get("class") == "CAST" and _FLOATING.fullmatch(node["type_expr"].get("type_name", "")):
        return f"nullif({as_sql(engine, node)}, CAST('nan' AS FLOAT))"
    if node.get("class") != "FUNCTION":
        return None
    name, arguments = call_of(node)
    if _HAS_GAPS.fullmatch(name):
        value = as_sql(engine, node)
        return f"if(isfinite({value}), {value}, NULL)"
    if _DIVIDES.fullmatch(name) and len(arguments) == 2:
        divisor = snippet(engine, f"nullif({as_sql(engine, arguments[1])}, 0)")
        first, second = node["arguments"]
        return as_sql(engine, node | {"arguments": [first, second | {"expression": divisor}]})
    return None
