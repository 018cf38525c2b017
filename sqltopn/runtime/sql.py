"""Load the SQL in queries/ and fill it in. All text enters SQL through this module's quoting."""

import itertools
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Template

QUERIES = Path(__file__).parents[1] / "queries"
OWN_PREFIX = "sqltopn_"
_NUMERIC = r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|BIGNUM|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\)"


@cache
def _template(name: str) -> tuple[Template, set[str]]:
    """Load a query without its comments, and list the $names in it."""
    lines = (QUERIES / f"{name}.sql").read_text(encoding="utf-8").splitlines()
    template = Template("\n".join(line for line in lines if not line.lstrip().startswith("--")))
    return template, set(template.get_identifiers())


def render(query: str, /, **parts: object) -> str:
    """Give the SQL of queries/<query>.sql, with each $name replaced by SQL that is quoted."""
    template, names = _template(query)
    if names != parts.keys():
        raise TypeError(f"{query}.sql takes {sorted(names)}, not {sorted(parts)}")
    return template.substitute(parts)


def chain(**steps: str) -> str:
    """Join two or more steps into one statement, whose result is the last.

    Each can read earlier ones by name.
    """
    *earlier, (_, last) = steps.items()
    named = ",\n".join(f"{name} AS (\n{sql}\n)" for name, sql in earlier)
    if last.startswith("WITH "):
        return f"WITH {named},\n{last.removeprefix('WITH ')}"
    return f"WITH {named}\n{last}"


def literal(text: str) -> str:
    """Quote text as an SQL constant. Invisible characters are spelled out, for safe printing."""
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    parts = []
    for visible, run in itertools.groupby(text, str.isprintable):
        if visible:
            parts.append(literal("".join(run)))
        else:
            # A surrogate stands for a byte of a file name that is not UTF-8.
            parts += [f"chr({0xFFFD if 0xD800 <= ord(c) < 0xE000 else ord(c)})" for c in run]
    return f"({' || '.join(parts)})" if len(parts) > 1 else parts[0]


def literals(texts: Iterable[str]) -> str:
    """Quote texts as an SQL list."""
    return f"[{', '.join(map(literal, texts))}]"


def identifier(name: str) -> str:
    """Quote the name of a column or table."""
    return '"' + name.replace('"', '""') + '"'


def in_expression(column: str) -> str:
    """Spell a column's name as users would in an expression: in quotes only if it needs them."""
    return column if column.isidentifier() else identifier(column)


def file_list(paths: Iterable[str]) -> str:
    """Quote paths as an SQL list. DuckDB takes each for a glob, so wildcards are escaped."""
    return literals(path.translate({ord(c): f"[{c}]" for c in "[*?"}) for path in paths)


def is_numeric(sql_type: str) -> bool:
    return re.fullmatch(_NUMERIC, sql_type) is not None


def has_places(sql_type: str) -> bool:
    """Tell whether the type is one of numbers with decimal places."""
    return is_numeric(sql_type) and not re.search(r"INT|,0\)", sql_type)


def as_text(value: str, sql_type: str, padded: bool = False) -> str:
    """Give SQL for a value's text.

    Decimals lose their trailing zeros, unless they stay `padded`.
    """
    text = f"CAST({value} AS VARCHAR)"
    if not re.fullmatch(r"DECIMAL\(\d+, ?[1-9]\d*\)", sql_type):
        return text
    trimmed = text if padded else f"rtrim(rtrim({text}, '0'), '.')"
    # DuckDB leaves out the 0 before the point if all of a type's digits are decimal places.
    return rf"regexp_replace({trimmed}, '^(-?)(\.|$)', '\10\2')"


def new_name() -> str:
    """Make a name that no table or column has, and that no user's SQL can know."""
    return OWN_PREFIX + os.urandom(8).hex()


def unique_names(names: Iterable[str]) -> list[str]:
    """Number the names that repeat. SQL ignores case, so `id` and `ID` clash."""
    taken: dict[str, str] = {}
    for name in names:
        numbered = (f"{name}_{number}" for number in itertools.count(2))
        free = next(n for n in itertools.chain([name], numbered) if n.lower() not in taken)
        taken[free.lower()] = free
    return list(taken.values())


def case(branches: dict[str, str], otherwise: str = "NULL") -> str:
    """Give SQL for the value of the first condition that holds. Later ones are not evaluated."""
    whens = "".join(f"\n    WHEN {test} THEN {value}" for test, value in branches.items())
    return f"CASE{whens}\n    ELSE {otherwise} END" if branches else otherwise
