"""The fields of JSON records as columns, and the SQL that reads them."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqltopn.formats.base import cell_name
from sqltopn.runtime.sql import case, file_list, identifier, literal
from sqltopn.values.stored import Category
from sqltopn.values.text import pattern_of
from sqltopn.values.trouble import Cause, fail

LONGEST_RECORD = 2**24
# It stands among a field's types, beside `list`, if FILE[NAME] could pick rows from that field.
LIST_OF_OBJECTS = list[dict[str, Any]]
# An object with more different keys than this is a map, and stays one column of JSON text.
_MOST_NESTED_FIELDS = 1000
_DEEPEST = 32
# Keys that cannot name a column of DuckDB's reader, which has its own of the first two.
_RESERVED_KEYS = {"file_index", "filename", ""}
# A value for each of json_structure's types but text. It calls an empty object JSON.
_EXAMPLES: dict[str, object] = {
    "NULL": None,
    "DOUBLE": 0.5,
    "UBIGINT": 0,
    "BIGINT": 0,
    "HUGEINT": 0,
    "BOOLEAN": True,
    "JSON": {},
}

# Patterns for the values of each type, given that the JSON is valid.
_STRING = r'"(?:[^"\\]|\\.)*"'
_NUMBER = "[-+.0-9eE]+"
_FLAT = rf'[^][{{}}"]|{_STRING}'
# What is inside a list or a map, to a depth of three levels.
_CONTENT = rf"(?:{_FLAT}|[[{{](?:{_FLAT}|[[{{](?:{_FLAT})*[]}}])*[]}}])*"
_PATTERNS: dict[type, str] = {
    str: _STRING,
    int: _NUMBER,
    float: _NUMBER,
    bool: "true|false",
    list: rf"\[{_CONTENT}\]",
    dict: rf"\{{{_CONTENT}\}}",
}
# SQL that tells a value's category from its JSON text, unless that is a string.
_CATEGORY_TESTS = {
    Category.NUMBER: "{0} < ':'",
    Category.LIST: "starts_with({0}, '[')",
    Category.BOOLEAN: "{0} IN ('true', 'false')",
}


class JsonField(NamedTuple):
    """A column. It has one path of keys for each spelling, and the Python types of its values."""

    paths: tuple[tuple[str, ...], ...]
    types: frozenset[type]

    @property
    def name(self) -> str:
        return ".".join(self.paths[0])


@dataclass
class Structure:
    """What the records have had at one place: in the record itself, or at a path of keys.

    An object there adds its keys to the `children`, and any other value adds to the `types`.
    A map, and an object that is nested too deep, count as a value of the type dict instead.
    """

    children: dict[str, "Structure"] = field(default_factory=lambda: defaultdict(Structure))
    types: set[type] = field(default_factory=set)
    # Whether one object here has had two keys that differ only in case.
    has_twin_keys: bool = False

    def add(self, value: Any, depth: int = 0) -> None:
        """Take note of a parsed value, which is so many keys deep in its record."""
        if isinstance(value, dict) and depth < _DEEPEST and dict not in self.types:
            self._add_members(value, depth)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            self.types.update([list, LIST_OF_OBJECTS])
        elif value is not None:
            self.types.add(type(value))

    def _add_members(self, members: dict[str, Any], depth: int) -> None:
        for key, value in members.items():
            self.children[key].add(value, depth + 1)
        if len(set(map(str.lower, members))) < len(members):
            self.has_twin_keys = True
        is_map = depth > 0 and len(self.children) > _MOST_NESTED_FIELDS
        if is_map:
            self.children.clear()
            self.types.add(dict)

    @property
    def has_case_clash(self) -> bool:
        """Tell whether any object has had twin keys, here or further in. Maps do not count."""
        has_own = self.has_twin_keys and dict not in self.types
        return has_own or any(child.has_case_clash for child in self.children.values())

    def add_records(self, records: Iterable[dict[str, Any]]) -> None:
        """Add parsed records. To save time, a flat one that is like an earlier one is left out."""
        seen = set()
        for record in records:
            keys_and_types = (*record, *map(type, record.values()))
            if dict in keys_and_types or keys_and_types not in seen:
                seen.add(keys_and_types)
                self.add(record)

    def add_described(self, described: str) -> None:
        """Add a record as DuckDB's json_structure describes it."""

        def with_examples(fields: dict[str, Any]) -> dict[str, Any]:
            return {k: _EXAMPLES.get(v, v) if isinstance(v, str) else v for k, v in fields.items()}

        self.add(json.loads(described, object_hook=with_examples))

    def pattern(self) -> str:
        """Give a pattern for objects that would add nothing to this structure.

        DuckDB matches it ten times as fast as it finds a record's structure.
        """
        # Only one spelling of a key is allowed, since a record with two would be a case clash.
        one_spelling = {key.lower(): (key, child) for key, child in self.children.items()}
        keys_by_values: dict[str, list[str]] = {}
        for key, child in one_spelling.values():
            values = {"null", *(_PATTERNS[kind] for kind in child.types if kind in _PATTERNS)}
            if child.children:
                values.add(child.pattern())
            written = pattern_of(json.dumps(key, ensure_ascii=False))
            keys_by_values.setdefault("|".join(sorted(values)), []).append(written)
        members = (rf"(?:{'|'.join(keys)})\s*:\s*(?:{own})" for own, keys in keys_by_values.items())
        return rf"\{{\s*(?:(?:{'|'.join(members)})[,\s]*)*\}}"

    def fields(self, above: tuple[str, ...] = ()) -> Iterator[JsonField]:
        """Yield a field for each spelling, in the order in which they were first seen."""
        for key, child in self.children.items():
            path = (*above, key)
            if child.types or not child.children:
                yield JsonField((path,), frozenset(child.types))
            yield from child.fields(path)

    def columns(self) -> tuple[JsonField, ...]:
        """Merge fields such as `Name` and `name`, unless some record has both."""
        if self.has_case_clash:
            return tuple(self.fields())
        columns: dict[str, JsonField] = {}
        for found in self.fields():
            if earlier := columns.get(found.name.lower()):
                found = JsonField(earlier.paths + found.paths, earlier.types | found.types)
            columns[found.name.lower()] = found
        return tuple(columns.values())


