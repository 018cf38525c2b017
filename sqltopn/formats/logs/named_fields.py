"""Logs that name their fields in a comment: the W3C format of IIS and CloudFront, and Zeek's."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from sqltopn.formats.logs.shape import IS_BLANK, LogField, Shape
from sqltopn.model.schema import tidy_names
from sqltopn.runtime.sql import case, literal

_DIRECTIVE = "#(?:Fields:|fields[:\t ])"
_ANY_DIRECTIVE = re.compile(f"{_DIRECTIVE}([^\r\n]*)".encode())
_LINE_STARTS = b"\n", b"\r", "\ufeff".encode()

Names = tuple[str, ...]


@dataclass(frozen=True)
class NamedFields(Shape):
    """`layouts` has the names of each different #Fields line.

    With several, the lines are read from a copy in which each starts with its layout's number.
    """

    name = "#Fields log"

    separator: str
    layouts: tuple[Names, ...]
    # What Zeek writes for an empty list. Only it has no quotes around fields.
    empty: str = ""

    @classmethod
    def of(cls, lines: Sequence[str]) -> Self | None:
        """None unless the comments at the top name the fields."""
        count = next((at for at, line in enumerate(lines) if line[0] != "#"), len(lines))
        first_row = "".join(lines[count : count + 1])
        if not (
            found := next(filter(None, (re.match(_DIRECTIVE, n) for n in lines[:count])), None)
        ):
            return None
        names = _names_in(found.string[found.end() :])
        if not names or names == _names_in(first_row):  # It is a remark above a usual header.
            return None
        separator = "," if "," in found.string else " "
        if "\t" in found.string or any("\t" in line for line in lines[count:]):
            separator = "\t"
        return cls(separator, (names,), "(empty)" * found[0].islower())

    def with_layouts_in(self, blocks: Iterable[bytes]) -> Self:
        """The blocks are of whole lines."""
        found = (names for block in blocks for _, names in _directives(block))
        return replace(self, layouts=tuple(dict.fromkeys([*self.layouts, *found])))

    def numbered(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """The lines for that copy. Each block ends in LF."""
        number = b"0 "
        for block in blocks:
            start = 0
            for at, names in [*_directives(block), (len(block), ())]:
                end = block.rfind(b"\n", 0, at) + 1
                yield (number + block[start:end].replace(b"\n", b"\n" + number))[: -len(number)]
                start, number = end, b"%d " % self.layouts.index(names) if names else number

    def prepared(self, lines: str) -> str:
        if len(self.layouts) > 1:
            own = "layout: split_part(text, ' ', 1), text: substr(text, strpos(text, ' ') + 1)"
            lines = f"SELECT * EXCLUDE (text), {own} FROM (\n{lines}\n)"
        return f"SELECT *, {self._split} AS split FROM (\n{lines}\n)"

    @property
    def _split(self) -> str:
        mark = self.separator
        text = "if(ends_with(text, ' '), rtrim(text), text)" if mark == " " else "text"
        plain = f"string_split({text}, {literal(mark)})"
        if self.empty:
            return plain
        # With a separator after the line, each field has one. Quotes count only around a field.
        pattern = literal(f'("(?:[^"]|"")*"|[^{mark}]*){mark}')
        quoted = f"regexp_extract_all({text} || {literal(mark)}, {pattern}, 1)"
        return f"""if(contains(text, '"'), {quoted}, {plain})"""

    def _by_layout(self, values: Sequence[str]) -> str:
        branches = {f"layout = '{number}'": value for number, value in enumerate(values)}
        return case(branches) if len(values) > 1 else values[0]

    @property
    def fits(self) -> str:
        width = self._by_layout([str(len(names)) for names in self.layouts])
        # Comparing is far cheaper than matching.
        is_row = f"(text >= '$' AND text < '~') OR NOT ({self.is_ignored})"
        return f"len(split) = {width} AND ({is_row})"

    @property
    def is_ignored(self) -> str:
        return rf"regexp_matches(text, '^\x{{feff}}?#') OR {IS_BLANK}"

    @property
    def fields(self) -> list[LogField]:
        unquoted = """replace({0}[2:-2], '""', '"')"""
        text = "{0}" if self.empty else f"""if({{0}} LIKE '"%"', {unquoted}, {{0}})"""
        last_step = f"if({text} IN ('', '-', {literal(self.empty)}), NULL, {text})"
        positions = [{n.lower(): at for at, n in enumerate(names, 1)} for names in self.layouts]
        spellings = {n.lower(): n for names in self.layouts for n in names}

        def cell(name: str) -> str:
            return self._by_layout(
                [f"split[{p[name]}]" if name in p else "NULL" for p in positions]
            )

        return [LogField(spelling, cell(name), last_step) for name, spelling in spellings.items()]

    def complaint(self) -> str:
        return "the line does not have the fields that #Fields names"


def _names_in(text: str) -> Names:
    names = re.split("\t" if "\t" in text.strip() else r", *| +", text.strip())
    return tidy_names(names) if any(names) else ()


def _directives(block: bytes) -> Iterator[tuple[int, Names]]:
    """Where each #Fields line is, and its names."""
    for found in _ANY_DIRECTIVE.finditer(block) if b"#" in block else ():
        starts_a_line = not found.start() or block.endswith(_LINE_STARTS, 0, found.start())
        if starts_a_line and (names := _names_in(found[1].decode(errors="replace"))):
            yield found.start(), names
