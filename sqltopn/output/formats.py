"""Stream any query as CSV, TSV, JSON, Markdown or a plain table. DuckDB builds the lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from operator import itemgetter
from typing import NamedTuple

from sqltopn.model.results import Relation, Row, plural
from sqltopn.output.grid import Grid
from sqltopn.output.text import DIM, Screen
from sqltopn.runtime.sql import identifier, literal, render

_BATCH = 2**13
_PLAIN_NAME = re.compile(r"[A-Za-z0-9]+(_[A-Za-z0-9]+)*")
_NUMERIC = re.compile(
    r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|BIGNUM|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)"
)


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    TSV = "tsv"
    JSON = "json"
    MARKDOWN = "markdown"
    HADOOP = "hadoop"
    PARQUET = "parquet"


def is_numeric(sql_type: str) -> bool:
    return _NUMERIC.fullmatch(sql_type) is not None


def as_text(name: str, sql_type: str) -> str:
    """SQL for a column's text. Decimals lose their padding zeros."""
    text = f"CAST({identifier(name)} AS VARCHAR)"
    if sql_type.startswith("DECIMAL") and is_numeric(sql_type) and not sql_type.endswith(",0)"):
        return f"regexp_replace(rtrim(rtrim({text}, '0'), '.'), '^(-?)(\\.|$)', '\\10\\2')"
    return text


def batches(relation: Relation, columns: str) -> Iterator[list[Row]]:
    rows = relation.engine.execute(f"SELECT {columns} FROM (\n{relation.sql}\n)")
    try:
        while batch := rows.fetchmany(_BATCH):
            yield batch
            relation.engine.check()
    finally:
        rows.abort()


class _Cell(NamedTuple):
    """SQL for some text, and whether that is sure to need no escaping, as a number is."""

    text: str
    plain: bool


@dataclass
class TextWriter:
    """`raw` leaves formulas in CSV alone; `defused` counts those that were not.

    With `plain_quotes`, TSV treats a quote as an ordinary character, as word lists do.
    """

    relation: Relation
    raw: bool = False
    plain_quotes: bool = False
    defused: int = 0

    def chunks(self, form: Format) -> Iterator[str]:
        """Nothing is yielded until the query has produced its first rows."""
        types = self.relation.types()
        if form is Format.JSON:
            yield from self._json(types)
            return
        cells = [_Cell(as_text(name, kind), is_numeric(kind)) for name, kind in types.items()]
        heading = ""
        if form is not Format.HADOOP:
            # A name made only of letters and digits needs no escaping in any format.
            names = [_Cell(literal(name), bool(_PLAIN_NAME.fullmatch(name))) for name in types]
            lines, columns = self._lines(form, names, "(SELECT 1)")
            heading, formulas = self.relation.engine.row(f"SELECT {columns} FROM ({lines})")
            self.defused += formulas
        if form is Format.MARKDOWN:
            heading += f"| {' | '.join('---:' if numeric else '---' for _, numeric in cells)} |\n"
        lines, columns = self._lines(form, cells, f"(\n{self.relation.sql}\n)")
        for batch in batches(replace(self.relation, sql=lines), columns):
            self.defused += sum(map(itemgetter(1), batch))
            yield heading + "".join(map(itemgetter(0), batch))
            heading = ""
        yield heading

    def _lines(self, form: Format, cells: list[_Cell], source: str) -> tuple[str, str]:
        """A query of the cells' texts, and its columns for a row's line and number of formulas."""
        texts, fields, formulas = [], [], ["0"]
        for at, (cell, plain) in enumerate(cells):
            text = f"text_{at}"
            texts.append(f"{cell} AS {text}")
            if not plain and form is Format.CSV and not self.raw:
                # Tested only here, since its pattern is slow to compile.
                texts.append(f"{render('write/is_formula', text=cell)} AS formula_{at}")
                formulas.append(f"CASE WHEN formula_{at} THEN 1 ELSE 0 END")
                text = f"CASE WHEN formula_{at} THEN '''' || {text} ELSE {text} END"
            if not plain and form is Format.MARKDOWN:
                text = render("write/markdown_cell", text=text)
            elif not plain and form is not Format.HADOOP:
                tsv = r"[\t\r\n]" if self.plain_quotes else r'[\t\r\n]|^"'
                special = literal(r'[,"\r\n]' if form is Format.CSV else tsv)
                text = render("write/csv_cell", text=text, special=special)
            # A row of one missing value would otherwise be a blank line, which readers skip.
            alone = len(cells) == 1 and form is Format.CSV
            fields.append(f"coalesce({text}, {literal(chr(34) * 2 if alone else '')})")
        start, between, end = {
            Format.CSV: ("", ",", "\n"),
            Format.MARKDOWN: ("| ", " | ", " |\n"),
        }.get(form, ("", "\t", "\n"))
        line = f", {literal(between)}, ".join(fields)
        columns = (
            f"concat({literal(start)}, {line}, {literal(end)}), list_sum([{', '.join(formulas)}])"
        )
        return f"SELECT {', '.join(texts)} FROM {source}", columns

    def _json(self, types: dict[str, str]) -> Iterator[str]:
        members: list[str] = []
        for name, kind in types.items():
            column = identifier(name)
            value = f"CAST(to_json({column}) AS VARCHAR)"
            if kind in ("FLOAT", "DOUBLE"):  # JSON has no NaN or infinity.
                value = (
                    f"CASE WHEN isfinite({column}) THEN {value} ELSE '\"' || {column} || '\"' END"
                )
            elif is_numeric(kind):
                value = as_text(name, kind)
            key = literal(f"{', ' if members else '  {'}{json.dumps(name, ensure_ascii=False)}: ")
            members.append(f"{key}, coalesce({value}, 'null')")
        opening = "[\n"
        for batch in batches(self.relation, f"concat({', '.join(members)}, '}}')"):
            yield opening + ",\n".join(map(itemgetter(0), batch))
            opening = ",\n"
        yield "[]\n" if opening == "[\n" else "\n]\n"


def table_chunks(relation: Relation, screen: Screen) -> Iterator[str]:
    types = relation.types()
    grid = Grid(list(types), list(map(is_numeric, types.values())), screen)
    started = False
    for batch in batches(relation, ", ".join(map(as_text, types, types.values()))):
        grid.measure(batch)
        lines = [*(() if started else grid.heading()), *(grid.line(row).rstrip() for row in batch)]
        yield "\n".join(lines) + "\n"
        started = True
    if not started:
        yield "\n".join(grid.heading()) + "\n"
    if grid.hidden:
        note = f"no room for {plural(len(grid.hidden), 'more column')}: {', '.join(grid.hidden)}"
        yield screen.paint(note, DIM) + "\n"