def reader_arguments(paths: Iterable[str], framing: str, ignore_errors: bool = False) -> str:
    """Give the arguments for DuckDB's read_json or read_json_objects."""
    return (
        f"{file_list(paths)}, format = '{framing}', compression = 'uncompressed', "
        f"hive_partitioning = false, maximum_object_size = {LONGEST_RECORD}, "
        f"ignore_errors = {ignore_errors}"
    )


def select_cells(
    arguments: str, fields: Sequence[JsonField], is_complete: bool, is_mended: bool, is_sample: bool
) -> str:
    """Give a SELECT of each cell as JSON text, which fails on a record that is no object.

    Unless the list of fields `is_complete`, later records may spell them in new ways.
    """
    paths = [path for found in fields for path in found.paths]
    keys = dict.fromkeys(path[0] for path in paths)
    # Reading by name is faster, but SQL cannot tell `id` from `ID`, and lacks some names.
    names = {key.lower() for key in keys if key.isprintable()} - _RESERVED_KEYS
    # When it ignores case, it also fails on a record that has both, which mending leaves in.
    may_clash = is_mended and not is_complete and not is_sample
    if len(names) == len(keys) and not may_clash:
        columns = ", ".join(f"{identifier(key)}: 'JSON'" for key in keys)
        by_name = f"case_insensitive_keys = {not is_complete}, columns = {{{columns}}}"
        source = f"read_json({arguments}, records = true, {by_name})"
        values = {path: _extracted(identifier(path[0]), path[1:], is_complete) for path in paths}
        # DuckDB checks that records are objects only if some column is read, as this test does.
        guard = f"coalesce({_extracted(identifier(min(paths, key=len)[0]))}, '') <> chr(10)"
    else:
        source = f"read_json_objects({arguments})"
        values = {path: _extracted("json", path, is_complete) for path in paths}
        is_object = case({"starts_with(json, '{')": "true"}, fail(Cause.MALFORMED_LINE))
        guard = "true" if is_mended else is_object
    spellings = (", ".join(values[path] for path in found.paths) for found in fields)
    cells = (f"coalesce({own}) AS {cell_name(position)}" for position, own in enumerate(spellings))
    return f"SELECT file_index, {', '.join(cells)}\nFROM {source}\nWHERE {guard}"


def _extracted(value: str, path: Sequence[str] = (), is_complete: bool = True) -> str:
    """Give SQL for the JSON text at a path in a value."""
    if not path:
        return f"CAST({value} AS VARCHAR)"
    pointer = "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
    found = f"CAST(json_extract({value}, {literal(pointer)}) AS VARCHAR)"
    if not is_complete:  # If the path is there in a new spelling, the file must be described again.
        is_respelled = f"json_exists(lower({value}), {literal(pointer.lower())})"
        found = f"coalesce({found}, {case({is_respelled: fail(Cause.MUST_REOPEN)})})"
    return f"nullif({found}, 'null')"


def as_text(cell: str, allowed: Collection[Category] | None) -> str:
    """Give SQL for the text of a JSON value, in which 7.0 is 7.

    If only some categories are `allowed` beside strings and objects, it fails on the others.
    """
    unescaped = f"json_extract_string({cell}, '$')"
    string = f"if(contains({cell}, '\\'), {unescaped}, {cell}[2:-2])"
    steps = {f"""starts_with({cell}, '"')""": string}
    for category, test in _CATEGORY_TESTS.items():
        if allowed is not None and category not in allowed:
            steps[test.format(cell)] = fail(Cause.MUST_REOPEN)
    return case(steps | {f"ends_with({cell}, '.0')": f"{cell}[:-3]"}, cell)
