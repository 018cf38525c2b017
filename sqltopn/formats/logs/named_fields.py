"""Logs that name their fields in a comment: the W3C format of IIS and CloudFront, and Zeek's.

Such a comment is a directive, and the names of one #Fields directive are a layout.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Self

from sqltopn.formats.faults import Damage, Fault
from sqltopn.formats.logs.base import IS_BLANK, JOINED_VALUES, TEXT, LogField, LogFormat
from sqltopn.model.schema import tidy_names
from sqltopn.runtime.sql import case, literal
from sqltopn.values.stored import Storage

_FIELDS = "#(?:Fields:|fields[:\t ])"
# A #Fields or #types line. The search is far quicker if it finds the # first, and only then looks
# back for the start of a line or a BOM.
_DIRECTIVE = re.compile(
    rb"#(?:(?<![^\n]#)|(?<=\xef\xbb\xbf#))(?:Fields:|fields[:\t ]|types\t)[^\r\n]*"
)
_QUOTED = '"(?:[^"]|"")*"'

Layout = tuple[str, ...]


@dataclass(frozen=True)
class NamedFieldsLog(LogFormat):
    """A log with the columns that its #Fields directives name.

    If it has several layouts, it is read from a copy in which each line starts with the number of
    its layout. SQL could not tell that from the line alone.
    """

    name = "#Fields log"
    fault = Fault(Damage.ROW, "the line does not have the fields that #Fields names")

    separator: str
    layouts: tuple[Layout, ...]
    # Zeek's fields have no quotes, and are separated by nothing but the separator.
    is_zeek: bool
    # The names of fields, in lower case, with the types that Zeek's #types gives them.
    types: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, lines: Sequence[str]) -> Self | None:
        """Tell the format from a file's first lines, or give None if no comment names fields."""
        comments = list(takewhile(lambda line: line.startswith("#"), lines))
        rows = lines[len(comments) :]
        directive = next((line for line in comments if re.match(_FIELDS, line)), "")
        names = _names_in(directive)
        # If the first row repeats the names, this is a remark above a table's usual header.
        if not names or (rows and names == _names_in(rows[0])):
            return None
        separator = "," if "," in directive else " "
        if any("\t" in line for line in [directive, *rows]):
            separator = "\t"
        return cls(separator, (names,), is_zeek=directive.startswith("#fields"))

    def with_directives_in(self, blocks: Iterable[bytes]) -> Self:
        """Add the layouts and types that these blocks of whole lines declare."""
        layouts, types = list(self.layouts), set[tuple[str, str]]()
        found = (line for block in blocks for line in _DIRECTIVE.findall(block))
        for directive in (line.decode(errors="replace") for line in found):
            if directive.startswith("#types"):
                names = map(str.lower, layouts[-1])
                types.update(zip(names, directive.split("\t")[1:], strict=False))
            elif layout := _names_in(directive):
                layouts.append(layout)
        return replace(self, layouts=tuple(dict.fromkeys(layouts)), types=tuple(sorted(types)))

    def numbered(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Put the number of its layout, and a space, before each line of the blocks."""
        number = 0
        for block in blocks:
            start = 0
            for directive in _DIRECTIVE.finditer(block):
                if (layout := _names_in(directive[0].decode(errors="replace"))) in self.layouts:
                    end = block.rfind(b"\n", 0, directive.start()) + 1
                    yield _with_number(block[start:end], number)
                    start, number = end, self.layouts.index(layout)
            yield _with_number(block[start:], number)

    def prepared(self, lines: str) -> str:
        """Add `split`, the list of a line's fields, and its `layout` if there are several."""
        if len(self.layouts) > 1:
            own = "layout: split_part(text, ' ', 1), text: substr(text, strpos(text, ' ') + 1)"
            lines = f"SELECT * EXCLUDE (text), {own} FROM (\n{lines}\n)"
        lines = f"SELECT *, {self._split_at_separator} AS split FROM (\n{lines}\n)"
        if self.is_zeek or self.separator == ",":
            return lines
        # The W3C lets any white space separate fields. The file's own separator is tried first,
        # since that is quicker, and since fields between tabs may have spaces in practice.
        is_split = f"len(split) = {self._width}"
        if self.separator == " ":
            is_split += " AND NOT contains(text, chr(9))"
        words = "list_filter(string_split(replace(text, chr(9), ' '), ' '), lambda w: w <> '')"
        quoted_words = rf"regexp_extract_all(text || ' ', '({_QUOTED}|\S+)\s', 1)"
        split = case({is_split: "split", """contains(text, '"')""": quoted_words}, words)
        return f"SELECT * REPLACE ({split} AS split) FROM (\n{lines}\n)"

    @property
    def _split_at_separator(self) -> str:
        """SQL for the list of a line's fields. Quotes count only around a whole field."""
        mark = literal(self.separator)
        text = "if(ends_with(text, ' '), rtrim(text), text)" if self.separator == " " else "text"
        plain = f"string_split({text}, {mark})"
        if self.is_zeek:
            return plain
        # Split a tidy line at its quotes, and the odd pieces are those outside of quotes. Their
        # separators become line feeds, to split at. That is far quicker than matching each field.
        pieces = f"""string_split({text}, '"')"""
        marked = f"[if(n % 2 = 1, replace(piece, {mark}, chr(10)), piece) FOR piece, n IN {pieces}]"
        joined = f"""list_reduce({marked}, lambda before, piece: before || '"' || piece)"""
        # With a separator after the line, each field has one.
        ended = f"{text} || {mark}"
        tidy_line = literal(f'(?:(?:{_QUOTED}|[^"{self.separator}]*){self.separator})*')
        any_field = literal(f"({_QUOTED}|[^{self.separator}]*){self.separator}")
        ways = {
            """NOT contains(text, '"')""": plain,
            f"regexp_full_match({ended}, {tidy_line})": f"string_split({joined}, chr(10))",
        }
        return case(ways, f"regexp_extract_all({ended}, {any_field}, 1)")

    def _by_layout(self, values: Sequence[str]) -> str:
        """Give SQL that chooses, of one value for each layout, that of the line's."""
        branches = {f"layout = '{number}'": value for number, value in enumerate(values)}
        return case(branches) if len(values) > 1 else values[0]

    @property
    def _width(self) -> str:
        return self._by_layout([str(len(layout)) for layout in self.layouts])

    @property
    def fits(self) -> str:
        # Comparing is far cheaper than matching. Blank lines and comments sort before the $.
        is_row = f"(text >= '$' AND text < '~') OR NOT ({self.is_ignored})"
        return f"len(split) = {self._width} AND ({is_row})"

    @property
    def is_ignored(self) -> str:
        return rf"regexp_matches(text, '^\x{{feff}}?#') OR {IS_BLANK}"

    @property
    def fields(self) -> list[LogField]:
        """The fields of all layouts. Names that differ only in case are one field."""
        positions = [
            {name.lower(): at for at, name in enumerate(layout, 1)} for layout in self.layouts
        ]
        spellings = {name.lower(): name for layout in self.layouts for name in layout}
        fields = []
        for name, spelling in spellings.items():
            cells = [f"split[{own[name]}]" if name in own else "NULL" for own in positions]
            fields.append(
                LogField(spelling, self._by_layout(cells), self._text_of, self._storage_of(name))
            )
        return fields

    def _text_of(self, cell: str) -> str:
        """Give SQL for a field without its quotes, or NULL if it is marked as missing."""
        if self.is_zeek:
            return f"if({cell} IN ('', '-', '(empty)'), NULL, {cell})"
        unquoted = f"""replace({cell}[2:-2], '""', '"')"""
        is_missing = f"""{cell} IN ('', '-', '""', '"-"')"""
        return case({is_missing: "NULL", f"""{cell} LIKE '"%"'""": unquoted}, cell)

    def _storage_of(self, name: str) -> Storage:
        """Keep Zeek's lists and strings as text, however much they look like numbers."""
        types = [zeek_type for field, zeek_type in self.types if field == name]
        if any(zeek_type.startswith(("set", "vector", "table")) for zeek_type in types):
            return JOINED_VALUES
        return TEXT if "string" in types else Storage()


def _names_in(line: str) -> Layout:
    """Split a #Fields directive, or a header, into its names."""
    text = re.sub(f"^{_FIELDS}", "", line).strip()
    has_only_tabs = "\t" in text and not line.startswith("#Fields")
    names = re.split("\t" if has_only_tabs else r",\s*|\s+", text)
    return tidy_names(names) if any(names) else ()


def _with_number(lines: bytes, number: int) -> bytes:
    """Put the number before each of the lines, which all end in LF."""
    prefix = b"%d " % number
    return (prefix + lines.replace(b"\n", b"\n" + prefix)).removesuffix(prefix)
