"""The fields of JSON records as columns, and the SQL that reads them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqltopn.input.formats.base import ODD_NUMBER, REFUSE_ROW, cell_name
from sqltopn.runtime.sql import case, file_list, identifier, literal, literals

LONGEST_RECORD = 2**24
# An object with more different keys than this is a map, and stays one column of JSON text.
_MOST_NESTED_FIELDS = 1000
_DEEPEST = 32
# DuckDB gives its readers columns of the first two.
_NO_NAMES = {"file_index", "filename", ""}
# How json_structure names what is not text.
_EXAMPLES = {"NULL": None, "DOUBLE": 0.5, "UBIGINT": 0, "BIGINT": 0, "HUGEINT": 0}


class JsonField(NamedTuple):
    """It is at one of the `paths`. `types` are those that Python gave its values."""

    paths: tuple[tuple[str, ...], ...]
    types: frozenset[type]
    is_in_every_record: bool

    @property
    def name(self) -> str:
        return ".".join(self.paths[0])

    @property
    def is_number(self) -> bool:
        return bool(self.types) and self.types <= {int, float}


@dataclass
class Shape:
    """What has been seen at one place in the records."""

    children: dict[str, "Shape"] = field(default_factory=dict)
    types: set[type] = field(default_factory=set)
    filled: int = 0
    # Whether one object has had two keys that differ only in case, here or further in.
    has_twins: bool = False
    outlines: set[tuple[object, ...]] = field(default_factory=set)

    def add(self, value: Any, depth: int = 0) -> None:
        self.filled += value is not None
        if isinstance(value, dict) and depth < _DEEPEST:
            for key, inner in value.items():
                if key not in self.children:
                    self.children[key] = Shape()
                self.children[key].add(inner, depth + 1)
                self.has_twins |= self.children[key].has_twins
            self.has_twins |= len(set(map(str.lower, value))) < len(value)
        elif value is not None:
            self.types.add(type(value))

    def add_record(self, record: Any) -> None:
        """Most are flat, and have the keys and types of an earlier one."""
        outline = (*record, *map(type, record.values())) if isinstance(record, dict) else ()
        if dict in outline or outline not in self.outlines:
            self.outlines.add(outline)
            self.add(record)

    def add_structure(self, structure: str) -> None:
        """The same for a record as DuckDB's json_structure describes it."""

        def with_examples(fields: dict[str, Any]) -> dict[str, Any]:
            return {k: _EXAMPLES.get(v, v) if isinstance(v, str) else v for k, v in fields.items()}

        self.add(json.loads(structure, object_hook=with_examples))

    def fields(self, above: tuple[str, ...] = ()) -> Iterator[JsonField]:
        """In the order in which they first showed."""
        for key, shape in self.children.items():
            path, is_map = (*above, key), len(shape.children) > _MOST_NESTED_FIELDS
            if shape.types or not shape.children or is_map:
                yield JsonField((path,), frozenset(shape.types), shape.filled == self.filled)
            if not is_map:
                yield from shape.fields(path)


def columns_of(shape: Shape) -> tuple[JsonField, ...]:
    """`Name` in some records and `name` in others are one column, unless a record has both."""
    if shape.has_twins:
        return tuple(shape.fields())
    columns: dict[str, JsonField] = {}
    for found in shape.fields():
        if earlier := columns.get(found.name.lower()):
            found = JsonField(earlier.paths + found.paths, earlier.types | found.types, False)
        columns[found.name.lower()] = found
    return tuple(columns.values())


def select_cells(files: str, fields: Sequence[JsonField], is_checked: bool, any_case: bool) -> str:
    """Unless the records are checked to be objects, a scan fails where one may be a bare null.

    With `any_case`, later records may spell the fields in new ways.
    """
    paths = [path for found in fields for path in found.paths]
    keys, objects = dict.fromkeys(path[0] for path in paths), {p[0] for p in paths if p[1:]}
    # Reading by name is faster, but SQL cannot tell `id` from `ID`, and lacks some names.
    # With `any_case` it also fails on a record that has both, which a checked scan must not.
    names = {key.lower() for key in keys if key.isprintable()} - _NO_NAMES
    if len(names) == len(keys) and not (any_case and is_checked):
        types = (f"{identifier(key)}: '{'JSON' if key in objects else 'VARCHAR'}'" for key in keys)
        by_name = f"case_insensitive_keys = {any_case}, columns = {{{', '.join(types)}}}"
        source = f"read_json({files}, records = true, {by_name})"
        values = {
            path: _extracted(identifier(path[0]), path[1:], any_case)
            if path[0] in objects
            else identifier(path[0])
            for path in paths
        }
        surest = max(fields, key=lambda found: found.is_in_every_record and not found.paths[0][1:])
        is_object = f"{identifier(surest.paths[0][0])} IS NOT NULL"
    else:
        source, is_object = f"read_json_objects({files})", "starts_with(json, '{')"
        values = {path: _extracted("json", path, any_case) for path in paths}
    spellings = (", ".join(values[path] for path in found.paths) for found in fields)
    cells = (f"coalesce({own}) AS {cell_name(position)}" for position, own in enumerate(spellings))
    guard = "true" if is_checked else case({is_object: "true"}, REFUSE_ROW)
    return f"SELECT file_index, {', '.join(cells)}\nFROM {source}\nWHERE {guard}"


def without_zero(number: str) -> str:
    """To JSON, 7.0 is 7."""
    return f"if(ends_with({number}, '.0'), {number}[:-3], {number})"


def unless_rounded(text: str) -> str:
    """DuckDB reads a fraction through a double, and writes that with a point or an exponent."""
    has_mark = f"contains({text}, '.') OR ({text} < ':' AND contains({text}, 'e'))"
    may_be = f"{text}[1] IN ('[', '{{') OR TRY_CAST({text} AS DOUBLE) IS NOT NULL"
    return case({has_mark: case({may_be: f"error('{ODD_NUMBER}')"}, text)}, text)


def options(paths: Iterable[str], layout: str) -> str:
    return (
        f"{file_list(paths)}, format = '{layout}', compression = 'uncompressed', "
        f"hive_partitioning = false, maximum_object_size = {LONGEST_RECORD}"
    )


def _extracted(value: str, path: Sequence[str], any_case: bool) -> str:
    pointer = "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
    exact = f"json_extract_string({value}, {literal(pointer or '$')})"
    if not any_case or not path:
        return exact
    position = "list_position(list_transform(json_keys(_in), lambda _k: lower(_k)), lower(_key))"
    step = f"lambda _in, _key: json_extract(_in, '$.*')[{position}]"
    found = f"list_reduce({literals(path)}, {step}, CAST({value} AS VARCHAR))"
    return f"coalesce({exact}, json_extract_string({found}, '$'))"
