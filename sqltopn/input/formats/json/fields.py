"""The fields of JSON records as columns, and the SQL that reads them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqltopn.input.formats.base import REFUSE_ROW, cell_name
from sqltopn.runtime.sql import case, file_list, identifier, literal

LONGEST_RECORD = 2**24
# An object with more different keys than this is a map, and stays one column of JSON text.
_MOST_NESTED_FIELDS = 1000
_DEEPEST = 32
# DuckDB gives its readers columns of these names.
_RESERVED = {"file_index", "filename"}
# How json_structure names what is not text.
_EXAMPLES = {"NULL": None, "DOUBLE": 0.5, "UBIGINT": 0, "BIGINT": 0, "HUGEINT": 0}


class JsonField(NamedTuple):
    """`types` are those that Python gave its values. A `constant` one was in every record."""

    path: tuple[str, ...]
    types: frozenset[type]
    is_constant: bool

    @property
    def name(self) -> str:
        return ".".join(self.path)


@dataclass
class Shape:
    """What has been seen at one place in the records."""

    children: dict[str, "Shape"] = field(default_factory=dict)
    types: set[type] = field(default_factory=set)
    filled: int = 0

    def add(self, value: Any, depth: int = 0) -> None:
        self.filled += value is not None
        if isinstance(value, dict) and depth < _DEEPEST:
            for key, inner in value.items():
                if key not in self.children:
                    self.children[key] = Shape()
                self.children[key].add(inner, depth + 1)
        elif value is not None:
            self.types.add(type(value))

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
                yield JsonField(path, frozenset(shape.types), shape.filled == self.filled)
            if not is_map:
                yield from shape.fields(path)


def select_cells(
    paths: Sequence[str], fields: Sequence[JsonField], layout: str, is_checked: bool
) -> str:
    """Unless the records are known to be objects, it fails where one may be a bare null."""
    keys = list(dict.fromkeys(found.path[0] for found in fields))
    objects = {found.path[0] for found in fields if len(found.path) > 1}
    # SQL cannot tell `id` from `ID` as names of columns, nor have one without a name.
    are_names = len(set(map(str.lower, keys)) - {""}) == len(keys) and all(
        map(str.isprintable, keys)
    )
    if are_names and _RESERVED.isdisjoint(map(str.lower, keys)):
        types = {key: "JSON" if key in objects else "VARCHAR" for key in keys}
        columns = ", ".join(f"{identifier(key)}: '{kind}'" for key, kind in types.items())
        source = f"read_json({options(paths, layout)}, records = true, columns = {{{columns}}})"
        cells = [
            _extracted(identifier(key), rest) if key in objects else identifier(key)
            for key, *rest in (found.path for found in fields)
        ]
        surest = max(fields, key=lambda found: found.is_constant and len(found.path) == 1)
        is_object = f"{identifier(surest.path[0])} IS NOT NULL"
    else:
        source = f"read_json_objects({options(paths, layout)})"
        cells = [_extracted("json", found.path) for found in fields]
        is_object = "starts_with(json, '{')"
    named = ", ".join(f"{cell} AS {cell_name(at)}" for at, cell in enumerate(cells))
    guard = "true" if is_checked else case({is_object: "true"}, REFUSE_ROW)
    return f"SELECT file_index, {named}\nFROM {source}\nWHERE {guard}"


def options(paths: Iterable[str], layout: str) -> str:
    return (
        f"{file_list(paths)}, format = '{layout}', compression = 'uncompressed', "
        f"hive_partitioning = false, maximum_object_size = {LONGEST_RECORD}"
    )


def _extracted(value: str, path: Sequence[str]) -> str:
    pointer = "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
    return f"json_extract_string({value}, {literal(pointer or '$')})"
