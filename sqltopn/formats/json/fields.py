"""The fields of JSON records as columns, and the SQL that reads them."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqltopn.formats.base import cell_name
from sqltopn.runtime.sql import case, file_list, identifier, literal, literals
from sqltopn.values.stored import Category
from sqltopn.values.trouble import Cause, fail

LONGEST_RECORD = 2**24
# An object with more different keys than this is a map, and stays one column of JSON text.
_MOST_NESTED_FIELDS = 1000
_DEEPEST = 32
# DuckDB gives its readers columns of the first two.
_NO_NAMES = {"file_index", "filename", ""}
# How json_structure names what is not text.
_EXAMPLES = {"NULL": None, "DOUBLE": 0.5, "UBIGINT": 0, "BIGINT": 0, "HUGEINT": 0, "BOOLEAN": True}

_STARTS = {
    Category.NUMBER: "{0} < ':'",
    Category.LIST: "starts_with({0}, '[')",
    Category.BOOLEAN: "{0} IN ('true', 'false')",
}


class JsonField(NamedTuple):
    """It is at one of the `paths`. `types` are those that Python gave its values."""

    paths: tuple[tuple[str, ...], ...]
    types: frozenset[type]
    is_in_every_record: bool

    @property
    def name(self) -> str:
        return ".".join(self.paths[0])


@dataclass
class Structure:
    """What has been seen at one place in the records."""

    children: dict[str, "Structure"] = field(default_factory=dict)
    types: set[type] = field(default_factory=set)
    filled: int = 0
    # Whether one object has had two keys that differ only in case, here or further in.
    has_twins: bool = False
    has_list_of_objects: bool = False
    outlines: set[tuple[object, ...]] = field(default_factory=set)

    def add(self, value: Any, depth: int = 0) -> None:
        self.filled += value is not None
        if isinstance(value, dict) and depth < _DEEPEST:
            for key, inner in value.items():
                if key not in self.children:
                    self.children[key] = Structure()
                self.children[key].add(inner, depth + 1)
                self.has_twins |= self.children[key].has_twins
            self.has_twins |= len(set(map(str.lower, value))) < len(value)
        elif value is not None:
            self.types.add(type(value))
            self.has_list_of_objects |= type(value) is list and dict in map(type, value[:1])

    def add_record(self, record: Any) -> None:
        """Most are flat, and have the keys and types of an earlier one."""
        outline = (*record, *map(type, record.values())) if isinstance(record, dict) else ()
        if dict in outline or outline not in self.outlines:
            self.outlines.add(outline)
            self.add(record)

    def add_described(self, described: str) -> None:
        """The same for a record as DuckDB's json_structure describes it."""

        def with_examples(fields: dict[str, Any]) -> dict[str, Any]:
            return {k: _EXAMPLES.get(v, v) if isinstance(v, str) else v for k, v in fields.items()}

        self.add(json.loads(described, object_hook=with_examples))

    def lists_of_objects(self) -> Iterator[str]:
        """Their names, which FILE[NAME] takes."""
        for key, structure in self.children.items():
            yield from [key] * structure.has_list_of_objects
            yield from (f"{key}.{inner}" for inner in structure.lists_of_objects())

    def fields(self, above: tuple[str, ...] = ()) -> Iterator[JsonField]:
        """In the order in which they first showed."""
        for key, structure in self.children.items():
            path, is_map = (*above, key), len(structure.children) > _MOST_NESTED_FIELDS
            if structure.types or not structure.children or is_map:
                yield JsonField(
                    (path,), frozenset(structure.types), structure.filled == self.filled
                )
            if not is_map:
                yield from structure.fields(path)


def columns_of(structure: Structure) -> tuple[JsonField, ...]:
    """`Name` in some records and `name` in others are one column, unless a record has both."""
    if structure.has_twins:
        return tuple(structure.fields())
    columns: dict[str, JsonField] = {}
    for found in structure.fields():
        if earlier := columns.get(found.name.lower()):
            found = JsonField(earlier.paths + found.paths, earlier.types | found.types, False)
        columns[found.name.lower()] = found
    return tuple(columns.values())


def select_cells(
    files: str, fields: Sequence[JsonField], is_mended: bool, is_complete: bool, is_sample: bool
) -> str:
    """Each cell as JSON. Unless the file `is_mended`, a scan fails where a record may be a null.

    Unless the list of fields `is_complete`, later records may spell them in new ways.
    """
    paths = [path for found in fields for path in found.paths]
    keys = dict.fromkeys(path[0] for path in paths)
    # Reading by name is faster, but SQL cannot tell `id` from `ID`, and lacks some names.
    # Ignoring case, it also fails on a record that has both, as a mended file's scan must not.
    names = {key.lower() for key in keys if key.isprintable()} - _NO_NAMES
    if len(names) == len(keys) and (is_complete or is_sample or not is_mended):
        columns = ", ".join(f"{identifier(key)}: 'JSON'" for key in keys)
        by_name = f"case_insensitive_keys = {not is_complete}, columns = {{{columns}}}"
        source = f"read_json({files}, records = true, {by_name})"
        values = {path: _extracted(identifier(path[0]), path[1:], is_complete) for path in paths}
        surest = max(fields, key=lambda found: found.is_in_every_record and not found.paths[0][1:])
        is_object = f"{identifier(surest.paths[0][0])} IS NOT NULL"
    else:
        source, is_object = f"read_json_objects({files})", "starts_with(json, '{')"
        values = {path: _extracted("json", path, is_complete) for path in paths}
    spellings = (", ".join(values[path] for path in found.paths) for found in fields)
    cells = (f"coalesce({own}) AS {cell_name(position)}" for position, own in enumerate(spellings))
    guard = "true" if is_mended else case({is_object: "true"}, fail(Cause.MALFORMED_LINE))
    return f"SELECT file_index, {', '.join(cells)}\nFROM {source}\nWHERE {guard}"


def _extracted(value: str, path: Sequence[str], is_complete: bool) -> str:
    if not path:
        return f"CAST({value} AS VARCHAR)"
    pointer = "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
    found = f"CAST(json_extract({value}, {literal(pointer)}) AS VARCHAR)"
    if not is_complete:
        position = (
            "list_position(list_transform(json_keys(_in), lambda _k: lower(_k)), lower(_key))"
        )
        step = f"lambda _in, _key: json_extract(_in, '$.*')[{position}]"
        in_any_case = f"list_reduce({literals(path)}, {step}, CAST({value} AS VARCHAR))"
        respelled = case({f"{in_any_case} IS NOT NULL": fail(Cause.SHORT_DESCRIPTION)})
        found = f"coalesce({found}, {respelled})"
    return f"nullif({found}, 'null')"


def as_text(cell: str, allowed: Collection[Category] | None) -> str:
    """The text of a JSON value, in which 7.0 is 7.

    If only some categories are `allowed` beside strings and objects, it fails on the others.
    """
    unescaped = f"json_extract_string({cell}, '$')"
    string = f"if(contains({cell}, '\\'), {unescaped}, {cell}[2:-2])"
    steps = {f"""starts_with({cell}, '"')""": string}
    for category, test in _STARTS.items() if allowed is not None else ():
        if category not in (allowed or ()):
            steps[test.format(cell)] = fail(Cause.SHORT_DESCRIPTION)
    return case(steps | {f"ends_with({cell}, '.0')": f"{cell}[:-3]"}, cell)


def options(paths: Iterable[str], framing: str) -> str:
    return (
        f"{file_list(paths)}, format = '{framing}', compression = 'uncompressed', "
        f"hive_partitioning = false, maximum_object_size = {LONGEST_RECORD}"
    )
